//! What only an isolation forest has.

use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use silvan::model::Isolation;

use crate::call::{call, exception};
use crate::data::TableInput;
use crate::model::{Array, Jobs, Model};

/// The rows that each tree drew, and the score above which a row is an outlier.
#[pyfunction]
pub fn isolation(model: &Model) -> PyResult<(usize, f64)> {
    let found = model.model.combiner().as_isolation();
    let found = found.ok_or_else(|| PyValueError::new_err("the model is no isolation forest"))?;
    Ok((found.samples, found.threshold.unwrap_or(Isolation::USUAL_SCORE)))
}

#[pyfunction]
pub fn with_outlier_threshold(model: &Model, threshold: f64) -> PyResult<Model> {
    model.model.with_outlier_threshold(threshold).map(Model::from).map_err(exception)
}

#[pyfunction]
pub fn path_lengths<'py>(py: Python<'py>, model: &Model, table: TableInput, n_jobs: Jobs) -> PyResult<Array<'py, f64>> {
    let table = table.table()?;
    Ok(call(py, n_jobs, |run| model.model.path_lengths(&table, run))?.into_pyarray(py))
}
