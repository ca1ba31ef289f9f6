//! What a sample cannot tell about a table: all its levels, its missing values and its exact weights.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::bags::given_weights;
use super::levels::LevelTally;
use super::{decode, encode};
use crate::Result;
use crate::data::{Dataset, Feature, Kind, MissingShares, Schema};
use crate::error::ensure_data;
use crate::learn::Settings;
use crate::prepare::{TrainingRows, rows_with_weight};

/// Totals over some parts of a table. Rows without weight do not count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Census {
    pub(super) rows: usize,
    pub(super) has_dense_part: bool,
    /// By the class of the first target. A regression has one class.
    pub(super) class_rows: Vec<usize>,
    /// In units of the greatest weight, so that they stay finite.
    pub(super) class_weights: Vec<f64>,
    pub(super) greatest_weight: f64,
    pub(super) least_weight: f64,
    /// By feature.
    missing: BTreeMap<u32, f64>,
    /// By feature and level. `None` is a missing value.
    levels: BTreeMap<u32, BTreeMap<Option<String>, LevelTally>>,
}

impl Census {
    /// That of one part.
    pub fn of(settings: &Settings, part: &Dataset) -> Result<Self> {
        ensure_data!(!part.is_survival(), "survival trees cannot be grafted");
        ensure_data!(part.groups().is_none(), "trees cannot be grafted if the rows have groups");
        let classes = part.target()?.output().width();
        let weights = given_weights(settings, part)?;
        let kept = rows_with_weight(Some(&weights));
        if kept.as_ref().is_some_and(Vec::is_empty) {
            return Ok(Self::default());
        }
        let TrainingRows { schema, data, .. } = TrainingRows::new(part, kept, None)?;
        let weights = || weights.iter().copied().filter(|&weight| weight > 0.0);
        let shares = schema.missing_shares().into_iter().flat_map(|shares| &shares.listed);
        let mut census = Self {
            rows: data.rows(),
            has_dense_part: !part.table().is_sparse(),
            class_rows: vec![0; classes],
            class_weights: vec![0.0; classes],
            greatest_weight: weights().fold(0.0, f64::max),
            least_weight: weights().fold(f64::INFINITY, f64::min),
            missing: shares.map(|&(feature, share)| (feature, f64::from(share) * data.rows() as f64)).collect(),
            levels: BTreeMap::new(),
        };
        let truth = &data.target()?.truth;
        for (row, weight) in weights().enumerate() {
            let class = truth.classes().map_or(0, |classes| classes[row] as usize);
            census.class_rows[class] += 1;
            census.class_weights[class] += weight / census.greatest_weight;
        }
        for feature in 0..schema.width() {
            let Some(levels) = schema.levels(feature) else { continue };
            let tallies = LevelTally::of_column(data.table(), feature, levels.len(), truth);
            let names = levels.iter().cloned().map(Some).chain([None]);
            census.levels.insert(feature as u32, names.zip(tallies).collect());
        }
        Ok(census)
    }

    /// Adds that of other parts. Only the same order of parts gives the same forest, since sums are rounded.
    pub fn add(&mut self, other: Self) -> Result<()> {
        if self.rows == 0 || other.rows == 0 {
            if self.rows == 0 {
                *self = other;
            }
            return Ok(());
        }
        let is_alike = self.class_rows.len() == other.class_rows.len() && self.levels.keys().eq(other.levels.keys());
        ensure_data!(is_alike, "the parts of the table differ in their classes or in their categorical columns");
        let greatest = self.greatest_weight.max(other.greatest_weight);
        for (own, added) in self.class_weights.iter_mut().zip(other.class_weights) {
            *own = *own * (self.greatest_weight / greatest) + added * (other.greatest_weight / greatest);
        }
        self.greatest_weight = greatest;
        self.least_weight = self.least_weight.min(other.least_weight);
        self.rows += other.rows;
        self.has_dense_part |= other.has_dense_part;
        self.class_rows.iter_mut().zip(other.class_rows).for_each(|(own, added)| *own += added);
        other.missing.into_iter().for_each(|(feature, rows)| *self.missing.entry(feature).or_default() += rows);
        for (own, added) in self.levels.values_mut().zip(other.levels.into_values()) {
            added.into_iter().for_each(|(level, tally)| own.entry(level).or_default().add(&tally));
        }
        Ok(())
    }

    /// The levels of all categorical columns together. Every machine has to hold them.
    pub fn level_count(&self) -> usize {
        self.levels.values().map(|levels| levels.len() - 1).sum()
    }

    /// For another machine.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        encode(self)
    }

    /// Reads those bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        decode(bytes)
    }

    /// That of the whole table, given that of some of its rows.
    pub(super) fn schema(&self, of_sample: &Schema) -> Result<Schema> {
        let categorical = (0..of_sample.width() as u32).filter(|&at| of_sample.levels(at as usize).is_some());
        ensure_data!(categorical.eq(self.levels.keys().copied()), "the sample has other categorical columns");
        let mut schema = of_sample.clone();
        if !self.levels.is_empty() {
            let mut features: Vec<Feature> = of_sample.features().to_vec();
            for (&feature, levels) in &self.levels {
                features[feature as usize].kind = Kind::Categorical(levels.keys().flatten().cloned().collect());
            }
            schema = Schema::new(features, of_sample.is_named()).with_notations(of_sample.notations().clone());
        }
        let share = |(&feature, rows): (&u32, &f64)| (feature, (rows / self.rows as f64).min(1.0) as f32);
        Ok(schema.with_missing_shares(Some(MissingShares { listed: self.missing.iter().map(share).collect() })))
    }

    /// Each categorical feature, with its tallies by code. That of the missing values is last.
    pub(super) fn tallies(&self) -> impl Iterator<Item = (u32, Vec<LevelTally>)> {
        self.levels.iter().map(|(&feature, levels)| {
            let mut tallies: Vec<_> = levels.values().cloned().collect();
            tallies.rotate_left(1);
            (feature, tallies)
        })
    }
}
