//! Boosts one recipe on several folds at once, and stops them together where their held-out loss is least.

use rayon::prelude::*;

use super::booster::{Booster, Growers};
use super::judges::Judges;
use super::objective::Scores;
use super::problem::Problem;
use super::recipe::Recipe;
use crate::Result;
use crate::model::Tree;
use crate::sample::mix;

/// The rounds between two looks at the loss.
const STRIDE: usize = 5;
/// A fall is worth more trees if it is this share of the loss, or of its fall so far. The latter counts where most of
/// the loss is beyond any tree's reach, such as an outlier's.
const LEAST_PROGRESS: f64 = 1e-4;
/// Where classes can be told apart without error, their loss falls for ever. This share of the first is low enough.
const NEGLIGIBLE_LOG_LOSS: f64 = 1e-4;

/// How many rounds a recipe gets.
#[derive(Clone, Copy)]
pub(super) enum Rounds {
    Exactly(usize),
    /// Those with the least loss, up to so many.
    Best(usize),
}

/// What became of a recipe.
pub(super) struct Entry {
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
    pub judges: &'a Judges,
}

impl Contest<'_> {
    pub fn enter(&self, recipe: &Recipe, rounds: Rounds, seed: u64, growers: &Growers) -> Result<Entry> {
        let (problem, folds) = (self.problem, &self.judges.folds);
        let start = |fold: usize| Booster::new(problem, recipe, &folds[fold].learnt, mix(seed, fold as u64));
        let mut boosters: Vec<_> = (0..folds.len()).into_par_iter().map(start).collect::<Result<_>>()?;
        let mut scores = Scores::start(&problem.objective, problem.rows());
        let first_loss = self.loss(&scores);
        let negligible = if problem.data.is_classification() { NEGLIGIBLE_LOG_LOSS * first_loss } else { 0.0 };
        let mut best = Entry { rounds: 0, trees: Vec::new(), scores: scores.clone(), loss: f64::INFINITY };
        let trees_per_round = folds.len() * scores.columns.len();

        let (mut done, mut announced) = (0, 0);
        loop {
            let last = match rounds {
                Rounds::Exactly(count) => count,
                Rounds::Best(most) => most.min(best.rounds + patience(best.rounds)),
            };
            if done >= last {
                break;
            }
            problem.job.expect_more((last - std::mem::replace(&mut announced, last)) * trees_per_round);
            // A look after the first round finds the tables on which no tree helps.
            let next = if done == 0 { 1 } else { (done + 1).next_multiple_of(STRIDE).min(last) };
            let boost = |booster: &mut Booster| (done..next).try_for_each(|_| booster.add_round(growers));
            boosters.par_iter_mut().with_max_len(1).try_for_each(boost)?;
            problem.job.advance((next - done) * trees_per_round);
            done = next;

            self.gather(&boosters, &mut scores);
            let loss = self.loss(&scores);
            let least_fall = LEAST_PROGRESS * best.loss.min(first_loss - best.loss).max(0.0);
            let is_progress = best.loss - loss > least_fall && best.loss > negligible;
            if is_progress || best.rounds == 0 || matches!(rounds, Rounds::Exactly(_)) {
                (best.rounds, best.loss) = (done, loss);
                std::mem::swap(&mut best.scores, &mut scores);
            }
        }

        let kept = best.rounds * scores.columns.len();
        best.trees = boosters.into_iter().map(|booster| booster.trees.into_iter().take(kept).collect()).collect();
        Ok(best)
    }

    /// Gives each row the scores of the booster that held it out.
    fn gather(&self, boosters: &[Booster], scores: &mut Scores) {
        for (booster, fold) in boosters.iter().zip(&self.judges.folds) {
            for (column, own) in scores.columns.iter_mut().zip(&booster.scores.columns) {
                fold.held_out.rows().for_each(|row| column[row] = own[row]);
            }
        }
        self.problem.objective.normalise(scores);
    }

    /// The mean over the judges, in the objective's unit.
    pub fn loss(&self, scores: &Scores) -> f64 {
        self.problem.objective.mean_losses(scores, [&self.judges.rows])[0]
    }
}

/// The rounds without progress after which boosting ends. The longer the loss fell, the longer it may pause.
fn patience(best_rounds: usize) -> usize {
    20 + best_rounds / 10
}
