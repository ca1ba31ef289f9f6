//! The rows of the tree being grown. Each node owns a range of them, which a stable partition divides.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::memory::zeros;
use super::vector::{PADDING, indices, lanes, load, splat, steps, store, within};

const IDS: usize = 0;
const COUNTS: usize = 1;
const LABELS: usize = 2;
const CARRIED: usize = 3;

pub(crate) struct Rows {
    /// Ids, counts, labels and any carried words, each with padding. Every id is below `id_bound`, which `gather` relies on.
    arrays: Vec<Vec<i32>>,
    spare: Vec<Vec<i32>>,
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

/// Which rows go left: those whose rank is at most `cut`, or equal to `also`.
#[derive(Clone, Copy)]
pub(crate) struct Boundary {
    pub cut: i32,
    pub also: i32,
}

/// What a partition saw on its way.
#[derive(Debug, PartialEq)]
pub(crate) struct Parted {
    pub left_rows: usize,
    /// The ranks next to the cut, on either side.
    pub below: i32,
    pub above: i32,
    pub highest: i32,
}

impl Rows {
    pub fn new(id_bound: usize, carried: usize, track_places: bool) -> Self {
        assert!(id_bound > 0);
        let arrays = || (0..CARRIED + carried).map(|_| zeros(id_bound + PADDING)).collect();
        let places = vec![u32::MAX; if track_places { id_bound } else { 0 }];
        Self { arrays: arrays(), spare: arrays(), len: 0, id_bound, places }
    }

    /// Takes each row's id, count and label, and keeps the rows whose count is positive, with their `words`.
    #[inline]
    pub fn fill(&mut self, rows: impl Iterator<Item = (u32, i32, i32)>, words: &[Vec<i32>]) {
        let ([ids, counts, labels, carried @ ..], mut len) = (&mut self.arrays[..], 0) else { return };
        for (id, count, label) in rows {
            assert!((id as usize) < self.id_bound);
            (ids[len], counts[len], labels[len]) = (id as i32, count, label);
            len += usize::from(count > 0);
        }
        for (carried, words) in carried.iter_mut().zip(words) {
            carried.iter_mut().zip(&ids[..len]).for_each(|(word, &id)| *word = words[id as usize]);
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

    /// Each row's index in the training table.
    #[inline(always)]
    pub fn ids(&self) -> &[i32] {
        &self.arrays[IDS]
    }

    /// How often each row was drawn.
    #[inline(always)]
    pub fn counts(&self) -> &[i32] {
        &self.arrays[COUNTS]
    }

    /// Each row's class, or its target in fixed point.
    #[inline(always)]
    pub fn labels(&self) -> &[i32] {
        &self.arrays[LABELS]
    }

    pub fn ids_and_labels_mut(&mut self, node: Range<usize>) -> (&[i32], &mut [i32]) {
        let (before, after) = self.arrays.split_at_mut(LABELS);
        (&before[IDS][node.clone()], &mut after[0][node])
    }

    /// One of the words of ranks that each row carries.
    #[inline(always)]
    pub fn carried(&self, word: usize) -> &[i32] {
        &self.arrays[CARRIED + word]
    }

    /// Where a row lies, which is beyond every node if it was not drawn. Places must be tracked.
    #[inline(always)]
    pub fn place_of(&self, id: i32) -> usize {
        self.places[id as usize] as usize
    }

    #[inline(always)]
    fn note_places(&mut self, node: Range<usize>) {
        if !self.places.is_empty() {
            node.for_each(|place| self.places[self.arrays[IDS][place] as usize] = place as u32);
        }
    }

    pub fn copy(&self, node: Range<usize>) -> Excerpt {
        Excerpt {
            arrays: self.arrays.iter().map(|array| array[node.clone()].to_vec()).collect(),
            id_bound: self.id_bound,
        }
    }

    /// Overwrites the rows from `start` on.
    pub fn replace(&mut self, start: usize, excerpt: &Excerpt) {
        assert!(excerpt.id_bound <= self.id_bound);
        let node = start..start + excerpt.arrays[IDS].len();
        self.arrays.iter_mut().zip(&excerpt.arrays).for_each(|(array, part)| array[node.clone()].copy_from_slice(part));
        self.note_places(node);
    }

    /// Puts a node's rows in this order, which gives their present indices within the node.
    pub fn reorder(&mut self, node: Range<usize>, order: &[usize]) {
        for (array, spare) in self.arrays.iter_mut().zip(&mut self.spare) {
            let (array, spare) = (&mut array[node.clone()], &mut spare[..node.len()]);
            spare.copy_from_slice(array);
            array.iter_mut().zip(order).for_each(|(out, &index)| *out = spare[index]);
        }
        self.note_places(node);
    }

    /// Moves a node's left rows before its right ones, keeping the order on both sides.
    #[inline(always)]
    pub fn partition<S: Simd>(&mut self, simd: S, node: Range<usize>, ranks: &[i32], boundary: Boundary) -> Parted {
        let mut neighbours = Neighbours::new(simd, boundary);
        let left_rows = if node.len() <= lanes::<S>() {
            let left = neighbours.goes_left(load(simd, ranks, 0), within(simd, 0, node.len()));
            let left_rows = left.to_bitmask().count_ones() as i32;
            // Lanes beyond the node count as right, which leaves them where they are.
            let after_left = indices(simd, 0).simd_ge(left_rows);
            for array in &mut self.arrays {
                let vector = load(simd, array, node.start);
                store::<S>(vector.compress(!left).expand_merge(after_left, vector.compress(left)), array, node.start);
            }
            left_rows as usize
        } else {
            self.partition_vectors(simd, node.clone(), ranks, &mut neighbours)
        };
        self.note_places(node);
        let Neighbours { below, above, highest, .. } = neighbours;
        Parted { left_rows, below: below.reduce_max(), above: above.reduce_min(), highest: highest.reduce_max() }
    }

    #[inline(always)]
    fn partition_vectors<S: Simd>(
        &mut self,
        simd: S,
        node: Range<usize>,
        ranks: &[i32],
        neighbours: &mut Neighbours<S>,
    ) -> usize {
        let mut left_rows = 0;
        let whole = node.len() / lanes::<S>() * lanes::<S>();
        for at in steps::<S>(whole) {
            let left = neighbours.goes_left(load(simd, ranks, at), within(simd, 0, lanes::<S>()));
            for (array, spare) in self.arrays.iter_mut().zip(&mut self.spare) {
                let vector = load(simd, array, node.start + at);
                store::<S>(vector.compress(left), array, node.start + left_rows);
                store::<S>(vector.compress(!left), spare, at - left_rows);
            }
            left_rows += left.to_bitmask().count_ones() as usize;
        }
        let left = neighbours.goes_left(load(simd, ranks, whole), within(simd, whole, node.len()));
        let all_left = left_rows + left.to_bitmask().count_ones() as usize;
        for (array, spare) in self.arrays.iter_mut().zip(&mut self.spare) {
            let (vector, following) = (load(simd, array, node.start + whole), load(simd, array, node.end));
            store::<S>(vector.compress(left), array, node.start + left_rows);
            store::<S>(vector.compress(!left), spare, whole - left_rows);
            for at in steps::<S>(node.len() - all_left) {
                store::<S>(load(simd, spare, at), array, node.start + all_left + at);
            }
            store::<S>(following, array, node.end);
        }
        all_left
    }
}

struct Neighbours<S: Simd> {
    boundary: Boundary,
    below: S::i32s,
    above: S::i32s,
    highest: S::i32s,
}

impl<S: Simd> Neighbours<S> {
    #[inline(always)]
    fn new(simd: S, boundary: Boundary) -> Self {
        Self { boundary, below: splat(simd, -1), above: splat(simd, i32::MAX), highest: splat(simd, -1) }
    }

    #[inline(always)]
    fn goes_left(&mut self, ranks: S::i32s, within: S::mask32s) -> S::mask32s {
        let low = ranks.simd_le(self.boundary.cut);
        self.below = (low & within).select(self.below.max(ranks), self.below);
        self.above = (!low & within).select(self.above.min(ranks), self.above);
        self.highest = within.select(self.highest.max(ranks), self.highest);
        (low | ranks.simd_eq(self.boundary.also)) & within
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::{random_padded, supported_levels};
    use crate::sample::Random;

    #[test]
    fn partition_equals_a_stable_sort_by_side() {
        let (random, boundary) = (&mut Random::new(0), Boundary { cut: 4, also: 9 });
        for (level, len) in supported_levels().into_iter().flat_map(|level| (2..70).map(move |len| (level, len))) {
            let mut rows = Rows::new(100, 0, true);
            rows.fill((0..100).map(|id| (id, id as i32 + 1, -(id as i32))), &[]);
            let ranks = random_padded(random, len, 10);
            let parted = dispatch!(level, simd => rows.partition(simd, 7..7 + len, &ranks, boundary));

            let ranks = || ranks[..len].iter().copied();
            let is_left = |rank| rank <= boundary.cut || rank == boundary.also;
            let mut ids: Vec<i32> = (0..100).collect();
            ids[7..7 + len].sort_by_key(|&id| !is_left(ranks().nth(id as usize - 7).unwrap()));
            for (place, id) in ids.into_iter().enumerate() {
                assert_eq!((rows.ids()[place], rows.counts()[place], rows.labels()[place]), (id, id + 1, -id));
                assert_eq!(rows.place_of(id), place);
            }
            let plain = Parted {
                left_rows: ranks().filter(|&rank| is_left(rank)).count(),
                below: ranks().filter(|&rank| rank <= boundary.cut).max().unwrap_or(-1),
                above: ranks().filter(|&rank| rank > boundary.cut).min().unwrap_or(i32::MAX),
                highest: ranks().max().unwrap(),
            };
            assert_eq!(parted, plain);
        }
    }
}
