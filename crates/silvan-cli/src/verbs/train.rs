//! `silvan train`: fits a model, and says what it understood and how well it does.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use silvan::evaluate::Measure;
use silvan::explain::{FeatureRanking, IntervalScores, RankedBy};
use silvan::learn::Tested;
use silvan::{Dataset, Evaluation, Model, Settings};
use silvan_io::{Destination, printable};
use silvan_report::{Interface, LeftOut, describe, grids};

use crate::console::{self, Summary};
use crate::failure::{Failure, Result};
use crate::options::{ColumnRoles, Common, Data, Learner, Learning, TestSize};
use crate::report::{counted, grid, held_out, intervals, scores, selection, target, tuning, understood, warnings};

const TOP_FEATURES: usize = 10;

#[derive(Args)]
#[command(mut_arg("test_size", |size| size.help("Also score a second fit on this fraction of the rows, which it is not trained on")))]
pub struct Train {
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Store what `predict --quantiles` and `--interval` need; tuned boosting always does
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
    /// Out of fold for a booster. Or the reason why there is no such score.
    out_of_bag: std::result::Result<Evaluation, String>,
    /// In full, whereas the model keeps a summary.
    held_out: Option<Evaluation>,
    held_out_intervals: Option<IntervalScores>,
    ranking: FeatureRanking,
}

impl Train {
    pub fn run(&self, common: &Common) -> Result {
        let settings = self.learning.settings()?.quantiles(self.quantiles);
        let destination = self.output.as_ref().map(|path| Destination::new(path, &[&self.data.path])?.for_binary());
        let destination = destination.transpose()?;
        let summary = Summary::beside(&destination);
        let examples = self.roles.read(&self.data)?;
        let dataset = &examples.dataset;
        // This comes before the wait, so that a wrong guess can be stopped. The model is wanted even if the text is not.
        if !common.json {
            summary.print(&understood::as_text(dataset, &self.roles)).or_else(Failure::unless_closed_pipe)?;
        }

        let trained = self.fit(&settings, dataset, common)?;
        let diagnosis = common.watched("trees", |run| trained.model.diagnose_if_suspect(dataset, run))?;
        if let Some(destination) = &destination {
            let bytes = trained.model.to_bytes(common.run())?;
            destination.write(|file| file.write_all(&bytes))?;
        }

        let mut doubts = Vec::from_iter(self.roles.doubt_of_task(dataset));
        doubts.extend(diagnosis.iter().flat_map(|found| warnings::suspects(&trained.model, found, Interface::Command)));
        doubts.extend(trained.weaknesses());
        let printed = if common.json {
            let warnings = examples.notes.iter().chain(trained.out_of_bag.as_ref().err()).chain(&doubts);
            summary.print_json(&trained.as_json(examples.skipped, warnings.map(String::as_str).collect()))
        } else {
            summary.print(&format!("\n{}\n\n{}", trained.as_text(), self.outcome(&trained)))
        };
        console::warnings(&doubts);
        printed
    }

    fn fit(&self, settings: &Settings, dataset: &Dataset, common: &Common) -> Result<Trained> {
        let steps = self.learning.steps();
        let (model, held_out, held_out_intervals) = if self.test_size.is_given() || dataset.times().is_some() {
            let split = self.test_size.split(dataset, &self.learning)?;
            let Tested { model, evaluation, intervals } =
                common.watched(steps, |run| settings.fit_and_test(dataset, &split, run))?;
            (model, Some(evaluation), intervals)
        } else {
            (common.watched(steps, |run| settings.fit(dataset, run))?, None, None)
        };
        let out_of_bag = scores::out_of_bag(&model, dataset, common)?.map(|mut all| all.swap_remove(0));
        let ranking = common.watched("features", |run| model.rank_features(dataset, run))?;
        Ok(Trained { model, out_of_bag, held_out, held_out_intervals, ranking })
    }

    fn outcome(&self, Trained { model, held_out, .. }: &Trained) -> String {
        let mut trees = describe::size(model);
        if let (Some(_), Some(rows)) = (held_out, model.training_rows()) {
            trees = format!("{trees}, fitted on all {},", counted(rows, "row"));
        }
        match &self.output {
            Some(path) => format!("Saved {trees} to {}.", console::output_name(path)),
            None => format!("Grew {}; add -o MODEL to save the model.", trees.trim_end_matches(',')),
        }
    }
}

impl Trained {
    fn as_text(&self) -> String {
        let model = &self.model;
        let mut parts = Vec::from_iter(selection::as_text(model));
        parts.extend(tuning::as_text(model));
        parts.extend(target::answer(model));
        if let Some((kept, evaluation)) = self.model.held_out().zip(self.held_out.as_ref()) {
            parts.push(format!(
                "{}\n{}",
                held_out::introduction(kept),
                scores::as_text(model, evaluation, grids::HELD_OUT)
            ));
        }
        parts.extend(
            self.held_out_intervals.iter().map(|of| intervals::as_text(model, of, IntervalScores::USUAL_LEVEL)),
        );
        parts.push(match &self.out_of_bag {
            Ok(evaluation) if self.model.time_label().is_some() => format!(
                "Out-of-bag scores mix earlier and later rows, so they say little about the future.\n{}",
                grid(scores::overall(&evaluation.beside_guessing(), "out-of-bag score"))
            ),
            Ok(evaluation) => scores::as_text(model, evaluation, LeftOut::of(model).score_name()),
            Err(reason) => printable(reason),
        });
        parts.push(self.top_features());
        parts.join("\n\n")
    }

    /// By the score that comes first.
    fn weaknesses(&self) -> Vec<String> {
        match (&self.held_out, &self.out_of_bag) {
            (Some(evaluation), _) => {
                warnings::weaknesses(&self.model, evaluation, "on the held-out rows", Interface::Command)
            }
            (None, Ok(evaluation)) => {
                warnings::weaknesses(&self.model, evaluation, LeftOut::of(&self.model).adverb(), Interface::Command)
            }
            (None, Err(_)) => Vec::new(),
        }
    }

    fn top_features(&self) -> String {
        let FeatureRanking { method, shares, order, .. } = &self.ranking;
        let heading = match method {
            RankedBy::Impurity if self.model.survival().is_some() => "fraction of the variance of risk",
            RankedBy::Impurity => "fraction of the impurity decrease",
            _ if self.model.survival().is_some() => "misordered pairs added when shuffled (1 = those of guessing)",
            _ if !matches!(self.model.loss(), Measure::LogLoss | Measure::Rmse) => {
                "squared error added when shuffled (1 = that of guessing)"
            }
            _ => "loss added when shuffled (1 = the loss of guessing)",
        };
        let features = self.model.schema().features();
        let lines =
            order.iter().take(TOP_FEATURES).map(|&at| vec![features[at].name.clone(), scores::share(shares[at])]);
        grid([vec!["top features".into(), heading.into()]].into_iter().chain(lines))
    }

    /// What the model keeps, and the rest of the scores.
    fn held_out_as_json(&self) -> Option<Value> {
        let mut result = held_out::as_json(self.model.held_out()?);
        for (key, value) in scores::as_json(self.held_out.as_ref()?).as_object()? {
            result[key] = value.clone();
        }
        Some(result)
    }

    fn as_json(&self, skipped: usize, warnings: Value) -> Value {
        let (model, features) = (&self.model, self.model.schema().features());
        let positive = model.decision().zip(model.classes()).map(|(decision, all)| &all.labels()[decision.positive]);
        let mut result = json!({
            "algorithm": Learner::of(model).name(),
            "task": scores::task_name(model),
            "target": model.outputs()[0].name,
            "event": target::event_as_json(model),
            "classes": model.classes().map(|classes| classes.labels()),
            "positive": positive,
            "threshold": model.decision().and_then(|decision| decision.threshold),
            "rows": model.training_rows(),
            "skipped_rows": skipped,
            "features": features.iter().map(|feature| feature.name.as_str()).collect::<Value>(),
            "kinds": features.iter().map(|feature| feature.kind.name()).collect::<Value>(),
            "importance_kind": if self.ranking.method == RankedBy::Impurity { "impurity" } else { "permutation" },
            "importances": self.ranking.importances,
            "importance_shares": self.ranking.shares,
            "trees": model.trees().len(),
            "rounds": model.rounds(),
            "tuning": tuning::as_json(model),
            "selection": selection::as_json(model),
            "held_out": self.held_out_as_json(),
            "warnings": warnings,
        });
        scores::insert_left_out(&mut result, model, self.out_of_bag.as_ref().ok().map(scores::as_json));
        result
    }
}
