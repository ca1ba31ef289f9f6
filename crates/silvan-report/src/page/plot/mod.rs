//! Plots as inline SVG. Places are percentages and sizes are pixels, so that a plot takes any width while its text
//! and dots keep their size.

mod axis;
mod calendar;
mod chart;
mod strips;

pub use axis::Axis;
pub use chart::Chart;
pub use strips::{Strip, Strips};

/// The style sheet has this many colours for series: `c0`, `c1` and so on.
pub const COLOURS: usize = 6;

/// A round mark, placed in percent from the left and from the top.
pub struct Dot {
    pub x: f64,
    pub y: f64,
    pub radius: f64,
    pub class: String,
}
