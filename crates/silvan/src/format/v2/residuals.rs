//! The stored form of the residuals that calibrate a sum's intervals.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::format::check;
use crate::model::{Calibration, Model, Residuals};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredResiduals {
    /// A prediction, and the mean absolute residual there.
    scales: Vec<[f64; 2]>,
    quantiles: Vec<f64>,
    limits: [f64; 2],
}

impl StoredResiduals {
    pub fn new(residuals: &Residuals) -> Self {
        let Residuals { scales, quantiles, limits } = residuals.clone();
        Self { scales, quantiles, limits }
    }

    pub fn checked(self, model: &Model) -> Result<Calibration> {
        let Self { scales, quantiles, limits } = self;
        let are_finite = scales.as_flattened().iter().chain(&quantiles).all(|value| value.is_finite());
        let scales_fit = scales.is_sorted_by(|a, b| a[0] < b[0]) && scales.iter().all(|scale| scale[1] > 0.0);
        let are_sorted = quantiles.is_sorted() && limits.is_sorted();
        let is_whole = !scales.is_empty() && !quantiles.is_empty();
        let suits_model = model.combiner().as_sum().is_some() && model.classes().is_none();
        check(are_finite && scales_fit && are_sorted && is_whole && suits_model, "its calibration is malformed")?;
        Ok(Calibration::Residuals(Residuals { scales, quantiles, limits }))
    }
}
