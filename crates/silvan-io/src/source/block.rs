//! Rows of cells as text: what delimited files and workbooks are both read into.

use std::collections::HashMap;

use silvan::data::Unit;

use crate::value::{Cell, trimmed};

/// Some consecutive rows, packed into one string. Rows without any value are left out.
#[derive(Debug, Default)]
pub(crate) struct Block {
    text: String,
    /// Where each cell ends in `text`.
    cell_ends: Vec<usize>,
    /// The unit of each cell, up to the last that is typed.
    units: Vec<Option<Unit>>,
    /// Each row's line, and where it ends in `cell_ends`.
    row_ends: Vec<(u64, usize)>,
}

impl Block {
    #[inline]
    pub fn push_cell(&mut self, cell: &str) {
        self.text.push_str(trimmed(cell));
        self.cell_ends.push(self.text.len());
    }

    /// Adds a cell that may be typed.
    pub fn push(&mut self, cell: Cell) {
        if cell.unit.is_some() {
            self.units.resize(self.cell_ends.len(), None);
            self.units.push(cell.unit);
        }
        self.push_cell(cell.text);
    }

    /// The number of cells pushed since the last row ended.
    #[inline]
    pub fn open_cells(&self) -> usize {
        self.cell_ends.len() - self.closed_cells()
    }

    pub fn end_row(&mut self, line: u64) {
        let text = &self.text[self.cell_start(self.closed_cells())..];
        if text.is_empty() || self.is_rule(text) {
            self.drop_open_cells();
        } else {
            self.row_ends.push((line, self.cell_ends.len()));
        }
    }

    pub fn drop_open_cells(&mut self) {
        self.cell_ends.truncate(self.closed_cells());
        self.units.truncate(self.cell_ends.len());
        self.text.truncate(self.cell_start(self.cell_ends.len()));
    }

    /// Empties the block and keeps its memory.
    pub fn clear(&mut self) {
        self.row_ends.clear();
        self.drop_open_cells();
    }

    pub fn shift_lines(&mut self, by: u64) {
        self.row_ends.iter_mut().for_each(|(line, _)| *line += by);
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.row_ends.iter().scan(0, |first, &(line, end)| {
            let ends = &self.cell_ends[*first..end];
            let units = self.units.get(*first..end.min(self.units.len())).unwrap_or_default();
            let row = Row { line, text: &self.text, start: self.cell_start(*first), ends, units };
            *first = end;
            Some(row)
        })
    }

    /// Whether the open row is a line drawn under a header, or a Markdown fence. Single dashes are missing values.
    fn is_rule(&self, text: &str) -> bool {
        let cell = |index: usize| self.cell_ends[index] - self.cell_start(index);
        text.bytes().all(|byte| b"-:+=`".contains(&byte))
            && (self.closed_cells()..self.cell_ends.len()).all(|index| !matches!(cell(index), 1 | 2))
    }

    #[inline]
    fn closed_cells(&self) -> usize {
        self.row_ends.last().map_or(0, |&(_, end)| end)
    }

    fn cell_start(&self, cell: usize) -> usize {
        cell.checked_sub(1).map_or(0, |previous| self.cell_ends[previous])
    }
}

impl<'a> FromIterator<Row<'a>> for Block {
    fn from_iter<I: IntoIterator<Item = Row<'a>>>(rows: I) -> Self {
        let mut block = Self::default();
        for row in rows {
            (0..row.len()).for_each(|position| block.push(row.typed(position)));
            block.end_row(row.line);
        }
        block
    }
}

/// One row of a [`Block`]. Its cells are trimmed, and at least one holds something.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row<'a> {
    pub line: u64,
    text: &'a str,
    start: usize,
    ends: &'a [usize],
    units: &'a [Option<Unit>],
}

impl<'a> Row<'a> {
    pub fn len(self) -> usize {
        self.ends.len()
    }

    /// The length without the empty cells at the end.
    pub fn used_len(self) -> usize {
        (0..self.len()).rfind(|&position| !self.cell(position).is_empty()).map_or(0, |last| last + 1)
    }

    /// The cell at a position, which is empty past the end of the row.
    #[inline]
    pub fn cell(self, position: usize) -> &'a str {
        let Some(&end) = self.ends.get(position) else { return "" };
        &self.text[position.checked_sub(1).map_or(self.start, |previous| self.ends[previous])..end]
    }

    /// The cell at a position, with its type if the file stores one.
    pub fn typed(self, position: usize) -> Cell<'a> {
        Cell { text: self.cell(position), unit: self.units.get(position).copied().flatten() }
    }

    /// Whether some cell may be typed.
    pub fn has_types(self) -> bool {
        !self.units.is_empty()
    }

    pub fn cells(self) -> impl Iterator<Item = &'a str> + Clone {
        (0..self.len()).map(move |position| self.cell(position))
    }

    pub fn is_comment(self) -> bool {
        self.cell(0).starts_with('#')
    }
}

/// The commonest number of cells; among equals, the largest.
pub(crate) fn usual_length(rows: &[Row]) -> usize {
    let mut counts = HashMap::new();
    rows.iter().for_each(|row| *counts.entry(row.len()).or_insert(0) += 1);
    // Titles of one cell may outnumber the rows of a short table.
    let ends_wide = rows.len() > 1 && rows.iter().rev().take(2).all(|row| row.len() > 1);
    let lengths = counts.into_iter().filter(|&(length, _)| length > 1 || !ends_wide);
    lengths.max_by_key(|&(length, count)| (count, length)).map_or(0, |(length, _)| length)
}
