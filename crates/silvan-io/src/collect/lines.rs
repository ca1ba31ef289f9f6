//! Where each row of a table stood in its file.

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

    /// The first line between two rows on which neither starts.
    pub(crate) fn first_left_out(&self) -> Option<u64> {
        Some(self.of(self.runs.get(1)?.0 - 1)? + 1)
    }

    pub(crate) fn retain(&mut self, is_kept: &[bool]) {
        let all = std::mem::take(self);
        (0..all.rows).filter(|&row| is_kept[row]).filter_map(|row| all.of(row)).for_each(|line| self.push(line));
    }
}
