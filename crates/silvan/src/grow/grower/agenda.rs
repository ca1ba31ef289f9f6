//! The nodes that are yet to be split. Small ones wait until enough of their size fill a cohort.

use super::Pending;
use crate::kernels::cohort::SMALL;
use crate::kernels::vector::MOST_LANES;

/// The sizes of a class of nodes span half an octave, so that few lanes are padding.
const fn class_of(rows: usize) -> usize {
    ((((rows - 1) as f32).to_bits() - 1f32.to_bits()) >> 22) as usize
}

/// Fewer of the smallest nodes are split sooner alone. Larger ones need to be more.
const FEWEST_IN_COHORT: usize = 5;
const ALONE: usize = class_of(SMALL) + 1;

pub(super) enum Next {
    Alone(Pending),
    /// So many nodes of [`Agenda::cohort`].
    Cohort(usize),
}

#[derive(Default)]
pub(super) struct Agenda {
    /// The last cohort. Its spare lanes repeat the first.
    pub cohort: [Pending; MOST_LANES],
    /// A stack for each class of small nodes, and one for the nodes that are split alone.
    stacks: [Vec<Pending>; ALONE + 1],
    /// A bit for each class that fills a cohort.
    full: u32,
    /// The nodes in a cohort; zero if every node is split alone.
    lanes: usize,
    /// The stack of each number of rows, up to one more than a small node has.
    stack_of: Vec<u8>,
}

impl Agenda {
    pub fn restart(&mut self, root: Pending, lanes: usize) {
        self.stack_of.clear();
        let is_small = |rows: usize| lanes > 0 && (2..=SMALL).contains(&rows);
        self.stack_of.extend((0..=SMALL + 1).map(|rows| if is_small(rows) { class_of(rows) } else { ALONE } as u8));
        self.lanes = lanes;
        self.add_alone(root);
    }

    #[inline(always)]
    pub fn add_alone(&mut self, node: Pending) {
        self.stacks[ALONE].push(node);
    }

    #[inline(always)]
    pub fn add_if(&mut self, is_wanted: bool, node: Pending, rows: usize) {
        let class = usize::from(self.stack_of[rows.min(SMALL + 1)]);
        // Pushing and then taking back has no branch to mispredict.
        let stack = &mut self.stacks[class];
        stack.push(node);
        stack.truncate(stack.len() - usize::from(!is_wanted));
        self.full |= u32::from(stack.len() >= self.lanes) << class;
    }

    /// Full cohorts go first, while their rows are still in the cache.
    #[inline(always)]
    pub fn next(&mut self) -> Option<Next> {
        let class = self.full.trailing_zeros() as usize;
        if class >= ALONE {
            return self.stacks[ALONE].pop().map(Next::Alone).or_else(|| self.leftovers());
        }
        let stack = &mut self.stacks[class];
        let kept = stack.len() - self.lanes;
        self.cohort[..self.lanes].copy_from_slice(&stack[kept..]);
        stack.truncate(kept);
        self.full ^= u32::from(kept < self.lanes) << class;
        Some(Next::Cohort(self.lanes))
    }

    /// The largest nodes that still wait, unless they are too few to pay for a cohort.
    #[inline(never)]
    fn leftovers(&mut self) -> Option<Next> {
        let largest = self.stacks.iter().rposition(|stack| !stack.is_empty())?;
        let count = self.stacks.iter().map(Vec::len).sum::<usize>().min(self.lanes);
        if count < (FEWEST_IN_COHORT + largest / 2).min(self.lanes) {
            return self.stacks[largest].pop().map(Next::Alone);
        }
        self.cohort = [*self.stacks[largest].last()?; MOST_LANES];
        let waiting = self.stacks.iter_mut().rev().flat_map(|stack| std::iter::from_fn(|| stack.pop()));
        self.cohort[..count].iter_mut().zip(waiting).for_each(|(lane, node)| *lane = node);
        Some(Next::Cohort(count))
    }
}
