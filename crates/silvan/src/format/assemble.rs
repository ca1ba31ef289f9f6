//! Checks what a file of any version describes, and builds its model.

use std::collections::HashSet;
use std::sync::Arc;

use super::check;
use super::encoding::{Border, LeafKind, StoredBags, StoredCalibration, StoredRows, StoredTrees};
use crate::criterion::Criterion;
use crate::data::{Classes, Feature, LabelKind};
use crate::limits::{MAX_FEATURES, MAX_SUMMAND};
use crate::model::{Calibration, Decision, Folds, Link, Member, Model, Origin, Profile, Tree};
use crate::settings::{Algorithm, Base};
use crate::{Error, Result};

/// A model as it was read. Nothing in it is checked yet.
pub(super) struct Parts {
    pub profile: Profile,
    pub trees: StoredTrees,
    pub borders: Vec<Border>,
    /// The orders of levels that trees share.
    pub orders: Vec<Arc<[u32]>>,
    pub rows: Option<StoredRows>,
    pub bags: Option<StoredBags>,
    pub folds: Option<Folds>,
    pub prior: Option<Vec<f64>>,
    /// With [`counts_rows`](crate::model::Depths::counts_rows).
    pub calibration: Option<(StoredCalibration, bool)>,
}

impl Parts {
    /// `leaf_kind` gives that of the tree at an index, and `amend` adds to the trees what other sections hold.
    pub fn assemble(
        self,
        leaf_kind: impl Fn(usize) -> Result<LeafKind> + Sync,
        amend: impl FnOnce(&Profile, &mut [Tree]) -> Result<()>,
    ) -> Result<Model> {
        let profile = self.profile;
        check_features(profile.schema.features())?;
        let width = profile.schema.width();
        check(profile.schema.missing_shares().is_none_or(|shares| shares.fit(width)), "its features are malformed")?;
        check_outputs(&profile)?;
        check_decision(&profile)?;
        check_sum(&profile)?;
        check_isolation(&profile)?;
        check(self.rows.is_some() || self.bags.is_none(), "its bags are malformed")?;
        let origin = self.rows.map(|rows| rows.checked(self.bags, &profile)).transpose()?;
        let fits = |prior: &Vec<f64>| prior.len() == profile.width() && prior.iter().all(|value| value.is_finite());
        check(self.prior.as_ref().is_none_or(fits), "its prior is malformed")?;
        let folds_fit = |folds: &Folds| {
            profile.combiner.as_sum().is_some()
                && origin.as_ref().is_some_and(|origin| origin.rows == folds.of_rows.len())
        };
        check(self.folds.as_ref().is_none_or(folds_fit), "its folds are malformed")?;
        let origin = origin.map(|origin| Origin { prior: self.prior, folds: self.folds, ..origin });
        let mut trees = self.trees.checked(&self.borders, &profile, &self.orders, leaf_kind)?;
        amend(&profile, &mut trees)?;
        check_members(&profile, trees.len())?;
        let calibration = self.calibration.map(|(stored, counts_rows)| stored.checked(counts_rows)).transpose()?;
        let model = Model::new(Arc::new(profile), trees.into_iter().map(Arc::new).collect(), origin.map(Arc::new))?;
        check(model.trees.len().is_multiple_of(model.trees_per_round()), "its last round lacks trees")?;
        check(calibration.is_none() || model.keeps_targets(), "its calibration is malformed")?;
        Ok(Model { calibration: calibration.map(Calibration::Depths).map(Arc::new), ..model })
    }
}

pub(super) fn checked_classes(kind: LabelKind, labels: Vec<String>) -> Result<Classes> {
    Classes::from_sorted(kind, labels).ok_or(Error::DamagedModel("its outputs are malformed"))
}

fn check_features(features: &[Feature]) -> Result<()> {
    let names: HashSet<_> = features.iter().map(|feature| &feature.name).collect();
    let levels_rise = features.iter().filter_map(Feature::levels).all(|levels| levels.is_sorted_by(|a, b| a < b));
    let count_fits = (1..=MAX_FEATURES).contains(&features.len());
    check(count_fits && names.len() == features.len() && levels_rise, "its features are malformed")
}

/// Outputs are all classes or all values, and only classes suit a criterion for classes, ID3 and C4.5.
fn check_outputs(Profile { outputs, base, criterion, .. }: &Profile) -> Result<()> {
    let of_classes = outputs.iter().filter(|output| output.classes.is_some()).count();
    let needs_classes = *base != Base::Cart || criterion.is_for_classes();
    let are_alike = of_classes == outputs.len() || (of_classes == 0 && !needs_classes);
    check(!outputs.is_empty() && are_alike, "its outputs are malformed")
}

fn check_decision(profile: &Profile) -> Result<()> {
    let Decision { positive, threshold } = profile.decision;
    let decides = profile.has_two_classes() && positive < 2 && threshold.is_none_or(|at| (0.0..=1.0).contains(&at));
    check(decides || profile.decision == Decision::default(), "its decision is malformed")
}

fn check_sum(profile: &Profile) -> Result<()> {
    let is_boosting = profile.algorithm == Algorithm::Boosting;
    check(is_boosting == profile.combiner.as_sum().is_some(), "its sum is malformed")?;
    let Some(sum) = profile.combiner.as_sum() else { return Ok(()) };
    let (links, scores): (&[Link], usize) = match (&profile.outputs[0].classes, profile.width()) {
        (None, _) => (&[Link::Identity, Link::Log], 1),
        (Some(_), 2) => (&[Link::Logit], 1),
        (Some(_), classes) => (&[Link::Softmax], classes),
    };
    let suits_outputs = profile.outputs.len() == 1 && links.contains(&sum.link) && sum.base.len() == scores;
    let is_in_range = sum.base.iter().all(|score| score.abs() <= MAX_SUMMAND);
    check(suits_outputs && is_in_range && profile.criterion == Criterion::SquaredError, "its sum is malformed")
}

fn check_isolation(profile: &Profile) -> Result<()> {
    let is_isolation = profile.combiner.as_isolation().is_some();
    let has_one_value = profile.width() == 1 && profile.outputs[0].classes.is_none();
    let agrees = is_isolation == (profile.algorithm == Algorithm::Isolation);
    check(agrees && (has_one_value || !is_isolation), "its isolation is malformed")
}

fn check_members(profile: &Profile, trees: usize) -> Result<()> {
    let has_say = |member: &Member| member.weight > 0.0 && member.weight < 1e100;
    let fit = |members: &[Member]| members.len() == trees && members.iter().all(has_say) && profile.outputs.len() == 1;
    check(profile.combiner.members().is_none_or(fit), "its boosting is malformed")
}
