//! Packs all ranks of a row into a few words, which travel with the row through every partition.
//!
//! A node then reads a feature with vector loads instead of one load for each row. That pays while moving the words
//! costs less than gathering the features that a node tries.

use std::ops::Range;

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::cohort::{Cohort, CohortRows};
use super::packed::PackedColumn;
use super::rows::Rows;
use super::vector::{lanes, look_up, splat};

/// Each thread holds two copies of the words.
const MOST_WORDS: usize = 16;
const WORDS_PER_TRY: usize = 2;
const ROWS_PER_TASK: usize = 1 << 14;

pub(crate) struct CarriedRanks {
    /// For each feature, a byte each for its word, its first bit there, and its number of bits.
    fields: Vec<i32>,
    /// For each word, its value in each row.
    pub words: Vec<Vec<i32>>,
}

impl CarriedRanks {
    /// `None` if the words would be too many for nodes that read `tries` features.
    pub fn new(columns: &[PackedColumn], rows: usize, tries: usize) -> Option<Self> {
        let mut widest_first: Vec<usize> = (0..columns.len()).collect();
        widest_first.sort_by_key(|&feature| std::cmp::Reverse(columns[feature].bits));
        let (mut fields, mut used) = (vec![0; columns.len()], vec![0; MOST_WORDS.min(WORDS_PER_TRY * tries)]);
        for feature in widest_first {
            let bits = columns[feature].bits;
            let word = used.iter().position(|used| used + bits <= u32::BITS)?;
            fields[feature] = field(word, used[word], bits);
            used[word] += bits;
        }
        let words = (0..used.iter().filter(|&&bits| bits > 0).count()).into_par_iter().map(|word| {
            let mut words = vec![0; rows];
            words.par_chunks_mut(ROWS_PER_TASK).enumerate().for_each(|(task, words)| {
                for (column, field) in columns.iter().zip(&fields).filter(|&(_, &field)| parts(field).0 == word) {
                    column.merge_into(words, task * ROWS_PER_TASK, parts(*field).1);
                }
            });
            words
        });
        Some(Self { words: words.collect(), fields })
    }

    /// Puts the rows in this order.
    pub fn reorder(&mut self, ids: &[i32]) {
        for words in &mut self.words {
            *words = ids.par_iter().with_min_len(ROWS_PER_TASK).map(|&id| words[id as usize]).collect();
        }
    }

    /// Writes the ranks of a node's rows, in whole vectors, to a slot of `out` for each feature.
    #[inline(always)]
    pub fn unpack<S: Simd>(
        &self,
        simd: S,
        features: &[usize],
        rows: &Rows,
        node: Range<usize>,
        out: &mut [i32],
        slot_len: usize,
    ) {
        let len = node.len().next_multiple_of(lanes::<S>());
        for (slot, &feature) in features.iter().enumerate() {
            let (word, shift, mask) = parts(self.fields[feature]);
            let words = rows.carried(word)[node.start..][..len].chunks_exact(lanes::<S>());
            for (out, words) in out[slot * slot_len..][..len].chunks_exact_mut(lanes::<S>()).zip(words) {
                ((S::i32s::from_slice(simd, words) >> shift) & mask).store_slice(out);
            }
        }
    }

    /// Reads one feature for each node of a cohort.
    #[inline(always)]
    pub fn unpack_cohort<S: Simd>(&self, features: S::i32s, rows: &Rows, cohort: &Cohort<S>, out: &mut CohortRows<S>) {
        let fields = look_up::<S>(&self.fields, features);
        let (shifts, masks) = (fields >> 8 & 0xFF, (splat(features.token(), 1) << (fields >> 16)) - 1);
        rows.read_carried_cohort(cohort, fields & 0xFF, out);
        cohort.pad(
            out,
            #[inline(always)]
            |words| (words >> shifts) & masks,
        );
    }
}

fn field(word: usize, shift: u32, bits: u32) -> i32 {
    (word as u32 | shift << 8 | bits << 16) as i32
}

/// The word, the shift and the mask.
#[inline(always)]
fn parts(field: i32) -> (usize, u32, i32) {
    ((field & 0xFF) as usize, (field >> 8 & 0xFF) as u32, (1 << (field >> 16)) - 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::supported_levels;
    use crate::sample::Random;

    #[test]
    fn reads_back_ranks_of_every_width_unless_they_are_too_many() {
        let mut random = Random::new(0);
        let columns =
            [30, 1, 17, 8, 9, 2, 13].map(|bits| (0..100).map(|_| random.below(1 << bits) as u32).collect::<Vec<_>>());
        let packed = columns.each_ref().map(|ranks| PackedColumn::new(ranks));
        assert!(CarriedRanks::new(&packed, 100, 1).is_none());
        let (ranks, mut out) = (CarriedRanks::new(&packed, 100, 2).unwrap(), [0; 32]);
        let mut rows = Rows::new(100, ranks.words.len(), false);
        let (ids, counts): (Vec<i32>, Vec<i32>) = (0..100).map(|id| (id, id % 2)).unzip();
        fearless_simd::dispatch!(supported_levels()[0], simd => rows.fill(simd, &ids, &ids, &ranks.words, &counts));
        for (level, (feature, column)) in supported_levels().into_iter().cycle().zip(columns.iter().enumerate()) {
            fearless_simd::dispatch!(level, simd => ranks.unpack(simd, &[feature], &rows, 30..50, &mut out, 32));
            assert!(out[..20].iter().map(|&rank| rank as u32).eq(column[61..].iter().step_by(2).copied()));
        }
    }
}
