//! How the important columns compare with the training rows.

use silvan::Model;
use silvan::explain::Shift;

use crate::page::blocks::{Block, Cell, Drawing, Figure, Grid, Section};
use crate::spelling::{exact_percent, name};
use crate::wording::drift::portion;

pub fn section(model: &Model, shifts: &[Shift]) -> Section {
    let line = |shift: &Shift| {
        let feature = &model.schema().features()[shift.feature];
        let [trained, found] = [shift.trained_share, shift.share].map(exact_percent);
        let cells = [portion(feature, &shift.portion), trained, found].map(|text| Cell { text, shade: None });
        let verdict = Cell {
            text: if shift.is_drift { "yes" } else { "no" }.into(),
            shade: shift.is_drift.then_some(("wrong", 0.5)),
        };
        (name(&feature.name), cells.into_iter().chain([verdict]).collect())
    };
    let heading = ["column", "values", "in training", "here", "drift"].map(String::from).into();
    let grid = Grid { class: "shifts", heading, rows: shifts.iter().map(line).collect() };
    let text = "For each important column, the values whose share has grown most since training, and its missing \
        values. A change counts as drift if it is large, and beyond what chance would give with this many rows.";
    let caption = "Dates and ids are expected to move, so only their missing values are compared.";
    let blocks = vec![Block::Text(text.into()), Block::Figures(vec![Figure::new("", Drawing::Grid(grid), caption)])];
    Section { id: "drift", title: "Drift", is_scored: false, blocks }
}
