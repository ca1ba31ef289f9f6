//! Out-of-bag permutation importance: how much each tree's loss rises when a feature's values are shuffled.
//!
//! The out-of-bag rows are shuffled once, and each takes its neighbour's value. A row then needs a second walk only for
//! the features whose borrowed value leaves its path, and only from that node on.

use crate::data::{Dataset, Table};
use crate::evaluate::SquaredLoss;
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

/// What shuffling each feature costs, in Brier loss or squared error.
#[derive(Clone, Debug, PartialEq)]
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
    /// ```
    /// # use silvan::{Run, Settings, Synthetic};
    /// let data = Synthetic::classification().rows(200).dataset()?;
    /// let model = Settings::default().fit(&data, Run::new())?;
    /// println!("{:?}", model.oob_importance(&data, Run::new())?.means);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn oob_importance(&self, data: &Dataset, run: Run) -> Result<PermutationImportance> {
        run.execute(self.trees.len(), |job| {
            let ((table, bags), (_, truths)) = (self.redraw_bags(data, job.run())?, self.profile.align(data)?);
            let (loss, weights) =
                (SquaredLoss::new(&self.profile, &truths), data.relative_weights().collect::<Vec<_>>());
            let most_rows = (MOST_WALKS / self.trees.len()).max(FEWEST_SAMPLED_ROWS);
            let of_tree = |_: &mut (), index: usize| {
                let mut rows: Vec<usize> = (0..data.rows()).collect();
                rows.retain(|&row| !is_skipped(&bags[index], row) & (weights[row] > 0.0));
                Random::new(Purpose::Shuffle.key(self.trees[index].seed)).sample(&mut rows, most_rows);
                let (tree, answers) = (&*self.trees[index], self.voting_answers(index));
                let rises = Shuffled { tree, answers, table: &table, loss: &loss, weights: &weights }.rises(&rows);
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
                return Err(Error::NoOutOfBag("no tree left two rows out".into()));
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
    table: &'a Table<'a>,
    loss: &'a SquaredLoss<'a>,
    weights: &'a [f64],
}

/// A row, by its place among those abreast, on its way down with a feature from its neighbour.
#[derive(Clone, Copy)]
struct Detour {
    place: usize,
    feature: usize,
    node: usize,
}

impl Shuffled<'_> {
    /// For each feature, the rise in the mean loss of these rows. There is none with fewer than two.
    fn rises(&self, rows: &[usize]) -> Option<Vec<f64>> {
        let neighbours: Vec<usize> =
            rows.get(1..).filter(|rest| !rest.is_empty())?.iter().chain(&rows[..1]).copied().collect();
        let (mut rises, mut strayed) = (vec![0.0; self.table.width()], vec![0; self.table.width()]);
        for (rows, neighbours) in rows.chunks(ABREAST).zip(neighbours.chunks(ABREAST)) {
            let (ends, mut detours) = self.walk(rows, neighbours, &mut strayed);
            let losses: Vec<f64> = rows.iter().zip(ends).map(|(&row, node)| self.loss_at(row, node)).collect();
            detours.iter().for_each(|detour| strayed[detour.feature] = 0);
            while !detours.is_empty() {
                detours.retain_mut(|Detour { place, feature, node }| {
                    let source = |read| if read == *feature { neighbours[*place] } else { rows[*place] };
                    let next = self.tree.branching(*node).map_or(*node, |branching| {
                        self.tree.child(&branching, self.table.cell(source(branching.feature), branching.feature))
                    });
                    if next == *node {
                        let row = rows[*place];
                        rises[*feature] += self.weights[row] * (self.loss_at(row, next) - losses[*place]);
                    }
                    std::mem::replace(node, next) != next
                });
            }
        }
        let total: f64 = rows.iter().map(|&row| self.weights[row]).sum();
        Some(rises.into_iter().map(|rise| rise / total).collect())
    }

    /// Where the rows end, and where each feature first leads each astray. `strayed` has a bit per feature and row.
    fn walk(&self, rows: &[usize], neighbours: &[usize], strayed: &mut [u64]) -> (Vec<usize>, Vec<Detour>) {
        let (mut nodes, mut detours) = (vec![0; rows.len()], Vec::with_capacity(8 * ABREAST));
        let mut walking: Vec<usize> = (0..rows.len()).collect();
        while !walking.is_empty() {
            walking.retain(|&place| {
                let Some(branching) = self.tree.branching(nodes[place]) else { return false };
                let feature = branching.feature;
                let child = |row: usize| self.tree.child(&branching, self.table.cell(row, feature));
                let (own, node) = (child(rows[place]), child(neighbours[place]));
                let strays = (own != node) & (strayed[feature] >> place & 1 == 0);
                strayed[feature] |= u64::from(strays) << place;
                // Pushing and then taking back has no branch to mispredict.
                detours.push(Detour { place, feature, node });
                detours.truncate(detours.len() - usize::from(!strays));
                std::mem::replace(&mut nodes[place], own) != own
            });
        }
        (nodes, detours)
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
            let rises = Shuffled { tree, answers, table: &table, loss: &loss, weights: &weights }.rises(&rows).unwrap();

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
