//! Estimates of the memory that trees take, which are meant to be a little high.

use super::{Answers, Tree};

/// For each leaf: its split, its links and its sizes. Loading also needs the arrays that they are read from.
const LEAF: Footprint = Footprint { loaded: 90, compressed: 7 };
/// More for a leaf that has several classes.
const MIXTURE: Footprint = Footprint { loaded: 16, compressed: 0 };
/// More for each value of a leaf, and for each share of those classes.
const VALUE: Footprint = Footprint { loaded: 28, compressed: 8 };
/// Ratios of counts repeat, and a model file stores each only once.
const RATIO_OF_COUNTS: Footprint = Footprint { compressed: 3, ..VALUE };
const IMPURITY: Footprint = Footprint { loaded: 16, compressed: 8 };

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Footprint {
    /// The peak while a model is loaded.
    pub loaded: usize,
    /// In a model file.
    pub compressed: usize,
}

impl Footprint {
    pub fn of(tree: &Tree) -> Self {
        let counts = match &tree.leaves.answers {
            Answers::Values { values, impurities } => {
                [(LEAF, tree.leaves()), (VALUE, values.len()), (IMPURITY, impurities.len())]
            }
            Answers::Classes(shares) => {
                let are_counts = tree.leaves.weights.iter().all(|weight| weight.fract() == 0.0);
                let share = if are_counts { RATIO_OF_COUNTS } else { VALUE };
                [(LEAF, tree.leaves()), (MIXTURE, shares.mixture_count()), (share, shares.mixed_share_count())]
            }
        };
        Self {
            loaded: counts.iter().map(|(each, count)| each.loaded * count).sum(),
            compressed: counts.iter().map(|(each, count)| each.compressed * count).sum(),
        }
    }
}
