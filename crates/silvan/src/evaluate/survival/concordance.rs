//! Harrell's C, in `n log n` steps.
//!
//! Two rows are a *pair* if one has an event that the other outlives. A row that is censored at the time of an event
//! outlives it. A pair is *discordant* if the earlier row has the lower risk, and half so if their risks are tied.

use std::ops::Range;

use super::NO_PAIRS;
use crate::Result;
use crate::data::{Outcome, checked_weights};
use crate::error::ensure_data;
use crate::evaluate::{PredictedRow, SCORING_BYTES_PER_ROW, Scored};
use crate::memory::ensure_room;

/// Risks this close are tied, as in scikit-survival.
const TIE: f64 = 1e-8;

/// Harrell's C: among the pairs of rows in which one has an event that the other outlives, the share in which the
/// earlier has the higher risk. Risks within 1e-8 count a half, and a pair weighs the product of its rows' weights.
///
/// ```
/// use silvan::data::Outcome;
///
/// let outcomes = [(2.0, true), (3.0, false), (5.0, true), (8.0, false)];
/// let outcomes = outcomes.map(|(time, is_event)| Outcome { time, is_event });
/// assert_eq!(silvan::evaluate::concordance(&outcomes, &[9.0, 1.0, 2.0, 3.0], None)?, 0.75);
/// # Ok::<(), silvan::Error>(())
/// ```
pub fn concordance(outcomes: &[Outcome], risks: &[f64], weights: Option<&[f64]>) -> Result<f64> {
    ensure_data!(risks.len() == outcomes.len(), "there are {} risks for {} rows", risks.len(), outcomes.len());
    ensure_data!(risks.iter().all(|risk| risk.is_finite()), "every row needs a finite risk");
    ensure_room(risks.len(), SCORING_BYTES_PER_ROW)?;
    let rows = outcomes.iter().zip(risks).zip(checked_weights(outcomes, weights)?);
    let concordance = Rows::new(rows.map(|((&outcome, &risk), weight)| (outcome, risk, weight))).concordance();
    ensure_data!(!concordance.is_nan(), "there is no concordance, because {NO_PAIRS}");
    Ok(concordance)
}

/// NaN if there is no pair.
pub(super) fn of_scored<P: PredictedRow>(rows: &[Scored<Outcome, P>]) -> f64 {
    Rows::new(rows.iter().map(|row| (row.truth, row.prediction.get(0), row.weight))).concordance()
}

/// A loss for each row, whose weighted mean is `1 − C`: each pair's discordance is shared by its two rows. A row whose
/// risk is NaN takes no part. `None` if there is no pair.
pub(crate) fn discordances(outcomes: &[Outcome], risks: &[f64], weights: &[f64]) -> Option<Vec<f64>> {
    let scored: Vec<usize> = (0..risks.len()).filter(|&row| !risks[row].is_nan()).collect();
    let rows = Rows::new(scored.iter().map(|&row| (outcomes[row], risks[row], weights[row])));
    let mut losses = vec![0.0; risks.len()];
    let mut pairs = 0.0;
    let mut note = |row: &Row, partners: f64, discordant: f64| {
        pairs += row.weight * partners;
        losses[scored[row.index]] += discordant;
    };
    rows.against_later(&mut note);
    rows.against_earlier(&mut note);
    let scale = rows.0.iter().map(|row| row.weight).sum::<f64>() / pairs;
    (pairs > 0.0).then(|| losses.into_iter().map(|loss| loss * scale).collect())
}

struct Row {
    index: usize,
    outcome: Outcome,
    weight: f64,
    /// Its place in the order of the risks, and the places of those that it ties with.
    place: usize,
    ties: Range<usize>,
}

/// By time, with the events of each time before its censored rows.
struct Rows(Vec<Row>);

impl Rows {
    /// Takes each row's outcome, risk and weight.
    fn new(given: impl Iterator<Item = (Outcome, f64, f64)>) -> Self {
        let mut by_risk: Vec<_> = given.enumerate().collect();
        by_risk.sort_by(|a, b| a.1.1.total_cmp(&b.1.1));
        let risk_at = |place: usize| by_risk[place].1.1;
        let mut ties = 0..0;
        let row_at = |(place, &(index, (outcome, risk, weight))): (usize, &(usize, (Outcome, f64, f64)))| {
            ties.start = (ties.start..place).find(|&other| risk - risk_at(other) <= TIE).unwrap_or(place);
            ties.end = (ties.end..by_risk.len()).find(|&other| risk_at(other) - risk > TIE).unwrap_or(by_risk.len());
            Row { index, outcome, weight, place, ties: ties.clone() }
        };
        let mut rows: Vec<Row> = by_risk.iter().enumerate().map(row_at).collect();
        // The bits of floats that are not negative sort like the floats.
        rows.sort_by_key(|row| (row.outcome.time.abs().to_bits(), !row.outcome.is_event));
        Self(rows)
    }

    fn concordance(&self) -> f64 {
        let mut pairs = 0.0;
        let mut concordant = 0.0;
        self.against_later(|row, partners, discordant| {
            pairs += row.weight * partners;
            concordant += row.weight * (partners - discordant);
        });
        (concordant / pairs).clamp(0.0, 1.0)
    }

    /// Calls `take` with each event, the weight of the rows that outlive it, and the discordant part of that weight.
    fn against_later(&self, mut take: impl FnMut(&Row, f64, f64)) {
        let mut later = WeightsByRisk::new(self.0.len());
        for alike in self.0.chunk_by(|a, b| a.outcome == b.outcome).rev() {
            for row in alike.iter().filter(|row| row.outcome.is_event) {
                take(row, later.total, later.total - later.below(row));
            }
            alike.iter().for_each(|row| later.add(row));
        }
    }

    /// The same for each row, and the events that it outlives.
    fn against_earlier(&self, mut take: impl FnMut(&Row, f64, f64)) {
        let mut earlier = WeightsByRisk::new(self.0.len());
        for alike in self.0.chunk_by(|a, b| a.outcome == b.outcome) {
            alike.iter().for_each(|row| take(row, earlier.total, earlier.below(row)));
            alike.iter().filter(|row| row.outcome.is_event).for_each(|row| earlier.add(row));
        }
    }
}

/// A Fenwick tree over the order of the risks. Entry `i` sums the places below `i`, from `i` less its lowest set bit.
struct WeightsByRisk {
    sums: Vec<f64>,
    total: f64,
}

impl WeightsByRisk {
    fn new(rows: usize) -> Self {
        Self { sums: vec![0.0; rows + 1], total: 0.0 }
    }

    fn add(&mut self, row: &Row) {
        self.total += row.weight;
        let mut entry = row.place + 1;
        while let Some(sum) = self.sums.get_mut(entry) {
            *sum += row.weight;
            entry += 1 << entry.trailing_zeros();
        }
    }

    /// The weight of lower risks than a row's, and half that of tied ones.
    fn below(&self, row: &Row) -> f64 {
        self.before(row.ties.start).midpoint(self.before(row.ties.end))
    }

    fn before(&self, mut place: usize) -> f64 {
        let mut sum = 0.0;
        while place > 0 {
            sum += self.sums[place];
            place -= 1 << place.trailing_zeros();
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::Random;

    fn pair_by_pair(outcomes: &[Outcome], risks: &[f64], weights: &[f64]) -> f64 {
        let mut pairs = 0.0;
        let mut concordant = 0.0;
        for (a, first) in outcomes.iter().enumerate().filter(|row| row.1.is_event) {
            for (b, second) in outcomes.iter().enumerate() {
                if second.time > first.time || (second.time == first.time && !second.is_event) {
                    let share = if (risks[a] - risks[b]).abs() <= TIE { 0.5 } else { f64::from(risks[a] > risks[b]) };
                    pairs += weights[a] * weights[b];
                    concordant += weights[a] * weights[b] * share;
                }
            }
        }
        concordant / pairs
    }

    #[test]
    fn equals_a_count_of_all_pairs_with_any_ties_and_censoring() {
        let mut random = Random::new(0);
        for round in 0..400 {
            let rows = 1 + random.below(60);
            let times = [1, 3, 1000][round % 3];
            let event_share = [0.0, 0.05, 0.5, 1.0][round % 4];
            let outcome = |_| Outcome { time: random.below(times) as f64, is_event: random.fraction() < event_share };
            let outcomes: Vec<_> = (0..rows).map(outcome).collect();
            // With the smaller step, a risk ties with its neighbours but not with theirs.
            let step = if round % 5 == 0 { 0.7 * TIE } else { 1.0 };
            let risks: Vec<f64> = (0..rows).map(|_| random.below(8) as f64 * step).collect();
            let weights: Vec<f64> = (0..rows).map(|_| random.below(4) as f64 / 3.0).collect();

            let expected = pair_by_pair(&outcomes, &risks, &weights);
            let found = concordance(&outcomes, &risks, Some(&weights));
            let losses = discordances(&outcomes, &risks, &weights);
            if expected.is_nan() {
                assert!(found.is_err() && losses.is_none());
                continue;
            }
            assert!((found.unwrap() - expected).abs() < 1e-12);
            let loss: f64 = losses.unwrap().iter().zip(&weights).map(|(loss, weight)| loss * weight).sum();
            assert!((1.0 - loss / weights.iter().sum::<f64>() - expected).abs() < 1e-12);
        }
    }
}
