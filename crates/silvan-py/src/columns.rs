//! What a column of text means, and what is amiss with a column. Each message is the rest of a sentence about it.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use silvan::data::{Feature, Kind, Unit};
use silvan::settings::Named;
use silvan_io::value::Frequency;
use silvan_io::{Problem, text};

use crate::call::exception;
use crate::data::TableInput;
use crate::model::{Array, Model};
use crate::notation::NotationRecord;
use crate::settings::named;

/// Distinct cells, each with its number of rows and whether it is a number among the text.
type Cells = Vec<(PyBackedStr, usize, bool)>;

fn borrowed(cells: &Cells) -> Vec<text::Cell<'_>> {
    cells.iter().map(|&(ref text, rows, is_number)| text::Cell { text, rows, is_number }).collect()
}

fn refusal(problem: Problem) -> PyErr {
    PyValueError::new_err(text::describe(problem))
}

fn feature_of(model: &Model, index: usize) -> PyResult<&Feature> {
    model.model.schema().features().get(index).ok_or_else(|| PyValueError::new_err("the model has no such feature"))
}

#[pyfunction]
pub fn text_examples(cells: Cells) -> Vec<(String, usize, bool)> {
    text::examples(&borrowed(&cells))
        .into_iter()
        .map(|cell| (cell.text.to_owned(), cell.rows, cell.is_number))
        .collect()
}

/// The name of a column's unit, and its notation.
type Quantity = (&'static str, NotationRecord);

/// What the column that has these examples holds, unless that is categories, and a note on it.
#[pyfunction]
pub fn judge_text(examples: Cells) -> PyResult<(Option<Quantity>, Option<String>)> {
    let text::Verdict { unit, notation, note } = text::judge(&borrowed(&examples)).map_err(refusal)?;
    Ok((unit.map(|unit| (unit.name(), NotationRecord::of(notation))), note))
}

#[pyfunction]
pub fn read_text<'py>(
    py: Python<'py>,
    cells: Cells,
    unit: &str,
    notation: NotationRecord,
) -> PyResult<Array<'py, f64>> {
    Ok(text::read(&borrowed(&cells), named(unit)?, &notation.notation()?).map_err(refusal)?.into_pyarray(py))
}

/// The values of cells as a numeric feature of a model, its unit, and notes on what differs from training.
#[pyfunction]
pub fn read_text_for<'py>(
    py: Python<'py>,
    cells: Cells,
    model: &Model,
    feature: usize,
) -> PyResult<(Array<'py, f64>, &'static str, Vec<String>)> {
    let Kind::Numeric(unit) = feature_of(model, feature)?.kind else {
        return Err(PyValueError::new_err("the feature is categorical"));
    };
    let (values, notes) = text::read_for(&borrowed(&cells), &model.model, feature, unit).map_err(refusal)?;
    Ok((values.into_pyarray(py), unit.name(), notes))
}

/// The features that were written in some other way than programs write.
#[pyfunction]
pub fn noted_features(model: &Model) -> Vec<usize> {
    model.model.schema().notations().noted_features().collect()
}

/// The spellings that were declared missing when a model was trained.
#[pyfunction]
pub fn missing_spellings(model: &Model) -> Vec<String> {
    model.model.schema().notations().missing().to_vec()
}

/// The values of a unit that those spell.
#[pyfunction]
pub fn missing_values(model: &Model, unit: &str) -> PyResult<Vec<f64>> {
    Ok(text::missing_values(model.model.schema(), named(unit)?))
}

/// The values of a unit that one spelling stands for.
#[pyfunction]
pub fn spelled_values(spelling: String, unit: &str) -> PyResult<Vec<f64>> {
    Ok(text::spelled_values(spelling, named(unit)?))
}

/// Values of a unit as text, such as dates.
#[pyfunction]
pub fn spell_values(values: Vec<f64>, unit: &str) -> PyResult<Vec<String>> {
    let unit: Unit = named(unit)?;
    Ok(values.into_iter().map(|value| unit.spell(value)).collect())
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
    text::judge_levels(&levels, present)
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
