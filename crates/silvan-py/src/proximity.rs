//! Similar rows. Matrices leave flat, row after row.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::call::call;
use crate::data::TableInput;
use crate::model::{Array, Jobs, Model};

/// The proximities and the numbers of each row's nearest training rows.
#[pyfunction]
pub fn neighbors<'py>(
    py: Python<'py>,
    model: &Model,
    training: TableInput,
    table: Option<TableInput>,
    k: usize,
    n_jobs: Jobs,
) -> PyResult<(Array<'py, f64>, Array<'py, u32>)> {
    let training = training.table()?;
    let table = table.as_ref().map(TableInput::table).transpose()?;
    let found = call(py, n_jobs, |run| model.model.neighbors(&training, table.as_ref(), k, run))?;
    Ok((found.proximities.into_pyarray(py), found.rows.into_pyarray(py)))
}

/// The values, the columns and the rows' starts of a compressed sparse row matrix, and its number of columns.
type SparseMatrix<'py> = (Array<'py, f64>, Array<'py, u32>, Array<'py, usize>, usize);

#[pyfunction]
pub fn proximities<'py>(
    py: Python<'py>,
    model: &Model,
    table: TableInput,
    others: Option<TableInput>,
    n_jobs: Jobs,
) -> PyResult<SparseMatrix<'py>> {
    let table = table.table()?;
    let others = others.as_ref().map(TableInput::table).transpose()?;
    let found = call(py, n_jobs, |run| model.model.proximities(&table, others.as_ref(), run))?;
    let width = others.as_ref().unwrap_or(&table).rows();
    Ok((found.values.into_pyarray(py), found.columns.into_pyarray(py), found.starts.into_pyarray(py), width))
}
