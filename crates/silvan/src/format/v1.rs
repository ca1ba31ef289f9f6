//! Format 1, which is read but no longer written. It is frozen: nothing here may change what a file means.
//!
//! The contents are one postcard value. A choice is stored as its position in one of the lists below.

use serde::Deserialize;

use super::assemble::{Parts, checked_classes};
use super::check;
use super::encoding::{LeafKind, Packed, StoredBags, StoredCalibration, StoredRows, StoredTrees, deserialize};
use crate::criterion::Criterion;
use crate::data::{Feature, Kind, LabelKind, Output, Schema, Unit};
use crate::model::{Combiner, Decision, Member, Model, Profile};
use crate::settings::{Algorithm, Base, Record, Vote};
use crate::{Error, Result};

const UNITS: &[Unit] = &[Unit::Number, Unit::Boolean, Unit::Time];
const LABEL_KINDS: &[LabelKind] = &[LabelKind::Text, LabelKind::Integer, LabelKind::Real, LabelKind::Boolean];
const ALGORITHMS: &[Algorithm] =
    &[Algorithm::Forest, Algorithm::ExtraTrees, Algorithm::Bagging, Algorithm::Tree, Algorithm::AdaBoost];
const BASES: &[Base] = &[Base::Cart, Base::Id3, Base::C45];
const CRITERIA: &[Criterion] =
    &[Criterion::Gini, Criterion::Entropy, Criterion::SquaredError, Criterion::AbsoluteError, Criterion::Poisson];
const VOTES: &[Vote] = &[Vote::Soft, Vote::Hard];

#[derive(Deserialize)]
struct Contents {
    /// A [`StoredProfile`].
    profile: Packed,
    origin: Option<(StoredRows, StoredBags)>,
    calibration: Option<StoredCalibration>,
    trees: StoredTrees,
}

#[derive(Deserialize)]
struct StoredProfile {
    features: Vec<(String, StoredKind)>,
    named: bool,
    outputs: Vec<StoredOutput>,
    algorithm: Position,
    base: Position,
    criterion: Position,
    vote: Position,
    positive: usize,
    threshold: Option<f64>,
    /// The weight and the error of each of AdaBoost's trees.
    members: Vec<(f64, f64)>,
}

#[derive(Deserialize)]
enum StoredKind {
    Numeric(Position),
    Categorical(Vec<String>),
}

#[derive(Deserialize)]
struct StoredOutput {
    name: String,
    /// The kind of the labels, and the labels.
    classes: Option<(Position, Vec<String>)>,
}

#[derive(Deserialize)]
struct Position(u32);

impl Position {
    fn in_list<T: Copy>(self, list: &[T]) -> Result<T> {
        list.get(self.0 as usize).copied().ok_or(Error::DamagedModel("its contents are malformed"))
    }
}

pub(super) fn decode(bytes: &[u8]) -> Result<Model> {
    let Contents { profile, origin, calibration, trees } = deserialize(bytes)?;
    let profile = profile.unpack::<StoredProfile>()?.migrated()?;
    let leaf_kind = if profile.criterion.is_for_classes() { LeafKind::Classes } else { LeafKind::Values };
    let (rows, bags) = origin.unzip();
    let calibration = calibration.map(|stored| (stored, false));
    Parts { profile, trees, borders: Vec::new(), rows, bags, orders: Vec::new(), folds: None, prior: None, calibration }
        .assemble(|_| Ok(leaf_kind), |_, _| Ok(()))
}

impl StoredProfile {
    fn migrated(self) -> Result<Profile> {
        let features = self.features.into_iter().map(|(name, kind)| {
            let kind = match kind {
                StoredKind::Numeric(unit) => Kind::Numeric(unit.in_list(UNITS)?),
                StoredKind::Categorical(levels) => Kind::Categorical(levels),
            };
            Ok(Feature { name, kind })
        });
        let outputs = self.outputs.into_iter().map(|StoredOutput { name, classes }| {
            let classes = classes.map(|(kind, labels)| checked_classes(kind.in_list(LABEL_KINDS)?, labels));
            Ok(Output { name, classes: classes.transpose()? })
        });
        let algorithm = self.algorithm.in_list(ALGORITHMS)?;
        let criterion = self.criterion.in_list(CRITERIA)?;
        let members: Vec<_> = self.members.into_iter().map(|(weight, error)| Member { weight, error }).collect();
        check(members.is_empty() || algorithm == Algorithm::AdaBoost, "its boosting is malformed")?;
        let combiner = match algorithm {
            Algorithm::AdaBoost if criterion.is_for_classes() => Combiner::WeightedVote(members),
            Algorithm::AdaBoost => Combiner::WeightedMedian(members),
            _ => Combiner::Mean(self.vote.in_list(VOTES)?),
        };
        Ok(Profile {
            survival: None,
            schema: Schema::new(features.collect::<Result<_>>()?, self.named),
            outputs: outputs.collect::<Result<_>>()?,
            algorithm,
            base: self.base.in_list(BASES)?,
            criterion,
            combiner,
            decision: Decision { positive: self.positive, threshold: self.threshold },
            settings: Record::default(),
        })
    }
}
