//! A tree whose splits are chosen, but whose leaves have no values yet.

use std::sync::Arc;

use super::Rules;
use super::leaf::{Cut, divide_bounds};
use crate::kernels::boosting::chunks::RightBins;
use crate::model::{Answers, Leaves, LevelOrder, Split, Tree};
use crate::prepare::binned::{BinnedColumn, Binning};

pub(crate) struct Sapling {
    seed: u64,
    /// In the order of growth. Split `i` has the nodes `2i + 1` and `2i + 2` as its children.
    pub(super) splits: Vec<Split>,
    /// The node of each split, and of each leaf.
    split_nodes: Vec<usize>,
    leaf_nodes: Vec<usize>,
    orders: Vec<(u32, LevelOrder)>,
    /// By number.
    pub leaves: Vec<LeafSums>,
}

/// Of a leaf's drawn rows, before any rounding to words.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LeafSums {
    pub gradient: f64,
    pub hessian: f64,
    pub weight: f64,
    pub rows: u32,
}

impl LeafSums {
    pub(super) fn add(&mut self, other: &Self) {
        self.gradient += other.gradient;
        self.hessian += other.hessian;
        self.weight += other.weight;
        self.rows += other.rows;
    }
}

impl Sapling {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            seed,
            splits: Vec::new(),
            split_nodes: Vec::new(),
            leaf_nodes: vec![0],
            orders: Vec::new(),
            leaves: Vec::new(),
        }
    }

    /// Notes the split of a leaf, and returns the bins that go right. `levels` begins with the column's order, if it has one.
    pub(super) fn split(&mut self, leaf: u16, cut: &Cut, column: &BinnedColumn, levels: &[u8]) -> RightBins {
        let (feature, bins) = (column.source.feature as u32, column.bins);
        let threshold = match &column.binning {
            _ if cut.bin + 1 == bins => f64::INFINITY,
            Binning::Edges(edges) => edges[cut.bin],
            Binning::Levels | Binning::Positions(_) => cut.bin as f64 + 0.5,
        };
        let first_child = 2 * self.splits.len() + 1;
        let split = Split::at_threshold(feature, threshold, cut.missing_left, first_child as u32);
        self.splits.push(split.reading(feature, column.source.part));
        self.split_nodes.push(std::mem::replace(&mut self.leaf_nodes[usize::from(leaf)], first_child));
        self.leaf_nodes.push(first_child + 1);

        if let Err(place) = self.orders.binary_search_by_key(&feature, |order| order.0) {
            let positions = match &column.binning {
                Binning::Edges(_) => None,
                Binning::Levels => Some(positions(&levels[..bins])),
                Binning::Positions(positions) => Some(positions.clone()),
            };
            self.orders.splice(place..place, positions.map(|positions| (feature, LevelOrder::Listed(positions))));
        }

        let end = bins + usize::from(!cut.missing_left);
        match column.binning {
            Binning::Levels => {
                RightBins::set(levels[cut.bin + 1..bins].iter().map(|&level| level.into()).chain(bins..end))
            }
            Binning::Edges(_) | Binning::Positions(_) => {
                RightBins::Range { first: cut.bin as u8 + 1, more: (end - cut.bin - 2) as u8 }
            }
        }
    }

    /// Bounds the values of the leaves so that every constrained split holds. The search did so for its own estimates,
    /// but these values are exact, and for some losses they are quantiles.
    pub fn make_monotonic(&self, values: &mut [f64], rules: &Rules) {
        if rules.monotonic.is_empty() {
            return;
        }
        // Each node's weighted sum of values, and its weight.
        let mut sums = vec![[0.0; 2]; self.nodes()];
        for ((&node, leaf), value) in self.leaf_nodes.iter().zip(&self.leaves).zip(&*values) {
            let weight = leaf.hessian.max(rules.min_hessian);
            sums[node] = [weight * value, weight];
        }
        for (index, &node) in self.split_nodes.iter().enumerate().rev() {
            sums[node] = [0, 1].map(|field| sums[2 * index + 1][field] + sums[2 * index + 2][field]);
        }
        let mut bounds = vec![[f64::NEG_INFINITY, f64::INFINITY]; self.nodes()];
        for (split, &node) in self.splits.iter().zip(&self.split_nodes) {
            let (first, own) = (split.first_child as usize, bounds[node]);
            let means = [sums[first], sums[first + 1]].map(|[sum, weight]| (sum / weight).clamp(own[0], own[1]));
            bounds[first..first + 2].copy_from_slice(&divide_bounds(own, means, rules.sign(split.feature())));
        }
        for (value, &node) in values.iter_mut().zip(&self.leaf_nodes) {
            *value = value.clamp(bounds[node][0], bounds[node][1]);
        }
    }

    fn nodes(&self) -> usize {
        2 * self.splits.len() + 1
    }

    /// The tree with these values of its leaves, renumbered in preorder. A weight of one stands for `weight_unit`.
    pub fn into_tree(self, values: &[f64], weight_unit: f64) -> Tree {
        let split_count = self.splits.len();
        // As `Tree::links`, by the order of growth.
        let mut links = vec![0; self.nodes()];
        self.split_nodes.iter().chain(&self.leaf_nodes).enumerate().for_each(|(link, &node)| links[node] = link);

        let (mut splits, mut split_places) = (Vec::with_capacity(split_count), Vec::with_capacity(split_count));
        // The old number of the node at each new place.
        let mut nodes = Vec::with_capacity(self.nodes());
        nodes.push(0);
        let mut pending = vec![0];
        while let Some(place) = pending.pop() {
            if let Some(split) = self.splits.get(links[nodes[place]]) {
                splits.push(split.with_first_child(nodes.len() as u32));
                split_places.push(place as u32);
                pending.extend([nodes.len() + 1, nodes.len()]);
                nodes.extend([split.first_child as usize, split.first_child as usize + 1]);
            }
        }
        let leaves: Vec<usize> = nodes.iter().filter_map(|&node| links[node].checked_sub(split_count)).collect();
        // A tree that drew no row still needs a weight.
        let weight = |&leaf: &usize| (self.leaves[leaf].weight * weight_unit).max(f64::MIN_POSITIVE);
        Tree {
            seed: self.seed,
            links: Tree::link(nodes.len(), split_places.into_iter()),
            splits,
            level_splits: Vec::new(),
            leaves: Leaves {
                weights: leaves.iter().map(weight).collect(),
                rows: leaves.iter().map(|&leaf| self.leaves[leaf].rows).collect(),
                answers: Answers::Values {
                    values: leaves.iter().map(|&leaf| values[leaf]).collect(),
                    impurities: Vec::new(),
                },
                targets: None,
                events: None,
            },
            orders: self.orders,
            features: None,
            recorded: None,
            tuning: None,
        }
    }
}

/// Each level's position, given the level at each position.
fn positions(levels: &[u8]) -> Arc<[u32]> {
    let mut positions = vec![0; levels.len()];
    levels.iter().zip(0..).for_each(|(&level, position)| positions[usize::from(level)] = position);
    positions.into()
}
