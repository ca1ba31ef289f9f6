//! The two ways in which a tree routes the levels of a categorical feature.

use std::sync::Arc;

/// A tree's own line-up of a feature's levels, after which its splits are plain thresholds.
///
/// Levels go by their codes in the schema. All that training never saw share the code after the last.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum LevelOrder {
    /// Each code's position. Levels may share a position, and trees may share the list.
    Listed(Arc<[u32]>),
    /// A random order that takes no room: a keyed permutation of the integers of `bits` bits. Model files store
    /// only the key, so the permutation must never change.
    Shuffled { key: u64, bits: u32 },
}

impl LevelOrder {
    /// Narrower permutations reach too few of the possible orders.
    pub const FEWEST_BITS: u32 = 8;
    pub const MOST_BITS: u32 = 30;

    pub fn shuffled(key: u64, levels: usize) -> Self {
        Self::Shuffled { key, bits: (levels.max(1).ilog2() + 1).max(Self::FEWEST_BITS) }
    }

    /// Whether both are one list in memory, which takes no comparing of positions.
    #[inline(always)]
    pub fn is_shared_with(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Listed(own), Self::Listed(other)) if Arc::ptr_eq(own, other))
    }

    /// Writes the position of each code.
    #[inline(always)]
    pub fn positions(&self, codes: &[u32], positions: &mut [u32]) {
        // A loop for each kind lets the compiler vectorise it.
        let pairs = positions.iter_mut().zip(codes);
        match *self {
            Self::Listed(ref listed) => {
                pairs.for_each(|(out, &code)| *out = listed[(code as usize).min(listed.len() - 1)])
            }
            Self::Shuffled { key, bits } => {
                pairs.for_each(|(out, &code)| *out = Self::Shuffled { key, bits }.position(code))
            }
        }
    }

    #[inline(always)]
    pub fn position(&self, code: u32) -> u32 {
        match *self {
            Self::Listed(ref positions) => positions[(code as usize).min(positions.len() - 1)],
            Self::Shuffled { key, bits } => {
                // Adding, multiplying by an odd number and folding down can each be undone, so no two codes collide.
                let round = |code: u32, round: u32| {
                    let key = key.rotate_left(16 * round);
                    let mixed = code.wrapping_add(key as u32).wrapping_mul((key >> 32) as u32 | 1) & ((1 << bits) - 1);
                    mixed ^ mixed >> (bits / 2)
                };
                (0..4).fold(code, round)
            }
        }
    }
}

/// A split that sends each level to a branch of its own choosing.
#[derive(Clone, Debug, PartialEq)]
pub struct LevelSplit {
    /// Codes, rising, and their branches.
    pub(crate) routes: Vec<(u32, u32)>,
    pub(crate) branches: u32,
    pub(crate) missing_branch: u32,
    /// The branch of every level that has no route. With `None`, such a row gets the node's own answer.
    pub(crate) other_branch: Option<u32>,
}

impl LevelSplit {
    /// The codes of the levels that reached the node in training, rising, and the branch of each.
    pub fn routes(&self) -> &[(u32, u32)] {
        &self.routes
    }

    /// The branch of a level's code, or of a missing value. In ID3 and C4.5, a level that never reached the node has none.
    pub fn branch(&self, code: Option<u32>) -> Option<usize> {
        let route = |code| self.routes.binary_search_by_key(&code, |route| route.0);
        let of_level = |code| route(code).map_or(self.other_branch, |index| Some(self.routes[index].1));
        code.map_or(Some(self.missing_branch), of_level).map(|branch| branch as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::mix;

    #[test]
    fn a_shuffle_gives_every_level_its_own_position() {
        let order = LevelOrder::shuffled(mix(0, 0), 1023);
        let mut positions: Vec<u32> = (0..1024).map(|code| order.position(code)).collect();
        positions.sort_unstable();
        assert!(positions.into_iter().eq(0..1024));
    }

    #[test]
    fn shuffles_reach_all_orders_of_four_levels_about_equally() {
        let mut counts = std::collections::HashMap::new();
        for seed in 0..24_000 {
            let (order, mut codes) = (LevelOrder::shuffled(mix(0, seed), 4), [0, 1, 2, 3]);
            codes.sort_by_key(|&code| order.position(code));
            *counts.entry(codes).or_insert(0) += 1;
        }
        assert!(counts.len() == 24 && counts.values().all(|count| (850..1150).contains(count)), "{counts:?}");
    }
}
