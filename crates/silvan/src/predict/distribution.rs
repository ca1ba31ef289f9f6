//! The distribution of a regression's target for each row: the training targets in the leaves that it reaches.
//!
//! A few targets are simply sorted. Large leaves are sorted once, and a row then searches them for the *window* of
//! targets that a question is about, so that its cost grows only with the logarithm of their size.

use std::borrow::Cow;

use rayon::prelude::*;

use super::Skips;
use crate::data::Table;
use crate::memory::ensure_room;
use crate::model::{Answers, FEWEST_SORTED, LeafTargets, Model, SortedTargets, compare_targets};
use crate::{Error, Result, Run};

/// Up to this many targets in a row, or as many for each tree and question as a small leaf has, a sort beats searching.
const ALWAYS_SORTED: usize = 512;
/// A window holds so many targets on each side, which covers any target's neighbours and rounding in the sums.
const WINDOW_REACH: usize = 3;

#[derive(Default)]
pub(crate) struct Distribution<'m> {
    /// The targets that were sorted for this row. Each tree's weights add up to one.
    own: SortedTargets,
    /// The leaves that are searched instead.
    large: Vec<&'m SortedTargets>,
    /// The number of trees, which out of bag may be zero.
    pub trees: f64,
    /// The mean weight of a row in those trees' leaves. Rows of a leaf whose targets all agree count as one.
    pub row_weight: f64,
    /// The model's prediction.
    pub mean: f64,
}

/// Some neighbouring targets of a distribution, rising, and the weight of those below and above them.
pub(crate) struct Window<'d> {
    pub below: f64,
    pub targets: Cow<'d, [(f64, f64)]>,
    pub above: f64,
}

impl Distribution<'_> {
    /// Whether every window holds all targets.
    pub fn is_sorted(&self) -> bool {
        self.large.is_empty()
    }

    /// The mean distance from the prediction.
    pub fn deviation(&self) -> f64 {
        if self.is_sorted() {
            return self
                .own
                .targets
                .iter()
                .map(|(value, weight)| (value - self.mean).abs() * (weight / self.trees))
                .sum();
        }
        self.lists().map(|list| list.deviation_from(self.mean) / self.trees).sum()
    }

    /// Around the last target that `is_before` holds for, which it does for all lower ones.
    pub fn window_at_value(&self, is_before: impl Fn(f64) -> bool) -> Window<'_> {
        self.window(|| self.lists().map(|list| list.targets.partition_point(|target| is_before(target.0))).collect())
    }

    /// Around the first target with at least `weight` at or below it.
    pub fn window_at_weight(&self, weight: f64) -> Window<'_> {
        self.window(|| self.select(weight))
    }

    fn lists(&self) -> impl Iterator<Item = &SortedTargets> {
        self.large.iter().copied().chain([&self.own])
    }

    /// Quickselect over all lists at once. It returns how many of each one's targets come before the wanted one.
    fn select(&self, weight: f64) -> Vec<usize> {
        let lists: Vec<_> = self.lists().collect();
        let mut undecided: Vec<_> = lists.iter().map(|list| 0..list.targets.len()).collect();
        let mut cuts = vec![0; lists.len()];
        loop {
            // The pivot is the middle of the longest range.
            let longest = (0..lists.len()).max_by_key(|&list| undecided[list].len()).unwrap_or(0);
            if undecided[longest].is_empty() {
                return undecided.into_iter().map(|range| range.start).collect();
            }
            let middle = undecided[longest].start.midpoint(undecided[longest].end);
            let pivot = &lists[longest].targets[middle];
            for (index, (cut, range)) in cuts.iter_mut().zip(&undecided).enumerate() {
                let is_before = |target: &_| compare_targets(target, pivot).then(index.cmp(&longest)).is_lt();
                *cut = range.start + lists[index].targets[range.clone()].partition_point(is_before);
            }
            cuts[longest] = middle + 1;
            let through_pivot: f64 = lists.iter().zip(&cuts).map(|(list, &cut)| list.weight_before(cut)).sum();
            if through_pivot < weight {
                undecided.iter_mut().zip(&cuts).for_each(|(range, &cut)| range.start = cut);
            } else {
                cuts[longest] = middle;
                undecided.iter_mut().zip(&cuts).for_each(|(range, &cut)| range.end = cut);
            }
        }
    }

    /// Around the place where `cuts` divides each list.
    fn window(&self, cuts: impl FnOnce() -> Vec<usize>) -> Window<'_> {
        if self.is_sorted() {
            return Window { below: 0.0, targets: Cow::Borrowed(&self.own.targets), above: 0.0 };
        }
        let (mut below, mut above) = (0.0, 0.0);
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for (list, cut) in self.lists().zip(cuts()) {
            below += list.weight_before(cut);
            above += list.weight_from(cut);
            before.extend(&list.targets[cut.saturating_sub(WINDOW_REACH)..cut]);
            after.extend(list.targets[cut..].iter().take(WINDOW_REACH));
        }
        below -= keep_nearest(&mut before, |a, b| compare_targets(b, a));
        above -= keep_nearest(&mut after, compare_targets);
        before.reverse();
        Window { below: below.max(0.0), targets: [before, after].concat().into(), above: above.max(0.0) }
    }
}

/// Keeps the first few targets by this order, sorted, and returns their weight.
fn keep_nearest(targets: &mut Vec<(f64, f64)>, order: impl Fn(&(f64, f64), &(f64, f64)) -> std::cmp::Ordering) -> f64 {
    if targets.len() > WINDOW_REACH {
        targets.select_nth_unstable_by(WINDOW_REACH, &order);
        targets.truncate(WINDOW_REACH);
    }
    targets.sort_unstable_by(order);
    targets.iter().map(|target| target.1).sum()
}

/// What a distribution reads of one tree.
struct TreeTargets<'m> {
    /// What each leaf gives to the prediction, and what it holds before tuning.
    answers: &'m [f64],
    unscaled: &'m Answers,
    rows: &'m [u32],
    targets: &'m LeafTargets,
    sorted: &'m [(u32, SortedTargets)],
}

impl<'m> Distribution<'m> {
    /// Becomes that of a row which ends in these leaves.
    fn gather<'t>(&mut self, leaves: impl Iterator<Item = (&'t TreeTargets<'m>, u32)> + Clone, most_sorted: usize)
    where
        'm: 't,
    {
        let count: usize = leaves.clone().map(|(tree, leaf)| tree.targets.of(leaf as usize).len()).sum();
        self.own.targets.clear();
        self.large.clear();
        (self.trees, self.row_weight, self.mean) = (0.0, 0.0, 0.0);
        for (tree, leaf) in leaves {
            let answer = tree.answers[leaf as usize];
            let sorted = if count > most_sorted { tree.sorted } else { &[] };
            match sorted.binary_search_by_key(&leaf, |large| large.0) {
                Ok(index) => self.large.push(&sorted[index].1),
                Err(_) => tree.targets.add_shares(leaf as usize, tree.unscaled.get(leaf, 0, 1), &mut self.own.targets),
            }
            let is_pure = tree.targets.of(leaf as usize).is_empty();
            self.row_weight += if is_pure { 1.0 } else { 1.0 / f64::from(tree.rows[leaf as usize]) };
            self.trees += 1.0;
            self.mean += answer;
        }
        self.mean /= self.trees;
        self.row_weight /= self.trees;
        self.own.targets.sort_unstable_by(compare_targets);
        if !self.is_sorted() {
            self.own.add_up();
        }
    }
}

impl Model {
    /// Whether the trees keep the targets of their leaves, which a forest's quantiles and intervals need.
    pub(crate) fn keeps_targets(&self) -> bool {
        self.trees().all(|tree| tree.leaves.targets.is_some())
    }

    /// Has `describe` write `width` numbers for each row of an aligned table, each from about one window.
    pub(crate) fn describe_distributions(
        &self,
        table: &Table,
        skips: Option<&Skips>,
        width: usize,
        run: Run,
        describe: impl Fn(usize, &Distribution, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let trees = self.tree_targets(run)?;
        let most_sorted = ALWAYS_SORTED.max(FEWEST_SORTED * trees.len() * width);
        self.for_each_task(table, skips, width, run, |task, results| {
            let mut found = Distribution::default();
            task.for_each_row_of_codes(|row, codes| {
                let voters = (0..trees.len()).filter(|&tree| !task.skips(tree, row));
                found.gather(voters.map(|tree| (&trees[tree], codes[tree])), most_sorted);
                describe(row, &found, &mut results[(row - task.rows.start) * width..][..width]);
                Ok(())
            })
        })
    }

    /// The first call sorts the large leaves.
    fn tree_targets(&self, run: Run) -> Result<Vec<TreeTargets<'_>>> {
        let targets: Option<Vec<_>> = self.trees().map(|tree| tree.leaves.targets.as_ref()).collect();
        let targets = targets.ok_or_else(|| Error::Incompatible("the model was fitted without quantiles".into()))?;
        let serving = &self.layout.trees;
        let sorted = |tree: usize| {
            let sort = || SortedTargets::of_large_leaves(targets[tree], self.trees[tree].leaves());
            serving[tree].sorted_targets.get_or_init(sort)
        };
        if serving.iter().any(|tree| tree.sorted_targets.get().is_none()) {
            ensure_room(targets.iter().map(|targets| targets.count()).sum(), 32)?;
            run.execute(0, |job| {
                (0..targets.len()).into_par_iter().try_for_each(|tree| job.check().map(|()| _ = sorted(tree)))
            })?;
        }
        let of_tree = |tree: usize| TreeTargets {
            answers: serving[tree].answer_rows(&self.trees[tree]),
            unscaled: &self.trees[tree].leaves.answers,
            rows: &self.trees[tree].leaves.rows,
            targets: targets[tree],
            sorted: sorted(tree),
        };
        Ok((0..targets.len()).map(of_tree).collect())
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// Calls `compare` with each row's distribution, as it is searched and as it is sorted.
    pub(crate) fn for_each_twin(model: &Model, table: &Table, compare: impl Fn(&Distribution, &Distribution)) {
        let trees = model.tree_targets(Run::new()).unwrap();
        let (mut searched, mut sorted) = (Distribution::default(), Distribution::default());
        for nodes in model.leaves(table, Run::new()).unwrap().chunks(trees.len()) {
            let leaf = |tree: usize| (&trees[tree], model.trees[tree].leaf_index(nodes[tree] as usize) as u32);
            searched.gather((0..trees.len()).map(leaf), 0);
            sorted.gather((0..trees.len()).map(leaf), usize::MAX);
            compare(&searched, &sorted);
        }
    }
}
