//! The fitted imputer as a Python object.

use std::path::PathBuf;

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use silvan::data::{Kind, Unit};
use silvan::{Fill, Imputation};
use silvan_io::value::spell;

use crate::call::call;
use crate::data::{DatasetInput, TableInput};
use crate::loading::naming;
use crate::model::{Array, Jobs, Model};

#[pyclass(frozen, module = "silvan._native")]
pub struct Imputer(pub silvan::Imputer);

/// The rows, the predictions, the nearest known values, and the rows that have those, or -1.
type Fills<'py> = (Array<'py, usize>, Array<'py, f64>, Array<'py, f64>, Array<'py, isize>);

#[pyfunction]
pub fn fit_imputer(
    py: Python,
    data: DatasetInput,
    trees: usize,
    rounds: usize,
    skip_complete: bool,
    seed: u64,
    n_jobs: Jobs,
) -> PyResult<Imputer> {
    let table = data.features()?;
    let settings = Imputation::default().trees(trees).rounds(rounds).skip_complete(skip_complete).seed(seed);
    call(py, n_jobs, |run| settings.fit(&table, run)).map(Imputer)
}

#[pymethods]
impl Imputer {
    #[new]
    fn new(py: Python, bytes: &[u8]) -> PyResult<Self> {
        call(py, None, |run| silvan::Imputer::from_bytes(bytes, run)).map(Self)
    }

    /// What knows the training table and the settings.
    #[getter]
    fn table_model(&self) -> Model {
        self.0.table_model().clone().into()
    }

    #[getter]
    fn rounds(&self) -> usize {
        self.0.rounds()
    }

    #[getter]
    fn skips_complete(&self) -> bool {
        self.0.skips_complete()
    }

    /// What each column holds, or `None` if it is not filled.
    #[getter]
    fn kinds(&self) -> Vec<Option<&'static str>> {
        let features = self.0.schema().features().iter().enumerate();
        features.map(|(column, feature)| self.0.fills(column).then(|| feature.kind.name())).collect()
    }

    /// For each column, the out-of-bag error and that of guessing, or NaN.
    #[getter]
    fn errors(&self) -> Vec<[f64; 2]> {
        let errors = (0..self.0.schema().width()).map(|column| self.0.error(column));
        errors.map(|error| error.map_or([f64::NAN; 2], |error| [error.out_of_bag, error.guessing])).collect()
    }

    fn fill<'py>(&self, py: Python<'py>, table: TableInput, n_jobs: Jobs) -> PyResult<Vec<Fills<'py>>> {
        fn each<'py, T: numpy::Element>(py: Python<'py>, fills: &[Fill], part: fn(&Fill) -> T) -> Array<'py, T> {
            fills.iter().map(part).collect::<Vec<_>>().into_pyarray(py)
        }
        let table = table.table()?;
        let arrays = |fills: &Vec<Fill>| {
            let sources = each(py, fills, |fill| fill.source.map_or(-1, usize::cast_signed));
            (
                each(py, fills, |fill| fill.row),
                each(py, fills, |fill| fill.value),
                each(py, fills, |fill| fill.nearest),
                sources,
            )
        };
        Ok(call(py, n_jobs, |run| self.0.fill(&table, run))?.iter().map(arrays).collect())
    }

    /// Each of a column's nearest known values as text, and as a number or seconds if it is one.
    fn spell(&self, column: usize, values: Vec<f64>) -> Vec<(String, Option<f64>)> {
        let schema = self.0.schema();
        let both = |value: f64| {
            let text = spell(schema, column, value);
            let number = match schema.features()[column].kind {
                Kind::Numeric(_) => Some(value),
                Kind::Categorical(_) => {
                    [Unit::Number, Unit::Time, Unit::Duration].iter().find_map(|unit| unit.parse(&text))
                }
            };
            (text, number)
        };
        values.into_iter().map(both).collect()
    }

    fn save(&self, py: Python, path: PathBuf, n_jobs: Jobs) -> PyResult<()> {
        call(py, n_jobs, |run| self.0.save(&path, run).map_err(naming(&path)))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        let bytes = call(py, None, |run| self.0.to_bytes(run))?;
        Ok((py.get_type::<Self>().into_any(), (PyBytes::new(py, &bytes),)))
    }

    /// An imputer never changes, so copies can share it.
    fn __deepcopy__<'py>(this: Bound<'py, Self>, _memo: &Bound<PyAny>) -> Bound<'py, Self> {
        this
    }
}
