//! The first and second derivative of each row's loss.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::{Kind, Objective};
use crate::kernels::boosting::math::exp;

impl Objective<'_> {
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
}
