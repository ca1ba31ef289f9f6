//! Minimal cost-complexity pruning: the order in which a tree's branches stop being worth their leaves.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::stats::sum_up;
use super::{Model, NodeStats, Tree};
use crate::{Error, Result};

/// One tree in a pruning path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PruningStep {
    /// The least [`ccp_alpha`](crate::Settings::ccp_alpha) that prunes this far.
    pub alpha: f64,
    /// The mean impurity of the leaves that remain, by weight.
    pub impurity: f64,
}

/// The splits that turn into leaves as the price of a leaf rises, until only the root is left.
pub(crate) fn weakest_links(tree: &Tree, stats: &NodeStats) -> Vec<(usize, PruningStep)> {
    let risk = |node: usize| stats.weights[node] / stats.weights[0] * stats.impurities[node];
    let (mut parents, mut savings) = (vec![0; tree.nodes()], vec![0.0; tree.nodes()]);
    for node in (0..tree.nodes()).rev() {
        parents[tree.children(node)].fill(node);
        let below: f64 = savings[tree.children(node)].iter().sum();
        savings[node] = below + stats.weights[node] / stats.weights[0] * stats.gain(node);
    }
    let mut leaves = sum_up(tree, &vec![1usize; tree.leaves()]);
    // The bits of floats that are not negative sort like the floats.
    let price = |saving: f64, leaves: usize| (saving.max(0.0) / (leaves - 1) as f64).abs().to_bits();
    let splits = (0..tree.nodes()).filter(|&node| leaves[node] > 1);
    let mut queue: BinaryHeap<_> = splits.map(|node| Reverse((price(savings[node], leaves[node]), node))).collect();
    let (mut steps, mut alpha) = (Vec::new(), 0.0f64);
    while let Some(Reverse((queued, node))) = queue.pop() {
        if leaves[node] == 1 {
            continue;
        }
        // Pruning below a node only ever raises its price, so stale entries can wait until they come up.
        let current = price(savings[node], leaves[node]);
        if current > queued {
            queue.push(Reverse((current, node)));
            continue;
        }
        let (saving, removed, mut ancestor) = (std::mem::take(&mut savings[node]), leaves[node] - 1, node);
        while ancestor != 0 {
            ancestor = parents[ancestor];
            savings[ancestor] -= saving;
            leaves[ancestor] -= removed;
        }
        let mut pending = vec![node];
        while let Some(below) = pending.pop() {
            leaves[below] = 1;
            pending.extend(tree.children(below).filter(|&child| leaves[child] > 1));
        }
        alpha = alpha.max(f64::from_bits(current));
        steps.push((node, PruningStep { alpha, impurity: (risk(0) - savings[0]).max(0.0) }));
    }
    steps
}

impl Model {
    /// The trees that pruning passes through, from the whole of a tree, at an alpha of zero, to its root.
    pub fn pruning_path(&self, tree: usize) -> Result<Vec<PruningStep>> {
        self.refuse_sum("pruned")?;
        if self.survival().is_some() {
            let reason = "survival trees cannot be pruned, because log-rank splits reduce no impurity";
            return Err(Error::Incompatible(reason.into()));
        }
        self.refuse_random_splits("pruning path")?;
        let (stats, tree) = (self.node_stats(tree)?, self.tree(tree)?);
        let leaves = (0..tree.nodes()).filter(|&node| tree.children(node).is_empty());
        let impurity = leaves.map(|leaf| stats.weights[leaf] / stats.weights[0] * stats.impurities[leaf]).sum();
        let steps = weakest_links(tree, &stats).into_iter().map(|(_, step)| step);
        Ok(std::iter::once(PruningStep { alpha: 0.0, impurity }).chain(steps).collect())
    }
}
