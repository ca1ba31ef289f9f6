//! The mean loss of some rows.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{Kind, Objective, PIECE, SHARED_SCORES, Scores};
use crate::kernels::boosting::chunks::{CHUNK, RowSet, sum_chosen};
use crate::kernels::boosting::math::{exp, ln};

impl Objective<'_> {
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
        let mut weights = [1.0; PIECE];
        if let Some(own) = &self.weights {
            for ((loss, weight), &own) in losses.iter_mut().zip(&mut weights).zip(&own[rows.clone()]) {
                *weight = own.into();
                *loss *= *weight;
            }
        }
        let chunks = rows.start / CHUNK..rows.end.div_ceil(CHUNK);
        let mut totals = [[0.0; 2]; SETS];
        for (total, set) in totals.iter_mut().zip(sets) {
            let chosen = &set.chunks()[chunks.clone()];
            *total = [sum_chosen(simd, &losses, chosen), sum_chosen(simd, &weights, chosen)];
        }
        totals
    }

    #[inline(always)]
    fn write_losses(&self, all: &Scores, rows: Range<usize>, losses: &mut [f64]) {
        let (scores, unit, base) = (&all.columns[0][rows.clone()], self.unit, self.base[0]);
        let of_values = || scores.iter().zip(&self.values()[rows.clone()]);
        match self.kind {
            Kind::Squared => {
                for (loss, (score, value)) in losses.iter_mut().zip(of_values()) {
                    let residual = (value - score) * unit;
                    *loss = residual * residual / 2.0;
                }
            }
            Kind::Quantile { share, factor } => {
                for (loss, (score, value)) in losses.iter_mut().zip(of_values()) {
                    let residual = (value - score) * unit;
                    *loss = f64::from(factor) * residual * (share - if residual < 0.0 { 1.0 } else { 0.0 });
                }
            }
            Kind::Poisson | Kind::Gamma => {
                for (loss, (score, value)) in losses.iter_mut().zip(of_values()) {
                    let (value, score) = ((value * unit) as f32, (score - base) as f32);
                    let log_ratio = ln(value.max(f32::MIN_POSITIVE)) - score;
                    *loss = f64::from(match self.kind {
                        Kind::Poisson => value * log_ratio - value + exp(score),
                        _ => exp(log_ratio) - 1.0 - log_ratio,
                    });
                }
            }
            Kind::Logistic => {
                for (loss, (&score, &class)) in losses.iter_mut().zip(scores.iter().zip(&self.classes()[rows.clone()]))
                {
                    let margin = if class == 1 { score as f32 } else { -score as f32 };
                    *loss = f64::from(ln(1.0 + exp(-margin.abs())) + (-margin).max(0.0));
                }
            }
            Kind::Softmax => {
                for (loss, row) in losses.iter_mut().zip(rows.clone()) {
                    *loss = all.normalisers[row] - all.columns[self.classes()[row] as usize][row];
                }
            }
        }
    }

    /// A mean loss as scores report it: the RMSE for squared error, and whole deviances.
    pub fn readable(&self, mean_loss: f64) -> f64 {
        match self.kind {
            Kind::Squared => (2.0 * mean_loss).sqrt() / self.unit,
            Kind::Poisson | Kind::Gamma => 2.0 * self.unscaled(mean_loss),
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
