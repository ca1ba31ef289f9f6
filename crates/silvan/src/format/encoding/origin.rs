//! What a model stores of its training rows.

use serde::{Deserialize, Serialize};

use super::arrays::{Integers, Reals};
use crate::Result;
use crate::data::fingerprint::Fingerprint;
use crate::format::check;
use crate::limits::MAX_ROWS;
use crate::model::{Depths, Origin, Profile};
use crate::sample::{Bagging, Subsampler};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredRows {
    rows: usize,
    whole_hash: u64,
    least_hashes: Vec<u64>,
    /// The least and the greatest value of each feature.
    ranges: Reals,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredBags {
    /// `None` where every tree took all rows.
    draws: Option<usize>,
    replace: bool,
    weights: Option<Reals>,
    strata: Option<Integers>,
    groups: Option<Integers>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredCalibration {
    depths: Vec<f64>,
    least_tail: f64,
}

impl StoredRows {
    pub fn new(Origin { rows, fingerprint, ranges, .. }: &Origin) -> Result<Self> {
        let Fingerprint { whole, least } = fingerprint.clone();
        Ok(Self { rows: *rows, whole_hash: whole, least_hashes: least, ranges: Reals::new(ranges.as_flattened())? })
    }

    pub fn checked(self, bags: Option<StoredBags>, profile: &Profile) -> Result<Origin> {
        check((1..=MAX_ROWS).contains(&self.rows), "its bags are malformed")?;
        let ranges = self.ranges.unpack()?;
        check(ranges.len() == 2 * profile.schema.width(), "an array has the wrong length")?;
        let bagging = bags.map_or(Ok(None), |bags| bags.checked(self.rows))?;
        if profile.combiner.as_isolation().is_some() {
            check(bagging.as_ref().is_none_or(Subsampler::can_draw), "its bags are malformed")?;
        } else {
            check(bagging.is_none() || profile.combiner.why_not_mean().is_none(), "its boosting is malformed")?;
        }
        let fingerprint = Fingerprint { whole: self.whole_hash, least: self.least_hashes };
        Ok(Origin {
            rows: self.rows,
            fingerprint,
            ranges: ranges.as_chunks().0.to_vec(),
            bagging,
            folds: None,
            prior: None,
            summaries: None,
        })
    }
}

impl StoredBags {
    pub fn new(Bagging { draws, replace, weights, strata, groups, .. }: &Bagging) -> Result<Self> {
        Ok(Self {
            draws: Some(*draws),
            replace: *replace,
            weights: weights.as_deref().map(Reals::new).transpose()?,
            strata: strata.as_deref().map(Integers::new).transpose()?,
            groups: groups.as_deref().map(Integers::new).transpose()?,
        })
    }

    fn checked(self, rows: usize) -> Result<Option<Bagging>> {
        let Some(draws) = self.draws else { return Ok(None) };
        let weights = self.weights.map(|weights| weights.unpack()).transpose()?;
        let strata = self.strata.map(|strata| strata.unpack()).transpose()?;
        let groups = self.groups.map(|groups| groups.unpack()).transpose()?;
        let is_weight = |weight: &f64| (0.0..f64::INFINITY).contains(weight);
        let is_valid = (1..=MAX_ROWS).contains(&draws)
            && weights.as_ref().is_none_or(|weights| weights.len() == rows && weights.iter().all(is_weight))
            && strata.as_ref().is_none_or(|strata| strata.len() == rows && (draws <= rows || groups.is_some()))
            && groups.as_ref().is_none_or(|groups| groups.len() == rows);
        check(is_valid, "its bags are malformed")?;
        Ok(Some(Bagging { rows, draws, replace: self.replace, weights, strata, groups }))
    }
}

impl StoredCalibration {
    pub fn new(Depths { depths, least_tail, .. }: &Depths) -> Self {
        Self { depths: depths.clone(), least_tail: *least_tail }
    }

    pub fn checked(self, counts_rows: bool) -> Result<Depths> {
        let Self { depths, least_tail } = self;
        let depths_fit = depths.is_sorted() && depths.last().is_some_and(|&last| last <= 0.0);
        check(depths_fit && (f64::MIN_POSITIVE..f64::INFINITY).contains(&least_tail), "its calibration is malformed")?;
        Ok(Depths { depths, least_tail, counts_rows })
    }
}
