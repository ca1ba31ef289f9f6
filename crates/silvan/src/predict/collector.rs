//! Takes the answers that walks arrive at.

use crate::kernels::walk::{BLOCK, End};
use crate::model::Model;

pub(super) enum Collector<'a> {
    /// A row of slots for each row, to which each tree adds its weighted answer.
    Sums { sums: &'a mut [f64], width: usize },
    /// A row of totals for each row, to which the trees add in turn.
    Totals { totals: &'a mut [f64], width: usize },
    /// For each row, the code of each tree's answer.
    Codes(&'a mut [u32]),
    /// A function that takes a tree, a first row, and the nodes that rows end in from there on. No row is skipped.
    Nodes(&'a mut dyn FnMut(usize, usize, &[u32]), &'a mut [u32; BLOCK]),
    /// For each tree, the rows that it does not skip and the nodes that they end in.
    Ends(&'a mut [Vec<(u32, u32)>]),
}

impl<'a> Collector<'a> {
    pub fn sums(model: &Model, sums: &'a mut [f64]) -> Self {
        Self::Sums { sums, width: model.profile.width() }
    }

    /// Takes where at most a block of rows ended in one tree.
    #[inline(always)]
    pub fn take(&mut self, model: &Model, index: usize, ends: impl Iterator<Item = (usize, End)>) {
        let (tree, serving) = (&*model.trees[index], &model.layout.trees[index]);
        match self {
            Self::Codes(all) => ends.for_each(|(row, end)| all[row * model.trees.len() + index] = end.code),
            Self::Ends(lists) => lists[index].extend(ends.map(|(row, end)| (row as u32, end.node))),
            Self::Nodes(take, nodes) => {
                let mut ends = ends.peekable();
                let Some(&(first, _)) = ends.peek() else { return };
                let count = nodes.iter_mut().zip(ends).map(|(node, (_, end))| *node = end.node).count();
                take(index, first, &nodes[..count]);
            }
            Self::Totals { totals, width } => {
                let values = serving.answer_rows(tree);
                let totals = &mut totals[index % *width..];
                ends.for_each(|(row, end)| totals[row * *width] += values[end.code as usize]);
            }
            Self::Sums { sums, width: 1 } => add_rows::<1>(serving.answer_rows(tree), ends, sums),
            Self::Sums { sums, width: 2 } => add_rows::<2>(serving.answer_rows(tree), ends, sums),
            Self::Sums { sums, width: 3 } => add_rows::<3>(serving.answer_rows(tree), ends, sums),
            Self::Sums { sums, width: 4 } => add_rows::<4>(serving.answer_rows(tree), ends, sums),
            Self::Sums { sums, width } => {
                let (leaves, weight) = (serving.answers(tree), model.combiner().weight(index));
                ends.for_each(|(row, end)| leaves.add_weighted(end.code, weight, &mut sums[row * *width..][..*width]));
            }
        }
    }

    /// Takes where one row ended in some trees, in order.
    #[inline(always)]
    pub fn take_row(&mut self, model: &Model, row: usize, ends: impl Iterator<Item = (usize, End)>) {
        match self {
            Self::Sums { sums, width: 1 } => add_trees::<1>(model, ends, &mut sums.as_chunks_mut().0[row]),
            Self::Sums { sums, width: 2 } => add_trees::<2>(model, ends, &mut sums.as_chunks_mut().0[row]),
            _ => ends.for_each(|(tree, end)| self.take(model, tree, std::iter::once((row, end)))),
        }
    }
}

/// Keeps the sums in registers.
#[inline(always)]
fn add_trees<const WIDTH: usize>(model: &Model, ends: impl Iterator<Item = (usize, End)>, row: &mut [f64; WIDTH]) {
    let (trees, serving, mut sums) = (&model.trees[..], &model.layout.trees[..], *row);
    for (tree, end) in ends {
        add_rows::<WIDTH>(serving[tree].answer_rows(&trees[tree]), std::iter::once((0, end)), &mut sums);
    }
    *row = sums;
}

#[inline(always)]
fn add_rows<const WIDTH: usize>(answers: &[f64], ends: impl Iterator<Item = (usize, End)>, sums: &mut [f64]) {
    let (answers, sums) = (answers.as_chunks::<WIDTH>().0, sums.as_chunks_mut::<WIDTH>().0);
    for (row, end) in ends {
        let (sums, answer) = (&mut sums[row], answers[end.code as usize]);
        *sums = std::array::from_fn(|slot| sums[slot] + answer[slot]);
    }
}
