//! Measures every feature's split of all rows, as one does to choose a tree's root by hand.

use fearless_simd::dispatch;

use super::bag::Bag;
use super::splitter::{Choice, CutKind, Splitter};
use super::tallies::Tallies;
use super::training::Training;
use super::weights::Weighting;
use crate::Result;
use crate::criterion::Criterion;
use crate::prepare::threshold::midway;

/// What each feature tells about the class, over all rows.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Gains {
    /// The entropy of the classes, in bits.
    pub entropy: f64,
    /// Their Gini impurity.
    pub gini: f64,
    /// One for each column, in order.
    pub features: Vec<FeatureGain>,
}

/// A feature's split as ID3 makes it: a branch for each level, or two at the threshold with the best gain.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct FeatureGain {
    /// The column's name.
    pub name: String,
    /// The information gain, in bits.
    pub gain: f64,
    /// The gain, divided by the entropy of the branches' weights.
    pub gain_ratio: f64,
    /// The branches' mean Gini impurity, by weight.
    pub gini_index: f64,
    /// `None` for levels, or where nothing can be split. It is infinite where missing values are split from values.
    pub threshold: Option<f64>,
}

/// The training set is that of an ID3 tree, and lists all its values.
pub(crate) fn measure_root(training: &Training, weights: Option<&[f64]>) -> Result<Gains> {
    let Training { profile, job, .. } = training;
    let mut bag = Bag::new(training);
    let mut splitter = Splitter::new(training);
    let root = 0..training.order.len();
    bag.load(0, &Weighting::new(None, weights), &[]);
    let [entropy, gini] =
        [Criterion::Entropy, Criterion::Gini].map(|by| Tallies::new(training, by).of(&bag, root.clone()).impurity());
    let is_mixed = dispatch!(job.level, simd => splitter.prepare(simd, &mut bag, root.clone()));
    let features = profile.schema.features().iter().enumerate().map(|(index, feature)| {
        job.check()?;
        job.advance(1);
        let mut row =
            FeatureGain { name: feature.name.clone(), gain: 0.0, gain_ratio: 0.0, gini_index: gini, threshold: None };
        if is_mixed
            && let (choice, Some(found)) = dispatch!(job.level, simd => splitter.measure(simd, &bag, &root, index))
        {
            row.gain = found.gain;
            row.gain_ratio = found.ratio;
            row.gini_index = found.gini;
            row.threshold = threshold_at_root(&bag, &choice);
        }
        Ok(row)
    });
    Ok(Gains { entropy, gini, features: features.collect::<Result<_>>()? })
}

/// At the root every rank occurs, so a cut lies between neighbouring ones.
fn threshold_at_root(bag: &Bag, choice: &Choice) -> Option<f64> {
    let values = bag.values(choice.feature)?;
    let rank = choice.cut.rank as usize;
    let threshold =
        || if rank + 1 < values.len() { midway(values.at(rank), values.at(rank + 1)) } else { f64::INFINITY };
    matches!(choice.kind, CutKind::Values).then(threshold)
}
