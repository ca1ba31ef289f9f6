//! Lets a sparse row skip the long path that a row of zeros takes down a tree, its *zero path*.
//!
//! A tree of a very sparse table parts a few rows from the rest at each split, so that path can have thousands of them.
//! A row can leave it only at a split on one of the row's stored values, and those splits are listed by feature.

use std::iter::successors;
use std::sync::Arc;

use super::Tree;
use super::tree::Split;

/// A path is skipped if the average training row passed so many of its splits.
const FEWEST_STEPS: f64 = 32.0;

/// A split on a zero path.
#[derive(Clone, Copy)]
struct Exit {
    split: Split,
    tree: u32,
    node: u32,
}

pub(crate) struct ZeroPaths {
    /// For each tree, the leaf of its zero path, or its root if that path is not worth skipping.
    ends: Vec<u32>,
    /// Sorted by feature.
    exits: Vec<Exit>,
    /// Where the exits of each feature begin, and where the last end. It stops at the last feature that has any.
    firsts: Vec<u32>,
}

impl ZeroPaths {
    /// `None` if no path is worth skipping. No tree may split by level.
    pub fn new(trees: &[Arc<Tree>]) -> Option<Self> {
        let mut exits = Vec::new();
        let mut ends = vec![0; trees.len()];
        for (index, tree) in trees.iter().enumerate() {
            let split_at = |node: usize| tree.splits.get(tree.links[node] as usize).copied();
            let path = Vec::from_iter(successors(Some(0), |&node| Some(split_at(node)?.child(0.0))));
            if path.len() as f64 > FEWEST_STEPS && mean_steps(tree, &path) >= FEWEST_STEPS {
                let exit = |&node: &usize| Some(Exit { split: split_at(node)?, tree: index as u32, node: node as u32 });
                exits.extend(path.iter().filter_map(exit));
                ends[index] = path[path.len() - 1] as u32;
            }
        }
        exits.sort_by_key(|exit| exit.split.feature());
        u32::try_from(exits.len()).ok()?;
        let mut firsts = vec![0; exits.last()?.split.feature() + 2];
        exits.iter().for_each(|exit| firsts[exit.split.feature() + 1] += 1);
        (1..firsts.len()).for_each(|feature| firsts[feature] += firsts[feature - 1]);
        Some(Self { ends, exits, firsts })
    }

    /// For each tree, a node that a row with these stored features and values reaches.
    #[inline(always)]
    pub fn starts(&self, row: impl Iterator<Item = (usize, f64)>, starts: &mut Vec<u32>) {
        starts.clone_from(&self.ends);
        for (feature, value) in row {
            let Some(&[first, end]) = self.firsts.get(feature..feature + 2) else { continue };
            for &Exit { split, tree, node } in &self.exits[first as usize..end as usize] {
                // Children have higher numbers than their parents, so the least node is the first on the path.
                let node = if split.child(value) == split.child(0.0) { u32::MAX } else { node };
                starts[tree as usize] = starts[tree as usize].min(node);
            }
        }
    }
}

/// How many splits of a path from the root the average training row passed.
fn mean_steps(tree: &Tree, path: &[usize]) -> f64 {
    let mut weights = vec![0.0; tree.nodes()];
    for node in (0..tree.nodes()).rev() {
        let children = tree.children(node);
        weights[node] = if children.is_empty() {
            tree.leaves.weights[tree.leaf_index(node)]
        } else {
            weights[children].iter().sum()
        };
    }
    path[..path.len() - 1].iter().map(|&node| weights[node]).sum::<f64>() / weights[0]
}
