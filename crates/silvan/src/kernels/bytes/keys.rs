//! The keys of a block of rows, column after column.

use fearless_simd::prelude::*;

use super::{BLOCK, MISSING_KEY, STRIP, WIDEST};
use crate::kernels::memory::Aligned;

/// A value's first and second key.
#[inline(always)]
pub(crate) fn row_keys(key: u8) -> [u8; 2] {
    [key, if key == MISSING_KEY { 0 } else { key }]
}

/// A key for each of up to 256 codes.
pub(crate) struct KeyTable {
    /// Padded to whole vectors.
    keys: Box<[u8]>,
    codes: usize,
}

impl KeyTable {
    pub fn new(keys: impl ExactSizeIterator<Item = u8>) -> Self {
        let codes = keys.len();
        let mut padded = vec![0; codes.next_multiple_of(WIDEST)];
        padded.iter_mut().zip(keys).for_each(|(padded, key)| *padded = key);
        Self { keys: padded.into(), codes }
    }
}

/// Room for the keys of some columns. Each lies in a *slot*, which columns may take in turn.
pub(crate) struct BlockKeys {
    /// The first keys of all slots, and then their second keys if any block had a missing value.
    keys: Aligned<u8>,
    slots: usize,
    /// The rows in a slot: a power of two, so that any group of vectors that begins in it also ends in it.
    room: usize,
    /// How far the second keys lie behind the first. Without missing values they are the same keys, and it is zero.
    to_second: usize,
}

impl BlockKeys {
    /// For blocks of a task with so many rows.
    pub fn new(slots: usize, rows: usize) -> Self {
        let room = Self::room_for(rows);
        Self { keys: Aligned::zeros(slots * room), slots, room, to_second: 0 }
    }

    pub fn room_for(rows: usize) -> usize {
        rows.clamp(STRIP, BLOCK).next_power_of_two()
    }

    #[inline(always)]
    pub fn slot_mut(&mut self, slot: usize) -> &mut [u8] {
        &mut self.keys[slot * self.room..][..self.room]
    }

    #[inline(always)]
    pub fn strip_mut(&mut self, slot: usize, strip: usize) -> &mut [u8; STRIP] {
        &mut self.slot_mut(slot).as_chunks_mut().0[strip]
    }

    /// The first or the second keys of some rows.
    #[inline(always)]
    pub(super) fn get(&self, slot: usize, is_second: bool, first_row: usize, rows: usize) -> &[u8] {
        let start = slot * self.room + usize::from(is_second) * self.to_second + first_row;
        &self.keys[start..start + rows]
    }

    /// Tells whether this block has missing values. Each slot that is read then needs [`Self::set_second_keys`].
    #[inline(always)]
    pub fn expect_missing(&mut self, has_missing: bool) {
        self.to_second = usize::from(has_missing) * self.slots * self.room;
        self.keys.grown(2 * self.to_second);
    }

    #[inline(always)]
    pub fn set_second_keys<S: Simd>(&mut self, simd: S, slot: usize) {
        if self.to_second == 0 {
            return;
        }
        let (first, second) = self.keys[slot * self.room..].split_at_mut(self.to_second);
        for (first, second) in first[..self.room].chunks_exact(S::u8s::LEN).zip(second.chunks_exact_mut(S::u8s::LEN)) {
            let keys = S::u8s::from_slice(simd, first);
            keys.simd_eq(MISSING_KEY).select(S::u8s::splat(simd, 0), keys).store_slice(second);
        }
    }

    /// Fills a slot with the keys of the codes that an earlier slot holds.
    #[inline(always)]
    pub fn look_up<S: Simd>(&mut self, simd: S, table: &KeyTable, codes: usize, slot: usize) {
        let lanes = S::u8s::LEN;
        let (before, own) = self.keys.split_at_mut(slot * self.room);
        let codes = &before[codes * self.room..][..self.room];
        let first_part = S::u8s::from_slice(simd, &table.keys[..lanes]);
        for (codes, out) in codes.chunks_exact(lanes).zip(own.chunks_exact_mut(lanes)) {
            let codes = S::u8s::from_slice(simd, codes);
            let mut keys = first_part.swizzle_dyn(codes);
            for start in (1..table.codes.div_ceil(lanes)).map(|part| part * lanes) {
                let part = S::u8s::from_slice(simd, &table.keys[start..start + lanes]);
                keys = codes.simd_ge(start as u8).select(part.swizzle_dyn(codes - start as u8), keys);
            }
            keys.store_slice(out);
        }
    }
}
