//! Writes shapes as SVG. The templates escape all text.

use askama::Template;

use super::mosaic::{Run, runs_by_colour};
use super::{Anchor, Colour, Dot, Shape};

#[derive(Template)]
#[template(path = "picture.svg")]
struct Document<'a> {
    width: f64,
    height: f64,
    elements: Elements<'a>,
}

#[derive(Template)]
#[template(path = "shapes.svg")]
struct Elements<'a> {
    shapes: &'a [Shape],
    in_percent: bool,
}

/// A whole SVG file, of shapes that are placed in pixels.
pub(super) fn document([width, height]: [f64; 2], shapes: &[Shape]) -> String {
    format!("{}\n", Document { width, height, elements: Elements { shapes, in_percent: false } })
}

/// The contents of an `<svg>` element in a page, of shapes that are placed in percent of that element.
pub fn inline(shapes: &[Shape]) -> String {
    Elements { shapes, in_percent: true }.to_string()
}

impl Elements<'_> {
    fn coordinate(&self, value: &f64) -> String {
        format!("{}{}", short(value), if self.in_percent { "%" } else { "" })
    }

    fn nested(&self, shapes: &[Shape]) -> String {
        Elements { shapes, in_percent: self.in_percent }.to_string()
    }
}

/// For each colour of a mosaic, a path with a line through each run, in squares from the middle of the first row.
fn mosaic_paths(colours: &[Colour], columns: &usize) -> impl Iterator<Item = (Colour, String)> + use<> {
    let line = |Run { row, column, length }| format!("M{column} {row}h{length}");
    runs_by_colour(colours, *columns)
        .into_iter()
        .map(move |(colour, runs)| (colour, runs.into_iter().map(line).collect()))
}

/// Rounds to one decimal. Adding zero turns -0 into 0.
fn short(value: &f64) -> f64 {
    (value * 10.0).round() / 10.0 + 0.0
}
