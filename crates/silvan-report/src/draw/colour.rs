//! The colours of all drawings.

use std::fmt;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const PALETTE: [u32; 7] = [0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0xf0e442];

/// Red, green and blue. It is displayed as `#rrggbb`.
#[derive(Clone, Copy, Debug)]
pub struct Colour(pub [u8; 3]);

impl Colour {
    pub const WHITE: Self = Self::hex(0xffffff);
    pub const BLACK: Self = Self::hex(0x000000);
    pub const DARK_GREY: Self = Self::hex(0x1c2530);
    pub const GREY: Self = Self::hex(0x566270);
    pub const LIGHT_GREY: Self = Self::hex(0xe2e6ea);

    pub const fn hex(rgb: u32) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes();
        Self([red, green, blue])
    }

    /// The colour of a series or class. The palette repeats.
    pub fn of_series(index: usize) -> Self {
        Self::hex(PALETTE[index % PALETTE.len()])
    }

    /// White at a strength of 0, and this colour at 1.
    pub fn tint(self, strength: f64) -> Self {
        Self(self.0.map(|part| 255 - (f64::from(255 - part) * strength) as u8))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}
