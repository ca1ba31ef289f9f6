//! What a notebook shows of a model: a tree, the report, and the columns to distrust or that have drifted.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use silvan::Suspicion;
use silvan::explain::Shift;
use silvan_report::{Interface, Page, PageOptions, TreeView, USUAL_DRAWN_DEPTH, describe, warnings};

use crate::call::{call, exception};
use crate::data::{ColumnInput, DatasetInput, TableInput};
use crate::model::{Jobs, Model};

/// One tree as `svg`, `dot`, `json` or `text`. Without a depth, only the top is drawn, and the other forms are whole.
#[pyfunction]
pub fn write_tree(model: &Model, index: usize, form: &str, depth: Option<usize>) -> PyResult<String> {
    let is_drawing = matches!(form, "svg" | "dot");
    let view = TreeView::new(&model.model, index).map_err(exception)?;
    let view = view.cut_at(depth.or(is_drawing.then_some(USUAL_DRAWN_DEPTH)));
    let mut written = Vec::new();
    match form {
        "svg" => return view.to_svg().map_err(|cause| PyValueError::new_err(format!("{cause}; give a lower depth"))),
        "dot" => view.write_dot(&mut written)?,
        "json" => view.write_json(&mut written)?,
        _ => view.write_text(&mut written)?,
    }
    Ok(String::from_utf8(written)?)
}

/// The page's HTML, its opening sentences, and its warnings.
#[pyfunction]
pub fn report(
    py: Python,
    model: &Model,
    data: DatasetInput,
    title: Option<String>,
    kept: Vec<(String, ColumnInput)>,
    n_jobs: Jobs,
) -> PyResult<(String, String, Vec<String>)> {
    let data = data.dataset()?;
    let kept = kept.iter().map(|(name, cells)| Ok((name.clone(), cells.column()?))).collect::<PyResult<_>>()?;
    let options = PageOptions { interface: Interface::Python, title, kept, ..PageOptions::default() };
    let page = call(py, n_jobs, |run| match data.targets() {
        [] => Page::without_answers(&model.model, data.table(), &options, run),
        _ => Page::with_answers(&model.model, &data, &options, run),
    })?;
    Ok((page.html(), page.summary(), page.warnings().to_vec()))
}

/// For each column to distrust, its name, the kind of doubt, and a sentence.
#[pyfunction]
pub fn diagnose(
    py: Python,
    model: &Model,
    data: DatasetInput,
    n_jobs: Jobs,
) -> PyResult<Vec<(String, &'static str, String)>> {
    let model = &model.model;
    let data = data.dataset()?;
    let diagnosis = call(py, n_jobs, |run| model.diagnose(&data, run))?;
    let suspects = diagnosis.suspects.iter().map(|&(feature, suspicion)| match suspicion {
        Suspicion::Id => (feature, "id"),
        _ => (feature, "leak"),
    });
    let kinds = suspects.chain(diagnosis.driving_date.map(|feature| (feature, "date")));
    let lines = kinds.zip(warnings::suspects(model, &diagnosis, Interface::Python));
    Ok(lines.map(|((feature, kind), line)| (model.schema().features()[feature].name.clone(), kind, line)).collect())
}

/// A column, some of its values in words, their shares in training and now, and a sentence.
type Drift = (String, String, f64, f64, String);

/// Each way in which an important column has drifted. An empty list must mean that the table was checked.
#[pyfunction]
pub fn drift(py: Python, model: &Model, table: TableInput, n_jobs: Jobs) -> PyResult<Vec<Drift>> {
    let model = &model.model;
    let table = table.table()?;
    if !model.can_find_drift() {
        return Err(PyValueError::new_err(
            "this model has no summary of its training rows, as it was merged, imported or saved by an earlier \
            release; fit it again to check for drift",
        ));
    }
    let fewest = silvan::Model::FEWEST_ROWS_OF_DRIFT;
    if table.rows() < fewest {
        return Err(PyValueError::new_err(format!("a check for drift needs at least {fewest} rows")));
    }
    let described = |shift: &Shift| {
        let feature = &model.schema().features()[shift.feature];
        let values = describe::portion(feature, &shift.portion);
        (feature.name.clone(), values, shift.trained_share, shift.share, describe::drift(model, shift))
    };
    Ok(call(py, n_jobs, |run| model.drift(&table, run))?.iter().map(described).collect())
}
