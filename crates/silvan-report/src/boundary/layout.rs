//! The title, axes, legend and notes around the map.

use super::palette::{Key, Palette, RAMP_STEPS, ramp_colour};
use super::scale::Scale;
use crate::draw::{Anchor, Colour, Dot, Picture, Point, Shape, Stroke, Text, text_width};

pub const MAP_SIZE: [f64; 2] = [720.0, 480.0];
const TOP: f64 = 60.0;
const BOTTOM: f64 = TOP + MAP_SIZE[1];
const MARGIN: f64 = 20.0;
const SPACING: f64 = 8.0;
const FONT_SIZE: f64 = 15.0;
const TITLE_FONT_SIZE: f64 = 21.0;
const NOTE_FONT_SIZE: f64 = 13.0;
const LINE_HEIGHT: f64 = 22.0;
const TICK_LENGTH: f64 = 4.0;
/// The side of one step of the ramp.
const SWATCH: f64 = 16.0;
const LINE: Stroke = Stroke::solid(Colour::GREY, 1.0);
const BORDER: Stroke = Stroke::solid(Colour::WHITE, 1.0);

pub struct Layout<'s> {
    x: &'s Scale<'s>,
    y: &'s Scale<'s>,
    /// The map's left edge.
    left: f64,
}

fn width_of(labels: impl IntoIterator<Item = impl AsRef<str>>, font_size: f64) -> f64 {
    labels.into_iter().map(|label| text_width(label.as_ref(), font_size)).fold(0.0, f64::max)
}

/// A label whose letters have their middle at the height of its point.
fn label(content: impl Into<String>, at: Point, anchor: Anchor) -> Text {
    Text { anchor, offset: [0.0, 0.35 * FONT_SIZE], ..Text::new(content, at, FONT_SIZE, Colour::DARK_GREY) }
}

impl<'s> Layout<'s> {
    pub fn new(x: &'s Scale<'s>, y: &'s Scale<'s>) -> Self {
        let labels = width_of(y.ticks().into_iter().map(|tick| tick.1), FONT_SIZE);
        Self { x, y, left: MARGIN + LINE_HEIGHT + labels + SPACING }
    }

    /// The point of the picture for places on the two scales.
    pub fn point(&self, [x, y]: Point) -> Point {
        [self.left + x, BOTTOM - y]
    }

    pub fn picture(&self, title: &str, mut shapes: Vec<Shape>, palette: &Palette, notes: &[String]) -> Picture {
        let [width, height] = MAP_SIZE;
        let across =
            self.x.borders().map(|x| [[x, 0.0], [x, height]]).chain(self.y.borders().map(|y| [[0.0, y], [width, y]]));
        let borders =
            across.map(|[from, to]| Shape::Line { from: self.point(from), to: self.point(to), stroke: BORDER });
        // They go over the map, and under the points.
        shapes.splice(1..1, borders);
        let corners = [[0.0, 0.0], [width, 0.0], [width, height], [0.0, height], [0.0, 0.0]];
        shapes.push(Shape::Polyline { points: corners.map(|corner| self.point(corner)).into(), stroke: LINE });
        shapes.push(Shape::Text(Text::new(title, [self.left, TOP - LINE_HEIGHT], TITLE_FONT_SIZE, Colour::DARK_GREY)));
        self.draw_y_axis(&mut shapes);
        let mut baseline = self.draw_x_axis(&mut shapes) + SPACING;
        for note in notes {
            baseline += LINE_HEIGHT - 3.0;
            shapes.push(Shape::Text(Text::new(note, [MARGIN, baseline], NOTE_FONT_SIZE, Colour::GREY)));
        }
        let right = draw_legend(palette, self.left + width + MARGIN, &mut shapes)
            .max(self.left + text_width(title, TITLE_FONT_SIZE))
            .max(width_of(notes, NOTE_FONT_SIZE - 2.0));
        Picture { size: [right + MARGIN, baseline + MARGIN], shapes }
    }

    fn draw_y_axis(&self, shapes: &mut Vec<Shape>) {
        for (place, text) in self.y.ticks() {
            let [x, y] = self.point([0.0, place]);
            shapes.push(Shape::Line { from: [x - TICK_LENGTH, y], to: [x, y], stroke: LINE });
            shapes.push(Shape::Text(label(text, [x - SPACING, y], Anchor::End)));
        }
        let title = label(self.y.title(), [MARGIN, TOP.midpoint(BOTTOM)], Anchor::Middle);
        shapes.push(Shape::Text(Text { is_vertical: true, ..title }));
    }

    /// Labels that would touch are turned upright. Returns the bottom edge.
    fn draw_x_axis(&self, shapes: &mut Vec<Shape>) -> f64 {
        let ticks = self.x.ticks();
        let is_crowded = ticks.array_windows().any(|[(left, first), (right, second)]| {
            right - left < text_width(first, FONT_SIZE).midpoint(text_width(second, FONT_SIZE)) - SPACING / 2.0
        });
        let height = if is_crowded { width_of(ticks.iter().map(|tick| &tick.1), FONT_SIZE) } else { FONT_SIZE };
        for (place, text) in ticks {
            let [x, y] = self.point([place, 0.0]);
            shapes.push(Shape::Line { from: [x, y], to: [x, y + TICK_LENGTH], stroke: LINE });
            shapes.push(Shape::Text(match is_crowded {
                true => Text { is_vertical: true, ..label(text, [x.round(), y + SPACING], Anchor::End) },
                false => label(text, [x, y + SPACING + FONT_SIZE / 2.0], Anchor::Middle),
            }));
        }
        let middle = BOTTOM + SPACING + height + LINE_HEIGHT - SPACING / 2.0;
        shapes.push(Shape::Text(label(self.x.title(), [self.left + MAP_SIZE[0] / 2.0, middle], Anchor::Middle)));
        middle + FONT_SIZE / 2.0
    }
}

/// Returns the right edge.
fn draw_legend(palette: &Palette, left: f64, shapes: &mut Vec<Shape>) -> f64 {
    shapes.push(Shape::Text(label(&palette.target, [left, TOP + SPACING], Anchor::Start)));
    let top = TOP + SPACING + LINE_HEIGHT;
    let labels: Vec<(f64, &str)> = match &palette.key {
        Key::Classes(classes) => {
            let y = |index: usize| top + index as f64 * LINE_HEIGHT;
            let dot = |(index, class): (usize, &(Colour, String))| Dot {
                centre: [left + SWATCH / 2.0, y(index)],
                radius: 6.0,
                colour: class.0,
            };
            shapes.push(Shape::OutlinedDots(classes.iter().enumerate().map(dot).collect()));
            classes.iter().enumerate().map(|(index, class)| (y(index), class.1.as_str())).collect()
        }
        Key::Values(axis) => {
            let colours = (0..RAMP_STEPS).rev().map(ramp_colour).collect();
            shapes.push(Shape::Mosaic { top_left: [left, top], side: SWATCH, columns: 1, colours });
            axis.ticks().map(|tick| (top + (1.0 - tick.at / 100.0) * SWATCH * RAMP_STEPS as f64, tick.label)).collect()
        }
    };
    let start = left + SWATCH + SPACING;
    shapes.extend(labels.iter().map(|&(y, text)| Shape::Text(label(text, [start, y], Anchor::Start))));
    (start + width_of(labels.iter().map(|label| label.1), FONT_SIZE)).max(left + text_width(&palette.target, FONT_SIZE))
}
