//! Gradient boosting's rule: trees add up to scores, and the inverse of a link turns those into predictions.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::{Combiner, Model, Profile};
use crate::kernels::exp::exp;
use crate::{Error, Result, Run};

/// How a prediction relates to the scores that the trees add up to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// The score is the predicted value.
    Identity,
    /// The score is the logarithm of the predicted value.
    Log,
    /// The score is the log-odds of the second of two classes.
    Logit,
    /// Each class has a score, and the probabilities are their softmax.
    Softmax,
}

/// A sum of trees. A row has a *score* for each number in `base`, and tree `t` adds its leaf's value to score
/// `t % base.len()`, in the order of the trees.
#[derive(Clone, Debug, PartialEq)]
pub struct Sum {
    /// What the scores mean.
    pub link: Link,
    /// The scores before the first tree.
    pub base: Vec<f64>,
}

/// The folds of a sum that is the mean of several boosters. Tree `t` belongs to fold `(t / scores) % count`, and learnt
/// from the rows outside that fold. Its leaves are already divided by `count`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Folds {
    pub count: usize,
    /// The fold of each training row, or [`Self::NONE`].
    pub of_rows: Vec<u8>,
}

impl Folds {
    /// For a row without weight, which no tree learnt from.
    pub const NONE: u8 = u8::MAX;
}

impl Sum {
    /// Turns rows of scores into rows of slots.
    pub(crate) fn predictions(&self, scores: &[f64]) -> Vec<f64> {
        let mut slots = vec![0.0; scores.len() * if self.link == Link::Logit { 2 } else { 1 }];
        self.write_predictions(scores, &mut slots);
        slots
    }

    /// Like [`Self::predictions`], into room for just those rows.
    pub(crate) fn write_predictions(&self, scores: &[f64], slots: &mut [f64]) {
        dispatch!(Level::new(), _ => match self.link {
            Link::Identity => slots.copy_from_slice(scores),
            Link::Log => {
                for (slot, &score) in slots.iter_mut().zip(scores) {
                    *slot = exp(score);
                }
            }
            Link::Logit => {
                for (row, &score) in slots.as_chunks_mut().0.iter_mut().zip(scores) {
                    let second = 1.0 / (1.0 + exp(-score));
                    *row = [1.0 - second, second];
                }
            }
            Link::Softmax => softmax(scores, self.base.len(), slots),
        })
    }
}

/// Each step is a pass of its own, so that vectors serve the exponentials however few the classes are.
#[inline(always)]
fn softmax(scores: &[f64], classes: usize, shares: &mut [f64]) {
    for (scores, shares) in scores.chunks_exact(classes).zip(shares.chunks_exact_mut(classes)) {
        let greatest = scores.iter().fold(f64::NEG_INFINITY, |most, &score| if score > most { score } else { most });
        shares.iter_mut().zip(scores).for_each(|(share, score)| *share = score - greatest);
    }
    for share in &mut *shares {
        *share = exp(*share);
    }
    for shares in shares.chunks_exact_mut(classes) {
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
    }
}

impl Profile {
    /// The numbers in one leaf's answer.
    pub fn leaf_width(&self) -> usize {
        match self.combiner {
            Combiner::Mean(_) | Combiner::WeightedVote(_) | Combiner::WeightedMedian(_) => self.width(),
            Combiner::Sum(_) | Combiner::Isolation(_) => 1,
        }
    }
}

impl Model {
    /// The number of folds, if the model is the mean of boosters that each left one out. Its out-of-bag results are
    /// then out of fold.
    pub fn folds(&self) -> Option<usize> {
        self.row_folds().map(|folds| folds.count)
    }

    pub(crate) fn row_folds(&self) -> Option<&Folds> {
        self.origin.as_ref()?.folds.as_ref()
    }

    /// The trees that one round adds: in a sum, one for each score and fold, and otherwise one.
    pub fn trees_per_round(&self) -> usize {
        self.combiner().as_sum().map_or(1, |sum| sum.base.len() * self.folds().unwrap_or(1))
    }

    /// The number of rounds, which is that of the [stages](Self::stages).
    pub fn rounds(&self) -> usize {
        self.trees.len() / self.trees_per_round()
    }

    /// The model of the first so many [rounds](Self::rounds), whose trees it shares.
    pub fn first_rounds(&self, rounds: usize, run: Run) -> Result<Self> {
        let all = self.rounds();
        if !(1..=all).contains(&rounds) {
            return Err(Error::Incompatible(format!("the model can keep 1 to {all} rounds, and not {rounds}")));
        }
        if rounds == all {
            return Ok(self.clone());
        }
        if self.combiner().as_sum().is_none() {
            return self.select_trees(0..rounds, run);
        }
        let mut profile = Profile::clone(&self.profile);
        profile.recount(rounds);
        let trees = self.trees[..rounds * self.trees_per_round()].to_vec();
        run.execute(0, |_| Self::new(Arc::new(profile), trees, self.origin.clone()))
    }

    /// Refuses a sum of trees, whose trees mean nothing apart. `what` is what they cannot be, such as "pruned".
    pub(super) fn refuse_sum(&self, what: &str) -> Result<()> {
        match self.combiner().as_sum().and(self.combiner().why_not_mean()) {
            Some(reason) => Err(Error::Incompatible(format!("the trees cannot be {what}, because {reason}"))),
            None => Ok(()),
        }
    }
}
