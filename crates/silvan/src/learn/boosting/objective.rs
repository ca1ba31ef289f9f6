//! The loss of some rows as a function of their scores: where to start, its gradients, and its mean.
//!
//! Scores are float64. Gradients and losses are float32, in a unit that suits the targets, whatever their scale.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::quantile::quantile;
use crate::Result;
use crate::data::{Truth, power_of_two_scale};
use crate::error::ensure_data;
use crate::kernels::boosting::chunks::{CHUNK, RowSet, Total};
use crate::kernels::boosting::math::{exp, ln};
use crate::model::{Link, Sum};
use crate::settings::Loss;

/// The rows that one thread takes at a time. Their float sums are added in order.
const PIECE: usize = 32 * CHUNK;
/// So many scores are worth waking another thread for.
const SHARED_SCORES: usize = 1 << 15;
/// The share that a class without rows starts from.
const LEAST_SHARE: f64 = 1e-15;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Squared,
    /// The pinball loss of a share, times a factor. Absolute error is twice that of a half.
    Quantile {
        share: f64,
        factor: f32,
    },
    Poisson,
    Gamma,
    Logistic,
    Softmax,
}

pub(super) struct Objective<'a> {
    kind: Kind,
    pub truth: Truth<'a>,
    /// They average one, and are padded to whole chunks.
    pub weights: Option<Vec<f32>>,
    /// The scores that are best without any tree.
    pub base: Vec<f64>,
    /// What residuals are multiplied by, or under a log link, the targets.
    unit: f64,
    level: Level,
}

/// The scores of all rows.
#[derive(Clone)]
pub(super) struct Scores {
    /// One for each score that a row has.
    pub columns: Vec<Vec<f64>>,
    /// For a softmax, the logarithm of the sum of the exponentials of each row's scores.
    pub normalisers: Vec<f64>,
}

impl<'a> Objective<'a> {
    /// `width` is the number of classes, and the base comes from the rows that are `learnt` from.
    pub fn new(
        (loss, share): (Loss, Option<f64>),
        truth: Truth<'a>,
        width: usize,
        weights: Option<Vec<f32>>,
        learnt: &RowSet,
        level: Level,
    ) -> Result<Self> {
        let kind = match loss {
            Loss::LogLoss if width == 2 => Kind::Logistic,
            Loss::LogLoss => Kind::Softmax,
            Loss::AbsoluteError => Kind::Quantile { share: 0.5, factor: 2.0 },
            Loss::Quantile => Kind::Quantile { share: share.unwrap_or(0.5), factor: 1.0 },
            Loss::Poisson => Kind::Poisson,
            Loss::Gamma => Kind::Gamma,
            Loss::SquaredError | Loss::Linear | Loss::Square | Loss::Exponential => Kind::Squared,
        };
        let mut objective = Self { kind, truth, weights, base: Vec::new(), unit: 1.0, level };
        objective.base = objective.best_constant(width, learnt)?;
        objective.unit = match objective.link() {
            Link::Identity => {
                let distance = |row: usize| (objective.values()[row] - objective.base[0]).abs();
                power_of_two_scale(learnt.rows().map(distance).fold(0.0, f64::max))
            }
            Link::Log => libm::exp(-objective.base[0]),
            Link::Logit | Link::Softmax => 1.0,
        };
        Ok(objective)
    }

    fn best_constant(&self, width: usize, rows: &RowSet) -> Result<Vec<f64>> {
        let values = self.values();
        let total: f64 = rows.rows().map(|row| self.weight(row)).sum();
        // Summing the differences from one of the values gives a constant target exactly.
        let mean = || {
            let first = rows.rows().next().map_or(0.0, |row| values[row]);
            first + rows.rows().map(|row| self.weight(row) / total * (values[row] - first)).sum::<f64>()
        };
        let log_shares = || {
            let mut shares = vec![0.0; width];
            rows.rows().for_each(|row| shares[self.classes()[row] as usize] += self.weight(row));
            Vec::from_iter(shares.into_iter().map(|weight| libm::log((weight / total).max(LEAST_SHARE))))
        };
        Ok(match self.kind {
            Kind::Squared => vec![mean()],
            Kind::Quantile { share, .. } => {
                let mut targets: Vec<_> = rows.rows().map(|row| (values[row], self.weight(row) as f32)).collect();
                vec![quantile(&mut targets, share, self.weights.is_some())]
            }
            Kind::Poisson => {
                let mean = mean();
                let fits = values.iter().all(|&value| value >= 0.0) && mean > 0.0 && mean.is_normal();
                ensure_data!(fits, "the Poisson loss needs targets that are not negative, and not all zero");
                vec![libm::log(mean)]
            }
            Kind::Gamma => {
                let fits = values.iter().all(|&value| value > 0.0 && value.is_normal());
                ensure_data!(fits, "the gamma loss needs targets that are all above zero");
                vec![libm::log(mean())]
            }
            Kind::Logistic => log_shares().chunks(2).map(|logs| logs[1] - logs[0]).collect(),
            Kind::Softmax => {
                let logs = log_shares();
                let centre = logs.iter().sum::<f64>() / width as f64;
                logs.into_iter().map(|log| log - centre).collect()
            }
        })
    }

    pub fn link(&self) -> Link {
        match self.kind {
            Kind::Squared | Kind::Quantile { .. } => Link::Identity,
            Kind::Poisson | Kind::Gamma => Link::Log,
            Kind::Logistic => Link::Logit,
            Kind::Softmax => Link::Softmax,
        }
    }

    pub fn sum(&self) -> Sum {
        Sum { link: self.link(), base: self.base.clone() }
    }

    pub fn values(&self) -> &[f64] {
        self.truth.values().unwrap_or_default()
    }

    fn classes(&self) -> &[u32] {
        self.truth.classes().unwrap_or_default()
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row].into())
    }

    /// The share whose quantile of the residuals is a leaf's best value, where a Newton step is not.
    pub fn leaf_quantile(&self) -> Option<f64> {
        if let Kind::Quantile { share, .. } = self.kind { Some(share) } else { None }
    }

    /// What a Newton step from these gradients is multiplied by, to be in the unit of the scores.
    pub fn step_unit(&self) -> f64 {
        if self.kind == Kind::Squared { 1.0 / self.unit } else { 1.0 }
    }

    /// What these hessians are multiplied by, compared with those of the loss itself.
    pub fn hessian_unit(&self) -> f64 {
        if self.kind == Kind::Poisson { self.unit } else { 1.0 }
    }

    /// A row's target in a form whose mean tells which way one of the scores should go.
    pub fn signal(&self, row: usize, score: usize) -> f32 {
        match self.link() {
            Link::Identity => ((self.values()[row] - self.base[0]) * self.unit) as f32,
            Link::Log => (self.values()[row] * self.unit) as f32,
            Link::Logit => self.classes()[row] as f32,
            Link::Softmax => f32::from(self.classes()[row] as usize == score),
        }
    }

    /// Brings the normalisers up to date.
    pub fn normalise(&self, Scores { columns, normalisers }: &mut Scores) {
        if self.kind == Kind::Softmax {
            normalisers.resize(columns[0].len(), 0.0);
            let pieces =
                normalisers.par_chunks_mut(PIECE).with_min_len(SHARED_SCORES / PIECE / columns.len()).enumerate();
            pieces.for_each(|(piece, own)| dispatch!(self.level, simd => log_sums(simd, columns, piece * PIECE, own)));
        }
    }

    /// Writes the gradient and the hessian of some rows with respect to one `column` of their scores.
    #[simd]
    pub fn gradients<S: Simd>(
        &self,
        _: S,
        (index, column, normalisers): (usize, &[f64], &[f64]),
        rows: Range<usize>,
        gradients: &mut [f32],
        hessians: &mut [f32],
    ) {
        let (scores, unit, base) = (&column[rows.clone()], self.unit, self.base[0]);
        let of_values = || scores.iter().zip(&self.values()[rows.clone()]);
        let of_classes = || scores.iter().zip(&self.classes()[rows.clone()]);
        let slots = gradients.iter_mut().zip(hessians.iter_mut());
        match self.kind {
            Kind::Squared => {
                for ((gradient, hessian), (score, value)) in slots.zip(of_values()) {
                    (*gradient, *hessian) = (((score - value) * unit) as f32, 1.0);
                }
            }
            Kind::Quantile { share, factor } => {
                let [above, below] = [1.0 - share, -share].map(|slope| slope as f32 * factor);
                for ((gradient, hessian), (score, value)) in slots.zip(of_values()) {
                    (*gradient, *hessian) = (if score > value { above } else { below }, 1.0);
                }
            }
            Kind::Poisson => {
                for ((gradient, hessian), (score, value)) in slots.zip(of_values()) {
                    *hessian = exp((score - base) as f32);
                    *gradient = *hessian - (value * unit) as f32;
                }
            }
            Kind::Gamma => {
                for ((gradient, hessian), (score, value)) in slots.zip(of_values()) {
                    *hessian = (value * unit) as f32 * exp((base - score) as f32);
                    *gradient = 1.0 - *hessian;
                }
            }
            Kind::Logistic => {
                for ((gradient, hessian), (&score, &class)) in slots.zip(of_classes()) {
                    let sign = if class == 1 { 1.0 } else { -1.0 };
                    let odds = exp(sign * score as f32);
                    let wrong = 1.0 / (1.0 + odds);
                    (*gradient, *hessian) = (-sign * wrong, wrong * odds * wrong);
                }
            }
            Kind::Softmax => {
                for ((gradient, hessian), ((score, &class), all)) in
                    slots.zip(of_classes().zip(&normalisers[rows.clone()]))
                {
                    let probability = exp((score - all) as f32).min(1.0);
                    *gradient = probability - if class == index as u32 { 1.0 } else { 0.0 };
                    *hessian = probability * (1.0 - probability);
                }
            }
        }
        if let Some(weights) = &self.weights {
            for ((gradient, hessian), weight) in gradients.iter_mut().zip(hessians).zip(&weights[rows]) {
                (*gradient, *hessian) = (*gradient * weight, *hessian * weight);
            }
        }
    }

    /// The weighted mean loss in each set of rows, in a unit that suits the targets. A perfect fit has none.
    pub fn mean_losses<const SETS: usize>(&self, scores: &Scores, sets: [&RowSet; SETS]) -> [f64; SETS] {
        let rows = scores.columns[0].len();
        let pieces = (0..rows.div_ceil(PIECE)).into_par_iter().with_min_len(SHARED_SCORES / PIECE);
        let of_piece = |piece: usize| {
            let rows = piece * PIECE..rows.min((piece + 1) * PIECE);
            dispatch!(self.level, simd => self.total_losses(simd, scores, rows, sets))
        };
        let totals: Vec<_> = pieces.map(of_piece).collect();
        let total = |set: usize, field: usize| totals.iter().map(|piece| piece[set][field]).sum::<f64>();
        std::array::from_fn(|set| total(set, 0) / total(set, 1))
    }

    /// For each set, the loss and the weight of its rows within one piece.
    #[simd]
    fn total_losses<S: Simd, const SETS: usize>(
        &self,
        simd: S,
        scores: &Scores,
        rows: Range<usize>,
        sets: [&RowSet; SETS],
    ) -> [[f64; 2]; SETS] {
        let mut losses = [0.0; PIECE];
        self.write_losses(scores, rows.clone(), &mut losses);
        let mut totals = [[Total::new(simd); 2]; SETS];
        for (chunk, losses) in (rows.start / CHUNK..rows.end.div_ceil(CHUNK)).zip(losses.as_chunks_mut::<CHUNK>().0) {
            let weights = self.weights.as_ref().map_or(&[1.0; CHUNK], |weights| &weights.as_chunks().0[chunk]);
            losses.iter_mut().zip(weights).for_each(|(loss, weight)| *loss *= weight);
            for ([loss, weight], set) in totals.iter_mut().zip(sets) {
                loss.add(losses, set.chunks()[chunk]);
                weight.add(weights, set.chunks()[chunk]);
            }
        }
        totals.map(|[loss, weight]| [loss.sum(), weight.sum()])
    }

    #[inline(always)]
    fn write_losses(&self, all: &Scores, rows: Range<usize>, losses: &mut [f32]) {
        let (scores, unit, base) = (&all.columns[0][rows.clone()], self.unit, self.base[0]);
        let of_values = || scores.iter().zip(&self.values()[rows.clone()]);
        match self.kind {
            Kind::Squared => {
                for (loss, (score, value)) in losses.iter_mut().zip(of_values()) {
                    let residual = ((value - score) * unit) as f32;
                    *loss = residual * residual / 2.0;
                }
            }
            Kind::Quantile { share, factor } => {
                for (loss, (score, value)) in losses.iter_mut().zip(of_values()) {
                    let residual = ((value - score) * unit) as f32;
                    *loss = factor * residual * (share as f32 - if residual < 0.0 { 1.0 } else { 0.0 });
                }
            }
            Kind::Poisson | Kind::Gamma => {
                for (loss, (score, value)) in losses.iter_mut().zip(of_values()) {
                    let (value, score) = ((value * unit) as f32, (score - base) as f32);
                    let log_ratio = ln(value.max(f32::MIN_POSITIVE)) - score;
                    *loss = match self.kind {
                        Kind::Poisson => value * log_ratio - value + exp(score),
                        _ => exp(log_ratio) - 1.0 - log_ratio,
                    };
                }
            }
            Kind::Logistic => {
                for (loss, (&score, &class)) in losses.iter_mut().zip(scores.iter().zip(&self.classes()[rows.clone()]))
                {
                    let margin = if class == 1 { score as f32 } else { -score as f32 };
                    *loss = ln(1.0 + exp(-margin.abs())) + (-margin).max(0.0);
                }
            }
            Kind::Softmax => {
                for (loss, row) in losses.iter_mut().zip(rows.clone()) {
                    *loss = (all.normalisers[row] - all.columns[self.classes()[row] as usize][row]) as f32;
                }
            }
        }
    }

    /// A mean loss in the unit of the targets: for squared error its root, which is the RMSE.
    pub fn readable(&self, mean_loss: f64) -> f64 {
        match self.kind {
            Kind::Squared => (2.0 * mean_loss).sqrt() / self.unit,
            _ => self.unscaled(mean_loss),
        }
    }

    /// A mean loss, without its unit.
    pub fn unscaled(&self, mean_loss: f64) -> f64 {
        match self.kind {
            Kind::Squared => mean_loss / self.unit / self.unit,
            Kind::Quantile { .. } | Kind::Poisson => mean_loss / self.unit,
            Kind::Gamma | Kind::Logistic | Kind::Softmax => mean_loss,
        }
    }

    /// What scikit-learn's form of the loss gives for a perfect fit of these rows. It drops the terms without a score.
    pub fn loss_of_perfect_fit(&self, rows: &RowSet) -> f64 {
        let of_value: fn(f64) -> f64 = match self.kind {
            Kind::Poisson => |value| value - value * libm::log(value.max(f64::MIN_POSITIVE)),
            Kind::Gamma => |value| 1.0 + libm::log(value),
            _ => return 0.0,
        };
        let total: f64 = rows.rows().map(|row| self.weight(row)).sum();
        rows.rows().map(|row| self.weight(row) / total * of_value(self.values()[row])).sum()
    }
}

/// Writes the normalisers of the rows from `first` on.
#[simd]
fn log_sums<S: Simd>(_: S, columns: &[Vec<f64>], first: usize, normalisers: &mut [f64]) {
    normalisers.fill(f64::NEG_INFINITY);
    for column in columns {
        for (greatest, &score) in normalisers.iter_mut().zip(&column[first..]) {
            *greatest = if score > *greatest { score } else { *greatest };
        }
    }
    let mut sums = [0.0; PIECE];
    for column in columns {
        for (sum, (score, greatest)) in sums.iter_mut().zip(column[first..].iter().zip(&*normalisers)) {
            *sum += exp((score - greatest) as f32);
        }
    }
    for (normaliser, &sum) in normalisers.iter_mut().zip(&sums) {
        *normaliser += f64::from(ln(sum));
    }
}

impl Scores {
    /// Of so many rows, before any tree.
    pub fn start(objective: &Objective, rows: usize) -> Self {
        Self::new(objective, objective.base.iter().map(|&base| vec![base; rows]).collect())
    }

    pub fn new(objective: &Objective, columns: Vec<Vec<f64>>) -> Self {
        let mut scores = Self { columns, normalisers: Vec::new() };
        objective.normalise(&mut scores);
        scores
    }

    /// Those of some rows, row after row.
    pub fn by_row(&self, rows: &RowSet) -> Vec<f64> {
        rows.rows().flat_map(|row| self.columns.iter().map(move |column| column[row])).collect()
    }
}
