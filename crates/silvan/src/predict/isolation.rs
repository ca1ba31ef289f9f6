//! The scores of an isolation forest, its path lengths, and the features that shorten them.

use fearless_simd::dispatch;

use crate::data::Table;
use crate::memory::ensure_room;
use crate::model::{Isolation, Model, Tree, node_values, sum_up};
use crate::{Result, Run};

/// How much one feature raises a row's score in an isolation forest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OutlierReason {
    /// The feature's index.
    pub feature: usize,
    /// Its part of the row's score, less the score of the trees' mean path length.
    pub effect: f64,
}

/// What the splits above each leaf of a tree change in the path length that a row can expect.
struct Changes {
    /// Where each leaf's changes begin, and where the last one's end.
    starts: Vec<usize>,
    /// A feature's place among those that any tree splits by, and the change by all its splits.
    changes: Vec<(u32, f32)>,
    mean_path_length: f64,
}

impl Model {
    /// Each row's mean path length in an isolation forest, which is what [`Model::shap_values`] add up to. The shorter
    /// it is, the higher the score that [`Model::predict`] gives.
    pub fn path_lengths(&self, table: &Table, run: Run) -> Result<Vec<f64>> {
        self.require_isolation()?;
        self.map_path_lengths(&self.schema().align(table)?, run, |_| {})
    }

    /// The scores of the rows of an aligned table.
    pub(super) fn predict_isolation(&self, isolation: &Isolation, table: &Table, run: Run) -> Result<Vec<f64>> {
        let level = run.level;
        self.map_path_lengths(table, run, |values| dispatch!(level, _ => isolation.turn_into_scores(values)))
    }

    fn map_path_lengths(&self, table: &Table, run: Run, finish: impl Fn(&mut [f64]) + Sync) -> Result<Vec<f64>> {
        let trees = self.trees.len() as f64;
        self.map_totals(table, &[0.0], 1, run, |_, totals, means| {
            means.iter_mut().zip(totals).for_each(|(mean, total)| *mean = total / trees);
            finish(means);
        })
    }

    /// For each row, `count` places for the features that most raise its score in an isolation forest, from the
    /// strongest down. Places stay empty where fewer features raise it.
    ///
    /// Each split on a row's paths credits its feature with the change in the path length that the row can expect
    /// (Saabas's method). That takes a small share of the time of [`Model::shap_values`].
    pub fn outlier_reasons(&self, table: &Table, count: usize, run: Run) -> Result<Vec<Option<OutlierReason>>> {
        let isolation = self.require_isolation()?;
        let table = self.schema().align(table)?;
        if count == 0 {
            return Ok(Vec::new());
        }
        let depth = self.trees().map(Tree::depth).max().unwrap_or(0);
        ensure_room(self.layout.nodes, (depth + 2) * size_of::<f64>())?;
        let mut used = Vec::from_iter(self.trees().flat_map(|tree| &tree.splits).map(|split| split.feature()));
        used.sort_unstable();
        used.dedup();
        let trees = Vec::from_iter(self.trees().map(|tree| Changes::of(tree, &used)));
        let expected = trees.iter().map(|tree| tree.mean_path_length).sum::<f64>() / trees.len() as f64;
        self.for_each_task(&table, None, count, run, |task, reasons| {
            let mut sums = vec![0.0; used.len()];
            task.for_each_row_of_codes(|row, leaves| {
                sums.fill(0.0);
                for (tree, &leaf) in trees.iter().zip(leaves) {
                    let changes = &tree.changes[tree.starts[leaf as usize]..tree.starts[leaf as usize + 1]];
                    changes.iter().for_each(|&(place, change)| sums[place as usize] += change);
                }
                let change = f64::from(sums.iter().sum::<f32>()) / trees.len() as f64;
                let slope = slope_of_score(isolation, expected, change) / trees.len() as f64;
                let effects = used.iter().zip(&sums).map(|(&feature, &sum)| (feature, slope * f64::from(sum)));
                keep_strongest(effects, &mut reasons[(row - task.rows.start) * count..][..count]);
                Ok(())
            })
        })
    }
}

/// The mean change of the score for each split, from one path length to that plus `change`.
fn slope_of_score(isolation: &Isolation, from: f64, change: f64) -> f64 {
    const SHORTEST_STEP: f64 = 1e-6;
    let step = if change.abs() < SHORTEST_STEP { SHORTEST_STEP } else { change };
    (isolation.score(from + step) - isolation.score(from)) / step
}

/// Fills the empty `places` with the greatest positive effects. A tie goes to the earlier feature.
fn keep_strongest(effects: impl Iterator<Item = (usize, f64)>, places: &mut [Option<OutlierReason>]) {
    for (feature, effect) in effects {
        let is_weaker = |place: &Option<OutlierReason>| place.map_or(0.0, |reason| reason.effect) < effect;
        if let Some(place) = places.iter().position(is_weaker) {
            places[place..].rotate_right(1);
            places[place] = Some(OutlierReason { feature, effect });
        }
    }
}

impl Changes {
    fn of(tree: &Tree, used: &[usize]) -> Self {
        let means = node_values(tree, 1, &sum_up(tree, &tree.leaves.weights));
        let mut by_node = vec![Vec::<(u32, f32)>::new(); tree.nodes()];
        for branching in (0..tree.nodes()).filter_map(|node| tree.branching(node)) {
            let above = std::mem::take(&mut by_node[branching.node]);
            let place = used.partition_point(|&feature| feature < branching.feature) as u32;
            for child in branching.children {
                let change = (means[child] - means[branching.node]) as f32;
                by_node[child].clone_from(&above);
                match by_node[child].iter_mut().find(|earlier| earlier.0 == place) {
                    Some(earlier) => earlier.1 += change,
                    None => by_node[child].push((place, change)),
                }
            }
        }
        let mut starts = vec![0];
        let mut changes = Vec::new();
        for leaf in (0..tree.nodes()).filter(|&node| tree.children(node).is_empty()) {
            changes.extend(&by_node[leaf]);
            starts.push(changes.len());
        }
        Self { starts, changes, mean_path_length: means[0] }
    }
}
