//! `silvan compare`: scores the forest, boosting, the linear baselines and the rest of the family on the same rows.

use std::cell::RefCell;

use clap::Args;
use serde_json::{Value, json};
use silvan::evaluate::HoldOut;
use silvan::learn::{Comparison, Entry, Lineup, Yardstick};
use silvan::run::Observer;
use silvan::{Dataset, Method, Progress};
use silvan_report::{Interface, describe_division, notes_on_comparison};

use crate::console::{self, Bar};
use crate::failure::{Failure, Result};
use crate::options::{ColumnRoles, Common, Data, Learning, TestSize, Trees};
use crate::report::{counted, grid, scores, target, warnings};

#[derive(Args)]
pub struct Compare {
    /// Add all other tree algorithms, each with its own defaults except for --trees and --seed
    #[arg(long)]
    all: bool,
    /// Cross-validate in this many folds, instead of holding rows out once; with --time, a rolling backtest
    #[arg(long, value_name = "N", conflicts_with = "test_size")]
    folds: Option<usize>,
    #[command(flatten)]
    test_size: TestSize,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    roles: ColumnRoles,
    #[command(flatten)]
    learning: Learning,
}

impl Compare {
    pub fn run(&self, common: &Common) -> Result {
        let lineup = self.lineup()?;
        let examples = self.roles.read(&self.data)?;
        let dataset = &examples.dataset;
        let comparison = match self.folds {
            Some(folds) => compare(&lineup, dataset, dataset.folds(folds, lineup.seed)?, common)?,
            None => compare(&lineup, dataset, [self.test_size.split(dataset, &self.learning)?], common)?,
        };

        let mut notes = notes_on_comparison(&comparison, Interface::Command);
        notes.extend(self.learning.shifts_decisions().then(|| {
            let chosen = lineup.chosen.name();
            format!("--threshold and --balanced apply to {chosen} alone; average precision compares the methods fairly")
        }));
        console::notes(&notes);
        let mut suspects = warnings::suspects(&comparison.model, &comparison.diagnosis, Interface::Command);
        suspects.extend(self.roles.doubt_of_task(dataset));
        console::warnings(&suspects);

        if !common.json {
            return console::print(&self.as_text(&comparison, dataset));
        }
        let mut result = self.as_json(&comparison);
        result["warnings"] = examples.notes.into_iter().chain(notes).chain(suspects).collect();
        console::print_json(&result)
    }

    /// The learning options shape the algorithm that they name, but `--trees` and `--seed` hold for all.
    fn lineup(&self) -> Result<Lineup> {
        let Learning { ref family, trees, seed, .. } = self.learning;
        let settings = self.learning.settings_with(trees.filter(|_| family.algorithm.takes_tree_count()))?;
        let usual = Lineup::new(family.algorithm, trees.and_then(Trees::count), seed.unwrap_or_default());
        Ok(Lineup { settings, all: self.all, ..usual })
    }

    fn as_text(&self, comparison: &Comparison, dataset: &Dataset) -> String {
        let mut yardsticks = comparison.yardsticks();
        // Accuracy is enough, unless one class dominates. Then it comes last.
        if comparison.is_imbalanced() {
            yardsticks.reverse()
        } else {
            yardsticks.truncate(1)
        }
        let heading = ["method"].into_iter().chain(yardsticks.iter().map(|of| of.name())).chain(["seconds to fit"]);
        let lines = comparison.entries.iter().map(|entry| as_cells(entry, &yardsticks));
        let mut table = grid([heading.map(String::from).collect()].into_iter().chain(lines));
        let first = comparison.divisions[0];
        let rows = counted(dataset.rows(), "row");
        let division = match self.folds {
            Some(folds) if first.is_by_time => {
                table = format!("{table}\n\n{}", by_fold(comparison, yardsticks[0]));
                format!("{rows} in {folds} folds of a rolling backtest, each of which learns from all earlier rows")
            }
            Some(folds) => format!("{rows} in {folds} folds"),
            None => describe_division(first),
        };
        format!("{}\n{division}\n\n{table}", target::as_text(dataset))
    }

    fn as_json(&self, comparison: &Comparison) -> Value {
        let sizes =
            comparison.divisions.iter().map(|of| json!({ "train_rows": of.train_rows, "test_rows": of.test_rows }));
        let mut sizes: Value = sizes.collect();
        let mut result = match self.folds {
            Some(folds) => json!({ "folds": folds, "fold_rows": sizes }),
            None => sizes[0].take(),
        };
        let (guessing, methods): (Vec<_>, Vec<_>) =
            comparison.entries.iter().partition(|entry| entry.method == Method::Guessing);
        let each = |value: &dyn Fn(&Entry) -> Value| methods.iter().map(|entry| (entry.name, value(entry))).collect();
        let fold_scores = |entry: &Entry| entry.trials.iter().map(|trial| trial.score).collect();
        let yardsticks = comparison.yardsticks();
        let key = |yardstick: Yardstick| if yardstick == yardsticks[0] { "scores" } else { yardstick.key() };
        result["target"] = json!(comparison.model.outputs()[0].name);
        result["metric"] = json!(yardsticks[0].key());
        yardsticks.iter().for_each(|&of| result[key(of)] = each(&|entry| entry.score(of).into()));
        result["guessing"] = yardsticks.iter().map(|&of| (key(of), guessing[0].score(of))).collect();
        result["seconds"] = each(&|entry| entry.seconds().into());
        if self.folds.is_some() {
            result["fold_scores"] = each(&fold_scores);
            result["guessing"]["fold_scores"] = fold_scores(guessing[0]);
        }
        result
    }
}

/// Compares with a progress bar for each fit.
fn compare(
    lineup: &Lineup,
    dataset: &Dataset,
    splits: impl IntoIterator<Item = HoldOut>,
    common: &Common,
) -> Result<Comparison> {
    let bar = RefCell::new(Bar::new("steps"));
    let observer = |progress: Progress| bar.borrow().observe(progress);
    let starting = |name: &str| *bar.borrow_mut() = Bar::new(&format!("steps at most for {name}"));
    lineup.compare(dataset, splits, common.run().observer(&observer), starting).map_err(|error| match error {
        silvan::Error::TooLarge { .. } => Failure::Failed(format!("{error}; --ignore leaves columns out")),
        error => error.into(),
    })
}

/// A line for each fold of a backtest, since a mean would hide whether the scores fall with time.
fn by_fold(Comparison { entries, divisions, .. }: &Comparison, yardstick: Yardstick) -> String {
    let heading = [format!("{} by fold", yardstick.name()), "earlier rows".into(), "scored rows".into()];
    let heading = heading.into_iter().chain(entries.iter().map(|entry| entry.name.into())).collect();
    let lines = divisions.iter().enumerate().map(|(fold, division)| {
        let sizes = [fold + 1, division.train_rows, division.test_rows].map(|count| count.to_string());
        sizes.into_iter().chain(entries.iter().map(|entry| scores::share(yardstick.of(&entry.trials[fold])))).collect()
    });
    grid([heading].into_iter().chain(lines))
}

fn as_cells(entry: &Entry, yardsticks: &[Yardstick]) -> Vec<String> {
    let cells = yardsticks.iter().map(|&yardstick| match (entry.score(yardstick), entry.trials.len()) {
        (score, _) if score.is_nan() => "none".into(),
        (score, 1) => scores::share(score),
        (score, _) => format!("{score:.4} ± {:.4}", entry.deviation(yardstick)),
    });
    [entry.name.into()].into_iter().chain(cells).chain([format!("{:.3}", entry.seconds())]).collect()
}
