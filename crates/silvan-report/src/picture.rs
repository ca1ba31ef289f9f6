//! A finished picture, and its two file formats.

use std::io;

use resvg::tiny_skia;
use resvg::usvg::{self, Font, FontData, FontKey, FontResolver};

/// PNG pixels to each unit of the SVG, which keeps text sharp on dense screens and in print.
const PNG_SCALE: f32 = 1.5;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
pub(crate) const PALETTE: [(u8, u8, u8); 7] =
    [(0, 114, 178), (230, 159, 0), (0, 158, 115), (204, 121, 167), (86, 180, 233), (213, 94, 0), (240, 228, 66)];

/// A plot. Its text is all Silvan's own, so that one built-in font can set it.
#[derive(Clone, Debug)]
pub struct Picture(pub(crate) String);

impl Picture {
    /// The picture as an SVG document.
    pub fn svg(&self) -> &str {
        &self.0
    }

    /// The picture as a PNG file. No font of the system is used.
    pub fn png(&self) -> io::Result<Vec<u8>> {
        let resolvers = usvg::Resolvers { font: &BuiltInFont, ..Default::default() };
        let tree = usvg::Tree::from_str(&self.0, &Default::default(), &resolvers).map_err(io::Error::other)?;
        let size = tree.size().to_int_size().scale_by(PNG_SCALE);
        let canvas = size.and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()));
        let mut canvas = canvas.ok_or_else(|| io::Error::other("the picture has no area"))?;
        resvg::render(&tree, tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE), &mut canvas.as_mut());
        canvas.encode_png().map_err(io::Error::other)
    }
}

struct BuiltInFont;

impl FontResolver for BuiltInFont {
    fn select_font(&self, _: &Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(dejavu::sans::regular(), 0))
    }
}

#[cfg(test)]
mod tests {
    use super::Picture;

    #[test]
    fn the_built_in_font_sets_the_text_of_a_png() {
        let png = |text: &str| {
            let text = format!(r#"<text y="20" font-family="sans-serif">{text}</text>"#);
            Picture(format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30">{text}</svg>"#)).png()
        };
        assert_ne!(png("R²").unwrap(), png("R").unwrap());
    }
}
