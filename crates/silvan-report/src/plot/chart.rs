//! A plot with two axes.

use askama::Template;

use super::{Axis, GRID_LINE, INLINE_FONT_SIZE};
use crate::draw::{self, Anchor, Colour, Dot, Point, Shape, Stroke, Text};

/// It holds its points as values of the axes, until it is laid out in a [`Frame`].
#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    pub(super) x: Axis,
    pub(super) y: Axis,
    lines: Vec<(Stroke, Vec<Point>)>,
    /// The left edge, right edge and height of each.
    bars: Vec<[f64; 3]>,
    dots: Vec<Dot>,
    dot_opacity: f64,
}

/// The area within the axes. Their labels lie outside it.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Chart {
    pub const GUIDE: Stroke = Stroke { colour: Colour::GREY, width: 1.0, dashes: Some([5.0, 4.0]) };

    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, lines: Vec::new(), bars: Vec::new(), dots: Vec::new(), dot_opacity: 1.0 }
    }

    pub fn stroke_of(series: usize) -> Stroke {
        Stroke::solid(Colour::of_series(series), 2.0)
    }

    /// Adds a dashed line to compare with.
    pub fn guide(mut self, ends: [Point; 2]) -> Self {
        self.lines.push((Self::GUIDE, ends.into()));
        self
    }

    /// Lets dots show through each other.
    pub fn with_dot_opacity(self, dot_opacity: f64) -> Self {
        Self { dot_opacity, ..self }
    }

    pub fn line(&mut self, series: usize, points: impl IntoIterator<Item = Point>) {
        self.lines.push((Self::stroke_of(series), points.into_iter().collect()));
    }

    pub fn dashed_line(&mut self, series: usize, points: impl IntoIterator<Item = Point>) {
        let stroke = Stroke { dashes: Self::GUIDE.dashes, width: 1.5, ..Self::stroke_of(series) };
        self.lines.push((stroke, points.into_iter().collect()));
    }

    pub fn dot(&mut self, series: usize, centre: Point, radius: f64) {
        self.dots.push(Dot { centre, radius, colour: Colour::of_series(series) });
    }

    /// A bar that stands on zero.
    pub fn bar(&mut self, [left, right]: [f64; 2], height: f64) {
        self.bars.push([left, right, height]);
    }

    fn inline_svg(&self) -> String {
        draw::inline(&self.shapes(Frame { left: 0.0, top: 0.0, right: 100.0, bottom: 100.0 }, INLINE_FONT_SIZE))
    }

    /// The grid, the tick labels and the data.
    pub(super) fn shapes(&self, frame: Frame, font_size: f64) -> Vec<Shape> {
        let place = |[x, y]: Point| [frame.x_at(self.x.place(x)), frame.y_at(self.y.place(y))];
        let mut shapes = self.grid(frame, font_size);
        for &[left, right, height] in &self.bars {
            let [left, top] = place([left, height]);
            let [right, bottom] = place([right, 0.0]);
            shapes.push(Shape::Rectangle {
                top_left: [left, top],
                size: [right - left, bottom - top],
                corner_radius: 0.0,
                fill: Colour::of_series(0),
                border: Colour::WHITE,
            });
        }
        let dots = self.dots.iter().map(|&dot| Dot { centre: place(dot.centre), ..dot }).collect();
        shapes.push(Shape::Dots { dots, opacity: self.dot_opacity });
        for (stroke, points) in &self.lines {
            shapes.push(Shape::Polyline { points: points.iter().copied().map(place).collect(), stroke: *stroke });
        }
        shapes
    }

    fn grid(&self, frame: Frame, font_size: f64) -> Vec<Shape> {
        let mut shapes = Vec::new();
        for tick in self.y.ticks() {
            let y = frame.y_at(tick.at);
            let label = Text::new(tick.label, [frame.left, y], font_size, Colour::GREY);
            // Digits are about 0.7 of the font size high, so this centres them on their line.
            let offset = [-0.5 * font_size, 0.35 * font_size];
            shapes.push(Shape::Line { from: [frame.left, y], to: [frame.right, y], stroke: GRID_LINE });
            shapes.push(Shape::Text(Text { anchor: Anchor::End, offset, ..label }));
        }
        for tick in self.x.ticks() {
            let x = frame.x_at(tick.at);
            shapes.push(Shape::Line { from: [x, frame.top], to: [x, frame.bottom], stroke: GRID_LINE });
            shapes.push(tick.label_below([x, frame.bottom], font_size));
        }
        shapes
    }
}

impl Frame {
    fn x_at(self, percent: f64) -> f64 {
        self.left + (self.right - self.left) * percent / 100.0
    }

    fn y_at(self, percent: f64) -> f64 {
        self.bottom - (self.bottom - self.top) * percent / 100.0
    }
}
