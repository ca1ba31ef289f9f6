//! The table as it was read, so that a user can spot a column of the wrong kind.

use std::cmp::Reverse;

use indicatif::HumanCount;
use silvan::data::NO_LEVEL;
use silvan::{Column, Model, Table};
use silvan_io::printable;

use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::page::cells;
use crate::plot::extent;
use crate::spelling::{counted, list, name, percent};

const MOST_COLUMNS: usize = 60;
const MOST_LEVELS: usize = 3;

/// `target` names the column of answers, and `order` has the features by falling importance.
pub fn section(model: &Model, table: &Table, target: Option<&str>, order: &[usize], notes: &[String]) -> Section {
    let features = model.schema().features();
    let answers = target.map(|target| format!(", with the target in column “{}”", name(target))).unwrap_or_default();
    let rows = counted(table.rows(), "row");
    let width = counted(features.len(), "feature");
    let mut blocks = vec![Block::Text(format!("{rows} and {width}{answers}."))];
    let notes: Vec<_> = notes.iter().map(|note| printable(note)).collect();
    blocks.extend((!notes.is_empty()).then_some(Block::List(notes)));

    let mut shown: Vec<usize> = order.iter().copied().take(MOST_COLUMNS).collect();
    shown.sort_unstable();
    let lines = shown.iter().filter_map(|&index| {
        let feature = &features[index];
        let column = table.column(index)?;
        Some(vec![feature.name.clone(), feature.kind.name().into(), missing_count(&column), contents(&column)])
    });
    let rows = [["column", "kind", "missing", "values"].map(String::from).into()].into_iter().chain(lines).collect();
    let caption = (shown.len() < features.len()).then(|| format!("The {MOST_COLUMNS} most important features."));
    blocks.push(Block::Figures(vec![Figure::new("", Drawing::grid("columns", rows), caption.unwrap_or_default())]));
    Section { id: "data", title: "The data as it was read", is_scored: false, blocks }
}

fn missing_count(column: &Column) -> String {
    match column.missing_count() {
        0 => "0".into(),
        missing => format!("{} ({})", HumanCount(missing as u64), percent(missing as f64 / column.len() as f64)),
    }
}

/// The range of numbers, or the commonest levels.
fn contents(column: &Column) -> String {
    match column {
        Column::Numeric { values, unit } => match extent(values.iter()) {
            Some([low, high]) if low == high => format!("always {}", cells::spell(low, *unit)),
            Some([low, high]) => format!("{} to {}", cells::spell(low, *unit), cells::spell(high, *unit)),
            None => String::new(),
        },
        Column::Categorical { codes, levels } => {
            let mut counts: Vec<(usize, &String)> = levels.iter().map(|level| (0, level)).collect();
            codes.iter().filter(|&&code| code != NO_LEVEL).for_each(|&code| counts[code as usize].0 += 1);
            counts.retain(|&(rows, _)| rows > 0);
            counts.sort_by_key(|&(rows, _)| Reverse(rows));
            list(counts.into_iter().map(|(_, level)| name(level)), MOST_LEVELS)
        }
    }
}
