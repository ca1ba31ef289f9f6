//! Adds up several boosters, in the shares that do best. A blend of sums of trees is one sum of trees.

use std::sync::Arc;

use super::contest::{Contest, Entry};
use super::objective::Scores;
use super::quantile::quantile;
use crate::model::{Answers, Tree};

/// A blend is made of up to this many parts, each of which goes to one entry.
pub(super) const PARTS: usize = 6;

pub(super) struct Blend {
    /// One for each entry. They add up to one.
    pub shares: Vec<f64>,
    pub scores: Scores,
    pub loss: f64,
    /// What the scores have gained beyond the entries' own.
    shift: f64,
}

impl Blend {
    /// Gives each part in turn to the entry that lowers the held-out loss most, which is Caruana's ensemble selection.
    /// `None` without entries.
    pub fn of(entries: &[Entry], most_parts: usize, contest: &Contest) -> Option<Self> {
        let mut parts = vec![0; entries.len()];
        let mut best: Option<Self> = None;
        for _ in 0..if entries.len() > 1 { most_parts } else { 1 } {
            let with_one_more = |entry: usize| {
                let mut parts = parts.clone();
                parts[entry] += 1;
                (entry, Self::new(&parts, entries, contest))
            };
            let (entry, blend) = (0..entries.len()).map(with_one_more).min_by(|a, b| a.1.loss.total_cmp(&b.1.loss))?;
            parts[entry] += 1;
            best = best.filter(|best| best.loss <= blend.loss).or(Some(blend));
        }
        best
    }

    /// Trees fit their own rows best, so on others a quantile falls short of its share. This moves it to where it holds.
    pub fn calibrate_quantile(&mut self, share: f64, Contest { problem, judges }: &Contest) {
        let (objective, scores) = (&problem.objective, &mut self.scores.columns[0]);
        let residual = |row: usize| (objective.values()[row] - scores[row], objective.weight(row) as f32);
        self.shift = quantile(&mut Vec::from_iter(judges.rows.rows().map(residual)), share, objective.is_weighted);
        scores.iter_mut().for_each(|score| *score += self.shift);
    }

    /// Adds its shift to the first tree of each of so many `folds`. The base must stay what guessing answers.
    pub fn shifted(&self, mut trees: Vec<Arc<Tree>>, folds: usize) -> Vec<Arc<Tree>> {
        for tree in trees.iter_mut().take(folds).filter(|_| self.shift != 0.0) {
            if let Answers::Values { values, .. } = &mut Arc::make_mut(tree).leaves.answers {
                values.iter_mut().for_each(|value| *value += self.shift / folds as f64);
            }
        }
        trees
    }

    fn new(parts: &[usize], entries: &[Entry], contest: &Contest) -> Self {
        let objective = &contest.problem.objective;
        let total: usize = parts.iter().sum();
        let shares: Vec<f64> = parts.iter().map(|&part| part as f64 / total as f64).collect();
        let mut columns = vec![vec![0.0; contest.problem.rows()]; objective.base.len()];
        for (entry, &share) in entries.iter().zip(&shares).filter(|(_, share)| **share > 0.0) {
            for (column, own) in columns.iter_mut().zip(&entry.scores.columns) {
                column.iter_mut().zip(own).for_each(|(sum, score)| *sum += share * score);
            }
        }
        let scores = Scores::new(objective, columns);
        Self { shares, loss: contest.loss(&scores), scores, shift: 0.0 }
    }
}

/// The trees of a blend, given each booster's share and its trees in each fold. A round has a tree for each fold and
/// each of so many `scores`. Rounds are merged so that all boosters advance in step, and any first rounds make sense.
pub(super) fn merge(boosters: Vec<(f64, Vec<Vec<Tree>>)>, scores: usize) -> Vec<Arc<Tree>> {
    let mut placed = Vec::new();
    for (booster, (share, folds)) in boosters.into_iter().enumerate().filter(|(_, (share, _))| *share > 0.0) {
        let factor = share / folds.len() as f64;
        for trees in folds {
            let rounds = (trees.len() / scores) as f64;
            for (index, mut tree) in trees.into_iter().enumerate() {
                if let Answers::Values { values, .. } = &mut tree.leaves.answers {
                    values.iter_mut().for_each(|value| *value *= factor);
                }
                placed.push(((index / scores) as f64 / rounds, booster, Arc::new(tree)));
            }
        }
    }
    // The sort is stable, so a round keeps the order of its folds and scores.
    placed.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    placed.into_iter().map(|(_, _, tree)| tree).collect()
}
