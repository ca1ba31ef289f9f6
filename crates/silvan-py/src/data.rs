//! Borrows the arrays in the records of `python/silvan/_data/records.py` as the engine's tables and datasets.

use std::collections::HashMap;

use numpy::{IntoPyArray, PyArrayDyn, PyReadonlyArray1, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use silvan::data::{Floats, Notation, Notations};
use silvan::{Amount, Column, Dataset, Table, Target};

use crate::call::exception;
use crate::model::Array;
use crate::notation::{NotationRecord, WrittenInput};
use crate::settings::{amount, named};
use crate::survival::OutcomesInput;

pub enum FloatArray<'py> {
    F64(PyReadonlyArrayDyn<'py, f64>),
    F32(PyReadonlyArrayDyn<'py, f32>),
}

// A derived extraction would build an exception for each variant that it tries, which takes longer than one prediction.
impl<'a, 'py> FromPyObject<'a, 'py> for FloatArray<'py> {
    type Error = PyErr;

    fn extract(array: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        Ok(if array.is_instance_of::<PyArrayDyn<f32>>() {
            Self::F32(array.extract()?)
        } else {
            Self::F64(array.extract()?)
        })
    }
}

impl FloatArray<'_> {
    fn floats(&self) -> PyResult<Floats<'_>> {
        Ok(match self {
            Self::F64(array) => array.as_slice()?.into(),
            Self::F32(array) => array.as_slice()?.into(),
        })
    }

    fn matrix(&self) -> PyResult<Table<'_>> {
        match self {
            Self::F64(array) => matrix(array),
            Self::F32(array) => matrix(array),
        }
    }
}

fn matrix<'a, T: numpy::Element>(array: &'a PyReadonlyArrayDyn<T>) -> PyResult<Table<'a>>
where
    &'a [T]: Into<Floats<'a>>,
{
    let &[rows, width] = array.shape() else { return Err(PyValueError::new_err("X must have two dimensions")) };
    let values = array.as_slice()?;
    let table = if array.is_c_contiguous() {
        Table::from_rows(values, width)
    } else {
        Table::from_columns(values.chunks_exact(rows).map(Column::numbers).collect())
    };
    table.map_err(exception)
}

#[derive(FromPyObject)]
pub enum ColumnInput<'py> {
    Numbers { values: FloatArray<'py>, unit: String },
    Levels { codes: PyReadonlyArray1<'py, u32>, levels: Vec<String> },
}

impl ColumnInput<'_> {
    pub fn column(&self) -> PyResult<Column<'_>> {
        Ok(match self {
            Self::Numbers { values, unit } => Column::Numeric { values: values.floats()?, unit: named(unit)? },
            Self::Levels { codes, levels } => {
                Column::Categorical { codes: codes.as_slice()?.into(), levels: levels.into() }
            }
        })
    }
}

#[derive(FromPyObject)]
pub enum Cells<'py> {
    Matrix(FloatArray<'py>),
    Sparse {
        starts: PyReadonlyArray1<'py, usize>,
        columns: PyReadonlyArray1<'py, u32>,
        values: FloatArray<'py>,
        width: usize,
    },
    Columns(Vec<ColumnInput<'py>>),
}

impl Cells<'_> {
    fn table(&self) -> PyResult<Table<'_>> {
        match self {
            Self::Matrix(array) => array.matrix(),
            Self::Sparse { starts, columns, values, width } => {
                Table::from_sparse_rows(starts.as_slice()?, columns.as_slice()?, values.floats()?, *width)
                    .map_err(exception)
            }
            Self::Columns(columns) => {
                let columns = columns.iter().map(ColumnInput::column).collect::<PyResult<_>>()?;
                Table::from_columns(columns).map_err(exception)
            }
        }
    }
}

#[derive(FromPyObject)]
pub struct TableInput<'py>(Cells<'py>, Option<Vec<String>>);

impl TableInput<'_> {
    pub fn table(&self) -> PyResult<Table<'_>> {
        let Self(cells, names) = self;
        let table = cells.table()?;
        match names {
            Some(names) => table.named(names).map_err(exception),
            None => Ok(table),
        }
    }
}

#[derive(FromPyObject)]
enum TargetInput<'py> {
    Values { name: String, values: PyReadonlyArray1<'py, f64> },
    Labels { name: String, codes: PyReadonlyArray1<'py, u32>, labels: Vec<String>, kind: String },
    Outcomes(OutcomesInput<'py>),
}

impl TargetInput<'_> {
    fn target(&self) -> PyResult<Target<'_>> {
        let (name, target) = match self {
            Self::Outcomes(outcomes) => return outcomes.target(),
            Self::Values { name, values } => (name, Target::values(values.as_slice()?)),
            Self::Labels { name, codes, labels, kind } => {
                (name, Target::classes(codes.as_slice()?, labels, named(kind)?))
            }
        };
        Ok(target.map_err(exception)?.named(name))
    }
}

#[derive(FromPyObject)]
pub struct DatasetInput<'py> {
    table: TableInput<'py>,
    categorical: Vec<usize>,
    targets: Vec<TargetInput<'py>>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    groups: Option<PyReadonlyArray1<'py, f64>>,
    /// The unit and notation of each column that was text.
    conversions: Option<HashMap<usize, (String, NotationRecord)>>,
    times: Option<PyReadonlyArray1<'py, f64>>,
    written: Option<WrittenInput>,
}

impl DatasetInput<'_> {
    /// The table, with its declared categories and the notations of its text.
    pub fn features(&self) -> PyResult<Table<'_>> {
        let mut table = self.table.table()?.with_categories(&self.categorical).map_err(exception)?;
        if let Some(notations) = self.notations(table.width())? {
            table = table.with_notations(notations).map_err(exception)?;
        }
        Ok(table)
    }

    pub fn dataset(&self) -> PyResult<Dataset<'_>> {
        let table = self.features()?;
        let targets: Vec<_> = self.targets.iter().map(TargetInput::target).collect::<PyResult<_>>()?;
        let data =
            if targets.is_empty() { Dataset::without_target(table) } else { Dataset::with_targets(table, targets) };
        let mut data = data.map_err(exception)?;
        if let Some(groups) = &self.groups {
            data = data.grouped(&Column::numbers(groups.as_slice()?)).map_err(exception)?;
        }
        if let Some(times) = &self.times {
            data = data.timed(times.as_slice()?.to_vec()).map_err(exception)?;
        }
        match &self.weights {
            Some(weights) => data.weighted(weights.as_slice()?).map_err(exception),
            None => Ok(data),
        }
    }

    /// How the columns were written, as text in a frame or else in the frame's file, if anything is known of that.
    fn notations(&self, width: usize) -> PyResult<Option<Notations>> {
        let conversions = self.conversions.as_ref().filter(|conversions| !conversions.is_empty());
        let written = self.written.as_ref();
        if conversions.is_none() && written.is_none() {
            return Ok(None);
        }
        let notation = |position| {
            let converted = conversions.and_then(|all| all.get(&position)).map(|(_, found)| found);
            let record = converted.or(written.and_then(|written| written.features.get(position)));
            record.map_or(Ok(Notation::default()), NotationRecord::notation)
        };
        let features: Vec<_> = (0..width).map(notation).collect::<PyResult<_>>()?;
        let targets = written.iter().flat_map(|written| &written.targets).map(NotationRecord::notation);
        let missing = written.map(|written| written.missing.clone()).unwrap_or_default();
        Ok(Some(Notations::new(missing, features, targets.collect::<PyResult<Vec<_>>>()?)))
    }
}

/// The rows that are held out for validation, given their share or their number.
#[pyfunction]
pub fn hold_out<'py>(data: DatasetInput, size: &Bound<'py, PyAny>, seed: u64) -> PyResult<Array<'py, usize>> {
    let data = data.dataset()?;
    let rows = data.weights().map_or(data.rows(), |weights| weights.iter().filter(|&&weight| weight > 0.0).count());
    let count = match amount(size)? {
        Amount::Count(count) => count,
        Amount::Fraction(share) => (share * rows as f64).ceil() as usize,
    };
    if count >= rows {
        return Err(PyValueError::new_err(format!(
            "validation_fraction must leave some of the {rows} rows for training"
        )));
    }
    Ok(data.hold_out(count as f64 / rows as f64, seed).map_err(exception)?.test.into_pyarray(size.py()))
}
