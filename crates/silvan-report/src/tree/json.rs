//! A tree as nested JSON. The nesting is written here, since a serialiser would recurse on the tree's depth.

use std::io::{self, Write};

use serde_json::{Value, json};
use silvan::Criterion;
use silvan::model::Rule;
use silvan::settings::Named;

use super::walk::{LevelSet, Node, Values};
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
        let shares =
            self.outputs(node.id).map(|(labels, shares)| labels.map_or(Value::Null, |labels| by_label(labels, shares)));
        let counts = self
            .class_counts(node.id)
            .map(|outputs| one_or_all(outputs.map(|(labels, counts)| by_label(labels, counts)).collect()));
        let has_impurity = self.model.survival().is_none();
        let mut fields = json!({
            "feature": feature.map(|feature| &feature.name),
            "threshold": threshold,
            "gain": feature.filter(|_| has_impurity).map(|_| self.stats.gain(node.id)),
            "rows": self.stats.rows[node.id],
            "weight": self.stats.weights[node.id],
            "impurity": has_impurity.then(|| self.stats.impurities[node.id]),
            "prediction": one_or_all(predictions.collect()),
            "shares": one_or_all(shares.collect()),
            "counts": counts,
            "cut": node.is_cut,
        });
        if let Some(part) = self.tree.branching(node.id).and_then(|branching| branching.part) {
            fields["part"] = part.name().into();
            fields["up_to"] = threshold.map(|threshold| part.spell(threshold)).into();
        }
        let Some(branch) = &node.branch else {
            let order = |(&feature, set): (&usize, &LevelSet)| (&self.feature(feature).name, self.names(feature, set));
            fields["level_orders"] = self.long_orders().iter().map(order).collect();
            fields["gain_unit"] = self.criterion().map(Criterion::unit).into();
            if let Some(adds_to) = self.adds_to {
                fields["adds_to"] = json!({ "scale": adds_to.scale.key(), "class": adds_to.class });
            }
            return fields;
        };
        fields["takes_missing"] = branch.takes_missing.into();
        if let Values::Levels(set) = &branch.values {
            fields["takes_unseen"] = branch.takes_unseen.into();
            match set.run() {
                Some(run) => fields["level_range"] = json!([run.start, run.end]),
                None => fields["levels"] = self.names(branch.feature, set),
            }
        }
        fields
    }

    fn names(&self, feature: usize, set: &LevelSet) -> Value {
        let levels = self.feature(feature).levels().unwrap_or_default();
        set.codes().iter().map(|&code| levels[code as usize].as_str()).collect()
    }
}

fn by_label(labels: &[String], numbers: &[f64]) -> Value {
    ranked(numbers).into_iter().map(|class| (labels[class].clone(), numbers[class])).collect()
}

/// Only a model of several targets has a list.
fn one_or_all(mut of_outputs: Vec<Value>) -> Value {
    if of_outputs.len() == 1 { of_outputs.remove(0) } else { of_outputs.into() }
}
