//! The families of learners. Each has a folder with its settings and its way of growing, and a line in each match here.

use std::ops::Range;
use std::sync::Arc;

use super::Settings;
use super::adaboost::AdaBoostSettings;
use super::boosting::BoostingSettings;
use super::forest::ForestSettings;
use super::isolation::IsolationSettings;
use crate::data::Dataset;
use crate::grow::{Plan, Training};
use crate::memory::ensure_room;
use crate::model::{Combiner, Tree, Tuning};
use crate::sample::Bagging;
use crate::settings::{Base, Record, Vote};
use crate::{Error, Result};

const TREE_BYTES_PER_ROW: usize = 152;
const TREE_BYTES_PER_LEAF: usize = 128;
const TREE_BYTES_PER_FEATURE: usize = 8;
const GROWER_BYTES_PER_FEATURE: usize = 48;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Family {
    /// Trees that are grown independently and averaged. A single tree is a forest of one.
    Forest(ForestSettings),
    AdaBoost(AdaBoostSettings),
    /// Gradient boosting, which bins the table instead of ranking it. `auto` has its settings too.
    Boosting(BoostingSettings),
    /// Isolation forests, which have no target and read only their samples.
    Isolation(IsolationSettings),
}

/// What a family grows its trees from, unless it bins the table.
pub(super) struct Fit<'a> {
    pub settings: &'a Settings,
    pub training: &'a Training<'a>,
    /// The rows that have weight, aligned to the model.
    pub data: &'a Dataset<'a>,
    /// Their weights times those of their classes, unless all are equal.
    pub weights: Option<&'a [f64]>,
    /// The trees that stand already, and the numbers of those to add.
    pub earlier: &'a [Arc<Tree>],
    pub indices: Range<usize>,
    pub tune: Tune<'a>,
}

/// How a forest comes by its tuning.
#[derive(Clone, Copy)]
pub(super) enum Tune<'a> {
    No,
    OutOfBag,
    /// Out of bag, once this share of the trees has been joined with the others.
    Later,
    /// On rows that are held out, once the trees stand.
    HeldOut,
    /// It is already chosen.
    Like(&'a Arc<Tuning>),
}

impl Fit<'_> {
    /// Each thread's buffers, and the largest tree that it may grow next.
    pub fn ensure_room_for_tree(&self) -> Result<()> {
        let Training { plan, profile, table, .. } = self.training;
        // A node records a whole prediction, and several outputs take a plane of sums for each slot.
        let holds_slots = plan.records_nodes() || profile.outputs.len() > 1;
        let per_row = TREE_BYTES_PER_ROW + if holds_slots { 32 * profile.width() } else { 0 };
        let leaves = if plan.base == Base::Cart { plan.most_leaves(table.rows()) } else { table.rows() };
        let per_tree = table.rows().saturating_mul(per_row) + leaves * TREE_BYTES_PER_LEAF;
        ensure_room(self.threads(), per_tree + table.width() * TREE_BYTES_PER_FEATURE)
    }

    /// What each thread keeps for each feature, from its first tree on.
    pub fn ensure_room_for_growers(&self) -> Result<()> {
        ensure_room(self.threads(), self.training.table.width() * GROWER_BYTES_PER_FEATURE)
    }

    fn threads(&self) -> usize {
        rayon::current_num_threads().min(self.indices.len() + 1)
    }
}

impl Family {
    pub fn usual_trees(&self) -> usize {
        match self {
            Self::Forest(forest) => forest.usual_trees(),
            Self::AdaBoost(_) => AdaBoostSettings::USUAL_TREES,
            Self::Boosting(_) => BoostingSettings::USUAL_ROUNDS,
            Self::Isolation(_) => IsolationSettings::USUAL_TREES,
        }
    }

    pub fn usual_depth(&self, classify: bool) -> Option<usize> {
        match self {
            Self::Forest(_) | Self::Boosting(_) | Self::Isolation(_) => None,
            Self::AdaBoost(_) => Some(AdaBoostSettings::usual_depth(classify)),
        }
    }

    /// The settings of a forest, which alone can be shared among machines or gain trees later.
    pub fn as_forest(&self) -> Option<&ForestSettings> {
        match self {
            Self::Forest(forest) => Some(forest),
            Self::AdaBoost(_) | Self::Boosting(_) | Self::Isolation(_) => None,
        }
    }

    pub fn has_bootstrap(&self) -> bool {
        self.as_forest().is_some_and(|forest| forest.bootstrap)
    }

    /// Whether some rows can judge trees that did not learn from them.
    pub fn can_hold_out(&self) -> bool {
        self.has_bootstrap() || matches!(self, Self::Boosting(_))
    }

    /// Why this family refuses another's setting, worded to follow its name.
    pub fn why_misplaced(&self, setting: &str) -> &'static str {
        match self {
            Self::Forest(_) if setting == "contamination" => "applies to isolation forests only",
            Self::Forest(_) => "applies to boosting only",
            Self::AdaBoost(_) => "does not apply to AdaBoost",
            Self::Boosting(_) => "does not apply to gradient boosting",
            Self::Isolation(_) => IsolationSettings::WHY_MISPLACED,
        }
    }

    pub fn check(&self, settings: &Settings) -> Result<()> {
        match self {
            Self::Forest(forest) => forest.check(),
            Self::AdaBoost(adaboost) => adaboost.check(),
            Self::Boosting(boosting) => boosting.check(&settings.tree),
            Self::Isolation(isolation) => isolation.check(settings),
        }
    }

    pub fn record(&self, settings: &Settings, classify: bool, record: &mut Record) {
        match self {
            Self::Forest(forest) => forest.record(classify, record),
            Self::AdaBoost(adaboost) => adaboost.record(classify, record),
            Self::Boosting(boosting) => return boosting.record(&settings.tree, classify, record),
            Self::Isolation(isolation) => return isolation.record(&settings.tree, record),
        }
        settings.tree_settings(classify).record(classify, record);
    }

    /// Checks the family's settings against the data, and adds them to the plan of a lone tree.
    pub fn plan(&self, settings: &Settings, data: &Dataset, plan: Plan) -> Result<Plan> {
        match self {
            Self::Forest(forest) => forest.plan(settings, data, plan),
            Self::AdaBoost(adaboost) => adaboost.check_data(data).map(|()| plan),
            Self::Boosting(_) | Self::Isolation(_) => Err(Self::not_ranked()),
        }
    }

    /// How the trees combine until the fit is done.
    pub fn interim_combiner(&self) -> Combiner {
        Combiner::Mean(self.as_forest().map_or(Vote::Soft, |forest| forest.vote))
    }

    /// All trees of the model, and how they combine.
    pub fn grow(&self, fit: &Fit) -> Result<(Vec<Arc<Tree>>, Combiner)> {
        fit.ensure_room_for_growers()?;
        match self {
            Self::Forest(forest) => Ok((forest.grow(fit)?, self.interim_combiner())),
            Self::AdaBoost(adaboost) => adaboost.grow(fit),
            Self::Boosting(_) | Self::Isolation(_) => Err(Self::not_ranked()),
        }
    }

    fn not_ranked() -> Error {
        Error::setting("algorithm", "must be a forest, a tree or AdaBoost, whose splits reduce an impurity")
    }

    /// How each tree's bag is drawn from `data`, if the model is to draw them again.
    pub fn bagging(&self, settings: &Settings, data: &Dataset, weights: Option<&[f64]>) -> Result<Option<Bagging>> {
        self.as_forest().map_or(Ok(None), |forest| forest.bagging(&settings.class_weights, data, weights))
    }
}
