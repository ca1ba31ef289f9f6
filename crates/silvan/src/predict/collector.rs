//! Takes the answers that walks arrive at.

use crate::model::Model;

pub(super) enum Collector<'a> {
    /// A row of slots for each row, to which each tree adds its weighted answer.
    Sums { sums: &'a mut [f64], width: usize },
    /// For each row, the code of each tree's answer.
    Codes(&'a mut [u32]),
}

impl<'a> Collector<'a> {
    pub fn sums(model: &Model, sums: &'a mut [f64]) -> Self {
        Self::Sums { sums, width: model.profile.width() }
    }

    /// Takes one tree's code for each of some rows.
    #[inline(always)]
    pub fn take(&mut self, model: &Model, index: usize, answers: impl Iterator<Item = (usize, u32)>) {
        let (tree, served) = (&*model.trees[index], &model.layout.trees[index]);
        match self {
            Self::Codes(all) => answers.for_each(|(row, code)| all[row * model.trees.len() + index] = code),
            Self::Sums { sums, width: 1 } => add_rows::<1>(served.table(tree), answers, sums),
            Self::Sums { sums, width: 2 } => add_rows::<2>(served.table(tree), answers, sums),
            Self::Sums { sums, width: 3 } => add_rows::<3>(served.table(tree), answers, sums),
            Self::Sums { sums, width: 4 } => add_rows::<4>(served.table(tree), answers, sums),
            Self::Sums { sums, width } => {
                let (leaves, weight) = (served.answers(tree), model.profile.weight(index));
                answers.for_each(|(row, code)| leaves.add_weighted(code, weight, &mut sums[row * *width..][..*width]));
            }
        }
    }

    /// Takes the codes of some trees, in order, for one row.
    #[inline(always)]
    pub fn take_row(&mut self, model: &Model, row: usize, answers: impl Iterator<Item = (usize, u32)>) {
        match self {
            Self::Sums { sums, width: 1 } => add_trees::<1>(model, answers, &mut sums.as_chunks_mut().0[row]),
            Self::Sums { sums, width: 2 } => add_trees::<2>(model, answers, &mut sums.as_chunks_mut().0[row]),
            _ => answers.for_each(|(tree, code)| self.take(model, tree, std::iter::once((row, code)))),
        }
    }
}

/// Keeps the sums in registers.
#[inline(always)]
fn add_trees<const WIDTH: usize>(model: &Model, answers: impl Iterator<Item = (usize, u32)>, row: &mut [f64; WIDTH]) {
    let (trees, served, mut sums) = (&model.trees[..], &model.layout.trees[..], *row);
    for (tree, code) in answers {
        add_rows::<WIDTH>(served[tree].table(&trees[tree]), std::iter::once((0, code)), &mut sums);
    }
    *row = sums;
}

#[inline(always)]
fn add_rows<const WIDTH: usize>(table: &[f64], answers: impl Iterator<Item = (usize, u32)>, sums: &mut [f64]) {
    let (table, sums) = (table.as_chunks::<WIDTH>().0, sums.as_chunks_mut::<WIDTH>().0);
    for (row, code) in answers {
        let (sums, answer) = (&mut sums[row], table[code as usize]);
        *sums = std::array::from_fn(|slot| sums[slot] + answer[slot]);
    }
}
