//! Runs an engine call as Python expects: without the GIL, stopped by Ctrl-C, and failing with the usual exceptions.

use std::cell::Cell;
use std::ops::ControlFlow;

use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use silvan::{Error, Progress, Run};

use crate::settings::parameter_name;

/// Runs `work` on the threads that `n_jobs` asks for.
pub fn call<T: Send>(
    py: Python,
    n_jobs: Option<isize>,
    work: impl FnOnce(Run) -> silvan::Result<T> + Send,
) -> PyResult<T> {
    call_reporting(py, n_jobs, None, work)
}

/// Like [`call`], and tells `report` the steps done and the steps in all as it goes.
pub fn call_reporting<T: Send>(
    py: Python,
    n_jobs: Option<isize>,
    report: Option<Py<PyAny>>,
    work: impl FnOnce(Run) -> silvan::Result<T> + Send,
) -> PyResult<T> {
    let (threads, report) = (threads(n_jobs)?, report.as_ref());
    py.detach(|| {
        let raised = Cell::new(None);
        let observer = |Progress { done, total }| {
            let outcome = Python::attach(|py| {
                py.check_signals()?;
                report.map_or(Ok(()), |report| report.call1(py, (done, total)).map(drop))
            });
            let Err(error) = outcome else { return ControlFlow::Continue(()) };
            raised.set(Some(error));
            ControlFlow::Break(())
        };
        work(Run::new().threads(threads).observer(&observer))
            .map_err(|error| raised.take().unwrap_or_else(|| exception(error)))
    })
}

/// The engine's count of threads, in which zero means every core.
pub fn threads(n_jobs: Option<isize>) -> PyResult<usize> {
    // joblib sets this in its workers, so that nested forests share the cores. OpenMP allows a list in it.
    let allowed = || std::env::var("OMP_NUM_THREADS").ok()?.split(',').next()?.trim().parse().ok();
    match n_jobs {
        None => Ok(allowed().unwrap_or(0)),
        Some(0) => Err(PyValueError::new_err("n_jobs must not be 0")),
        Some(-1) => Ok(0),
        Some(count @ 1..) => Ok(count.unsigned_abs()),
        Some(spare) => Ok(std::thread::available_parallelism()?.get().saturating_add_signed(spare + 1).max(1)),
    }
}

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Io(error) => error.into(),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        Error::Setting { setting, problem } => PyValueError::new_err(format!("{} {problem}", parameter_name(setting))),
        error => PyValueError::new_err(error.to_string()),
    }
}
