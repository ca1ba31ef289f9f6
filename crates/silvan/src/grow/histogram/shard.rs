//! One thread's share of the rows: their gradients, their words and their leaves.
//!
//! A shard is made of *pages* of 64 chunks. Floats are summed within each page, and the pages then in order, so sums
//! do not depend on where shards end. One `u64` tells which chunks of a page hold any row of a leaf, which lets a small
//! leaf skip the others.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::sapling::LeafSums;
use super::summing::Summer;
use crate::Result;
use crate::kernels::boosting::chunks::{CHUNK, RightBins, Total, assign, count_rows, list, rows_in, rows_of};
use crate::kernels::boosting::words::{Magnitude, Scale, Word};
use crate::kernels::memory::Aligned;
use crate::kernels::vector::set_bits;
use crate::memory::ensure_room;
use crate::sample::{Random, mix};

const CHUNKS_PER_PAGE: usize = u64::BITS as usize;
pub(super) const PAGE: usize = CHUNKS_PER_PAGE * CHUNK;
/// The bits in a row's chance of being drawn.
const CHANCE_BITS: u32 = 24;

/// Its own cache lines keep other threads from slowing it down.
#[repr(align(128))]
pub(super) struct Shard {
    /// Of the table. Ids count from the first of these, and all buffers are padded to whole chunks.
    pub rows: Range<usize>,
    pub gradients: Aligned<f32>,
    pub hessians: Aligned<f32>,
    pub words: Aligned<Word>,
    /// The number of each row's leaf. Rows that were not drawn pass down the tree too.
    leaves: Aligned<u16>,
    /// The drawn rows of each chunk.
    drawn: Vec<u64>,
    /// For each leaf and then each page, the chunks that hold any of the leaf's rows.
    occupied: Vec<u64>,
    /// The drawn rows of up to two leaves, and their numbers.
    lists: [(Vec<u32>, usize); 2],
    /// The sums of the first list for each panel, if the shard summed it itself.
    pub partial_sums: Vec<Aligned<i32>>,
    pub summer: Summer,
}

impl Shard {
    pub const BYTES_PER_ROW: usize = 28;

    /// For a tree of so many leaves, whose `occupied` chunks and sums are noted for each page.
    pub fn ensure_room_for_leaves(leaves: usize, rows: usize) -> Result<()> {
        let entries = leaves.saturating_mul(rows.div_ceil(PAGE));
        ensure_room(entries + entries.min(rows) * size_of::<(u16, LeafSums)>() / size_of::<u64>(), size_of::<u64>())
    }

    pub fn new(rows: Range<usize>) -> Self {
        let padded = rows.len().next_multiple_of(CHUNK);
        Self {
            gradients: Aligned::zeros(padded),
            hessians: Aligned::zeros(padded),
            words: Aligned::zeros(padded),
            leaves: Aligned::zeros(padded),
            drawn: vec![0; padded / CHUNK],
            occupied: Vec::new(),
            lists: [(); 2].map(|()| (vec![0; padded + CHUNK], 0)),
            partial_sums: Vec::new(),
            summer: Summer::default(),
            rows,
        }
    }

    fn pages(&self) -> usize {
        self.rows.len().div_ceil(PAGE)
    }

    /// Puts all rows into the root, and draws each of those that the table `offers` with this chance.
    pub fn restart(&mut self, offers: &[u64], chance: f64, seed: u64) {
        let chunks = self.drawn.len();
        self.leaves.fill(0);
        self.occupied.clear();
        let in_page = |page: usize| (chunks - page * CHUNKS_PER_PAGE).min(CHUNKS_PER_PAGE);
        self.occupied.extend((0..self.pages()).map(|page| u64::MAX >> (CHUNKS_PER_PAGE - in_page(page))));
        let first = self.rows.start / CHUNK;
        self.drawn.copy_from_slice(&offers[first..][..chunks]);
        if chance < 1.0 {
            for (chunk, drawn) in (first..).zip(&mut self.drawn) {
                *drawn &= random_rows(chance, Random::new(mix(seed, chunk as u64)));
            }
        }
    }

    pub fn drawn_count(&self) -> usize {
        count_rows(&self.drawn)
    }

    /// Each drawn row of the table, and its leaf.
    pub fn drawn_rows(&self) -> impl Iterator<Item = (usize, usize)> {
        rows_of(&self.drawn).map(|id| (self.rows.start + id, self.leaves[id].into()))
    }

    /// The chunks of a page that a leaf occupies.
    #[inline(always)]
    fn chunks(&self, leaf: u16, page: usize) -> impl Iterator<Item = usize> + use<> {
        set_bits(self.occupied[usize::from(leaf) * self.pages() + page])
            .map(move |place| page * CHUNKS_PER_PAGE + place)
    }

    /// Of a leaf's gradients and of its hessians, for each page.
    #[simd]
    pub fn magnitudes<S: Simd>(&self, simd: S, leaf: u16) -> Vec<[Magnitude; 2]> {
        let (gradients, hessians) = (self.gradients.as_chunks().0, self.hessians.as_chunks().0);
        let (leaves, drawn) = (self.leaves.as_chunks().0, &self.drawn[..]);
        let mut pages = Vec::with_capacity(self.pages());
        for page in 0..self.pages() {
            let mut gradient = Total::new(simd);
            let mut hessian = Total::new(simd);
            for chunk in self.chunks(leaf, page) {
                let rows = rows_in(simd, &leaves[chunk], leaf) & drawn[chunk];
                gradient.add_absolute(&gradients[chunk], rows);
                hessian.add_absolute(&hessians[chunk], rows);
            }
            pages.push([gradient.magnitude(), hessian.magnitude()]);
        }
        pages
    }

    /// Rounds the gradients and hessians of all rows into words.
    #[simd]
    pub fn round_all<S: Simd>(&mut self, _: S, scale: Scale, seed: u64) {
        let first = (seed as u32).wrapping_add(self.rows.start as u32);
        let values = self.gradients.iter().zip(self.hessians.iter());
        for (id, (word, (&gradient, &hessian))) in self.words.iter_mut().zip(values).enumerate() {
            *word = scale.word(gradient, hessian, first.wrapping_add(id as u32));
        }
    }

    /// The same for the rows of the first list.
    pub fn round_listed(&mut self, scale: Scale, seed: u64) {
        let first = (seed as u32).wrapping_add(self.rows.start as u32);
        let (ids, count) = &self.lists[0];
        for &id in &ids[..*count] {
            let at = id as usize;
            self.words[at] = scale.word(self.gradients[at], self.hessians[at], first.wrapping_add(id));
        }
    }

    /// Moves the rows of a leaf that go right to a new leaf. `bins` has the column for the whole table.
    #[simd]
    pub fn split<S: Simd>(&mut self, simd: S, leaf: u16, bins: &[u8], right: RightBins) {
        let pages = self.pages();
        let new_leaf = (self.occupied.len() / pages) as u16;
        let bins = bins[self.rows.start..].as_chunks().0;
        let leaves = self.leaves.as_chunks_mut().0;
        for page in 0..pages {
            let own = &mut self.occupied[usize::from(leaf) * pages + page];
            let (mut left_chunks, mut right_chunks) = (0, 0);
            for place in set_bits(*own) {
                let chunk = page * CHUNKS_PER_PAGE + place;
                let rows = rows_in(simd, &leaves[chunk], leaf);
                let moved = rows & right.rows(simd, &bins[chunk]);
                assign(simd, &mut leaves[chunk], moved, new_leaf);
                left_chunks |= u64::from(moved != rows) << place;
                right_chunks |= u64::from(moved != 0) << place;
            }
            *own = left_chunks;
            self.occupied.push(right_chunks);
        }
    }

    /// Writes the ids of a leaf's drawn rows into one of the two lists.
    #[simd]
    pub fn list<S: Simd>(&mut self, simd: S, leaf: u16, which: usize) {
        let mut ids = std::mem::take(&mut self.lists[which].0);
        let (leaves, drawn) = (self.leaves.as_chunks().0, &self.drawn[..]);
        let mut count = 0;
        for page in 0..self.pages() {
            for chunk in self.chunks(leaf, page) {
                let rows = rows_in(simd, &leaves[chunk], leaf) & drawn[chunk];
                count += list(simd, rows, (chunk * CHUNK) as u32, &mut ids[count..]);
            }
        }
        self.lists[which] = (ids, count);
    }

    pub fn listed(&self, which: usize) -> &[u32] {
        let (ids, count) = &self.lists[which];
        &ids[..*count]
    }

    /// For each page in turn, the leaves that it holds and their sums. `weights` has those of the whole table.
    #[simd]
    pub fn leaf_sums<S: Simd>(&self, simd: S, weights: Option<&[f32]>) -> Vec<(u16, LeafSums)> {
        let (gradients, hessians) = (self.gradients.as_chunks().0, self.hessians.as_chunks().0);
        let weights = weights.map(|weights| weights[self.rows.start..].as_chunks().0);
        let (leaves, drawn) = (self.leaves.as_chunks().0, &self.drawn[..]);
        let mut sums = Vec::with_capacity(self.occupied.iter().filter(|&&chunks| chunks != 0).count());
        for page in 0..self.pages() {
            for leaf in (0..self.occupied.len() / self.pages()).map(|leaf| leaf as u16) {
                let mut gradient = Total::new(simd);
                let mut hessian = Total::new(simd);
                let mut weight = Total::new(simd);
                let mut count = 0;
                for chunk in self.chunks(leaf, page) {
                    let rows = rows_in(simd, &leaves[chunk], leaf) & drawn[chunk];
                    gradient.add(&gradients[chunk], rows);
                    hessian.add(&hessians[chunk], rows);
                    if let Some(weights) = weights {
                        weight.add(&weights[chunk], rows);
                    }
                    count += rows.count_ones();
                }
                if count > 0 {
                    let weight = if weights.is_some() { weight.sum() } else { count.into() };
                    sums.push((
                        leaf,
                        LeafSums { gradient: gradient.sum(), hessian: hessian.sum(), weight, rows: count },
                    ));
                }
            }
        }
        sums
    }

    /// Adds to the score of each of its rows the value of the row's leaf.
    pub fn add_values(&self, values: &[f64], scores: &mut [f64]) {
        scores.iter_mut().zip(self.leaves.iter()).for_each(|(score, &leaf)| *score += values[usize::from(leaf)]);
    }
}

/// Each of 64 rows with this chance.
fn random_rows(chance: f64, mut random: Random) -> u64 {
    // From the lowest binary digit of the chance on, a one halves the chance of being left out, and a zero that of
    // being drawn.
    let digits = ((chance * f64::from(1 << CHANCE_BITS)) as u32).max(1);
    let step =
        |rows: u64, digit: u32| if digits >> digit & 1 == 1 { rows | random.bits() } else { rows & random.bits() };
    (digits.trailing_zeros()..CHANCE_BITS).fold(0, step)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_drawn_with_their_chance() {
        for chance in [0.01, 0.3, 0.75, 0.999] {
            let drawn: u32 = (0..2000).map(|chunk| random_rows(chance, Random::new(mix(0, chunk))).count_ones()).sum();
            assert!((f64::from(drawn) / 128_000.0 - chance).abs() < 0.004, "{chance}");
        }
    }
}
