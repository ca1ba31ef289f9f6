//! The trees of a model file. Each field of all trees is one array.
//!
//! The file holds no links between nodes. They follow from each node's kind, in preorder, so a walk cannot be misled.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::check;
use super::packed::{Integers, Packed, Reals};
use crate::data::Feature;
use crate::limits::{MAX_ROWS, MAX_TARGET, MAX_TREES};
use crate::model::{
    Answers, ClassShares, LeafTargets, Leaves, LevelOrder, LevelSplit, Model, Profile, Recorded, Split, Tree,
};
use crate::{Base, Error, Result};

const LEAF: u32 = 0;
const GAPS_RIGHT: u32 = 1;
const GAPS_LEFT: u32 = 2;
const BY_LEVEL: u32 = 3;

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

#[derive(Serialize, Deserialize)]
pub(super) struct StoredTrees {
    headers: Packed,
    integers: [Integers; INTEGER_ARRAYS],
    reals: Vec<Reals>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    seed: u64,
    level_splits: Vec<LevelSplit>,
    orders: Vec<(u32, LevelOrder)>,
    features: Option<Vec<u32>>,
    impurities: usize,
    recorded: bool,
    has_targets: bool,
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
    THRESHOLDS + profile.schema.features().len().min(THRESHOLD_ARRAYS)
}

impl StoredTrees {
    pub fn new(model: &Model) -> Result<Self> {
        let mut writer =
            Writer { integers: vec![Vec::new(); INTEGER_ARRAYS], reals: vec![Vec::new(); real_arrays(&model.profile)] };
        let headers: Vec<Header> = model.trees().map(|tree| writer.write(tree)).collect();
        let integers: Vec<_> = writer.integers.par_iter().map(|array| Integers::new(array)).collect::<Result<_>>()?;
        Ok(Self {
            headers: Packed::new(&headers)?,
            integers: integers.try_into().unwrap_or_else(|_| unreachable!("one is packed for each array")),
            reals: writer.reals.par_iter().map(|array| Reals::new(array)).collect::<Result<_>>()?,
        })
    }

    pub fn checked(&self, profile: &Profile) -> Result<Vec<Arc<Tree>>> {
        let headers: Vec<Header> = self.headers.unpack()?;
        let counts_fit = (1..=MAX_TREES).contains(&headers.len()) && self.reals.len() == real_arrays(profile);
        check(counts_fit, "it has the wrong number of arrays")?;
        let (integers, reals) = rayon::join(
            || self.integers.par_iter().map(|array| array.unpack().map(Vec::into_iter)).collect::<Result<_>>(),
            || self.reals.par_iter().map(|array| array.unpack().map(Vec::into_iter)).collect::<Result<_>>(),
        );
        let mut reader = Reader { integers: integers?, reals: reals? };
        let trees =
            headers.into_iter().map(|header| reader.read(header, profile).map(Arc::new)).collect::<Result<_>>()?;
        let left_over = reader.integers.iter().map(|rest| rest.len()).chain(reader.reals.iter().map(|rest| rest.len()));
        check(left_over.sum::<usize>() == 0, "an array has the wrong length")?;
        Ok(trees)
    }
}

type Writer = Arrays<Vec<u32>, Vec<f64>>;

impl Writer {
    fn write(&mut self, tree: &Tree) -> Header {
        for node in tree.preorder() {
            let Some(split) = tree.splits.get(tree.links[node] as usize) else {
                self.integers[KINDS].push(LEAF);
                continue;
            };
            self.integers[FEATURES].push(split.feature() as u32);
            if split.level_split().is_some() {
                self.integers[KINDS].push(BY_LEVEL);
            } else {
                self.integers[KINDS].push(if split.gaps_left() { GAPS_LEFT } else { GAPS_RIGHT });
                self.thresholds(split.feature()).push(split.threshold);
            }
        }
        tree.leaves.rows.iter().zip(&tree.leaves.weights).for_each(|(&rows, &weight)| self.write_size(rows, weight));
        let impurities = match &tree.leaves.answers {
            Answers::Values { values, impurities } => {
                self.reals[VALUES].extend(values);
                &impurities[..]
            }
            Answers::Classes(shares) => {
                shares.codes.iter().for_each(|&code| self.write_shares(shares, code));
                &[]
            }
        };
        self.reals[IMPURITIES].extend(impurities);
        self.reals[RECORDED].extend(tree.recorded.iter().flat_map(|all| all.impurities.iter().chain(&all.values)));
        for targets in tree.leaves.targets.iter().flat_map(|all| (0..tree.leaves()).map(|leaf| all.of(leaf))) {
            self.integers[TARGET_COUNTS].push(targets.len() as u32);
            self.reals[TARGETS].extend(targets.iter().map(|target| target.0));
            self.reals[TARGET_WEIGHTS].extend(targets.iter().map(|target| target.1));
        }
        Header {
            seed: tree.seed,
            level_splits: tree.level_splits.clone(),
            orders: tree.orders.clone(),
            features: tree.features.clone(),
            impurities: impurities.len(),
            recorded: tree.recorded.is_some(),
            has_targets: tree.leaves.targets.is_some(),
        }
    }

    /// Each half of the size is zero where its value is stored apart.
    fn write_size(&mut self, rows: u32, weight: f64) {
        let excess = weight - f64::from(rows);
        let is_small = excess.fract() == 0.0 && (0.0..15.0).contains(&excess) && f64::from(rows) + excess == weight;
        let small_rows = if rows < SMALL_ROWS { rows } else { 0 };
        self.integers[SIZES].push(small_rows + if is_small { (excess as u32 + 1) * SMALL_ROWS } else { 0 });
        self.integers[LARGE_ROWS].extend((small_rows == 0).then_some(rows));
        self.reals[OTHER_WEIGHTS].extend((!is_small).then_some(weight));
    }

    fn write_shares(&mut self, shares: &ClassShares, code: u32) {
        let mut count = 0;
        shares.for_each_share(code, |slot, share| {
            self.integers[SLOTS].push(slot as u32);
            self.reals[VALUES].push(share);
            count += 1;
        });
        self.reals[VALUES].pop_if(|_| count == 1);
        self.integers[CLASS_COUNTS].push(count);
    }
}

type Reader = Arrays<std::vec::IntoIter<u32>, std::vec::IntoIter<f64>>;

fn next<T>(array: &mut impl Iterator<Item = T>) -> Result<T> {
    match array.next() {
        Some(element) => Ok(element),
        None => Err(Error::DamagedModel("an array has the wrong length")),
    }
}

impl Reader {
    fn read(&mut self, header: Header, profile: &Profile) -> Result<Tree> {
        let features = profile.schema.features();
        header.check(features, profile.base)?;
        let (links, splits) = self.read_shape(&header, features)?;
        let leaves = self.read_leaves(links.len() - splits.len(), &header, profile)?;
        let recorded = header.recorded.then(|| {
            let impurities = self.take(RECORDED, links.len())?;
            self.take(RECORDED, links.len().saturating_mul(profile.width()))
                .map(|values| Recorded { impurities, values })
        });
        let Header { seed, level_splits, orders, features, .. } = header;
        Ok(Tree { seed, links, splits, level_splits, leaves, orders, features, recorded: recorded.transpose()? })
    }

    fn take(&mut self, array: usize, count: usize) -> Result<Vec<f64>> {
        check(count <= self.reals[array].len(), "an array has the wrong length")?;
        Ok(self.reals[array].by_ref().take(count).collect())
    }

    fn read_shape(&mut self, header: &Header, features: &[Feature]) -> Result<(Vec<u32>, Vec<Split>)> {
        let (mut splits, mut split_nodes, mut level_splits) = (Vec::new(), Vec::new(), header.level_splits.iter());
        let (mut pending, mut nodes) = (vec![0], 1);
        while let Some(node) = pending.pop() {
            let kind = next(&mut self.integers[KINDS])?;
            if kind == LEAF {
                continue;
            }
            let feature = next(&mut self.integers[FEATURES])?;
            check(kind <= BY_LEVEL && (feature as usize) < features.len(), "a split is malformed")?;
            let is_categorical = features[feature as usize].levels().is_some();
            let (split, branches) = if kind == BY_LEVEL {
                check(is_categorical, "a split is malformed")?;
                let index = header.level_splits.len() - level_splits.len();
                (Split::by_level(feature, index, nodes), next(&mut level_splits)?.branches)
            } else {
                let threshold = next(self.thresholds(feature as usize))?;
                let has_order = || header.orders.binary_search_by_key(&feature, |order| order.0).is_ok();
                check(!is_categorical || (threshold >= 0.0 && has_order()), "a split is malformed")?;
                (Split::at_threshold(feature, threshold, kind == GAPS_LEFT, nodes), 2)
            };
            let room =
                (self.integers[KINDS].len().saturating_sub(pending.len())).min(i32::MAX as usize - nodes as usize);
            check(branches as usize <= room, "an array has the wrong length")?;
            pending.extend((nodes..nodes + branches).rev());
            nodes += branches;
            splits.push(split);
            split_nodes.push(node);
        }
        check(level_splits.len() == 0, "an array has the wrong length")?;
        Ok((Tree::link(nodes as usize, split_nodes.into_iter()), splits))
    }

    fn read_leaves(&mut self, count: usize, header: &Header, profile: &Profile) -> Result<Leaves> {
        let (mut rows, mut weights) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for _ in 0..count {
            let size = next(&mut self.integers[SIZES])?;
            let (small_rows, excess) = (size % SMALL_ROWS, size / SMALL_ROWS);
            let leaf_rows = if small_rows == 0 { next(&mut self.integers[LARGE_ROWS])? } else { small_rows };
            rows.push(leaf_rows);
            weights.push(match excess.checked_sub(1) {
                Some(excess) => f64::from(leaf_rows) + f64::from(excess),
                None => next(&mut self.reals[OTHER_WEIGHTS])?,
            });
        }
        let weights_fit = weights.iter().all(|&weight| weight > 0.0) && weights.iter().sum::<f64>().is_finite();
        let rows_fit = rows.iter().map(|&rows| u64::from(rows)).sum::<u64>() <= MAX_ROWS as u64;
        check(weights_fit && rows_fit && header.impurities <= count, "a leaf is malformed")?;
        let answers = if profile.criterion.is_for_classes() {
            let of_splits = if profile.base == Base::Cart { 0 } else { header.level_splits.len() };
            Answers::Classes(self.read_shares(count + of_splits, profile.width())?)
        } else {
            let values = self.take(VALUES, count.saturating_mul(profile.width()))?;
            check(values.iter().all(|value| value.abs() <= MAX_TARGET), "a leaf is malformed")?;
            Answers::Values { values, impurities: self.take(IMPURITIES, header.impurities)? }
        };
        let has_one_value = !profile.criterion.is_for_classes() && profile.width() == 1 && profile.members.is_empty();
        check(has_one_value || !header.has_targets, "a leaf is malformed")?;
        let targets = header.has_targets.then(|| self.read_targets(&rows)).transpose()?;
        Ok(Leaves { weights, rows, answers, targets })
    }

    fn read_targets(&mut self, rows: &[u32]) -> Result<LeafTargets> {
        let (mut all, mut own) = (LeafTargets::default(), Vec::new());
        for &rows in rows {
            own.clear();
            for _ in 0..next(&mut self.integers[TARGET_COUNTS])? {
                own.push((next(&mut self.reals[TARGETS])?, next(&mut self.reals[TARGET_WEIGHTS])?));
            }
            let each_fits =
                own.iter().all(|&(value, weight)| value.abs() <= MAX_TARGET && weight > 0.0 && weight < 1e100);
            check(each_fits && own.len() <= rows as usize, "a leaf is malformed")?;
            all.push(&own);
        }
        Ok(all)
    }

    fn read_shares(&mut self, count: usize, width: usize) -> Result<ClassShares> {
        let (mut leaves, mut shares) = (ClassShares::new(width, count), Vec::new());
        for _ in 0..count {
            let classes = next(&mut self.integers[CLASS_COUNTS])?;
            shares.clear();
            for _ in 0..classes {
                let share = if classes == 1 { 1.0 } else { next(&mut self.reals[VALUES])? };
                shares.push((next(&mut self.integers[SLOTS])?, share));
            }
            let each_fits = shares.iter().all(|(slot, share)| (*slot as usize) < width && (0.0..=1.0).contains(share));
            check(classes > 0 && each_fits && shares.is_sorted_by(|a, b| a.0 < b.0), "a leaf is malformed")?;
            leaves.push(&shares);
        }
        Ok(leaves)
    }
}

impl Header {
    fn check(&self, features: &[Feature], base: Base) -> Result<()> {
        let order_fits = |(feature, order): &(u32, LevelOrder)| {
            let Some(levels) = features.get(*feature as usize).and_then(Feature::levels) else { return false };
            match order {
                LevelOrder::Listed(positions) => {
                    positions.len() == levels.len() + 1 && positions.iter().all(|at| at >> LevelOrder::MOST_BITS == 0)
                }
                LevelOrder::Shuffled { bits, .. } => (LevelOrder::FEWEST_BITS..=LevelOrder::MOST_BITS).contains(bits),
            }
        };
        let split_fits = |split: &LevelSplit| {
            let mut branches =
                split.routes.iter().map(|route| route.1).chain([split.gap_branch]).chain(split.other_branch);
            split.branches >= 2
                && split.other_branch.is_some() == (base == Base::Cart)
                && branches.all(|branch| branch < split.branches)
                && split.routes.is_sorted_by(|a, b| a.0 < b.0)
        };
        let orders_fit = self.orders.iter().all(order_fits) && self.orders.is_sorted_by(|a, b| a.0 < b.0);
        let features_fit = self.features.iter().flatten().all(|&feature| (feature as usize) < features.len());
        check(orders_fit && features_fit && self.level_splits.iter().all(split_fits), "a tree is malformed")
    }
}
