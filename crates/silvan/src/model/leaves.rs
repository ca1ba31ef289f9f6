//! What a tree's leaves hold.
//!
//! A prediction is a row of *slots*: one for each class of each output, or one for each output's value.

use super::LeafEvents;
use crate::data::Output;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Leaves {
    pub weights: Vec<f64>,
    /// The distinct training rows in each.
    pub rows: Vec<u32>,
    pub answers: Answers,
    /// Kept for quantiles.
    pub targets: Option<LeafTargets>,
    /// Kept by every tree of a survival model, and by no other.
    pub events: Option<LeafEvents>,
}

/// The training targets in each leaf, and their weights. A leaf whose targets all equal its answer lists none.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LeafTargets {
    ends: Vec<u32>,
    targets: Vec<(f64, f64)>,
}

impl LeafTargets {
    pub fn push(&mut self, targets: &[(f64, f64)]) {
        self.targets.extend(targets);
        self.ends.push(self.targets.len() as u32);
    }

    /// Those of all leaves together.
    pub fn count(&self) -> usize {
        self.targets.len()
    }

    #[inline]
    pub fn of(&self, leaf: usize) -> &[(f64, f64)] {
        if self.targets.is_empty() {
            return &[];
        }
        &self.targets[leaf.checked_sub(1).map_or(0, |before| self.ends[before]) as usize..self.ends[leaf] as usize]
    }

    /// Appends a leaf's targets, with weights that add up to one.
    #[inline]
    pub fn add_shares(&self, leaf: usize, answer: f64, shares: &mut Vec<(f64, f64)>) {
        match self.of(leaf) {
            [] => shares.push((answer, 1.0)),
            targets => {
                let total: f64 = targets.iter().map(|target| target.1).sum();
                shares.extend(targets.iter().map(|&(value, weight)| (value, weight / total)));
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answers {
    Values {
        /// A row of slots for each leaf.
        values: Vec<f64>,
        /// Each leaf's impurity, up to the last that is not zero.
        impurities: Vec<f64>,
    },
    Classes(ClassShares),
}

/// Most leaves hold one class, and none pays for the classes that it lacks.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ClassShares {
    width: u32,
    /// The share of a leaf that holds one class: 1, unless the shares were scaled.
    whole: f64,
    /// For each leaf, its one slot, or `width` plus the index of its mixture. In ID3 and C4.5, where a walk can end
    /// at a split by level, the answers of those splits follow.
    pub codes: Vec<u32>,
    starts: Vec<usize>,
    /// The slots, rising, and the shares of all mixtures.
    mixtures: Vec<(u32, f64)>,
}

impl ClassShares {
    pub fn new(width: usize, leaves: usize) -> Self {
        Self {
            width: width as u32,
            whole: 1.0,
            codes: Vec::with_capacity(leaves),
            starts: vec![0],
            mixtures: Vec::new(),
        }
    }

    /// Adds a leaf with these slots, rising, and their shares.
    #[inline]
    pub fn push(&mut self, shares: &[(u32, f64)]) {
        if let [(slot, _)] = shares {
            return self.codes.push(*slot);
        }
        self.codes.push(self.code_count() as u32);
        self.mixtures.extend(shares);
        self.starts.push(self.mixtures.len());
    }

    pub fn code_count(&self) -> usize {
        self.width as usize + self.mixture_count()
    }

    pub fn mixture_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Those of all mixtures together.
    pub fn mixed_share_count(&self) -> usize {
        self.mixtures.len()
    }

    #[inline(always)]
    pub fn for_each_share(&self, code: u32, mut take: impl FnMut(usize, f64)) {
        match code.checked_sub(self.width).map(|mixture| mixture as usize) {
            None => take(code as usize, self.whole),
            Some(mixture) => {
                let shares = &self.mixtures[self.starts[mixture]..self.starts[mixture + 1]];
                shares.iter().for_each(|&(slot, share)| take(slot as usize, share));
            }
        }
    }

    /// The same leaves, with every share multiplied.
    pub fn times(&self, factor: f64) -> Self {
        let mixtures = self.mixtures.iter().map(|&(slot, share)| (slot, share * factor)).collect();
        Self { whole: self.whole * factor, mixtures, codes: self.codes.clone(), starts: self.starts.clone(), ..*self }
    }

    /// The same leaves, each giving all to its favourite class of each output.
    pub fn hardened(&self, outputs: &[Output]) -> Self {
        let mut hard = Self::new(self.width as usize, self.codes.len());
        let mut favourites: Vec<(u32, f64)> = Vec::new();
        for &code in &self.codes {
            let (mut outputs, mut output_end) = (outputs.iter(), 0);
            favourites.clear();
            self.for_each_share(code, |slot, share| match favourites.last_mut() {
                Some(favourite) if slot < output_end => {
                    *favourite = if share > favourite.1 { (slot as u32, share) } else { *favourite }
                }
                _ => {
                    output_end += outputs.next().map_or(0, Output::width);
                    favourites.push((slot as u32, share));
                }
            });
            favourites.iter_mut().for_each(|favourite| favourite.1 = 1.0);
            hard.push(&favourites);
        }
        hard
    }
}

impl Answers {
    /// What stands for a leaf's answer; leaves may share it.
    #[inline(always)]
    pub fn code(&self, leaf: usize) -> u32 {
        match self {
            Self::Values { .. } => leaf as u32,
            Self::Classes(shares) => shares.codes[leaf],
        }
    }

    /// Calls `take` with each of so many slots in which the answer of a code may not be zero, and with what it holds.
    #[inline(always)]
    pub fn for_each(&self, code: u32, width: usize, mut take: impl FnMut(usize, f64)) {
        match self {
            Self::Values { values, .. } => {
                let own = &values[code as usize * width..][..width];
                own.iter().enumerate().for_each(|(slot, &value)| take(slot, value));
            }
            Self::Classes(shares) => shares.for_each_share(code, take),
        }
    }

    /// One of the `width` slots of a code's answer.
    pub fn get(&self, code: u32, slot: usize, width: usize) -> f64 {
        let mut found = 0.0;
        self.for_each(code, width, |other, value| found = if other == slot { value } else { found });
        found
    }

    /// Adds the answer of a code to a row of slots.
    #[inline(always)]
    pub fn add(&self, code: u32, slots: &mut [f64]) {
        self.add_weighted(code, 1.0, slots);
    }

    #[inline(always)]
    pub fn add_weighted(&self, code: u32, weight: f64, slots: &mut [f64]) {
        match self {
            Self::Values { values, .. } => {
                let values = &values[code as usize * slots.len()..];
                slots.iter_mut().zip(values).for_each(|(slot, value)| *slot += weight * value);
            }
            Self::Classes(shares) => shares.for_each_share(code, |slot, share| slots[slot] += weight * share),
        }
    }
}

/// The index of the greatest value; a tie goes to the first.
#[inline]
pub(crate) fn first_greatest(values: &[f64]) -> usize {
    (1..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}
