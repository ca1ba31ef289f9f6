//! The *frontier* holds the nodes that are yet to be split. Small ones wait there until enough of their size fill a
//! cohort.

use super::Pending;
use crate::kernels::cohort::SMALL;
use crate::kernels::vector::MOST_LANES;

/// Small nodes are grouped by size: 2, 3, 4, 5–6, 7–8, 9–12 rows and so on. Nodes of one group waste few lanes on
/// padding.
///
/// The top bits of a float32, its exponent and the first bit of its mantissa, count the half octaves from one.
const fn size_group(rows: usize) -> usize {
    ((((rows - 1) as f32).to_bits() - 1f32.to_bits()) >> 22) as usize
}

/// A cohort of the smallest nodes pays only if it has this many. Larger nodes need to be more.
const FEWEST_IN_COHORT: usize = 5;
/// The stack of the nodes that are split alone.
const ALONE: usize = size_group(SMALL) + 1;

pub(super) enum Next {
    Alone(Pending),
    /// The first so many nodes of [`Frontier::cohort`].
    Cohort(usize),
}

#[derive(Default)]
pub(super) struct Frontier {
    /// The last cohort. Its spare lanes repeat the first.
    pub cohort: [Pending; MOST_LANES],
    /// A stack for each group of small nodes, and one for the nodes that are split alone.
    stacks: [Vec<Pending>; ALONE + 1],
    /// Bit `i` is set if stack `i` fills a cohort.
    full: u32,
    /// The nodes in a cohort; zero if every node is split alone.
    lanes: usize,
    /// The stack of each number of rows, up to one more than a small node has.
    stack_of: Vec<u8>,
}

impl Frontier {
    /// `lanes` is the number of nodes in a cohort, or zero to form none.
    pub fn restart(&mut self, root: Pending, lanes: usize) {
        self.stack_of.clear();
        let is_small = |rows: usize| lanes > 0 && (2..=SMALL).contains(&rows);
        self.stack_of.extend((0..=SMALL + 1).map(|rows| if is_small(rows) { size_group(rows) } else { ALONE } as u8));
        self.lanes = lanes;
        self.add_alone(root);
    }

    #[inline(always)]
    pub fn add_alone(&mut self, node: Pending) {
        self.stacks[ALONE].push(node);
    }

    /// Adds a node of so many `rows`, if it is wanted.
    #[inline(always)]
    pub fn add_if(&mut self, is_wanted: bool, node: Pending, rows: usize) {
        let group = usize::from(self.stack_of[rows.min(SMALL + 1)]);
        // Pushing and then taking back has no branch to mispredict.
        let stack = &mut self.stacks[group];
        stack.push(node);
        stack.truncate(stack.len() - usize::from(!is_wanted));
        self.full |= u32::from(stack.len() >= self.lanes) << group;
    }

    /// Full cohorts go first, while their rows are still in the cache.
    #[inline(always)]
    pub fn next(&mut self) -> Option<Next> {
        let group = self.full.trailing_zeros() as usize;
        if group >= ALONE {
            return self.stacks[ALONE].pop().map(Next::Alone).or_else(|| self.leftovers());
        }
        let stack = &mut self.stacks[group];
        let kept = stack.len() - self.lanes;
        self.cohort[..self.lanes].copy_from_slice(&stack[kept..]);
        stack.truncate(kept);
        // Clears the group's bit, unless another cohort's worth remains.
        self.full ^= u32::from(kept < self.lanes) << group;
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
