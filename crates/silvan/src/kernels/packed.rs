//! One column of ranks, each in the fewest bytes.

use super::memory::zeros;
use super::vector::low_bits;

/// The bytes that are read for one rank, whatever its width.
pub(super) const WORD: usize = size_of::<u32>();

pub(crate) struct PackedColumn {
    /// `width` little-endian bytes for each row, and a word to spare, so that the last rank can be read as a word too.
    bytes: Vec<u8>,
    width: usize,
    bits: u32,
}

/// Calls `$function::<WIDTH>` for a width that is known only at run time.
macro_rules! for_width {
    ($width:expr, $function:ident $arguments:tt) => {
        match $width {
            1 => $function::<1> $arguments,
            2 => $function::<2> $arguments,
            3 => $function::<3> $arguments,
            _ => $function::<4> $arguments,
        }
    };
}

impl PackedColumn {
    pub fn new(ranks: &[u32]) -> Self {
        fn pack<const WIDTH: usize>(ranks: &[u32], bytes: &mut [u8]) {
            for (out, rank) in bytes.as_chunks_mut::<WIDTH>().0.iter_mut().zip(ranks) {
                out.copy_from_slice(&rank.to_le_bytes()[..WIDTH]);
            }
        }
        let bits = ranks.iter().fold(1, |bits, rank| bits | rank).ilog2() + 1;
        let width = bits.div_ceil(8) as usize;
        let mut bytes = zeros(ranks.len() * width + WORD);
        for_width!(width, pack(ranks, &mut bytes));
        Self { bytes, width, bits }
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The bytes of one rank, from one to four.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width
    }

    /// The bits of the greatest rank, and at least one.
    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// Picks a rank out of the word that begins with it.
    #[inline(always)]
    pub fn mask(&self) -> i32 {
        low_bits(self.bits)
    }

    /// Puts the ranks of the rows from `first_row` on into one word each, `shift` bits up. Those bits must be clear.
    pub fn merge_into(&self, words: &mut [i32], first_row: usize, shift: u32) {
        fn merge<const WIDTH: usize>(bytes: &[u8], words: &mut [i32], shift: u32) {
            for (word, rank) in words.iter_mut().zip(bytes.as_chunks::<WIDTH>().0) {
                *word |= from_little_endian(rank) << shift;
            }
        }
        for_width!(self.width, merge(&self.bytes[first_row * self.width..], words, shift));
    }

    /// Copies the ranks from `first_row` on into `rows`, which are `stride` bytes each, at an `offset` within the row.
    pub fn spread_into(&self, rows: &mut [u8], first_row: usize, offset: usize, stride: usize) {
        fn spread<const WIDTH: usize>(column: &[u8], block: &mut [u8], offset: usize, stride: usize) {
            for (row, rank) in block.chunks_exact_mut(stride).zip(column.as_chunks::<WIDTH>().0) {
                row[offset..offset + WIDTH].copy_from_slice(rank);
            }
        }
        for_width!(self.width, spread(&self.bytes[first_row * self.width..], rows, offset, stride));
    }
}

#[inline(always)]
fn from_little_endian<const WIDTH: usize>(bytes: &[u8; WIDTH]) -> i32 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | i32::from(byte))
}
