//! Builds a model from trees that another library grew.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Answers, ClassShares, Combiner, Decision, Leaves, Model, Profile, Recorded, Split, Tree};
use crate::criterion::Criterion;
use crate::data::{Output, Schema, last_rounding_within};
use crate::error::{ensure_data, within_limit};
use crate::limits::{MAX_ROWS, MAX_TARGET, MAX_TREES};
use crate::memory::ensure_room;
use crate::settings::{Algorithm, Base, Record, Vote};
use crate::{Result, Run};

/// A binary tree over numeric features, as arrays with an entry for each node. The root is node 0.
#[derive(Clone, Copy, Debug)]
pub struct ForeignTree<'a> {
    /// What tells this tree from an equal one in a [merge](Model::merge).
    pub seed: u64,
    /// The left and the right children; negative for a leaf.
    pub children: [&'a [i64]; 2],
    /// The feature that a split reads.
    pub features: &'a [i64],
    /// Values up to the threshold go left.
    pub thresholds: &'a [f64],
    /// Whether missing values go left.
    pub missing_left: &'a [bool],
    /// The distinct training rows.
    pub rows: &'a [i64],
    /// Their weight, which is positive in a leaf.
    pub weights: &'a [f64],
    /// Their impurity.
    pub impurities: &'a [f64],
    /// A row for each node, laid out as in [`Predictions`](crate::Predictions).
    pub values: &'a [f64],
}

/// An ensemble that averages its trees, or a single tree, from another library.
#[derive(Clone, Debug)]
pub struct ForeignModel<'a> {
    /// The features, which are all numeric.
    pub schema: Schema,
    /// What it predicts.
    pub outputs: Vec<Output>,
    /// What grew it; not AdaBoost.
    pub algorithm: Algorithm,
    /// What its splits reduce.
    pub criterion: Criterion,
    /// Whether the library rounds a value to the nearest float32 before it compares it, as scikit-learn does. The
    /// thresholds are then moved so that every float64 goes the same way without that.
    pub rounds_to_float32: bool,
    /// At least one.
    pub trees: Vec<ForeignTree<'a>>,
}

impl ForeignModel<'_> {
    /// The model that gives the same predictions. It has no out-of-bag results.
    pub fn import(&self, run: Run) -> Result<Model> {
        let Self { algorithm, criterion, .. } = *self;
        let (schema, outputs) = (self.schema.clone(), self.outputs.clone());
        within_limit(self.trees.len(), MAX_TREES, "trees")?;
        ensure_data!(!self.trees.is_empty() && !outputs.is_empty(), "a model needs a tree and an output");
        let averages =
            matches!(algorithm, Algorithm::Forest | Algorithm::ExtraTrees | Algorithm::Bagging | Algorithm::Tree);
        ensure_data!(averages, "boosted trees cannot be imported");
        ensure_data!(criterion != Criterion::LogRank, "survival trees cannot be imported");
        ensure_data!(!schema.has_levels(), "categories cannot be imported");
        let suits = |output: &Output| output.classes.is_some() == criterion.is_for_classes();
        ensure_data!(outputs.iter().all(suits), "the criterion does not suit the outputs");
        let profile = Profile {
            schema,
            outputs,
            algorithm,
            base: Base::Cart,
            criterion,
            combiner: Combiner::Mean(Vote::Soft),
            decision: Decision::default(),
            settings: Record::default(),
            survival: None,
        };
        let nodes = self.trees.iter().map(|tree| tree.features.len()).sum();
        ensure_room(nodes, size_of::<Split>() + (4 + profile.width()) * size_of::<f64>())?;
        run.execute(0, |_| {
            let trees = self.trees.par_iter().map(|tree| tree.import(&profile, self.rounds_to_float32).map(Arc::new));
            let trees = trees.collect::<Result<_>>()?;
            Model::new(Arc::new(profile), trees, None)
        })
    }
}

impl ForeignTree<'_> {
    fn import(&self, profile: &Profile, rounds_to_float32: bool) -> Result<Tree> {
        let (nodes, width) = (self.features.len(), profile.width());
        let [left, right] = self.children;
        let lengths = [left.len(), right.len(), self.thresholds.len(), self.missing_left.len(), self.rows.len()];
        let are_equal = lengths.into_iter().chain([self.weights.len(), self.impurities.len()]).all(|len| len == nodes);
        ensure_data!(nodes > 0 && are_equal && self.values.len() == nodes * width, "a tree's arrays differ in length");
        within_limit(nodes, i32::MAX as usize, "nodes in a tree")?;

        // For each of our nodes, its number in the arrays.
        let (mut sources, mut is_reached) = (vec![0], vec![false; nodes]);
        let (mut pending, mut splits, mut split_nodes) = (vec![0], Vec::new(), Vec::new());
        while let Some(node) = pending.pop() {
            let source = sources[node as usize];
            let is_new = is_reached.get_mut(source).is_some_and(|reached| !std::mem::replace(reached, true));
            ensure_data!(is_new, "a tree's children do not form a tree");
            if left[source] < 0 {
                continue;
            }
            let (feature, threshold, first_child) =
                (self.features[source], self.thresholds[source], sources.len() as u32);
            let is_feature = (0..profile.schema.width() as i64).contains(&feature);
            ensure_data!(is_feature && !threshold.is_nan(), "the split in node {source} of a tree is malformed");
            let threshold = if rounds_to_float32 { last_rounding_within(threshold) } else { threshold };
            splits.push(Split::at_threshold(feature as u32, threshold + 0.0, self.missing_left[source], first_child));
            split_nodes.push(node);
            sources.extend([left[source] as usize, right[source] as usize]);
            pending.extend([first_child + 1, first_child]);
        }

        let leaves: Vec<usize> = sources.iter().copied().filter(|&source| left[source] < 0).collect();
        let recorded = (!profile.criterion.follows_from_leaves()).then(|| Recorded {
            impurities: sources.iter().map(|&source| self.impurities[source]).collect(),
            values: sources.iter().flat_map(|&source| self.answer(source, width)).copied().collect(),
        });
        Ok(Tree {
            seed: self.seed,
            links: Tree::link(sources.len(), split_nodes.into_iter()),
            splits,
            level_splits: Vec::new(),
            leaves: self.leaves(&leaves, profile)?,
            orders: Vec::new(),
            features: None,
            recorded,
            tuning: None,
        })
    }

    fn answer(&self, node: usize, width: usize) -> &[f64] {
        &self.values[node * width..][..width]
    }

    fn leaves(&self, nodes: &[usize], profile: &Profile) -> Result<Leaves> {
        let weights: Vec<f64> = nodes.iter().map(|&node| self.weights[node]).collect();
        let weights_fit = weights.iter().all(|&weight| weight > 0.0) && weights.iter().sum::<f64>().is_finite();
        ensure_data!(weights_fit, "a leaf's weight is not positive and finite");
        let rows: Vec<u32> = nodes.iter().map(|&node| self.rows[node].try_into().unwrap_or(u32::MAX)).collect();
        within_limit(rows.iter().map(|&rows| rows as usize).sum(), MAX_ROWS, "rows")?;

        let answers = nodes.iter().map(|&node| self.answer(node, profile.width()));
        let answers = if profile.outputs[0].classes.is_some() {
            Answers::Classes(class_shares(answers, profile)?)
        } else {
            let values: Vec<f64> = answers.flatten().copied().collect();
            ensure_data!(values.iter().all(|value| value.abs() <= MAX_TARGET), "a leaf's value is out of range");
            let mut impurities: Vec<f64> = nodes.iter().map(|&node| self.impurities[node].max(0.0)).collect();
            impurities.truncate(impurities.iter().rposition(|&impurity| impurity > 0.0).map_or(0, |last| last + 1));
            Answers::Values { values, impurities }
        };
        Ok(Leaves { weights, rows, answers, targets: None, events: None })
    }
}

fn class_shares<'a>(answers: impl ExactSizeIterator<Item = &'a [f64]>, profile: &Profile) -> Result<ClassShares> {
    /// How far rounding may have taken a share past 0 or 1, or their sum from 1.
    const SLACK: f64 = 1e-6;
    let (mut leaves, mut shares) = (ClassShares::new(profile.width(), answers.len()), Vec::new());
    for answer in answers {
        let mut rest = answer;
        let are_shares = profile.outputs.iter().filter_map(|output| rest.split_off(..output.width())).all(|shares| {
            shares.iter().all(|&share| share > -SLACK) && (shares.iter().sum::<f64>() - 1.0).abs() < SLACK
        });
        ensure_data!(are_shares, "a leaf's shares of the classes are negative or do not add up to 1");
        shares.clear();
        shares.extend((0..).zip(answer).filter(|(_, share)| **share > 0.0).map(|(slot, share)| (slot, share.min(1.0))));
        leaves.push(&shares);
    }
    Ok(leaves)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Table, Target};

    const STUMP: ForeignTree = ForeignTree {
        seed: 0,
        children: [&[2, -1, -1], &[1, -1, -1]],
        features: &[0, -2, -2],
        thresholds: &[0.5, -2.0, -2.0],
        missing_left: &[true, false, false],
        rows: &[2, 1, 1],
        weights: &[2.0, 1.0, 1.0],
        impurities: &[1.0, 0.0, 0.0],
        values: &[2.0, 3.0, 1.0],
    };

    fn import(tree: ForeignTree) -> Result<Model> {
        let foreign = ForeignModel {
            schema: Schema::of(&Table::from_rows(vec![0.0], 1)?),
            outputs: vec![Target::values(vec![0.0])?.output().clone()],
            algorithm: Algorithm::Tree,
            criterion: Criterion::SquaredError,
            rounds_to_float32: false,
            trees: vec![tree],
        };
        foreign.import(Run::new())
    }

    #[test]
    fn nodes_may_come_in_any_order() {
        let model = import(STUMP).unwrap();
        let table = Table::from_rows(vec![0.5, 0.6, f64::NAN], 1).unwrap();
        assert_eq!(model.predict(&table, Run::new()).unwrap().values(), [1.0, 3.0, 1.0]);
        assert_eq!(Model::from_bytes(&model.to_bytes(Run::new()).unwrap(), Run::new()).unwrap(), model);
    }

    #[test]
    fn arrays_that_are_no_tree_are_refused() {
        let broken = [
            ForeignTree { children: [&[0, -1, -1], &[1, -1, -1]], ..STUMP },
            ForeignTree { children: [&[2, -1, -1], &[-1, -1, -1]], ..STUMP },
            ForeignTree { features: &[1, -2, -2], ..STUMP },
            ForeignTree { weights: &[1.0, 1.0, 0.0], ..STUMP },
            ForeignTree { rows: &[2, 1, -1], ..STUMP },
            ForeignTree { values: &[0.0, 0.0, f64::NAN], ..STUMP },
            ForeignTree { values: &[0.0], ..STUMP },
        ];
        broken.into_iter().for_each(|tree| assert!(import(tree).is_err(), "{tree:?}"));
    }
}
