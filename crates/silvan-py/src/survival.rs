//! Survival targets, curves and concordance.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use silvan::Target;
use silvan::data::EventLabel;

use crate::call::{call, exception};
use crate::data::TableInput;
use crate::model::{Array, Jobs, Model};

#[derive(FromPyObject)]
pub struct OutcomesInput<'py> {
    name: String,
    times: PyReadonlyArray1<'py, f64>,
    event_name: String,
    events: PyReadonlyArray1<'py, bool>,
    is_duration: bool,
}

impl OutcomesInput<'_> {
    pub fn target(&self) -> PyResult<Target<'static>> {
        let target = Target::survival(self.times.as_slice()?, self.events.as_slice()?).map_err(exception)?;
        let label = EventLabel { name: self.event_name.clone(), is_duration: self.is_duration, ..Default::default() };
        Ok(target.named(&self.name).with_event_label(label))
    }
}

#[pyfunction]
pub fn is_survival(model: &Model) -> bool {
    model.model.survival().is_some()
}

/// The distinct training times, and whether each has an event.
#[pyfunction]
pub fn survival_times<'py>(py: Python<'py>, model: &Model) -> PyResult<(Array<'py, f64>, Array<'py, bool>)> {
    let survival = model.model.survival().ok_or_else(|| PyValueError::new_err("the model is not of survival"))?;
    Ok((PyArray1::from_slice(py, survival.times()), PyArray1::from_slice(py, survival.is_event_time())))
}

/// Whether a survival model's times are seconds, as opposed to numbers in a unit of the user's.
#[pyfunction]
pub fn learnt_durations(model: &Model) -> bool {
    model.model.survival().is_some_and(|survival| survival.event_label().is_duration)
}

/// Each row's cumulative hazard or else its chance of survival at each time, row after row.
#[pyfunction]
pub fn survival_curves<'py>(
    py: Python<'py>,
    model: &Model,
    table: TableInput,
    times: PyReadonlyArray1<f64>,
    is_hazard: bool,
    n_jobs: Jobs,
) -> PyResult<Array<'py, f64>> {
    let table = table.table()?;
    let times = times.as_slice()?;
    let curves = if is_hazard { silvan::Model::cumulative_hazard_at } else { silvan::Model::survival_at };
    Ok(call(py, n_jobs, |run| curves(&model.model, &table, times, run))?.into_pyarray(py))
}

#[pyfunction]
pub fn concordance(
    py: Python,
    outcomes: OutcomesInput,
    risks: PyReadonlyArray1<f64>,
    weights: Option<PyReadonlyArray1<f64>>,
) -> PyResult<f64> {
    let target = outcomes.target()?;
    let risks = risks.as_slice()?;
    let weights = weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
    call(py, None, |_| silvan::evaluate::concordance(target.as_survival().unwrap_or_default(), risks, weights))
}
