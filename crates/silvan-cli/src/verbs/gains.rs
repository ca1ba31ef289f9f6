//! `silvan gains`: the table from which a tree's root can be chosen by hand.

use std::collections::HashSet;

use clap::Args;
use serde_json::{Value, json};
use silvan::data::NO_LEVEL;
use silvan::learn::{FeatureGain, VarianceGain, variance_gains};
use silvan::{Column, Criterion, Dataset, Run};
use silvan_report::spell_threshold;

use crate::console;
use crate::failure::Result;
use crate::options::{ColumnRoles, Common, Data};
use crate::report::{counted, grid, measure, target};

#[derive(Args)]
pub struct Gains {
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    roles: ColumnRoles,
}

/// The measures of one kind of target, as text and as JSON.
struct Measures {
    unit: &'static str,
    /// The impurity of all rows.
    root: String,
    root_json: Value,
    /// The headings of the measures that follow the gain.
    headings: [&'static str; 2],
    features: Vec<Line>,
}

struct Line {
    name: String,
    cells: [String; 3],
    threshold: Option<f64>,
    json: Value,
}

impl Gains {
    pub fn run(&self, common: &Common) -> Result {
        let examples = self.roles.read(&self.data)?;
        let dataset = &examples.dataset;
        let output = dataset.targets()[0].output();
        let measures = if output.classes.is_some() { of_classes } else { of_values };
        let Measures { unit, root, root_json, headings, features } =
            common.watched("features", |run| measures(dataset, run))?;
        let rows = counted_rows(dataset).count();
        let doubts = Vec::from_iter(self.roles.doubt_of_task(dataset));
        console::warnings(&doubts);

        if common.json {
            let mut fields = json!({ "target": output.name, "rows": rows, "gain_unit": unit });
            root_json.as_object().into_iter().flatten().for_each(|(key, value)| fields[key] = value.clone());
            fields["features"] = features.into_iter().map(|line| line.json).collect();
            fields["warnings"] = [examples.notes, doubts].concat().into();
            return console::print_json(&fields);
        }
        let gain = format!("gain ({unit})");
        let heading = ["feature", &gain, headings[0], headings[1], "split"].map(String::from).to_vec();
        let lines = features.into_iter().enumerate().filter_map(|(index, line)| {
            let split = split(&dataset.table().column(index)?, line.threshold, dataset);
            Some([line.name].into_iter().chain(line.cells).chain([split]).collect())
        });
        let grid = grid([heading].into_iter().chain(lines));
        console::print(&format!("{}\n{}: {root}\n\n{grid}", target::as_text(dataset), counted(rows, "row")))
    }
}

fn of_classes(dataset: &Dataset, run: Run) -> Result<Measures> {
    let gains = silvan::gains(dataset, run)?;
    let line = |FeatureGain { name, gain, gain_ratio, gini_index, threshold }| Line {
        json: json!({
            "feature": name,
            "gain": gain,
            "gain_ratio": gain_ratio,
            "gini_index": gini_index,
            "threshold": threshold,
        }),
        cells: [gain, gain_ratio, gini_index].map(|measure| format!("{measure:.4}")),
        name,
        threshold,
    };
    let unit = Criterion::Entropy.unit();
    Ok(Measures {
        unit,
        root: format!("entropy {:.4} {unit}, Gini impurity {:.4}", gains.entropy, gains.gini),
        root_json: json!({ "entropy": gains.entropy, "gini": gains.gini }),
        headings: ["gain ratio", "Gini index"],
        features: gains.features.into_iter().map(line).collect(),
    })
}

fn of_values(dataset: &Dataset, run: Run) -> Result<Measures> {
    let gains = variance_gains(dataset, run)?;
    let variance = gains.variance;
    let line = |VarianceGain { name, gain, threshold }| {
        let share = if variance > 0.0 { gain / variance } else { 0.0 };
        // A split that leaves nothing would otherwise show what rounding left.
        let left = if share > 1.0 - 1e-12 { 0.0 } else { variance - gain };
        Line {
            json: json!({ "feature": name, "gain": gain, "share": share, "variance_left": left, "threshold": threshold }),
            cells: [measure(gain), format!("{share:.4}"), measure(left)],
            name,
            threshold,
        }
    };
    let unit = Criterion::SquaredError.unit();
    Ok(Measures {
        unit,
        root: format!("variance {} {unit}", measure(variance)),
        root_json: json!({ "variance": variance }),
        headings: ["share of variance", "variance left"],
        features: gains.features.into_iter().map(line).collect(),
    })
}

/// Rows of weight zero are in no measure.
fn counted_rows(dataset: &Dataset) -> impl Iterator<Item = usize> {
    (0..dataset.rows()).filter(|&row| dataset.weights().is_none_or(|weights| weights[row] > 0.0))
}

fn split(column: &Column, threshold: Option<f64>, dataset: &Dataset) -> String {
    match (column, threshold) {
        (Column::Categorical { codes, .. }, _) => {
            let levels = counted_rows(dataset).map(|row| codes[row]).filter(|&code| code != NO_LEVEL);
            counted(levels.collect::<HashSet<_>>().len(), "category")
        }
        (Column::Numeric { .. }, None) => "none".into(),
        (Column::Numeric { .. }, Some(f64::INFINITY)) => "missing or not".into(),
        (Column::Numeric { unit, .. }, Some(threshold)) => format!("≤ {}", spell_threshold(threshold, *unit)),
    }
}
