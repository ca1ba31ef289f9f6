//! A model's trees in the form that the block walk takes, and the rule that turns values into its keys.
//!
//! It follows from the trees alone, and is built once with the model. A *key* is a `u32` that compares like its value.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::bytes::ByteLayout;
use super::zero_paths::ZeroPaths;
use super::{Answers, Profile, SortedTargets, Tree};
use crate::Result;
use crate::data::{DatePart, Float};
use crate::kernels::keys::float_key;
use crate::kernels::walk::{Keys, Step, WalkTree};
use crate::memory::ensure_room;

/// Up to this many classes, adding a whole row of shares beats looking at which classes a leaf has.
const MOST_TABULATED: usize = 4;

pub(crate) struct Layout {
    pub(crate) trees: Vec<ServingTree>,
    pub(crate) nodes: usize,
    pub(crate) parts: PartColumns,
    /// One for each feature, and then for each of the `parts`.
    pub(crate) codings: Vec<Coding>,
    /// Whether every feature is coded as a float.
    pub(crate) is_plain: bool,
    pub(crate) has_levels: bool,
    /// As [`Self::walks`]. A model with `bytes` needs them only to tell the leaves of rows, and builds them then.
    walks: OnceLock<Option<Vec<WalkTree>>>,
    /// From the first sparse table on.
    zero_paths: OnceLock<Option<ZeroPaths>>,
    /// For a sum of small trees.
    pub(crate) bytes: Option<ByteLayout>,
    /// Whether all trees have the same tuning, or none has any.
    pub(crate) is_tuned_alike: bool,
    /// As [`Model::offset`](super::Model::offset).
    pub(crate) offset: Vec<f64>,
}

/// The parts of dates that the trees read. A walk works each out once, as a column after those of the features.
pub(crate) struct PartColumns {
    first: usize,
    /// Sorted.
    pub list: Vec<(usize, DatePart)>,
}

impl PartColumns {
    fn new(profile: &Profile, trees: &[Arc<Tree>]) -> Self {
        let mut read = BTreeSet::new();
        if profile.schema.has_times() {
            let splits = trees.iter().flat_map(|tree| &tree.splits);
            read.extend(splits.filter_map(|split| Some((split.feature(), split.part()?))));
        }
        Self { first: profile.schema.width(), list: read.into_iter().collect() }
    }

    /// The column of a feature, or of a part of it.
    #[inline]
    pub fn column(&self, feature: usize, part: Option<DatePart>) -> usize {
        part.map_or(feature, |part| self.first + self.list.partition_point(|&other| other < (feature, part)))
    }

    /// Each part's column, with the feature and the part.
    pub fn iter(&self) -> impl Iterator<Item = (usize, usize, DatePart)> {
        (self.first..).zip(&self.list).map(|(column, &(feature, part))| (column, feature, part))
    }
}

/// How a feature's values and thresholds become keys that compare alike.
#[derive(Clone)]
pub(crate) enum Coding {
    /// All thresholds are float32, so values can be rounded up to float32.
    Float,
    /// Float32 keys are pushed apart at each of these, the thresholds that are no float32.
    Spread(Vec<f64>),
    /// Each tree turns codes into its own positions.
    Levels,
}

/// What a tree answers with, in the form that is quickest to add up.
pub(crate) struct ServingTree {
    /// Hardened or scaled, where the tree's own answers are not the ones that count.
    adjusted: Option<Answers>,
    /// A row of weighted shares for each code, where there are few classes.
    tabulated: Vec<f64>,
    /// The large leaves, from the first call for quantiles on.
    pub sorted_targets: OnceLock<Vec<(u32, SortedTargets)>>,
}

/// The key of a position, which leaves the lowest key to missing values.
#[inline(always)]
pub(crate) fn ordinal_key(ordinal: u32) -> u32 {
    ordinal.saturating_add(1)
}

#[inline(always)]
pub(crate) fn value_key(value: impl Float) -> u32 {
    float_key(value.round_up(), Keys::MISSING)
}

impl Coding {
    /// Whether the lowest number's key stays above that of a missing value.
    fn has_room(&self) -> bool {
        !matches!(self, Self::Spread(fine) if fine.len() >= value_key(f32::NEG_INFINITY) as usize)
    }

    /// The key of a threshold, or of a numeric feature's value.
    #[inline(always)]
    pub fn key(&self, value: impl Float) -> u32 {
        match self {
            Self::Float => value_key(value),
            _ if value.widen().is_nan() => Keys::MISSING,
            Self::Spread(fine) => {
                let not_below = fine.len() - fine.partition_point(|&threshold| threshold < value.widen());
                value_key(value).saturating_sub(not_below as u32)
            }
            Self::Levels => ordinal_key(value.widen() as u32),
        }
    }
}

impl Layout {
    pub fn new(profile: &Profile, trees: &[Arc<Tree>]) -> Result<Self> {
        let nodes = trees.iter().map(|tree| tree.nodes()).sum();
        ensure_room(nodes + profile.schema.width() + trees.len() * 32, size_of::<Coding>())?;
        let parts = PartColumns::new(profile, trees);
        let codings = codings(profile, trees, &parts);
        let bytes = ByteLayout::new(profile, trees, &parts)?;
        let serve = |(index, tree): (usize, &Arc<Tree>)| {
            let serving = ServingTree::new(tree, profile.combiner.weight(index), profile);
            (bytes.is_none().then(|| walk_tree(tree, serving.answers(tree), &codings, &parts)).flatten(), serving)
        };
        let is_tuned_alike = trees.iter().all(|tree| tree.tuning == trees[0].tuning);
        let offset = mean_offset(profile, trees);
        let (walks, trees): (Vec<_>, _) = trees.par_iter().enumerate().map(serve).unzip();
        Ok(Self {
            is_plain: codings.iter().all(|coding| matches!(coding, Coding::Float)),
            has_levels: codings.iter().any(|coding| matches!(coding, Coding::Levels)),
            walks: if bytes.is_some() { OnceLock::new() } else { all_walks(walks, &codings).into() },
            zero_paths: OnceLock::new(),
            bytes,
            trees,
            nodes,
            is_tuned_alike,
            offset,
            parts,
            codings,
        })
    }

    /// One for each of the model's trees, unless some tree splits by level or is too large for 8-byte nodes, or some
    /// value has no key.
    pub fn walks(&self, trees: &[Arc<Tree>]) -> Option<&[WalkTree]> {
        let walk =
            |(index, tree): (usize, &Arc<Tree>)| walk_tree(tree, self.answers(index, tree), &self.codings, &self.parts);
        self.walks.get_or_init(|| all_walks(trees.iter().enumerate().map(walk), &self.codings)).as_deref()
    }

    /// The key of a numeric feature's value. With many features, looking up a coding would miss the cache.
    #[inline(always)]
    pub fn key(&self, feature: usize, value: impl Float) -> u32 {
        if self.is_plain { value_key(value) } else { self.codings[feature].key(value) }
    }

    /// For trees that have [`Self::walks`].
    pub fn zero_paths(&self, trees: &[Arc<Tree>]) -> Option<&ZeroPaths> {
        self.zero_paths.get_or_init(|| ZeroPaths::new(trees)).as_ref()
    }

    pub fn answers<'a>(&'a self, index: usize, tree: &'a Tree) -> &'a Answers {
        self.trees[index].answers(tree)
    }
}

/// The mean of what tuned trees of classes give to every class. It is empty if none gives anything.
pub(crate) fn mean_offset(profile: &Profile, trees: &[Arc<Tree>]) -> Vec<f64> {
    let mut mean = Vec::new();
    for run in trees.chunk_by(|a, b| a.tuning == b.tuning).filter(|_| !profile.combiner.hardens_leaves()) {
        if let (Some(tuning), Answers::Classes(_)) = (&run[0].tuning, &run[0].leaves.answers) {
            let share = run.len() as f64 / trees.len() as f64;
            mean.resize(profile.width(), 0.0);
            mean.iter_mut().enumerate().for_each(|(slot, mean)| *mean += share * tuning.offset(slot));
        }
    }
    mean
}

fn codings(profile: &Profile, trees: &[Arc<Tree>], parts: &PartColumns) -> Vec<Coding> {
    let coding = |feature| if profile.schema.levels(feature).is_some() { Coding::Levels } else { Coding::Float };
    let mut codings: Vec<_> = (0..profile.schema.width() + parts.list.len()).map(coding).collect();
    let fine = trees.par_iter().flat_map_iter(|tree| {
        let splits = tree.splits.iter().filter(|split| f64::from(split.threshold as f32) != split.threshold);
        splits.map(|split| (parts.column(split.feature(), split.part()), split.threshold))
    });
    let mut fine: Vec<_> = fine.filter(|&(feature, _)| matches!(codings[feature], Coding::Float)).collect();
    fine.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    fine.dedup();
    for of_feature in fine.chunk_by(|a, b| a.0 == b.0) {
        codings[of_feature[0].0] = Coding::Spread(of_feature.iter().map(|fine| fine.1).collect());
    }
    codings
}

impl ServingTree {
    fn new(tree: &Tree, weight: f64, profile: &Profile) -> Self {
        let adjusted = match (&tree.leaves.answers, &tree.tuning) {
            (Answers::Classes(soft), _) if profile.combiner.hardens_leaves() => {
                Some(Answers::Classes(soft.hardened(&profile.outputs)))
            }
            (answers, Some(tuning)) => Some(tuning.scaled(answers)),
            (_, None) => None,
        };
        let (answers, width) = (adjusted.as_ref().unwrap_or(&tree.leaves.answers), profile.leaf_width());
        let codes = match answers {
            Answers::Classes(shares) if width <= MOST_TABULATED => shares.code_count(),
            _ => 0,
        };
        let mut tabulated = vec![0.0; codes * width];
        tabulated.chunks_exact_mut(width).zip(0..).for_each(|(row, code)| answers.add_weighted(code, weight, row));
        Self { adjusted, tabulated, sorted_targets: OnceLock::new() }
    }

    /// The answers that count in a vote.
    #[inline(always)]
    pub fn answers<'a>(&'a self, tree: &'a Tree) -> &'a Answers {
        self.adjusted.as_ref().unwrap_or(&tree.leaves.answers)
    }

    /// A row of slots for each code, or nothing where there are too many classes to spell out.
    #[inline(always)]
    pub fn answer_rows<'a>(&'a self, tree: &'a Tree) -> &'a [f64] {
        // Looking here first spares a look at the tree.
        if self.tabulated.is_empty()
            && let Answers::Values { values, .. } = self.answers(tree)
        {
            return values;
        }
        &self.tabulated
    }
}

fn all_walks(walks: impl IntoIterator<Item = Option<WalkTree>>, codings: &[Coding]) -> Option<Vec<WalkTree>> {
    walks.into_iter().collect::<Option<_>>().filter(|_| codings.iter().all(Coding::has_room))
}

fn walk_tree(tree: &Tree, answers: &Answers, codings: &[Coding], parts: &PartColumns) -> Option<WalkTree> {
    if !tree.level_splits.is_empty() {
        return None;
    }
    let places = tree.places();
    let (split_places, leaf_places) = places.split_at(tree.splits.len());
    let leaves = leaf_places.iter().enumerate().map(|(leaf, &place)| (place as usize, answers.code(leaf)));
    let splits = split_places.iter().zip(&tree.splits).map(|(&place, split)| {
        let feature = parts.column(split.feature(), split.part()) as u32;
        let first_child = split.first_child;
        let threshold = codings[feature as usize].key(split.threshold);
        (place as usize, Step { feature, missing_goes_right: !split.missing_left(), threshold, first_child })
    });
    WalkTree::new(tree.nodes(), codings.len(), leaves, &tree.leaves.weights, splits)
}
