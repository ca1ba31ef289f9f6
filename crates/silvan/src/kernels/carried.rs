//! Packs all ranks of a row into a few 32-bit *carried words*, which move with the row through every partition.
//!
//! A node then reads a feature with vector loads instead of one load for each row. That pays while moving the words
//! costs less than gathering the features that a node tries.

use std::ops::Range;

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::cohort::{Cohort, CohortRows};
use super::packed::PackedColumn;
use super::rows::Rows;
use super::vector::{lanes, look_up, low_bits, splat};

/// Each thread holds two copies of the words.
const MOST_WORDS: usize = 16;
/// Moving this many words costs about as much as gathering one feature.
const WORDS_PER_TRY: usize = 2;
const ROWS_PER_TASK: usize = 1 << 14;

pub(crate) struct CarriedRanks {
    /// The [`Field`] of each feature, encoded so that a vector can look it up.
    fields: Vec<i32>,
    /// For each word, its value in each row.
    pub words: Vec<Vec<i32>>,
}

impl CarriedRanks {
    /// `None` if the words would be too many for nodes that read `tries` features.
    pub fn new(columns: &[PackedColumn], rows: usize, tries: usize) -> Option<Self> {
        let mut widest_first: Vec<usize> = (0..columns.len()).collect();
        widest_first.sort_by_key(|&feature| std::cmp::Reverse(columns[feature].bits()));
        let mut fields = vec![0; columns.len()];
        // The bits that are taken in each word. A feature goes into the first word that has room.
        let mut used = vec![0; MOST_WORDS.min(WORDS_PER_TRY * tries)];
        for feature in widest_first {
            let bits = columns[feature].bits();
            let word = used.iter().position(|used| used + bits <= u32::BITS)?;
            fields[feature] = Field { word, shift: used[word], bits }.encode();
            used[word] += bits;
        }
        let words = (0..used.iter().filter(|&&bits| bits > 0).count()).into_par_iter().map(|word| {
            let mut words = vec![0; rows];
            words.par_chunks_mut(ROWS_PER_TASK).enumerate().for_each(|(task, words)| {
                let fields = fields.iter().map(|&field| Field::decode(field));
                for (column, field) in columns.iter().zip(fields).filter(|(_, field)| field.word == word) {
                    column.merge_into(words, task * ROWS_PER_TASK, field.shift);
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

    /// Writes the ranks of a node's rows, in whole vectors, to `out`. The features begin `out_stride` apart.
    #[inline(always)]
    pub fn unpack<S: Simd>(
        &self,
        simd: S,
        features: &[usize],
        rows: &Rows,
        node: Range<usize>,
        out: &mut [i32],
        out_stride: usize,
    ) {
        let len = node.len().next_multiple_of(lanes::<S>());
        for (index, &feature) in features.iter().enumerate() {
            let Field { word, shift, bits } = Field::decode(self.fields[feature]);
            let mask = low_bits(bits);
            let words = rows.carried(word)[node.start..][..len].chunks_exact(lanes::<S>());
            for (out, words) in out[index * out_stride..][..len].chunks_exact_mut(lanes::<S>()).zip(words) {
                ((S::i32s::from_slice(simd, words) >> shift) & mask).store_slice(out);
            }
        }
    }

    /// Reads one feature for each node of a cohort.
    #[inline(always)]
    pub fn unpack_cohort<S: Simd>(&self, features: S::i32s, rows: &Rows, cohort: &Cohort<S>, out: &mut CohortRows<S>) {
        let fields = look_up::<S>(&self.fields, features);
        // `Field::decode` and `low_bits`, in each lane.
        let shifts = fields >> 8 & 0xFF;
        let masks = (splat(features.token(), 1) << (fields >> 16)) - 1;
        rows.read_carried_cohort(cohort, fields & 0xFF, out);
        cohort.pad(
            out,
            #[inline(always)]
            |words| (words >> shifts) & masks,
        );
    }
}

/// Where a feature's rank lies among the carried words: in `bits` bits of one `word`, from bit `shift` up.
struct Field {
    word: usize,
    shift: u32,
    bits: u32,
}

impl Field {
    /// A byte for each part, from the low end.
    fn encode(self) -> i32 {
        (self.word as u32 | self.shift << 8 | self.bits << 16) as i32
    }

    #[inline(always)]
    fn decode(field: i32) -> Self {
        Self { word: (field & 0xFF) as usize, shift: (field >> 8 & 0xFF) as u32, bits: (field >> 16) as u32 }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::cohort::SMALL;
    use crate::kernels::supported_levels;
    use crate::sample::Random;

    /// Only the rows with odd ids are drawn.
    fn check<S: Simd>(simd: S, ranks: &CarriedRanks, columns: &[Vec<u32>]) {
        let mut rows = Rows::new(100, ranks.words.len(), false);
        let (ids, counts): (Vec<i32>, Vec<i32>) = (0..100).map(|id| (id, id % 2)).unzip();
        rows.fill(simd, &ids, &ids, &ranks.words, &counts);
        let plain = |feature: usize, place: usize| columns[feature][2 * place + 1] as i32;

        let features = Vec::from_iter(0..columns.len());
        let mut out = vec![0; 32 * features.len()];
        ranks.unpack(simd, &features, &rows, 30..50, &mut out, 32);
        for (feature, out) in out.chunks(32).enumerate() {
            assert_eq!(out[..20], Vec::from_iter((30..50).map(|place| plain(feature, place))));
        }

        let cohort = Cohort::new(simd, |lane| lane..2 * lane + 2);
        let features = S::i32s::from_fn(simd, |lane| (lane % columns.len()) as i32);
        let mut out = [splat(simd, 0); SMALL];
        ranks.unpack_cohort(features, &rows, &cohort, &mut out);
        for (row, ranks) in out[..cohort.longest()].iter().enumerate() {
            for lane in 0..lanes::<S>() {
                let place = if row < lane + 2 { lane + row } else { lane };
                assert_eq!(ranks[lane], plain(lane % columns.len(), place));
            }
        }
    }

    #[test]
    fn reads_back_ranks_of_every_width_unless_they_are_too_many() {
        let mut random = Random::new(0);
        let columns =
            [30, 1, 17, 8, 9, 2, 13].map(|bits| (0..100).map(|_| random.below(1 << bits) as u32).collect::<Vec<_>>());
        let packed = columns.each_ref().map(|ranks| PackedColumn::new(ranks));
        assert!(CarriedRanks::new(&packed, 100, 1).is_none());
        let ranks = CarriedRanks::new(&packed, 100, 2).unwrap();
        for level in supported_levels() {
            dispatch!(level, simd => check(simd, &ranks, &columns));
        }
    }
}
