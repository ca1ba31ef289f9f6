//! Finds the important features whose values have moved since training.
//!
//! A feature is judged by the *portion* of its values whose share changed most, such as those above some cut. That
//! change is drift if it is both large and beyond chance.

use crate::data::Table;
use crate::data::summary::{Bins, Summaries, Summary, spread_sample};
use crate::model::Model;
use crate::{Result, Run};

const MOST_ROWS: usize = 8192;
/// A normal distribution that shifts by 0.4 standard deviations, or doubles its spread, changes a share by this much.
const LEAST_CHANGE: f64 = 0.15;
const LEAST_CHANGE_OF_MISSING: f64 = 0.1;
/// Each comparison mistakes chance for drift less often than this.
const FALSE_ALARM_CHANCE: f64 = 1e-6;

/// Some of a feature's values.
#[derive(Clone, Debug, PartialEq)]
pub enum Portion {
    /// The missing values. Their share is of all rows, and the others' are of the rows that have a value.
    Missing,
    /// The values below this one.
    Below(f64),
    /// This value, and those below.
    AtMost(f64),
    /// This value, and those above.
    AtLeast(f64),
    /// The values above this one.
    Above(f64),
    /// Some levels.
    Levels {
        /// Those that were common in training, as indices into the feature's levels, the greatest gain first.
        common: Vec<usize>,
        /// Whether it also has all rare and unseen levels.
        has_rare: bool,
    },
}

/// How the share of some of a feature's values differs from that in training.
#[derive(Clone, Debug, PartialEq)]
pub struct Shift {
    /// The feature's index.
    pub feature: usize,
    /// The values.
    pub portion: Portion,
    /// Their share in a sample of the training rows.
    pub trained_share: f64,
    /// Their share in the table.
    pub share: f64,
    /// Whether the difference is large, and beyond chance.
    pub is_drift: bool,
}

/// So many rows out of a total.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub rows: usize,
    pub of: usize,
}

impl Count {
    fn in_bins(counts: &[u32], bins: impl Iterator<Item = usize>) -> Self {
        Self { rows: bins.map(|bin| counts[bin] as usize).sum(), of: counts.iter().sum::<u32>() as usize }
    }

    pub fn share(self) -> f64 {
        self.rows as f64 / self.of as f64
    }

    /// Whether chance cannot explain the difference, even if it is the largest of `e^log_choices`.
    ///
    /// The chance is about exp(-G), where G = Σ rows · KL(share ‖ pooled share) over both counts.
    pub fn differs_from(self, other: Self, log_choices: f64) -> bool {
        let pooled = Self { rows: self.rows + other.rows, of: self.of + other.of }.share();
        let term = |found: usize, expected: f64| match found as f64 {
            0.0 => 0.0,
            found => found * libm::log(found / expected),
        };
        let evidence = |Self { rows, of }| term(rows, of as f64 * pooled) + term(of - rows, of as f64 * (1.0 - pooled));
        evidence(self) + evidence(other) > log_choices - libm::log(FALSE_ALARM_CHANCE)
    }
}

impl Model {
    /// Fewer rows than this have no distribution to speak of, and never drift.
    pub const FEWEST_ROWS_OF_DRIFT: usize = 10;

    /// Whether the model has the summaries that [`Self::drift`] needs. One whose trees come from different tables has
    /// none, nor has one that was fitted before models kept them.
    pub fn can_find_drift(&self) -> bool {
        self.summaries().is_some()
    }

    fn summaries(&self) -> Option<&Summaries> {
        self.origin.as_ref()?.summaries.as_ref()
    }

    /// Whether a feature is expected to move, as dates, ids and the column that ordered the training rows are.
    pub(super) fn advances(&self, feature: usize) -> bool {
        let mut summaries = self.summaries().into_iter().flat_map(|summaries| &summaries.features);
        summaries.any(|summary| summary.feature as usize == feature && summary.bins == Bins::Whole)
            || self.time_label().is_some_and(|label| label.name == self.schema().features()[feature].name)
    }

    /// How the important features have clearly moved since training, the most important first. One feature may be
    /// there twice, for its missing values and for its others. Dates and ids are judged by their missing values only.
    ///
    /// ```
    /// # use silvan::{Dataset, Run, Settings, Table, Target};
    /// let sizes = |from: f64| Vec::from_iter((0..200).map(|step| from + f64::from(step) / 8.0));
    /// let data = Dataset::new(Table::from_rows(sizes(0.0), 1)?, Target::values(sizes(5.0))?)?;
    /// let model = Settings::default().fit(&data, Run::new())?;
    /// assert_eq!(model.drift(&Table::from_rows(sizes(1.0), 1)?, Run::new())?, []);
    /// assert_eq!(model.drift(&Table::from_rows(sizes(10.0), 1)?, Run::new())?[0].feature, 0);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn drift(&self, table: &Table, run: Run) -> Result<Vec<Shift>> {
        let mut shifts = self.all_shifts(table)?;
        shifts.retain(|shift| shift.is_drift);
        self.of_important_features(shifts, run)
    }

    /// Like [`Self::drift`], but with the largest shifts of all important features, whether they are drift or not.
    pub fn shifts(&self, table: &Table, run: Run) -> Result<Vec<Shift>> {
        self.of_important_features(self.all_shifts(table)?, run)
    }

    fn of_important_features(&self, shifts: Vec<Shift>, run: Run) -> Result<Vec<Shift>> {
        // An isolation forest relies on all features alike.
        if shifts.is_empty() || self.combiner().as_isolation().is_some() {
            return Ok(shifts);
        }
        let of_feature = |feature: usize| shifts.iter().filter(move |shift| shift.feature == feature).cloned();
        Ok(self.important_features(run)?.into_iter().flat_map(of_feature).collect())
    }

    fn all_shifts(&self, table: &Table) -> Result<Vec<Shift>> {
        let Some(summaries) = self.summaries().filter(|_| table.rows() >= Self::FEWEST_ROWS_OF_DRIFT) else {
            return Ok(Vec::new());
        };
        let sample = match table.rows() {
            ..=MOST_ROWS => table.borrowed(),
            rows => table.select(&spread_sample(rows, MOST_ROWS))?,
        };
        let sample = self.schema().align_keeping_unseen(&sample)?;
        let mut shifts = Vec::new();
        for summary in &summaries.features {
            let counts = summary.count_in(&sample);
            let missing =
                |counts: &[u32], rows: usize| Count { rows: rows - counts.iter().sum::<u32>() as usize, of: rows };
            let pair = [missing(&summary.counts, summaries.rows as usize), missing(&counts, sample.rows())];
            shifts.extend((pair[0].rows + pair[1].rows > 0).then(|| judge(summary, Portion::Missing, pair, 0.0)));
            let has_values = pair.iter().all(|missing| missing.of - missing.rows >= Self::FEWEST_ROWS_OF_DRIFT);
            if has_values && !self.advances(summary.feature as usize) {
                shifts.extend(largest_shift(summary, &counts));
            }
        }
        Ok(shifts)
    }
}

/// Of the portions whose share grew, the one that grew most. Drift comes before any other shift.
fn largest_shift(summary: &Summary, counts: &[u32]) -> Option<Shift> {
    let pair =
        |bins: &[usize]| [&summary.counts[..], counts].map(|counts| Count::in_bins(counts, bins.iter().copied()));
    let mut bins: Vec<usize> = (0..counts.len()).collect();
    let mut shifts = Vec::new();
    match &summary.bins {
        Bins::Whole => {}
        Bins::Cuts(cuts) => {
            for border in 1..bins.len() {
                let cut = f64::from(cuts[border.saturating_sub(2)]);
                let (lower, upper) = match border {
                    1 => (Portion::Below(cut), Portion::AtLeast(cut)),
                    _ => (Portion::AtMost(cut), Portion::Above(cut)),
                };
                shifts.push(judge(summary, lower, pair(&bins[..border]), 0.0));
                shifts.push(judge(summary, upper, pair(&bins[border..]), 0.0));
            }
        }
        Bins::Levels(codes) => {
            let gain = |bin: usize| {
                let [trained, found] = pair(&[bin]);
                found.share() - trained.share()
            };
            bins.sort_by(|&a, &b| gain(b).total_cmp(&gain(a)));
            let portion = |bins: &[usize]| Portion::Levels {
                common: bins.iter().filter_map(|&bin| Some(*codes.get(bin)? as usize)).collect(),
                has_rare: bins.contains(&codes.len()),
            };
            // One level is the plainest to tell of, so more are taken only while that is no drift.
            let mut log_choices = 0.0;
            for taken in 1..bins.len() {
                let shift = judge(summary, portion(&bins[..taken]), pair(&bins[..taken]), log_choices);
                if shift.is_drift {
                    return Some(shift);
                }
                shifts.extend((taken == 1).then_some(shift));
                log_choices += libm::log((bins.len() - taken) as f64 / (taken + 1) as f64);
            }
        }
    }
    let growth = |shift: &Shift| shift.share - shift.trained_share;
    shifts.retain(|shift| growth(shift) >= 0.0);
    shifts.into_iter().max_by(|a, b| a.is_drift.cmp(&b.is_drift).then(growth(a).total_cmp(&growth(b))))
}

fn judge(summary: &Summary, portion: Portion, [trained, found]: [Count; 2], log_choices: f64) -> Shift {
    let least = if portion == Portion::Missing { LEAST_CHANGE_OF_MISSING } else { LEAST_CHANGE };
    Shift {
        feature: summary.feature as usize,
        portion,
        trained_share: trained.share(),
        share: found.share(),
        is_drift: (found.share() - trained.share()).abs() >= least && found.differs_from(trained, log_choices),
    }
}
