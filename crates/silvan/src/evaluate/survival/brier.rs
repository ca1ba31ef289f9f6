//! The integrated Brier score, with Graf's inverse probability of censoring weights.
//!
//! At a time `t`, a row with the curve `S` loses `S(t)² / G(T−)` if it had its event at `T ≤ t`, and
//! `(1 − S(t))² / G(t)` if it is still observed after `t`. A row that was censored by then loses nothing; the others
//! stand in for it through `G`, the Kaplan–Meier chance of not being censored yet.

use crate::data::{Dataset, KaplanMeier, Outcome, RiskSet};
use crate::model::Model;
use crate::predict::{CurveKind, Curves, Skips};
use crate::{Predictions, Result, Run};

const TIMES: usize = 100;
/// The span ends while this share of the rows is still at risk. After that, a few rows would carry huge weights.
const LEAST_AT_RISK: f64 = 0.1;

/// The squared error of predicted chances of survival, averaged over a span of time. Lower is better.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct IntegratedBrier {
    /// That of the model's curves.
    pub model: f64,
    /// That of giving every row the Kaplan–Meier curve of the training rows.
    pub kaplan_meier: f64,
    /// The start of the span: the first time of the scored rows.
    pub from: f64,
    /// Its end: the last time at which a tenth of them is still at risk.
    pub to: f64,
}

impl IntegratedBrier {
    /// Of the rows of `data` that have weight and a risk. `None` if the span is empty.
    pub(super) fn of(
        model: &Model,
        data: &Dataset,
        risks: &Predictions,
        skips: Option<&Skips>,
        run: Run,
    ) -> Result<Option<Self>> {
        let Some((survival, outcomes)) = model.survival().zip(data.target()?.as_survival()) else { return Ok(None) };
        let rows = data.relative_weights().enumerate();
        let rows: Vec<_> = rows.filter(|&(row, weight)| weight > 0.0 && !risks.get(row, 0).is_nan()).collect();
        let sets = RiskSet::all(rows.iter().map(|&(row, weight)| (outcomes[row], weight)))?;
        let Some(span) = Span::of(&sets) else { return Ok(None) };

        let curves = Curves::new(model, CurveKind::Survival, &span.times)?;
        let table = model.schema().align(data.table())?;
        let losses =
            curves.read(&table, skips, 1, run, |row, curve, loss| loss[0] = span.loss(outcomes[row], curve))?;
        let guess = span.times.map(|time| survival.kaplan_meier().at(time));
        let mean = |loss: &dyn Fn(usize) -> f64| {
            rows.iter().map(|&(row, weight)| weight * loss(row)).sum::<f64>() / sets[0].at_risk()
        };
        Ok(Some(Self {
            model: mean(&|row| losses[row]),
            kaplan_meier: mean(&|row| span.loss(outcomes[row], &guess)),
            from: span.times[0],
            to: span.times[TIMES - 1],
        }))
    }
}

/// Evenly spaced times, and the censoring of the scored rows.
struct Span {
    times: [f64; TIMES],
    /// `G`, and its value at each of the times.
    uncensored: KaplanMeier,
    uncensored_at_times: [f64; TIMES],
}

impl Span {
    fn of(sets: &[RiskSet]) -> Option<Self> {
        let first = sets.first()?;
        let last = sets[1..].iter().rfind(|set| set.at_risk() >= LEAST_AT_RISK * first.at_risk())?;
        let share = |index: usize| index as f64 / (TIMES - 1) as f64;
        let mut times = std::array::from_fn(|index| first.time + (last.time - first.time) * share(index));
        // Rounding must not move the end across its own events.
        times[TIMES - 1] = last.time;
        // The roles swap, but a row that has its event is no longer at risk of being censored at that same time.
        let swapped: Vec<_> = sets.iter().map(|set| RiskSet { events: set.censored, censored: 0.0, ..*set }).collect();
        let uncensored = KaplanMeier::of_sets(&swapped);
        Some(Self { times, uncensored_at_times: times.map(|time| uncensored.at(time)), uncensored })
    }

    /// A row's mean loss over the span, by the trapezoid rule.
    fn loss(&self, Outcome { time, is_event }: Outcome, curve: &[f64]) -> f64 {
        let weight_of_event = if is_event { 1.0 / self.uncensored.at(time.next_down()) } else { 0.0 };
        let loss_at = |index: usize| match curve[index] {
            chance if time > self.times[index] => (1.0 - chance) * (1.0 - chance) / self.uncensored_at_times[index],
            chance => chance * chance * weight_of_event,
        };
        let inner: f64 = (1..TIMES - 1).map(loss_at).sum();
        (inner + loss_at(0).midpoint(loss_at(TIMES - 1))) / (TIMES - 1) as f64
    }
}
