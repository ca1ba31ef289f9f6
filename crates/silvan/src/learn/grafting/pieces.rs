//! Rows on their way from a part of the table to their region.

use serde::{Deserialize, Serialize};

use super::bags::RowWeights;
use super::foreign_bytes;
use crate::Result;
use crate::data::{Column, Dataset, Floats, Kind, Output, Storage, Table, Target, Truth};
use crate::model::Profile;

#[derive(Serialize, Deserialize)]
enum Array {
    Ones(usize),
    Codes(Vec<u32>),
    F32(Vec<f32>),
    F64(Vec<f64>),
}

impl Array {
    fn of_weights(weights: Vec<f64>) -> Self {
        if weights.iter().all(|&weight| weight == 1.0) { Self::Ones(weights.len()) } else { Self::F64(weights) }
    }

    fn of_floats(values: Floats) -> Self {
        match values {
            Floats::F32(values) => Self::F32(values.into_owned()),
            Floats::F64(values) => Self::F64(values.into_owned()),
        }
    }

    fn widened(&self) -> Vec<f64> {
        match self {
            Self::Ones(len) => vec![1.0; *len],
            Self::Codes(codes) => codes.iter().map(|&code| code.into()).collect(),
            Self::F32(values) => values.iter().map(|&value| value.into()).collect(),
            Self::F64(values) => values.clone(),
        }
    }

    fn append(&mut self, other: Self) {
        match (&mut *self, other) {
            (Self::Ones(len), Self::Ones(more)) => *len += more,
            (Self::Codes(codes), Self::Codes(more)) => codes.extend(more),
            (Self::F32(values), Self::F32(more)) => values.extend(more),
            (Self::F64(values), Self::F64(more)) => values.extend(more),
            (Self::F64(values), more) => values.extend(more.widened()),
            (_, more) => *self = Self::F64([self.widened(), more.widened()].concat()),
        }
    }

    fn codes(&self) -> Result<&[u32]> {
        if let Self::Codes(codes) = self { Ok(codes) } else { Err(foreign_bytes()) }
    }

    fn floats(&self) -> Floats<'_> {
        match self {
            Self::F32(values) => values.into(),
            Self::F64(values) => values.into(),
            _ => self.widened().into(),
        }
    }
}

/// Some rows of one region.
#[derive(Serialize, Deserialize)]
pub(super) struct Piece {
    is_sparse: bool,
    /// Each column; or the lengths of sparse rows, their columns and their values.
    cells: Vec<Array>,
    targets: Vec<Array>,
    /// Those of [`RowWeights`].
    weights: [Array; 2],
}

impl Piece {
    /// Copies some rows of an aligned table. A sparse one stays so if `is_sparse`.
    pub fn new(table: &Table, truths: &[Truth], rows: &[usize], weights: RowWeights, is_sparse: bool) -> Result<Self> {
        let selected = table.select(rows)?;
        let of_column = |column| match column {
            Column::Numeric { values, .. } => Array::of_floats(values),
            Column::Categorical { codes, .. } => Array::Codes(codes.into_owned()),
        };
        let cells = match &selected.storage {
            Storage::Sparse(sparse) if is_sparse => vec![
                Array::Codes((0..rows.len()).map(|row| sparse.span(row).len() as u32).collect()),
                Array::Codes(sparse.columns.to_vec()),
                Array::of_floats(sparse.values.borrowed()),
            ],
            _ => (0..table.width()).filter_map(|position| selected.column(position)).map(of_column).collect(),
        };
        let of_truth = |truth: &Truth| match truth.classes() {
            Some(classes) => Array::Codes(rows.iter().map(|&row| classes[row]).collect()),
            None => Array::F64(rows.iter().filter_map(|&row| Some(truth.values()?[row])).collect()),
        };
        let weights = [weights.weights, weights.factors].map(Array::of_weights);
        Ok(Self { is_sparse, cells, targets: truths.iter().map(of_truth).collect(), weights })
    }

    pub fn append(&mut self, other: Self) {
        let own = self.cells.iter_mut().chain(&mut self.targets).chain(&mut self.weights);
        let added = other.cells.into_iter().chain(other.targets).chain(other.weights);
        own.zip(added).for_each(|(own, added)| own.append(added));
    }

    pub fn rows(&self) -> usize {
        match &self.weights[0] {
            Array::Ones(rows) => *rows,
            weights => weights.floats().len(),
        }
    }

    pub fn weights(&self) -> RowWeights {
        RowWeights { weights: self.weights[0].widened(), factors: self.weights[1].widened() }
    }

    /// The rows, aligned to the profile of the fit.
    pub fn dataset<'p>(&'p self, profile: &'p Profile) -> Result<Dataset<'p>> {
        let target = |(array, output): (&'p Array, &Output)| match (&output.classes, array) {
            (Some(classes), _) => Target::classes(array.codes()?, classes.labels(), classes.kind()),
            (None, Array::F64(values)) => Target::values(&values[..]),
            (None, _) => Err(foreign_bytes()),
        };
        let targets = self.targets.iter().zip(&profile.outputs).map(target).collect::<Result<_>>()?;
        Dataset::with_targets(self.table(profile)?, targets)
    }

    fn table<'p>(&'p self, profile: &'p Profile) -> Result<Table<'p>> {
        if let (true, [lengths, columns, values]) = (self.is_sparse, &self.cells[..]) {
            let mut starts = vec![0];
            lengths.codes()?.iter().for_each(|&length| starts.push(starts[starts.len() - 1] + length as usize));
            return Table::from_sparse_rows(starts, columns.codes()?, values.floats(), profile.schema.width());
        }
        if self.cells.len() != profile.schema.width() {
            return Err(foreign_bytes());
        }
        let columns = self.cells.iter().zip(profile.schema.features()).map(|(array, feature)| match &feature.kind {
            Kind::Numeric(unit) => Ok(Column::Numeric { values: array.floats(), unit: *unit }),
            Kind::Categorical(levels) => {
                Ok(Column::Categorical { codes: array.codes()?.into(), levels: levels.into() })
            }
        });
        Table::from_columns(columns.collect::<Result<_>>()?)
    }
}
