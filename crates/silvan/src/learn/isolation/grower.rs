//! Grows one isolation tree from its sample.

use std::ops::Range;

use super::columns::View;
use super::cut::{Choice, Cut, choose};
use crate::model::{Answers, Leaves, Split, Tree, rounded_path_length, usual_path_length};
use crate::sample::{Purpose, Random, mix};

/// The weight of the leaf beyond a fence, which has no rows. Every leaf needs some.
const EMPTY_WEIGHT: f64 = 1.0 / (1 << 30) as f64;
/// The usual path lengths of up to so many rows are worked out once.
const TABULATED_ROWS: usize = 256;

pub(super) struct Grower {
    max_depth: usize,
    /// Multiplies each path length.
    scale: f64,
    usual_lengths: Vec<f64>,
}

/// A node that is still to be split.
struct Pending {
    node: u32,
    rows: Range<usize>,
    /// Fences do not count.
    depth: usize,
    key: u64,
}

struct Leaf {
    node: u32,
    rows: usize,
    weight: f64,
    path_length: f64,
}

/// A tree so far.
#[derive(Default)]
struct Draft {
    splits: Vec<Split>,
    split_nodes: Vec<u32>,
    leaves: Vec<Leaf>,
}

impl Grower {
    pub fn new(max_depth: usize, scale: f64) -> Self {
        Self { max_depth, scale, usual_lengths: (0..=TABULATED_ROWS).map(usual_path_length).collect() }
    }

    /// The `sample` is sorted. As in scikit-learn, a row that was drawn twice counts once in a path length.
    pub fn grow(&self, view: View, sample: &[u32], seed: u64) -> Tree {
        let mut rows = sample.to_vec();
        rows.dedup();
        let has_repeats = rows.len() < sample.len();
        let draws = |&row: &u32| sample.partition_point(|&at| at <= row) - sample.partition_point(|&at| at < row);
        let mut values = vec![0.0; rows.len()];
        let mut spare = vec![0; rows.len()];
        let mut draft = Draft::default();
        let mut pending = vec![Pending { node: 0, rows: 0..rows.len(), depth: 0, key: Purpose::Root.key(seed) }];
        while let Some(Pending { mut node, rows: span, depth, key }) = pending.pop() {
            let own = &mut rows[span.clone()];
            let values = &mut values[..own.len()];
            let may_split = own.len() > 1 && depth < self.max_depth;
            let Choice { fence, cut } =
                if may_split { choose(&view, own, values, &mut Random::new(key)) } else { Choice::default() };
            if let Some(fence) = fence {
                node = draft.split(node, fence);
                let path_length = self.path_length(depth + 1, 0);
                draft.leaves.push(Leaf { node: node + 1, rows: 0, weight: EMPTY_WEIGHT, path_length });
            }
            let Some(cut) = cut else {
                let weight = if has_repeats { own.iter().map(draws).sum() } else { own.len() } as f64;
                // The one row of a tree of one row is not strange for being alone.
                let path_length = self.path_length(depth, if sample.len() == 1 { 2 } else { own.len() });
                draft.leaves.push(Leaf { node, rows: own.len(), weight, path_length });
                continue;
            };
            let first_child = draft.split(node, cut);
            let middle = span.start + partition(own, values, cut, &mut spare);
            for (side, rows) in [(1, middle..span.end), (0, span.start..middle)] {
                pending.push(Pending { node: first_child + side, rows, depth: depth + 1, key: mix(key, side.into()) });
            }
        }
        draft.into_tree(view, seed)
    }

    fn path_length(&self, depth: usize, rows: usize) -> f64 {
        let remaining = self.usual_lengths.get(rows).copied().unwrap_or_else(|| usual_path_length(rows));
        rounded_path_length(self.scale * (depth as f64 + remaining))
    }
}

/// Moves the rows that go left to the front, and returns their number. Both sides keep their order.
fn partition(rows: &mut [u32], values: &[f64], cut: Cut, spare: &mut [u32]) -> usize {
    let mut left = 0;
    for (place, &value) in values.iter().enumerate() {
        // Writing to both sides needs no branch.
        let row = rows[place];
        rows[left] = row;
        spare[place - left] = row;
        left += usize::from((value <= cut.threshold) | (value.is_nan() & cut.missing_left));
    }
    rows[left..].copy_from_slice(&spare[..values.len() - left]);
    left
}

impl Draft {
    fn nodes(&self) -> usize {
        2 * self.splits.len() + 1
    }

    /// Returns the number of the first child.
    fn split(&mut self, node: u32, Cut { feature, part, threshold, missing_left }: Cut) -> u32 {
        let first_child = self.nodes() as u32;
        let split = Split::at_threshold(feature as u32, threshold, missing_left, first_child);
        self.splits.push(split.reading(feature as u32, part));
        self.split_nodes.push(node);
        first_child
    }

    fn into_tree(mut self, view: View, seed: u64) -> Tree {
        self.leaves.sort_unstable_by_key(|leaf| leaf.node);
        let order = |split: &Split| Some((split.feature() as u32, view.order(split.feature())?));
        let mut orders = Vec::from_iter(self.splits.iter().filter_map(order));
        orders.sort_unstable_by_key(|order| order.0);
        orders.dedup_by_key(|order| order.0);
        let values = self.leaves.iter().map(|leaf| leaf.path_length).collect();
        Tree {
            seed,
            links: Tree::link(self.nodes(), self.split_nodes.into_iter()),
            splits: self.splits,
            level_splits: Vec::new(),
            leaves: Leaves {
                weights: self.leaves.iter().map(|leaf| leaf.weight).collect(),
                rows: self.leaves.iter().map(|leaf| leaf.rows as u32).collect(),
                answers: Answers::Values { values, impurities: Vec::new() },
                targets: None,
                events: None,
            },
            orders: orders.into_iter().map(|(feature, order)| (feature, order.clone())).collect(),
            features: view.drawn,
            recorded: None,
            tuning: None,
        }
    }
}
