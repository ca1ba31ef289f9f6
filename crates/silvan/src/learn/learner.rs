//! The members of the tree family, by the names that users choose them with.

use super::Settings;
use crate::model::Model;
use crate::settings::{Algorithm, Base, Named};

/// An ensemble, or a single tree, which goes by the name of its kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Learner {
    /// Several trees.
    Ensemble(Algorithm),
    /// One tree.
    Tree(Base),
}

impl Learner {
    /// The random forest.
    pub const FOREST: Self = Self::Ensemble(Algorithm::Forest);
    /// Gradient boosting.
    pub const BOOSTING: Self = Self::Ensemble(Algorithm::Boosting);
    /// The best of forests and boosters.
    pub const AUTO: Self = Self::Ensemble(Algorithm::Auto);

    /// The learner that grows such a model.
    pub fn of(model: &Model) -> Self {
        if model.algorithm() == Algorithm::Tree { Self::Tree(model.base()) } else { Self::Ensemble(model.algorithm()) }
    }

    /// Each learner with its usual name, and then any others.
    pub fn named() -> impl Iterator<Item = (Self, &'static [&'static str])> {
        // An isolation forest learns no target.
        let ensembles =
            Algorithm::CHOICES.iter().filter(|choice| !matches!(choice.0, Algorithm::Tree | Algorithm::Isolation));
        let trees = Base::CHOICES.iter().map(|&(base, names)| (Self::Tree(base), names));
        ensembles.map(|&(algorithm, names)| (Self::Ensemble(algorithm), names)).chain(trees)
    }

    /// Every learner.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::named().map(|(learner, _)| learner)
    }

    /// The usual name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ensemble(algorithm) => algorithm.name(),
            Self::Tree(base) => base.name(),
        }
    }

    /// The settings with which it grows unless it is told otherwise.
    pub fn defaults(self) -> Settings {
        match self {
            Self::Ensemble(algorithm) => Settings::new(algorithm),
            Self::Tree(base) => Settings::new(Algorithm::Tree).base(base),
        }
    }

    /// The kind of tree, unless this is an ensemble.
    pub fn single_tree(self) -> Option<Base> {
        if let Self::Tree(base) = self { Some(base) } else { None }
    }

    /// Whether a number of trees can be set. A single tree has one, and `auto` finds its own.
    pub fn takes_tree_count(self) -> bool {
        self.single_tree().is_none() && self != Self::AUTO
    }
}
