//! Orders a feature's many levels by their mean target, which is *target encoding*.
//!
//! A mean that includes a row's own target would give that target away, and trees would memorise ids. So the training
//! rows are divided into parts, and each row gets its level's mean in the other parts.

use std::sync::Arc;

use super::Source;
use super::column::{BinnedColumn, Binning, RowBins};
use super::edges::{BinFinder, Survey};
use crate::data::NO_LEVEL;
use crate::sample::mix;

const PARTS: usize = 5;
/// Finer bins would let trees tell a level's parts apart, whose means fall as their own targets rise.
const BINS: usize = 32;
/// A level's mean is pulled toward that of all rows, as if it had so many more of those.
const PRIOR_ROWS: f64 = 5.0;

/// A feature that is to be encoded.
pub(crate) struct Encoding {
    pub feature: usize,
    pub levels: usize,
    /// Of each row.
    pub codes: Vec<u32>,
}

/// A training row, as an encoding sees it.
#[derive(Clone, Copy)]
pub(crate) struct Teacher {
    pub row: u32,
    /// Rows of one group share a part.
    pub group: u32,
    pub target: f32,
    /// They average about one.
    pub weight: f32,
}

impl Encoding {
    /// The column that the `teachers` give, unless no level stands out and none is missing. Other rows get the means of all teachers, as
    /// new rows will.
    pub fn column(&self, teachers: &[Teacher], seed: u64) -> Option<BinnedColumn> {
        let weight: f64 = teachers.iter().map(|teacher| f64::from(teacher.weight)).sum();
        let prior = teachers.iter().map(|teacher| f64::from(teacher.target * teacher.weight)).sum::<f64>() / weight;
        let known = teachers.iter().filter(|teacher| self.codes[teacher.row as usize] != NO_LEVEL);
        let place = |teacher: &Teacher| {
            (self.codes[teacher.row as usize] as usize, (mix(seed, teacher.group.into()) % PARTS as u64) as usize)
        };

        // For each level and part, the weighted sum of the targets less the prior, and the weight.
        let mut sums = vec![[[0.0; 2]; PARTS]; self.levels + 1];
        for (teacher, (level, part)) in known.clone().map(|teacher| (teacher, place(teacher))) {
            sums[level][part][0] += (f64::from(teacher.target) - prior) * f64::from(teacher.weight);
            sums[level][part][1] += f64::from(teacher.weight);
        }
        let mean = |level: usize, left_out: Option<usize>| {
            let parts = || (0..PARTS).filter(|&part| Some(part) != left_out).map(|part| sums[level][part]);
            parts().map(|part| part[0]).sum::<f64>() / (parts().map(|part| part[1]).sum::<f64>() + PRIOR_ROWS)
        };
        let means: Vec<f64> = known.clone().map(place).map(|(level, part)| mean(level, Some(part))).collect();
        let edges = Survey::of(&means).edges(BINS);
        let has_missing = self.codes.contains(&NO_LEVEL);
        if edges.is_empty() && !has_missing {
            return None;
        }

        let (finder, bins) = (BinFinder::new(&edges), edges.len() + 1);
        let positions: Arc<[u32]> = (0..=self.levels).map(|level| finder.bin(mean(level, None)).into()).collect();
        let bin = |&code: &u32| if code == NO_LEVEL { bins as u8 } else { positions[code as usize] as u8 };
        let mut rows: Vec<u8> = self.codes.iter().map(bin).collect();
        known.zip(means).for_each(|(teacher, mean)| rows[teacher.row as usize] = finder.bin(mean));
        Some(BinnedColumn {
            source: Source { feature: self.feature, part: None },
            has_missing,
            rows: RowBins::from_dense(finder.bin(0.0), rows),
            binning: Binning::Positions(positions),
            bins,
        })
    }
}
