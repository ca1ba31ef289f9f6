//! Refuses a compressed file that unpacks to far more than a real table would.

use flate2::Crc;
use memchr::memchr;

use crate::error::Problem;
use crate::limits::{FREELY_UNPACKED_BYTES, MAX_PACKING_RATIO};

/// A new line counts a quarter of its length, but no less than that of a short line.
const NEW_LINE_DISCOUNT: u64 = 4;
const LEAST_COUNTED_LINE: u64 = 256;
const LONGEST_EXCUSED_LINE: u64 = 1 << 20;

pub(super) fn most_unpacked(packed: u64) -> u64 {
    packed.saturating_mul(MAX_PACKING_RATIO).max(FREELY_UNPACKED_BYTES)
}

pub(super) fn check_unpacked(packed: u64, unpacked: u64) -> Result<(), Problem> {
    if unpacked > most_unpacked(packed) { Err(Problem::UnpacksTooLarge) } else { Ok(()) }
}

/// Counts gzipped text against the limit as it is unpacked.
///
/// The rows of a one-hot table are long and nearly all zeros, so they pack almost as well as a bomb, which repeats one
/// row. Hence a long row that differs from the one before counts only a part of its length.
#[derive(Default)]
pub(super) struct TextMeter {
    unpacked: u64,
    /// The bytes that do not count.
    excused: u64,
    line: Crc,
    line_length: u64,
    previous_line: u32,
}

impl TextMeter {
    /// Takes the next text, and the packed bytes that all the text so far has come from.
    pub fn count(&mut self, mut text: &[u8], packed: u64) -> Result<(), Problem> {
        self.unpacked += text.len() as u64;
        // The lines of an ordinary file are never looked at.
        if self.unpacked <= packed.saturating_mul(MAX_PACKING_RATIO) {
            return Ok(());
        }
        while !text.is_empty() {
            let (piece, rest) = text.split_at(memchr(b'\n', text).map_or(text.len(), |end| end + 1));
            self.line.update(piece);
            self.line_length += piece.len() as u64;
            if piece.ends_with(b"\n") {
                self.end_line();
            }
            text = rest;
        }
        check_unpacked(packed, self.unpacked - self.excused)
    }

    fn end_line(&mut self) {
        let length = std::mem::take(&mut self.line_length);
        let checksum = std::mem::take(&mut self.line).sum();
        if std::mem::replace(&mut self.previous_line, checksum) != checksum && length <= LONGEST_EXCUSED_LINE {
            self.excused += length.saturating_sub((length / NEW_LINE_DISCOUNT).max(LEAST_COUNTED_LINE));
        }
    }
}
