//! A plain float64 twin of the CART search, which checks every node of a finished tree.
//!
//! It shares with the grower only the random draws: the bag, each node's features, and the tree's orders of levels.

use crate::grow::bag::Bag;
use crate::grow::plan::Plan;
use crate::grow::training::Training;
use crate::model::{Branching, Rule, Tree};
use crate::prepare::{RankedRows, TrainingRows};
use crate::run::Job;
use crate::sample::{FeatureDraws, Purpose, mix};
use crate::{Criterion, Dataset, Run, Settings};

/// The grower scores in float32, from targets of 17 bits or more. It may miss this share of a node's cost.
const ROUNDING: f64 = 2e-5;

/// How many splits of each kind were checked.
#[derive(Debug, Default)]
pub struct Seen {
    pub in_small_nodes: usize,
    pub in_coarse_bins: usize,
    /// Those in coarse bins that sent their missing values left, and those that parted them from all values.
    pub missing_left: usize,
    pub missing_alone: usize,
}

/// Fits one target, and panics unless every node of every tree is what a brute-force search allows.
pub fn check_every_node(settings: &Settings, data: &Dataset, run: Run) -> Seen {
    let job = Job::new(run.level);
    let model = settings.fit(data, run).unwrap();
    let rows = TrainingRows::new(data, None, None).unwrap();
    let (plan, profile) = settings.plan(&rows).unwrap();
    let ranked = RankedRows::new(&rows, plan.tries, false, &job).unwrap();
    let training = Training::new(&plan, &profile, &rows, &ranked, &job);
    let weighting = settings.weighting(data).unwrap();
    let all_features = Vec::from_iter(0..data.table().width() as u32);
    let mut seen = Seen::default();
    for tree in &model.trees {
        // A bootstrap draws rows by their weights, and then only counts them.
        let mut weights = vec![0.0; data.rows()];
        match (&weighting.sampler, data.weights()) {
            (Some(sampler), _) => sampler.draw(tree.seed, |row| weights[row] += 1.0),
            (None, Some(given)) => weights.copy_from_slice(given),
            (None, None) => weights.fill(1.0),
        }
        let mut bag = Bag::new(&training);
        bag.load(tree.seed, &weighting, &all_features);
        let features = (0..all_features.len()).map(|feature| Feature::new(&bag, feature, &weights)).collect();
        Twin { plan: &plan, data: &rows.data, tree, weights, features }.check_tree(&mut seen);
    }
    seen
}

/// One column, by row.
struct Feature {
    /// What thresholds are compared with: a value, or a level's position. NaN is a missing value.
    values: Vec<f64>,
    ranks: Vec<usize>,
    missing_rank: usize,
}

impl Feature {
    /// Numbers are ranked among all rows, and levels among those that the tree drew.
    fn new(bag: &Bag, feature: usize, weights: &[f64]) -> Self {
        let levels = bag.training.levels(feature);
        let value = |row: usize| match bag.training.table.cell(row, feature) {
            code if levels.is_some() && !code.is_nan() => {
                bag.orders[feature].as_ref().unwrap().order.position(code as u32).into()
            }
            value => value,
        };
        let values: Vec<f64> = (0..weights.len()).map(value).collect();
        let ranked = values.iter().zip(weights).filter(|&(_, &weight)| levels.is_none() || weight > 0.0);
        let mut distinct: Vec<f64> = ranked.map(|(&value, _)| value).filter(|value| !value.is_nan()).collect();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let missing_rank = levels.unwrap_or(distinct.len());
        let rank = |value: &f64| if value.is_nan() { missing_rank } else { distinct.partition_point(|x| x < value) };
        Self { ranks: values.iter().map(rank).collect(), values, missing_rank }
    }

    fn varies(&self, rows: &[usize]) -> bool {
        rows.iter().any(|&row| self.ranks[row] != self.ranks[rows[0]])
    }

    /// The rows that have a value, by rising value, and the others.
    fn sorted(&self, rows: &[usize]) -> (Vec<usize>, Vec<usize>) {
        let (mut present, missing): (Vec<_>, Vec<_>) = rows.iter().partition(|&&row| !self.values[row].is_nan());
        present.sort_by_key(|&row| self.ranks[row]);
        (present, missing)
    }

    /// The number of bins, where they are fewer than the ranks that a node spans.
    fn coarse_bins(&self, rows: &[usize], max_bins: Option<usize>) -> Option<usize> {
        let ranks = || rows.iter().map(|&row| self.ranks[row]);
        let bins = rows.len().next_power_of_two().max(64).min(max_bins?);
        (rows.len() > 32 && ranks().max()? - ranks().min()? >= bins).then_some(bins)
    }
}

/// The bin of a rank from `low` to `high`. Bins are equal, except that from 200 on, another begins wherever the
/// distance to either end passes a power of two, or one and a half times that.
fn bin_of(rank: usize, [low, high]: [usize; 2], bins: usize) -> usize {
    let half_octaves = |distance: usize| {
        let octave = (distance + 1).ilog2();
        if bins < 200 { 0 } else { 2 * octave as usize + usize::from(2 * (distance + 1) >= 3 << octave) }
    };
    let at_each_end = half_octaves(high - low);
    let scale = ((bins - 2 * at_each_end) as f32 - 0.5) / (high - low).max(1) as f32;
    ((rank - low) as f32 * scale) as usize + half_octaves(rank - low) + at_each_end - half_octaves(high - rank)
}

/// A way to split a node.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Cut {
    feature: usize,
    /// So many of the rows that have a value go left.
    values_left: usize,
    /// False where no value is missing.
    missing_left: bool,
}

/// The weight of some rows, and that of each class or the weighted sum of the values.
#[derive(Clone)]
struct Sums {
    weight: f64,
    slots: Vec<f64>,
}

struct Twin<'a> {
    plan: &'a Plan,
    data: &'a Dataset<'a>,
    tree: &'a Tree,
    /// By row; zero if it was not drawn.
    weights: Vec<f64>,
    features: Vec<Feature>,
}

impl Twin<'_> {
    fn check_tree(&self, seen: &mut Seen) {
        let drawn = Vec::from_iter((0..self.weights.len()).filter(|&row| self.weights[row] > 0.0));
        let mut pending = vec![(0, Purpose::Root.key(self.tree.seed), drawn)];
        while let Some((node, key, rows)) = pending.pop() {
            let cuts = self.allowed_cuts(&rows, key);
            let Some(branching) = self.tree.branching(node) else {
                assert!(cuts.is_empty(), "node {node} of {} rows is a leaf, but has {:?}", rows.len(), cuts[0]);
                self.check_leaf(node, &rows);
                continue;
            };
            let child = |row: usize| self.tree.child(&branching, self.data.table().cell(row, branching.feature));
            let (left, right): (Vec<_>, Vec<_>) = rows.iter().partition(|&&row| child(row) == branching.children.start);
            let cut = self.check_rule(&branching, &left, &right);
            let Some(&(_, gain)) = cuts.iter().find(|allowed| allowed.0 == cut) else {
                panic!("node {node} of {} rows may not take {cut:?}", rows.len());
            };
            let best = cuts.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
            let is_best = gain >= best.1 - ROUNDING * self.cost(&rows);
            assert!(is_best, "node {node} of {} rows gains {gain} by {cut:?}, but could have {best:?}", rows.len());

            let feature = &self.features[cut.feature];
            let is_coarse = feature.coarse_bins(&rows, self.plan.max_bins).is_some();
            seen.in_small_nodes += usize::from(rows.len() <= 32);
            seen.in_coarse_bins += usize::from(is_coarse);
            seen.missing_left += usize::from(is_coarse && cut.missing_left);
            seen.missing_alone += usize::from(is_coarse && right.iter().all(|&row| feature.values[row].is_nan()));
            for (side, rows) in [left, right].into_iter().enumerate() {
                pending.push((branching.children.start + side, mix(key, side as u64), rows));
            }
        }
    }

    /// Every cut that a node may take, with its gain. It draws its number of features, and on until one varies.
    fn allowed_cuts(&self, rows: &[usize], key: u64) -> Vec<(Cut, f64)> {
        let mut cuts = Vec::new();
        if rows.len() < self.plan.min_split || rows.iter().all(|&row| self.target(row) == self.target(rows[0])) {
            return cuts;
        }
        let mut draws = FeatureDraws::new((0..self.features.len() as u32).collect());
        draws.restart(key);
        let mut any_varies = false;
        for drawn in 0..self.features.len() {
            if drawn >= self.plan.tries && any_varies {
                break;
            }
            let feature = draws.draw();
            if self.features[feature].varies(rows) {
                any_varies = true;
                self.list_cuts(feature, rows, &mut cuts);
            }
        }
        cuts
    }

    fn list_cuts(&self, feature: usize, rows: &[usize], cuts: &mut Vec<(Cut, f64)>) {
        let column = &self.features[feature];
        let (present, missing) = column.sorted(rows);
        let rank = |index: usize| present.get(index).map_or(column.missing_rank, |&row| column.ranks[row]);
        let bins = column.coarse_bins(rows, self.plan.max_bins);
        let bin = |index| bins.map_or(rank(index), |bins| bin_of(rank(index), [0, present.len() - 1].map(rank), bins));
        let origin = self.origin(rows);
        let whole = self.sums(rows, origin);
        for missing_left in [false, true].into_iter().take(if missing.is_empty() { 1 } else { 2 }) {
            let also_left = if missing_left { &missing[..] } else { &[] };
            let mut left = self.sums(also_left, origin);
            for (&row, values_left) in present.iter().zip(1..) {
                self.add(&mut left, row, origin);
                let left_rows = values_left + also_left.len();
                let is_border = values_left == present.len() || bin(values_left - 1) != bin(values_left);
                if is_border && left_rows.min(rows.len() - left_rows) >= self.plan.min_leaf {
                    let slots = whole.slots.iter().zip(&left.slots).map(|(whole, left)| whole - left).collect();
                    let right = Sums { weight: whole.weight - left.weight, slots };
                    let gain = self.purity(&left) + self.purity(&right) - self.purity(&whole);
                    cuts.push((Cut { feature, values_left, missing_left }, gain));
                }
            }
        }
    }

    /// Checks the threshold and the way of missing values, and returns the cut that they make.
    fn check_rule(&self, branching: &Branching, left: &[usize], right: &[usize]) -> Cut {
        let Branching { node, feature, rule: Rule::Threshold { threshold, missing_left }, .. } = *branching else {
            panic!("the twin knows only thresholds");
        };
        let column = &self.features[feature];
        let [(lower, left_missing), (higher, right_missing)] = [left, right].map(|side| column.sorted(side));
        let below = column.values[*lower.last().expect("a value goes left")];
        match higher.first().map(|&row| column.values[row]) {
            None => assert_eq!(threshold, f64::INFINITY, "node {node}"),
            Some(above) => {
                let float32_step = above.abs().max(below.abs()) * f64::from(f32::EPSILON);
                let slack = if below as f32 == above as f32 { 0.0 } else { float32_step };
                let is_midway = (threshold - below.midpoint(above)).abs() <= (above - below) / 15.0 + slack;
                assert!(is_midway, "node {node} cuts at {threshold} between {below} and {above}");
            }
        }
        if left_missing.is_empty() && right_missing.is_empty() {
            let [left, right] = [left, right].map(|side| self.sums(side, 0.0).weight);
            assert_eq!(missing_left, left > right, "missing values do not follow the heavier child of node {node}");
        }
        Cut { feature, values_left: lower.len(), missing_left: !left_missing.is_empty() }
    }

    fn check_leaf(&self, node: usize, rows: &[usize]) {
        let leaves = &self.tree.leaves;
        let leaf = self.tree.leaf_index(node);
        let Sums { weight, slots } = self.sums(rows, 0.0);
        let mut answer = vec![0.0; slots.len()];
        leaves.answers.add(leaves.answers.code(leaf), &mut answer);
        let is_close = |found: f64, plain: f64| (found - plain).abs() <= 1e-12 * plain.abs().max(1.0);
        assert_eq!(leaves.rows[leaf] as usize, rows.len(), "the rows of node {node}");
        assert!(is_close(leaves.weights[leaf], weight), "node {node} weighs {}, not {weight}", leaves.weights[leaf]);
        let is_mean = answer.iter().zip(&slots).all(|(&found, sum)| is_close(found, sum / weight));
        assert!(is_mean, "node {node} answers {answer:?} for the sums {slots:?} of weight {weight}");
    }

    /// A row's slot, and what it puts there.
    fn target(&self, row: usize) -> (usize, f64) {
        let target = &self.data.targets()[0];
        target.as_classes().map_or_else(|| (0, target.as_values().unwrap()[row]), |all| (all[row] as usize, 1.0))
    }

    /// Values are measured from one of the node's own, so that float64 keeps their differences.
    fn origin(&self, rows: &[usize]) -> f64 {
        self.data.targets()[0].as_values().map_or(0.0, |values| values[rows[0]])
    }

    fn add(&self, sums: &mut Sums, row: usize, origin: f64) {
        let (slot, value) = self.target(row);
        sums.weight += self.weights[row];
        sums.slots[slot] += self.weights[row] * (value - origin);
    }

    fn sums(&self, rows: &[usize], origin: f64) -> Sums {
        let mut sums = Sums { weight: 0.0, slots: vec![0.0; self.data.targets()[0].output().width()] };
        rows.iter().for_each(|&row| self.add(&mut sums, row, origin));
        sums
    }

    /// What a split raises by its gain: `Σ s·ln(s / W)` for entropy, and `Σ s² / W` for Gini and squared error.
    fn purity(&self, Sums { weight, slots }: &Sums) -> f64 {
        match self.plan.criterion {
            Criterion::Entropy => slots.iter().filter(|&&sum| sum > 0.0).map(|sum| sum * libm::log(sum / weight)).sum(),
            _ => slots.iter().map(|sum| sum * sum / weight).sum(),
        }
    }

    /// The gain of giving each row a leaf.
    fn cost(&self, rows: &[usize]) -> f64 {
        let purity = |part: &[usize]| self.purity(&self.sums(part, self.origin(rows)));
        rows.chunks(1).map(purity).sum::<f64>() - purity(rows)
    }
}
