//! Rows of cells as text: what delimited files and workbooks are both read into.

use std::collections::HashMap;
use std::ops::Range;

use silvan::data::Unit;

use crate::value::{Cell, is_typed, trimmed};

/// Some consecutive rows, packed into one string. Rows without any value are left out.
#[derive(Debug, Default)]
pub(crate) struct Block {
    text: String,
    /// Where each cell ends in `text`.
    cell_ends: Vec<usize>,
    /// The unit of each cell, up to the last that is typed.
    units: Vec<Option<Unit>>,
    row_ends: Vec<RowEnd>,
    fillers: Vec<(Range<u64>, Filler)>,
}

#[derive(Clone, Copy, Debug)]
struct RowEnd {
    line: u64,
    last_line: u64,
    /// Where the row ends in `cell_ends`.
    cells: usize,
}

/// A line that is not blank, and yet holds no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Filler {
    /// Such as `,,` or `""`.
    EmptyCells,
    /// Such as `---`.
    Rule,
}

impl Block {
    #[inline(always)]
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
        self.end_row_over(line, line);
    }

    /// Ends a row whose quoted cells may hold line ends.
    #[inline(always)]
    pub fn end_row_over(&mut self, line: u64, last_line: u64) {
        match &self.text.as_bytes()[self.cell_start(self.closed_cells())..] {
            [] if self.open_cells() == 0 => {}
            [] => self.end_filler(line, Filler::EmptyCells),
            text if self.is_rule(text) => self.end_filler(line, Filler::Rule),
            _ => self.row_ends.push(RowEnd { line, last_line, cells: self.cell_ends.len() }),
        }
    }

    #[cold]
    fn end_filler(&mut self, line: u64, filler: Filler) {
        self.drop_open_cells();
        match self.fillers.last_mut() {
            Some((lines, last)) if lines.end == line && *last == filler => lines.end += 1,
            _ => self.fillers.push((line..line + 1, filler)),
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
        self.fillers.clear();
        self.drop_open_cells();
    }

    pub fn shift_lines(&mut self, by: u64) {
        for row in &mut self.row_ends {
            row.line += by;
            row.last_line += by;
        }
        self.fillers.iter_mut().for_each(|(lines, _)| *lines = lines.start + by..lines.end + by);
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.row_ends.len()
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.row_ends.iter().scan(0, |first, &RowEnd { line, last_line, cells }| {
            let ends = &self.cell_ends[*first..cells];
            let units = self.units.get(*first..cells.min(self.units.len())).unwrap_or_default();
            let row = Row { line, last_line, text: &self.text, start: self.cell_start(*first), ends, units };
            *first = cells;
            Some(row)
        })
    }

    /// The rows that do not start with `#`, unless too few would remain.
    pub fn uncommented_rows(&self) -> Vec<Row<'_>> {
        let plain: Vec<Row> = self.rows().filter(|row| !row.is_comment()).collect();
        if plain.len() < self.len().min(2) { self.rows().collect() } else { plain }
    }

    /// The runs of lines that were left out and are not blank, in order.
    pub fn fillers(&self) -> &[(Range<u64>, Filler)] {
        &self.fillers
    }

    /// Whether the open row is a line drawn under a header, or a Markdown fence. Single dashes are missing values.
    #[inline]
    fn is_rule(&self, text: &[u8]) -> bool {
        let cell = |index: usize| self.cell_ends[index] - self.cell_start(index);
        text.iter().all(|byte| b"-:+=`".contains(byte))
            && (self.closed_cells()..self.cell_ends.len()).all(|index| !matches!(cell(index), 1 | 2))
    }

    #[inline]
    fn closed_cells(&self) -> usize {
        self.row_ends.last().map_or(0, |row| row.cells)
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
            block.end_row_over(row.line, row.last_line);
        }
        block
    }
}

/// One row of a [`Block`]. Its cells are trimmed, and at least one holds something unless it is [`Row::empty`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row<'a> {
    pub line: u64,
    pub last_line: u64,
    text: &'a str,
    start: usize,
    ends: &'a [usize],
    units: &'a [Option<Unit>],
}

impl<'a> Row<'a> {
    /// A row of missing values.
    pub fn empty(line: u64) -> Self {
        Self { line, last_line: line, text: "", start: 0, ends: &[], units: &[] }
    }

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

    /// All cells, end to end.
    #[inline]
    pub fn text(self) -> &'a str {
        &self.text[self.start..self.ends.last().map_or(self.start, |&end| end)]
    }

    /// The bytes in all cells, and in the first.
    #[inline]
    pub fn sizes(&self) -> (usize, usize) {
        let size = |end: Option<&usize>| end.map_or(0, |end| end - self.start);
        (size(self.ends.last()), size(self.ends.first()))
    }

    /// The position of the only cell that is filled, if there is just one.
    #[inline]
    pub fn only_filled(self) -> Option<usize> {
        self.ends.iter().position(|&end| end > self.start).filter(|&first| Some(&self.ends[first]) == self.ends.last())
    }

    #[inline]
    pub fn is_comment(self) -> bool {
        self.sizes().1 > 0 && self.text.as_bytes()[self.start] == b'#'
    }

    /// Whether the row could be a header of plain names: it has several cells, and no number or date.
    pub fn is_words(self) -> bool {
        self.only_filled().is_none() && !self.cells().any(is_typed)
    }
}

/// The number of cells in the rows of a table. It is the usual one, unless a header and some of the rows have another.
pub(crate) fn table_length(rows: &[Row]) -> usize {
    /// A few damaged rows must not make a header of a title.
    const ROWS_PER_WITNESS: usize = 10;
    const ROWS_SEARCHED: usize = 20;
    let usual = usual_length(rows);
    let (above, table) = rows.split_at(rows.iter().position(|row| row.len() == usual).unwrap_or(0));
    if usual < 2 || above.is_empty() {
        return usual;
    }
    let has_own_header = table[0].is_words() && table.iter().take(ROWS_SEARCHED).any(|row| row.cells().any(is_typed));
    let is_header = |&(index, header): &(usize, &Row)| {
        let length = header.used_len();
        let data = above[index + 1..].iter().filter(|row| !row.is_words()).chain(table);
        let witnesses = data.filter(|row| row.len() == length).count();
        let is_doubtful = has_own_header || length < usual;
        header.is_words() && witnesses > if is_doubtful { 1 + table.len() / ROWS_PER_WITNESS } else { 0 }
    };
    above.iter().enumerate().take(ROWS_SEARCHED).find(is_header).map_or(usual, |(_, header)| header.used_len())
}

/// The commonest number of cells; among equals, the largest. Titles and notes may outnumber the rows of a short table.
fn usual_length(rows: &[Row]) -> usize {
    let mut counts = HashMap::new();
    rows.iter().filter(|row| row.len() > 1).for_each(|row| *counts.entry(row.len()).or_insert(0) += 1);
    let Some((length, count)) = counts.into_iter().max_by_key(|&(length, count)| (count, length)) else { return 1 };
    let lone_cells = |rows: &mut dyn Iterator<Item = &Row>| rows.filter(|row| row.len() == 1).count();
    let below_start = lone_cells(&mut rows.iter().skip_while(|row| row.len() != length));
    // Otherwise the delimiter is just a character in some values of a single column.
    let is_table = count >= lone_cells(&mut rows.iter()) || count >= 2 && below_start <= 2 * count;
    if is_table { length } else { 1 }
}
