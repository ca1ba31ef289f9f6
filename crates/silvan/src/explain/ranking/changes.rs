//! How the scores of a sum change when a row borrows one feature from a *donor* row, for all features in one pass.
//!
//! Rows lie in SIMD lanes, and a tree is evaluated from its leaves up: each split picks the value of one child. A
//! borrowed feature then needs only its own splits picked again, and those above them.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::data::Table;
use crate::explain::cells::{Cells, UsedFeatures};
use crate::kernels::shap::{LANES, Lanes};
use crate::kernels::shuffle::{add, add_changes, choose};
use crate::model::{Model, Split, Tree};

pub(super) struct Changes<'a> {
    used: &'a UsedFeatures,
    groups: usize,
    own_cells: Cells<'a>,
    borrowed_cells: Cells<'a>,
    /// By score and group, the sum of the trees so far.
    sums: Vec<Lanes>,
    /// By used feature, score and group, what borrowing the feature adds to that.
    changes: Vec<Lanes>,
    /// By node and group, where each row would end from there: with its own cells, and with one feature borrowed.
    own: Vec<Lanes>,
    borrowed: Vec<Lanes>,
    /// By node, the feature that `borrowed` holds its values for.
    borrowed_for: Vec<usize>,
    /// The current tree's splits with their nodes and features, children first.
    splits: Vec<(usize, usize, Split)>,
}

const NO_FEATURE: usize = usize::MAX;

impl<'a> Changes<'a> {
    /// The table is aligned to the model, and each of the `rows` has one of the `donors`.
    pub fn new(model: &'a Model, used: &'a UsedFeatures, table: &Table, rows: &[usize], donors: &[usize]) -> Self {
        let groups = rows.len().div_ceil(LANES);
        let sums = vec![[0.0; LANES]; model.shap_width() * groups];
        Self {
            used,
            groups,
            own_cells: Cells::read(model, used, table, rows),
            borrowed_cells: Cells::read(model, used, table, donors),
            changes: vec![[0.0; LANES]; used.list.len() * sums.len()],
            sums,
            own: Vec::new(),
            borrowed: Vec::new(),
            borrowed_for: Vec::new(),
            splits: Vec::new(),
        }
    }

    #[simd]
    pub fn add_tree<S: Simd>(&mut self, simd: S, tree: &'a Tree, score: usize) {
        let groups = self.groups;
        self.own_cells.prepare(tree);
        self.borrowed_cells.prepare(tree);
        self.own.resize(self.own.len().max(tree.nodes() * groups), [0.0; LANES]);
        self.borrowed.resize(self.own.len(), [0.0; LANES]);
        self.borrowed_for.clear();
        self.borrowed_for.resize(tree.nodes(), NO_FEATURE);
        self.splits.clear();
        for node in (0..tree.nodes()).rev() {
            let (values, later) = self.own[node * groups..].split_at_mut(groups);
            let Some(&split) = tree.splits.get(tree.links[node] as usize) else {
                values.fill([tree.leaves.answers.get(tree.leaf_index(node) as u32, 0, 1); LANES]);
                continue;
            };
            let children = &later[(split.first_child as usize - node - 1) * groups..];
            let cells = self.own_cells.compared_by(split.feature(), split.part());
            choose(simd, cells, (split.threshold, split.missing_left()), [children, &children[groups..]], values);
            self.splits.push((node, split.feature(), split));
        }
        add(simd, &self.own[..groups], &mut self.sums[score * groups..]);

        for first in 0..self.splits.len() {
            let feature = self.splits[first].1;
            if feature != NO_FEATURE {
                self.borrow(simd, feature, first);
                let changes = &mut self.changes[self.used.index(feature) * self.sums.len() + score * groups..];
                add_changes(simd, &self.own[..groups], &self.borrowed, changes);
            }
        }
    }

    /// Evaluates the tree with a feature borrowed, from its `first` split on, and strikes it from `splits`.
    #[inline(always)]
    fn borrow<S: Simd>(&mut self, simd: S, feature: usize, first: usize) {
        let groups = self.groups;
        for (node, pending, split) in &mut self.splits[first..] {
            let left = split.first_child as usize;
            let is_changed = [left, left + 1].map(|child| self.borrowed_for[child] == feature);
            let cells = if *pending == feature {
                *pending = NO_FEATURE;
                &self.borrowed_cells
            } else if is_changed[0] | is_changed[1] {
                &self.own_cells
            } else {
                continue;
            };
            let (values, later) = self.borrowed[*node * groups..].split_at_mut(groups);
            let children = [0, 1].map(|side| match is_changed[side] {
                true => &later[(left + side - *node - 1) * groups..],
                false => &self.own[(left + side) * groups..],
            });
            let cells = cells.compared_by(split.feature(), split.part());
            choose(simd, cells, (split.threshold, split.missing_left()), children, values);
            self.borrowed_for[*node] = feature;
        }
    }

    /// For the row at a place, the sum of each score's trees.
    pub fn sums(&self, place: usize) -> impl Iterator<Item = f64> {
        self.sums.as_flattened()[place..].iter().copied().step_by(self.groups * LANES)
    }

    /// For the row at a place, what borrowing the used feature at an index adds to each of those.
    pub fn of(&self, index: usize, place: usize) -> impl Iterator<Item = f64> {
        let changes = &self.changes[index * self.sums.len()..][..self.sums.len()];
        changes.as_flattened()[place..].iter().copied().step_by(self.groups * LANES)
    }
}
