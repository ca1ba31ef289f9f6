//! Lets the rows of data through, in order, and keeps account of every other line.

use std::collections::VecDeque;
use std::ops::Range;

use super::Lines;
use super::findings::Findings;
use crate::error::{Fault, Problem};
use crate::layout::{Aside, Fit, Layout, RowJudge};
use crate::limits::{FREELY_UNPACKED_BYTES, MAX_PACKING_RATIO};
use crate::source::{Block, Filler, Row};

/// So many short rows are enough to tell whether their cells have slipped.
const SHORT_ROWS_COMPARED: usize = 1000;

/// What the rows are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To learn from or to score on, so empty rows and totals are left out.
    Examples,
    /// To get an answer each, which must line up with the table, so no row is left out.
    Queries,
    /// To be written out again, so whatever could be a row is one. Totals are left out, since they would not add up.
    Copy,
}

impl Purpose {
    /// Whether an empty or bad row keeps its place, as a row of missing values.
    pub fn keeps_places(self) -> bool {
        self != Self::Examples
    }
}

/// What becomes of the rows that do not fit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leniency {
    pub pads_short_rows: bool,
    pub skips_bad_rows: bool,
}

pub(super) struct Sieve<'a> {
    layout: &'a Layout,
    judge: RowJudge<'a>,
    purpose: Purpose,
    leniency: Leniency,
    /// The first line that is not yet accounted for.
    next_line: u64,
    /// Runs of lines without a value, and whether each line is a row. Only a later row shows that they are in the table.
    gaps: VecDeque<(Range<u64>, bool)>,
    /// The cells that the file holds, and those that were added to its rows.
    given_cells: u64,
    added_cells: u64,
    /// The lines of the rows that were let through.
    pub lines: Lines,
    pub findings: Findings,
}

impl<'a> Sieve<'a> {
    pub fn new(layout: &'a Layout, sample: &'a Block, purpose: Purpose, leniency: Leniency) -> Self {
        Self {
            layout,
            judge: RowJudge::new(layout, sample),
            purpose,
            leniency,
            next_line: layout.first_line,
            gaps: VecDeque::new(),
            given_cells: 0,
            added_cells: 0,
            lines: Lines::default(),
            findings: Findings::default(),
        }
    }

    /// Adds a block's rows to `rows`, except for the heading, its repeats and notes.
    pub fn sift<'b>(&mut self, block: &'b Block, rows: &mut Vec<Row<'b>>) {
        let mut fillers = block.fillers().iter().peekable();
        for row in block.rows().filter(|row| row.line >= self.layout.first_line) {
            if row.line != self.next_line {
                while let Some((lines, filler)) = fillers.next_if(|(lines, _)| lines.start < row.line) {
                    self.pass_gap(lines.clone(), *filler == Filler::EmptyCells);
                }
                self.pass_gap(row.line..row.line, false);
            }
            self.next_line = row.last_line + 1;
            if row.last_line > row.line && self.judge.spans_rows(row) {
                self.findings.add_spanning(row);
            }
            if self.judge.is_plainly_data(&row) {
                rows.push(row);
                continue;
            }
            match self.judge.aside(row) {
                None => rows.push(row),
                Some(Aside::Note) if self.purpose == Purpose::Copy && self.judge.may_be_row(row) => {
                    self.findings.doubtful_notes.push(row.line);
                    rows.push(row);
                }
                Some(Aside::Note) => self.findings.notes.push(row.line),
                Some(Aside::Repeat) => self.findings.repeats.push(row.line),
                Some(Aside::Reordered) => self.findings.reordered.push(row.line),
            }
        }
        fillers.for_each(|(lines, filler)| self.pass_gap(lines.clone(), *filler == Filler::EmptyCells));
    }

    /// Moves past some lines without a value, and past the blank ones before them.
    fn pass_gap(&mut self, lines: Range<u64>, are_rows: bool) {
        let blank = self.next_line..lines.start;
        let lines = lines.start.max(self.next_line)..lines.end;
        self.next_line = self.next_line.max(lines.end);
        if self.purpose.keeps_places() {
            let gaps = [(blank, self.layout.has_blank_rows), (lines, are_rows)];
            self.gaps.extend(gaps.into_iter().filter(|(lines, _)| !lines.is_empty()));
        }
    }

    /// Turns sifted rows into those to read: the ones that fit, and for queries also the empty rows between them.
    pub fn admit(&mut self, rows: &mut Vec<Row>) -> Result<(), Fault> {
        let mut empty = Vec::new();
        let mut result = Ok(());
        rows.retain(|row| {
            self.given_cells += row.len() as u64;
            if self.gaps.is_empty() && self.layout.is_plainly_whole(row) {
                return true;
            }
            result.is_ok() && self.admit_one(*row, &mut empty).map_err(|fault| result = Err(fault)) == Ok(true)
        });
        result?;
        if !empty.is_empty() {
            rows.append(&mut empty);
            rows.sort_by_key(|row| row.line);
        }
        rows.iter().for_each(|row| self.lines.push(row.line));
        Ok(())
    }

    /// Says whether a row is to be read, and adds the rows of missing values that go before it or in its place.
    fn admit_one(&mut self, row: Row, empty: &mut Vec<Row>) -> Result<bool, Fault> {
        while self.gaps.front().is_some_and(|(lines, _)| lines.start < row.line) {
            self.close_gap(empty)?;
        }
        match self.judge.fit(row) {
            Fit::Whole => Ok(true),
            Fit::Short if self.leniency.pads_short_rows => {
                let is_compared = self.findings.short.lines.rows() < SHORT_ROWS_COMPARED;
                self.findings.slipped += usize::from(is_compared && self.judge.has_strays(row));
                self.findings.compared += usize::from(is_compared);
                self.findings.short.add(row);
                self.add_cells(self.layout.positions.len().saturating_sub(row.len()) as u64, row.line).map(|()| true)
            }
            fit => {
                self.findings.add_misfit(row, fit);
                self.stand_in(row.line, empty).map(|()| false)
            }
        }
    }

    /// Takes note of a last row that ends inside quotes, and gives any rows that are to be read in its place.
    pub fn admit_cut_off(&mut self, line: u64) -> Result<Vec<Row<'static>>, Fault> {
        self.findings.cut_off = Some(line);
        self.pass_gap(line..line, false);
        let mut rows = Vec::new();
        while !self.gaps.is_empty() {
            self.close_gap(&mut rows)?;
        }
        self.stand_in(line, &mut rows)?;
        rows.iter().for_each(|row| self.lines.push(row.line));
        Ok(rows)
    }

    /// Accounts for the empty rows below the last row.
    pub fn finish(mut self) -> (Lines, Findings) {
        let rows = self.gaps.into_iter().filter(|&(_, are_rows)| are_rows);
        rows.for_each(|(lines, _)| self.findings.trailing.extend(lines));
        (self.lines, self.findings)
    }

    fn close_gap(&mut self, rows: &mut Vec<Row>) -> Result<(), Fault> {
        match self.gaps.pop_front() {
            Some((lines, true)) => {
                self.add_cells((lines.end - lines.start) * self.layout.positions.len() as u64, lines.start)?;
                rows.try_reserve((lines.end - lines.start) as usize)?;
                rows.extend(lines.clone().map(Row::empty));
                self.findings.empty.extend(lines);
            }
            Some((lines, false)) => self.findings.blank.extend(lines),
            None => {}
        }
        Ok(())
    }

    /// Keeps the place of a bad row among queries.
    fn stand_in(&mut self, line: u64, rows: &mut Vec<Row>) -> Result<(), Fault> {
        if self.purpose.keeps_places() && self.leniency.skips_bad_rows {
            self.add_cells(self.layout.positions.len() as u64, line)?;
            rows.push(Row::empty(line));
        }
        Ok(())
    }

    /// Short and empty rows under a long header could make a huge table of a small file, as packing could.
    fn add_cells(&mut self, cells: u64, line: u64) -> Result<(), Fault> {
        self.added_cells += cells;
        let is_within_limit = self.added_cells <= FREELY_UNPACKED_BYTES.max(MAX_PACKING_RATIO * self.given_cells);
        if is_within_limit { Ok(()) } else { Err(Problem::MostlyAbsent.at(line)) }
    }
}
