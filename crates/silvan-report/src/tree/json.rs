//! A tree as nested JSON. The nesting is written here, since a serialiser would recurse on the tree's depth.

use std::io::{self, Write};

use serde_json::{Value, json};
use silvan::model::Rule;

use super::walk::{Node, Values};
use super::{TreeView, ranked};

impl TreeView<'_> {
    /// Writes the root as an object whose `children` are objects of the same kind. Names and numbers are exact.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut open: usize = 0;
        for node in self.nodes() {
            if open > node.depth {
                write!(out, "{},", "]}".repeat(open - node.depth))?;
            }
            let fields = self.fields(&node).to_string();
            let unclosed = fields.strip_suffix('}').unwrap_or(&fields);
            write!(out, "{}{unclosed},\"children\":[", if open > 0 { "\n" } else { "" })?;
            open = node.depth + 1;
        }
        writeln!(out, "{}", "]}".repeat(open))
    }

    fn fields(&self, node: &Node) -> Value {
        let feature = node.feature.map(|feature| self.feature(feature));
        let threshold = match self.tree.branching(node.id).map(|branching| branching.rule) {
            Some(Rule::Threshold { threshold, .. }) if feature.is_some_and(|f| f.levels().is_none()) => Some(threshold),
            _ => None,
        };
        let predictions = self.outputs(node.id).map(|(labels, numbers)| match labels {
            Some(labels) => json!(ranked(numbers).first().map(|&class| &labels[class])),
            None => json!(numbers[0]),
        });
        let shares = self.outputs(node.id).map(|(labels, shares)| match labels {
            Some(labels) => ranked(shares).into_iter().map(|class| (labels[class].clone(), shares[class])).collect(),
            None => Value::Null,
        });
        let mut fields = json!({
            "feature": feature.map(|feature| &feature.name),
            "threshold": threshold,
            "gain": feature.map(|_| self.stats.gain(node.id)),
            "rows": self.stats.rows[node.id],
            "weight": self.stats.weights[node.id],
            "impurity": self.stats.impurities[node.id],
            "prediction": one_or_all(predictions.collect()),
            "shares": one_or_all(shares.collect()),
            "cut": node.is_cut,
        });
        if let Some(branch) = &node.branch {
            fields["takes_missing"] = branch.takes_missing.into();
            if let (Values::Levels(codes), Some(levels)) = (&branch.values, self.feature(branch.feature).levels()) {
                fields["takes_unseen"] = branch.takes_unseen.into();
                fields["levels"] = codes.iter().map(|&code| levels[code as usize].as_str()).collect();
            }
        }
        fields
    }
}

/// Only a model of several targets has a list.
fn one_or_all(mut of_outputs: Vec<Value>) -> Value {
    if of_outputs.len() == 1 { of_outputs.remove(0) } else { of_outputs.into() }
}
