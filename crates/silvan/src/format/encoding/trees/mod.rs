//! The trees of a model file. Each field of all trees is one array.
//!
//! The file holds no links between nodes. They follow from each node's kind, in preorder, so a walk cannot be misled.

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
use header::Header;
pub(crate) use orders::{SharedOrders, StoredOrders};
use reader::Reader;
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

struct Arrays<I, R> {
    integers: Vec<I>,
    reals: Vec<R>,
}

impl<I, R> Arrays<I, R> {
    fn thresholds(&mut self, feature: usize) -> &mut R {
        &mut self.reals[THRESHOLDS + feature % THRESHOLD_ARRAYS]
    }
}

fn real_arrays(profile: &Profile) -> usize {
    THRESHOLDS + profile.schema.width().min(THRESHOLD_ARRAYS)
}

impl StoredTrees {
    pub fn new(model: &Model, shared: &SharedOrders) -> Result<Self> {
        let mut writer =
            Writer { integers: vec![Vec::new(); INTEGER_ARRAYS], reals: vec![Vec::new(); real_arrays(&model.profile)] };
        let headers: Vec<Header> = model.trees().map(|tree| writer.write(tree, shared)).collect();
        let integers: Vec<_> = writer.integers.par_iter().map(|array| Integers::new(array)).collect::<Result<_>>()?;
        Ok(Self {
            headers: Packed::new(&headers)?,
            integers: integers.try_into().unwrap_or_else(|_| unreachable!("one is packed for each array")),
            reals: writer.reals.par_iter().map(|array| Reals::new(array)).collect::<Result<_>>()?,
        })
    }

    /// `leaf_kind` gives that of the tree at an index.
    pub fn checked(
        &self,
        profile: &Profile,
        shared: &[Arc<[u32]>],
        leaf_kind: impl Fn(usize) -> Result<LeafKind>,
    ) -> Result<Vec<Tree>> {
        let headers: Vec<Header> = self.headers.unpack()?;
        let counts_fit = (1..=MAX_TREES).contains(&headers.len()) && self.reals.len() == real_arrays(profile);
        check(counts_fit, "it has the wrong number of arrays")?;
        let (integers, reals) = rayon::join(
            || self.integers.par_iter().map(|array| array.unpack().map(Vec::into_iter)).collect::<Result<_>>(),
            || self.reals.par_iter().map(|array| array.unpack().map(Vec::into_iter)).collect::<Result<_>>(),
        );
        let mut reader = Reader { integers: integers?, reals: reals? };
        let elements =
            reader.integers.iter().map(|array| array.len()).chain(reader.reals.iter().map(|array| array.len()));
        ensure_room(elements.sum(), 16)?;
        let read = |(index, header)| reader.read(header, leaf_kind(index)?, profile, shared);
        let trees = headers.into_iter().enumerate().map(read).collect::<Result<_>>()?;
        let left_over = reader.integers.iter().map(|rest| rest.len()).chain(reader.reals.iter().map(|rest| rest.len()));
        check(left_over.sum::<usize>() == 0, "an array has the wrong length")?;
        Ok(trees)
    }
}
