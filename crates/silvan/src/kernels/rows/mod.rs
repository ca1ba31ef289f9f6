//! The rows of the tree being grown. Each node owns a range of them, which a stable partition divides.
//!
//! A row has an id, a *count* of the times that it was drawn, a *label* for its target, and perhaps some
//! [carried words](super::carried). Each of these lies in an array of its own, indexed by the row's place.

mod partition;

use std::ops::Range;

use fearless_simd::prelude::*;

use super::cohort::{Cohort, CohortRows};
use super::memory::zeros;
use super::vector::{PADDING, compress, lanes, load, splat, steps, store};

// The order of the arrays.
const IDS: usize = 0;
const COUNTS: usize = 1;
const LABELS: usize = 2;
const CARRIED: usize = 3;
/// The rows whose counts are looked up together, and then serve every array.
const FILLED_AT_ONCE: usize = 1024;

/// Invariants, which unchecked reads and writes rely on:
///
/// - `cells` and `spare` are `arrays · stride` long, and `stride` is at least `id_bound + 2 · PADDING`.
/// - Every cell of the array of ids, its padding included, is in `0..id_bound`. It starts as zeros, [`Self::fill`]
///   checks each id, and everything else only moves ids about.
pub(crate) struct Rows {
    /// The arrays, which begin `stride` apart.
    cells: Vec<i32>,
    /// Scratch space for moving rows.
    spare: Vec<i32>,
    arrays: usize,
    stride: usize,
    len: usize,
    id_bound: usize,
    /// The place of each id, if that is tracked.
    places: Vec<u32>,
}

/// A copy of a node's rows. Invariant: its ids are in `0..id_bound`.
pub(crate) struct Excerpt {
    arrays: Vec<Vec<i32>>,
    id_bound: usize,
}

/// The ids of a cohort's rows. Invariant: every lane of every vector is in `0..bound`.
pub(crate) struct Ids<S: Simd> {
    rows: CohortRows<S>,
    bound: usize,
}

impl<S: Simd> Ids<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { rows: [splat(simd, 0); _], bound: 1 }
    }

    #[inline(always)]
    pub fn read(&mut self, rows: &Rows, cohort: &Cohort<S>) {
        cohort.read(rows.ids(), splat(cohort.lens.token(), 0), 0, &mut self.rows);
        cohort.pad(&mut self.rows, |ids| ids);
        // Vectors beyond the longest node keep the ids of earlier cohorts, so the bound never falls.
        self.bound = self.bound.max(rows.id_bound);
    }

    #[inline(always)]
    pub fn rows(&self) -> &CohortRows<S> {
        &self.rows
    }

    #[inline(always)]
    pub fn bound(&self) -> usize {
        self.bound
    }
}

impl Rows {
    /// Room for rows with ids below `id_bound`, and `carried` words each.
    pub fn new(id_bound: usize, carried: usize, track_places: bool) -> Self {
        assert!((1..=i32::MAX as usize).contains(&id_bound), "the number of rows is out of range");
        let arrays = CARRIED.saturating_add(carried);
        // An odd number of cache lines, of 16 cells each, keeps the arrays from competing for the same cache sets.
        let stride = (id_bound + 2 * PADDING).next_multiple_of(32) + 16;
        let cells = arrays.checked_mul(stride).expect("the rows carry too many words");
        let places = vec![u32::MAX; if track_places { id_bound } else { 0 }];
        Self { cells: zeros(cells), spare: zeros(cells), arrays, stride, len: 0, id_bound, places }
    }

    /// Takes these rows with their `words`, and keeps those whose count is positive. `counts` is indexed by id.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, ids: &[i32], labels: &[i32], words: &[Vec<i32>], counts: &[i32]) {
        assert!(counts.len() == self.id_bound && ids.len() <= self.id_bound && CARRIED + words.len() == self.arrays);
        let stride = self.stride;
        let mut len = 0;
        let mut drawn = [0; FILLED_AT_ONCE + PADDING];
        for (block, block_ids) in ids.chunks(FILLED_AT_ONCE).enumerate() {
            // This also checks every id against its bound.
            drawn.iter_mut().zip(block_ids).for_each(|(count, &id)| *count = counts[id as usize]);
            let first = block * FILLED_AT_ONCE;
            let start = len;
            let sources =
                [&ids[first..], &drawn, &labels[first..]].into_iter().chain(words.iter().map(|words| &words[first..]));
            for (array, source) in self.cells.chunks_exact_mut(stride).zip(sources) {
                len = start;
                let whole = block_ids.len() / lanes::<S>() * lanes::<S>();
                for at in steps::<S>(whole) {
                    let is_drawn = load(simd, &drawn, at).simd_gt(0);
                    store::<S>(compress::<S>(load(simd, source, at), is_drawn), array, len);
                    len += is_drawn.to_bitmask().count_ones() as usize;
                }
                for at in whole..block_ids.len() {
                    // A row that was not drawn is overwritten by the next.
                    array[len] = source[at];
                    len += usize::from(drawn[at] > 0);
                }
            }
        }
        self.len = len;
        self.places.fill(u32::MAX);
        self.note_places(0..len);
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn id_bound(&self) -> usize {
        self.id_bound
    }

    #[inline(always)]
    fn array(&self, index: usize) -> &[i32] {
        &self.cells[index * self.stride..][..self.stride]
    }

    /// Each row's index in the training table.
    #[inline(always)]
    pub fn ids(&self) -> &[i32] {
        self.array(IDS)
    }

    /// How often each row was drawn.
    #[inline(always)]
    pub fn counts(&self) -> &[i32] {
        self.array(COUNTS)
    }

    /// Each row's class, or its target in fixed point.
    #[inline(always)]
    pub fn labels(&self) -> &[i32] {
        self.array(LABELS)
    }

    pub fn ids_and_labels_mut(&mut self, node: Range<usize>) -> (&[i32], &mut [i32]) {
        let (before, after) = self.cells.split_at_mut(LABELS * self.stride);
        (&before[..self.stride][node.clone()], &mut after[node])
    }

    /// One of the words of ranks that each row carries.
    #[inline(always)]
    pub fn carried(&self, word: usize) -> &[i32] {
        self.array(CARRIED + word)
    }

    /// The counts of a cohort's rows, which are zero beyond each node, and their labels.
    #[inline(always)]
    pub fn read_cohort<S: Simd>(&self, cohort: &Cohort<S>, counts: &mut CohortRows<S>, labels: &mut CohortRows<S>) {
        let simd = cohort.lens.token();
        cohort.read(self.counts(), splat(simd, 0), 0, counts);
        for (row, counts) in counts[..cohort.longest()].iter_mut().enumerate() {
            *counts = cohort.has(row).select(*counts, splat(simd, 0));
        }
        cohort.read(self.labels(), splat(simd, 0), 0, labels);
        cohort.pad(labels, |labels| labels);
    }

    /// One of the carried words for each node of a cohort.
    #[inline(always)]
    pub fn read_carried_cohort<S: Simd>(&self, cohort: &Cohort<S>, words: S::i32s, out: &mut CohortRows<S>) {
        cohort.read(&self.cells, words + CARRIED as i32, self.stride, out);
    }

    /// The place of each id, or `u32::MAX` if it was not drawn. Empty unless places are tracked.
    #[inline(always)]
    pub fn places(&self) -> &[u32] {
        &self.places
    }

    #[inline(always)]
    fn note_places(&mut self, node: Range<usize>) {
        if !self.places.is_empty() {
            let places = &mut self.places[..];
            let ids = &self.cells[node.clone()];
            ids.iter().zip(node).for_each(|(&id, place)| places[id as usize] = place as u32);
        }
    }

    pub fn copy(&self, node: Range<usize>) -> Excerpt {
        Excerpt {
            arrays: (0..self.arrays).map(|index| self.array(index)[node.clone()].to_vec()).collect(),
            id_bound: self.id_bound,
        }
    }

    /// Overwrites the rows from `start` on.
    pub fn replace(&mut self, start: usize, excerpt: &Excerpt) {
        assert!(excerpt.id_bound <= self.id_bound);
        let node = start..start + excerpt.arrays[IDS].len();
        self.cells
            .chunks_exact_mut(self.stride)
            .zip(&excerpt.arrays)
            .for_each(|(array, part)| array[node.clone()].copy_from_slice(part));
        self.note_places(node);
    }

    /// Puts a node's rows in this order, which gives their present indices within the node.
    pub fn reorder(&mut self, node: Range<usize>, order: &[usize]) {
        for array in self.cells.chunks_exact_mut(self.stride) {
            let array = &mut array[node.clone()];
            let spare = &mut self.spare[..node.len()];
            spare.copy_from_slice(array);
            array.iter_mut().zip(order).for_each(|(out, &index)| *out = spare[index]);
        }
        self.note_places(node);
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::kernels::cohort::SMALL;
    use crate::kernels::{random_padded, supported_levels};
    use crate::sample::Random;

    #[test]
    fn filling_keeps_the_drawn_rows_in_order() {
        let random = &mut Random::new(0);
        let len = 2 * FILLED_AT_ONCE + 21;
        let ids = Vec::from_iter((0..len as i32).rev());
        let counts = random_padded(random, len, 3);
        let labels = random_padded(random, len, 99);
        let words = [random_padded(random, len, 99)];
        for level in supported_levels() {
            let mut rows = Rows::new(len, 1, false);
            dispatch!(level, simd => rows.fill(simd, &ids, &labels, &words, &counts[..len]));
            let plain = (0..len).map(|at| [ids[at], counts[ids[at] as usize], labels[at], words[0][at]]);
            let kept = (0..rows.len()).map(|at| [0, 1, 2, 3].map(|array| rows.array(array)[at]));
            assert!(kept.eq(plain.filter(|row| row[1] > 0)));
        }
    }

    /// Rows in the order of their ids, with counts one higher and labels of the opposite sign.
    pub(super) fn numbered(level: Level, len: usize) -> Rows {
        let ids = Vec::from_iter(0..len as i32);
        let counts = Vec::from_iter(ids.iter().map(|id| id + 1));
        let labels = Vec::from_iter(ids.iter().map(|id| -id));
        let mut rows = Rows::new(len, 0, true);
        dispatch!(level, simd => rows.fill(simd, &ids, &labels, &[], &counts));
        rows
    }

    #[test]
    fn a_cohort_pads_its_nodes_with_rows_that_do_not_count() {
        fn check<S: Simd>(simd: S, rows: &Rows) {
            let cohort = Cohort::new(simd, |lane| 3 * lane..4 * lane + 2);
            let [mut counts, mut labels] = [[splat(simd, 0); SMALL]; 2];
            rows.read_cohort(&cohort, &mut counts, &mut labels);
            for (row, lane) in (0..cohort.longest()).flat_map(|row| (0..lanes::<S>()).map(move |lane| (row, lane))) {
                let first = 3 * lane as i32;
                let id = first + row as i32;
                let plain = if row < lane + 2 { (id + 1, -id) } else { (0, -first) };
                assert_eq!((counts[row][lane], labels[row][lane]), plain);
            }
        }
        for level in supported_levels() {
            dispatch!(level, simd => check(simd, &numbered(level, 100)));
        }
    }

    #[test]
    #[should_panic(expected = "the number of rows is out of range")]
    fn a_number_of_rows_that_would_wrap_is_refused() {
        Rows::new(usize::MAX - PADDING, 0, false);
    }

    #[test]
    #[should_panic(expected = "the rows carry too many words")]
    fn a_number_of_words_that_would_wrap_is_refused() {
        Rows::new(100, usize::MAX / 16 + 1, false);
    }
}
