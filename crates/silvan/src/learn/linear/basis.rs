//! The coordinates in which the solver sees the coefficients.
//!
//! Related columns, and rare levels beside full columns, make the loss a narrow valley that takes hundreds of steps to
//! descend. In these coordinates it is nearly round. They change the way to the minimum, and not the minimum.

use super::design::{Design, add_scaled};

/// Freeing slots of their correlations costs the square of their number, so only the fullest are freed.
const MOST_JOINT_SLOTS: usize = 128;

/// The lower Cholesky factor of an estimate of the mean loss's second derivatives, which all margins share.
pub(super) struct Basis {
    diagonal: Vec<f64>,
    /// The slots that have entries below the diagonal, rising.
    joint: Vec<usize>,
    /// For each joint slot, its entries for the joint slots before it.
    below: Vec<Vec<f64>>,
    margins: usize,
}

impl Basis {
    pub fn new(design: &Design, weights: &[f64], curvature: f64, margins: usize) -> Self {
        let total: f64 = weights.iter().sum();
        let squares: Vec<f64> = design.squares(weights).collect();
        let mut joint: Vec<usize> = (0..squares.len()).filter(|&slot| squares[slot] > 0.0).collect();
        joint.sort_by(|&a, &b| squares[b].total_cmp(&squares[a]));
        joint.truncate(MOST_JOINT_SLOTS);
        joint.sort_unstable();

        let pivot = |squares: f64, explained: f64| {
            // The penalty alone gives this much, whatever rounding leaves of the rest.
            (((1.0 + curvature * squares) / total - explained).max(1.0 / total)).sqrt()
        };
        let mut diagonal: Vec<f64> = squares.iter().map(|&squares| pivot(squares, 0.0)).collect();
        let mut below: Vec<Vec<f64>> = Vec::new();
        for (&slot, products) in joint.iter().zip(design.products(weights, &joint)) {
            let mut row = Vec::new();
            for ((earlier, &other), product) in below.iter().zip(&joint).zip(products) {
                row.push((curvature * product / total - dot(&row, earlier)) / diagonal[other]);
            }
            diagonal[slot] = pivot(squares[slot], dot(&row, &row));
            below.push(row);
        }
        Self { diagonal, joint, below, margins }
    }

    pub fn dimensions(&self) -> usize {
        self.diagonal.len() * self.margins
    }

    /// Turns the solver's place into coefficients, by back substitution.
    pub fn coefficients(&self, place: &[f64]) -> Vec<f64> {
        let mut numbers = place.to_vec();
        for (&slot, row) in self.joint.iter().zip(&self.below).rev() {
            let (before, own) = numbers.split_at_mut(slot * self.margins);
            for (&other, entry) in self.joint.iter().zip(row) {
                add_scaled(&mut before[other * self.margins..], &own[..self.margins], -entry / self.diagonal[slot]);
            }
        }
        self.divided(numbers)
    }

    /// Turns the coefficients' gradient into the solver's, by forward substitution.
    pub fn gradient(&self, mut numbers: Vec<f64>) -> Vec<f64> {
        for (&slot, row) in self.joint.iter().zip(&self.below) {
            let (before, own) = numbers.split_at_mut(slot * self.margins);
            for (&other, entry) in self.joint.iter().zip(row) {
                add_scaled(&mut own[..self.margins], &before[other * self.margins..], -entry / self.diagonal[other]);
            }
        }
        self.divided(numbers)
    }

    fn divided(&self, mut numbers: Vec<f64>) -> Vec<f64> {
        for (of_slot, divisor) in numbers.chunks_exact_mut(self.margins).zip(&self.diagonal) {
            of_slot.iter_mut().for_each(|number| *number /= divisor);
        }
        numbers
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
