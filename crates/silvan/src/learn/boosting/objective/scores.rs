//! The scores that a booster has given to all rows so far.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{Kind, Objective, PIECE, SHARED_SCORES};
use crate::kernels::boosting::chunks::RowSet;
use crate::kernels::boosting::math::{exp, ln};

#[derive(Clone)]
pub(in crate::learn::boosting) struct Scores {
    /// One for each score that a row has.
    pub columns: Vec<Vec<f64>>,
    /// For a softmax, the logarithm of the sum of the exponentials of each row's scores.
    pub normalisers: Vec<f64>,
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

impl Objective<'_> {
    /// Brings the normalisers up to date.
    pub fn normalise(&self, Scores { columns, normalisers }: &mut Scores) {
        if self.kind == Kind::Softmax {
            normalisers.resize(columns[0].len(), 0.0);
            let pieces =
                normalisers.par_chunks_mut(PIECE).with_min_len(SHARED_SCORES / PIECE / columns.len()).enumerate();
            pieces.for_each(|(piece, own)| dispatch!(self.level, simd => log_sums(simd, columns, piece * PIECE, own)));
        }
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
