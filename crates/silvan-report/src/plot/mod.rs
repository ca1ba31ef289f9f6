//! Plots: values along axes, turned into shapes. Each is displayed as HTML that takes any width, and a [`Chart`] can also
//! become a picture of its own.

mod axis;
mod calendar;
mod chart;
mod standalone;
mod strips;

pub use axis::{Axis, extent, round_step};
pub use chart::Chart;
pub use strips::{Strip, Strips};

use crate::draw::{Colour, Stroke};

/// The series that one plot shows at most. The palette's next colour is too pale for lines.
pub const MOST_SERIES: usize = 6;

/// Of tick labels within a page.
const INLINE_FONT_SIZE: f64 = 13.0;
const GRID_LINE: Stroke = Stroke::solid(Colour::LIGHT_GREY, 1.0);
