//! A finished picture, and its two file formats.

use std::io;

use super::{Shape, png, svg};

/// A drawing of a fixed size, on white.
#[derive(Clone, Debug)]
pub struct Picture {
    /// The width and height in pixels.
    pub(crate) size: [f64; 2],
    pub(crate) shapes: Vec<Shape>,
}

impl Picture {
    /// The picture as an SVG document. Text stays text, so that the viewer's own fonts set any script.
    pub fn svg(&self) -> String {
        svg::document(self.size, &self.shapes)
    }

    /// The picture as a PNG file. One built-in font sets all text, from left to right.
    pub fn png(&self) -> io::Result<Vec<u8>> {
        png::paint(self.size, &self.shapes)?.encode_png().map_err(io::Error::other)
    }
}
