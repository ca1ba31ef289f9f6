//! What a model relies on, and how sure it is. Matrices leave flat, row after row.

use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use silvan::data::Output;

use crate::call::call;
use crate::data::{DatasetInput, TableInput};
use crate::model::{Array, Jobs, Model};

type Reals<'py> = Array<'py, f64>;

#[pyfunction]
pub fn shap_values<'py>(py: Python<'py>, model: &Model, table: TableInput, n_jobs: Jobs) -> PyResult<Reals<'py>> {
    let table = table.table()?;
    Ok(call(py, n_jobs, |run| model.model.shap_values(&table, run))?.into_pyarray(py))
}

/// What the SHAP values add up to.
#[pyfunction]
pub fn shap_output(model: &Model) -> &'static str {
    model.model.shap_scale().key()
}

#[pyfunction]
pub fn expected_value<'py>(py: Python<'py>, model: &Model, n_jobs: Jobs) -> PyResult<Reals<'py>> {
    Ok(call(py, n_jobs, |run| model.model.expected_value(run))?.into_pyarray(py))
}

/// The means, and their standard errors.
#[pyfunction]
pub fn oob_importance<'py>(
    py: Python<'py>,
    model: &Model,
    data: DatasetInput,
    n_jobs: Jobs,
) -> PyResult<[Reals<'py>; 2]> {
    let data = data.dataset()?;
    let found = call(py, n_jobs, |run| model.model.oob_importance(&data, run))?;
    Ok([found.means, found.standard_errors].map(|values| values.into_pyarray(py)))
}

/// A feature's values, and its levels if those values are indices into them.
type Grid<'py> = (Reals<'py>, Option<Vec<String>>);

/// The grid of each of one or two features, and the mean predictions.
#[pyfunction]
pub fn partial_dependence<'py>(
    py: Python<'py>,
    model: &Model,
    table: TableInput,
    features: Vec<usize>,
    points: usize,
    n_jobs: Jobs,
) -> PyResult<(Vec<Grid<'py>>, Reals<'py>)> {
    let table = table.table()?;
    let model = &model.model;
    let (grids, means) = match features[..] {
        [feature] => {
            let found = call(py, n_jobs, |run| model.partial_dependence(&table, feature, points, run))?;
            (vec![found.grid], found.means)
        }
        [first, second] => {
            let found = call(py, n_jobs, |run| model.partial_dependence_of_pair(&table, [first, second], points, run))?;
            (found.grids.into(), found.means)
        }
        _ => return Err(PyValueError::new_err("partial dependence takes one feature or two")),
    };
    let levels = |feature| model.schema().levels(feature).map(<[String]>::to_vec);
    let grids = grids.into_iter().zip(features).map(|(grid, feature)| (grid.into_pyarray(py), levels(feature)));
    Ok((grids.collect(), means.into_pyarray(py)))
}

#[pyfunction]
pub fn predict_quantiles<'py>(
    py: Python<'py>,
    model: &Model,
    table: TableInput,
    quantiles: Vec<f64>,
    n_jobs: Jobs,
) -> PyResult<Reals<'py>> {
    let table = table.table()?;
    Ok(call(py, n_jobs, |run| model.model.predict_quantiles(&table, &quantiles, run))?.into_pyarray(py))
}

#[pyfunction]
pub fn predict_interval<'py>(
    py: Python<'py>,
    model: &Model,
    table: TableInput,
    coverage: f64,
    n_jobs: Jobs,
) -> PyResult<Reals<'py>> {
    let table = table.table()?;
    Ok(call(py, n_jobs, |run| model.model.predict_interval(&table, coverage, run))?.into_flattened().into_pyarray(py))
}

/// For each class, which of a feature's SHAP values explains it, and with which sign.
#[pyfunction]
pub fn shap_slots(model: &Model) -> Vec<(usize, f64)> {
    let classes = model.model.classes().map_or(0, |classes| classes.labels().len());
    (0..classes).map(|class| model.model.shap_scale().slot_of(class)).collect()
}

/// The index of the one of two classes that is looked for.
#[pyfunction]
pub fn positive_class(model: &Model) -> Option<usize> {
    model.model.decision().map(|decision| decision.positive)
}

/// A name for each number of a prediction: a target's own, or that and one of its classes.
#[pyfunction]
pub fn answer_names(model: &Model) -> Vec<String> {
    let names = |output: &Output| match &output.classes {
        Some(classes) => classes.labels().iter().map(|label| format!("{} = {label}", output.name)).collect(),
        None => vec![output.name.clone()],
    };
    model.model.outputs().iter().flat_map(names).collect()
}
