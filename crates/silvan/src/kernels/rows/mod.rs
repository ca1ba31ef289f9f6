//! The rows of the tree being grown. Each node owns a range of them, which a stable partition divides.

mod partition;

use std::ops::Range;

use fearless_simd::prelude::*;

use super::cohort::{Cohort, CohortRows};
use super::memory::zeros;
use super::vector::{PADDING, chosen, lanes, load, splat, steps, store};

const IDS: usize = 0;
const COUNTS: usize = 1;
const LABELS: usize = 2;
const CARRIED: usize = 3;
const FILLED_AT_ONCE: usize = 1024;

pub(crate) struct Rows {
    /// Ids, counts, labels and any carried words, each `stride` long with its padding. Every id is below `id_bound`,
    /// which `gather` relies on.
    cells: Vec<i32>,
    spare: Vec<i32>,
    arrays: usize,
    stride: usize,
    len: usize,
    id_bound: usize,
    /// Where each id lies, if that is tracked.
    places: Vec<u32>,
}

/// A copy of a node's rows.
pub(crate) struct Excerpt {
    arrays: Vec<Vec<i32>>,
    id_bound: usize,
}

/// The ids of a cohort's rows, all below a bound.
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
    pub fn new(id_bound: usize, carried: usize, track_places: bool) -> Self {
        assert!(id_bound > 0);
        // The odd cache line keeps the arrays from competing for the same cache sets.
        let (arrays, stride) = (CARRIED + carried, (id_bound + 2 * PADDING).next_multiple_of(32) + 16);
        let places = vec![u32::MAX; if track_places { id_bound } else { 0 }];
        Self { cells: zeros(arrays * stride), spare: zeros(arrays * stride), arrays, stride, len: 0, id_bound, places }
    }

    /// Takes these rows with their `words`, and keeps those whose count is positive. `counts` goes by id.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, ids: &[i32], labels: &[i32], words: &[Vec<i32>], counts: &[i32]) {
        assert!(counts.len() == self.id_bound && ids.len() <= self.id_bound && CARRIED + words.len() == self.arrays);
        let (mut len, stride, mut drawn) = (0, self.stride, [0; FILLED_AT_ONCE + PADDING]);
        for (block, block_ids) in ids.chunks(FILLED_AT_ONCE).enumerate() {
            // This also checks every id against its bound.
            drawn.iter_mut().zip(block_ids).for_each(|(count, &id)| *count = counts[id as usize]);
            let (first, start) = (block * FILLED_AT_ONCE, len);
            let sources =
                [&ids[first..], &drawn, &labels[first..]].into_iter().chain(words.iter().map(|words| &words[first..]));
            for (array, source) in self.cells.chunks_exact_mut(stride).zip(sources) {
                len = start;
                let whole = block_ids.len() / lanes::<S>() * lanes::<S>();
                for at in steps::<S>(whole) {
                    let is_drawn = load(simd, &drawn, at).simd_gt(0);
                    store::<S>(chosen::<S>(load(simd, source, at), is_drawn), array, len);
                    len += is_drawn.to_bitmask().count_ones() as usize;
                }
                for at in whole..block_ids.len() {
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

    /// Where each row lies, which is beyond every node if it was not drawn. Empty unless places are tracked.
    #[inline(always)]
    pub fn places(&self) -> &[u32] {
        &self.places
    }

    #[inline(always)]
    fn note_places(&mut self, node: Range<usize>) {
        if !self.places.is_empty() {
            let (places, ids) = (&mut self.places[..], &self.cells[node.clone()]);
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
            let (array, spare) = (&mut array[node.clone()], &mut self.spare[..node.len()]);
            spare.copy_from_slice(array);
            array.iter_mut().zip(order).for_each(|(out, &index)| *out = spare[index]);
        }
        self.note_places(node);
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::{random_padded, supported_levels};
    use crate::sample::Random;

    #[test]
    fn filling_keeps_the_drawn_rows_in_order() {
        let (random, len) = (&mut Random::new(0), 2 * FILLED_AT_ONCE + 21);
        let (ids, counts) = (Vec::from_iter((0..len as i32).rev()), random_padded(random, len, 3));
        let (labels, words) = (random_padded(random, len, 99), [random_padded(random, len, 99)]);
        for level in supported_levels() {
            let mut rows = Rows::new(len, 1, false);
            dispatch!(level, simd => rows.fill(simd, &ids, &labels, &words, &counts[..len]));
            let plain = (0..len).map(|at| [ids[at], counts[ids[at] as usize], labels[at], words[0][at]]);
            let kept = (0..rows.len()).map(|at| [0, 1, 2, 3].map(|array| rows.array(array)[at]));
            assert!(kept.eq(plain.filter(|row| row[1] > 0)));
        }
    }
}
