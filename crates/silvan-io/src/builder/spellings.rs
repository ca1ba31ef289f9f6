//! A column of text, with each distinct cell stored once.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};
use silvan::data::Unit;

use crate::error::Problem;
use crate::value::Cell;

/// The distinct cells of a column, numbered in the order of their first rows, and each row's number.
#[derive(Debug, Default)]
pub(crate) struct Spellings {
    pub codes: Vec<u32>,
    distinct: Packed,
    /// The unit of each distinct cell, up to the last that is typed.
    units: Vec<Option<Unit>>,
    index: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

/// Strings laid end to end, which takes a fraction of the memory of a `String` each.
#[derive(Debug, Default)]
struct Packed {
    text: String,
    ends: Vec<usize>,
}

impl Packed {
    #[inline]
    fn get(&self, code: u32) -> &str {
        &self.text[self.range(code)]
    }

    /// Spares hashing and comparing the checks for whole characters.
    #[inline]
    fn bytes(&self, code: u32) -> &[u8] {
        &self.text.as_bytes()[self.range(code)]
    }

    #[inline]
    fn range(&self, code: u32) -> Range<usize> {
        let code = code as usize;
        code.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[code]
    }
}

impl Spellings {
    #[inline]
    pub fn push(&mut self, cell: Cell) -> Result<(), Problem> {
        let hash = self.hasher.hash_one(cell.text.as_bytes());
        let is_same =
            |&code: &u32| self.distinct.bytes(code) == cell.text.as_bytes() && self.unit(code as usize) == cell.unit;
        let code = match self.index.find(hash, is_same) {
            Some(&code) => code,
            None => self.add(cell, hash)?,
        };
        self.codes.push(code);
        Ok(())
    }

    fn add(&mut self, Cell { text, unit }: Cell, hash: u64) -> Result<u32, Problem> {
        let code = u32::try_from(self.index.len()).map_err(|_| Problem::OutOfMemory)?;
        self.distinct.text.try_reserve(text.len())?;
        self.distinct.ends.try_reserve(1)?;
        if unit.is_some() {
            self.units.try_reserve(self.index.len() + 1 - self.units.len())?;
            self.units.resize(self.index.len(), None);
            self.units.push(unit);
        }
        self.distinct.text.push_str(text);
        self.distinct.ends.push(self.distinct.text.len());
        let rehash = |&code: &u32| self.hasher.hash_one(self.distinct.bytes(code));
        self.index.try_reserve(1, rehash).map_err(|_| Problem::OutOfMemory)?;
        self.index.insert_unique(hash, code, rehash);
        Ok(code)
    }

    #[inline]
    pub fn get(&self, code: usize) -> &str {
        self.distinct.get(code as u32)
    }

    #[inline]
    pub fn cell(&self, code: usize) -> Cell<'_> {
        Cell { text: self.get(code), unit: self.unit(code) }
    }

    #[inline]
    fn unit(&self, code: usize) -> Option<Unit> {
        self.units.get(code).copied().flatten()
    }

    /// The unit of the last typed cell, if there is any.
    pub fn stored_unit(&self) -> Option<Unit> {
        self.units.last().copied().flatten()
    }

    pub fn distinct(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.index.len()).map(|code| self.get(code))
    }

    /// The number of rows that hold each distinct cell.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.index.len()];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        counts
    }

    pub fn first_row(&self, code: usize) -> Option<usize> {
        self.codes.iter().position(|&other| other as usize == code)
    }
}
