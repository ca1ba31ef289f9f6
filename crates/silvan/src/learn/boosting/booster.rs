//! One booster: its scores and its trees, round by round.

use std::sync::Mutex;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::objective::Scores;
use super::problem::Problem;
use super::quantile::quantile;
use super::recipe::Recipe;
use crate::Result;
use crate::grow::histogram::{Gradients, Grower, Rules, Sapling};
use crate::kernels::boosting::chunks::RowSet;
use crate::memory::ensure_room;
use crate::model::{Link, Tree};
use crate::prepare::binned::BinnedTable;
use crate::sample::mix;

/// The most that one tree may change a logarithm by. Where hessians are tiny, a Newton step would overshoot by far.
const GREATEST_LOG_STEP: f64 = 5.0;
const BYTES_PER_LEAF: usize = 128;

pub(super) struct Booster<'a> {
    problem: &'a Problem<'a>,
    /// The rows that it learns from. The others get scores too.
    learnt: &'a RowSet,
    /// One for all scores, or one for each.
    tables: Vec<BinnedTable>,
    rules: Rules,
    learning_rate: f64,
    seed: u64,
    rounds: usize,
    pub scores: Scores,
    /// Of the rounds that it grew itself.
    pub trees: Vec<Tree>,
}

/// Growers that are not in use. There are as many as have ever grown trees at once.
pub(super) struct Growers {
    idle: Mutex<Vec<Grower>>,
    /// The threads that share one tree.
    threads: usize,
}

impl Growers {
    /// For so many trees at a time.
    pub fn new(trees: usize) -> Self {
        Self { idle: Mutex::default(), threads: Self::threads_per_tree(trees) }
    }

    /// Threads do best with a tree each, if that keeps nearly all of them busy.
    pub fn threads_per_tree(trees: usize) -> usize {
        let threads = rayon::current_num_threads();
        let is_even = 5 * trees >= 4 * trees.next_multiple_of(threads);
        if is_even { 1 } else { (threads / trees).max(2) }
    }

    fn with_one<T>(&self, problem: &Problem, work: impl FnOnce(&mut Grower) -> Result<T>) -> Result<T> {
        let idle = || self.idle.lock().expect("no thread panics while it holds the list");
        let taken = idle().pop();
        let mut grower = taken.map_or_else(|| Grower::new(problem.rows(), self.threads, problem.job.level), Ok)?;
        let result = work(&mut grower);
        idle().push(grower);
        result
    }
}

impl<'a> Booster<'a> {
    pub fn new(problem: &'a Problem, recipe: &Recipe, learnt: &'a RowSet, seed: u64) -> Result<Self> {
        let width = problem.objective.base.len();
        ensure_room(problem.rows(), (width + 1) * size_of::<f64>())?;
        Ok(Self {
            problem,
            learnt,
            tables: problem.tables(learnt, seed)?,
            rules: problem.rules(recipe, learnt.count()),
            learning_rate: recipe.learning_rate,
            seed,
            rounds: 0,
            scores: Scores::start(&problem.objective, problem.rows()),
            trees: Vec::new(),
        })
    }

    /// Goes on from the scores that so many rounds gave.
    pub fn resume(&mut self, rounds: usize, scores: Scores) {
        self.rounds = rounds;
        self.scores = scores;
    }

    pub fn rounds(&self) -> usize {
        self.rounds
    }

    /// Adds a tree for each score.
    pub fn add_round(&mut self, growers: &Growers) -> Result<()> {
        let mut columns = std::mem::take(&mut self.scores.columns);
        ensure_room(columns.len() * self.rules.max_leaves.min(self.problem.rows()), BYTES_PER_LEAF)?;
        let first = self.rounds * columns.len();
        let grow = |(index, column): (usize, &mut Vec<f64>)| {
            let seed = mix(self.seed, (first + index) as u64);
            growers.with_one(self.problem, |grower| self.grow(grower, index, column, seed))
        };
        let trees: Result<Vec<Tree>> = columns.par_iter_mut().with_max_len(1).enumerate().map(grow).collect();
        self.trees.extend(trees?);
        self.scores.columns = columns;
        self.problem.objective.normalise(&mut self.scores);
        self.rounds += 1;
        self.problem.job.check()
    }

    /// Grows the tree of one score, and adds it to that score's `column`.
    fn grow(&self, grower: &mut Grower, index: usize, column: &mut [f64], seed: u64) -> Result<Tree> {
        let Problem { objective, job, weight_unit, .. } = self.problem;
        let scores = (index, &*column, &self.scores.normalisers[..]);
        let write = |rows, gradients: &mut [f32], hessians: &mut [f32]| {
            dispatch!(job.level, simd => objective.gradients(simd, scores, rows, gradients, hessians));
        };
        let gradients =
            Gradients { write: &write, offered: self.learnt.chunks(), weights: objective.weights.as_deref() };
        let sapling = grower.grow(&self.tables[index % self.tables.len()], &self.rules, &gradients, seed, job)?;

        let mut values = match objective.leaf_quantile() {
            Some(share) => self.residual_quantiles(grower, &sapling, column, share),
            None => self.newton_steps(&sapling),
        };
        let greatest = if objective.link() == Link::Identity { f64::MAX } else { GREATEST_LOG_STEP };
        values.iter_mut().for_each(|value| *value = (*value * self.learning_rate).clamp(-greatest, greatest));
        self.problem.check_values(&values)?;
        sapling.make_monotonic(&mut values, &self.rules);
        grower.add_values(&values, column);
        Ok(sapling.into_tree(&values, *weight_unit))
    }

    fn newton_steps(&self, sapling: &Sapling) -> Vec<f64> {
        let Rules { penalty, min_hessian, .. } = self.rules;
        let unit = self.problem.objective.step_unit();
        sapling.leaves.iter().map(|leaf| -leaf.gradient / (leaf.hessian + penalty).max(min_hessian) * unit).collect()
    }

    fn residual_quantiles(&self, grower: &Grower, sapling: &Sapling, scores: &[f64], share: f64) -> Vec<f64> {
        let objective = &self.problem.objective;
        let mut residuals: Vec<_> = sapling.leaves.iter().map(|leaf| Vec::with_capacity(leaf.rows as usize)).collect();
        for (row, leaf) in grower.drawn_rows() {
            residuals[leaf].push((objective.values()[row] - scores[row], objective.weight(row) as f32));
        }
        residuals.par_iter_mut().map(|own| quantile(own, share, objective.is_weighted)).collect()
    }
}
