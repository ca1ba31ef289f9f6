//! One tree: its shape and its splits.

use std::ops::Range;
use std::sync::Arc;

use super::{Leaves, LevelOrder, LevelSplit, Tuning};
use crate::data::DatePart;
use crate::limits::{MAX_FEATURES, MAX_FEATURES_WITH_PARTS};

/// A decision tree. Nodes are numbered from the root, which is 0; siblings are adjacent, and follow their parent.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    pub(crate) seed: u64,
    /// For each node, its index among the splits, or the number of splits plus its index among the leaves.
    pub(crate) links: Vec<u32>,
    /// In preorder, which is also the order of their children's numbers.
    pub(crate) splits: Vec<Split>,
    pub(crate) level_splits: Vec<LevelSplit>,
    /// In the order of their nodes.
    pub(crate) leaves: Leaves,
    /// The categorical features that are split by threshold, rising, and how each one's levels are lined up.
    pub(crate) orders: Vec<(u32, LevelOrder)>,
    pub(crate) features: Option<Vec<u32>>,
    pub(crate) recorded: Option<Recorded>,
    /// The leaves hold what their rows gave; this scales it in a prediction.
    pub(crate) tuning: Option<Arc<Tuning>>,
}

/// What every node holds, kept only where it does not follow from the leaves.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Recorded {
    pub impurities: Vec<f64>,
    pub values: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Split {
    /// For a split by level, an index into `level_splits`.
    pub threshold: f64,
    flagged_feature: u32,
    pub first_child: u32,
}

impl Split {
    const MISSING_LEFT: u32 = 1 << 31;
    const BY_LEVEL: u32 = 1 << 30;
    /// The numbers above those of all features stand for the parts of dates, so that a split needs no more room.
    const FIRST_PART: u32 = MAX_FEATURES as u32;
    const PARTS: u32 = DatePart::ALL.len() as u32;

    #[inline]
    pub fn at_threshold(feature: u32, threshold: f64, missing_left: bool, first_child: u32) -> Self {
        Self { threshold, flagged_feature: feature | (u32::from(missing_left) * Self::MISSING_LEFT), first_child }
    }

    pub fn by_level(feature: u32, index: usize, first_child: u32) -> Self {
        Self { threshold: index as f64, flagged_feature: feature | Self::BY_LEVEL, first_child }
    }

    pub fn with_first_child(self, first_child: u32) -> Self {
        Self { first_child, ..self }
    }

    /// The same test of another feature, or of a part of it.
    #[inline]
    pub fn reading(self, feature: u32, part: Option<DatePart>) -> Self {
        const { assert!(Self::FIRST_PART + Self::PARTS * MAX_FEATURES_WITH_PARTS as u32 <= Self::BY_LEVEL) };
        let number = part.map_or(feature, |part| Self::FIRST_PART + feature * Self::PARTS + part as u32);
        Self { flagged_feature: self.flagged_feature - self.number() + number, ..self }
    }

    #[inline]
    fn number(self) -> u32 {
        self.flagged_feature % Self::BY_LEVEL
    }

    #[inline]
    pub fn feature(self) -> usize {
        self.number().checked_sub(Self::FIRST_PART).map_or(self.number(), |index| index / Self::PARTS) as usize
    }

    /// The part of a date that the threshold is for.
    #[inline]
    pub fn part(self) -> Option<DatePart> {
        self.number().checked_sub(Self::FIRST_PART).map(|index| DatePart::ALL[(index % Self::PARTS) as usize])
    }

    #[inline]
    pub fn missing_left(self) -> bool {
        self.flagged_feature & Self::MISSING_LEFT != 0
    }

    /// For a split by threshold, the child of a value or of a level's position.
    #[inline]
    pub fn child(self, value: f64) -> usize {
        let position = self.part().map_or(value, |part| part.of(value));
        self.first_child as usize
            + usize::from((position > self.threshold) | (position.is_nan() & !self.missing_left()))
    }

    #[inline]
    pub fn level_split(self) -> Option<usize> {
        (self.flagged_feature & Self::BY_LEVEL != 0).then_some(self.threshold as usize)
    }
}

/// How a node sends rows to its children.
#[derive(Clone, Debug, PartialEq)]
pub struct Branching<'t> {
    /// The node's own number.
    pub node: usize,
    /// The index of the feature that is read.
    pub feature: usize,
    /// Where the feature is a date, the part of it that is tested, unless that is its seconds.
    pub part: Option<DatePart>,
    /// The test on its value.
    pub rule: Rule<'t>,
    /// The children's numbers.
    pub children: Range<usize>,
}

/// The test of a [`Branching`]. [`Tree::child`] applies it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule<'t> {
    /// Values up to the threshold go to the first child. A level's value is its [`Tree::position`].
    Threshold {
        /// Infinite where the node only tells missing values from values.
        threshold: f64,
        /// Whether missing values go to the first child.
        missing_left: bool,
    },
    /// Each level has its child.
    Levels(&'t LevelSplit),
}

impl Tree {
    /// The seed of this tree's bag and of its other draws.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.links.len()
    }

    /// The number of leaves.
    pub fn leaves(&self) -> usize {
        self.links.len() - self.splits.len()
    }

    /// The most splits between the root and a leaf.
    pub fn depth(&self) -> usize {
        let mut depths = vec![0; self.nodes()];
        for node in 0..self.nodes() {
            let depth = depths[node] + 1;
            depths[self.children(node)].fill(depth);
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// The features that this tree drew, rising, if they were drawn once for the whole tree.
    pub fn features(&self) -> Option<&[u32]> {
        self.features.as_deref()
    }

    /// The split of a node, or `None` for a leaf.
    #[inline]
    pub fn branching(&self, node: usize) -> Option<Branching<'_>> {
        let split = *self.splits.get(*self.links.get(node)? as usize)?;
        let (rule, branches) = match split.level_split().map(|index| &self.level_splits[index]) {
            Some(levels) => (Rule::Levels(levels), levels.branches as usize),
            None => (Rule::Threshold { threshold: split.threshold, missing_left: split.missing_left() }, 2),
        };
        let first = split.first_child as usize;
        Some(Branching { node, feature: split.feature(), part: split.part(), rule, children: first..first + branches })
    }

    /// A node's children; a leaf has none.
    #[inline]
    pub fn children(&self, node: usize) -> Range<usize> {
        self.branching(node).map_or(0..0, |branching| branching.children)
    }

    /// The nodes, each before its children and its later siblings.
    pub fn preorder(&self) -> impl Iterator<Item = usize> {
        let mut pending = vec![0];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(self.children(node).rev());
            Some(node)
        })
    }

    /// The number that this tree's thresholds are compared with, for a value or for the code of a level.
    #[inline]
    pub fn position(&self, feature: usize, value: f64) -> f64 {
        match self.order(feature) {
            Some(order) if !value.is_nan() => order.position(value as u32).into(),
            _ => value,
        }
    }

    /// How this tree lines up a categorical feature's levels, if it splits them by threshold.
    #[inline]
    pub(crate) fn order(&self, feature: usize) -> Option<&LevelOrder> {
        let index = self.orders.binary_search_by_key(&feature, |(ordered, _)| *ordered as usize).ok()?;
        Some(&self.orders[index].1)
    }

    /// The position of each code of a feature, if this tree holds them as a list. Trees may share one in memory.
    pub fn listed_positions(&self, feature: usize) -> Option<&[u32]> {
        match self.order(feature)? {
            LevelOrder::Listed(positions) => Some(positions),
            LevelOrder::Shuffled { .. } => None,
        }
    }

    /// The child that a value goes to. NaN is a missing value, a level is given by its code in the schema, and a
    /// date by its seconds. In ID3 and C4.5, a level that never reached the node stays there, and gets its answer: the
    /// result is then the node itself.
    #[inline]
    pub fn child(&self, branching: &Branching, value: f64) -> usize {
        let value = branching.part.map_or(value, |part| part.of(value));
        let branch = match branching.rule {
            Rule::Threshold { missing_left, .. } if value.is_nan() => usize::from(!missing_left),
            Rule::Threshold { threshold, .. } => usize::from(self.position(branching.feature, value) > threshold),
            Rule::Levels(levels) => match levels.branch((!value.is_nan()).then_some(value as u32)) {
                Some(branch) => branch,
                None => return branching.node,
            },
        };
        branching.children.start + branch
    }

    /// The plain walk: the node that a row ends in.
    #[inline]
    pub(crate) fn walk(&self, row: &[f64]) -> usize {
        let mut node = 0;
        if self.orders.is_empty() && self.level_splits.is_empty() {
            while let Some(split) = self.splits.get(self.links[node] as usize) {
                node = split.child(row[split.feature()]);
            }
        }
        while let Some(branching) = self.branching(node) {
            node = self.child(&branching, row[branching.feature]);
            if node == branching.node {
                break;
            }
        }
        node
    }

    /// The index among the leaves of a node that is one.
    #[inline]
    pub(crate) fn leaf_index(&self, node: usize) -> usize {
        self.links[node] as usize - self.splits.len()
    }

    /// The index of the answer of a node that a walk ended in. Those of splits by level follow the leaves'.
    #[inline]
    pub(crate) fn answer_index(&self, node: usize) -> usize {
        match self.splits.get(self.links[node] as usize).and_then(|split| split.level_split()) {
            Some(index) => self.leaves() + index,
            None => self.leaf_index(node),
        }
    }

    /// The node of each split, and then of each leaf.
    pub(crate) fn places(&self) -> Vec<u32> {
        Self::places_of(&self.links)
    }

    pub(crate) fn places_of(links: &[u32]) -> Vec<u32> {
        let mut places = vec![0; links.len()];
        links.iter().zip(0..).for_each(|(&link, node)| places[link as usize] = node);
        places
    }

    /// Runs of consecutive trees, each of which ends once it has so many nodes.
    pub(crate) fn batches(trees: &[Arc<Self>], fewest_nodes: usize) -> impl Iterator<Item = &[Arc<Self>]> {
        let mut nodes = 0;
        trees.split_inclusive(move |tree| {
            nodes += tree.nodes();
            let is_full = nodes >= fewest_nodes;
            if is_full {
                nodes = 0;
            }
            is_full
        })
    }

    /// The `links` of a tree whose splits, in order, lie at these nodes.
    pub(crate) fn link(nodes: usize, split_nodes: impl ExactSizeIterator<Item = u32>) -> Vec<u32> {
        let (mut links, mut next_leaf) = (vec![u32::MAX; nodes], split_nodes.len() as u32);
        split_nodes.zip(0..).for_each(|(node, index)| links[node as usize] = index);
        for link in &mut links {
            let is_leaf = *link == u32::MAX;
            *link = next_leaf.min(*link);
            next_leaf += u32::from(is_leaf);
        }
        links
    }
}
