//! `silvan gains`: the table from which a tree's root can be chosen by hand.

use std::collections::HashSet;

use clap::Args;
use serde_json::{Value, json};
use silvan::data::NO_LEVEL;
use silvan::learn::FeatureGain;
use silvan::{Column, Dataset};
use silvan_io::quoted;
use silvan_report::spell_threshold;

use crate::console;
use crate::failure::{Failure, Result};
use crate::options::{ColumnRoles, Common, Data};
use crate::report::{counted, grid, target};

#[derive(Args)]
pub struct Gains {
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    roles: ColumnRoles,
}

impl Gains {
    pub fn run(&self, common: &Common) -> Result {
        let examples = self.roles.read(&self.data)?;
        let (dataset, output) = (&examples.dataset, examples.dataset.targets()[0].output());
        if output.classes.is_none() {
            let name = quoted(&output.name);
            let advice = "name another with --target, or give --task classify";
            return Err(Failure::Failed(format!("gains are about classes, and {name} holds numbers; {advice}")));
        }
        let gains = common.watched("features", |run| silvan::gains(dataset, run))?;

        if common.json {
            return console::print_json(&json!({
                "target": output.name,
                "rows": counted_rows(dataset).count(),
                "entropy": gains.entropy,
                "gini": gains.gini,
                "features": gains.features.iter().map(as_json).collect::<Value>(),
                "warnings": examples.notes,
            }));
        }
        let heading = ["feature", "gain", "gain ratio", "Gini index", "split"].map(String::from).to_vec();
        let lines = gains
            .features
            .iter()
            .enumerate()
            .filter_map(|(index, row)| Some(as_cells(row, &dataset.table().column(index)?, dataset)));
        console::print(&format!(
            "{}\n{}: entropy {:.4} bits, Gini impurity {:.4}\n\n{}",
            target::as_text(output),
            counted(counted_rows(dataset).count(), "row"),
            gains.entropy,
            gains.gini,
            grid([heading].into_iter().chain(lines))
        ))
    }
}

/// Rows of weight zero are in no measure.
fn counted_rows(dataset: &Dataset) -> impl Iterator<Item = usize> {
    (0..dataset.rows()).filter(|&row| dataset.weights().is_none_or(|weights| weights[row] > 0.0))
}

fn as_cells(row: &FeatureGain, column: &Column, dataset: &Dataset) -> Vec<String> {
    let split = match (column, row.threshold) {
        (Column::Categorical { codes, .. }, _) => {
            let levels = counted_rows(dataset).map(|row| codes[row]).filter(|&code| code != NO_LEVEL);
            counted(levels.collect::<HashSet<_>>().len(), "level")
        }
        (Column::Numeric { .. }, None) => "none".into(),
        (Column::Numeric { .. }, Some(f64::INFINITY)) => "missing or not".into(),
        (Column::Numeric { unit, .. }, Some(threshold)) => format!("≤ {}", spell_threshold(threshold, *unit)),
    };
    let measures = [row.gain, row.gain_ratio, row.gini_index].map(|measure| format!("{measure:.4}"));
    [row.name.clone()].into_iter().chain(measures).chain([split]).collect()
}

fn as_json(row: &FeatureGain) -> Value {
    json!({
        "feature": row.name,
        "gain": row.gain,
        "gain_ratio": row.gain_ratio,
        "gini_index": row.gini_index,
        "threshold": row.threshold,
    })
}
