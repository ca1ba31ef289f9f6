//! Cuts a model's trees into *batches*, which threads write and read side by side.
//!
//! The arrays are the same however they are cut. A file that does not say where its batches begin is one batch.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Arrays;
use super::reader::Reader;
use crate::Result;
use crate::format::check;
use crate::format::encoding::arrays::{Dictionary, Planes};
use crate::model::Tree;

/// A batch ends once it has so many nodes. Its parts of the arrays then about fit the cache.
const NODES_PER_BATCH: usize = 1 << 16;

/// Where one batch ends and the next begins: how many trees, and how many elements of each array, lie before that.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Border {
    pub(super) trees: usize,
    pub(super) elements: Arrays<usize, usize>,
}

pub(super) fn batches(trees: &[Arc<Tree>]) -> impl Iterator<Item = &[Arc<Tree>]> {
    Tree::batches(trees, NODES_PER_BATCH)
}

pub(super) type Decompressed = Arrays<Planes<u32>, Dictionary>;

impl Decompressed {
    /// The borders between batches, with the start and the end of all `trees` around them.
    pub fn all_borders(&self, between: &[Border], trees: usize) -> Result<Vec<Border>> {
        let start = Border { trees: 0, elements: self.map(|_| 0, |_| 0) };
        let end = Border { trees, elements: self.map(Planes::len, Dictionary::len) };
        let borders = [&[start], between, &[end]].concat();
        let has_all_arrays = |Border { elements, .. }: &Border| {
            (elements.integers.len(), elements.reals.len()) == (self.integers.len(), self.reals.len())
        };
        let rise =
            |a: &Border, b: &Border| a.trees < b.trees && a.elements.all().zip(b.elements.all()).all(|(a, b)| a <= b);
        check(borders.iter().all(has_all_arrays) && borders.is_sorted_by(rise), "its batches are malformed")?;
        Ok(borders)
    }

    /// The elements between two of those borders.
    pub fn reader(
        &self,
        Border { elements: start, .. }: &Border,
        Border { elements: end, .. }: &Border,
    ) -> Result<Reader> {
        let integers =
            |array: usize| Ok(self.integers[array].get(start.integers[array]..end.integers[array])?.into_iter());
        let reals = |array: usize| Ok(self.reals[array].get(start.reals[array]..end.reals[array])?.into_iter());
        Ok(Reader {
            integers: (0..self.integers.len()).map(integers).collect::<Result<_>>()?,
            reals: (0..self.reals.len()).map(reals).collect::<Result<_>>()?,
        })
    }
}
