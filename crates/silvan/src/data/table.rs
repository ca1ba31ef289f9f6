//! The features of some rows, in whichever layout the caller has them.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use super::column::NUMBERING_BYTES_PER_ROW;
use super::missing::missing_counts;
use super::{Column, Floats, NO_LEVEL, Notations, Sparse, Strided, with_floats};
use crate::error::{ensure_data, within_limit};
use crate::limits::MAX_FEATURES;
use crate::memory::ensure_room;
use crate::{Error, Result};

/// Rows of features. A table borrows its values or owns them, and copies nothing to be built.
///
/// A model matches columns by name when both it and the table have names, and by position otherwise.
///
/// ```
/// use silvan::{Column, Table};
///
/// let table = Table::from_columns(vec![
///     Column::numbers(vec![1.5, f64::NAN, 4.0]),
///     Column::text([Some("red"), Some("blue"), None]),
/// ])?
/// .named(["size", "colour"])?;
/// assert_eq!((table.rows(), table.width()), (3, 2));
/// # Ok::<(), silvan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table<'a> {
    pub(super) rows: usize,
    pub(super) width: usize,
    pub(super) names: Option<Cow<'a, [String]>>,
    pub(super) notations: Option<Arc<Notations>>,
    pub(crate) storage: Storage<'a>,
}

#[derive(Clone, Debug)]
pub(crate) enum Storage<'a> {
    Rows(Floats<'a>),
    Columns(Vec<Column<'a>>),
    Sparse(Sparse<'a>),
}

impl<'a> Table<'a> {
    fn new(rows: usize, width: usize, storage: Storage<'a>) -> Result<Self> {
        ensure_data!(width > 0, "a table needs at least one column");
        within_limit(width, MAX_FEATURES, "columns")?;
        Ok(Self { rows, width, names: None, notations: None, storage })
    }

    /// A numeric table from a matrix that lies row after row, each `width` values long.
    pub fn from_rows(values: impl Into<Floats<'a>>, width: usize) -> Result<Self> {
        let values = values.into();
        let count = values.len();
        ensure_data!(count.is_multiple_of(width), "{count} values do not fill rows of {width}");
        Self::new(count / width.max(1), width, Storage::Rows(values))
    }

    /// A table from columns of equal length.
    pub fn from_columns(columns: Vec<Column<'a>>) -> Result<Self> {
        let rows = columns.first().map_or(0, Column::len);
        for (index, column) in columns.iter().enumerate() {
            ensure_data!(column.len() == rows, "column {index} has {} rows, and the first has {rows}", column.len());
            if let Column::Categorical { codes, levels } = column {
                let valid = |&code: &u32| code == NO_LEVEL || (code as usize) < levels.len();
                ensure_data!(
                    codes.iter().all(valid),
                    "column {index} has a code beyond its {} categories",
                    levels.len()
                );
            }
        }
        Self::new(rows, columns.len(), Storage::Columns(columns))
    }

    /// A numeric table in compressed sparse row form. Row `i` stores `values[starts[i]..starts[i + 1]]`, in the rising
    /// `columns` at the same places. All other values are zero.
    pub fn from_sparse_rows(
        starts: impl Into<Cow<'a, [usize]>>,
        columns: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Floats<'a>>,
        width: usize,
    ) -> Result<Self> {
        let sparse = Sparse { starts: starts.into(), columns: columns.into(), values: values.into() };
        sparse.check(width)?;
        Self::new(sparse.starts.len() - 1, width, Storage::Sparse(sparse))
    }

    /// Gives each column a distinct name.
    pub fn named(self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        ensure_data!(names.len() == self.width, "there are {} names for {} columns", names.len(), self.width);
        let mut seen = HashSet::new();
        for name in &names {
            ensure_data!(seen.insert(name), "two columns are named `{name}`");
        }
        Ok(Self { names: Some(names.into()), ..self })
    }

    /// Records how the table was written, for a model to remember.
    pub fn with_notations(self, notations: Notations) -> Result<Self> {
        ensure_data!(notations.fit(self.width), "a noted column lies beyond the table's {}", self.width);
        Ok(Self { notations: Some(Arc::new(notations)), ..self })
    }

    /// Treats the columns at these positions as categories, as [`Column::into_categorical`] does.
    pub fn with_categories(self, positions: &[usize]) -> Result<Self> {
        let width = self.width;
        ensure_data!(positions.iter().all(|&at| at < width), "a categorical column lies beyond the table's {width}");
        if positions.is_empty() {
            return Ok(self);
        }
        let copied = if matches!(self.storage, Storage::Rows(_)) { width } else { 0 };
        ensure_room(self.rows, 8 * (copied + positions.len()) + NUMBERING_BYTES_PER_ROW)?;
        let mut columns = match self.storage {
            Storage::Columns(columns) => columns,
            Storage::Rows(ref values) => (0..width).map(|position| strided(values, position, width)).collect(),
            Storage::Sparse(_) => return Err(Error::Data("a sparse table cannot have categorical columns".into())),
        };
        for &position in positions {
            let column = std::mem::replace(&mut columns[position], Column::text([]));
            columns[position] = column.into_categorical();
        }
        Ok(Self { storage: Storage::Columns(columns), ..self })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether the table stores only its non-zero values.
    pub fn is_sparse(&self) -> bool {
        matches!(self.storage, Storage::Sparse(_))
    }

    /// The number of cells without a value.
    pub fn missing_count(&self) -> usize {
        missing_counts(self).into_iter().map(|(_, count)| count).sum()
    }

    /// The columns' names, if they were given any.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// A column's name; an unnamed one goes by `x0`, `x1` and so on.
    pub(crate) fn name(&self, position: usize) -> String {
        self.names().map_or_else(|| default_name(position), |names| names[position].clone())
    }

    /// The column at a position, copied unless the table is made of columns.
    pub fn column(&self, position: usize) -> Option<Column<'_>> {
        (position < self.width).then(|| match &self.storage {
            Storage::Columns(columns) => columns[position].borrowed(),
            Storage::Rows(values) => strided(values, position, self.width),
            Storage::Sparse(sparse) => {
                Column::numbers((0..self.rows).map(|row| sparse.cell(row, position)).collect::<Vec<_>>())
            }
        })
    }

    /// One cell, as a column of one row.
    pub fn select_cell(&self, row: usize, position: usize) -> Option<Column<'_>> {
        (row < self.rows && position < self.width).then(|| match &self.storage {
            Storage::Columns(columns) => columns[position].select(&[row]),
            Storage::Rows(values) => Column::numbers(values.pick([row * self.width + position].into_iter())),
            Storage::Sparse(sparse) => Column::numbers(vec![sparse.cell(row, position)]),
        })
    }

    /// One value, or the code of a level, with NaN for a missing value.
    #[inline(always)]
    pub(crate) fn cell(&self, row: usize, position: usize) -> f64 {
        match &self.storage {
            Storage::Rows(values) => values.at(row * self.width + position),
            Storage::Columns(columns) => columns[position].cell(row),
            Storage::Sparse(sparse) => sparse.cell(row, position),
        }
    }

    /// The values of a numeric column where they lie, unless the table is sparse.
    #[inline(always)]
    pub(crate) fn numbers(&self, position: usize) -> Option<Strided<'_>> {
        match &self.storage {
            Storage::Rows(values) => Some(Strided { values, first: position, step: self.width }),
            Storage::Columns(columns) => match &columns[position] {
                Column::Numeric { values, .. } => Some(Strided::whole(values)),
                Column::Categorical { .. } => None,
            },
            Storage::Sparse(_) => None,
        }
    }

    /// This table with one value, or one level's code, throughout a column. The column must be able to hold it.
    pub(crate) fn with_constant(&self, position: usize, value: f64) -> Table<'_> {
        self.with_cells(position, vec![value; self.rows])
    }

    /// This table with other cells in a column, each as [`Self::cell`] gives it.
    pub(crate) fn with_cells(&self, position: usize, cells: Vec<f64>) -> Table<'_> {
        let storage = match &self.storage {
            Storage::Rows(values) => with_floats!(values, values => {
                let mut values = values.to_vec();
                values.chunks_exact_mut(self.width).zip(cells).for_each(|(row, cell)| row[position] = cell as _);
                Storage::Rows(values.into())
            }),
            Storage::Columns(columns) => {
                let mut columns: Vec<Column> = columns.iter().map(Column::borrowed).collect();
                match &mut columns[position] {
                    Column::Numeric { values, .. } => *values = cells.into(),
                    Column::Categorical { codes, .. } => {
                        *codes = cells.iter().map(|&cell| if cell.is_nan() { NO_LEVEL } else { cell as u32 }).collect();
                    }
                }
                Storage::Columns(columns)
            }
            Storage::Sparse(sparse) => Storage::Sparse(sparse.with_column(position, &cells)),
        };
        Table { names: None, notations: None, storage, ..*self }
    }

    /// A view of this table that copies no values.
    pub fn borrowed(&self) -> Table<'_> {
        let storage = match &self.storage {
            Storage::Rows(values) => Storage::Rows(values.borrowed()),
            Storage::Columns(columns) => Storage::Columns(columns.iter().map(Column::borrowed).collect()),
            Storage::Sparse(sparse) => Storage::Sparse(sparse.borrowed()),
        };
        Table { names: self.names().map(Cow::Borrowed), notations: self.notations.clone(), storage, ..*self }
    }

    /// This table, with a copy of whatever it borrows.
    pub(crate) fn into_owned(self) -> Table<'static> {
        let storage = match self.storage {
            Storage::Rows(values) => Storage::Rows(values.into_owned()),
            Storage::Columns(columns) => Storage::Columns(columns.into_iter().map(Column::into_owned).collect()),
            Storage::Sparse(Sparse { starts, columns, values }) => Storage::Sparse(Sparse {
                starts: starts.into_owned().into(),
                columns: columns.into_owned().into(),
                values: values.into_owned(),
            }),
        };
        let names = self.names.map(|names| names.into_owned().into());
        Table { rows: self.rows, width: self.width, names, notations: self.notations, storage }
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Result<Table<'_>> {
        ensure_data!(rows.iter().all(|&row| row < self.rows), "a selected row lies beyond the table's {}", self.rows);
        let width = self.width;
        let cells = match &self.storage {
            Storage::Sparse(sparse) => rows.iter().map(|&row| 3 * sparse.span(row).len()).sum(),
            _ => rows.len().saturating_mul(width),
        };
        // The rows' targets, weights, groups and times are usually copied next.
        ensure_room(cells.saturating_add(4 * rows.len()), size_of::<f64>())?;
        let storage = match &self.storage {
            Storage::Rows(values) => Storage::Rows(values.pick(rows.iter().flat_map(|&r| r * width..(r + 1) * width))),
            Storage::Columns(columns) => Storage::Columns(columns.iter().map(|column| column.select(rows)).collect()),
            Storage::Sparse(sparse) => Storage::Sparse(sparse.select(rows)),
        };
        let names = self.names().map(Cow::Borrowed);
        Ok(Table { rows: rows.len(), width, names, notations: self.notations.clone(), storage })
    }
}

fn strided(values: &Floats, position: usize, width: usize) -> Column<'static> {
    Column::numbers(values.pick((position..values.len()).step_by(width)))
}

pub(super) fn default_name(position: usize) -> String {
    format!("x{position}")
}
