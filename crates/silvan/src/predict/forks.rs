//! The mean prediction of a forest at many *points* in one walk. A point gives some features the same value in all rows.
//!
//! A split on such a feature sends each point its way, whatever the row. It is a *fork* if points go both ways. A row
//! goes left at every fork, and from its leaf *resumes* on the right of the last fork at which it went left. It thereby
//! visits the leaf of each point, and takes the steps that points share only once. Which points a leaf serves, and
//! where to resume from it, are worked out beforehand.

use std::collections::HashMap;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::blocks::blocks;
use super::{Task, VALUES_PER_TASK};
use crate::Result;
use crate::data::Table;
use crate::kernels::vector::set_bits;
use crate::kernels::walk::{BLOCK, Keys, RowShape, Shortcuts, SweepBuffer, WalkTree};
use crate::memory::{ensure_array, ensure_room};
use crate::model::{Model, Tree};
use crate::run::{Job, share_out};

/// A set of points is the bits of one `u64`.
pub(crate) const MOST_POINTS: usize = u64::BITS as usize;
/// Preparing so many nodes costs about as much as a walk.
const NODES_PER_WALK: usize = 2;
/// A table is cut into at least so many parts, if each still gets a block. The threads must not change their borders.
const FEWEST_PARTS: usize = 8;
/// Trees are prepared in batches of about so many nodes, or more if the keys that each batch sets again are more.
const CACHED_NODES: usize = 1 << 18;
/// No walk resumes at the root.
const DONE: u32 = 0;

/// A feature, and its value at each point.
pub(crate) type Setting = (usize, Vec<f64>);

#[derive(Clone, Copy, Default)]
struct Onward {
    /// The points that reach the node, as an index into the tree's `sets`.
    set: u32,
    resume: u32,
}

struct ForkedTree {
    walk: Shortcuts,
    /// For each node.
    onward: Vec<Onward>,
    sets: Vec<u64>,
}

impl ForkedTree {
    fn new(tree: &Tree, walk: &WalkTree, settings: &[Setting], points: usize) -> Self {
        let mut sets = vec![u64::MAX >> (MOST_POINTS - points)];
        let mut indices = HashMap::new();
        let mut onward = vec![Onward::default(); tree.nodes()];
        let mut skipped = Vec::new();
        for (split, place) in tree.splits.iter().zip(tree.places()) {
            let own = onward[place as usize];
            let left = split.first_child as usize;
            onward[left..left + 2].fill(own);
            let Some((feature, values)) = settings.iter().find(|setting| setting.0 == split.feature()) else {
                continue;
            };
            let all = sets[own.set as usize];
            let goes_right = |&point: &usize| split.child(tree.position(*feature, values[point])) > left;
            let right = set_bits(all).filter(goes_right).fold(0, |set, point| set | 1 << point);
            skipped.push((place as usize, right == all));
            if right != 0 && right != all {
                let mut index_of = |set: u64| {
                    *indices.entry(set).or_insert_with(|| {
                        sets.push(set);
                        sets.len() as u32 - 1
                    })
                };
                onward[left] = Onward { set: index_of(all & !right), resume: split.first_child + 1 };
                onward[left + 1].set = index_of(right);
            }
        }
        Self { walk: Shortcuts::new(walk, skipped.into_iter().rev()), onward, sets }
    }
}

impl Model {
    /// The trees' walks, if predictions are linear in their answers and so many rows and points pay for preparing forks.
    pub(crate) fn walks_to_fork(&self, rows: usize, points: usize) -> Option<&[WalkTree]> {
        let walks = rows.saturating_mul(points.min(MOST_POINTS) * self.trees.len());
        let suits = self.combiner().why_not_mean().is_none() && self.layout.codings.len() <= VALUES_PER_TASK;
        (suits && walks >= self.layout.nodes / NODES_PER_WALK).then(|| self.layout.walks(&self.trees)).flatten()
    }

    /// For each point, of at most [`MOST_POINTS`], the mean prediction over the rows of an aligned table.
    pub(crate) fn means_by_forks(
        &self,
        walks: &[WalkTree],
        table: &Table,
        settings: &[Setting],
        job: &Job,
    ) -> Result<Vec<f64>> {
        let points = settings[0].1.len();
        let rows = table.rows();
        let per_part = rows.div_ceil(FEWEST_PARTS).max(BLOCK).min((VALUES_PER_TASK / table.width()).max(BLOCK / 4));
        ensure_array::<f64>(rows.div_ceil(per_part) * points, self.profile.width())?;
        let batches = self.layout.nodes.div_ceil(CACHED_NODES.max(rows.saturating_mul(table.width())));
        let per_batch = walks.len().div_ceil(batches);
        ensure_room(self.layout.nodes / batches, 3 * size_of::<u64>())?;
        job.expect_more(rows * walks.len().div_ceil(per_batch));

        let mut means = vec![0.0; points * self.profile.width()];
        for first in (0..walks.len()).step_by(per_batch) {
            let fork = |_: &mut (), index: usize| {
                job.check().map(|()| (index, ForkedTree::new(&self.trees[index], &walks[index], settings, points)))
            };
            let trees = share_out(first..walks.len().min(first + per_batch), || (), fork)?;
            let of_part = |_: &mut (), part: usize| {
                let rows = part * per_part..rows.min((part + 1) * per_part);
                let task = Task { model: self, table, rows, skips: None, job };
                let sums = dispatch!(job.level, simd => task.walk_forks(simd, &trees, points));
                job.advance(task.rows.len());
                sums
            };
            for sums in share_out(0..rows.div_ceil(per_part), || (), of_part)? {
                means.iter_mut().zip(sums).for_each(|(mean, sum)| *mean += sum);
            }
        }
        self.conclude(&mut means, walks.len() as f64, self.offset());
        Ok(means)
    }
}

impl Task<'_> {
    /// For each point, the sum of some numbered trees' answers for these rows, divided by the rows of the whole table.
    #[simd]
    fn walk_forks<S: Simd>(&self, simd: S, trees: &[(usize, ForkedTree)], points: usize) -> Result<Vec<f64>> {
        let shape = RowShape::new(self.model.layout.codings.len(), self.scan()?);
        let keys = &mut Keys::new(shape, self.rows.len(), false);
        self.set_number_keys(simd, keys);
        let width = self.model.profile.width();
        let weight = 1.0 / self.table.rows() as f64;
        let buffer = &mut SweepBuffer::default();
        let mut resuming = vec![(0, DONE); self.rows.len()];
        let mut by_point = vec![0.0; points * width];
        for (index, forked) in trees {
            self.job.check()?;
            let (tree, answers) = (&self.model.trees[*index], self.model.voting_answers(*index));
            let mut by_set = vec![0.0; forked.sets.len() * width];
            self.set_level_keys(tree, keys);
            let mut sweeps = forked.walk.sweeps(keys, buffer);
            let mut waiting = blocks(self.rows.len()).peekable();
            while !(waiting.peek().is_none() && sweeps.is_done()) {
                if let Some(block) = waiting.next_if(|_| sweeps.has_room()) {
                    sweeps.start(block.map(|row| (row as u32, 0)));
                }
                let mut count = 0;
                for (row, leaf) in sweeps.advance(simd) {
                    let end = leaf.end(shape);
                    let Onward { set, resume } = forked.onward[end.node as usize];
                    answers.add_weighted(end.code, weight, &mut by_set[set as usize * width..][..width]);
                    // A row that is done is overwritten by the next, which needs no branch.
                    resuming[count] = (row, resume);
                    count += usize::from(resume != DONE);
                }
                sweeps.start(resuming[..count].iter().copied());
            }
            for (&set, sums) in forked.sets.iter().zip(by_set.chunks_exact(width)) {
                for point in set_bits(set) {
                    by_point[point * width..].iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
                }
            }
        }
        Ok(by_point)
    }
}
