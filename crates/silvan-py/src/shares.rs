//! A fit in shares of its trees, which the workers of a cluster grow.

use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::call;
use crate::data::DatasetInput;
use crate::model::Model;
use crate::settings::settings;

/// The model file of the trees from `trees.0` up to `trees.1`.
#[pyfunction]
pub fn fit_share(
    algorithm: &str,
    parameters: &Bound<PyDict>,
    data: DatasetInput,
    trees: (usize, usize),
    n_jobs: Option<isize>,
) -> PyResult<Vec<u8>> {
    let (py, settings, data) = (parameters.py(), settings(algorithm, parameters)?, data.dataset()?);
    let share = call(py, n_jobs, |run| settings.fit_share(&data, trees.0..trees.1, run))?;
    call(py, n_jobs, |run| share.to_bytes(run))
}

/// Adds to the joined shares what a fit derives from all its trees.
#[pyfunction]
pub fn complete(
    algorithm: &str,
    parameters: &Bound<PyDict>,
    joined: &Model,
    data: DatasetInput,
    n_jobs: Option<isize>,
) -> PyResult<Model> {
    let (settings, data) = (settings(algorithm, parameters)?, data.dataset()?);
    call(parameters.py(), n_jobs, |run| settings.complete(joined.model.clone(), &data, run)).map(Model::from)
}
