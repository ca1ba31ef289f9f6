//! `silvan train`: fits a model, and says what it understood and how well it does.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use silvan::learn::Diagnosis;
use silvan::{Dataset, Evaluation, Model, Settings};
use silvan_io::{Destination, printable};

use crate::console;
use crate::failure::{Failure, Result};
use crate::options::{ColumnRoles, Common, Data, Learning, TestSize};
use crate::report::{counted, grid, measure, scores, target, tuning, understood, warnings};

const TOP_FEATURES: usize = 10;

#[derive(Args)]
#[command(mut_arg("test_size", |size| size.help("Also score on this share of the rows, held out from a second fit")))]
pub struct Train {
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Keep what `predict --quantiles` and `--interval` need
    #[arg(long)]
    quantiles: bool,
    #[command(flatten)]
    test_size: TestSize,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    roles: ColumnRoles,
    #[command(flatten)]
    learning: Learning,
}

/// A fitted model, and what was found out about it.
struct Trained {
    model: Model,
    /// Or the reason why there is no such score.
    out_of_bag: std::result::Result<Evaluation, String>,
    /// The scores, and which rows they are from.
    held_out: Option<(Evaluation, String)>,
    diagnosis: Diagnosis,
}

impl Train {
    pub fn run(&self, common: &Common) -> Result {
        let settings = self.learning.settings()?;
        let destination = self.output.as_ref().map(|path| Destination::new(path, &[&self.data.path])).transpose()?;
        let examples = self.roles.read(&self.data)?;
        let dataset = &examples.dataset;
        // This comes before the wait, so that a wrong guess can be stopped. The model is wanted even if the text is not.
        if !common.json {
            console::print(&understood::as_text(dataset, &self.roles)).or_else(Failure::unless_closed_pipe)?;
        }

        let is_tested = self.test_size.is_given() || dataset.times().is_some();
        let held_out = is_tested.then(|| self.hold_out(&settings, dataset, common)).transpose()?;
        let model = common.watched("trees", |run| settings.quantiles(self.quantiles).fit(dataset, run))?;
        let out_of_bag = scores::out_of_bag(&model, dataset, common)?.map(|mut all| all.swap_remove(0));
        let diagnosis = common.watched("trees", |run| model.diagnose(dataset, run))?;
        if let Some(destination) = &destination {
            let bytes = model.to_bytes(common.run())?;
            destination.write(|file| file.write_all(&bytes))?;
        }

        let (suspects, trained) =
            (warnings::suspects(&model, &diagnosis), Trained { model, out_of_bag, held_out, diagnosis });
        let printed = if common.json {
            let warnings = examples.notes.iter().chain(trained.out_of_bag.as_ref().err()).chain(&suspects);
            console::print_json(&trained.as_json(examples.skipped, warnings.map(String::as_str).collect()))
        } else {
            console::print(&format!("\n{}\n\n{}", trained.as_text(), self.outcome(&trained)))
        };
        console::warnings(&suspects);
        printed
    }

    fn hold_out(&self, settings: &Settings, dataset: &Dataset, common: &Common) -> Result<(Evaluation, String)> {
        let split = self.test_size.split(dataset, &self.learning)?;
        let (train, test) = split.divide(dataset)?;
        let model = common.watched("trees", |run| settings.fit(&train, run))?;
        Ok((model.evaluate(&test, common.run())?.swap_remove(0), TestSize::describe(dataset, &split)))
    }

    fn outcome(&self, Trained { model, held_out, .. }: &Trained) -> String {
        let mut trees = counted(model.trees().len(), "tree");
        if let (Some(_), Some(rows)) = (held_out, model.training_rows()) {
            trees = format!("{trees}, fitted on all {},", counted(rows, "row"));
        }
        match &self.output {
            Some(path) => format!("Saved {trees} to {}.", printable(&path.display().to_string())),
            None => format!("Grew {}; -o MODEL saves them.", trees.trim_end_matches(',')),
        }
    }
}

impl Trained {
    fn as_text(&self) -> String {
        let mut parts = Vec::from_iter(tuning::as_text(&self.model));
        parts.extend(target::decision(&self.model));
        parts.push(match &self.out_of_bag {
            Ok(evaluation) => scores::as_text(evaluation, "out-of-bag score"),
            Err(reason) => printable(reason),
        });
        if let Some((evaluation, division)) = &self.held_out {
            parts.push(format!("A second fit had {division}.\n{}", scores::as_text(evaluation, "held-out score")));
        }
        parts.push(self.top_features());
        parts.join("\n\n")
    }

    fn top_features(&self) -> String {
        let Diagnosis { importances, permutation, ranking, .. } = &self.diagnosis;
        let (heading, spell): (_, fn(f64) -> String) = match (permutation, self.model.classes()) {
            (None, _) => ("share of the fall in impurity", |share| format!("{share:.3}")),
            (Some(_), Some(_)) => ("rise in Brier loss when shuffled", |rise| format!("{rise:.4}")),
            (Some(_), None) => ("rise in squared error when shuffled", measure),
        };
        let features = self.model.schema().features();
        let lines =
            ranking.iter().take(TOP_FEATURES).map(|&at| vec![features[at].name.clone(), spell(importances[at])]);
        grid([vec!["top features".into(), heading.into()]].into_iter().chain(lines))
    }

    fn as_json(&self, skipped: usize, warnings: Value) -> Value {
        let (model, features) = (&self.model, self.model.schema().features());
        let positive = model.decision().zip(model.classes()).map(|(decision, all)| &all.labels()[decision.positive]);
        json!({
            "task": scores::task_name(model.classes().is_some()),
            "target": model.outputs()[0].name,
            "classes": model.classes().map(|classes| classes.labels()),
            "positive": positive,
            "threshold": model.decision().and_then(|decision| decision.threshold),
            "rows": model.training_rows(),
            "skipped_rows": skipped,
            "features": features.iter().map(|feature| feature.name.as_str()).collect::<Value>(),
            "kinds": features.iter().map(|feature| feature.kind.name()).collect::<Value>(),
            "importance_kind": if self.diagnosis.permutation.is_some() { "permutation" } else { "impurity" },
            "importances": self.diagnosis.importances,
            "trees": model.trees().len(),
            "tuning": tuning::as_json(model),
            "oob": self.out_of_bag.as_ref().ok().map(scores::as_json),
            "held_out": self.held_out.as_ref().map(|(evaluation, _)| scores::as_json(evaluation)),
            "warnings": warnings,
        })
    }
}
