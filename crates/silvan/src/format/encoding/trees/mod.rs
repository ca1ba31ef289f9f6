//! The trees of a model file. Each field of all trees is one array.
//!
//! The file holds no links between nodes. They follow from each node's kind, in preorder, so a walk cannot be misled.

mod batches;
mod header;
mod orders;
mod reader;
mod writer;

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::arrays::{Integers, Packed, Reals};
use crate::Result;
use crate::data::DatePart;
use crate::format::check;
use crate::limits::MAX_TREES;
use crate::memory::ensure_room;
use crate::model::{Answers, Model, Profile, Tree};
pub(crate) use batches::Border;
use batches::{Decompressed, batches};
use header::Header;
pub(crate) use orders::{SharedOrders, StoredOrders};
use writer::Writer;

const LEAF: u32 = 0;
const MISSING_RIGHT: u32 = 1;
const MISSING_LEFT: u32 = 2;
const BY_LEVEL: u32 = 3;
/// The kinds that follow split by a part of a date: two for each of these, with missing values right and then left.
const PARTS: [DatePart; 3] = [DatePart::TimeOfDay, DatePart::Weekday, DatePart::DayOfYear];
const FIRST_BY_PART: u32 = 4;

/// Thresholds are stored by feature, since those of one feature repeat. Beyond this many, features share arrays.
const THRESHOLD_ARRAYS: usize = 64;

/// The arrays of integers, by index.
const KINDS: usize = 0;
const FEATURES: usize = 1;
/// Each leaf's rows, beside its weight where that is a small whole number. Small leaves then take one byte for both.
const SIZES: usize = 2;
const CLASS_COUNTS: usize = 3;
const SLOTS: usize = 4;
const LARGE_ROWS: usize = 5;
const TARGET_COUNTS: usize = 6;
const INTEGER_ARRAYS: usize = 7;

/// The arrays of reals, by index.
const OTHER_WEIGHTS: usize = 0;
const VALUES: usize = 1;
const IMPURITIES: usize = 2;
const RECORDED: usize = 3;
const TARGETS: usize = 4;
const TARGET_WEIGHTS: usize = 5;
const THRESHOLDS: usize = 6;

const SMALL_ROWS: u32 = 16;

/// What a tree's leaves hold. The arrays do not say, so each version of the format has its own way to tell.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LeafKind {
    Values,
    Classes,
}

impl LeafKind {
    pub fn of(tree: &Tree) -> Self {
        match tree.leaves.answers {
            Answers::Values { .. } => Self::Values,
            Answers::Classes(_) => Self::Classes,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredTrees {
    headers: Packed,
    integers: [Integers; INTEGER_ARRAYS],
    reals: Vec<Reals>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Arrays<I, R> {
    integers: Vec<I>,
    reals: Vec<R>,
}

impl<I, R> Arrays<I, R> {
    fn thresholds(&mut self, feature: usize) -> &mut R {
        &mut self.reals[THRESHOLDS + feature % THRESHOLD_ARRAYS]
    }

    fn map<T>(&self, of_integers: impl Fn(&I) -> T, of_reals: impl Fn(&R) -> T) -> Arrays<T, T> {
        Arrays {
            integers: self.integers.iter().map(of_integers).collect(),
            reals: self.reals.iter().map(of_reals).collect(),
        }
    }
}

impl<T> Arrays<T, T> {
    fn all(&self) -> impl Iterator<Item = &T> {
        self.integers.iter().chain(&self.reals)
    }
}

fn real_arrays(profile: &Profile) -> usize {
    THRESHOLDS + profile.schema.width().min(THRESHOLD_ARRAYS)
}

/// One array of all batches.
fn joined<T: Copy>(writers: &[Writer], array: impl Fn(&Writer) -> &[T]) -> Vec<T> {
    Vec::from_iter(writers.iter().map(array)).concat()
}

impl StoredTrees {
    /// It also returns the borders between its batches.
    pub fn new(model: &Model, shared: &SharedOrders) -> Result<(Self, Vec<Border>)> {
        let empty =
            Writer { integers: vec![Vec::new(); INTEGER_ARRAYS], reals: vec![Vec::new(); real_arrays(&model.profile)] };
        let write = |trees: &[Arc<Tree>]| {
            let mut writer = empty.clone();
            (Vec::from_iter(trees.iter().map(|tree| writer.write(tree, shared))), writer)
        };
        let (headers, writers): (Vec<_>, Vec<_>) =
            Vec::from_iter(batches(&model.trees)).into_par_iter().map(write).unzip();

        let mut border = Border { trees: 0, elements: empty.map(Vec::len, Vec::len) };
        let mut borders = Vec::new();
        for (headers, writer) in headers.iter().zip(&writers).take(writers.len() - 1) {
            border.trees += headers.len();
            let counts = border.elements.integers.iter_mut().chain(&mut border.elements.reals);
            counts.zip(writer.map(Vec::len, Vec::len).all()).for_each(|(count, more)| *count += more);
            borders.push(border.clone());
        }

        let pack_integers = |array: usize| Integers::new(&joined(&writers, |writer| &writer.integers[array]));
        let pack_reals = |array: usize| Reals::new(&joined(&writers, |writer| &writer.reals[array]));
        let (integers, reals) = rayon::join(
            || (0..INTEGER_ARRAYS).into_par_iter().map(pack_integers).collect::<Result<Vec<_>>>(),
            || (0..empty.reals.len()).into_par_iter().with_max_len(1).map(pack_reals).collect::<Result<_>>(),
        );
        let stored = Self {
            headers: Packed::new(&Vec::from_iter(headers.into_iter().flatten()))?,
            integers: integers?.try_into().unwrap_or_else(|_| unreachable!("one is packed for each array")),
            reals: reals?,
        };
        Ok((stored, borders))
    }

    /// `leaf_kind` gives that of the tree at an index.
    pub fn checked(
        &self,
        borders: &[Border],
        profile: &Profile,
        shared: &[Arc<[u32]>],
        leaf_kind: impl Fn(usize) -> Result<LeafKind> + Sync,
    ) -> Result<Vec<Tree>> {
        let headers: Vec<Header> = self.headers.unpack()?;
        let counts_fit = (1..=MAX_TREES).contains(&headers.len()) && self.reals.len() == real_arrays(profile);
        check(counts_fit, "it has the wrong number of arrays")?;
        let (integers, reals) = rayon::join(
            || self.integers.par_iter().map(Integers::decompress).collect::<Result<_>>(),
            || self.reals.par_iter().with_max_len(1).map(Reals::decompress).collect::<Result<_>>(),
        );
        let arrays = Decompressed { integers: integers?, reals: reals? };
        let borders = arrays.all_borders(borders, headers.len())?;
        ensure_room(borders[borders.len() - 1].elements.all().sum(), 24)?;

        let mut headers = headers.into_iter();
        let batches = Vec::from_iter(
            borders.windows(2).map(|pair| (pair, Vec::from_iter(headers.by_ref().take(pair[1].trees - pair[0].trees)))),
        );
        let read = |(pair, headers): (&[Border], Vec<Header>)| {
            let mut reader = arrays.reader(&pair[0], &pair[1])?;
            let read = |(index, header)| reader.read(header, leaf_kind(index)?, profile, shared);
            let trees = (pair[0].trees..).zip(headers).map(read).collect::<Result<Vec<_>>>()?;
            let left_over = reader.map(ExactSizeIterator::len, ExactSizeIterator::len);
            check(left_over.all().all(|&count| count == 0), "an array has the wrong length").map(|()| trees)
        };
        let trees: Vec<_> = batches.into_par_iter().with_max_len(1).map(read).collect::<Result<_>>()?;
        Ok(trees.into_iter().flatten().collect())
    }
}
