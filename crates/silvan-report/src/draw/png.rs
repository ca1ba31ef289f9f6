//! Paints shapes into pixels, as a viewer would paint their SVG.

use std::io;

use tiny_skia::{Color, FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, Rect, StrokeDash, Transform};
use ttf_parser::{Face, GlyphId, OutlineBuilder};

use super::mosaic::{Run, runs_by_colour};
use super::{Anchor, Colour, Dot, Point, Shape, Stroke, Text};

/// PNG pixels to each pixel of the picture, which keeps text sharp on dense screens and in print.
const SCALE: f32 = 1.5;

pub(super) fn paint(size: [f64; 2], shapes: &[Shape]) -> io::Result<Pixmap> {
    let [width, height] = size.map(|length| (length as f32 * SCALE) as u32);
    let mut pixels = Pixmap::new(width, height).ok_or_else(|| io::Error::other("the picture has no area"))?;
    pixels.fill(Color::WHITE);
    let font = Face::parse(dejavu::sans::regular(), 0).map_err(io::Error::other)?;
    let mut canvas = Canvas { pixels, font };
    shapes.iter().for_each(|shape| canvas.draw(shape));
    Ok(canvas.pixels)
}

/// A path is `None` where a shape has no extent, as a line through one point has none. Nothing is painted then.
struct Canvas {
    pixels: Pixmap,
    font: Face<'static>,
}

impl Canvas {
    fn draw(&mut self, shape: &Shape) {
        match shape {
            Shape::Line { from, to, stroke } => self.stroke(polyline(&[*from, *to]), *stroke),
            Shape::Polyline { points, stroke } => self.stroke(polyline(points), *stroke),
            Shape::Rectangle { top_left, size, corner_radius, fill, border } => {
                let outline = rectangle(*top_left, *size, *corner_radius);
                self.fill(outline.clone(), *fill, 1.0);
                self.stroke(outline, Stroke::solid(*border, 1.0));
            }
            Shape::Dots { dots, opacity } => {
                for &Dot { centre: [x, y], radius, colour } in dots {
                    self.fill(PathBuilder::from_circle(x as f32, y as f32, radius as f32), colour, *opacity);
                }
            }
            Shape::OutlinedDots(dots) => {
                for &Dot { centre: [x, y], radius, colour } in dots {
                    let circle = PathBuilder::from_circle(x as f32, y as f32, radius as f32);
                    self.fill(circle.clone(), colour, 1.0);
                    self.stroke(circle, Dot::OUTLINE);
                }
            }
            Shape::Mosaic { top_left, side, columns, colours } => self.mosaic(*top_left, *side, *columns, colours),
            Shape::Text(text) => self.fill(lettering(text, &self.font), text.colour, 1.0),
            Shape::WithTooltip { shapes, .. } => shapes.iter().for_each(|shape| self.draw(shape)),
        }
    }

    /// Edges fall on whole pixels, since smoothing them would leave seams between the runs.
    fn mosaic(&mut self, [left, top]: Point, side: f64, columns: usize, colours: &[Colour]) {
        let edge = |start: f64, squares: usize| ((start + squares as f64 * side) as f32 * SCALE).round();
        for (colour, runs) in runs_by_colour(colours, columns) {
            let area = |Run { row, column, length }| {
                Rect::from_ltrb(edge(left, column), edge(top, row), edge(left, column + length), edge(top, row + 1))
            };
            for area in runs.into_iter().filter_map(area) {
                self.pixels.fill_rect(area, &solid(colour, 1.0), Transform::identity(), None);
            }
        }
    }

    fn fill(&mut self, path: Option<Path>, colour: Colour, opacity: f64) {
        let Some(path) = path else { return };
        let scale = Transform::from_scale(SCALE, SCALE);
        self.pixels.fill_path(&path, &solid(colour, opacity), FillRule::Winding, scale, None);
    }

    fn stroke(&mut self, path: Option<Path>, Stroke { colour, width, dashes }: Stroke) {
        let Some(path) = path else { return };
        let dash = dashes.and_then(|lengths| StrokeDash::new(lengths.into(), 0.0));
        let stroke = tiny_skia::Stroke { width: width as f32, line_join: LineJoin::Round, dash, ..Default::default() };
        self.pixels.stroke_path(&path, &solid(colour, 1.0), &stroke, Transform::from_scale(SCALE, SCALE), None);
    }
}

fn solid(Colour([red, green, blue]): Colour, opacity: f64) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (opacity * 255.0).round() as u8);
    paint
}

fn polyline(points: &[Point]) -> Option<Path> {
    let (&[x, y], rest) = points.split_first()?;
    let mut path = PathBuilder::new();
    path.move_to(x as f32, y as f32);
    rest.iter().for_each(|&[x, y]| path.line_to(x as f32, y as f32));
    path.finish()
}

fn rectangle([x, y]: Point, [width, height]: [f64; 2], corner_radius: f64) -> Option<Path> {
    let [left, top, right, bottom, radius] = [x, y, x + width, y + height, corner_radius].map(|value| value as f32);
    let mut path = PathBuilder::new();
    path.move_to(left, top + radius);
    path.quad_to(left, top, left + radius, top);
    path.line_to(right - radius, top);
    path.quad_to(right, top, right, top + radius);
    path.line_to(right, bottom - radius);
    path.quad_to(right, bottom, right - radius, bottom);
    path.line_to(left + radius, bottom);
    path.quad_to(left, bottom, left, bottom - radius);
    path.close();
    path.finish()
}

/// The outlines of a text's characters, in their place. One that the font lacks shows as glyph 0, a box.
fn lettering(text: &Text, font: &Face) -> Option<Path> {
    let mut pen = Pen { path: PathBuilder::new(), x: 0.0 };
    let mut previous = None;
    for glyph in text.content.chars().map(|character| font.glyph_index(character).unwrap_or(GlyphId(0))) {
        pen.x += f32::from(previous.replace(glyph).and_then(|left| kerning(font, left, glyph)).unwrap_or(0));
        font.outline_glyph(glyph, &mut pen);
        pen.x += f32::from(font.glyph_hor_advance(glyph).unwrap_or(0));
    }
    let start = match text.anchor {
        Anchor::Start => 0.0,
        Anchor::Middle => -pen.x / 2.0,
        Anchor::End => -pen.x,
    };
    let scale = text.font_size as f32 / f32::from(font.units_per_em());
    // In a font, y points up.
    let placement = Transform::from_translate(start, 0.0)
        .post_scale(scale, -scale)
        .post_translate(text.offset[0] as f32, text.offset[1] as f32)
        .post_rotate(if text.is_vertical { -90.0 } else { 0.0 })
        .post_translate(text.at[0] as f32, text.at[1] as f32);
    pen.path.finish()?.transform(placement)
}

fn kerning(font: &Face, left: GlyphId, right: GlyphId) -> Option<i16> {
    font.tables().kern?.subtables.into_iter().find_map(|pairs| pairs.glyphs_kerning(left, right))
}

/// Collects outlines along a line, in the font's units.
struct Pen {
    path: PathBuilder,
    /// Where the current glyph starts.
    x: f32,
}

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.x + x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.x + x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.quad_to(self.x + x1, y1, self.x + x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.path.cubic_to(self.x + x1, y1, self.x + x2, y2, self.x + x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}

#[cfg(test)]
mod tests {
    use super::{Anchor, Colour, Dot, SCALE, Shape, Stroke, Text, paint};

    /// The left, top, right and bottom of what a shape paints, in pixels of the picture.
    fn painted(shape: Shape) -> [f64; 4] {
        let image = paint([100.0; 2], &[shape]).unwrap();
        let points = (0..image.width()).flat_map(|x| (0..image.height()).map(move |y| [x, y]));
        let dark: Vec<_> = points.filter(|&[x, y]| image.pixel(x, y).unwrap().red() < 128).collect();
        let [left, top] = [0, 1].map(|axis| dark.iter().map(|point| point[axis]).min().unwrap());
        let [right, bottom] = [0, 1].map(|axis| dark.iter().map(|point| point[axis]).max().unwrap() + 1);
        [left, top, right, bottom].map(|edge| f64::from(edge) / f64::from(SCALE))
    }

    #[track_caller]
    fn assert_covers(shape: Shape, expected: [f64; 4]) {
        let found = painted(shape);
        assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= 1.0), "{found:?}");
    }

    #[test]
    fn shapes_are_painted_where_they_are_placed() {
        let black = Colour::BLACK;
        let line = Shape::Line { from: [10.0, 20.0], to: [70.0, 20.0], stroke: Stroke::solid(black, 8.0) };
        assert_covers(line, [10.0, 16.0, 70.0, 24.0]);
        let dots = vec![Dot { centre: [30.0, 60.0], radius: 6.0, colour: black }];
        let dots = Shape::Dots { dots, opacity: 1.0 };
        assert_covers(Shape::WithTooltip { tooltip: "dot".into(), shapes: vec![dots] }, [24.0, 54.0, 36.0, 66.0]);
        let colours = [Colour::WHITE, Colour::WHITE, Colour::WHITE, Colour::WHITE, black, black].into();
        assert_covers(
            Shape::Mosaic { top_left: [10.0, 20.0], side: 8.0, columns: 3, colours },
            [18.0, 28.0, 34.0, 36.0],
        );
        let card = Shape::Rectangle {
            top_left: [10.0, 20.0],
            size: [50.0, 30.0],
            corner_radius: 8.0,
            fill: black,
            border: black,
        };
        assert_covers(card, [10.0, 20.0, 60.0, 50.0]);
    }

    /// At this size, an H of DejaVu Sans is 30 wide, with 4 empty on each side, and 29 high.
    #[test]
    fn text_is_anchored_shifted_and_turned() {
        let text = |content| Text::new(content, [50.0, 50.0], 40.0, Colour::BLACK);
        assert_covers(Shape::Text(text("H")), [54.0, 21.0, 76.0, 50.0]);
        assert_covers(Shape::Text(Text { anchor: Anchor::Middle, ..text("HH") }), [24.0, 21.0, 76.0, 50.0]);
        let shifted = Text { anchor: Anchor::End, offset: [-10.0, 5.0], ..text("H") };
        assert_covers(Shape::Text(shifted), [14.0, 26.0, 36.0, 55.0]);
        assert_covers(Shape::Text(Text { is_vertical: true, ..text("H") }), [21.0, 24.0, 50.0, 46.0]);
    }

    #[test]
    fn the_built_in_font_has_more_than_ascii() {
        let painted = |content| painted(Shape::Text(Text::new(content, [10.0, 50.0], 40.0, Colour::BLACK)));
        let [.., bottom] = painted("²");
        assert!(bottom < 40.0, "a superscript ends above the baseline, unlike the box of a missing glyph");
    }
}
