//! What a column of text means, and what is amiss with a column. Each message is the rest of a sentence about it.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use silvan::data::{Concern, Feature, Kind};
use silvan::settings::Named;
use silvan_io::value::Frequency;
use silvan_io::{Problem, text};

use crate::call::exception;
use crate::data::TableInput;
use crate::model::{Array, Model};
use crate::settings::named;

/// Distinct cells, each with its number of rows.
type Cells = Vec<(PyBackedStr, usize)>;

fn borrowed(cells: &Cells) -> Vec<text::Cell<'_>> {
    cells.iter().map(|(cell, rows)| (&**cell, *rows)).collect()
}

fn refusal(problem: Problem) -> PyErr {
    PyValueError::new_err(text::describe(problem))
}

fn feature_of(model: &Model, index: usize) -> PyResult<&Feature> {
    model.model.schema().features().get(index).ok_or_else(|| PyValueError::new_err("the model has no such feature"))
}

#[pyfunction]
pub fn text_examples(cells: Cells) -> Vec<(String, usize)> {
    text::examples(&borrowed(&cells)).into_iter().map(|(cell, rows)| (cell.to_owned(), rows)).collect()
}

/// The unit of the column that has these examples, unless it holds categories, and a note on it.
#[pyfunction]
pub fn judge_text(examples: Cells) -> PyResult<(Option<&'static str>, Option<String>)> {
    let verdict = text::judge(&borrowed(&examples)).map_err(refusal)?;
    Ok((verdict.unit.map(|unit| unit.name()), verdict.note))
}

#[pyfunction]
pub fn read_text<'py>(py: Python<'py>, cells: Cells, unit: &str, examples: Cells) -> PyResult<Array<'py, f64>> {
    Ok(text::read(&borrowed(&cells), named(unit)?, &borrowed(&examples)).map_err(refusal)?.into_pyarray(py))
}

/// The values of cells as a numeric feature of a model, and its unit.
#[pyfunction]
pub fn read_text_for<'py>(
    py: Python<'py>,
    cells: Cells,
    model: &Model,
    feature: usize,
) -> PyResult<(Array<'py, f64>, &'static str)> {
    let Kind::Numeric(unit) = feature_of(model, feature)?.kind else {
        return Err(PyValueError::new_err("the feature is categorical"));
    };
    let values = text::read_for(&borrowed(&cells), &model.model, feature, unit).map_err(refusal)?;
    Ok((values.into_pyarray(py), unit.name()))
}

/// When each period starts, or `None` if the Arrow extension type of this name and metadata holds no periods.
#[pyfunction]
pub fn period_starts<'py>(
    py: Python<'py>,
    name: &str,
    metadata: &str,
    numbers: PyReadonlyArray1<i64>,
) -> PyResult<Option<Array<'py, f64>>> {
    let Some(frequency) = Frequency::of_extension(name, metadata) else { return Ok(None) };
    let starts: Option<Vec<f64>> = numbers.as_slice()?.iter().map(|&number| frequency.start(number)).collect();
    Ok(Some(starts.ok_or_else(|| PyValueError::new_err("a period lies past the year 9999"))?.into_pyarray(py)))
}

/// The concern about training on these levels, among the rows that have one.
#[pyfunction]
pub fn judge_levels(levels: Vec<String>, present: usize) -> Option<String> {
    Concern::of_levels(&levels, present).map(|concern| concern.to_string())
}

/// Each concern about asking a model about a table, after its feature's name.
#[pyfunction]
pub fn concerns(model: &Model, table: TableInput) -> PyResult<Vec<(String, String)>> {
    let schema = model.model.schema();
    let concerns = schema.concerns(&table.table()?).map_err(exception)?.into_iter();
    Ok(concerns.map(|(feature, concern)| (schema.features()[feature].name.clone(), concern.to_string())).collect())
}

#[pyfunction]
pub fn levels(model: &Model, feature: usize) -> PyResult<Vec<String>> {
    Ok(feature_of(model, feature)?.levels().unwrap_or_default().to_vec())
}

#[pyfunction]
pub fn is_from_format_1(model: &Model) -> bool {
    model.model.schema().is_from_format_1()
}
