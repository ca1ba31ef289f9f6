//! Finds the shares in which several boosters are best added up. A blend of sums of trees is one sum of trees.

use super::contest::{Contest, Entry};
use super::objective::Scores;

/// A blend is made of this many parts, each of which goes to one entry.
const PARTS: usize = 6;

pub(super) struct Blend {
    /// One for each entry. They add up to one.
    pub shares: Vec<f64>,
    pub scores: Scores,
    pub loss: f64,
}

impl Blend {
    /// Gives each part in turn to the entry that lowers the held-out loss most, which is Caruana's ensemble selection.
    pub fn of(entries: &[Entry], contest: &Contest) -> Self {
        let mut parts = vec![0; entries.len()];
        let mut best: Option<Self> = None;
        for _ in 0..if entries.len() > 1 { PARTS } else { 1 } {
            let with_one_more = |entry: usize| {
                let mut parts = parts.clone();
                parts[entry] += 1;
                (entry, Self::new(&parts, entries, contest))
            };
            let (entry, blend) = (0..entries.len())
                .map(with_one_more)
                .min_by(|a, b| a.1.loss.total_cmp(&b.1.loss))
                .expect("there is an entry");
            parts[entry] += 1;
            best = best.filter(|best| best.loss <= blend.loss).or(Some(blend));
        }
        best.expect("there is a part")
    }

    fn new(parts: &[usize], entries: &[Entry], Contest { problem, judges, .. }: &Contest) -> Self {
        let total: usize = parts.iter().sum();
        let shares: Vec<f64> = parts.iter().map(|&part| part as f64 / total as f64).collect();
        let mut columns = vec![vec![0.0; problem.rows()]; problem.objective.base.len()];
        for (entry, &share) in entries.iter().zip(&shares).filter(|(_, share)| **share > 0.0) {
            for (column, own) in columns.iter_mut().zip(&entry.scores.columns) {
                column.iter_mut().zip(own).for_each(|(sum, score)| *sum += share * score);
            }
        }
        let scores = Scores::new(&problem.objective, columns);
        let [loss] = problem.objective.mean_losses(&scores, [judges]);
        Self { shares, scores, loss }
    }
}
