//! What a model file holds, apart from its trees, and the checks on it.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::check;
use super::packed::{Integers, Packed, Reals, deserialize, serialize};
use super::trees::StoredTrees;
use crate::data::fingerprint::Fingerprint;
use crate::data::{Feature, Output, Schema};
use crate::limits::{MAX_FEATURES, MAX_ROWS};
use crate::model::{Calibration, Decision, Member, Model, Origin, Profile};
use crate::sample::Bagging;
use crate::{Algorithm, Base, Criterion, Result, Vote};

#[derive(Serialize, Deserialize)]
struct Contents {
    profile: Packed,
    origin: Option<StoredOrigin>,
    calibration: Option<Calibration>,
    trees: StoredTrees,
}

#[derive(Serialize, Deserialize)]
struct StoredProfile {
    features: Vec<Feature>,
    named: bool,
    outputs: Vec<Output>,
    algorithm: Algorithm,
    base: Base,
    criterion: Criterion,
    vote: Vote,
    decision: Decision,
    members: Vec<Member>,
}

#[derive(Serialize, Deserialize)]
struct StoredOrigin {
    rows: usize,
    fingerprint: Fingerprint,
    ranges: Reals,
    /// `None` where every tree took all rows.
    draws: Option<usize>,
    replace: bool,
    weights: Option<Reals>,
    strata: Option<Integers>,
    groups: Option<Integers>,
}

pub(super) fn encode(model: &Model) -> Result<Vec<u8>> {
    let Profile { schema, outputs, algorithm, base, criterion, vote, decision, members } =
        Profile::clone(&model.profile);
    let (features, named) = (schema.features().to_vec(), schema.is_named());
    serialize(&Contents {
        profile: Packed::new(&StoredProfile {
            features,
            named,
            outputs,
            algorithm,
            base,
            criterion,
            vote,
            decision,
            members,
        })?,
        origin: model.origin.as_deref().map(StoredOrigin::new).transpose()?,
        calibration: model.calibration.as_deref().cloned(),
        trees: StoredTrees::new(model)?,
    })
}

pub(super) fn decode(bytes: &[u8]) -> Result<Model> {
    let contents: Contents = deserialize(bytes)?;
    let profile = contents.profile.unpack::<StoredProfile>()?.checked()?;
    let origin = contents.origin.map(|origin| origin.checked(&profile)).transpose()?;
    let trees = contents.trees.checked(&profile)?;
    let members = if profile.algorithm == Algorithm::AdaBoost { trees.len() } else { 0 };
    let has_say = |member: &Member| member.weight > 0.0 && member.weight < 1e100;
    let boosts_one_output =
        members == 0 || (profile.outputs.len() == 1 && origin.as_ref().is_none_or(|o| o.bagging.is_none()));
    check(
        profile.members.len() == members && profile.members.iter().all(has_say) && boosts_one_output,
        "its boosting is malformed",
    )?;
    let model = Model::new(Arc::new(profile), trees, origin.map(Arc::new));
    let fits = |Calibration { depths, least_tail }: &Calibration| {
        let depths_fit = depths.is_sorted() && depths.last().is_some_and(|&last| last <= 0.0);
        depths_fit && (f64::MIN_POSITIVE..f64::INFINITY).contains(least_tail) && model.has_quantiles()
    };
    check(contents.calibration.as_ref().is_none_or(fits), "its calibration is malformed")?;
    Ok(Model { calibration: contents.calibration.map(Arc::new), ..model })
}

impl StoredProfile {
    fn checked(self) -> Result<Profile> {
        let Self { features, named, outputs, algorithm, base, criterion, vote, decision, members } = self;
        let names: HashSet<_> = features.iter().map(|feature| &feature.name).collect();
        let levels_rise = features.iter().filter_map(Feature::levels).all(|levels| levels.is_sorted_by(|a, b| a < b));
        let features_fit = (1..=MAX_FEATURES).contains(&features.len()) && names.len() == features.len();
        check(features_fit && levels_rise, "its features are malformed")?;
        let suits = |output: &Output| match &output.classes {
            Some(classes) => criterion.is_for_classes() && classes.is_valid(),
            None => !criterion.is_for_classes(),
        };
        let suits_base = base == Base::Cart || criterion.is_for_classes();
        check(suits_base && !outputs.is_empty() && outputs.iter().all(suits), "its outputs are malformed")?;
        let profile = Profile {
            schema: Schema::new(features, named),
            outputs,
            algorithm,
            base,
            criterion,
            vote,
            decision,
            members,
        };
        let decides = profile.has_two_classes()
            && decision.positive < 2
            && decision.threshold.is_none_or(|share| (0.0..=1.0).contains(&share));
        check(decides || decision == Decision::default(), "its decision is malformed")?;
        Ok(profile)
    }
}

impl StoredOrigin {
    fn new(origin: &Origin) -> Result<Self> {
        let bagging = origin.bagging.as_ref();
        Ok(Self {
            rows: origin.rows,
            fingerprint: origin.fingerprint.clone(),
            ranges: Reals::new(origin.ranges.as_flattened())?,
            draws: bagging.map(|bagging| bagging.draws),
            replace: bagging.is_some_and(|bagging| bagging.replace),
            weights: bagging.and_then(|bagging| bagging.weights.as_deref()).map(Reals::new).transpose()?,
            strata: bagging.and_then(|bagging| bagging.strata.as_deref()).map(Integers::new).transpose()?,
            groups: bagging.and_then(|bagging| bagging.groups.as_deref()).map(Integers::new).transpose()?,
        })
    }

    fn checked(self, profile: &Profile) -> Result<Origin> {
        let Self { rows, fingerprint, ranges, draws, replace, weights, strata, groups } = self;
        let (ranges, groups) = (ranges.unpack()?, groups.map(|groups| groups.unpack()).transpose()?);
        check(ranges.len() == 2 * profile.schema.features().len(), "an array has the wrong length")?;
        check(groups.as_ref().is_none_or(|groups| groups.len() == rows), "its bags are malformed")?;
        let weights = weights.map(|weights| weights.unpack()).transpose()?;
        let strata = strata.map(|strata| strata.unpack()).transpose()?;
        let weights_fit = |weights: &Vec<f64>| {
            weights.len() == rows && weights.iter().all(|weight| (0.0..f64::INFINITY).contains(weight))
        };
        let counts_fit = (1..=MAX_ROWS).contains(&rows) && draws.is_none_or(|draws| (1..=MAX_ROWS).contains(&draws));
        let strata_fit =
            strata.as_ref().is_none_or(|strata| strata.len() == rows && (draws <= Some(rows) || groups.is_some()));
        check(counts_fit && strata_fit && weights.as_ref().is_none_or(weights_fit), "its bags are malformed")?;
        let bagging = draws.map(|draws| Bagging { rows, draws, replace, weights, strata, groups });
        Ok(Origin { rows, fingerprint, ranges: ranges.as_chunks().0.to_vec(), bagging })
    }
}
