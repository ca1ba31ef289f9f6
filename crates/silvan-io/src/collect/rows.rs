//! Collects the columns of a text file or sheet, leaving out comments, repeated headers and totals.

use rayon::prelude::*;

use super::Lines;
use super::totals::{LastRow, judge_last_row, summary_length};
use crate::builder::Builder;
use crate::conventions::Conventions;
use crate::error::{Fault, Place, Problem};
use crate::layout::Layout;
use crate::source::{Block, Head, Row, RowSource};
use crate::value::Cell;

/// Each task takes a range of columns. Fewer tasks share more cache lines within a row; more even out the work.
const TASKS_PER_THREAD: usize = 2;
/// So many rows stay in the L1 cache while one column after another is read from them.
const TILE_ROWS: usize = 64;

/// Reads columns from a text file or sheet whose layout is known.
pub(crate) struct RowReader {
    pub source: RowSource,
    pub head: Head,
    pub layout: Layout,
}

/// What one pass over the rows leaves besides its columns.
#[derive(Default)]
struct Pass {
    lines: Lines,
    /// The last rows, held back because they may be totals.
    last: Block,
    repeated_headers: Lines,
}

impl RowReader {
    /// The first cells of a column.
    pub fn sample(&self, column: usize) -> impl Iterator<Item = Cell<'_>> + Clone {
        let position = self.layout.positions[column];
        self.head.block.rows().filter(|row| row.line >= self.layout.first_line).map(move |row| row.typed(position))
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
        let &first = last.first().ok_or(Problem::NoRows)?;
        self.reread_abandoned(&mut columns, &lines, &[])?;

        let above: Vec<_> = columns.iter().map(|(position, builder)| (*position, builder)).collect();
        let judged = last.iter().filter(|_| lines.rows() > 0);
        let verdicts: Vec<_> = judged.map(|&row| judge_last_row(row, &above, lines.rows(), conventions)).collect();
        let note = |row: Row, text| place.at(Some(row.line)).note(text);
        if verdicts.contains(&LastRow::Totals) {
            let text = match last.len() {
                1 => "is a row of totals, and is left out",
                _ => "starts the rows of totals, which are left out",
            };
            notes.push(note(first, text));
        } else {
            if let Some(index) = verdicts.iter().position(|&verdict| verdict == LastRow::Doubtful) {
                notes.push(note(last[index], "is named like a row of totals but holds no sum, so it is read as data"));
            }
            last.iter().try_for_each(|&row| self.layout.check(row))?;
            push_rows(&mut columns.iter_mut().collect::<Vec<_>>(), &last)?;
            self.reread_abandoned(&mut columns, &lines, &last)?;
            last.iter().for_each(|row| lines.push(row.line));
        }
        Ok((columns.into_iter().map(|(_, builder)| builder).collect(), lines))
    }

    /// Reads the spellings of the abandoned columns, followed by those of some more rows.
    fn reread_abandoned(&self, columns: &mut [(usize, Builder)], lines: &Lines, more: &[Row]) -> Result<(), Fault> {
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
        // Unused capacity costs nothing, while growing a column may copy it. The estimate may be far too high, so a
        // failure to reserve is ignored.
        let room = self.head.likely_rows + self.head.likely_rows / 16;
        columns.iter_mut().for_each(|(_, builder)| drop(builder.reserve(room)));
        let mut pass = Pass::default();
        self.source.scan(|blocks| {
            let held = std::mem::take(&mut pass.last);
            let mut rows: Vec<Row> = held.rows().collect();
            for row in blocks.iter().flat_map(Block::rows).filter(|row| row.line >= self.layout.first_line) {
                if self.layout.is_header(row) {
                    pass.repeated_headers.push(row.line);
                } else if !self.layout.is_comment(row) {
                    rows.push(row);
                }
            }
            pass.last = rows.split_off(rows.len() - summary_length(&rows)).into_iter().collect();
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
            let has_types = tile.iter().any(|row| row.has_types());
            for (position, builder) in columns.iter_mut() {
                match has_types {
                    true => tile.iter().try_for_each(|row| builder.push(row.typed(*position)))?,
                    false => builder.extend(tile.iter().map(|row| row.cell(*position)))?,
                }
            }
        }
        Ok(())
    })
}
