//! The words for the training rows in a node: how many, of which classes, and how mixed.

use silvan::Criterion;

use super::walk::Node;
use super::{TreeView, ranked};
use crate::spelling::{list, name, percent, rounded};

const MOST_CLASSES: usize = 4;
const WEIGHT_NOTE: &str = "Rows count by their weight, and a row that the tree drew twice counts twice.";
const CONSTRAINT_NOTE: &str = "The shares are what the nodes predict under a monotonic constraint, and not counts.";
const TUNING_NOTE: &str =
    "Tuning scales the predictions around the overall mean, so they may differ from a node's own.";

impl TreeView<'_> {
    /// What the impurities and gains measure. A boosted tree does not keep those that it was grown by, and isolation
    /// and survival trees have none.
    pub(super) fn criterion(&self) -> Option<Criterion> {
        (self.keeps_weights() && self.model.survival().is_none()).then(|| self.model.criterion())
    }

    fn keeps_weights(&self) -> bool {
        self.adds_to.is_none() && self.model.combiner().as_isolation().is_none()
    }

    fn is_weighted(&self, node: usize) -> bool {
        self.keeps_weights() && self.stats.weights[node] != f64::from(self.stats.rows[node])
    }

    /// The number of rows, their weight where that differs, and their class counts. A regression's inner node gives its
    /// value instead.
    pub(super) fn contents(&self, node: &Node) -> String {
        let count = self.stats.rows[node.id];
        let weight = self.is_weighted(node.id).then(|| format!(", weight {}", rounded(self.stats.weights[node.id], 4)));
        let rows = format!("{count} row{}{}", if count == 1 { "" } else { "s" }, weight.unwrap_or_default());
        let classes: Vec<String> = match self.class_counts(node.id) {
            Some(outputs) => {
                outputs.map(|(labels, counts)| by_class(labels, counts, |count| rounded(count, 4))).collect()
            }
            None => {
                self.outputs(node.id).filter_map(|(labels, shares)| Some(by_class(labels?, shares, percent))).collect()
            }
        };
        match classes.join(" | ") {
            classes if !classes.is_empty() => format!("{rows}; {classes}"),
            _ if node.feature.is_some() && self.model.survival().is_some() => format!("{rows}; {}", self.answer(node)),
            _ if node.feature.is_some() => format!("{rows}; value {}", self.answer(node)),
            _ => rows,
        }
    }

    /// Such as `Gini 0.48` or `entropy 0.971 bits`.
    pub(super) fn impurity(&self, node: &Node) -> Option<String> {
        let criterion = self.criterion()?;
        let unit = if criterion == Criterion::Entropy { format!(" {}", criterion.unit()) } else { String::new() };
        Some(format!("{} {}{unit}", criterion.impurity_name(), rounded(self.stats.impurities[node.id], 4)))
    }

    pub(super) fn notes_on_contents(&self) -> impl Iterator<Item = String> {
        let has_shares = self.counts.is_none() && self.outputs(0).any(|(labels, _)| labels.is_some());
        [
            (0..self.tree.nodes()).any(|node| self.is_weighted(node)).then_some(WEIGHT_NOTE),
            has_shares.then_some(CONSTRAINT_NOTE),
            self.model.tuning().is_some_and(|tuning| tuning.factor() != 1.0).then_some(TUNING_NOTE),
        ]
        .into_iter()
        .flatten()
        .map(String::from)
    }
}

fn by_class(labels: &[String], numbers: &[f64], spell: impl Fn(f64) -> String) -> String {
    let classes = ranked(numbers).into_iter();
    list(classes.map(|class| format!("{}: {}", name(&labels[class]), spell(numbers[class]))), MOST_CLASSES)
}
