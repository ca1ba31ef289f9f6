//! Draws whole groups of rows into a bag, so that the rows out of bag belong to groups that the tree never saw.
//!
//! Like those of [`super::bag`], these draws are part of the model file's format.

use super::{Bagging, Purpose, Random};
use crate::limits::MAX_ROWS;

pub(crate) struct GroupSampler {
    bagging: Bagging,
    /// The rows of each group that has any weight.
    groups: Vec<Vec<u32>>,
}

impl GroupSampler {
    pub fn new(bagging: &Bagging, groups: &[u32]) -> Self {
        let mut rows: Vec<u32> = (0..groups.len() as u32).collect();
        rows.sort_by_key(|&row| groups[row as usize]);
        let members = rows.chunk_by(|&a, &b| groups[a as usize] == groups[b as usize]);
        let weighty = members.filter(|rows| rows.iter().any(|&row| bagging.has_weight(row)));
        Self { bagging: bagging.clone(), groups: weighty.map(<[u32]>::to_vec).collect() }
    }

    /// Every row of each drawn group, as often as the group is drawn.
    pub fn members(&self, seed: u64) -> Vec<u32> {
        let (mut random, mut rows) = (Random::new(Purpose::Bag.key(seed)), Vec::new());
        let Bagging { draws, replace, .. } = self.bagging;
        // One huge group, drawn again and again, must not overflow the sums of counts.
        let mut take = |group: usize| {
            rows.extend(self.groups.get(group).filter(|own| rows.len() + own.len() <= MAX_ROWS).into_iter().flatten());
        };
        if replace {
            (0..draws).for_each(|_| take(random.below(self.groups.len())));
        } else {
            random.choose(draws, self.groups.len(), take);
        }
        rows
    }

    /// The rows that the tree learns from: its groups' members, or equally many of each class among them.
    pub fn draw(&self, seed: u64) -> Vec<u32> {
        let mut rows = self.members(seed);
        rows.retain(|&row| self.bagging.has_weight(row));
        let Some(strata) = &self.bagging.strata else { return rows };
        rows.sort_by_key(|&row| strata[row as usize]);
        let classes = || rows.chunk_by(|&a, &b| strata[a as usize] == strata[b as usize]);
        let (fewest, mut balanced) = (classes().map(<[u32]>::len).min().unwrap_or(0), Vec::new());
        let mut random = Random::new(Purpose::Balance.key(seed));
        classes().for_each(|class| random.choose(fewest, class.len(), |index| balanced.push(class[index])));
        balanced
    }
}
