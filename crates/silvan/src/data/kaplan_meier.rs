//! The survival curve of a group of rows, and the counts behind it.

use super::{Dataset, Outcome};
use crate::error::ensure_data;
use crate::memory::ensure_room;
use crate::{Error, Result};

/// The weights of some rows at one of their times. Rows that are censored then are still at risk of its events.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RiskSet {
    pub time: f64,
    pub events: f64,
    pub censored: f64,
    /// The rows of later times.
    pub later: f64,
    /// Whether there is an event, even if its weight rounds to zero.
    pub has_event: bool,
}

impl RiskSet {
    /// One for each distinct time of these weighted rows, rising.
    pub fn all(rows: impl Iterator<Item = (Outcome, f64)>) -> Result<Vec<Self>> {
        let mut rows: Vec<_> = rows.collect();
        ensure_room(rows.len(), 2 * size_of::<Self>())?;
        rows.sort_by(|a, b| a.0.time.total_cmp(&b.0.time));
        let mut sets = Vec::new();
        // Adding up from the last time subtracts nothing, so light rows keep their precision.
        for tied in rows.chunk_by(|a, b| a.0.time == b.0.time).rev() {
            let weight =
                |is_event| tied.iter().filter(|row| row.0.is_event == is_event).fold(0.0, |sum, row| sum + row.1);
            sets.push(Self {
                time: tied[0].0.time,
                events: weight(true),
                censored: weight(false),
                later: sets.last().map_or(0.0, Self::at_risk),
                has_event: tied.iter().any(|row| row.0.is_event),
            });
        }
        sets.reverse();
        Ok(sets)
    }

    pub fn at_risk(&self) -> f64 {
        self.later + self.censored + self.events
    }

    /// The share of the rows at risk that have their event now.
    pub fn hazard(&self) -> f64 {
        if self.events > 0.0 { self.events / self.at_risk() } else { 0.0 }
    }
}

/// The Kaplan–Meier estimate of the chance that a row's event comes after each time.
///
/// ```
/// use silvan::data::{KaplanMeier, Outcome};
///
/// let outcomes = [(2.0, true), (3.0, false), (5.0, true), (8.0, false)];
/// let curve = KaplanMeier::of(&outcomes.map(|(time, is_event)| Outcome { time, is_event }), None)?;
/// assert_eq!([1.0, 2.0, 6.0].map(|time| curve.at(time)), [1.0, 0.75, 0.375]);
/// assert_eq!(curve.median(), Some(5.0));
/// # Ok::<(), silvan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct KaplanMeier {
    pub(crate) times: Vec<f64>,
    pub(crate) survival: Vec<f64>,
}

impl KaplanMeier {
    /// The curve of these rows, of which at least one needs a weight.
    pub fn of(outcomes: &[Outcome], weights: Option<&[f64]>) -> Result<Self> {
        let rows = outcomes.iter().copied().zip(checked_weights(outcomes, weights)?);
        let sets = RiskSet::all(rows.filter(|row| row.1 > 0.0))?;
        ensure_data!(!sets.is_empty(), "a Kaplan-Meier curve needs a row with weight");
        Ok(Self::of_sets(&sets))
    }

    pub(crate) fn of_sets(sets: &[RiskSet]) -> Self {
        let survival = sets.iter().scan(1.0, |surviving, set| {
            *surviving *= 1.0 - set.hazard();
            Some(*surviving)
        });
        Self { times: sets.iter().map(|set| set.time).collect(), survival: survival.collect() }
    }

    /// The rows' distinct times, with or without an event, rising.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// The chance of surviving beyond each of those times.
    pub fn survival(&self) -> &[f64] {
        &self.survival
    }

    /// The chance of surviving beyond any time. The curve stays level after its last.
    pub fn at(&self, time: f64) -> f64 {
        self.times.partition_point(|&own| own <= time).checked_sub(1).map_or(1.0, |index| self.survival[index])
    }

    /// The first time at which the curve is down to a half, if it gets there.
    pub fn median(&self) -> Option<f64> {
        // The product may miss an exact half by rounding.
        self.times.get(self.survival.partition_point(|&chance| chance > 0.5 + 1e-12)).copied()
    }
}

/// Checks outcomes and weights that a caller made, and gives each row's weight as a share of the greatest.
pub(crate) fn checked_weights(outcomes: &[Outcome], weights: Option<&[f64]>) -> Result<Vec<f64>> {
    check_times(outcomes)?;
    let Some(weights) = weights else { return Ok(vec![1.0; outcomes.len()]) };
    ensure_data!(weights.len() == outcomes.len(), "there are {} weights for {} rows", weights.len(), outcomes.len());
    let are_valid = weights.iter().all(|weight| (0.0..f64::INFINITY).contains(weight));
    ensure_data!(are_valid, "weights must be finite and not negative");
    let greatest = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    Ok(weights.iter().map(|weight| weight / greatest).collect())
}

pub(super) fn check_times(outcomes: &[Outcome]) -> Result<()> {
    let Some(row) = outcomes.iter().position(|outcome| !(0.0..f64::INFINITY).contains(&outcome.time)) else {
        return Ok(());
    };
    Err(Error::Data(format!("the time is {} in row {row}; it must be finite and not negative", outcomes[row].time)))
}

impl Dataset<'_> {
    /// The curve of some rows of a survival target, by their weights.
    pub fn kaplan_meier(&self, rows: &[usize]) -> Result<KaplanMeier> {
        let no_events = || Error::Data("a Kaplan-Meier curve needs a target of times and events".into());
        let outcomes = self.target()?.as_survival().ok_or_else(no_events)?;
        if let Some(row) = rows.iter().find(|&&row| row >= self.rows()) {
            return Err(Error::Data(format!("there is no row {row}; the table has {}", self.rows())));
        }
        let weights = self.weights().map(|weights| Vec::from_iter(rows.iter().map(|&row| weights[row])));
        KaplanMeier::of(&Vec::from_iter(rows.iter().map(|&row| outcomes[row])), weights.as_deref())
    }
}
