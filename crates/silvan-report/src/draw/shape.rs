//! What a drawing is made of.
//!
//! Points and a rectangle's size are in pixels in a picture, and in percent of the drawing within a page. All other
//! lengths are always pixels, so that text, dots and lines keep their size at any width.

use unicode_width::UnicodeWidthStr;

use super::Colour;

/// The viewer's font is unknown. This share of the font size leaves room for a wide one in bold.
const CHARACTER_WIDTH: f64 = 0.66;

/// From the left and from the top.
pub type Point = [f64; 2];

/// Later shapes cover earlier ones.
#[derive(Clone, Debug)]
pub enum Shape {
    Line {
        from: Point,
        to: Point,
        stroke: Stroke,
    },
    Polyline {
        points: Vec<Point>,
        stroke: Stroke,
    },
    Rectangle {
        top_left: Point,
        size: [f64; 2],
        corner_radius: f64,
        fill: Colour,
        border: Colour,
    },
    Dots {
        dots: Vec<Dot>,
        opacity: f64,
    },
    OutlinedDots(Vec<Dot>),
    /// Squares with this `side`, row after row from the top. Only a picture can have one.
    Mosaic {
        top_left: Point,
        side: f64,
        columns: usize,
        colours: Vec<Colour>,
    },
    Text(Text),
    WithTooltip {
        tooltip: String,
        shapes: Vec<Shape>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Stroke {
    pub colour: Colour,
    pub width: f64,
    /// The lengths of a dash and of the space after it.
    pub dashes: Option<[f32; 2]>,
}

impl Stroke {
    pub const fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dashes: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Dot {
    pub centre: Point,
    pub radius: f64,
    pub colour: Colour,
}

impl Dot {
    pub const OUTLINE: Stroke = Stroke::solid(Colour::DARK_GREY, 0.7);
}

/// One line of plain text.
#[derive(Clone, Debug)]
pub struct Text {
    pub content: String,
    /// A point on the baseline.
    pub at: Point,
    /// A shift from there, along the text and down.
    pub offset: [f64; 2],
    pub anchor: Anchor,
    pub font_size: f64,
    pub colour: Colour,
    pub is_bold: bool,
    /// Whether it reads from bottom to top. Only a picture's text can.
    pub is_vertical: bool,
}

impl Text {
    pub fn new(content: impl Into<String>, at: Point, font_size: f64, colour: Colour) -> Self {
        let content = content.into();
        Self {
            content,
            at,
            offset: [0.0; 2],
            anchor: Anchor::Start,
            font_size,
            colour,
            is_bold: false,
            is_vertical: false,
        }
    }
}

/// Which part of a text lies at its point.
#[derive(Clone, Copy, Debug)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

/// The pixels to set aside for a text. A Chinese character counts twice.
pub fn text_width(text: &str, font_size: f64) -> f64 {
    (text.width() as f64 * CHARACTER_WIDTH * font_size).ceil()
}
