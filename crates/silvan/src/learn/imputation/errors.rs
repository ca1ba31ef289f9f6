//! Measures each column's error out of bag.
//!
//! A forest's own out-of-bag error would flatter it. The other cells of a row were filled from the very value that the
//! forest is to predict, so they give it away. Instead, known cells are hidden, and their rows are filled from the
//! start by the trees that did not draw them.

use super::known_rows;
use crate::Result;
use crate::data::{Table, power_of_two_scale};
use crate::evaluate::mark_bags;
use crate::model::{FillError, Imputer, Model};
use crate::predict::{Cells, is_skipped};
use crate::run::Job;
use crate::sample::{Random, Sampler, mix};

/// The cells that are hidden in each column. Each needs a copy of its row, so a wide table gets fewer.
const MOST_HIDDEN: usize = 2000;
const FEWEST_HIDDEN: usize = 100;
const HIDDEN_IN_ALL: usize = 100_000;
/// The cells of the rows that are filled at a time.
const CELLS_PER_BATCH: usize = 1 << 22;

/// The cells that are hidden in one column.
struct Sample {
    column: usize,
    /// Their rows in the training table.
    rows: Vec<usize>,
    /// Their places among the rows that the column's forests learnt from.
    places: Vec<usize>,
    /// For each tree of each forest, a bit for each of those rows that it drew.
    bags: Vec<Vec<Vec<u64>>>,
}

/// Records the error of each column that has a forest. `missing` has the rows that each column of the aligned
/// training table lacks.
pub(super) fn measure(
    imputer: &mut Imputer,
    table: &Table,
    missing: &[Vec<usize>],
    seed: u64,
    job: &Job,
) -> Result<()> {
    let learnt: Vec<usize> = (0..table.width()).filter(|&column| !imputer.columns[column].forests.is_empty()).collect();
    let hidden = (HIDDEN_IN_ALL / table.width()).clamp(FEWEST_HIDDEN, MOST_HIDDEN);
    for batch in learnt.chunks((CELLS_PER_BATCH / table.width() / hidden).max(1)) {
        job.expect_more(imputer.rounds * imputer.order.len());
        let draw = |&column: &usize| {
            let known = known_rows(table.rows(), &missing[column]);
            let bags_of = |forest: &Model| mark_bags(forest, &Sampler::new(forest.bagging()?), known.len(), job);
            let bags = imputer.columns[column].forests.iter().map(bags_of).collect::<Result<Vec<_>>>()?;
            let is_left_out =
                |&place: &usize| bags.iter().all(|forest| forest.iter().any(|bag| !is_skipped(bag, place)));
            let mut places: Vec<usize> = (0..known.len()).filter(is_left_out).collect();
            Random::new(mix(seed, column as u64)).sample(&mut places, hidden);
            Ok(Sample { column, rows: places.iter().map(|&place| known[place]).collect(), places, bags })
        };
        let samples = batch.iter().map(draw).collect::<Result<Vec<_>>>()?;
        for (sample, filled) in samples.iter().zip(fill_hidden(imputer, table, &samples, job)?) {
            imputer.columns[sample.column].error = error_of(imputer, table, sample, &filled);
        }
    }
    Ok(())
}

/// What the imputer makes of each sample's hidden cells.
fn fill_hidden(imputer: &Imputer, table: &Table, samples: &[Sample], job: &Job) -> Result<Vec<Vec<f64>>> {
    let copies: Vec<(&Sample, usize)> =
        samples.iter().flat_map(|sample| (0..sample.rows.len()).map(move |index| (sample, index))).collect();
    let rows: Vec<usize> = copies.iter().map(|&(sample, index)| sample.rows[index]).collect();
    let mut cells =
        Cells::new(imputer.schema(), &imputer.columns, table, &rows, |copy, column| copies[copy].0.column == column)?;
    imputer.take_turns(&mut cells, job, |column, which, features, asked| {
        let forest = &imputer.columns[column].forests[which];
        // A cell that really is missing was in no bag.
        let is_drawn = |tree: usize, &copy: &usize| {
            let (sample, index) = copies[copy];
            sample.column == column && is_skipped(&sample.bags[which][tree], sample.places[index])
        };
        let word = |tree, copies: &[usize]| {
            copies.iter().rev().fold(0, |word, copy| word << 1 | u64::from(is_drawn(tree, copy)))
        };
        let bag = |tree| asked.chunks(u64::BITS as usize).map(|copies| word(tree, copies)).collect();
        let bags: Vec<Vec<u64>> = (0..forest.trees.len()).map(bag).collect();
        forest.predict_out_of_bag(&forest.schema().align(features)?, &bags, job.run())
    })?;
    let mut first = 0;
    let filled = |sample: &Sample| {
        first += sample.rows.len();
        cells.values[sample.column][first - sample.rows.len()..first].to_vec()
    };
    Ok(samples.iter().map(filled).collect())
}

fn error_of(
    imputer: &Imputer,
    table: &Table,
    Sample { column, rows, .. }: &Sample,
    filled: &[f64],
) -> Option<FillError> {
    let known = &imputer.columns[*column];
    let scale = known.values.iter().map(|value| value.abs()).reduce(f64::max).map_or(1.0, power_of_two_scale);
    let error = |filled: &dyn Fn(usize) -> f64| {
        let pairs = rows.iter().enumerate().map(|(index, &row)| (filled(index), table.cell(row, *column)));
        let count = rows.len() as f64;
        match imputer.schema().class_count(*column) {
            Some(_) => pairs.filter(|(filled, truth)| filled != truth).count() as f64 / count,
            None => {
                let misses = pairs.map(|(filled, truth)| filled * scale - truth * scale);
                (misses.map(|miss| miss * miss).sum::<f64>() / count).sqrt() / scale
            }
        }
    };
    let guess = known.guess.filter(|_| !rows.is_empty())?;
    Some(FillError { out_of_bag: error(&|index| filled[index]), guessing: error(&|_| guess) })
}
