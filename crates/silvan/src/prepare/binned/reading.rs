//! Bins the columns of dense or sparse tables. The same values give the same columns from either.

use std::ops::Range;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::BinPlan;
use super::column::{BinnedColumn, Binning, RowBins};
use super::edges::{BinFinder, Survey, sampled_rows};
use crate::Result;
use crate::data::{DatePart, Float, Schema, Sparse, Storage, Table, infinity_in, with_floats};
use crate::kernels::boosting::chunks::CHUNK;
use crate::memory::ensure_room;
use crate::run::Job;

/// Neighbouring columns are read together, in so many rows at a time, so that a matrix's cache lines serve them all.
const PIECE: usize = 256;
const MOST_NEIGHBOURS: usize = 16;

/// What a column is made from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Source {
    pub feature: usize,
    pub part: Option<DatePart>,
}

/// A source's range, and its column unless it cannot be split or is left to an encoding.
type Outcome = ([f64; 2], Option<BinnedColumn>);

pub(super) fn bin(
    tables: &[&Table],
    schema: &Schema,
    sources: &[Source],
    plan: BinPlan,
    job: &Job,
) -> Result<Vec<Outcome>> {
    let rows = tables.iter().map(|table| table.rows()).sum();
    let reader = Reader { tables, schema, rows, sampled: sampled_rows(tables[0].rows()), plan, job };
    let sparse =
        tables.iter().map(|table| if let Storage::Sparse(sparse) = &table.storage { Some(sparse) } else { None });
    let outcomes: Vec<Result<Vec<_>>> = match sparse.collect::<Option<Vec<_>>>().filter(|_| plan.parts.is_empty()) {
        Some(sparse) if !schema.has_levels() => {
            ensure_room(sparse.iter().map(|sparse| sparse.values.len()).sum(), 48)?;
            let columns: Vec<_> = sparse.iter().map(|sparse| sparse.transposed(schema.width())).collect();
            let mut is_sampled = vec![false; tables[0].rows()];
            reader.sampled.iter().for_each(|&row| is_sampled[row] = true);
            let bin = |sources: &[Source]| {
                sources.iter().map(|&source| reader.bin_sparse(source, &columns, &is_sampled)).collect()
            };
            sources.par_chunks(MOST_NEIGHBOURS).map(bin).collect()
        }
        _ => {
            ensure_room(rows + 4096, 2 * sources.len())?;
            let groups = sources.len().div_ceil(MOST_NEIGHBOURS).next_multiple_of(rayon::current_num_threads());
            sources.par_chunks(sources.len().div_ceil(groups)).map(|sources| reader.bin_dense(sources)).collect()
        }
    };
    // The first error in the order of the columns is the same on any number of threads.
    Ok(outcomes.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

struct Reader<'a> {
    tables: &'a [&'a Table<'a>],
    schema: &'a Schema,
    /// Of all tables.
    rows: usize,
    sampled: Vec<usize>,
    plan: BinPlan<'a>,
    job: &'a Job,
}

/// A column whose bins are chosen, but not yet filled.
struct Chosen {
    source: Source,
    binning: Binning,
    finder: BinFinder,
    bins: usize,
}

impl Reader<'_> {
    fn bin_dense(&self, sources: &[Source]) -> Result<Vec<Outcome>> {
        let mut surveys: Vec<_> = sources.iter().map(|_| Survey::new()).collect();
        let mut piece = [0.0; PIECE];
        for rows in pieces(self.tables[0].rows()) {
            self.job.check()?;
            let first_from = |row: usize| self.sampled.partition_point(|&sampled| sampled < row);
            let sampled = &self.sampled[first_from(rows.start)..first_from(rows.end)];
            for (survey, &source) in surveys.iter_mut().zip(sources) {
                let values = read(self.tables[0], source, rows.clone(), &mut piece);
                dispatch!(self.job.level, _ => survey.see(values));
                sampled.iter().for_each(|row| survey.sample(values[row - rows.start]));
            }
        }

        let mut columns = Vec::new();
        for (survey, &source) in surveys.into_iter().zip(sources) {
            let range = self.range(source, &survey)?;
            let bins = || Vec::with_capacity(self.rows.next_multiple_of(CHUNK));
            columns.push((range, self.choose(source, survey).map(|chosen| (chosen, bins()))));
        }
        for (table, rows) in self.tables.iter().flat_map(|table| pieces(table.rows()).map(move |rows| (table, rows))) {
            self.job.check()?;
            for (chosen, bins) in columns.iter_mut().filter_map(|column| column.1.as_mut()) {
                chosen.finder.extend(bins, read(table, chosen.source, rows.clone(), &mut piece));
            }
        }
        let fill = |(chosen, bins): (Chosen, Vec<u8>)| {
            let has_missing = bins.contains(&(chosen.bins as u8));
            let rows = RowBins::from_dense(chosen.finder.bin(0.0), bins);
            chosen.filled(has_missing, rows)
        };
        Ok(columns.into_iter().map(|(range, column)| (range, column.map(fill))).collect())
    }

    /// `columns` holds each table with its rows and columns exchanged.
    fn bin_sparse(&self, source: Source, columns: &[Sparse], is_sampled: &[bool]) -> Result<Outcome> {
        self.job.check()?;
        let mut survey = Survey::new();
        let mut sampled_zeros = self.sampled.len();
        for (row, value) in columns[0].row(source.feature) {
            survey.see(&[value]);
            if is_sampled[row] {
                survey.sample(value);
                sampled_zeros -= 1;
            }
        }
        survey.sample_zeros(sampled_zeros);
        if columns[0].span(source.feature).len() < self.tables[0].rows() {
            survey.see(&[0.0]);
        }
        let range = self.range(source, &survey)?;
        let Some(chosen) = self.choose(source, survey) else { return Ok((range, None)) };

        let usual = chosen.finder.bin(0.0);
        let (mut others, mut first_row) = (Vec::new(), 0);
        for (table, columns) in self.tables.iter().zip(columns) {
            let bins =
                columns.row(source.feature).map(|(row, value)| ((first_row + row) as u32, chosen.finder.bin(value)));
            others.extend(bins.filter(|&(_, bin)| bin != usual));
            first_row += table.rows();
        }
        let has_missing = others.iter().any(|&(_, bin)| usize::from(bin) == chosen.bins);
        Ok((range, Some(chosen.filled(has_missing, RowBins::from_sparse(usual, others, self.rows)))))
    }

    /// It refuses infinities.
    fn range(&self, source: Source, survey: &Survey) -> Result<[f64; 2]> {
        match survey.range {
            [least, greatest] if least > greatest => Ok([f64::NEG_INFINITY, f64::INFINITY]),
            range if range.iter().all(|value| value.is_finite()) => Ok(range),
            _ => Err(infinity_in(self.tables[0], self.schema, source.feature)),
        }
    }

    fn choose(&self, source: Source, survey: Survey) -> Option<Chosen> {
        let [least, greatest] = survey.range;
        let varies = least < greatest || (least == greatest && survey.missing > 0);
        if !varies || survey.non_zeros < self.plan.min_leaf {
            return None;
        }
        let levels = self.schema.levels(source.feature);
        let edges = match levels {
            Some(levels) if levels.len() > self.plan.most_levels => return None,
            Some(levels) => (0..levels.len()).map(|code| code as f64 + 0.5).collect(),
            None => survey.edges(self.plan.max_bins),
        };
        let (finder, bins) = (BinFinder::new(&edges), edges.len() + 1);
        let binning = if levels.is_some() { Binning::Levels } else { Binning::Edges(edges) };
        Some(Chosen { source, binning, finder, bins })
    }
}

impl Chosen {
    fn filled(self, has_missing: bool, rows: RowBins) -> BinnedColumn {
        BinnedColumn { source: self.source, binning: self.binning, bins: self.bins, has_missing, rows }
    }
}

fn pieces(rows: usize) -> impl Iterator<Item = Range<usize>> {
    (0..rows).step_by(PIECE).map(move |first| first..rows.min(first + PIECE))
}

/// The values, or the codes of the levels, in some rows.
fn read<'p>(table: &Table, source: Source, rows: Range<usize>, piece: &'p mut [f64; PIECE]) -> &'p [f64] {
    let piece = &mut piece[..rows.len()];
    match table.numbers(source.feature) {
        Some(column) => with_floats!(column.values, values => {
            let values = &values[column.first + rows.start * column.step..];
            piece.iter_mut().enumerate().for_each(|(row, cell)| *cell = values[row * column.step].widen());
        }),
        None => piece.iter_mut().zip(rows).for_each(|(cell, row)| *cell = table.cell(row, source.feature)),
    }
    if let Some(part) = source.part {
        piece.iter_mut().for_each(|cell| *cell = part.of(*cell));
    }
    piece
}
