//! A matrix that stores only its non-zero values, row by row.

use std::borrow::Cow;
use std::ops::Range;

use super::Floats;
use crate::Result;
use crate::error::ensure_data;

#[derive(Clone, Debug)]
pub(crate) struct Sparse<'a> {
    pub starts: Cow<'a, [usize]>,
    pub columns: Cow<'a, [u32]>,
    pub values: Floats<'a>,
}

impl Sparse<'_> {
    pub fn check(&self, width: usize) -> Result<()> {
        let stored = self.values.len();
        ensure_data!(
            self.starts.first() == Some(&0)
                && self.starts.last() == Some(&stored)
                && self.starts.is_sorted()
                && self.columns.len() == stored,
            "the row starts of a sparse table must increase from 0 to the number of its values"
        );
        for row in 0..self.starts.len() - 1 {
            let columns = &self.columns[self.span(row)];
            // A fold has no early exit, and so vectorises.
            let rise = columns.iter().zip(columns.iter().skip(1)).fold(true, |all, (a, b)| all & (a < b));
            ensure_data!(
                rise && columns.last().is_none_or(|&last| (last as usize) < width),
                "the columns in row {row} of a sparse table must be in increasing order, and below {width}"
            );
        }
        Ok(())
    }

    pub fn span(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    /// The stored columns and values of a row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        self.span(row).map(|index| (self.columns[index] as usize, self.values.at(index)))
    }

    pub fn cell(&self, row: usize, column: usize) -> f64 {
        let found = self.columns[self.span(row)].binary_search(&(column as u32));
        found.map_or(0.0, |index| self.values.at(self.starts[row] + index))
    }

    pub fn with_column(&self, column: usize, values: &[f64]) -> Sparse<'static> {
        let (mut starts, mut cells) = (vec![0], Vec::new());
        for (row, &value) in values.iter().enumerate() {
            let (before, after) =
                (self.row(row).filter(|cell| cell.0 < column), self.row(row).filter(|cell| cell.0 > column));
            cells.extend(before.chain([(column, value)]).chain(after));
            starts.push(cells.len());
        }
        let (columns, values): (Vec<u32>, Vec<f64>) = cells.into_iter().map(|cell| (cell.0 as u32, cell.1)).unzip();
        Sparse { starts: starts.into(), columns: columns.into(), values: values.into() }
    }

    pub fn borrowed(&self) -> Sparse<'_> {
        let (starts, columns) = (Cow::Borrowed(&*self.starts), Cow::Borrowed(&*self.columns));
        Sparse { starts, columns, values: self.values.borrowed() }
    }

    pub fn select(&self, rows: &[usize]) -> Sparse<'static> {
        let indices = || rows.iter().flat_map(|&row| self.span(row));
        let ends = rows.iter().scan(0, |end, &row| {
            *end += self.span(row).len();
            Some(*end)
        });
        Sparse {
            starts: std::iter::once(0).chain(ends).collect(),
            columns: indices().map(|index| self.columns[index]).collect(),
            values: self.values.pick(indices()),
        }
    }

    /// The same values with rows and columns exchanged.
    pub fn transposed(&self, width: usize) -> Sparse<'static> {
        let mut starts = vec![0; width + 1];
        self.columns.iter().for_each(|&column| starts[column as usize + 1] += 1);
        (0..width).for_each(|column| starts[column + 1] += starts[column]);
        let mut next = starts.clone();
        let (mut rows, mut sources) = (vec![0; self.columns.len()], vec![0; self.columns.len()]);
        for row in 0..self.starts.len() - 1 {
            for index in self.span(row) {
                let slot = &mut next[self.columns[index] as usize];
                (rows[*slot], sources[*slot]) = (row as u32, index);
                *slot += 1;
            }
        }
        Sparse { starts: starts.into(), columns: rows.into(), values: self.values.pick(sources.into_iter()) }
    }
}
