//! Boosts one recipe on several folds at once, and stops them together where their held-out loss is least.

use rayon::prelude::*;

use super::booster::{Booster, Growers};
use super::objective::Scores;
use super::problem::Problem;
use super::recipe::Recipe;
use super::tuned::knob;
use crate::Result;
use crate::kernels::boosting::chunks::RowSet;
use crate::model::Tree;
use crate::sample::mix;

/// The rounds between two looks at the loss.
const STRIDE: usize = 5;
/// A fall in the loss by less than this share is not worth more trees.
const LEAST_PROGRESS: f64 = 1e-4;

/// The rows that one booster learns from, and those that judge it.
pub(super) struct Fold {
    pub learnt: RowSet,
    pub held_out: RowSet,
}

/// How many rounds a recipe gets.
#[derive(Clone, Copy)]
pub(super) enum Rounds {
    Exactly(usize),
    /// Those with the least loss, up to so many.
    Best(usize),
}

/// A recipe, and what became of it.
pub(super) struct Entry {
    pub recipe: Recipe,
    pub rounds: usize,
    /// Those of each fold.
    pub trees: Vec<Vec<Tree>>,
    /// Each row's, from the fold that held it out.
    pub scores: Scores,
    pub loss: f64,
}

/// The rows on which recipes are compared.
pub(super) struct Contest<'a> {
    pub problem: &'a Problem<'a>,
    pub folds: &'a [Fold],
    /// The rows that any fold holds out.
    pub judges: &'a RowSet,
    pub growers: &'a Growers,
}

impl Contest<'_> {
    pub fn enter(&self, recipe: Recipe, rounds: Rounds, seed: u64) -> Result<Entry> {
        let Self { problem, folds, judges, growers } = *self;
        let start = |fold: usize| Booster::new(problem, &recipe, &folds[fold].learnt, mix(seed, fold as u64));
        let mut boosters: Vec<_> = (0..folds.len()).into_par_iter().map(start).collect::<Result<_>>()?;
        let mut scores = Scores::start(&problem.objective, problem.rows());
        let mut best = Entry { recipe, rounds: 0, trees: Vec::new(), scores: scores.clone(), loss: f64::INFINITY };
        let (Rounds::Exactly(most) | Rounds::Best(most)) = rounds;

        // A look after the first round finds the tables on which no tree helps.
        let mut done = 0;
        while done < most {
            let next = if done == 0 { 1 } else { (done + 1).next_multiple_of(STRIDE).min(most) };
            boosters
                .par_iter_mut()
                .with_max_len(1)
                .try_for_each(|booster| (done..next).try_for_each(|_| booster.add_round(growers)))?;
            problem.job.advance((next - done) * folds.len() * scores.columns.len());
            done = next;

            for (booster, fold) in boosters.iter().zip(folds) {
                for (column, own) in scores.columns.iter_mut().zip(&booster.scores.columns) {
                    fold.held_out.rows().for_each(|row| column[row] = own[row]);
                }
            }
            problem.objective.normalise(&mut scores);
            let [loss] = problem.objective.mean_losses(&scores, [judges]);
            if matches!(rounds, Rounds::Exactly(_)) || best.rounds == 0 || loss < best.loss * (1.0 - LEAST_PROGRESS) {
                (best.rounds, best.loss) = (done, loss);
                std::mem::swap(&mut best.scores, &mut scores);
            } else if done >= best.rounds + patience(best.rounds) {
                break;
            }
        }

        let kept = best.rounds * scores.columns.len();
        best.trees = boosters.into_iter().map(|booster| booster.trees.into_iter().take(kept).collect()).collect();
        Ok(best)
    }
}

/// The rounds without progress after which boosting ends. The slower the loss fell, the longer it may pause.
fn patience(best_rounds: usize) -> usize {
    knob("PAT", 20.0) as usize + best_rounds / 10
}
