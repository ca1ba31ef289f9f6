//! A model that a worker of a cluster holds compressed.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use silvan::CompressedModel;

use crate::call::{call, exception};
use crate::model::{Jobs, Model};

/// The parts of a model, and the bytes that loading all of them takes.
#[pyfunction]
pub fn to_parts(py: Python, model: &Model, n_jobs: Jobs) -> PyResult<(Vec<Vec<u8>>, usize)> {
    call(py, n_jobs, |run| Ok((model.model.to_parts(run)?, model.model.loaded_bytes())))
}

/// A model that is good only for predicting. Unless it `is_loaded`, it knows only its first trees for other purposes.
#[pyfunction]
pub fn from_parts(py: Python, parts: Vec<PyBackedBytes>, is_loaded: bool) -> PyResult<Model> {
    let is_whole = is_loaded || parts.len() == 1;
    let compressed = CompressedModel::new(parts).map_err(exception)?;
    if is_whole {
        return call(py, None, |run| compressed.load(run)).map(Model::from);
    }
    let mut model = Model::from(call(py, None, |run| compressed.first_part(run))?);
    model.compressed = Some(compressed);
    Ok(model)
}
