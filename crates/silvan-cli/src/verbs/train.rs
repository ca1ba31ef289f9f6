//! `silvan train`: fits a model, and says what it understood and how well it does.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use silvan::{Dataset, Evaluation, Kind, Model, Schema, Unit};
use silvan_io::{Destination, printable, quoted, quoted_list};

use crate::console;
use crate::failure::{Failure, Result};
use crate::options::{ColumnRoles, Common, Data, Learning};
use crate::report::{counted, grid, scores};

const TOP_FEATURES: usize = 10;

#[derive(Args)]
pub struct Train {
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    roles: ColumnRoles,
    #[command(flatten)]
    learning: Learning,
}

impl Train {
    pub fn run(&self, common: &Common) -> Result {
        let settings = self.learning.settings()?;
        let destination = self.output.as_ref().map(|path| Destination::new(path, &[&self.data.path])).transpose()?;
        let examples = self.roles.read(&self.data)?;
        let dataset = &examples.dataset;
        // This comes before the wait, so that a wrong guess can be stopped. The model is wanted even if the text is not.
        if !common.json {
            console::print(&self.understood(dataset)).or_else(Failure::unless_closed_pipe)?;
        }

        let model = common.watched("trees", |run| settings.fit(dataset, run))?;
        let out_of_bag = out_of_bag(&model, dataset, common)?;
        let importances = model.importances(common.run())?;
        if let Some(destination) = &destination {
            let bytes = model.to_bytes(common.run())?;
            destination.write(|file| file.write_all(&bytes))?;
        }

        if common.json {
            let mut warnings = examples.notes;
            warnings.extend(out_of_bag.as_ref().err().cloned());
            return console::print_json(&as_json(&model, examples.skipped, out_of_bag.ok(), &importances, warnings));
        }
        let scores = match out_of_bag {
            Ok(evaluation) => scores::as_text(&evaluation, "out-of-bag score"),
            Err(reason) => printable(&reason),
        };
        let trees = counted(model.trees().len(), "tree");
        let saved = match &self.output {
            Some(path) => format!("Saved {trees} to {}.", printable(&path.display().to_string())),
            None => format!("Grew {trees}; -o MODEL saves them."),
        };
        console::print(&format!("\n{scores}\n\n{}\n\n{saved}", top_features(&model, &importances)))
    }

    /// The rows, the features by kind, and the target and task with the options that override a guess.
    fn understood(&self, dataset: &Dataset) -> String {
        let schema = Schema::of(dataset.table());
        let (features, output) = (schema.features(), dataset.targets()[0].output());
        let mut lines = vec![format!("{}, {}", counted(dataset.rows(), "row"), counted(features.len(), "feature"))];
        for kind in ["numbers", "booleans", "dates", "categories"] {
            let mut names = features
                .iter()
                .filter(|feature| kind_name(&feature.kind) == kind)
                .map(|feature| &feature.name)
                .peekable();
            if names.peek().is_some() {
                lines.push(format!("  {kind:<12}{}", quoted_list(names)));
            }
        }
        let gaps: usize = (0..features.len())
            .filter_map(|position| dataset.table().column(position))
            .map(|column| column.gaps())
            .sum();
        if gaps > 0 {
            lines.push(format!("  {:<12}{}", "gaps", counted(gaps, "cell")));
        }
        let hint = if self.roles.target.is_none() { " (the last column; --target names another)" } else { "" };
        lines.push(format!("target: {}{hint}", quoted(&output.name)));
        let task = match &output.classes {
            Some(classes) => format!("classify into {}", quoted_list(classes.labels())),
            None => "regress".into(),
        };
        let hint = if self.roles.task.is_none() { " (guessed; --task overrides)" } else { "" };
        lines.push(format!("task: {task}{hint}"));
        lines.join("\n")
    }
}

/// The out-of-bag scores, or the reason why there are none.
fn out_of_bag(model: &Model, dataset: &Dataset, common: &Common) -> Result<std::result::Result<Evaluation, String>> {
    match common.watched("rows", |run| model.out_of_bag(dataset, run)?.evaluate()) {
        Ok(mut evaluations) => Ok(Ok(evaluations.swap_remove(0))),
        Err(silvan::Error::NoOutOfBag(reason)) => {
            Ok(Err(format!("There is no out-of-bag score, because {reason}; `silvan evaluate` scores new rows.")))
        }
        Err(error) => Err(error.into()),
    }
}

fn kind_name(kind: &Kind) -> &'static str {
    match kind {
        Kind::Numeric(Unit::Number) => "numbers",
        Kind::Numeric(Unit::Boolean) => "booleans",
        Kind::Numeric(Unit::Time) => "dates",
        Kind::Categorical(_) => "categories",
    }
}

fn top_features(model: &Model, importances: &[f64]) -> String {
    let mut ranked: Vec<_> = model.schema().features().iter().zip(importances).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(a.1));
    let lines =
        ranked.into_iter().take(TOP_FEATURES).map(|(feature, share)| vec![feature.name.clone(), format!("{share:.3}")]);
    grid([vec!["top features".into(), "importance".into()]].into_iter().chain(lines))
}

fn as_json(
    model: &Model,
    skipped: usize,
    out_of_bag: Option<Evaluation>,
    importances: &[f64],
    warnings: Vec<String>,
) -> Value {
    let features = model.schema().features().iter();
    json!({
        "task": scores::task_name(model.classes().is_some()),
        "target": model.outputs()[0].name,
        "classes": model.classes().map(|classes| classes.labels()),
        "rows": model.training_rows(),
        "skipped_rows": skipped,
        "features": features.clone().map(|feature| feature.name.as_str()).collect::<Value>(),
        "kinds": features.map(|feature| kind_name(&feature.kind)).collect::<Value>(),
        "importances": importances,
        "trees": model.trees().len(),
        "oob": out_of_bag.as_ref().map(scores::as_json),
        "warnings": warnings,
    })
}
