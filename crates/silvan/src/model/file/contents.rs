//! What a model file holds, apart from its trees, and the checks on it.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::check;
use super::packed::{Integers, Packed, Reals, deserialize, serialize};
use super::trees::StoredTrees;
use crate::data::{Feature, Output, Schema};
use crate::limits::{MAX_FEATURES, MAX_ROWS};
use crate::model::{Member, Model, Origin, Profile};
use crate::sample::Bagging;
use crate::{Algorithm, Base, Criterion, Result, Vote};

#[derive(Serialize, Deserialize)]
struct Contents {
    profile: Packed,
    origin: Option<StoredOrigin>,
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
    members: Vec<Member>,
}

#[derive(Serialize, Deserialize)]
struct StoredOrigin {
    rows: usize,
    fingerprint: u64,
    /// `None` where every tree took all rows.
    draws: Option<usize>,
    replace: bool,
    weights: Option<Reals>,
    strata: Option<Integers>,
}

pub(super) fn encode(model: &Model) -> Result<Vec<u8>> {
    let Profile { schema, outputs, algorithm, base, criterion, vote, members } = Profile::clone(&model.profile);
    let (features, named) = (schema.features().to_vec(), schema.is_named());
    serialize(&Contents {
        profile: Packed::new(&StoredProfile { features, named, outputs, algorithm, base, criterion, vote, members })?,
        origin: model.origin.as_deref().map(StoredOrigin::new).transpose()?,
        trees: StoredTrees::new(model)?,
    })
}

pub(super) fn decode(bytes: &[u8]) -> Result<Model> {
    let contents: Contents = deserialize(bytes)?;
    let profile = contents.profile.unpack::<StoredProfile>()?.checked()?;
    let origin = contents.origin.map(StoredOrigin::checked).transpose()?;
    let trees = contents.trees.checked(&profile)?;
    let members = if profile.algorithm == Algorithm::AdaBoost { trees.len() } else { 0 };
    let has_say = |member: &Member| member.weight > 0.0 && member.weight < 1e100;
    let boosts_one_output =
        members == 0 || (profile.outputs.len() == 1 && origin.as_ref().is_none_or(|o| o.bagging.is_none()));
    check(
        profile.members.len() == members && profile.members.iter().all(has_say) && boosts_one_output,
        "its boosting is malformed",
    )?;
    Ok(Model::new(Arc::new(profile), trees, origin.map(Arc::new)))
}

impl StoredProfile {
    fn checked(self) -> Result<Profile> {
        let Self { features, named, outputs, algorithm, base, criterion, vote, members } = self;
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
        Ok(Profile { schema: Schema::new(features, named), outputs, algorithm, base, criterion, vote, members })
    }
}

impl StoredOrigin {
    fn new(origin: &Origin) -> Result<Self> {
        let bagging = origin.bagging.as_ref();
        Ok(Self {
            rows: origin.rows,
            fingerprint: origin.fingerprint,
            draws: bagging.map(|bagging| bagging.draws),
            replace: bagging.is_some_and(|bagging| bagging.replace),
            weights: bagging.and_then(|bagging| bagging.weights.as_deref()).map(Reals::new).transpose()?,
            strata: bagging.and_then(|bagging| bagging.strata.as_deref()).map(Integers::new).transpose()?,
        })
    }

    fn checked(self) -> Result<Origin> {
        let Self { rows, fingerprint, draws, replace, weights, strata } = self;
        let weights = weights.map(|weights| weights.unpack()).transpose()?;
        let strata = strata.map(|strata| strata.unpack()).transpose()?;
        let weights_fit = |weights: &Vec<f64>| {
            weights.len() == rows && weights.iter().all(|weight| (0.0..f64::INFINITY).contains(weight))
        };
        let counts_fit = (1..=MAX_ROWS).contains(&rows) && draws.is_none_or(|draws| (1..=MAX_ROWS).contains(&draws));
        let strata_fit = strata.as_ref().is_none_or(|strata| strata.len() == rows && draws <= Some(rows));
        check(counts_fit && strata_fit && weights.as_ref().is_none_or(weights_fit), "its bags are malformed")?;
        Ok(Origin { rows, fingerprint, bagging: draws.map(|draws| Bagging { rows, draws, replace, weights, strata }) })
    }
}
