//! Counts how often one row meets the rows of an index.
//!
//! A large leaf holds a fixed share of all rows, so reading it for every query would take quadratic time. The search
//! for the nearest rows therefore reads the smallest leaves first. It stops once a row that has not turned up could no
//! longer be among the nearest, even if it were in all the remaining leaves.

use std::cmp::Reverse;

use super::index::Index;
use crate::kernels::memory::prefetch_line;

/// Comparing a group's whole signature takes about as long as counting this many entries of a leaf.
const ENTRIES_PER_COMPARISON: usize = 16;
/// The nearest rows so far are looked up again once so many times the entries have been read.
const GROWTH_BETWEEN_CHECKS: usize = 3;

/// A row, and the number of trees in which it meets the query.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub row: u32,
    pub trees: u32,
}

/// One thread's buffers.
pub(super) struct Counter<'a> {
    index: &'a Index<'a>,
    /// For each group, the leaves read so far that hold it. All are zero between queries.
    counts: Vec<u32>,
    /// The groups whose count is not zero.
    met: Vec<u32>,
    groups_by_count: Vec<usize>,
    leaves: Vec<&'a [u32]>,
    matches: Vec<Match>,
}

impl<'a> Counter<'a> {
    pub fn new(index: &'a Index<'a>) -> Self {
        Self {
            index,
            counts: vec![0; index.groups()],
            met: Vec::new(),
            groups_by_count: Vec::new(),
            leaves: Vec::new(),
            matches: Vec::new(),
        }
    }

    /// Every row that the query meets, rising.
    pub fn all(&mut self, query: &[u32]) -> &[Match] {
        self.index.leaves_of(query).for_each(|leaf| self.count(leaf));
        self.matches.clear();
        for group in self.met.drain(..) {
            let trees = std::mem::take(&mut self.counts[group as usize]);
            self.matches.extend(self.index.rows_of(group).iter().map(|&row| Match { row, trees }));
        }
        self.matches.sort_unstable_by_key(|found| found.row);
        &self.matches
    }

    /// The `k` rows that the query meets most often: the nearest first, and of equals the earliest.
    pub fn nearest(&mut self, query: &[u32], k: usize) -> &[Match] {
        let index = self.index;
        if let Some(rows) = index.rows_like(query).get(..k) {
            self.matches.clear();
            self.matches.extend(rows.iter().map(|&row| Match { row, trees: query.len() as u32 }));
            return &self.matches;
        }
        let (unread, least) = self.read_leaves(query, k);
        self.matches.clear();
        for group in self.met.drain(..) {
            let counted = std::mem::take(&mut self.counts[group as usize]);
            if counted + unread >= least {
                let trees = if unread == 0 { counted } else { index.trees_in_common(group, query) };
                self.matches.extend(index.rows_of(group).iter().take(k).map(|&row| Match { row, trees }));
            }
        }
        self.keep_nearest(k);
        self.add_strangers(k);
        &self.matches
    }

    /// Counts as many of the query's leaves as it takes. Returns the number of the others, and a number of trees in
    /// which at least `k` rows are known to meet the query.
    fn read_leaves(&mut self, query: &[u32], k: usize) -> (u32, u32) {
        let mut leaves = std::mem::take(&mut self.leaves);
        leaves.clear();
        leaves.extend(self.index.leaves_of(query).inspect(|leaf| prefetch_line(leaf.as_ptr())));
        // Small leaves are quickest read in full, in any order.
        let mut next_check = 2 * ENTRIES_PER_COMPARISON * k;
        if leaves.iter().map(|leaf| leaf.len()).sum::<usize>() > ENTRIES_PER_COMPARISON * leaves.len() {
            leaves.sort_unstable_by_key(|leaf| leaf.len());
        } else {
            next_check = usize::MAX;
        }
        let mut least = 0;
        let mut entries_read = 0;
        let mut unread = leaves.len() as u32;
        for leaf in &leaves {
            if unread >= least && entries_read >= next_check {
                least = least.max(self.kth_of_likeliest(query, k));
                next_check = GROWTH_BETWEEN_CHECKS * entries_read;
            }
            if unread >= least {
                self.count(leaf);
            } else if self.keep_rivals(least - unread) * ENTRIES_PER_COMPARISON > leaf.len() {
                // Another leaf rules out some of the rivals for less than it costs to compare them.
                self.count_rivals(leaf);
            } else {
                break;
            }
            entries_read += leaf.len();
            unread -= 1;
        }
        self.leaves = leaves;
        (unread, least)
    }

    /// Forgets the groups that were met in fewer leaves, and returns the number of the others.
    fn keep_rivals(&mut self, fewest: u32) -> usize {
        let mut kept = 0;
        for index in 0..self.met.len() {
            let group = self.met[index];
            let count = &mut self.counts[group as usize];
            let is_rival = *count >= fewest;
            *count *= u32::from(is_rival);
            self.met[kept] = group;
            kept += usize::from(is_rival);
        }
        self.met.truncate(kept);
        kept
    }

    /// Like [`Self::count`], but it meets no new groups.
    fn count_rivals(&mut self, leaf: &[u32]) {
        for &group in leaf {
            let count = &mut self.counts[group as usize];
            *count += u32::from(*count > 0);
        }
    }

    #[inline]
    fn count(&mut self, leaf: &[u32]) {
        // Whether a group is new is unpredictable, so every group is written, and only a new one is kept.
        let mut end = self.met.len();
        self.met.resize(end + leaf.len(), 0);
        for &group in leaf {
            let count = &mut self.counts[group as usize];
            self.met[end] = group;
            end += usize::from(*count == 0);
            *count += 1;
        }
        self.met.truncate(end);
    }

    /// The trees in which the query meets the `k`th nearest row among the groups that lead so far, or zero.
    fn kth_of_likeliest(&mut self, query: &[u32], k: usize) -> u32 {
        let index = self.index;
        let count_of = |group: u32| self.counts[group as usize] as usize;
        self.groups_by_count.clear();
        self.groups_by_count.resize(query.len() + 1, 0);
        self.met.iter().for_each(|&group| self.groups_by_count[count_of(group)] += 1);
        // The leaders are those above the count `last`, and `ties` of those at it.
        let mut ties = k + self.met.len() / (4 * ENTRIES_PER_COMPARISON);
        let mut last = query.len();
        while last > 0 && self.groups_by_count[last] < ties {
            ties -= self.groups_by_count[last];
            last -= 1;
        }
        self.matches.clear();
        for &group in self.met.iter().filter(|&&group| count_of(group) >= last) {
            if count_of(group) == last {
                let Some(fewer) = ties.checked_sub(1) else { continue };
                ties = fewer;
            }
            let trees = index.trees_in_common(group, query);
            self.matches.extend(index.rows_of(group).iter().take(k).map(|&row| Match { row, trees }));
        }
        self.keep_nearest(k);
        self.matches.get(k - 1).map_or(0, |found| found.trees)
    }

    fn keep_nearest(&mut self, k: usize) {
        let rank = |found: &Match| (Reverse(found.trees), found.row);
        if k < self.matches.len() {
            self.matches.select_nth_unstable_by_key(k, rank);
            self.matches.truncate(k);
        }
        self.matches.sort_unstable_by_key(rank);
    }

    /// Fills up with the first rows that the query never meets.
    fn add_strangers(&mut self, k: usize) {
        let lacking = k - self.matches.len();
        if lacking > 0 {
            let mut met: Vec<u32> = self.matches.iter().map(|found| found.row).collect();
            met.sort_unstable();
            let strangers = (0..self.index.rows() as u32).filter(|row| met.binary_search(row).is_err());
            self.matches.extend(strangers.take(lacking).map(|row| Match { row, trees: 0 }));
        }
    }
}
