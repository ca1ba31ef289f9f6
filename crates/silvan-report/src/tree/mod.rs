//! One tree, made readable. `walk` finds what each node is, `caption` words it, and each format lays the words out.

mod addition;
mod caption;
mod contents;
mod dot;
mod json;
mod svg;
mod text;
mod walk;

use silvan::Model;
use silvan::data::Feature;
use silvan::model::{NodeStats, Tree};

pub use self::addition::AddsTo;
pub use self::svg::MAX_DRAWN_NODES;

/// A drawing of more levels of splits is too large to take in.
pub const USUAL_DRAWN_DEPTH: usize = 4;

/// One of a model's trees, to be written as rules, JSON, DOT or SVG. Trees of any depth can be written.
pub struct TreeView<'m> {
    model: &'m Model,
    tree: &'m Tree,
    stats: NodeStats,
    /// A prediction's row of numbers for each node, or in a boosted tree one addition.
    values: Vec<f64>,
    /// The weight of each class in each node, laid out like the values, if the tree keeps them.
    counts: Option<Vec<f64>>,
    /// The greatest magnitude among the values.
    greatest_value: f64,
    adds_to: Option<AddsTo<'m>>,
    depth: Option<usize>,
}

impl<'m> TreeView<'m> {
    /// The whole tree at an index, from 0.
    pub fn new(model: &'m Model, index: usize) -> silvan::Result<Self> {
        let tree = model.tree(index)?;
        let stats = model.node_stats(index)?;
        let values = model.node_values(index)?;
        let greatest_value = values.iter().fold(0.0, |most, value| value.abs().max(most));
        let counts = model.node_class_weights(index)?;
        Ok(Self { model, tree, stats, values, counts, greatest_value, adds_to: AddsTo::of(model, index), depth: None })
    }

    /// Leaves out the nodes that are more than `depth` splits below the root. A node that loses its children says so.
    #[must_use]
    pub fn cut_at(self, depth: impl Into<Option<usize>>) -> Self {
        Self { depth: depth.into(), ..self }
    }

    /// Cuts the tree at the greatest depth that leaves at most this many nodes, or else below the root.
    #[must_use]
    pub fn cut_to_fit(self, most_nodes: usize) -> Self {
        let mut level = vec![0];
        let mut nodes = 1;
        let mut depth = 0;
        loop {
            level = level.into_iter().flat_map(|node| self.tree.children(node)).collect();
            nodes += level.len();
            if level.is_empty() || nodes > most_nodes {
                return self.cut_at(depth);
            }
            depth += 1;
        }
    }

    fn feature(&self, index: usize) -> &'m Feature {
        &self.model.schema().features()[index]
    }

    /// For each output, its labels unless it is a regression, and its numbers at a node. An addition counts as a
    /// regression's value.
    fn outputs(&self, node: usize) -> impl Iterator<Item = (Option<&'m [String]>, &[f64])> {
        self.outputs_in(&self.values, node)
    }

    /// Like [`Self::outputs`], with the weight of each class in place of its share.
    fn class_counts(&self, node: usize) -> Option<impl Iterator<Item = (&'m [String], &[f64])>> {
        let outputs = self.outputs_in(self.counts.as_ref()?, node);
        Some(outputs.filter_map(|(labels, counts)| Some((labels?, counts))))
    }

    fn outputs_in<'n>(&self, all: &'n [f64], node: usize) -> impl Iterator<Item = (Option<&'m [String]>, &'n [f64])> {
        let mut rest = &all[node * (all.len() / self.tree.nodes())..];
        self.model.outputs().iter().map(move |output| {
            let labels = output.classes.as_ref().filter(|_| self.adds_to.is_none()).map(|classes| classes.labels());
            let numbers;
            (numbers, rest) = rest.split_at(labels.map_or(1, <[String]>::len));
            (labels, numbers)
        })
    }
}

/// The classes that have a share, the greatest first; a tie goes to the first class, as in a prediction.
fn ranked(shares: &[f64]) -> Vec<usize> {
    let mut classes: Vec<usize> = (0..shares.len()).filter(|&class| shares[class] > 0.0).collect();
    classes.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
    classes
}
