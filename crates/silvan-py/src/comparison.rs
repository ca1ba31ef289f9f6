//! The comparison of methods, as the columns of a table.

use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use silvan::evaluate::HoldOut;
use silvan::learn::{Comparison, Entry, Learner, Lineup};
use silvan_report::{Interface, notes_on_comparison, warnings};

use crate::call::call;
use crate::data::DatasetInput;
use crate::model::Jobs;

/// The keyword arguments of `compare`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    algorithm: String,
    all: bool,
    folds: Option<usize>,
    test_size: Option<f64>,
    n_estimators: Option<usize>,
    random_state: u64,
    is_task_guessed: bool,
}

type Columns = Vec<(String, Vec<f64>)>;

/// The methods, the named columns of their scores, and the notes and warnings.
#[pyfunction]
pub fn compare(
    py: Python,
    data: DatasetInput,
    options: Options,
    n_jobs: Jobs,
) -> PyResult<(Vec<&'static str>, Columns, Vec<String>)> {
    let data = data.dataset()?;
    let usual = Lineup::new(learner(&options.algorithm)?, options.n_estimators, options.random_state);
    let lineup = Lineup { all: options.all, ..usual };
    let share = options.test_size.unwrap_or(HoldOut::USUAL_SHARE);
    let comparison = call(py, n_jobs, |run| match options.folds {
        Some(folds) => lineup.compare(&data, data.folds(folds, lineup.seed)?, run, |_| {}),
        None => lineup.compare(&data, [data.hold_out(share, lineup.seed)?], run, |_| {}),
    })?;
    let mut notes = notes_on_comparison(&comparison, Interface::Python);
    notes.extend(warnings::suspects(&comparison.model, &comparison.diagnosis, Interface::Python));
    let doubt = warnings::counts_as_classes(&comparison.model.outputs()[0], Interface::Python);
    notes.extend(doubt.filter(|_| options.is_task_guessed));
    Ok((comparison.entries.iter().map(|entry| entry.name).collect(), columns(&comparison), notes))
}

/// Whether the command would take a target of these numbers for classes.
#[pyfunction]
pub fn are_class_numbers(values: PyReadonlyArray1<f64>) -> PyResult<bool> {
    Ok(silvan_io::are_class_numbers(values.as_slice()?.iter().copied()))
}

fn learner(name: &str) -> PyResult<Learner> {
    let hyphened = name.replace('_', "-");
    let found = Learner::named().find(|(_, names)| names.contains(&hyphened.as_str()));
    found.map(|(learner, _)| learner).ok_or_else(|| {
        let choices: Vec<_> = Learner::all().map(Learner::name).collect();
        PyValueError::new_err(format!("algorithm must be one of {}, not {name:?}", choices.join(", ")))
    })
}

fn columns(comparison: &Comparison) -> Columns {
    let each = |value: &dyn Fn(&Entry) -> f64| comparison.entries.iter().map(value).collect();
    let mut columns = Vec::new();
    for yardstick in comparison.yardsticks() {
        columns.push((yardstick.key().to_owned(), each(&|entry| entry.score(yardstick))));
        if comparison.divisions.len() > 1 {
            columns.push((format!("{}_std", yardstick.key()), each(&|entry| entry.deviation(yardstick))));
        }
    }
    columns.push(("seconds".into(), each(&Entry::seconds)));
    columns
}
