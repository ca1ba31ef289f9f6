//! Out-of-bag permutation importance: how much each tree's loss rises when a feature's values are shuffled.
//!
//! The out-of-bag rows are shuffled once, and each takes its neighbour's value. A row then needs a second walk only for
//! the features whose borrowed value leaves its path, and only from that node on.

use std::hint::select_unpredictable;

use crate::data::{Dataset, RowReader, Table};
use crate::evaluate::SquaredLoss;
use crate::memory::ensure_room;
use crate::model::{Answers, Model, Tree};
use crate::predict::is_skipped;
use crate::run::share_out;
use crate::sample::{Purpose, Random};
use crate::{Error, Result, Run};

/// The walks of all trees together, beyond which each tree takes a random sample of its out-of-bag rows.
const MOST_WALKS: usize = 500_000;
const FEWEST_SAMPLED_ROWS: usize = 2000;
/// Trees are worked on this many at a time, which bounds the memory for wide tables.
const TREES_PER_ROUND: usize = 128;
/// The rows that walk side by side, so that no step waits for the one before.
const ABREAST: usize = u64::BITS as usize;
/// The steps between looks at which detours have ended.
const STEPS: usize = 3;

/// What shuffling each feature costs, in Brier loss or squared error.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct PermutationImportance {
    /// For each feature, the mean over the trees of the rise in their out-of-bag loss.
    pub means: Vec<f64>,
    /// The standard error of each mean, from the spread between the trees; NaN for one tree.
    pub standard_errors: Vec<f64>,
    /// Each mean as a multiple of the loss of always guessing, which has no unit.
    pub relative: Vec<f64>,
}

impl Model {
    /// Measures what each feature is worth on the rows that each tree did not draw. Unlike [`Model::importances`], it
    /// gives a noise column with many values a score near zero. `data` must be the training rows.
    ///
    /// For gradient boosting on folds, it scores each row by all trees of its fold together, as
    /// [`Model::rank_features`] does, and the standard errors come from the spread between the rows. So it is for
    /// survival, where the loss is one less Harrell's C, and guessing loses a half.
    ///
    /// ```
    /// # use silvan::{Run, Settings, Synthetic};
    /// let data = Synthetic::classification().rows(200).dataset()?;
    /// let model = Settings::default().fit(&data, Run::new())?;
    /// println!("{:?}", model.oob_importance(&data, Run::new())?.means);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn oob_importance(&self, data: &Dataset, run: Run) -> Result<PermutationImportance> {
        run.execute(self.trees.len(), |job| {
            if let Some(sum) = self.combiner().as_sum() {
                return self.out_of_fold_importance(sum, data, job);
            }
            if self.survival().is_some() {
                return self.fall_in_concordance(data, job);
            }
            let ((table, bags), (_, truths)) = (self.redraw_bags(data, job.run())?, self.profile.align(data)?);
            // Each thread holds the rows that walk abreast, and each tree of a round its rises.
            let threads = rayon::current_num_threads();
            let per_feature = threads * (ABREAST + 2) + self.trees.len().min(TREES_PER_ROUND) + 5;
            ensure_room(data.rows() * (threads + 1) + table.width() * per_feature, size_of::<f64>())?;
            let (loss, weights) = (
                SquaredLoss::new(&self.profile, &truths).with_offset(self.offset()),
                data.relative_weights().collect::<Vec<_>>(),
            );
            let most_rows = (MOST_WALKS / self.trees.len()).max(FEWEST_SAMPLED_ROWS);
            let of_tree = |_: &mut (), index: usize| {
                let (mut rows, mut count) = (vec![0; data.rows()], 0);
                for (row, &weight) in weights.iter().enumerate() {
                    rows[count] = row;
                    count += usize::from(!is_skipped(&bags[index], row) & (weight > 0.0));
                }
                rows.truncate(count);
                Random::new(Purpose::Shuffle.key(self.trees[index].seed)).sample(&mut rows, most_rows);
                let (tree, answers) = (&*self.trees[index], self.voting_answers(index));
                let rises = Shuffled { tree, answers, loss: &loss, weights: &weights }.rises(&table, &rows);
                job.advance(1);
                job.check().map(|()| rises)
            };
            let (mut trees, mut means, mut squares) = (0.0, vec![0.0; table.width()], vec![0.0; table.width()]);
            for first in (0..self.trees.len()).step_by(TREES_PER_ROUND) {
                let round = first..self.trees.len().min(first + TREES_PER_ROUND);
                for rises in share_out(round, || (), of_tree)?.into_iter().flatten() {
                    trees += 1.0;
                    for ((mean, squares), rise) in means.iter_mut().zip(&mut squares).zip(rises) {
                        let before = rise - *mean;
                        *mean += before / trees;
                        *squares += before * (rise - *mean);
                    }
                }
            }
            if trees == 0.0 {
                return Err(Error::NoOutOfBag("no tree has at least two out-of-bag rows".into()));
            }
            let (unscaled, guessing) = (|value: f64| value / loss.scale / loss.scale, loss.of_guessing(data));
            Ok(PermutationImportance {
                standard_errors: squares.iter().map(|sum| unscaled((sum / (trees - 1.0) / trees).sqrt())).collect(),
                relative: means.iter().map(|mean| if guessing > 0.0 { mean / guessing } else { 0.0 }).collect(),
                means: means.into_iter().map(unscaled).collect(),
            })
        })
    }
}

struct Shuffled<'a> {
    tree: &'a Tree,
    answers: &'a Answers,
    loss: &'a SquaredLoss<'a>,
    weights: &'a [f64],
}

/// A row, by its place among those abreast, on its way down with a feature from its neighbour.
#[derive(Clone, Copy, Default)]
struct Detour {
    place: u32,
    feature: u32,
    node: u32,
}

impl Shuffled<'_> {
    /// For each feature, the rise in the mean loss of these rows. There is none with fewer than two.
    fn rises(&self, table: &Table, rows: &[usize]) -> Option<Vec<f64>> {
        let (mut rises, mut strayed) = (vec![0.0; table.width()], vec![0; table.width()]);
        let (mut readers, mut detours): (Vec<_>, _) =
            ((0..=ABREAST).map(|_| RowReader::new(table)).collect(), Vec::new());
        for (first, abreast) in (0..).step_by(ABREAST).zip(rows.chunks(ABREAST)) {
            let places = readers.iter_mut().zip(first..=first + abreast.len());
            let cells: Vec<_> =
                places.map(|(reader, at)| self.positioned(reader.read(rows[at % rows.len()]))).collect();
            let ends = self.walk(&cells, &mut strayed, &mut detours);
            let losses: Vec<f64> = abreast.iter().zip(ends).map(|(&row, node)| self.loss_at(row, node)).collect();
            self.finish(&cells, &mut detours);
            for Detour { place, feature, node } in detours.drain(..) {
                let (row, before) = (abreast[place as usize], losses[place as usize]);
                rises[feature as usize] += self.weights[row] * (self.loss_at(row, node as usize) - before);
                strayed[feature as usize] = 0;
            }
        }
        let total: f64 = rows.iter().map(|&row| self.weights[row]).sum();
        (rows.len() >= 2).then(|| rises.into_iter().map(|rise| rise / total).collect())
    }

    /// Replaces the codes of levels by the tree's positions for them.
    fn positioned<'c>(&self, cells: &'c mut [f64]) -> &'c [f64] {
        for (feature, order) in &self.tree.orders {
            let cell = &mut cells[*feature as usize];
            *cell = if cell.is_nan() { *cell } else { order.position(*cell as u32).into() };
        }
        cells
    }

    /// The feature that a node reads, and what takes a value to its next node. A leaf leads to itself, with no branch.
    #[inline(always)]
    fn step(&self, node: usize) -> (usize, impl Fn(f64) -> usize) {
        let (splits, link) = (&self.tree.splits, self.tree.links[node] as usize);
        let split = splits[link.min(splits.len() - 1)];
        let next = move |value| match self.tree.level_splits.is_empty() {
            true => select_unpredictable(link < splits.len(), split.child(value), node),
            false => self.step_by_level(node, value),
        };
        (split.feature(), next)
    }

    #[inline(never)]
    fn step_by_level(&self, node: usize, value: f64) -> usize {
        self.tree.branching(node).map_or(node, |branching| self.tree.child(&branching, value))
    }

    /// Where all rows but the last end, and where each feature first leads each astray, with the value of the next row.
    /// `strayed` has a bit for each feature and row.
    fn walk(&self, cells: &[&[f64]], strayed: &mut [u64], detours: &mut Vec<Detour>) -> [usize; ABREAST] {
        let (mut nodes, mut walking): (_, [usize; ABREAST]) = ([0; ABREAST], std::array::from_fn(|place| place));
        let (mut active, mut count) = (if self.tree.splits.is_empty() { 0 } else { cells.len() - 1 }, 0);
        let mut steps = [(0, 0, 0, 0); ABREAST];
        while active > 0 {
            detours.resize(count + active, Detour::default());
            // Stepping apart from the bookkeeping keeps each step from waiting for the one before.
            for (step, &place) in steps.iter_mut().zip(&walking[..active]) {
                let (feature, next) = self.step(nodes[place % ABREAST]);
                *step = (place % ABREAST, feature, next(cells[place][feature]), next(cells[place + 1][feature]));
            }
            for &(place, feature, own, borrowed) in &steps[..std::mem::take(&mut active)] {
                let strays = u64::from(own != borrowed) & !(strayed[feature] >> place);
                strayed[feature] |= strays << place;
                // Writing first and counting afterwards has no branch to mispredict.
                detours[count] = Detour { place: place as u32, feature: feature as u32, node: borrowed as u32 };
                count += strays as usize;
                walking[active % ABREAST] = place;
                active += usize::from(std::mem::replace(&mut nodes[place], own) != own);
            }
        }
        detours.truncate(count);
        nodes
    }

    #[inline(always)]
    fn advance(&self, cells: &[&[f64]], Detour { place, feature, node }: Detour) -> u32 {
        let (read, next) = self.step(node as usize);
        next(cells[place as usize + usize::from(read == feature as usize)][read]) as u32
    }

    /// Walks each detour to its end, which reorders them.
    fn finish(&self, cells: &[&[f64]], mut detours: &mut [Detour]) {
        while !detours.is_empty() {
            for _ in 0..STEPS {
                for detour in detours.iter_mut() {
                    detour.node = self.advance(cells, *detour);
                }
            }
            let mut active = 0;
            for index in 0..detours.len() {
                let Detour { node, .. } = detours[index];
                let is_split = (self.tree.links[node as usize] as usize) < self.tree.splits.len();
                let goes_on =
                    is_split & (self.tree.level_splits.is_empty() || self.advance(cells, detours[index]) != node);
                detours.swap(active, index);
                active += usize::from(goes_on);
            }
            detours = &mut detours[..active];
        }
    }

    #[inline]
    fn loss_at(&self, row: usize, node: usize) -> f64 {
        self.loss.of_answer(row, self.answers, self.answers.code(self.tree.answer_index(node)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{recipes, seeded};
    use crate::{Base, Settings};

    proptest! {
        #![proptest_config(seeded(40))]

        #[test]
        fn detours_equal_whole_walks_of_shuffled_rows(recipe in recipes(300), multiway: bool) {
            let base = if multiway && recipe.classes > 0 { Base::C45 } else { Base::Cart };
            let data = recipe.dataset();
            let model = Settings::default().base(base).trees(1).min_leaf(2).fit(&data, Run::new()).unwrap();
            let ((table, truths), rows) = (model.profile.align(&data).unwrap(), (0..data.rows()).collect::<Vec<_>>());
            let (loss, weights) = (SquaredLoss::new(&model.profile, &truths), data.relative_weights().collect::<Vec<_>>());
            let (tree, answers) = (model.tree(0).unwrap(), model.voting_answers(0));
            let rises = Shuffled { tree, answers, loss: &loss, weights: &weights }.rises(&table, &rows).unwrap();

            let mean_loss = |shuffled: usize| {
                let of_row = |&row: &usize| {
                    let cell = |feature| table.cell((row + usize::from(feature == shuffled)) % rows.len(), feature);
                    let node = tree.walk(&(0..table.width()).map(cell).collect::<Vec<_>>());
                    let mut slots = vec![0.0; model.profile.width()];
                    answers.add(answers.code(tree.answer_index(node)), &mut slots);
                    weights[row] * loss.of_slots(row, &mut slots)
                };
                rows.iter().map(of_row).sum::<f64>() / weights.iter().sum::<f64>()
            };
            for (feature, rise) in rises.into_iter().enumerate() {
                prop_assert!((rise - (mean_loss(feature) - mean_loss(usize::MAX))).abs() < 1e-12);
            }
        }
    }
}
