//! Divides the rows into those that a booster learns from and those that judge it.

use crate::data::Dataset;
use crate::evaluate::HoldOut;
use crate::kernels::boosting::chunks::RowSet;
use crate::learn::trial_fit::trial_rows;
use crate::model::{Folds, Judging};

/// With fewer rows, the held-out loss is mostly chance.
const FEWEST_ROWS: usize = 30;
/// With more folds, each booster learns from more rows and their mean is steadier, but they take longer. These are the
/// folds up to so many cells times scores. Even numbers keep pairs of threads busy.
const FOLDS: [(usize, usize); 2] = [(100_000, 8), (1_000_000, 6)];
const FEWEST_FOLDS: usize = 4;
/// A table with more than twice these rows is sampled.
const SAMPLE_ROWS: usize = 40_000;

/// The rows that one booster learns from, and those that judge it.
pub(super) struct Fold {
    pub learnt: RowSet,
    pub held_out: RowSet,
}

pub(super) struct Judges {
    /// With times there is one, which holds out the latest rows.
    pub folds: Vec<Fold>,
    /// The rows that any fold holds out.
    pub rows: RowSet,
}

impl Judges {
    /// Or the reason why these rows, which all have weight, cannot be divided.
    pub fn new(data: &Dataset, seed: u64) -> Result<Self, String> {
        let rows = data.rows();
        if rows < FEWEST_ROWS {
            return Err(format!("tuning needs at least {FEWEST_ROWS} rows, and there are {rows}"));
        }
        let splits = match data.times() {
            Some(_) => vec![trial_rows(data, seed).ok_or(
                "the latest rows are too few to validate on, or their classes differ too much from the earlier rows'",
            )?],
            None => folds(data, seed)?,
        };
        let judges = RowSet::new(rows, splits.iter().flat_map(|split| split.test.iter().copied()));
        let fold =
            |split: HoldOut| Fold { learnt: RowSet::new(rows, split.train), held_out: RowSet::new(rows, split.test) };
        Ok(Self { folds: splits.into_iter().map(fold).collect(), rows: judges })
    }

    /// The rows before the latest, if those are the judges.
    pub fn earlier_rows(&self) -> Option<&RowSet> {
        if let [only] = &self.folds[..] { Some(&only.learnt) } else { None }
    }

    pub fn judging(&self) -> Judging {
        self.earlier_rows().map_or(Judging::Folds(self.folds.len()), |_| Judging::LatestRows(self.rows.count()))
    }

    /// For a model of so many rows, of which those with weight are `kept`.
    pub fn record(&self, rows: usize, kept: Option<&[usize]>) -> Folds {
        let mut of_rows = vec![Folds::NONE; rows];
        for (fold, number) in self.folds.iter().zip(0..) {
            fold.held_out.rows().for_each(|row| of_rows[kept.map_or(row, |kept| kept[row])] = number);
        }
        Folds { count: self.folds.len(), of_rows }
    }
}

/// Each of them learns every class.
fn folds(data: &Dataset, seed: u64) -> Result<Vec<HoldOut>, String> {
    let target = &data.targets()[0];
    let scores = Some(target.output().width()).filter(|&classes| classes > 2).unwrap_or(1);
    let size = data.rows().saturating_mul(data.table().width()).saturating_mul(scores);
    let wanted = FOLDS.iter().find(|(most, _)| size <= *most).map_or(FEWEST_FOLDS, |&(_, folds)| folds);
    // Only too few groups can refuse a number of folds.
    let splits = (FEWEST_FOLDS..=wanted).rev().find_map(|count| data.folds(count, seed).ok());
    let splits = Vec::from_iter(splits.ok_or(format!("tuning needs at least {FEWEST_FOLDS} groups"))?);

    let (Some(classes), Some(labels)) = (target.as_classes(), &target.output().classes) else { return Ok(splits) };
    for split in &splits {
        let mut is_learnt = vec![false; labels.labels().len()];
        split.train.iter().for_each(|&row| is_learnt[classes[row] as usize] = true);
        if let Some(&row) = split.test.iter().find(|&&row| !is_learnt[classes[row] as usize]) {
            let units = if data.groups().is_some() { "groups" } else { "rows" };
            return Err(format!(
                "class `{}` has too few {units} for cross-validation",
                labels.labels()[classes[row] as usize]
            ));
        }
    }
    Ok(splits)
}

/// The rows, rising, on which a large table compares its candidates: whole groups, and with times the latest. A class
/// that would be too rare for folds keeps all its rows.
pub(super) fn sample_rows(data: &Dataset, seed: u64) -> Option<Vec<usize>> {
    if data.rows() <= 2 * SAMPLE_ROWS {
        return None;
    }
    let mut sample = data.hold_out(SAMPLE_ROWS as f64 / data.rows() as f64, seed).ok()?.test;
    let target = &data.targets()[0];
    if let Some(classes) = target.as_classes().filter(|_| data.times().is_none()) {
        let mut counts = vec![0; target.output().width()];
        sample.iter().for_each(|&row| counts[classes[row] as usize] += 1);
        sample.extend((0..data.rows()).filter(|&row| counts[classes[row] as usize] < FEWEST_FOLDS));
        sample.sort_unstable();
        sample.dedup();
    }
    // Rare counts may all be missed.
    let varies = |values: &[f64]| sample.iter().any(|&row| values[row] != values[sample[0]]);
    target.as_values().is_none_or(varies).then_some(sample)
}
