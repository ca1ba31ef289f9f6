//! The steps of a fit on every row of a partitioned table, between which Dask moves bytes.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;
use silvan::learn::grafting::{self, Budget};

use crate::call::{call, exception};
use crate::data::DatasetInput;
use crate::model::{Jobs, Model};
use crate::settings::settings;

/// Dask runs one task on each thread of a worker.
const ONE_THREAD: Jobs = Some(1);

#[derive(FromPyObject)]
pub struct BudgetInput {
    region_rows: usize,
    forest_bytes: usize,
    compressed_bytes: Option<usize>,
    tops: Option<usize>,
}

impl From<BudgetInput> for Budget {
    fn from(given: BudgetInput) -> Self {
        let mut budget = Self::new(given.region_rows);
        budget.forest_bytes = Some(given.forest_bytes);
        budget.compressed_bytes = given.compressed_bytes;
        budget.tops = given.tops.unwrap_or(budget.tops);
        budget
    }
}

/// Why the trees cannot be grafted, if they cannot. Parameters that are wrong for any fit are an error.
#[pyfunction]
pub fn why_not_grafted(
    algorithm: &str,
    parameters: &Bound<PyDict>,
    rows: usize,
    targets: usize,
    budget: BudgetInput,
) -> PyResult<Option<String>> {
    let settings = settings(algorithm, parameters)?;
    settings.check().map_err(exception)?;
    Ok(objection(parameters.py(), settings.check_grafting(rows, targets, budget.into())))
}

/// The message in Python's names for the parameters.
fn objection(py: Python, check: silvan::Result<()>) -> Option<String> {
    check.err().map(|error| exception(error).value(py).to_string())
}

/// The census of one partition.
#[pyfunction]
pub fn take_census(algorithm: &str, parameters: &Bound<PyDict>, data: DatasetInput) -> PyResult<Vec<u8>> {
    let (settings, data) = (settings(algorithm, parameters)?, data.dataset()?);
    call(parameters.py(), ONE_THREAD, |_| grafting::Census::of(&settings, &data)?.to_bytes())
}

#[pyclass(module = "silvan._native")]
#[derive(Default)]
pub struct Census(grafting::Census);

#[pymethods]
impl Census {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn add(&mut self, bytes: &[u8]) -> PyResult<()> {
        grafting::Census::from_bytes(bytes).and_then(|other| self.0.add(other)).map_err(exception)
    }

    #[getter]
    fn level_count(&self) -> usize {
        self.0.level_count()
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        self.0.to_bytes().map_err(exception)
    }
}

/// The bytes of each top.
#[pyfunction]
pub fn grow_tops(
    algorithm: &str,
    parameters: &Bound<PyDict>,
    census: &[u8],
    sample: DatasetInput,
    budget: BudgetInput,
) -> PyResult<Vec<Vec<u8>>> {
    let (settings, sample) = (settings(algorithm, parameters)?, sample.dataset()?);
    call(parameters.py(), ONE_THREAD, |run| {
        let tops = settings.grow_tops(&grafting::Census::from_bytes(census)?, &sample, budget.into(), run)?;
        tops.iter().map(|top| top.to_bytes(run)).collect()
    })
}

/// A top, with the settings that it was grown with.
#[pyclass(frozen, module = "silvan._native")]
pub struct Top {
    top: grafting::Top,
    settings: silvan::Settings,
}

#[pymethods]
impl Top {
    #[new]
    fn new(algorithm: &str, parameters: &Bound<PyDict>, bytes: &[u8]) -> PyResult<Self> {
        let top = call(parameters.py(), ONE_THREAD, |run| grafting::Top::from_bytes(bytes, run))?;
        Ok(Self { top, settings: settings(algorithm, parameters)? })
    }

    #[getter]
    fn lots(&self) -> usize {
        self.top.lots()
    }

    #[getter]
    fn raised_min_leaf(&self) -> Option<usize> {
        self.top.raised_min_leaf()
    }

    #[getter]
    fn exceeds_budget(&self) -> bool {
        self.top.exceeds_budget()
    }

    fn why_not_grafted(&self, py: Python) -> Option<String> {
        objection(py, self.top.check_depth())
    }

    fn route(&self, py: Python, data: DatasetInput, number: usize) -> PyResult<Vec<(usize, Vec<u8>)>> {
        let data = data.dataset()?;
        call(py, ONE_THREAD, |run| self.top.route(&self.settings, &data, number, run))
    }

    fn grow(&self, py: Python, pieces: Vec<PyReadonlyArray1<u8>>, n_jobs: Jobs) -> PyResult<Vec<u8>> {
        let pieces: Vec<_> = pieces.iter().map(|piece| piece.as_slice()).collect::<Result<_, _>>()?;
        call(py, n_jobs, |run| self.top.grow(&self.settings, &pieces, run))
    }

    fn graft(&self, py: Python, lots: Vec<PyBackedBytes>, n_jobs: Jobs) -> PyResult<Model> {
        call(py, n_jobs, |run| self.top.graft(&self.settings, &lots, run)).map(Model::from)
    }
}
