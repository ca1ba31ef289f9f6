//! Collects the columns of a text file or sheet, under the first way of reading it that explains all its rows.

use rayon::prelude::*;

use super::Lines;
use super::findings::{Findings, Outcome};
use super::sieve::{Leniency, Purpose, Sieve};
use super::totals::{LastRow, judge_last_row, may_be_data, summary_length};
use crate::builder::Builder;
use crate::conventions::Conventions;
use crate::error::{Error, Fault, Place, Problem};
use crate::layout::{Layout, RowJudge};
use crate::options::{Quoting, ReadOptions};
use crate::source::{Block, Head, Row, RowSource, remark_on_quoting};
use crate::value::Cell;

/// Each task takes a range of columns. Fewer tasks share more cache lines within a row; more even out the work.
const TASKS_PER_THREAD: usize = 2;
/// So many rows stay in the L1 cache while one column after another is read from them.
const TILE_ROWS: usize = 64;

/// Reads columns from a text file or sheet whose layout is known.
pub(crate) struct RowReader {
    source: RowSource,
    /// Its rows are the first rows of data.
    pub head: Head,
    layout: Layout,
    /// What the user allowed.
    leniency: Leniency,
}

/// One way to read the rows.
#[derive(Clone, Copy)]
struct Attempt {
    purpose: Purpose,
    /// A style of quoting to try, in place of that of the first rows.
    quoting: Option<Quoting>,
    pads_short_rows: bool,
}

/// What one pass over the rows leaves besides its columns.
struct Pass<'a> {
    sieve: Sieve<'a>,
    /// The last rows, held back because they may be totals.
    last: Block,
    /// The line of a row after those, which ends inside quotes.
    cut_off: Option<u64>,
}

/// What an attempt gave.
struct Collected {
    builders: Vec<Builder>,
    lines: Lines,
    findings: Findings,
    /// Whether short rows may stand as they were read.
    are_padded: bool,
    /// What there is to say about the last rows, and at which line.
    totals: Option<(u64, &'static str)>,
}

impl RowReader {
    pub fn new(source: RowSource, mut head: Head, layout: Layout, options: &ReadOptions) -> Self {
        let mut judge = RowJudge::new(&layout, &head.block);
        let data = head.block.rows().filter(|&row| row.line >= layout.first_line && judge.aside(row).is_none());
        head.block = data.collect();
        let leniency = Leniency { pads_short_rows: options.pad_short_rows, skips_bad_rows: options.skip_bad_rows };
        Self { source, head, layout, leniency }
    }

    /// The first cells of a column.
    pub fn sample(&self, column: usize) -> impl Iterator<Item = Cell<'_>> + Clone {
        let position = self.layout.positions[column];
        self.head.block.rows().map(move |row| row.typed(position))
    }

    /// Fills a builder for each column. None is left abandoned.
    pub fn collect(
        &self,
        columns: impl Iterator<Item = (usize, Builder)> + Clone,
        purpose: Purpose,
        conventions: &Conventions,
        place: &Place,
        notes: &mut Vec<String>,
    ) -> Result<(Vec<Builder>, Lines), Error> {
        let read = |attempt| self.attempt(attempt, columns.clone(), conventions);
        let pads_short_rows = self.leniency.pads_short_rows || self.layout.may_be_padded();
        let first = Attempt { purpose, quoting: None, pads_short_rows };
        let mut result = read(first);

        let doubtful_quote = match &result {
            Ok(collected) => collected.findings.doubtful_quote(collected.are_padded),
            Err(Fault { problem: Problem::OpenQuote | Problem::CellTooLarge, line }) => *line,
            Err(_) => None,
        };
        for &quoting in self.source.other_quotings().iter().filter(|_| doubtful_quote.is_some()) {
            let other = Attempt { quoting: Some(quoting), pads_short_rows: self.leniency.pads_short_rows, ..first };
            if let Some(collected) = read(other).ok().filter(|other| !other.findings.has_doubts(other.are_padded)) {
                notes.extend(remark_on_quoting(quoting, doubtful_quote).map(|remark| place.note(remark)));
                result = Ok(collected);
                break;
            }
        }
        let must_skip = |collected: &Collected| collected.findings.short.lines.rows() > 0 && !collected.are_padded;
        if self.leniency.skips_bad_rows && pads_short_rows && result.as_ref().is_ok_and(must_skip) {
            drop(result);
            result = read(Attempt { pads_short_rows: false, ..first });
        }

        let Collected { builders, lines, findings, are_padded, totals } = result.map_err(|fault| place.error(fault))?;
        let outcome = Outcome { purpose, rows: lines.rows(), are_padded, are_skipped: self.leniency.skips_bad_rows };
        notes.extend(findings.report(outcome, &self.layout, place)?);
        notes.extend(totals.map(|(line, text)| place.at(Some(line)).note(text)));
        if lines.rows() == 0 { Err(place.error(Problem::NoRows)) } else { Ok((builders, lines)) }
    }

    fn attempt(
        &self,
        attempt: Attempt,
        columns: impl Iterator<Item = (usize, Builder)>,
        conventions: &Conventions,
    ) -> Result<Collected, Fault> {
        let mut columns: Vec<_> = columns.map(|(column, builder)| (self.layout.positions[column], builder)).collect();
        let Pass { mut sieve, last, cut_off } = self.pass(attempt, columns.iter_mut().collect())?;
        let above = sieve.lines.clone();
        self.reread_abandoned(attempt, &mut columns, &above, &[])?;

        let last: Vec<Row> = last.rows().collect();
        let (kept, totals) = self.judge_totals(&last, &columns, above.rows(), attempt.purpose, conventions);
        let mut rows = last[..kept].to_vec();
        sieve.admit(&mut rows)?;
        if let Some(line) = cut_off {
            rows.extend(sieve.admit_cut_off(line)?);
        }
        push_rows(&mut columns.iter_mut().collect::<Vec<_>>(), &rows)?;
        self.reread_abandoned(attempt, &mut columns, &above, &rows)?;

        let (lines, findings) = sieve.finish();
        let are_padded =
            self.leniency.pads_short_rows || attempt.pads_short_rows && findings.are_short_by_habit(lines.rows());
        let builders = columns.into_iter().map(|(_, builder)| builder).collect();
        Ok(Collected { builders, lines, findings, are_padded, totals })
    }

    /// How many of the last rows are data, and what the user should know of them.
    fn judge_totals(
        &self,
        last: &[Row],
        columns: &[(usize, Builder)],
        rows_above: usize,
        purpose: Purpose,
        conventions: &Conventions,
    ) -> (usize, Option<(u64, &'static str)>) {
        let above: Vec<_> = columns.iter().map(|(position, builder)| (*position, builder)).collect();
        let judged = last.iter().filter(|_| rows_above > 0);
        let verdicts: Vec<_> = judged.map(|&row| judge_last_row(row, &above, rows_above, conventions)).collect();
        if !verdicts.contains(&LastRow::Totals) {
            let doubtful = verdicts.iter().position(|&verdict| verdict == LastRow::Doubtful);
            let text = "is named like a row of totals but holds no sum, so it is read as data";
            return (last.len(), doubtful.map(|index| (last[index].line, text)));
        }
        let mut judge = RowJudge::new(&self.layout, &self.head.block);
        let (kept, text) = match (purpose, last.len()) {
            (Purpose::Queries, _) if last.iter().all(|&row| may_be_data(row, &above, &mut judge)) => {
                (last.len(), "looks like totals, but could be data, so it gets a prediction too")
            }
            (_, 1) => (0, "is a row of totals, and is left out"),
            _ => (0, "starts the rows of totals, which are left out"),
        };
        (kept, Some((last[0].line, text)))
    }

    /// Reads the spellings of the abandoned columns, followed by those of some more rows.
    fn reread_abandoned(
        &self,
        attempt: Attempt,
        columns: &mut [(usize, Builder)],
        lines: &Lines,
        more: &[Row],
    ) -> Result<(), Fault> {
        let mut abandoned: Vec<_> = columns.iter_mut().filter(|(_, builder)| builder.is_abandoned()).collect();
        if abandoned.is_empty() {
            return Ok(());
        }
        abandoned.iter_mut().for_each(|(_, builder)| *builder = Builder::spellings());
        if self.pass(attempt, abandoned.iter_mut().map(|column| &mut **column).collect())?.sieve.lines != *lines {
            return Err(Problem::Changed.into());
        }
        Ok(push_rows(&mut abandoned, more)?)
    }

    fn pass(&self, attempt: Attempt, mut columns: Vec<&mut (usize, Builder)>) -> Result<Pass<'_>, Fault> {
        // Unused capacity costs nothing, while growing a column may copy it. The estimate may be far too high, so a
        // failure to reserve is ignored.
        let room = self.head.likely_rows + self.head.likely_rows / 16;
        columns.iter_mut().for_each(|(_, builder)| drop(builder.reserve(room)));
        let leniency = Leniency { pads_short_rows: attempt.pads_short_rows, ..self.leniency };
        let mut sieve = Sieve::new(&self.layout, &self.head.block, attempt.purpose, leniency);
        let mut last = Block::default();
        let scanned = self.source.scan(attempt.quoting, |blocks| {
            let held = std::mem::take(&mut last);
            let mut rows = Vec::with_capacity(held.len() + blocks.iter().map(Block::len).sum::<usize>());
            rows.extend(held.rows());
            blocks.iter().for_each(|block| sieve.sift(block, &mut rows));
            last = rows.split_off(rows.len() - summary_length(&rows)).into_iter().collect();
            sieve.admit(&mut rows)?;
            // Another style of quoting is of use only if it explains every row.
            if attempt.quoting.is_some() && sieve.findings.has_doubts(attempt.pads_short_rows) {
                return Err(Problem::OpenQuote.into());
            }
            Ok(push_rows(&mut columns, &rows)?)
        });
        match scanned {
            Err(Fault { problem: Problem::CutOff, line }) => Ok(Pass { sieve, last, cut_off: line }),
            scanned => scanned.map(|()| Pass { sieve, last, cut_off: None }),
        }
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
