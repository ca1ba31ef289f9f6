//! The colours of all drawings.

use std::fmt;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const PALETTE: [u32; 7] = [0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0xf0e442];
/// Further colours for where a repeated one would mislead.
const MORE_CLASSES: [u32; 5] = [0x6a3d9a, 0x8c510a, 0xb2182b, 0x99cc33, 0x14213d];
/// From dark to light, through colours along viridis.
const RAMP: [u32; 5] = [0x46327e, 0x31688e, 0x21918c, 0x5ec962, 0xfde725];

/// Red, green and blue. It is displayed as `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Colour(pub [u8; 3]);

impl Colour {
    pub const WHITE: Self = Self::hex(0xffffff);
    pub const BLACK: Self = Self::hex(0x000000);
    pub const DARK_GREY: Self = Self::hex(0x1c2530);
    pub const GREY: Self = Self::hex(0x566270);
    pub const LIGHT_GREY: Self = Self::hex(0xe2e6ea);

    /// How many classes can be told apart.
    pub const CLASSES: usize = PALETTE.len() + MORE_CLASSES.len();

    pub const fn hex(rgb: u32) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes();
        Self([red, green, blue])
    }

    /// The colour of a series or class. The palette repeats.
    pub fn of_series(index: usize) -> Self {
        Self::hex(PALETTE[index % PALETTE.len()])
    }

    /// Like [`Self::of_series`], but it repeats only after [`Self::CLASSES`].
    pub fn of_class(index: usize) -> Self {
        let index = index % Self::CLASSES;
        Self::hex(PALETTE.get(index).copied().unwrap_or_else(|| MORE_CLASSES[index - PALETTE.len()]))
    }

    /// The colour of a value from 0 to 1.
    pub fn of_ramp(share: f64) -> Self {
        let place = share * (RAMP.len() - 1) as f64;
        let below = (place as usize).min(RAMP.len() - 2);
        let [from, to] = [below, below + 1].map(|stop| Self::hex(RAMP[stop]).0.map(f64::from));
        Self([0, 1, 2].map(|part| (from[part] + (place - below as f64) * (to[part] - from[part])).round() as u8))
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
