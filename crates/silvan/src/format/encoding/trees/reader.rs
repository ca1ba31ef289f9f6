//! Takes trees from the arrays, and checks each index, length and range.

use super::*;
use crate::Error;
use crate::data::Schema;
use crate::limits::{MAX_SUMMAND, MAX_TARGET, MAX_TREE_ROWS};
use crate::model::{ClassShares, Combiner, LeafTargets, Leaves, Recorded, Split};
use crate::settings::{Base, Vote};

pub(super) type Reader = Arrays<std::vec::IntoIter<u32>, std::vec::IntoIter<f64>>;

fn next<T>(array: &mut impl Iterator<Item = T>) -> Result<T> {
    match array.next() {
        Some(element) => Ok(element),
        None => Err(Error::DamagedModel("an array has the wrong length")),
    }
}

impl Reader {
    pub fn read(&mut self, header: Header, kind: LeafKind, profile: &Profile, shared: &[Arc<[u32]>]) -> Result<Tree> {
        let features = profile.schema.features();
        header.check(features, profile.base, shared)?;
        check(profile.combiner.totals().is_none() || header.level_splits.is_empty(), "a split is malformed")?;
        check(suits(kind, profile), "its leaves do not suit its outputs")?;
        let (links, splits) = self.read_shape(&header, &profile.schema)?;
        let leaves = self.read_leaves(links.len() - splits.len(), &header, kind, profile)?;
        let recorded = header.recorded.then(|| {
            let impurities = self.take(RECORDED, links.len())?;
            self.take(RECORDED, links.len().saturating_mul(profile.leaf_width()))
                .map(|values| Recorded { impurities, values })
        });
        Ok(Tree {
            seed: header.seed,
            links,
            splits,
            level_splits: header.level_splits.into_iter().map(Into::into).collect(),
            leaves,
            orders: header.orders.into_iter().map(|(feature, order)| (feature, order.restore(shared))).collect(),
            features: header.features,
            recorded: recorded.transpose()?,
            tuning: None,
        })
    }

    fn take(&mut self, array: usize, count: usize) -> Result<Vec<f64>> {
        check(count <= self.reals[array].len(), "an array has the wrong length")?;
        Ok(self.reals[array].by_ref().take(count).collect())
    }

    /// The splits of the next tree, if none has more than two branches. It ends where its leaves outnumber them.
    fn binary_splits(&self) -> usize {
        let mut splits = 0;
        let is_last = |(node, &kind): (usize, &u32)| {
            splits += usize::from(kind != LEAF);
            node == 2 * splits
        };
        self.integers[KINDS].as_slice().iter().enumerate().position(is_last).map_or(0, |last| last / 2)
    }

    fn read_shape(&mut self, header: &Header, schema: &Schema) -> Result<(Vec<u32>, Vec<Split>)> {
        let features = schema.features();
        let likely_splits = self.binary_splits();
        let mut splits = Vec::with_capacity(likely_splits);
        let mut split_nodes = Vec::with_capacity(likely_splits);
        let mut level_splits = header.level_splits.iter();
        let (mut pending, mut nodes) = (vec![0], 1);
        while let Some(node) = pending.pop() {
            let kind = next(&mut self.integers[KINDS])?;
            if kind == LEAF {
                continue;
            }
            let feature = next(&mut self.integers[FEATURES])?;
            check((feature as usize) < features.len(), "a split is malformed")?;
            let is_categorical = features[feature as usize].levels().is_some();
            let (split, branches) = if kind == BY_LEVEL {
                check(is_categorical, "a split is malformed")?;
                let index = header.level_splits.len() - level_splits.len();
                (Split::by_level(feature, index, nodes), next(&mut level_splits)?.branches)
            } else if let Some(index) = kind.checked_sub(FIRST_BY_PART) {
                let part = PARTS.get(index as usize / 2).copied();
                check(part.is_some() && schema.has_parts(feature as usize), "a split is malformed")?;
                let threshold = next(self.thresholds(feature as usize))?;
                (Split::at_threshold(feature, threshold, index % 2 == 1, nodes).reading(feature, part), 2)
            } else {
                let threshold = next(self.thresholds(feature as usize))?;
                let has_order = || header.orders.binary_search_by_key(&feature, |order| order.0).is_ok();
                check(!is_categorical || (threshold >= 0.0 && has_order()), "a split is malformed")?;
                (Split::at_threshold(feature, threshold, kind == MISSING_LEFT, nodes), 2)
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

    fn read_leaves(&mut self, count: usize, header: &Header, kind: LeafKind, profile: &Profile) -> Result<Leaves> {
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
        let rows_fit = rows.iter().map(|&rows| u64::from(rows)).sum::<u64>() <= MAX_TREE_ROWS as u64;
        check(weights_fit && rows_fit && header.impurities <= count, "a leaf is malformed")?;
        let has_classes = profile.outputs[0].classes.is_some();
        let answers = if kind == LeafKind::Classes {
            let of_splits = if profile.base == Base::Cart { 0 } else { header.level_splits.len() };
            Answers::Classes(self.read_shares(count + of_splits, profile.width())?)
        } else {
            let values = self.take(VALUES, count.saturating_mul(profile.leaf_width()))?;
            let range = match profile.combiner.as_sum() {
                Some(_) => -MAX_SUMMAND..=MAX_SUMMAND,
                None if profile.combiner.as_isolation().is_some() => 0.0..=MAX_TARGET,
                None if has_classes => 0.0..=1.0,
                None => -MAX_TARGET..=MAX_TARGET,
            };
            check(values.iter().all(|value| range.contains(value)), "a leaf is malformed")?;
            Answers::Values { values, impurities: self.take(IMPURITIES, header.impurities)? }
        };
        let has_one_value = !has_classes && profile.width() == 1 && profile.combiner.why_not_mean().is_none();
        check(has_one_value || !header.has_targets, "a leaf is malformed")?;
        let targets = header.has_targets.then(|| self.read_targets(&rows)).transpose()?;
        Ok(Leaves { weights, rows, answers, targets, events: None })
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

/// Whether the model's outputs, kind of tree and combiner can use such leaves.
fn suits(kind: LeafKind, profile: &Profile) -> bool {
    let has_classes = profile.outputs[0].classes.is_some();
    match (kind, &profile.combiner) {
        (LeafKind::Classes, Combiner::Mean(_) | Combiner::WeightedVote(_)) => {
            has_classes && profile.criterion.is_for_classes()
        }
        (LeafKind::Values, Combiner::Mean(vote)) => profile.base == Base::Cart && (!has_classes || *vote == Vote::Soft),
        (LeafKind::Values, Combiner::WeightedMedian(_)) => profile.base == Base::Cart && !has_classes,
        (LeafKind::Values, Combiner::Sum(_) | Combiner::Isolation(_)) => profile.base == Base::Cart,
        (LeafKind::Classes, Combiner::WeightedMedian(_) | Combiner::Sum(_) | Combiner::Isolation(_))
        | (LeafKind::Values, Combiner::WeightedVote(_)) => false,
    }
}
