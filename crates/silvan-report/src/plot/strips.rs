//! A plot of named rows, or *strips*, along one axis. The names are HTML, so that long ones wrap in any script.

use askama::Template;

use super::{Axis, GRID_LINE, INLINE_FONT_SIZE};
use crate::draw::{self, Colour, Dot, Shape, Stroke};

const ZERO_LINE: Stroke = Stroke::solid(Colour::hex(0x9aa4af), 1.0);
const BAR: Stroke = Stroke::solid(Colour::hex(0x5aa5d0), 14.0);
const WHISKER: Stroke = Stroke::solid(Colour::DARK_GREY, 2.0);

#[derive(Template)]
#[template(path = "strips.html")]
pub struct Strips {
    pub axis: Axis,
    /// Of each strip, in pixels.
    pub height: u32,
    pub dot_opacity: f64,
    pub strips: Vec<Strip>,
}

/// Places are in percent of the axis, and of the strip's height.
#[derive(Default)]
pub struct Strip {
    pub name: String,
    pub remark: String,
    pub bar: Option<[f64; 2]>,
    pub whisker: Option<[f64; 2]>,
    pub dots: Vec<Dot>,
}

impl Strips {
    pub fn new(axis: Axis, strips: Vec<Strip>) -> Self {
        Self { axis, height: 26, dot_opacity: 1.0, strips }
    }

    fn strip_svg(&self, strip: &Strip) -> String {
        let grid = self.axis.ticks().map(|tick| {
            let stroke = if tick.label == "0" { ZERO_LINE } else { GRID_LINE };
            Shape::Line { from: [tick.at, 0.0], to: [tick.at, 100.0], stroke }
        });
        let span = |[low, high]: [f64; 2], stroke| Shape::Line { from: [low, 50.0], to: [high, 50.0], stroke };
        let mut shapes: Vec<Shape> = grid.collect();
        shapes.extend(strip.bar.map(|ends| span(ends, BAR)));
        shapes.extend(strip.whisker.map(|ends| span(ends, WHISKER)));
        shapes.push(Shape::Dots { dots: strip.dots.clone(), opacity: self.dot_opacity });
        draw::inline(&shapes)
    }

    fn scale_svg(&self) -> String {
        let labels = self.axis.ticks().map(|tick| tick.label_below([tick.at, 0.0], INLINE_FONT_SIZE));
        draw::inline(&labels.collect::<Vec<_>>())
    }
}
