//! Exact path-dependent SHAP values, by quadrature.
//!
//! For each feature on a leaf's path, let `z` be the share of the training weight that follows the path at its splits,
//! and `o` be 1 if the row does. The leaf gives feature i its value times `(o − z) ∫ ∏ (z(1 − t) + o·t) dt`, with the
//! product over the other features. That is a polynomial, so a few Gauss–Legendre points integrate it exactly, and
//! nothing is lost to cancellation at any depth.

mod block;
mod quadrature;
mod scale;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use rayon::prelude::*;

use block::Block;
use quadrature::{gauss_legendre, points_for};
pub use scale::ShapScale;

use super::cells::{MOST_GROUPS, UsedFeatures};
use crate::data::Table;
use crate::kernels::memory::zeros;
use crate::kernels::shap::{LANES, Lanes};
use crate::memory::{ensure_array, ensure_room};
use crate::model::{Answers, Combiner, Model, Tree, sum_up};
use crate::{Error, Result, Run};

/// One thread's sums along a path stay within this many bytes, unless eight rows alone need more.
const PATH_BYTES: usize = 64 << 20;

/// What the rows share of one tree.
struct Explained<'m> {
    tree: &'m Tree,
    answers: &'m Answers,
    /// By node.
    weights: Vec<f64>,
    /// The mean answer over the training rows.
    mean: Vec<f64>,
    /// The slot that the first number of an answer goes to.
    first_slot: usize,
    /// What answers are divided by: the number of trees in a mean, and one in a sum.
    divisor: f64,
    depth: usize,
}

impl Model {
    /// How much each feature moves each row's prediction away from [`Model::expected_value`]. For each row and then
    /// each feature, there is a number for each class or value, laid out as in [`Predictions`](crate::Predictions).
    /// For gradient boosting there is one for each of [`Model::predict_scores`] instead; [`Model::shap_scale`] names
    /// them. An isolation forest explains its [`Model::path_lengths`]. AdaBoost is refused, since its trees do not add up.
    ///
    /// ```
    /// # use silvan::{Run, Settings, Synthetic};
    /// let data = Synthetic::regression().rows(100).features(5).dataset()?;
    /// let model = Settings::default().trees(10).fit(&data, Run::new())?;
    /// let first_row: f64 = model.shap_values(data.table(), Run::new())?[..5].iter().sum();
    /// let prediction = model.predict(data.table(), Run::new())?.values()[0];
    /// assert!((model.expected_value(Run::new())?[0] + first_row - prediction).abs() < 1e-9);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn shap_values(&self, table: &Table, run: Run) -> Result<Vec<f64>> {
        let table = self.schema().align(table)?;
        let width = self.shap_width();
        run.execute(table.rows(), |job| {
            let trees = self.explained_trees()?;
            self.refuse_infinities(&table, job)?;
            let used = UsedFeatures::of(self);
            let count = |tree: &Explained| points_for(tree.depth.min(table.width()));
            let mut points = BTreeMap::new();
            for count in trees.iter().map(count) {
                points.entry(count).or_insert_with(|| gauss_legendre(count));
            }
            let per_group = trees.iter().map(|tree| (tree.depth + 1) * count(tree) * (width + 1)).max().unwrap_or(1);
            let groups = (PATH_BYTES / size_of::<Lanes>() / per_group).clamp(1, MOST_GROUPS);
            let groups = groups.min(table.rows().div_ceil(LANES * rayon::current_num_threads()).max(1));

            let per_row = table.width() * width;
            ensure_array::<f64>(table.rows(), per_row)?;
            let mut values = zeros(table.rows() * per_row);
            let per_thread = groups * (per_group + used.list.len() * (width + 3));
            ensure_room(per_thread * rayon::current_num_threads(), size_of::<Lanes>())?;
            values.par_chunks_mut(groups * LANES * per_row).with_max_len(1).enumerate().try_for_each(
                |(index, part)| {
                    let (first, rows) = (index * groups * LANES, part.len() / per_row);
                    let mut block = Block::new(self, &used, &table, first..first + rows);
                    for tree in &trees {
                        job.check()?;
                        fearless_simd::dispatch!(job.level, simd => block.add_tree(simd, tree, &points[&count(tree)]));
                    }
                    block.write(part);
                    job.advance(rows);
                    Ok::<_, Error>(())
                },
            )?;
            Ok(values)
        })
    }

    /// The mean prediction, or score, over each tree's training rows, from which [`Model::shap_values`] start.
    pub fn expected_value(&self, run: Run) -> Result<Vec<f64>> {
        let trees = run.execute(0, |_| self.explained_trees())?;
        if let Some(sum) = self.combiner().as_sum() {
            let mut scores = sum.base.clone();
            trees.iter().for_each(|tree| scores[tree.first_slot] += tree.mean[0]);
            return Ok(scores);
        }
        let mean = |slot: usize| trees.iter().map(|tree| tree.mean[slot]).sum::<f64>() / trees.len() as f64;
        Ok((0..self.profile.width()).map(|slot| mean(slot) + self.offset().get(slot).unwrap_or(&0.0)).collect())
    }

    /// The numbers that [`Model::shap_values`] has for each row and feature, and [`Model::expected_value`] in all.
    pub fn shap_width(&self) -> usize {
        self.combiner().as_sum().map_or(self.profile.width(), |sum| sum.base.len())
    }

    fn explained_trees(&self) -> Result<Vec<Explained<'_>>> {
        let (scores, divisor) = match self.combiner() {
            Combiner::Mean(_) | Combiner::Isolation(_) => (1, self.trees.len() as f64),
            Combiner::Sum(sum) => (sum.base.len(), 1.0),
            other @ (Combiner::WeightedVote(_) | Combiner::WeightedMedian(_)) => {
                let reason = other.why_not_mean().unwrap_or_default();
                let need = "SHAP values need a model that averages its trees or adds them up";
                return Err(Error::Incompatible(format!("{need}, but {reason}")));
            }
        };
        ensure_room(self.layout.nodes + self.trees.len() * self.profile.leaf_width(), 20)?;
        let explained = self.trees.par_iter().enumerate().map(|(index, tree)| {
            let (answers, weights) = (self.voting_answers(index), sum_up(tree, &tree.leaves.weights));
            let mut mean = vec![0.0; self.profile.leaf_width()];
            for (leaf, weight) in tree.leaves.weights.iter().enumerate() {
                answers.add_weighted(answers.code(leaf), weight / weights[0], &mut mean);
            }
            Explained { tree, answers, weights, mean, first_slot: index % scores, divisor, depth: tree.depth() }
        });
        Ok(explained.collect())
    }
}
