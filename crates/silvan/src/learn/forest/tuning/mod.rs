//! A forest that tunes itself, with no second fit: how far its trees are cut back, and how far their answers are scaled
//! about the prior.
//!
//! A grown tree contains the tree of every larger `min_split`, so one walk of the rows that it did not learn from scores
//! them all. A *size* is such a `min_split`. The first trees are a *pilot*: they rule out the sizes that are far from
//! the best, and the other trees grow only as deep as the smallest that remains.

mod factor;
mod judges;
mod sizes;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;
use std::sync::Arc;

use rayon::prelude::*;

use factor::{Fit, GREATEST_FACTOR};
use judges::Judges;
use sizes::Sums;

use crate::Result;
use crate::data::Dataset;
use crate::evaluate::mark_bags;
use crate::grow::TreeSettings;
use crate::memory::ensure_room;
use crate::model::{Model, NodeStats, Profile, Tree, Tuning};
use crate::predict::select_skips;
use crate::run::Job;
use crate::sample::Sampler;
use crate::settings::{FeatureSampling, Named, Value, Vote};

/// With fewer trees or rows, a choice is mostly chance.
const FEWEST_TREES: usize = 50;
const FEWEST_ROWS: usize = 100;
pub(in crate::learn) const PILOT_TREES: usize = 24;
/// More trees than this would hardly change the choice.
const MOST_JUDGED_TREES: usize = 300;
const SIZES: [usize; 12] = [2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000];
/// A size leaves this many times its rows. Out of bag, a tree of fewer leaves would be biased against each row's target.
const ROWS_PER_SIZE: usize = 4;
/// The pilot's few votes on each row favour large sizes, so this many below its best stay in the running.
const SIZES_BELOW_PILOT: usize = 2;
/// Out of bag only a third of the trees vote, which hurts full trees most. So their loss is multiplied by this.
const FULL_TREES_ALLOWANCE: f64 = 0.985;
/// Held-out rows are few, or alike in time. So smaller trees win while their loss is within this share of the least.
const HELD_OUT_TOLERANCE: f64 = 0.01;
/// The forest that gets the tuning has learnt what surprised the trial. So a stretch that suits held-out rows is luck, and
/// one bad period must not flatten it.
const HELD_OUT_FACTORS: RangeInclusive<f64> = 0.5..=1.0;

/// What decides whether a forest that is asked to can tune itself.
pub(in crate::learn) struct Conditions {
    pub has_bootstrap: bool,
    pub vote: Vote,
    pub draws_features_once: bool,
    pub trees: usize,
    pub rows: usize,
}

impl Conditions {
    /// Why it cannot, as a clause to follow "because".
    pub fn objection(&self) -> Option<&'static str> {
        let objections = [
            (!self.has_bootstrap, "it has no bootstrap"),
            (self.vote == Vote::Hard, "it uses hard voting"),
            (self.draws_features_once, "features are sampled once per tree"),
            (self.trees < FEWEST_TREES, "it has fewer than 50 trees"),
            (self.rows < FEWEST_ROWS, "it has fewer than 100 rows"),
        ];
        objections.into_iter().find(|objection| objection.0).map(|objection| objection.1)
    }
}

impl Model {
    /// Why the model has no [`Model::tuning`], as a clause to follow "because".
    pub fn why_not_tuned(&self) -> Option<&'static str> {
        if self.require_target().is_err() {
            return Some("an isolation forest has no target to be tuned on");
        }
        if self.trees().any(|tree| tree.tuning.is_some()) {
            return self.tuning().is_none().then_some("its trees were tuned separately");
        }
        let weights = self.origin.as_ref().and_then(|origin| origin.bagging.as_ref()?.weights.as_ref());
        let rows_with_weight = weights.map(|weights| weights.iter().filter(|&&weight| weight > 0.0).count());
        let conditions = rows_with_weight.or(self.training_rows()).map(|rows| Conditions {
            has_bootstrap: self.has_bags(),
            vote: self.vote(),
            draws_features_once: self.settings().get("feature_sampling")
                == Some(&Value::Choice(FeatureSampling::Tree.name().into())),
            trees: self.trees.len(),
            rows,
        });
        conditions.and_then(|conditions| conditions.objection()).or(Some("it was fitted without tuning"))
    }
}

/// Chooses a forest's tuning on some rows.
pub(in crate::learn) struct Tuner<'a> {
    profile: Arc<Profile>,
    judges: Judges,
    /// Those of the training rows, if they are the judges, to tell which rows each tree drew.
    bags: Option<(&'a Sampler, usize)>,
    /// With the prior and the ranges, and as yet no choice.
    blank: Tuning,
    /// Where the settings limit the trees, they are for the least size only.
    sums: Sums,
    job: &'a Job,
}

/// Rows that are aligned to a forest, and how much each counts.
#[derive(Clone, Copy)]
pub(in crate::learn) struct WeightedRows<'a> {
    pub data: &'a Dataset<'a>,
    /// The rows' weights times their classes', unless all are equal.
    pub weights: Option<&'a [f64]>,
    /// Whether the bags give every class the same weight, as the loss and the prior then must.
    pub is_balanced: bool,
}

pub(in crate::learn) enum JudgedOn<'a> {
    /// The training rows, each by the trees that this sampler did not give it to.
    OutOfBag(&'a Sampler),
    HeldOut(WeightedRows<'a>),
}

impl<'a> Tuner<'a> {
    pub fn new(
        profile: &Profile,
        settings: &TreeSettings,
        training: WeightedRows,
        judged_on: JudgedOn<'a>,
        job: &'a Job,
    ) -> Result<Self> {
        let rows = training.data.rows();
        let count =
            if settings.limits_size() { 1 } else { SIZES.partition_point(|size| size * ROWS_PER_SIZE <= rows).max(1) };
        let blank = blank_tuning(profile, settings, training);
        let (mut judges, bags) = match judged_on {
            JudgedOn::OutOfBag(sampler) => (Judges::sample(training)?, Some((sampler, rows))),
            JudgedOn::HeldOut(held_out) => (Judges::sample(held_out)?, None),
        };
        judges.weigh_outputs_alike(&blank.prior, profile.criterion);
        Ok(Self {
            profile: Arc::new(profile.clone()),
            sums: Sums::new(&judges, &SIZES[..count]),
            judges,
            bags,
            blank,
            job,
        })
    }

    /// Rules out the sizes that do poorly in the pilot. Returns the best tuning there.
    pub fn narrow(&mut self, pilot: &[Arc<Tree>]) -> Result<Option<Arc<Tuning>>> {
        let best = self.choose(pilot)?;
        if let Some(size) = best.as_ref().and_then(|best| best.min_split) {
            let index = self.sums.sizes.partition_point(|&other| other < size);
            self.sums.narrow(index.saturating_sub(SIZES_BELOW_PILOT)..index + 1);
        }
        Ok(best)
    }

    /// No tree needs to be grown further than this.
    pub fn least_size(&self) -> usize {
        self.sums.sizes[0]
    }

    /// The tuning of the least loss. `None` if every tree drew every judge. The trees begin with those of the pilot.
    pub fn choose(&mut self, trees: &[Arc<Tree>]) -> Result<Option<Arc<Tuning>>> {
        let new_trees = trees[self.sums.trees..trees.len().min(MOST_JUDGED_TREES)].to_vec();
        let model = Model::new(self.profile.clone(), new_trees, None)?;
        let of_judges = |(sampler, rows)| {
            let bags = mark_bags(&model, sampler, rows, self.job)?;
            Ok(if self.judges.rows.len() == rows { bags } else { select_skips(&bags, &self.judges.rows) })
        };
        let skips: Result<Option<_>> = self.bags.map(of_judges).transpose();
        self.sums.add(&model, &self.judges, skips?.as_deref(), &self.blank, self.job)?;
        let factors = if self.bags.is_some() { 0.0..=GREATEST_FACTOR } else { HELD_OUT_FACTORS };
        let fit = |size: usize| {
            factor::best(&self.sums.outcomes(size, &self.judges, &self.blank.prior), self.profile.criterion, &factors)
        };
        let fits: Option<Vec<_>> = (0..self.sums.sizes.len()).into_par_iter().map(fit).collect();
        let best = fits.and_then(|fits| self.best_of(fits));
        Ok(best.map(|(fit, size)| {
            Arc::new(Tuning {
                min_split: self.blank.min_split.and(Some(size)),
                factor: fit.factor,
                ..self.blank.clone()
            })
        }))
    }

    /// The largest size that is as good as any, given each one's fit.
    fn best_of(&self, mut fits: Vec<Fit>) -> Option<(Fit, usize)> {
        if self.bags.is_some() && self.sums.sizes[0] == SIZES[0] {
            fits[0].loss *= FULL_TREES_ALLOWANCE;
        }
        let least = fits.iter().map(|fit| fit.loss).reduce(f64::min)?;
        let most = least + if self.bags.is_some() { 0.0 } else { least.abs() * HELD_OUT_TOLERANCE };
        fits.into_iter().zip(self.sums.sizes.iter().copied()).rfind(|(fit, _)| fit.loss <= most)
    }
}

/// The prior and the ranges of the rows, with nothing cut or scaled.
pub(in crate::learn) fn blank_tuning(profile: &Profile, settings: &TreeSettings, rows: WeightedRows) -> Tuning {
    let (prior, ranges) = judges::prior_and_ranges(rows, profile.criterion);
    Tuning { min_split: (!settings.limits_size()).then_some(SIZES[0]), factor: 1.0, prior, ranges }
}

/// The trees, cut back and with the tuning.
pub(in crate::learn) fn tuned(
    trees: Vec<Arc<Tree>>,
    tuning: Option<&Arc<Tuning>>,
    profile: &Profile,
) -> Result<Vec<Arc<Tree>>> {
    let Some(tuning) = tuning else { return Ok(trees) };
    let tune = |mut tree: Arc<Tree>| {
        ensure_room(tree.nodes() * rayon::current_num_threads(), 2 * NodeStats::BYTES_PER_NODE)?;
        if let Some(min_split) = tuning.min_split.filter(|&size| size > SIZES[0]) {
            tree = Arc::new(tree.cut_back(min_split, profile));
        }
        Arc::make_mut(&mut tree).tuning = Some(tuning.clone());
        Ok(tree)
    };
    trees.into_par_iter().map(tune).collect()
}
