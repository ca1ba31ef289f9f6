//! A model's trees in the form that the block walk takes, and the rule that turns values into its keys.

use std::sync::Arc;

use rayon::prelude::*;

use crate::Vote;
use crate::data::Float;
use crate::kernels::keys::float_key;
use crate::kernels::walk::{Keys, Step, WalkTree};
use crate::model::{Answers, Profile, Tree};

/// Up to this many classes, adding a whole row of shares beats looking at which classes a leaf has.
const MOST_TABULATED: usize = 4;

pub(crate) struct Layout {
    pub(super) trees: Vec<Served>,
    pub(super) codings: Vec<Coding>,
    /// Whether every feature is coded as a float.
    pub(super) is_plain: bool,
    pub(super) has_levels: bool,
    /// Whether every tree has a `walk`.
    pub(super) is_walkable: bool,
}

/// How a feature's values and thresholds become keys that compare alike.
#[derive(Clone)]
pub(super) enum Coding {
    /// All thresholds are float32, so values can be rounded up to float32.
    Float,
    /// A value counts as its place among these, all of the model's thresholds.
    Places(Vec<f64>),
    /// Each tree turns codes into its own positions.
    Levels,
}

pub(super) struct Served {
    /// `None` for a tree that splits by level, or is too large for 8-byte nodes.
    pub walk: Option<WalkTree>,
    hardened: Option<Answers>,
    /// A row of weighted shares for each code, where there are few classes.
    tabulated: Vec<f64>,
}

/// The key of a place or a position, which leaves the lowest key to gaps.
#[inline(always)]
pub(super) fn ordinal_key(ordinal: u32) -> u32 {
    ordinal.saturating_add(1)
}

#[inline(always)]
pub(super) fn value_key(value: impl Float) -> u32 {
    float_key(value.round_up(), Keys::GAP)
}

impl Coding {
    /// The key of a threshold, or of a numeric feature's value.
    #[inline(always)]
    pub fn key(&self, value: impl Float) -> u32 {
        match self {
            Self::Float => value_key(value),
            _ if value.widen().is_nan() => Keys::GAP,
            Self::Places(all) => ordinal_key(all.partition_point(|&threshold| threshold < value.widen()) as u32),
            Self::Levels => ordinal_key(value.widen() as u32),
        }
    }
}

impl Layout {
    pub fn new(profile: &Profile, trees: &[Arc<Tree>]) -> Self {
        let codings = codings(profile, trees);
        let trees: Vec<_> = trees
            .par_iter()
            .enumerate()
            .map(|(index, tree)| Served::new(tree, profile.weight(index), profile, &codings))
            .collect();
        Self {
            is_plain: codings.iter().all(|coding| matches!(coding, Coding::Float)),
            has_levels: codings.iter().any(|coding| matches!(coding, Coding::Levels)),
            is_walkable: trees.iter().all(|tree| tree.walk.is_some()),
            trees,
            codings,
        }
    }
}

fn codings(profile: &Profile, trees: &[Arc<Tree>]) -> Vec<Coding> {
    let features = profile.schema.features().iter();
    let mut codings: Vec<_> =
        features.map(|f| if f.levels().is_some() { Coding::Levels } else { Coding::Float }).collect();
    let finer_than_float32 = trees.par_iter().flat_map_iter(|tree| {
        let splits = tree.splits.iter().filter(|split| f64::from(split.threshold as f32) != split.threshold);
        splits.map(|split| split.feature())
    });
    let fine: Vec<usize> = finer_than_float32.filter(|&feature| matches!(codings[feature], Coding::Float)).collect();
    if fine.is_empty() {
        return codings;
    }
    fine.into_iter().for_each(|feature| codings[feature] = Coding::Places(Vec::new()));
    for split in trees.iter().flat_map(|tree| &tree.splits) {
        if let Coding::Places(thresholds) = &mut codings[split.feature()] {
            thresholds.push(split.threshold);
        }
    }
    codings.par_iter_mut().for_each(|coding| {
        if let Coding::Places(thresholds) = coding {
            thresholds.par_sort_unstable_by(f64::total_cmp);
            thresholds.dedup();
            thresholds.shrink_to_fit();
        }
    });
    codings
}

impl Served {
    fn new(tree: &Tree, weight: f64, profile: &Profile, codings: &[Coding]) -> Self {
        let hardened = match &tree.leaves.answers {
            Answers::Classes(soft) if profile.vote == Vote::Hard || !profile.members.is_empty() => {
                Some(Answers::Classes(soft.hardened(&profile.outputs)))
            }
            _ => None,
        };
        let (answers, width) = (hardened.as_ref().unwrap_or(&tree.leaves.answers), profile.width());
        let codes = match answers {
            Answers::Classes(shares) if width <= MOST_TABULATED => shares.code_count(),
            _ => 0,
        };
        let mut tabulated = vec![0.0; codes * width];
        tabulated.chunks_exact_mut(width).zip(0..).for_each(|(row, code)| answers.add_weighted(code, weight, row));
        Self { walk: walk_tree(tree, answers, codings), hardened, tabulated }
    }

    /// The answers that count in a vote.
    #[inline(always)]
    pub fn answers<'a>(&'a self, tree: &'a Tree) -> &'a Answers {
        self.hardened.as_ref().unwrap_or(&tree.leaves.answers)
    }

    /// A row of slots for each code, if there is such a table.
    #[inline(always)]
    pub fn table<'a>(&'a self, tree: &'a Tree) -> &'a [f64] {
        match &tree.leaves.answers {
            Answers::Values { values, .. } => values,
            Answers::Classes(_) => &self.tabulated,
        }
    }
}

fn walk_tree(tree: &Tree, answers: &Answers, codings: &[Coding]) -> Option<WalkTree> {
    if !tree.level_splits.is_empty() {
        return None;
    }
    let places = tree.places();
    let (split_places, leaf_places) = places.split_at(tree.splits.len());
    let leaves = leaf_places.iter().enumerate().map(|(leaf, &place)| (place as usize, answers.code(leaf)));
    let splits = split_places.iter().zip(&tree.splits).map(|(&place, split)| {
        let (feature, first_child) = (split.feature() as u32, split.first_child);
        let threshold = codings[split.feature()].key(split.threshold);
        (place as usize, Step { feature, gaps_go_right: !split.gaps_left(), threshold, first_child })
    });
    WalkTree::new(tree.nodes(), codings.len(), leaves, splits)
}
