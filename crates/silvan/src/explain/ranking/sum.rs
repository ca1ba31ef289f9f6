//! The permutation importance of a sum of trees. On its training rows, each is scored by the trees of its fold.

use fearless_simd::dispatch;

use super::changes::Changes;
use super::{FEWEST_ROWS, MOST_ROWS, Rises, Sample, shuffles};
use crate::data::{Dataset, Table, Truth};
use crate::evaluate::row_losses;
use crate::explain::cells::UsedFeatures;
use crate::kernels::shap::{LANES, Lanes};
use crate::memory::ensure_room;
use crate::model::{Folds, Model, Sum, Tree};
use crate::run::{Job, share_out};
use crate::{Error, Predictions, Result};

/// The limit on rows × shuffles × the work for each, in which a node counts as one.
const MOST_WORK: usize = 40_000_000;
/// The work of taking one changed score through the link.
const LINK_WORK: usize = 50;
/// More rows would push the nodes of a usual tree out of the cache.
const MOST_GROUPS: usize = 16;
/// A block has fewer rows if it would take more bytes than this.
const BLOCK_BYTES: usize = 8 << 20;
/// Blocks are worked on this many at a time, which bounds the memory for wide tables.
const BLOCKS_PER_ROUND: usize = 64;

/// Weighted sums of the rows' rises in loss, from which their mean and its standard error follow.
#[derive(Clone, Copy, Default)]
struct Moments {
    /// Σ share · rise
    mean: f64,
    /// Σ share² · rise
    linear: f64,
    /// Σ share² · rise²
    squares: f64,
}

struct Shuffler<'a> {
    model: &'a Model,
    sum: &'a Sum,
    used: UsedFeatures,
    table: &'a Table<'a>,
    sample: &'a Sample<'a>,
    /// For each shuffle and sampled row, the row of `table` that lends its values.
    donors: Vec<Vec<usize>>,
    /// One where all trees score every row.
    folds: usize,
}

impl Model {
    /// `folds` are given if `data` is the training table.
    pub(super) fn shuffle_sum(&self, sum: &Sum, data: &Dataset, folds: Option<&Folds>, job: &Job) -> Result<Rises> {
        let table = self.schema().align(data.table())?;
        self.refuse_infinities(&table, job)?;
        let used = UsedFeatures::of(self);
        let count = folds.map_or(1, |folds| folds.count);
        let changed_scores = used.list.len() * sum.base.len();
        let rows = MOST_WORK / (self.layout.nodes / count + LINK_WORK * changed_scores).max(1);
        let fold_of = |row: usize| folds.map_or(0, |folds| usize::from(folds.of_rows[row]));
        let mut sample = Sample::draw(self, data, &table, rows.clamp(FEWEST_ROWS, MOST_ROWS))?;
        let mut by_fold = vec![Vec::new(); count];
        for (index, &row) in sample.rows.iter().enumerate() {
            match by_fold.get_mut(fold_of(row)) {
                Some(indices) => indices.push(index),
                None => sample.weights[index] = 0.0,
            }
        }
        let total: f64 = sample.weights.iter().sum();
        if total == 0.0 {
            return Err(Error::NoOutOfBag("no row with weight is in a fold".into()));
        }
        sample.weights.iter_mut().for_each(|weight| *weight /= total);

        let largest = self.trees().map(Tree::nodes).max().unwrap_or(1);
        let group_bytes = (2 * largest + changed_scores + sum.base.len() + 4 * used.list.len()) * size_of::<Lanes>();
        let groups = (BLOCK_BYTES / group_bytes).clamp(1, MOST_GROUPS);
        ensure_room(rayon::current_num_threads() * groups + BLOCKS_PER_ROUND / 8, group_bytes)?;
        let mut donors = shuffles(data, sample.rows.len());
        donors.truncate((rows / sample.rows.len()).max(1));
        let per_block = groups * LANES / donors.len();
        let blocks =
            by_fold.iter().enumerate().flat_map(|(fold, all)| all.chunks(per_block).map(move |some| (fold, some)));
        let blocks: Vec<_> = blocks.collect();

        let shuffler = Shuffler { model: self, sum, used, table: &table, sample: &sample, donors, folds: count };
        let mut moments = vec![Moments::default(); table.width()];
        job.expect(blocks.len());
        for round in blocks.chunks(BLOCKS_PER_ROUND) {
            let of_block = |_: &mut (), block: usize| shuffler.block(round[block].0, round[block].1, job);
            for found in share_out(0..round.len(), || (), of_block)? {
                shuffler.used.list.iter().zip(found).for_each(|(&feature, found)| moments[feature].add(found));
            }
        }
        let squared_shares: f64 = sample.weights.iter().map(|share| share * share).sum();
        let guessing = sample.guessing_losses(self).into_iter().zip(&sample.weights).map(|(loss, share)| loss * share);
        Ok(Rises {
            means: moments.iter().map(|moments| moments.mean).collect(),
            standard_errors: moments.iter().map(|moments| moments.standard_error(squared_shares)).collect(),
            guessing: guessing.sum(),
            scale: sample.scale,
        })
    }
}

impl Moments {
    fn of_row(share: f64, rise: f64) -> Self {
        Self { mean: share * rise, linear: share * share * rise, squares: (share * rise) * (share * rise) }
    }

    fn add(&mut self, other: Self) {
        self.mean += other.mean;
        self.linear += other.linear;
        self.squares += other.squares;
    }

    /// √(Σ share² · (rise − mean)²), given Σ share².
    fn standard_error(&self, squared_shares: f64) -> f64 {
        (self.squares - 2.0 * self.mean * self.linear + self.mean * self.mean * squared_shares).max(0.0).sqrt()
    }
}

impl Shuffler<'_> {
    /// For each used feature, the moments of the sampled rows at these indices, which are all of one fold.
    fn block(&self, fold: usize, indices: &[usize], job: &Job) -> Result<Vec<Moments>> {
        let shuffles = self.donors.len();
        let scores = self.sum.base.len();
        // A row has a place for each shuffle.
        let places = || indices.iter().flat_map(|&index| self.donors.iter().map(move |donors| (index, donors[index])));
        let (rows, donors): (Vec<_>, Vec<_>) = places().map(|(index, donor)| (self.sample.rows[index], donor)).unzip();
        let mut changes = Changes::new(self.model, &self.used, self.table, &rows, &donors);
        for trees in self.model.trees.chunks(scores).skip(fold).step_by(self.folds) {
            job.check()?;
            for (score, tree) in trees.iter().enumerate() {
                dispatch!(job.level, simd => changes.add_tree(simd, tree, score));
            }
        }

        let times = self.folds as f64;
        let own = (0..indices.len()).flat_map(|row| changes.sums(row * shuffles).zip(&self.sum.base));
        let own: Vec<f64> = own.map(|(sum, base)| base + times * sum).collect();
        let before: Vec<f64> = self.losses(&own, indices.iter().copied());
        let of_feature = |feature: usize| {
            let moved = (0..rows.len()).filter(|&place| changes.of(feature, place).any(|change| change != 0.0));
            let moved: Vec<usize> = moved.collect();
            let shuffled =
                moved.iter().flat_map(|&place| changes.of(feature, place).zip(&own[place / shuffles * scores..]));
            let shuffled: Vec<f64> = shuffled.map(|(change, own)| own + times * change).collect();
            let after = self.losses(&shuffled, moved.iter().map(|place| indices[place / shuffles]));
            let mut rises = vec![0.0; indices.len()];
            for (row, loss) in moved.iter().map(|place| place / shuffles).zip(after) {
                rises[row] += (loss - before[row]) / shuffles as f64;
            }
            let mut moments = Moments::default();
            indices
                .iter()
                .zip(rises)
                .for_each(|(&index, rise)| moments.add(Moments::of_row(self.sample.weights[index], rise)));
            moments
        };
        job.advance(1);
        Ok((0..self.used.list.len()).map(of_feature).collect())
    }

    /// The loss of each row of scores, which is that of the sampled row at one of the `indices`.
    fn losses(&self, scores: &[f64], indices: impl Iterator<Item = usize>) -> Vec<f64> {
        let truth = match &self.sample.truths[0] {
            Truth::Classes(classes) => Truth::Classes(indices.map(|index| classes[index]).collect()),
            Truth::Values(values) => Truth::Values(indices.map(|index| values[index]).collect()),
            Truth::Survival(_) => unreachable!("boosting refuses survival"),
        };
        let predictions = Predictions::new(self.model.profile.clone(), self.sum.predictions(scores));
        row_losses(&[truth], &predictions, self.sample.scale)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Run;
    use crate::kernels::supported_levels;
    use crate::testing::{Recipe, on_level, recipes, seeded, sum_of_trees};

    proptest! {
        #![proptest_config(seeded(30))]

        #[test]
        fn one_pass_equals_predicting_a_shuffled_table_for_each_feature(
            recipe in recipes(300),
            leaves in 2..20usize,
            is_training: bool,
        ) {
            let training = recipe.dataset();
            let model = sum_of_trees(&training, 2, leaves, Some(3));
            let data = if is_training { training } else { Recipe { seed: !recipe.seed, missing: true, ..recipe }.dataset() };
            let sum = model.combiner().as_sum().unwrap();
            let table = model.schema().align(data.table()).unwrap();
            let sample = Sample::draw(&model, &data, &table, MOST_ROWS).unwrap();
            let losses = |table: &Table| {
                let mut scores = sum.base.repeat(table.rows());
                for (index, tree) in model.trees().enumerate() {
                    let fold = index / sum.base.len() % 3;
                    for (at, _) in sample.rows.iter().enumerate().filter(|&(_, row)| !is_training || row % 3 == fold) {
                        let leaf = tree.walk(&Vec::from_iter((0..table.width()).map(|feature| table.cell(at, feature))));
                        let value = tree.leaves.answers.get(tree.leaf_index(leaf) as u32, 0, 1);
                        scores[at * sum.base.len() + index % sum.base.len()] += value * if is_training { 3.0 } else { 1.0 };
                    }
                }
                row_losses(&sample.truths, &Predictions::new(model.profile.clone(), sum.predictions(&scores)), 1.0)
            };
            let shares = Vec::from_iter(sample.weights.iter().map(|weight| weight / sample.weights.iter().sum::<f64>()));
            let before = losses(sample.data.table());
            let shuffles = shuffles(&data, sample.rows.len());
            let found = model.rank_features(&data, Run::new()).unwrap();
            for feature in 0..table.width() {
                let mut rises = vec![0.0; shares.len()];
                for donors in &shuffles {
                    let cells = donors.iter().map(|&donor| table.cell(donor, feature)).collect();
                    let after = losses(&sample.data.table().with_cells(feature, cells));
                    (0..shares.len()).for_each(|row| rises[row] += (after[row] - before[row]) / shuffles.len() as f64);
                }
                let mean: f64 = rises.iter().zip(&shares).map(|(rise, share)| rise * share).sum();
                prop_assert!((found.importances[feature] - mean).abs() < 1e-12, "{found:?} {mean}");
                if is_training {
                    let squares: f64 = rises.iter().zip(&shares).map(|(rise, share)| ((rise - mean) * share).powi(2)).sum();
                    let error = model.oob_importance(&data, Run::new()).unwrap().standard_errors[feature];
                    prop_assert!((error - squares.sqrt()).abs() < 1e-8);
                }
            }
            for (level, threads) in supported_levels().into_iter().zip([1, 2, 3, 1]) {
                prop_assert_eq!(&model.rank_features(&data, on_level(level).threads(threads)).unwrap(), &found);
            }
        }
    }
}
