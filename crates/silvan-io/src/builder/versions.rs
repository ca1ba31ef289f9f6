//! Notices a column of numbers that looks like versions or sections: `3.9`, `3.10`, `3.11`.
//!
//! As numbers, `3.10` equals `3.1` and comes before `3.9`. No format of numbers writes all of these: it either pads every
//! fraction or none.

#[derive(Debug, Default)]
pub(crate) struct Versions {
    is_ruled_out: bool,
    has_short: bool,
    /// The first cell such as `3.10`, and where it stood.
    padded: Option<(usize, String)>,
}

impl Versions {
    /// Takes the next cell that is a number.
    #[inline]
    pub fn see(&mut self, at: usize, cell: &str) {
        if self.is_ruled_out {
            return;
        }
        match cell.as_bytes() {
            [_] | [_, _] => {}
            [b'0'..=b'9', .., b'.', _] => self.has_short = true,
            [b'0'..=b'9', .., b'.', b'1'..=b'9', b'0'] => _ = self.padded.get_or_insert_with(|| (at, cell.to_owned())),
            [b'0'..=b'9', .., b'.', b'1'..=b'9', b'1'..=b'9'] => {}
            _ => self.is_ruled_out = true,
        }
    }

    /// The first cell that a number would misrepresent, and where it stood.
    pub fn found(self) -> Option<(usize, String)> {
        self.padded.filter(|_| self.has_short && !self.is_ruled_out)
    }
}
