//! Draws each tree's rows, with or without replacement. The rows that a tree drew are its *bag*.
//!
//! A model file stores no bags, only what draws them again. So these draws are part of the format, and must never
//! change: another way to draw needs a new [`Sampler::VERSION`], with this one kept for the files that name it.

use super::groups::GroupSampler;
use super::{Purpose, Random};

const DRAWN_AHEAD: usize = 128;

/// All that is needed, besides a tree's seed, to draw its bag again.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Bagging {
    pub rows: usize,
    /// The draws from each stratum, or the draws of groups.
    pub draws: usize,
    pub replace: bool,
    /// Each row's chance of being drawn, up to a factor. Without replacement, or with groups, it only matters if it is zero.
    pub weights: Option<Vec<f64>>,
    /// Each row's stratum, where classes are drawn from separately.
    pub strata: Option<Vec<u32>>,
    /// Each row's group, where whole groups are drawn.
    pub groups: Option<Vec<u32>>,
}

impl Bagging {
    /// The share of all draws that go to rows which a bag lacks in under 2% of cases, since it draws them four times
    /// on average. It is zero for groups, whose chances are equal.
    pub fn share_nearly_always_drawn(&self) -> f64 {
        if self.groups.is_some() {
            return 0.0;
        }
        let weight = |row: usize| self.weights.as_ref().map_or(1.0, |weights| weights[row]);
        let stratum = |row: usize| self.strata.as_ref().map_or(0, |strata| strata[row] as usize);
        let mut totals = vec![0.0; (0..self.rows).map(stratum).max().map_or(0, |last| last + 1)];
        (0..self.rows).for_each(|row| totals[stratum(row)] += weight(row));
        let chances = (0..self.rows).map(|row| weight(row) / totals[stratum(row)]);
        let of_heavy_rows: f64 = chances.filter(|chance| chance * self.draws as f64 > 4.0).sum();
        of_heavy_rows / totals.iter().filter(|&&total| total > 0.0).count() as f64
    }
}

impl Bagging {
    pub fn has_weight(&self, row: u32) -> bool {
        self.weights.as_ref().is_none_or(|weights| weights[row as usize] > 0.0)
    }

    pub fn rows_with_weight(&self) -> usize {
        self.weights.as_ref().map_or(self.rows, |weights| weights.iter().filter(|&&weight| weight > 0.0).count())
    }

    /// Whether the weights act as chances of being drawn, so that they must not also multiply the rows.
    pub fn draws_by_weight(&self) -> bool {
        self.replace && self.groups.is_none()
    }
}

pub(crate) struct Sampler {
    draws: usize,
    replace: bool,
    strata: Vec<Stratum>,
    groups: Option<GroupSampler>,
}

struct Stratum {
    size: usize,
    /// Empty where the stratum is the whole table.
    rows: Vec<u32>,
    /// Walker's alias table: the chance of keeping a row, and the one to take instead. Empty for equal chances.
    aliases: Vec<(f64, u32)>,
}

impl Sampler {
    /// The number under which model files know this way to draw.
    pub const VERSION: u32 = 1;
    /// The most memory that building one takes.
    pub const BYTES_PER_ROW: usize = 56;

    pub fn new(bagging: &Bagging) -> Self {
        let Bagging { rows, draws, replace, weights, strata, groups } = bagging;
        let groups = groups.as_ref().map(|groups| GroupSampler::new(bagging, groups));
        if groups.is_some() || (weights.is_none() && strata.is_none()) {
            let strata = vec![Stratum { size: *rows, rows: Vec::new(), aliases: Vec::new() }];
            return Self { draws: *draws, replace: *replace, strata, groups };
        }
        let weight = |row: u32| weights.as_ref().map_or(1.0, |weights| weights[row as usize]);
        let stratum = |row: u32| strata.as_ref().map_or(0, |strata| strata[row as usize]);
        let mut eligible: Vec<u32> = (0..*rows as u32).filter(|&row| weight(row) > 0.0).collect();
        eligible.sort_by_key(|&row| stratum(row));
        let strata = eligible.chunk_by(|&a, &b| stratum(a) == stratum(b)).map(|rows| Stratum {
            size: rows.len(),
            rows: rows.to_vec(),
            aliases: alias_table(rows.iter().map(|&row| weight(row)).collect()),
        });
        Self { draws: *draws, replace: *replace, strata: strata.collect(), groups }
    }

    /// Calls `take` with each row that is not out of bag: those drawn, and all others of their groups.
    pub fn touch(&self, seed: u64, mut take: impl FnMut(usize)) {
        match &self.groups {
            Some(groups) => groups.members(seed).into_iter().for_each(|row| take(row as usize)),
            None => self.draw(seed, take),
        }
    }

    /// Calls `take` with each row that the tree of this seed draws, as often as it is drawn.
    #[inline]
    pub fn draw(&self, seed: u64, mut take: impl FnMut(usize)) {
        if let Some(groups) = &self.groups {
            return groups.draw(seed).into_iter().for_each(|row| take(row as usize));
        }
        let mut random = Random::new(Purpose::Bag.key(seed));
        for stratum in &self.strata {
            let row = |index: usize| stratum.rows.get(index).map_or(index, |&row| row as usize);
            if !self.replace {
                random.choose(self.draws, stratum.size, |index| take(row(index)));
                continue;
            }
            if stratum.aliases.is_empty() {
                // Drawing ahead lets the takers of many rows wait for memory together.
                for first in (0..self.draws).step_by(DRAWN_AHEAD) {
                    let indices = &mut [0; DRAWN_AHEAD][..DRAWN_AHEAD.min(self.draws - first)];
                    indices.fill_with(|| random.below(stratum.size));
                    indices.iter().for_each(|&index| take(row(index)));
                }
                continue;
            }
            for _ in 0..self.draws {
                let index = random.below(stratum.size);
                let (keep, alias) = stratum.aliases[index];
                take(row(std::hint::select_unpredictable(random.fraction() < keep, index, alias as usize)));
            }
        }
    }
}

fn alias_table(weights: Vec<f64>) -> Vec<(f64, u32)> {
    if weights.iter().all(|&weight| weight == weights[0]) {
        return Vec::new();
    }
    let total: f64 = weights.iter().sum();
    let share = |weight: &f64| weight / total * weights.len() as f64;
    let mut table: Vec<(f64, u32)> = weights.iter().map(share).zip(0..).collect();
    let (mut light, mut heavy): (Vec<_>, Vec<_>) = (0..table.len()).partition(|&index| table[index].0 < 1.0);
    while let (Some(index), Some(&donor)) = (light.pop(), heavy.last()) {
        table[index].1 = donor as u32;
        table[donor].0 -= 1.0 - table[index].0;
        if table[donor].0 < 1.0 {
            light.extend(heavy.pop());
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(bagging: &Bagging, seed: u64) -> Vec<usize> {
        let mut counts = vec![0; bagging.rows];
        Sampler::new(bagging).draw(seed, |row| counts[row] += 1);
        counts
    }

    #[test]
    fn rows_are_drawn_in_proportion_to_their_weights() {
        let weights = vec![1.0, 0.0, 6.0, 3.0];
        let counts = counts(
            &Bagging { rows: 4, draws: 100_000, replace: true, weights: Some(weights.clone()), ..Bagging::default() },
            1,
        );
        assert_eq!(counts[1], 0);
        for (count, weight) in counts.into_iter().zip(weights) {
            assert!((count as f64 - weight * 10_000.0).abs() < 600.0, "{count} draws for weight {weight}");
        }
    }

    #[test]
    fn every_stratum_gives_the_same_number_of_draws() {
        let counts = counts(
            &Bagging { rows: 5, draws: 40, replace: true, strata: Some(vec![0, 0, 7, 0, 0]), ..Bagging::default() },
            1,
        );
        assert_eq!((counts[2], counts.iter().sum()), (40, 80));
    }
}
