//! The distinct orders in which a model's trees line up the levels of each categorical feature.

use std::collections::{BTreeSet, HashMap};

use silvan::model::{Rule, Tree};
use silvan::{Model, Result};

use crate::proto::MOST_BYTES;
use crate::too_large;

pub struct Orders<'m> {
    /// For each feature, a tree that has each of its orders.
    owners: Vec<Vec<&'m Tree>>,
    /// For each tree, the categorical features that it splits by threshold, rising, and the number of its order of each.
    of_trees: Vec<Vec<(usize, usize)>>,
}

impl<'m> Orders<'m> {
    pub fn of(model: &'m Model) -> Result<Self> {
        let features = model.schema().features();
        let mut owners = vec![Vec::new(); features.len()];
        let mut of_trees = Vec::new();
        // Looking at the address first spares reading a long shared list for each tree.
        let mut by_address = HashMap::new();
        let mut by_contents = HashMap::new();
        for tree in model.trees() {
            let splits = (0..tree.nodes()).filter_map(|node| tree.branching(node));
            let ordered =
                splits.filter(|split| matches!(split.rule, Rule::Threshold { .. })).map(|split| split.feature);
            let ordered: BTreeSet<usize> = ordered.filter(|&feature| features[feature].levels().is_some()).collect();
            let number = |feature: usize| {
                let mut add = || {
                    owners[feature].push(tree);
                    owners[feature].len() - 1
                };
                let Some(positions) = tree.listed_positions(feature) else { return (feature, add()) };
                let of_contents = || *by_contents.entry((feature, positions)).or_insert_with(add);
                (feature, *by_address.entry((feature, positions.as_ptr())).or_insert_with(of_contents))
            };
            of_trees.push(ordered.into_iter().map(number).collect());
        }
        let cells =
            features.iter().zip(&owners).map(|(feature, owners)| feature.levels().map_or(0, <[_]>::len) * owners.len());
        if cells.sum::<usize>() > MOST_BYTES / size_of::<f32>() {
            Err(too_large())
        } else {
            Ok(Self { owners, of_trees })
        }
    }

    pub fn count(&self, feature: usize) -> usize {
        self.owners[feature].len()
    }

    /// The features that a tree orders, each with the number of its order.
    pub fn of_tree(&self, tree: usize) -> &[(usize, usize)] {
        &self.of_trees[tree]
    }

    /// The position of a level's code in an order; NaN for a missing value.
    pub fn position(&self, feature: usize, order: usize, code: Option<u32>) -> f32 {
        self.owners[feature][order].position(feature, code.map_or(f64::NAN, f64::from)) as f32
    }
}
