//! Which features a leaf may be split by: those that its interaction constraints allow, and of those a random share.

use std::collections::HashSet;

use crate::sample::Random;

#[derive(Clone, Debug)]
pub(crate) struct Features {
    /// Those that have a column, rising.
    usable: Vec<usize>,
    /// A path from the root stays within one of these. It is empty without constraints.
    groups: Vec<Vec<usize>>,
    /// What each node draws of the allowed ones, rounded up.
    share: f64,
}

/// The groups that hold every feature on the path to a leaf. `None` at the root, and without constraints.
#[derive(Clone, Default)]
pub(super) struct OpenGroups(Option<Vec<u32>>);

impl Features {
    /// The features that are in no group form one more.
    pub fn new(mut usable: Vec<usize>, mut groups: Vec<Vec<usize>>, share: f64) -> Self {
        usable.sort_unstable();
        usable.dedup();
        if !groups.is_empty() {
            let grouped: HashSet<usize> = groups.iter().flatten().copied().collect();
            groups.push(usable.iter().copied().filter(|feature| !grouped.contains(feature)).collect());
        }
        Self { usable, groups, share }
    }

    /// The groups that stay open below a split by `feature`.
    pub(super) fn below(&self, open: &OpenGroups, feature: usize) -> OpenGroups {
        let holds_it = |&group: &u32| self.groups[group as usize].contains(&feature);
        OpenGroups(match &open.0 {
            _ if self.groups.is_empty() => None,
            None => Some((0..self.groups.len() as u32).filter(holds_it).collect()),
            Some(open) => Some(open.iter().copied().filter(holds_it).collect()),
        })
    }

    /// Sets a flag for each feature that a leaf tries, or leaves no flags if it tries all.
    pub(super) fn draw(&self, open: &OpenGroups, key: u64, flags: &mut Vec<bool>) {
        flags.clear();
        let Some(last) = self.usable.last().filter(|_| open.0.is_some() || self.share < 1.0) else { return };
        flags.resize(last + 1, open.0.is_none());
        let allowed = open.0.iter().flatten().flat_map(|&group| &self.groups[group as usize]);
        allowed.filter(|&feature| feature <= last).for_each(|&feature| flags[feature] = true);

        let mut remaining = self.usable.iter().filter(|&&feature| flags[feature]).count();
        // The subtrahend keeps a share of 3/7 at 3 of 7, whatever the rounding.
        let mut wanted = ((self.share * remaining as f64 - 1e-9).ceil() as usize).max(1);
        let mut random = Random::new(key);
        for &feature in &self.usable {
            if flags[feature] {
                flags[feature] = random.below(remaining) < wanted;
                wanted -= usize::from(flags[feature]);
                remaining -= 1;
            }
        }
    }
}
