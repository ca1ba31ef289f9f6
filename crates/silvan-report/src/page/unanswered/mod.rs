//! The page on a table without answers: what the model predicts, and whether the rows are like its training rows.

mod leading_rows;
mod spread;

use silvan::{Model, Predictions, Result, Run, Table};

use super::blocks::Tile;
use super::doubts::Doubts;
use super::sections::{columns, drift};
use super::{Findings, Page, PageOptions};
use crate::spelling::{counted, exact_percent, in_prose, name, rounded};

const MOST_DRIFTED_NAMED: usize = 3;

/// A model's predictions of a table.
struct Forecast<'a> {
    model: &'a Model,
    table: &'a Table<'a>,
    predictions: Predictions,
    /// Each row's predicted class. A regression has none.
    classes: Vec<u32>,
}

impl Page {
    /// Shows a model's predictions of rows without answers, and how those have drifted. The table has the model's
    /// columns, in its order.
    pub fn without_answers(model: &Model, table: &Table, options: &PageOptions, run: Run) -> Result<Self> {
        Findings::check(model)?;
        options.check(model, table)?;
        let predictions = model.predict(table, run)?;
        let forecast = Forecast { model, table, classes: predictions.try_classes(0).unwrap_or_default(), predictions };
        let doubts = Doubts::of(model, table, run)?;
        let importances = model.importances(run)?;
        let mut order: Vec<usize> = (0..importances.len()).collect();
        order.sort_by(|&a, &b| importances[b].total_cmp(&importances[a]));
        let sections = [
            Some(spread::section(&forecast)),
            (!doubts.shifts.is_empty()).then(|| drift::section(model, &doubts.shifts)),
            Some(leading_rows::section(&forecast, options, run)?),
            Some(columns::section(model, table, None, &order, &[&options.notes[..], &doubts.notes].concat())),
        ];
        let (summary, tiles) = forecast.summary();
        let unjudged = "The table has no target values, so this page cannot tell how good the predictions are.";
        Ok(Self {
            opening: vec![summary, forecast.drift_summary(&doubts), unjudged.into()],
            tiles,
            sections: sections.into_iter().flatten().collect(),
            ..Self::headed(model, options, "Predictions of", &doubts.warnings)
        })
    }
}

impl Forecast<'_> {
    fn label(&self, class: usize) -> String {
        self.model.classes().map_or(String::new(), |classes| name(&classes.labels()[class]))
    }

    /// Each row's value, or its probability of a class.
    fn slot(&self, slot: usize) -> impl Iterator<Item = f64> {
        (0..self.table.rows()).map(move |row| self.predictions.get(row, slot))
    }

    fn rows_by_class(&self) -> Vec<usize> {
        let mut counts = vec![0; self.predictions.width()];
        self.classes.iter().for_each(|&class| counts[class as usize] += 1);
        counts
    }

    /// A sentence on the predictions, and the tiles that head the page.
    fn summary(&self) -> (String, Vec<Tile>) {
        let rows = self.table.rows();
        let mean = |slot: usize| self.slot(slot).map(|value| value / rows as f64).sum::<f64>();
        let trained = |slot: usize| self.model.prior(0).map(|prior| prior[slot]);
        let tile = |name: &str, value, remark: Option<String>| Tile {
            name: name.into(),
            value,
            remark: remark.unwrap_or_default(),
        };
        let count = counted(rows, "row");
        let mut tiles =
            vec![tile("Rows", indicatif::HumanCount(rows as u64).to_string(), Some("without target values".into()))];
        if self.model.survival().is_some() {
            let average = rounded(mean(0), 4);
            tiles.push(tile("Mean risk", average.clone(), Some("the higher, the earlier the event".into())));
            return (format!("The model predicts a risk of {average} on average for {count}."), tiles);
        }
        if self.model.classes().is_none() {
            let average = rounded(mean(0), 4);
            let remark = trained(0).map(|mean| format!("the mean in training was {}", rounded(mean, 4)));
            tiles.push(tile("Mean prediction", average.clone(), remark));
            return (format!("The model predicts {average} on average for {count}."), tiles);
        }
        let counts = self.rows_by_class();
        let commonest = (0..counts.len()).rev().max_by_key(|&class| counts[class]).unwrap_or(0);
        let class = self.model.decision().map_or(commonest, |decision| decision.positive);
        let label = self.label(class);
        let share = exact_percent(counts[class] as f64 / rows as f64);
        tiles.push(tile(&format!("Predicted “{label}”"), share.clone(), Some(counted(counts[class], "row"))));
        let remark =
            trained(class).map(|share| format!("{} of the training rows were “{label}”", exact_percent(share)));
        tiles.push(tile("Mean probability", exact_percent(mean(class)), remark));
        (format!("The model predicts “{label}” for {share} of {count}."), tiles)
    }

    fn drift_summary(&self, doubts: &Doubts) -> String {
        let features = self.model.schema().features();
        let mut names: Vec<String> =
            doubts.drifted().into_iter().map(|at| format!("“{}”", name(&features[at].name))).collect();
        if names.len() > MOST_DRIFTED_NAMED {
            let rest = names.split_off(MOST_DRIFTED_NAMED).len();
            names.push(counted(rest, "more column"));
        }
        match names.len() {
            0 if !self.model.can_find_drift() => {
                "The model keeps no summary of its training rows, so drift was not checked.".into()
            }
            0 if self.table.rows() < Model::FEWEST_ROWS_OF_DRIFT => "The rows are too few to check for drift.".into(),
            0 if doubts.shifts.is_empty() => "None of its important columns could be checked for drift.".into(),
            0 => "None of its important columns has clearly moved since training.".into(),
            count => format!(
                "Since training, {} {} clearly moved, so the predictions may be less reliable.",
                in_prose(&names, "and"),
                if count == 1 { "has" } else { "have" }
            ),
        }
    }
}
