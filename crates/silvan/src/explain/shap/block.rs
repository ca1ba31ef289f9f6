//! Explains up to 64 rows at once, in one pass over each tree.
//!
//! On the way down, each edge replaces its feature's factor in the path's product. On the way up, it credits that
//! feature with the change that it made to all leaves below. Later edges of the feature correct earlier ones.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Explained;
use super::quadrature::Point;
use crate::data::{Output, Table};
use crate::explain::cells::{Cells, UsedFeatures};
use crate::kernels::memory::Aligned;
use crate::kernels::shap::{Factors, Followers, LANES, Lanes, ascend, descend, going_right};
use crate::model::{Answers, Branching, Model, Rule};

/// What the path so far says of one feature.
#[derive(Clone, Copy, Default)]
struct Followed {
    /// The share of the training weight that follows it at this feature's splits.
    share: f64,
    rows: u64,
}

/// A vector for each group and point, each on a cache line of its own.
#[derive(Default)]
struct Vectors(Aligned<f64>);

impl Vectors {
    #[inline(always)]
    fn first(&mut self, count: usize) -> &mut [Lanes] {
        self.0.grown(count * LANES)[..count * LANES].as_chunks_mut().0
    }
}

/// A node on the current path, and the edge into it.
#[derive(Default)]
struct Step {
    node: usize,
    /// The children to come. A node that rows can stay at has itself as a last one, of no weight.
    branches: Range<usize>,
    going_right: u64,
    /// Among the used features.
    feature: usize,
    before: Followed,
    rows: Followers,
    weights: Vec<Factors>,
    products: Vectors,
    /// For each slot in `slots`, the products of the leaves below times their answers.
    sums: Vec<Vectors>,
    slots: Vec<usize>,
}

pub(super) struct Block<'a> {
    used: &'a UsedFeatures,
    table: &'a Table<'a>,
    rows: Range<usize>,
    groups: usize,
    cells: Cells<'a>,
    /// By used feature, slot and group.
    credits: Vec<Lanes>,
    /// The classes of an output add up to one, so the first's credit follows from the others'.
    is_implied: Vec<bool>,
    followed: Vec<Followed>,
    path: Vec<Step>,
    factors: Vec<Factors>,
    answer: Vec<(usize, f64)>,
}

impl<'a> Block<'a> {
    pub fn new(model: &'a Model, used: &'a UsedFeatures, table: &'a Table<'a>, rows: Range<usize>) -> Self {
        let groups = rows.len().div_ceil(LANES);
        let of_output = |output: &'a Output| (0..output.width()).map(|slot| slot == 0 && output.classes.is_some());
        let is_implied: Vec<bool> = match model.combiner().as_sum() {
            Some(sum) => vec![false; sum.base.len()],
            None => model.outputs().iter().flat_map(of_output).collect(),
        };
        Self {
            used,
            table,
            cells: Cells::read(model, used, table, &Vec::from_iter(rows.clone())),
            rows,
            groups,
            credits: vec![[0.0; LANES]; used.list.len() * is_implied.len() * groups],
            is_implied,
            followed: vec![Followed { share: 1.0, rows: u64::MAX }; used.list.len()],
            path: Vec::new(),
            factors: Vec::new(),
            answer: Vec::new(),
        }
    }

    #[simd]
    pub fn add_tree<S: Simd>(&mut self, simd: S, explained: &Explained<'a>, points: &[Point]) {
        let tree = explained.tree;
        self.cells.prepare(tree);
        self.path.resize_with(self.path.len().max(explained.depth + 1), Step::default);
        for step in &mut self.path[..=explained.depth] {
            step.weights.resize(points.len(), Factors::default());
            step.sums.resize_with(self.is_implied.len(), Vectors::default);
        }
        self.path[0].products.first(self.groups * points.len()).fill([1.0; LANES]);
        self.factors.resize(points.len(), Factors::default());

        let mut depth = 0;
        self.enter(simd, 0, tree.branching(0));
        loop {
            let step = &mut self.path[depth];
            let (Some(next), Some(branching)) = (step.branches.next(), tree.branching(step.node)) else {
                if depth == 0 {
                    return;
                }
                self.leave(simd, depth);
                depth -= 1;
                continue;
            };
            let child = if branching.children.contains(&next) { next } else { branching.node };
            let below = tree.branching(child).filter(|_| child != branching.node);
            self.answer.clear();
            if below.is_none() {
                self.read_answer(explained, child);
                if self.answer.is_empty() {
                    continue;
                }
            }
            self.follow(simd, explained, points, depth, &branching, child);
            depth += 1;
            self.enter(simd, depth, below);
        }
    }

    /// Values are centred, so that a target's offset costs no digits.
    #[inline(always)]
    fn read_answer(&mut self, explained: &Explained, node: usize) {
        let Explained { tree, answers, mean, first_slot, divisor, .. } = explained;
        let index = tree.answer_index(node);
        match answers {
            Answers::Values { values, .. } => {
                let centred =
                    values[index * mean.len()..].iter().zip(mean).map(|(value, mean)| (value - mean) / divisor);
                self.answer.extend((*first_slot..).zip(centred).filter(|&(slot, _)| !self.is_implied[slot]));
            }
            Answers::Classes(shares) => shares.for_each_share(shares.codes[index], |slot, share| {
                self.answer.extend((!self.is_implied[slot]).then_some((slot, share / divisor)));
            }),
        }
    }

    #[inline(always)]
    fn enter<S: Simd>(&mut self, simd: S, depth: usize, branching: Option<Branching>) {
        let step = &mut self.path[depth];
        step.slots.clear();
        step.branches = 0..0;
        let Some(Branching { node, feature, part, rule, children }) = branching else { return };
        (step.node, step.branches) = (node, children);
        match rule {
            Rule::Threshold { threshold, missing_left } => {
                step.going_right = going_right(simd, self.cells.compared_by(feature, part), threshold, missing_left);
            }
            Rule::Levels(levels) => step.branches.end += usize::from(levels.other_branch.is_none()),
        }
    }

    /// Goes down the edge from the node at `depth` to a child.
    #[inline(always)]
    fn follow<S: Simd>(
        &mut self,
        simd: S,
        explained: &Explained,
        points: &[Point],
        depth: usize,
        branching: &Branching,
        child: usize,
    ) {
        let ([parent, step, ..], feature) = (&mut self.path[depth..], branching.feature) else { return };
        let going = match branching.rule {
            Rule::Threshold { .. } if child == branching.children.start => !parent.going_right,
            Rule::Threshold { .. } => parent.going_right,
            Rule::Levels(_) => self.rows.clone().rev().fold(0, |bits, row| {
                bits << 1 | u64::from(explained.tree.child(branching, self.table.cell(row, feature)) == child)
            }),
        };
        let feature = self.used.index(feature);
        let weight = if child == branching.node { 0.0 } else { explained.weights[child] };
        let (before, share) = (self.followed[feature], weight / explained.weights[branching.node]);
        let after = Followed { share: before.share * share, rows: before.rows & going };
        for ((point, factors), weights) in points.iter().zip(&mut self.factors).zip(&mut step.weights) {
            let (absent, inverse) =
                (after.share * (1.0 - point.at), 1.0 / (before.share * (1.0 - point.at) + point.at));
            let (present, credited) = (absent + point.at, (1.0 - before.share) * inverse);
            *factors = Factors { following: present * inverse, leaving: absent * inverse };
            weights.following = point.weight * ((1.0 - after.share) / present - credited);
            weights.leaving = point.weight * (-point.inverse_rest - credited);
        }
        (step.feature, step.before, step.rows) =
            (feature, before, Followers { before: before.rows, after: after.rows });
        self.followed[feature] = after;
        let count = self.groups * points.len();
        descend(simd, parent.products.first(count), &self.factors, share, step.rows, step.products.first(count));
    }

    /// Goes up the edge into the node at `depth`, which is a leaf if there is an `answer`.
    #[inline(always)]
    fn leave<S: Simd>(&mut self, simd: S, depth: usize) {
        let [parent, step, ..] = &mut self.path[depth - 1..] else { return };
        self.followed[step.feature] = step.before;
        let is_leaf = !self.answer.is_empty();
        self.answer.extend(step.slots.iter().map(|&slot| (slot, 1.0)));
        let count = self.groups * step.weights.len();
        for (slot, scale) in self.answer.drain(..) {
            let below = if is_leaf { step.products.first(count) } else { step.sums[slot].first(count) };
            let sums = parent.sums[slot].first(count);
            let is_first = !parent.slots.contains(&slot);
            if is_first {
                parent.slots.push(slot);
            }
            let credits = &mut self.credits[(step.feature * self.is_implied.len() + slot) * self.groups..];
            ascend(simd, (below, scale), &step.weights, step.rows, (sums, is_first), credits);
        }
    }

    /// Writes the values by row, feature and slot, over zeros.
    pub fn write(&self, values: &mut [f64]) {
        let width = self.is_implied.len();
        let lanes = self.groups * LANES;
        for (&feature, credits) in self.used.list.iter().zip(self.credits.as_flattened().chunks_exact(width * lanes)) {
            for (row, values) in values.chunks_exact_mut(self.table.width() * width).enumerate() {
                let mut others = 0.0;
                for (slot, value) in values[feature * width..][..width].iter_mut().enumerate().rev() {
                    *value = credits[slot * lanes + row];
                    others += *value;
                    if self.is_implied[slot] {
                        *value = 0.0 - std::mem::take(&mut others);
                    }
                }
            }
        }
    }
}
