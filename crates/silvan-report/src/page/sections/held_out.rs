//! The test on held-out rows that the model kept from its training.

use super::time;
use crate::page::Findings;
use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::spelling::{measure, percent};
use crate::wording::grids;

/// There is none unless this is the training table of a model that was so tested.
pub fn section(findings: &Findings) -> Option<Section> {
    let held_out = findings.held_out?;
    let caption = held_out.intervals.map(|of| {
        let [level, coverage] = [of.level, of.coverage].map(percent);
        format!(
            "Intervals meant to hold {level} of these rows held {coverage}, at a mean width of {}.",
            measure(of.width)
        )
    });
    let rows = grids::overall(&held_out.scores, grids::HELD_OUT);
    let grid = Figure::new("Overall, beside guessing", Drawing::grid("numbers", rows), caption.unwrap_or_default());
    let plot = held_out.timeline.as_ref().map(|timeline| time::figure(findings, timeline));
    let blocks = plot.into_iter().chain([grid]).map(|figure| Block::Figures(vec![figure])).collect();
    Some(Section { id: "held-out", title: "Held-out rows", is_scored: false, blocks })
}
