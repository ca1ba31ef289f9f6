//! A chart as a picture of its own, with the titles and the legend that a page would put around it.

use super::Chart;
use super::chart::Frame;
use crate::draw::{Anchor, Colour, Picture, Shape, Stroke, Text, text_width};

const SIZE: [f64; 2] = [1000.0, 600.0];
const FRAME: Frame = Frame { left: 100.0, top: 90.0, right: 976.0, bottom: 526.0 };
const FONT_SIZE: f64 = 16.0;
const TITLE_FONT_SIZE: f64 = 24.0;
/// The length of the line in a legend's entry.
const SAMPLE_LENGTH: f64 = 24.0;
const LEGEND_SPACING: f64 = 8.0;

impl Chart {
    /// The legend names the chart's lines by their strokes.
    pub fn to_picture(&self, title: &str, legend: &[(Stroke, String)]) -> Picture {
        let Frame { left, top, right, bottom } = FRAME;
        let centred = |content: &str, at, font_size| Text {
            anchor: Anchor::Middle,
            ..Text::new(content, at, font_size, Colour::DARK_GREY)
        };
        let axes = vec![[left, top], [left, bottom], [right, bottom]];
        let mut shapes = self.shapes(FRAME, FONT_SIZE);
        shapes.extend([
            Shape::Polyline { points: axes, stroke: Stroke::solid(Colour::GREY, 1.0) },
            Shape::Text(centred(title, [(left + right) / 2.0, top - 52.0], TITLE_FONT_SIZE)),
            Shape::Text(centred(&self.x.title, [(left + right) / 2.0, bottom + 52.0], FONT_SIZE)),
            Shape::Text(Text {
                is_vertical: true,
                ..centred(&self.y.title, [left - 70.0, (top + bottom) / 2.0], FONT_SIZE)
            }),
        ]);
        shapes.extend(legend_row(legend));
        Picture { size: SIZE, shapes }
    }
}

/// The entries stand side by side above the frame, where they hide no data.
fn legend_row(legend: &[(Stroke, String)]) -> Vec<Shape> {
    let width_of = |name: &str| SAMPLE_LENGTH + 2.0 * LEGEND_SPACING + text_width(name, FONT_SIZE);
    let width: f64 = legend.iter().map(|(_, name)| width_of(name)).sum();
    let y = FRAME.top - 22.0;
    let mut x = (FRAME.left + FRAME.right - width) / 2.0;
    let mut shapes = Vec::new();
    for (stroke, name) in legend {
        let end = [x + SAMPLE_LENGTH, y];
        let label = Text::new(name, end, FONT_SIZE, Colour::DARK_GREY);
        shapes.push(Shape::Line { from: [x, y], to: end, stroke: *stroke });
        shapes.push(Shape::Text(Text { offset: [LEGEND_SPACING, 0.3 * FONT_SIZE], ..label }));
        x += width_of(name);
    }
    shapes
}
