//! Where each row of a table stood in its file.

use std::ops::Range;

use crate::error::Place;

const MOST_RUNS_NAMED: usize = 8;

/// The line of each row. It takes room only where lines were left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lines {
    /// The first row of each run of consecutive lines, and its line.
    runs: Vec<(usize, u64)>,
    rows: usize,
}

impl Lines {
    pub(crate) fn consecutive(rows: usize) -> Self {
        Self { runs: vec![(0, 1)], rows }
    }

    pub(crate) fn push(&mut self, line: u64) {
        if self.runs.last().is_none_or(|&(row, start)| start + (self.rows - row) as u64 != line) {
            self.runs.push((self.rows, line));
        }
        self.rows += 1;
    }

    pub(crate) fn extend(&mut self, lines: Range<u64>) {
        if !lines.is_empty() {
            self.push(lines.start);
            self.rows += (lines.end - lines.start - 1) as usize;
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The line, from 1, on which a row, from 0, starts.
    pub fn of(&self, row: usize) -> Option<u64> {
        let run = self.runs.partition_point(|&(first, _)| first <= row).checked_sub(1).filter(|_| row < self.rows)?;
        let (first, line) = self.runs[run];
        Some(line + (row - first) as u64)
    }

    /// The end of a message about the first line, which names the others, as in ` (also lines 7, 9-12 and 40 more)`.
    pub(crate) fn others(&self, place: &Place) -> String {
        let ends = self.runs.iter().skip(1).map(|&(row, _)| row).chain([self.rows]);
        let runs = self.runs.iter().zip(ends).map(|(&(first, _), end)| first.max(1)..end);
        let named: Vec<Range<usize>> = runs.filter(|rows| !rows.is_empty()).take(MOST_RUNS_NAMED).collect();
        let Some(unnamed) = named.last().map(|last| self.rows - last.end) else { return String::new() };
        let spell = |rows: &Range<usize>| match [rows.start, rows.end - 1].map(|row| self.of(row).unwrap_or_default()) {
            [first, last] if first == last => first.to_string(),
            [first, last] => format!("{first}-{last}"),
        };
        let list = named.iter().map(spell).collect::<Vec<_>>().join(", ");
        let plural = if self.rows > 2 { "s" } else { "" };
        let more = if unnamed > 0 { format!(" and {unnamed} more") } else { String::new() };
        format!(" (also {}{plural} {list}{more})", place.word_for_line())
    }

    pub(crate) fn retain(&mut self, is_kept: &[bool]) {
        let all = std::mem::take(self);
        (0..all.rows).filter(|&row| is_kept[row]).filter_map(|row| all.of(row)).for_each(|line| self.push(line));
    }
}
