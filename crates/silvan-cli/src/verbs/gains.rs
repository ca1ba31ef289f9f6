//! `silvan gains`: the table from which a tree's root can be chosen by hand.

use clap::Args;
use serde_json::{Value, json};
use silvan::{FeatureGain, Kind, Schema};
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
                "rows": dataset.rows(),
                "entropy": gains.entropy,
                "gini": gains.gini,
                "features": gains.features.iter().map(as_json).collect::<Value>(),
                "warnings": examples.notes,
            }));
        }
        let schema = Schema::of(dataset.table());
        let heading = ["feature", "gain", "gain ratio", "Gini index", "split"].map(String::from).to_vec();
        let lines = gains.features.iter().zip(schema.features()).map(|(row, feature)| as_cells(row, &feature.kind));
        console::print(&format!(
            "{}\n{}: entropy {:.4} bits, Gini impurity {:.4}\n\n{}",
            target::as_text(output),
            counted(dataset.rows(), "row"),
            gains.entropy,
            gains.gini,
            grid([heading].into_iter().chain(lines))
        ))
    }
}

fn as_cells(row: &FeatureGain, kind: &Kind) -> Vec<String> {
    let split = match (kind, row.threshold) {
        (Kind::Categorical(levels), _) => counted(levels.len(), "level"),
        (Kind::Numeric(_), None) => "none".into(),
        (Kind::Numeric(_), Some(f64::INFINITY)) => "missing or not".into(),
        (Kind::Numeric(unit), Some(threshold)) => format!("≤ {}", spell_threshold(threshold, *unit)),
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
