//! Reads every column of a file, for a data frame. None has a role yet, except those that label the rows.

use silvan::data::{Concern, Floats, NO_LEVEL, Notation, Schema, Unit};
use silvan::{Column, Model};

use super::Roles;
use crate::collect::Purpose;
use crate::column::Reading;
use crate::error::{Error, Problem};
use crate::file::TableFile;
use crate::quote::quoted;

/// From here on, a float64 cannot hold every whole number.
const LEAST_ROUNDED: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

type Integers = Vec<Option<i128>>;

/// The columns of a file, each as the kind that training would take it for.
#[derive(Debug)]
pub struct Frame {
    /// The columns that the file stores sparsely. They come first.
    pub sparse: Option<SparseColumns>,
    /// The other columns, in the file's order.
    pub columns: Vec<FrameColumn>,
    /// The spellings that were declared to be missing values.
    pub missing: Vec<String>,
    /// What the user should know about how the file was read.
    pub notes: Vec<String>,
}

/// Numeric columns in compressed sparse row form.
#[derive(Debug)]
pub struct SparseColumns {
    /// The columns' names.
    pub names: Vec<String>,
    /// Where each row's values begin, and where the last row's end.
    pub starts: Vec<usize>,
    /// The column of each value.
    pub columns: Vec<u32>,
    /// The values that are not zero.
    pub values: Vec<f64>,
}

/// One column of a [`Frame`].
#[derive(Debug)]
pub struct FrameColumn {
    /// Its name.
    pub name: String,
    /// Its values.
    pub values: Column<'static>,
    /// How they were written.
    pub notation: Notation,
    /// Each row's exact value, if all are whole numbers and `values` may have rounded some.
    pub integers: Option<Integers>,
    /// Whether the file declares its levels, and all are whole numbers, as in ARFF's `{0,1}`.
    pub has_numbered_levels: bool,
    /// Whether it numbers or names the rows, and so is no feature.
    pub is_row_label: bool,
}

impl TableFile {
    /// Reads all columns but those that `roles` ignores, with those that it calls categorical as categories.
    ///
    /// The features of a `model` are read as they were in training, and take its names. Where it has none, they are
    /// named by the file.
    ///
    /// ```
    /// use silvan_io::{ReadOptions, Roles, TableFile};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("homes.csv");
    /// std::fs::write(&path, "id;area\n9007199254740993;54,5\n7;80\n")?;
    /// let frame = TableFile::open(&path, &ReadOptions::default())?.read_frame(&Roles::default(), None)?;
    /// assert_eq!(frame.columns[0].integers, Some(vec![Some(9007199254740993), Some(7)]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read_frame(&self, roles: &Roles, model: Option<&Model>) -> Result<Frame, Error> {
        let schema = model.map(Model::schema);
        let ignored = self.find_all(&roles.ignore)?;
        let categorical = self.find_all(&roles.categorical)?;
        let mut names = self.names().to_vec();
        let mut readings = vec![Some(Reading::Inferred); names.len()];
        let mut notes = Vec::new();
        categorical.iter().for_each(|&column| readings[column] = Some(Reading::Categorical(&[])));
        if let Some(model) = model {
            let matched = self.match_model(model, &ignored)?;
            for (&(column, reading), feature) in matched.features.iter().zip(model.schema().features()) {
                readings[column] = Some(reading);
                if model.schema().is_named() {
                    names[column].clone_from(&feature.name);
                }
            }
            notes = matched.notes;
        }
        ignored.iter().for_each(|&column| readings[column] = None);
        let readings = readings.into_iter().enumerate();
        let mut wanted: Vec<_> = readings.filter_map(|(column, reading)| Some((column, reading?))).collect();
        if wanted.is_empty() {
            return Err(self.place.error(Problem::AllIgnored));
        }

        let is_row_label = |&(column, reading): &(usize, Reading)| {
            self.names.row_labels.contains(&column) && matches!(reading, Reading::Inferred)
        };
        // The last column is the target of a sparse file, and stays dense.
        let is_feature = |entry: &(usize, Reading)| !is_row_label(entry) && Some(entry.0) != self.own_weights();
        let last = wanted.iter().rfind(|entry| is_feature(entry)).map(|entry| entry.0);
        let (features, others): (Vec<_>, Vec<_>) =
            wanted.iter().partition(|entry| is_feature(entry) && Some(entry.0) != last);
        let sparse = if features.is_empty() { None } else { self.read_sparse(schema, &features)? };
        let sparse = sparse.map(|rows| {
            wanted = others;
            let (starts, columns, values) = rows.into_parts();
            let names = features.iter().map(|&(column, _)| names[column].clone()).collect();
            SparseColumns { names, starts, columns, values }
        });

        let read = self.read_for(schema, Purpose::Examples, &wanted)?;
        notes.splice(0..0, read.notes);
        let mut integers = self.exact_integers(schema, &wanted, &read.columns)?.into_iter();
        let mut columns = Vec::new();
        for ((values, notation), entry) in read.columns.into_iter().zip(read.notations).zip(&wanted) {
            let &(column, reading) = entry;
            let is_inferred = matches!(reading, Reading::Inferred);
            let may_be_learnt = is_inferred && model.is_none() && !is_row_label(entry);
            notes.extend(
                concern(&values)
                    .filter(|_| may_be_learnt)
                    .map(|concern| format!("column {} {concern}; drop it before a fit", quoted(&names[column]))),
            );
            columns.push(FrameColumn {
                name: std::mem::take(&mut names[column]),
                integers: integers.next().flatten(),
                has_numbered_levels: is_inferred && self.declares_numbered_levels(column),
                is_row_label: is_row_label(entry) && wanted.len() > self.names.row_labels.len(),
                values,
                notation,
            });
        }
        notes.extend(self.own_weights().filter(|column| !ignored.contains(column)).map(|column| {
            self.place_of(column).note("weighs the rows, so give it to a fit as their weights and not as a feature")
        }));
        let missing = self.conventions.for_model(schema).declared_missing().to_vec();
        Ok(Frame { sparse, columns, missing, notes })
    }

    /// For each of the `wanted` columns, its exact values if it holds long whole numbers. Their digits take a second read.
    fn exact_integers(
        &self,
        schema: Option<&Schema>,
        wanted: &[(usize, Reading)],
        columns: &[Column],
    ) -> Result<Vec<Option<Integers>>, Error> {
        if !columns.iter().any(|column| long_integers(column).is_some()) {
            return Ok(vec![None; columns.len()]);
        }
        // The other columns are read too, since they have a say in which rows are totals.
        let again = wanted.iter().zip(columns).map(|(&(index, reading), column)| {
            (index, if long_integers(column).is_some() { Reading::Verbatim } else { reading })
        });
        let spelled = self.read_for(schema, Purpose::Examples, &again.collect::<Vec<_>>())?.columns;
        Ok(columns.iter().zip(&spelled).map(|(column, cells)| parse_exactly(long_integers(column)?, cells)).collect())
    }
}

/// The values, if all are whole numbers and some may have been rounded.
fn long_integers<'c>(column: &'c Column) -> Option<&'c Floats<'c>> {
    let Column::Numeric { values, unit: Unit::Number } = column else { return None };
    let present = || values.iter().filter(|value| !value.is_nan());
    (present().any(|value| value.abs() >= LEAST_ROUNDED) && present().all(|value| value.fract() == 0.0))
        .then_some(values)
}

/// The integers that were rounded to `values`, unless some cell is more than digits, as `1e20` is.
fn parse_exactly(values: &Floats, cells: &Column) -> Option<Integers> {
    let Column::Categorical { codes, levels } = cells else { return None };
    let exact = |(row, value): (usize, f64)| {
        if value.is_nan() {
            return Some(None);
        }
        let whole: i128 = levels.get(*codes.get(row)? as usize)?.trim().parse().ok()?;
        (whole as f64 == value).then_some(Some(whole))
    };
    values.iter().enumerate().map(exact).collect()
}

fn concern(column: &Column) -> Option<Concern> {
    let Column::Categorical { codes, levels } = column else { return None };
    Concern::of_levels(levels, codes.iter().filter(|&&code| code != NO_LEVEL).count())
}
