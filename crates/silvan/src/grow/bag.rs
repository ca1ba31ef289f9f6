//! One tree's view of the training set: its rows, their weights, and its own orders of levels.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::orders::{LevelSums, TreeOrder};
use super::search::log_rank_labels;
use super::training::Training;
use super::weights::{Factors, Weighting, balancing_factors};
use crate::data::{Floats, Strided};
use crate::kernels::cohort::{Cohort, CohortRows};
use crate::kernels::memory::zeros;
use crate::kernels::rows::{Ids, Rows};
use crate::kernels::vector::{PADDING, lanes, look_up};
use crate::model::LevelOrder;
use crate::prepare::labels::quantize;
use crate::sample::{Purpose, mix};

pub(super) struct Bag<'t> {
    pub training: &'t Training<'t>,
    pub rows: Rows,
    pub total_weight: f64,
    /// The order of each categorical feature's levels. Empty if no feature has one.
    pub orders: Vec<Option<TreeOrder>>,
    /// Orders that the next tree takes instead of choosing its own, rising by feature.
    pub given_orders: Vec<(u32, LevelOrder)>,
    /// Each row's count, by id.
    draws: Vec<i32>,
    /// By id; empty where the rows' counts are their weights.
    real_weights: Vec<f64>,
}

impl<'t> Bag<'t> {
    pub fn new(training: &'t Training<'t>) -> Self {
        let rows = Rows::new(training.order.len(), training.ranks.carried().len(), training.ranks.is_sparse());
        Self {
            training,
            rows,
            total_weight: 0.0,
            orders: Vec::new(),
            given_orders: Vec::new(),
            draws: zeros(training.order.len()),
            real_weights: Vec::new(),
        }
    }

    /// Becomes the bag of the tree with this seed and these features.
    pub fn load(&mut self, seed: u64, weighting: &Weighting, features: &[u32]) {
        let Training { order, labels, plan, job, ranks, .. } = self.training;
        self.draws.fill(weighting.sampler.is_none().into());
        if let Some(sampler) = &weighting.sampler {
            let draws = &mut self.draws[..];
            sampler.draw(seed, |row| draws[row] += 1);
        }
        self.real_weights.clear();
        match &weighting.factors {
            Factors::Ones => {}
            Factors::Whole(factors) => self.draws.iter_mut().zip(factors).for_each(|(count, factor)| *count *= factor),
            Factors::Real(weights) => {
                self.real_weights
                    .extend(weights.iter().zip(&self.draws).map(|(weight, &count)| weight * f64::from(count)));
            }
        }
        dispatch!(job.level, simd => self.rows.fill(simd, order, labels, ranks.carried(), &self.draws));
        if plan.balance_bags {
            self.balance();
        }
        self.total_weight = self.weight(0..self.rows.len());
        if !plan.subsets {
            self.order_levels(Purpose::Levels.key(seed), features);
        }
    }

    /// Copies all of another bag but its rows.
    pub fn copy_from(&mut self, other: &Bag) {
        self.total_weight = other.total_weight;
        self.orders = other.orders.clone();
        self.real_weights.clone_from(&other.real_weights);
    }

    /// Gives all classes the same total weight within this bag.
    fn balance(&mut self) {
        if self.real_weights.is_empty() {
            self.real_weights.extend(self.draws.iter().map(|&count| f64::from(count)));
        }
        for (truth, output) in self.training.truths.iter().zip(&self.training.profile.outputs) {
            let classes = truth.classes().unwrap_or_default();
            let drawn = classes.iter().zip(&self.draws).map(|(&class, &count)| (class, count.into()));
            let factors = balancing_factors(drawn, output.width());
            self.real_weights.iter_mut().zip(classes).for_each(|(weight, &class)| *weight *= factors[class as usize]);
        }
    }

    fn order_levels(&mut self, key: u64, features: &[u32]) {
        self.orders.clear();
        let training = self.training;
        let len = self.rows.len();
        let mut codes = Vec::new();
        let mut sums = LevelSums::default();
        let mut excesses = None;
        for feature in features.iter().map(|&feature| feature as usize) {
            let Some(levels) = training.levels(feature) else { continue };
            codes.resize(len + PADDING, 0);
            dispatch!(training.job.level, simd => {
                training.ranks.gather(simd, &[feature], &self.rows, 0..len, &mut codes, len + PADDING);
            });
            let labels = match training.profile.survival {
                Some(_) => excesses.get_or_insert_with(|| log_rank_labels(self)),
                None => &self.rows.labels()[..len],
            };
            let key = mix(key, feature as u64);
            let order = match self.given_orders.binary_search_by_key(&feature, |given| given.0 as usize) {
                Ok(index) => TreeOrder::given(self.given_orders[index].1.clone(), &codes[..len], levels),
                Err(_) => sums.order(&codes[..len], levels, labels, training.is_classification(), key),
            };
            self.orders.resize_with(training.ranks.missing.len(), || None);
            self.orders[feature] = Some(order);
        }
    }

    /// Writes the ranks of a node's rows to the start of `out`, which has padding.
    #[inline(always)]
    pub fn gather<S: Simd>(&self, simd: S, feature: usize, node: Range<usize>, out: &mut [i32]) {
        let segment_len = out.len();
        self.gather_batch(simd, &[feature], node, out, segment_len);
    }

    /// The same for several features, each into its own segment of `out`.
    #[inline(always)]
    pub fn gather_batch<S: Simd>(
        &self,
        simd: S,
        features: &[usize],
        node: Range<usize>,
        out: &mut [i32],
        segment_len: usize,
    ) {
        self.training.ranks.gather(simd, features, &self.rows, node.clone(), out, segment_len);
        for (segment, &feature) in features.iter().enumerate().filter(|_| !self.orders.is_empty()) {
            if let Some(order) = &self.orders[feature] {
                order.rank_codes(&mut out[segment * segment_len..], node.len());
            }
        }
    }

    /// Reads one feature for each node of a cohort.
    #[inline(always)]
    pub fn gather_cohort<S: Simd>(&self, features: S::i32s, cohort: &Cohort<S>, ids: &Ids<S>, out: &mut CohortRows<S>) {
        self.training.ranks.gather_cohort(features, &self.rows, ids, cohort, out);
        for lane in (0..lanes::<S>()).filter(|_| !self.orders.is_empty()) {
            if let Some(order) = &self.orders[features[lane] as usize] {
                out[..cohort.longest()].iter_mut().for_each(|codes| codes[lane] = order.rank(codes[lane]));
            }
        }
    }

    /// The rank of a missing value, which is above all others.
    #[inline(always)]
    pub fn missing(&self, feature: usize) -> i32 {
        self.training.ranks.missing[feature]
    }

    /// The same for a feature in each lane.
    #[inline(always)]
    pub fn missing_in_cohort<S: Simd>(&self, features: S::i32s) -> S::i32s {
        look_up::<S>(&self.training.ranks.missing, features)
    }

    /// What thresholds are compared with, by rank, if that is listed.
    #[inline(always)]
    pub fn values(&self, feature: usize) -> Option<&Floats<'static>> {
        match self.orders.get(feature) {
            Some(Some(order)) => Some(&order.positions),
            _ => self.training.ranks.values(feature),
        }
    }

    /// Whether the feature has no list of values, so that the two beside a cut must be noted by their rows' ids.
    #[inline(always)]
    pub fn is_unlisted(&self, feature: usize) -> bool {
        !self.training.ranks.lists_all && self.training.ranks.values(feature).is_none()
    }

    /// A feature's values: by rank, or by id where it is unlisted.
    #[inline(always)]
    pub fn strided_values(&self, feature: usize) -> Option<Strided<'_>> {
        self.values(feature).map(Strided::whole).or_else(|| self.training.numbers(feature))
    }

    /// The weights by id, where the rows' counts do not tell them.
    #[inline(always)]
    pub fn real_weights(&self) -> Option<&[f64]> {
        Some(&self.real_weights[..]).filter(|weights| !weights.is_empty())
    }

    #[inline]
    pub fn weight_at(&self, place: usize) -> f64 {
        match self.real_weights() {
            Some(weights) => weights[self.rows.ids()[place] as usize],
            None => self.rows.counts()[place].into(),
        }
    }

    pub fn weight(&self, node: Range<usize>) -> f64 {
        match self.real_weights() {
            Some(weights) => {
                // Four sums do not wait for each other, and their order is still fixed.
                let (groups, rest) = self.rows.ids()[node].as_chunks::<4>();
                let weight = |id: i32| weights[id as usize];
                let sums = groups
                    .iter()
                    .fold([0.0; 4], |sums, ids| std::array::from_fn(|lane| sums[lane] + weight(ids[lane])));
                sums.into_iter().chain(rest.iter().map(|&id| weight(id))).sum()
            }
            None => self.rows.counts()[node].iter().sum::<i32>().into(),
        }
    }

    /// The least weight of a leaf, lowered a little so that rounding fails no leaf that has just that weight.
    pub fn least_leaf_weight(&self) -> f64 {
        self.training.plan.min_leaf_weight * self.total_weight * (1.0 - 1e-12)
    }

    /// The rows of each class in a node that is still grouped by class.
    #[inline(always)]
    pub fn class_runs(&self, node: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let labels = &self.rows.labels()[..node.end];
        let mut start = node.start;
        std::iter::from_fn(move || {
            let class = *labels.get(start)?;
            let run = start..start + labels[start..].partition_point(|&label| label == class);
            start = run.end;
            Some(run)
        })
    }

    /// Spreads a regression node's labels over the whole fixed-point range again, since a deep node's targets lie close
    /// together. Returns the greatest label, which is zero if all targets are equal.
    #[inline(never)]
    pub fn renew_labels(&mut self, node: Range<usize>) -> i32 {
        let (ids, labels) = self.rows.ids_and_labels_mut(node);
        self.training.truths[0].values().map_or(0, |targets| quantize(targets, ids, labels))
    }
}
