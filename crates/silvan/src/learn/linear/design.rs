//! Turns a table into the numbers that a linear model multiplies.
//!
//! Each number and each level has a *slot* among the coefficients, and the intercept has the last. A categorical
//! column stays one code per row, so that its cost does not grow with rows times levels.

use rayon::prelude::*;

use crate::Result;
use crate::data::infinity_in;
use crate::data::{Column, NO_LEVEL, Schema, Storage, Table, power_of_two_scale};
use crate::error::ensure_data;

/// The rows whose margins one task sums up, few enough to stay in the cache.
pub(super) const ROWS_PER_TASK: usize = 1024;

/// Brings values to a mean of zero and a variance of one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scaling {
    /// Applied first, so that no square overflows or vanishes.
    unit: f64,
    /// One of the values. Measuring from it makes a constant column exactly zero.
    origin: f64,
    mean: f64,
    deviation: f64,
}

impl Scaling {
    pub fn of(values: impl Iterator<Item = f64>, weights: &[f64]) -> Self {
        let counts = |&(value, weight): &(f64, f64)| value.is_finite() && weight > 0.0;
        let present: Vec<_> = values.zip(weights.iter().copied()).filter(counts).collect();
        let unit = power_of_two_scale(present.iter().fold(0.0, |most, row| row.0.abs().max(most)));
        let origin = present.first().map_or(0.0, |row| row.0 * unit);
        let offsets = || present.iter().map(|&(value, weight)| (value * unit - origin, weight));
        let total = |term: &dyn Fn(f64) -> f64| offsets().map(|(offset, weight)| weight * term(offset)).sum::<f64>();
        let mean = total(&|offset| offset) / total(&|_| 1.0).max(f64::MIN_POSITIVE);
        // Filled missing values count as rows at the mean.
        let variance = total(&|offset| (offset - mean) * (offset - mean)) / weights.iter().sum::<f64>();
        Self { unit, origin, mean, deviation: variance.sqrt() }
    }

    /// A missing value becomes the mean, and so does any value of a column that was constant.
    pub fn standardise(&self, value: f64) -> f64 {
        let is_known = !value.is_nan() && self.deviation > 0.0;
        if is_known { (value * self.unit - self.origin - self.mean) / self.deviation } else { 0.0 }
    }

    pub fn restore(&self, standard: f64) -> f64 {
        (standard * self.deviation + self.mean + self.origin) / self.unit
    }
}

/// What is learned of each column from the training rows.
#[derive(Clone, Debug)]
pub(super) struct Encoding(Vec<Coding>);

#[derive(Clone, Copy, Debug)]
enum Coding {
    Scaled(Scaling),
    /// A slot for each level, one for the levels that training never saw, and one for missing values.
    OneHot {
        slots: usize,
    },
}

impl Coding {
    fn slots(&self) -> usize {
        match *self {
            Self::Scaled(_) => 1,
            Self::OneHot { slots } => slots,
        }
    }
}

impl Encoding {
    /// The table is aligned to its schema.
    pub fn of(table: &Table, weights: &[f64]) -> Result<Self> {
        let codings = columns(table)?.map(|column| match column {
            Column::Numeric { values, .. } => Coding::Scaled(Scaling::of(values.iter(), weights)),
            Column::Categorical { levels, .. } => Coding::OneHot { slots: levels.len() + 2 },
        });
        Ok(Self(codings.collect()))
    }

    pub fn slots(&self) -> usize {
        self.0.iter().map(Coding::slots).sum::<usize>() + 1
    }
}

fn columns<'t>(table: &'t Table) -> Result<impl Iterator<Item = Column<'t>>> {
    ensure_data!(!matches!(table.storage, Storage::Sparse(_)), "a linear baseline cannot take a sparse table");
    Ok((0..table.width()).filter_map(|position| table.column(position)))
}

/// The encoded columns, each beside its number of slots, and last the intercept's column of ones.
pub(super) struct Design {
    rows: usize,
    columns: Vec<(Cells, usize)>,
}

enum Cells {
    Numbers(Vec<f64>),
    /// The one slot of the column that is set in each row.
    Slots(Vec<u32>),
}

impl Cells {
    /// Visits each row from `first` on with one of `items`, its slot within the column, and its value there.
    #[inline(always)]
    fn zip<T>(&self, first: usize, items: impl Iterator<Item = T>, mut visit: impl FnMut(T, usize, f64)) {
        match self {
            Self::Numbers(values) => items.zip(&values[first..]).for_each(|(item, &value)| visit(item, 0, value)),
            Self::Slots(slots) => items.zip(&slots[first..]).for_each(|(item, &slot)| visit(item, slot as usize, 1.0)),
        }
    }
}

impl Design {
    /// The table is aligned to the schema that the encoding was learned with.
    pub fn new(encoding: &Encoding, table: &Table, schema: &Schema) -> Result<Self> {
        let encode = |(feature, (column, coding)): (usize, (Column, &Coding))| {
            let cells = match (column, coding) {
                (Column::Numeric { values, .. }, _) if values.iter().any(f64::is_infinite) => {
                    return Err(infinity_in(table, schema, feature));
                }
                (Column::Numeric { values, .. }, Coding::Scaled(scaling)) => {
                    Cells::Numbers(values.iter().map(|value| scaling.standardise(value)).collect())
                }
                (Column::Categorical { codes, .. }, &Coding::OneHot { slots }) => Cells::Slots(
                    codes.iter().map(|&code| if code == NO_LEVEL { slots as u32 - 1 } else { code }).collect(),
                ),
                _ => unreachable!("an aligned table has its schema's kinds of column"),
            };
            Ok((cells, coding.slots()))
        };
        let intercept = Ok((Cells::Numbers(vec![1.0; table.rows()]), 1));
        let columns = columns(table)?.zip(&encoding.0).enumerate().map(encode).chain([intercept]);
        Ok(Self { rows: table.rows(), columns: columns.collect::<Result<_>>()? })
    }

    /// The product with the coefficients: `width` margins for each row.
    pub fn margins(&self, coefficients: &[f64], width: usize) -> Vec<f64> {
        let mut margins = vec![0.0; self.rows * width];
        margins.par_chunks_mut(ROWS_PER_TASK * width).enumerate().for_each(|(task, margins)| {
            let mut rest = coefficients;
            for (cells, slots) in &self.columns {
                let first = task * ROWS_PER_TASK;
                if width == 1 {
                    cells.zip(first, margins.iter_mut(), |margin, slot, value| *margin += rest[slot] * value);
                } else {
                    cells.zip(first, margins.chunks_exact_mut(width), |margins, slot, value| {
                        add_scaled(margins, &rest[slot * width..], value);
                    });
                }
                rest = &rest[slots * width..];
            }
        });
        margins
    }

    /// The transposed product: for each slot, `width` sums over the rows. One task sums each column, in row order.
    pub fn pool(&self, of_rows: &[f64], width: usize) -> Vec<f64> {
        let sums = self.columns.par_iter().map(|(cells, slots)| {
            let mut sums = vec![0.0; slots * width];
            match cells {
                Cells::Numbers(values) if width == 1 => sums[0] = values.iter().zip(of_rows).map(|(a, b)| a * b).sum(),
                _ => cells.zip(0, of_rows.chunks_exact(width), |of_row, slot, value| {
                    add_scaled(&mut sums[slot * width..], of_row, value);
                }),
            }
            sums
        });
        sums.collect::<Vec<_>>().concat()
    }

    /// For each slot, the weighted sum of its squared values.
    pub fn squares(&self, weights: &[f64]) -> impl Iterator<Item = f64> {
        self.columns.iter().flat_map(|(cells, slots)| {
            let mut sums = vec![0.0; *slots];
            cells.zip(0, weights.iter(), |weight, slot, value| sums[slot] += weight * value * value);
            sums
        })
    }

    /// For each of some rising slots, the weighted sums of its values times those of each earlier one.
    pub fn products(&self, weights: &[f64], chosen: &[usize]) -> Vec<Vec<f64>> {
        // A slot's place counts the chosen ones before it; the others share a spare place at the end.
        let (spare, mut next) = (chosen.len(), 0..);
        let columns = self.columns.iter().map(|(cells, slots)| {
            let places = next.by_ref().take(*slots).map(|slot| chosen.binary_search(&slot).unwrap_or(spare));
            (cells, places.collect::<Vec<_>>())
        });
        let columns: Vec<_> = columns.filter(|(_, places)| places.iter().any(|&place| place < spare)).collect();
        let of_columns = columns.par_iter().enumerate().flat_map_iter(|(index, (cells, places))| {
            let mut own = Vec::with_capacity(self.rows);
            cells.zip(0, weights.iter(), |weight, slot, value| own.push((places[slot] * (spare + 1), weight * value)));
            let mut sums = vec![0.0; (spare + 1) * (spare + 1)];
            for (earlier, places) in &columns[..index] {
                earlier.zip(0, own.iter(), |(start, factor), slot, value| sums[start + places[slot]] += factor * value);
            }
            let kept = places.iter().filter(move |&&place| place < spare);
            kept.map(move |place| sums[place * (spare + 1)..][..*place].to_vec())
        });
        of_columns.collect()
    }
}

#[inline(always)]
pub(super) fn add_scaled(sums: &mut [f64], terms: &[f64], factor: f64) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term * factor);
}
