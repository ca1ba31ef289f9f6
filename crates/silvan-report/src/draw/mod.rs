//! The one way to draw: a list of [`Shape`]s, which `svg` writes as markup and `png` paints.
//!
//! Shapes make a [`Picture`] of a fixed size, or are written [`inline`] into an HTML page that sets their size.

mod colour;
mod mosaic;
mod picture;
mod png;
mod shape;
mod svg;

pub use colour::Colour;
pub use picture::Picture;
pub use shape::{Anchor, Dot, Point, Shape, Stroke, Text, text_width};
pub use svg::inline;
