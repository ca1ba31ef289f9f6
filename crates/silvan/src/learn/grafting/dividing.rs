//! Makes a top from a tree that was grown on the sample.
//!
//! The tree's splits are followed until the sample's rows fit a lot. A leaf may be pure in the sample, and still have
//! too many rows in the table. It is then halved without regard to the target.

use super::ties::{for_each_stored, row_key, value_key};
use crate::Result;
use crate::data::Table;
use crate::model::{Answers, ClassShares, Leaves, Split, Tree};
use crate::prepare::threshold::midway;
use crate::run::Job;
use crate::sample::Random;

/// The features that are tried for halving a node.
const TRIES: usize = 3;

pub(super) struct Divider<'d> {
    /// The sample, aligned.
    pub table: &'d Table<'d>,
    /// The memory that each of its rows stands for, in rows of the usual size.
    pub sizes: &'d [f64],
    /// The greatest size of a region.
    pub limit: f64,
    pub max_depth: usize,
    pub job: &'d Job,
}

/// A leaf of a top.
pub(super) struct Cell {
    pub depth: usize,
    pub size: f64,
}

struct Pending {
    node: usize,
    /// The same node in the grown tree, unless that ended above it.
    source: Option<usize>,
    depth: usize,
    rows: Vec<usize>,
}

impl Divider<'_> {
    /// The top, and its leaves in order. `grown` has an order for every categorical feature. The top's answers mean
    /// nothing.
    pub fn divide(&self, grown: &Tree, width: usize) -> Result<(Tree, Vec<Cell>)> {
        let mut random = Random::new(grown.seed);
        let mut pending = vec![Pending { node: 0, source: Some(0), depth: 0, rows: (0..self.sizes.len()).collect() }];
        let (mut splits, mut split_nodes, mut cells) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(Pending { node, source, depth, rows }) = pending.pop() {
            self.job.check()?;
            let size = rows.iter().map(|&row| self.sizes[row]).sum();
            let followed = source.and_then(|source| grown.splits.get(grown.links[source] as usize).copied());
            let is_due = size > self.limit && depth < self.max_depth;
            let Some(split) = is_due.then(|| followed.or_else(|| self.halve(grown, &rows, &mut random))).flatten()
            else {
                cells.push((node, Cell { depth, size }));
                continue;
            };
            let first_child = 2 * splits.len() + 1;
            let split = split.with_first_child(first_child as u32);
            let goes_left = |&row: &usize| split.child(self.position(grown, row, split.feature())) == first_child;
            let (left, right) = rows.into_iter().partition(goes_left);
            for (side, rows) in [(1, right), (0, left)] {
                let source = followed.map(|followed| followed.first_child as usize + side);
                pending.push(Pending { node: first_child + side, source, depth: depth + 1, rows });
            }
            splits.push(split);
            split_nodes.push(node as u32);
        }
        cells.sort_by_key(|cell| cell.0);
        let top = Tree {
            links: Tree::link(splits.len() + cells.len(), split_nodes.into_iter()),
            splits,
            leaves: blank_leaves(&grown.leaves.answers, cells.len(), width),
            ..grown.clone()
        };
        Ok((top, cells.into_iter().map(|cell| cell.1).collect()))
    }

    fn position(&self, tree: &Tree, row: usize, feature: usize) -> f64 {
        tree.position(feature, self.table.cell(row, feature))
    }

    /// The most even of a few splits, unless all rows are equal.
    fn halve(&self, tree: &Tree, rows: &[usize], random: &mut Random) -> Option<Split> {
        let tried = (0..TRIES).filter_map(|_| self.halve_by(tree, rows, self.varying_feature(rows, random)?));
        tried.max_by_key(|&(smaller_side, _)| smaller_side).map(|(_, split)| split)
    }

    /// One in which two random rows differ.
    fn varying_feature(&self, rows: &[usize], random: &mut Random) -> Option<usize> {
        let (first, start) = (rows[random.below(rows.len())], random.below(rows.len()));
        let key = row_key(self.table, first);
        let second = *rows[start..].iter().chain(&rows[..start]).find(|&&row| row_key(self.table, row) != key)?;
        let mut features = Vec::new();
        for (row, other) in [(first, second), (second, first)] {
            for_each_stored(self.table, row, |feature, value| {
                features.extend((value_key(value) != value_key(self.table.cell(other, feature))).then_some(feature));
            });
        }
        features.get(random.below(features.len())).copied()
    }

    /// The split nearest to the median, with the rows on its smaller side. Missing values go right.
    fn halve_by(&self, tree: &Tree, rows: &[usize], feature: usize) -> Option<(usize, Split)> {
        // `min` turns NaN into infinity.
        let mut values: Vec<_> = rows.iter().map(|&row| self.position(tree, row, feature).min(f64::INFINITY)).collect();
        values.sort_unstable_by(f64::total_cmp);
        let median = values[values.len() / 2];
        let ends = [values.partition_point(|&value| value < median), values.partition_point(|&value| value <= median)];
        let (smaller_side, end) = ends.map(|end| (end.min(values.len() - end), end)).into_iter().max()?;
        let (below, above) = (values[end.checked_sub(1)?], *values.get(end)?);
        let threshold = if above.is_finite() { midway(below, above) } else { above };
        Some((smaller_side, Split::at_threshold(feature as u32, threshold, false, 0)))
    }
}

fn blank_leaves(like: &Answers, count: usize, width: usize) -> Leaves {
    let answers = match like {
        Answers::Values { .. } => Answers::Values { values: vec![0.0; count * width], impurities: Vec::new() },
        Answers::Classes(_) => {
            let mut shares = ClassShares::new(width, count);
            shares.codes.resize(count, 0);
            Answers::Classes(shares)
        }
    };
    Leaves { weights: vec![1.0; count], rows: vec![1; count], answers, targets: None, events: None }
}
