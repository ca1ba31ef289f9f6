//! Reads a file by the command's rules, into the records of `python/silvan/_reading.py`.

use std::io;
use std::path::PathBuf;

use numpy::IntoPyArray;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;
use silvan::Column;
use silvan::settings::Named;
use silvan_io::{
    Delimiter, Diagnosis, Frame, FrameColumn, Problem, Quoting, ReadOptions, Roles, SparseColumns, TableFile,
    encoding_named,
};

use crate::call::threads;
use crate::model::{Array, Jobs, Model};
use crate::notation::{NotationRecord, choice};

/// The keyword arguments of `read_table`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    delimiter: Option<String>,
    quote: Option<String>,
    pad_short_rows: bool,
    skip_bad_rows: bool,
    header: Option<bool>,
    skip: Option<u64>,
    encoding: Option<String>,
    sheet: Option<String>,
    decimal: Option<String>,
    dates: Option<String>,
    missing: Vec<String>,
    categorical: Vec<String>,
    ignore: Vec<String>,
}

/// A file that was read, or the reasons why it was not.
#[derive(IntoPyObject)]
pub enum Outcome<'py> {
    Read {
        sparse: Option<SparseRecord<'py>>,
        columns: Vec<ColumnRecord<'py>>,
        missing: Vec<String>,
        notes: Vec<String>,
    },
    /// Each remedy is an option of the command, its value, and whether it is a guess.
    Refused { errors: Vec<String>, notes: Vec<String>, remedies: Vec<(&'static str, Option<String>, bool)> },
}

/// The names, where each row begins, and each value's column and number.
type SparseRecord<'py> = (Vec<String>, Array<'py, usize>, Array<'py, u32>, Array<'py, f64>);

#[derive(IntoPyObject)]
pub struct ColumnRecord<'py> {
    name: String,
    cells: CellsRecord<'py>,
    notation: NotationRecord,
    is_row_label: bool,
}

#[derive(IntoPyObject)]
enum CellsRecord<'py> {
    Numbers { values: Array<'py, f64>, unit: &'static str },
    Integers { integers: Vec<Option<i128>> },
    Levels { codes: Array<'py, u32>, levels: Vec<String>, are_numbers: bool },
}

#[pyfunction]
pub fn read_file<'py>(
    py: Python<'py>,
    path: PathBuf,
    options: Options,
    model: Option<&Model>,
    n_jobs: Jobs,
) -> PyResult<Outcome<'py>> {
    let model = model.map(|model| &model.model);
    let reading = ReadOptions { expected: model.map(|model| model.schema().clone()), ..options.reading()? };
    let roles = Roles { categorical: options.categorical, ignore: options.ignore, ..Roles::default() };
    // A pool of its own, since the global one does not survive a fork.
    let pool = ThreadPoolBuilder::new().num_threads(threads(n_jobs)?).build();
    let pool = pool.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
    let read =
        || TableFile::read_or_diagnose(&path, &reading, Some(&roles), |file, roles| file.read_frame(roles, model));
    match py.detach(|| pool.install(read)) {
        Ok(frame) => Ok(record(py, frame)),
        Err(diagnosis) => refusal(diagnosis),
    }
}

impl Options {
    fn reading(&self) -> PyResult<ReadOptions> {
        let wrong = |option| move |advice| PyValueError::new_err(format!("{option} is not known; {advice}"));
        let quoting = |name| Quoting::from_name(name).ok_or("give double, backslash, single, loose or none");
        Ok(ReadOptions {
            delimiter: self.delimiter.as_deref().map(Delimiter::from_name).transpose().map_err(wrong("delimiter"))?,
            quoting: self.quote.as_deref().map(quoting).transpose().map_err(wrong("quote"))?,
            pad_short_rows: self.pad_short_rows,
            skip_bad_rows: self.skip_bad_rows,
            header: self.header,
            skip: self.skip,
            encoding: self.encoding.as_deref().map(encoding_named).transpose().map_err(wrong("encoding"))?,
            sheet: self.sheet.clone(),
            decimal: choice(&self.decimal)?,
            dates: choice(&self.dates)?,
            missing: self.missing.iter().map(|spelling| spelling.trim().to_owned()).collect(),
            expected: None,
        })
    }
}

fn record(py: Python, Frame { sparse, columns, missing, notes }: Frame) -> Outcome {
    let sparse = sparse.map(|SparseColumns { names, starts, columns, values }| {
        (names, starts.into_pyarray(py), columns.into_pyarray(py), values.into_pyarray(py))
    });
    let columns = columns.into_iter().map(|column| column_record(py, column)).collect();
    Outcome::Read { sparse, columns, missing, notes }
}

fn column_record(py: Python, column: FrameColumn) -> ColumnRecord {
    let FrameColumn { name, values, notation, integers, has_numbered_levels, is_row_label } = column;
    let cells = match (integers, values) {
        (Some(integers), _) => CellsRecord::Integers { integers },
        (None, Column::Numeric { values, unit }) => {
            CellsRecord::Numbers { values: Vec::from_iter(values.iter()).into_pyarray(py), unit: unit.name() }
        }
        (None, Column::Categorical { codes, levels }) => CellsRecord::Levels {
            codes: codes.into_owned().into_pyarray(py),
            levels: levels.into_owned(),
            are_numbers: has_numbered_levels,
        },
    };
    ColumnRecord { name, cells, notation: NotationRecord::of(notation), is_row_label }
}

/// Trouble with the system is raised here as its usual exception. Trouble with the table is left for Python to word.
fn refusal(Diagnosis { notes, errors, remedies }: Diagnosis) -> PyResult<Outcome<'static>> {
    for error in &errors {
        match &*error.problem {
            Problem::Io(cause) => return Err(io::Error::new(cause.kind(), error.to_string()).into()),
            Problem::OutOfMemory => return Err(PyMemoryError::new_err(format!("{} is too large", error.place))),
            _ => {}
        }
    }
    let remedies = remedies.iter().map(|remedy| {
        let (option, value) = remedy.option();
        (option, value, remedy.is_guess())
    });
    Ok(Outcome::Refused {
        errors: errors.iter().map(ToString::to_string).collect(),
        notes,
        remedies: remedies.collect(),
    })
}
