//! Collects the columns of a text file or sheet, leaving out the rows that are no samples.

use rayon::prelude::*;

use super::{Builder, Lines};
use crate::column::Conventions;
use crate::error::{Fault, Place, Problem};
use crate::layout::{LastRow, Layout, judge_last_row};
use crate::source::{Block, Head, Row, RowSource};

/// Few enough that a task parses neighbouring cells, which share cache lines, and enough to even out the work.
const TASKS_PER_THREAD: usize = 2;
/// Rows whose cells stay in the nearest cache while one column after another is taken from them.
const TILE_ROWS: usize = 64;

/// A file of rows whose layout is known.
pub(crate) struct RowTable {
    pub source: RowSource,
    pub head: Head,
    pub layout: Layout,
}

/// What one pass over the rows leaves besides its columns.
#[derive(Default)]
struct Pass {
    lines: Lines,
    /// The last row, held back because it may be a row of totals.
    last: Block,
    repeated_headers: Lines,
}

impl RowTable {
    /// The first cells of a column.
    pub fn sample(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        let position = self.layout.positions[column];
        self.head.block.rows().filter(|row| row.line >= self.layout.first_line).map(move |row| row.cell(position))
    }

    /// Fills a builder for each column. None is left abandoned.
    pub fn collect(
        &self,
        columns: impl Iterator<Item = (usize, Builder)>,
        conventions: &Conventions,
        place: &Place,
        notes: &mut Vec<String>,
    ) -> Result<(Vec<Builder>, Lines), Fault> {
        let mut columns: Vec<_> = columns.map(|(column, builder)| (self.layout.positions[column], builder)).collect();
        let Pass { mut lines, last, repeated_headers } = self.pass(columns.iter_mut().collect())?;
        if let Some(line) = repeated_headers.of(0) {
            notes.push(place.at(Some(line)).note("repeats the header; such rows are left out"));
        }
        let last: Vec<Row> = last.rows().collect();
        let &row = last.first().ok_or(Problem::NoRows)?;
        self.respell(&mut columns, &lines, &[])?;

        let above: Vec<_> = columns.iter().map(|(position, builder)| (*position, builder)).collect();
        let verdict = if lines.rows() > 0 { judge_last_row(row, &above, conventions) } else { LastRow::Sample };
        let note = |text| place.at(Some(row.line)).note(text);
        match verdict {
            LastRow::Totals => notes.push(note("is a row of totals, and is left out")),
            LastRow::Doubtful => {
                notes.push(note("is named like a row of totals but holds no sum, so it is read as data"))
            }
            LastRow::Sample => {}
        }
        if verdict != LastRow::Totals {
            self.layout.check(row)?;
            push_rows(&mut columns.iter_mut().collect::<Vec<_>>(), &last)?;
            self.respell(&mut columns, &lines, &last)?;
            lines.push(row.line);
        }
        Ok((columns.into_iter().map(|(_, builder)| builder).collect(), lines))
    }

    /// Reads the spellings of the abandoned columns, followed by those of some more rows.
    fn respell(&self, columns: &mut [(usize, Builder)], lines: &Lines, more: &[Row]) -> Result<(), Fault> {
        let mut abandoned: Vec<_> = columns.iter_mut().filter(|(_, builder)| builder.is_abandoned()).collect();
        if abandoned.is_empty() {
            return Ok(());
        }
        abandoned.iter_mut().for_each(|(_, builder)| *builder = Builder::spellings());
        if self.pass(abandoned.iter_mut().map(|column| &mut **column).collect())?.lines != *lines {
            return Err(Problem::Changed.into());
        }
        Ok(push_rows(&mut abandoned, more)?)
    }

    fn pass(&self, mut columns: Vec<&mut (usize, Builder)>) -> Result<Pass, Fault> {
        // Room that is never filled costs nothing, while growing a column may copy it. An estimate may also fail.
        let room = self.head.likely_rows + self.head.likely_rows / 16;
        columns.iter_mut().for_each(|(_, builder)| drop(builder.reserve(room)));
        let mut pass = Pass::default();
        self.source.scan(|blocks| {
            let held = std::mem::take(&mut pass.last);
            let mut rows: Vec<Row> = held.rows().collect();
            for row in blocks.iter().flat_map(Block::rows).filter(|row| row.line >= self.layout.first_line) {
                if self.layout.is_header(row) {
                    pass.repeated_headers.push(row.line);
                } else if !self.layout.is_remark(row) {
                    rows.push(row);
                }
            }
            pass.last = rows.pop().into_iter().collect();
            for &row in &rows {
                self.layout.check(row)?;
                pass.lines.push(row.line);
            }
            Ok(push_rows(&mut columns, &rows)?)
        })?;
        Ok(pass)
    }
}

fn push_rows(columns: &mut [&mut (usize, Builder)], rows: &[Row]) -> Result<(), Problem> {
    let columns_per_task = columns.len().div_ceil(TASKS_PER_THREAD * rayon::current_num_threads()).max(1);
    columns.par_chunks_mut(columns_per_task).try_for_each(|columns| {
        columns.iter_mut().try_for_each(|(_, builder)| builder.reserve(rows.len()))?;
        for tile in rows.chunks(TILE_ROWS) {
            for (position, builder) in columns.iter_mut() {
                builder.extend(tile.iter().map(|row| row.cell(*position)))?;
            }
        }
        Ok(())
    })
}
