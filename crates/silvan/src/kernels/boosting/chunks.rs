//! Works on *chunks* of 64 consecutive rows, any subset of which is the bits of one `u64`.
//!
//! No row ever moves. Each has the number of its leaf, and a split renumbers those that go right. That reads a column
//! in order, 64 rows at a time, where a list of each leaf's rows would have to gather them one by one.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, mask8x64, mask16x32, mask32x16, mask64x8, u8x16, u8x64, u16x32};

use super::words::Magnitude;
use crate::kernels::vector::set_bits;

pub(crate) const CHUNK: usize = u64::BITS as usize;

/// Some of a table's rows, as the bits of its chunks.
#[derive(Clone)]
pub(crate) struct RowSet(Vec<u64>);

impl RowSet {
    pub fn new(table_rows: usize, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut chunks = vec![0; table_rows.div_ceil(CHUNK)];
        rows.into_iter().for_each(|row| chunks[row / CHUNK] |= 1 << (row % CHUNK));
        Self(chunks)
    }

    #[inline(always)]
    pub fn chunks(&self) -> &[u64] {
        &self.0
    }

    pub fn count(&self) -> usize {
        count_rows(&self.0)
    }

    /// They rise.
    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        rows_of(&self.0)
    }
}

pub(crate) fn count_rows(chunks: &[u64]) -> usize {
    chunks.iter().map(|rows| rows.count_ones() as usize).sum()
}

#[inline(always)]
pub(crate) fn rows_of(chunks: &[u64]) -> impl Iterator<Item = usize> {
    chunks.iter().enumerate().flat_map(|(chunk, &rows)| set_bits(rows).map(move |place| chunk * CHUNK + place))
}

/// The bins whose rows go right at a split.
#[derive(Clone, Copy, Debug)]
pub(crate) enum RightBins {
    /// This one and so many more.
    Range { first: u8, more: u8 },
    /// A bit for each bin.
    Set([u8; 32]),
}

impl RightBins {
    pub fn set(bins: impl Iterator<Item = usize>) -> Self {
        let mut bits = [0; 32];
        bins.for_each(|bin| bits[bin / 8] |= 1 << (bin % 8));
        Self::Set(bits)
    }

    /// The rows of a chunk that go right, given their bins.
    #[inline(always)]
    pub fn rows<S: Simd>(&self, simd: S, bins: &[u8; CHUNK]) -> u64 {
        let bins = u8x64::load_array_ref(simd, bins);
        match self {
            Self::Range { first, more } => (bins - *first).simd_le(*more).to_bitmask(),
            Self::Set(bits) => {
                let (low, high) = bits.split_at(16);
                let byte = (bins >> 3) & 15;
                let bytes = bins.simd_lt(128).select(look_up(low, byte), look_up(high, byte));
                let bit = look_up(&[1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0], bins & 7);
                (bytes & bit).simd_eq(bit).to_bitmask()
            }
        }
    }
}

/// The one of 16 entries at each index.
#[inline(always)]
fn look_up<S: Simd>(entries: &[u8], indices: u8x64<S>) -> u8x64<S> {
    u8x64::block_splat(u8x16::from_slice(indices.token(), entries)).swizzle_dyn_within_blocks(indices)
}

/// The rows of a chunk that are in a leaf.
#[inline(always)]
pub(crate) fn rows_in<S: Simd>(simd: S, leaves: &[u16; CHUNK], leaf: u16) -> u64 {
    let (low, high) = leaves.split_at(32);
    let low = u16x32::from_slice(simd, low).simd_eq(leaf).to_bitmask();
    low | u16x32::from_slice(simd, high).simd_eq(leaf).to_bitmask() << 32
}

/// Puts some rows of a chunk into a leaf.
#[inline(always)]
pub(crate) fn assign<S: Simd>(simd: S, leaves: &mut [u16; CHUNK], rows: u64, leaf: u16) {
    for (half, leaves) in leaves.chunks_exact_mut(32).enumerate() {
        let rows = mask16x32::from_bitmask(simd, rows >> (32 * half));
        rows.select(u16x32::splat(simd, leaf), u16x32::from_slice(simd, leaves)).store_slice(leaves);
    }
}

/// Writes the ids of some rows of the chunk that begins at `first`, and returns their number. It may overwrite a
/// whole chunk of `ids`.
#[inline(always)]
pub(crate) fn list<S: Simd>(simd: S, rows: u64, first: u32, ids: &mut [u32]) -> usize {
    let all = u8x64::load_array(simd, const { places() });
    let (front, back) = all.compress_merge(mask8x64::from_bitmask(simd, rows), all).widen();
    let (count, ids) = (rows.count_ones() as usize, &mut ids[..CHUNK]);
    let (first_quarter, second_quarter) = front.widen();
    (first_quarter + first).store_slice(&mut ids[..16]);
    (second_quarter + first).store_slice(&mut ids[16..32]);
    // Most leaves hold few rows of a chunk.
    if count > 32 {
        let (third_quarter, fourth_quarter) = back.widen();
        (third_quarter + first).store_slice(&mut ids[32..48]);
        (fourth_quarter + first).store_slice(&mut ids[48..]);
    }
    count
}

const fn places() -> [u8; CHUNK] {
    let (mut places, mut place) = ([0; CHUNK], 0);
    while place < CHUNK {
        places[place] = place as u8;
        place += 1;
    }
    places
}

/// The sum of the chosen rows of some chunks, in float64. It has eight lanes at every SIMD level.
#[inline(always)]
pub(crate) fn sum_chosen<S: Simd>(simd: S, values: &[f64], chosen: &[u64]) -> f64 {
    let zeros = f64x8::splat(simd, 0.0);
    let mut sums = zeros;
    for (values, rows) in values.as_chunks::<CHUNK>().0.iter().zip(chosen) {
        let mut own = zeros;
        for first in (0..CHUNK / 8).map(|part| 8 * part) {
            own += mask64x8::from_bitmask(simd, rows >> first)
                .select(f64x8::from_slice(simd, &values[first..][..8]), zeros);
        }
        sums += own;
    }
    sums.as_slice().iter().sum()
}

/// A sum over the chosen rows of some chunks. It has 16 lanes at every SIMD level, so that it always rounds alike.
#[derive(Clone, Copy)]
pub(crate) struct Total<S: Simd> {
    sum: f32x16<S>,
    greatest: f32x16<S>,
}

impl<S: Simd> Total<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { sum: f32x16::splat(simd, 0.0), greatest: f32x16::splat(simd, 0.0) }
    }

    #[inline(always)]
    fn chosen(self, values: &[f32; CHUNK], rows: u64, part: usize) -> f32x16<S> {
        let simd = self.sum.token();
        let values = f32x16::from_slice(simd, &values[16 * part..][..16]);
        mask32x16::from_bitmask(simd, rows >> (16 * part)).select(values, f32x16::splat(simd, 0.0))
    }

    #[inline(always)]
    pub fn add(&mut self, values: &[f32; CHUNK], rows: u64) {
        let first = self.chosen(values, rows, 0) + self.chosen(values, rows, 1);
        self.sum += first + (self.chosen(values, rows, 2) + self.chosen(values, rows, 3));
    }

    #[inline(always)]
    pub fn add_absolute(&mut self, values: &[f32; CHUNK], rows: u64) {
        for part in 0..CHUNK / 16 {
            let sizes = self.chosen(values, rows, part).abs();
            self.sum += sizes;
            self.greatest = self.greatest.max(sizes);
        }
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        let (low, high) = self.sum.widen();
        let (low, high) = (low + high).split();
        let (low, high) = (low + high).split();
        let pair = low + high;
        pair[0] + pair[1]
    }

    /// Of what [`Self::add_absolute`] was given.
    #[inline(always)]
    pub fn magnitude(self) -> Magnitude {
        Magnitude { sum: self.sum(), greatest: self.greatest.reduce_max().into() }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::supported_levels;
    use crate::sample::Random;

    fn rows_where(holds: impl Fn(usize) -> bool) -> u64 {
        (0..CHUNK).filter(|&row| holds(row)).map(|row| 1 << row).sum()
    }

    fn check<S: Simd>(simd: S, random: &mut Random) {
        let rows = (0..random.below(4)).fold(u64::MAX, |rows, _| rows & random.bits());

        let bins: [u8; CHUNK] = std::array::from_fn(|_| random.bits() as u8);
        let first = random.below(256);
        let last = first + random.below(256 - first);
        let range = RightBins::Range { first: first as u8, more: (last - first) as u8 };
        assert_eq!(range.rows(simd, &bins), rows_where(|row| (first..=last).contains(&bins[row].into())));
        let set: Vec<usize> = (0..256).filter(|_| random.below(2) == 0).collect();
        let plain = rows_where(|row| set.contains(&bins[row].into()));
        assert_eq!(RightBins::set(set.into_iter()).rows(simd, &bins), plain);

        let mut leaves: [u16; CHUNK] = std::array::from_fn(|_| 300 * random.below(3) as u16);
        let plain = rows_where(|row| leaves[row] == 300);
        assert_eq!(rows_in(simd, &leaves, 300), plain);
        assign(simd, &mut leaves, rows, 7);
        assert_eq!((rows_where(|row| leaves[row] == 7), rows_where(|row| leaves[row] == 300)), (rows, plain & !rows));

        let mut ids = [0; CHUNK];
        let count = list(simd, rows, 640, &mut ids);
        assert_eq!(ids[..count], Vec::from_iter(set_bits(rows).map(|row| 640 + row as u32)));

        let values: [f32; CHUNK] = std::array::from_fn(|_| random.below(200) as f32 - 100.0);
        let chosen = || set_bits(rows).map(|row| f64::from(values[row]));
        let (mut signed, mut absolute) = (Total::new(simd), Total::new(simd));
        signed.add(&values, rows);
        absolute.add_absolute(&values, rows);
        assert_eq!(signed.sum(), chosen().sum());
        assert_eq!(sum_chosen(simd, &values.map(f64::from), &[rows]), chosen().sum());
        let plain =
            Magnitude { sum: chosen().map(f64::abs).sum(), greatest: chosen().map(f64::abs).fold(0.0, f64::max) };
        assert_eq!(absolute.magnitude(), plain);
    }

    #[test]
    fn each_kernel_equals_its_plain_twin() {
        for (level, seed) in supported_levels().into_iter().flat_map(|level| (0..50).map(move |seed| (level, seed))) {
            dispatch!(level, simd => check(simd, &mut Random::new(seed)));
        }
    }
}
