//! Minimises a penalised loss by L-BFGS.

use std::cell::{Ref, RefCell};

use argmin::core::{CostFunction, Executor, Gradient, State, TerminationReason};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use rayon::prelude::*;

use super::basis::Basis;
use super::design::{Design, ROWS_PER_TASK};
use super::loss::Loss;
use crate::run::Job;
use crate::{Error, Result};

/// The evaluations of the loss that progress is measured against, and the most steps of the solver.
pub(super) const MOST_STEPS: usize = 2000;
const REMEMBERED_STEPS: usize = 10;

/// The mean penalised loss, at a place in the solver's basis.
struct Objective<'a> {
    design: &'a Design,
    loss: Loss<'a>,
    weights: &'a [f64],
    margins: usize,
    basis: Basis,
    job: &'a Job,
    /// The solver asks for the cost and the gradient of one point several times.
    last: RefCell<Point>,
}

#[derive(Default)]
struct Point {
    place: Vec<f64>,
    cost: f64,
    gradient: Vec<f64>,
}

/// The coefficients, and whether they are the minimum.
pub(super) fn solve(
    design: &Design,
    loss: Loss,
    weights: &[f64],
    margins: usize,
    job: &Job,
) -> Result<(Vec<f64>, bool)> {
    let basis = Basis::new(design, weights, loss.curvature(), margins);
    let objective = Objective { design, loss, weights, margins, basis, job, last: RefCell::default() };
    let outcome = minimise(&objective);
    job.check()?;
    let (place, is_solved) = outcome.map_err(|cause| Error::Data(format!("the linear solver failed: {cause}")))?;
    Ok((objective.basis.coefficients(&place), is_solved))
}

/// The norm of the gradient at which the model is solved. In the solver's basis, its square is near the fall in the
/// mean loss that is still to be had. Small tables are cheap to solve finely, and there one row moves a score most.
fn tolerance(rows: usize) -> f64 {
    (1e-7 * rows as f64).clamp(1e-5, 3e-4)
}

fn minimise(objective: &Objective) -> Result<(Vec<f64>, bool), argmin::core::Error> {
    let tolerance = tolerance(objective.weights.len());
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), REMEMBERED_STEPS).with_tolerance_grad(tolerance)?;
    let start = vec![0.0; objective.basis.dimensions()];
    let executor = Executor::new(objective, solver).ctrlc(false);
    let mut state = executor.configure(|state| state.param(start).max_iters(MOST_STEPS as u64)).run()?.state;
    let is_solved = state.get_termination_reason() == Some(&TerminationReason::SolverConverged);
    Ok((state.take_best_param().unwrap_or_else(|| vec![0.0; objective.basis.dimensions()]), is_solved))
}

impl Objective<'_> {
    fn at(&self, place: &[f64]) -> Result<Ref<'_, Point>> {
        self.job.check()?;
        if self.last.borrow().place != place {
            self.last.replace(self.evaluate(place));
            self.job.advance(1);
        }
        Ok(self.last.borrow())
    }

    fn evaluate(&self, place: &[f64]) -> Point {
        let coefficients = self.basis.coefficients(place);
        let mut slopes = self.design.margins(&coefficients, self.margins);
        let mut cost = differentiate_rows(self.loss, self.weights, &mut slopes, self.margins);
        let mut gradient = self.design.pool(&slopes, self.margins);
        let penalised = coefficients.len() - if self.loss.penalises_intercept() { 0 } else { self.margins };
        for (slope, coefficient) in gradient.iter_mut().zip(&coefficients[..penalised]) {
            cost += coefficient * coefficient / 2.0;
            *slope += coefficient;
        }
        let total: f64 = self.weights.iter().sum();
        gradient.iter_mut().for_each(|slope| *slope /= total);
        Point { place: place.to_vec(), cost: cost / total, gradient: self.basis.gradient(gradient) }
    }
}

/// Returns the weighted sum of the losses, and replaces the margins with its slopes.
fn differentiate_rows(loss: Loss, weights: &[f64], margins: &mut [f64], width: usize) -> f64 {
    let tasks = margins.par_chunks_mut(ROWS_PER_TASK * width).enumerate().map(|(task, margins)| {
        let losses = margins.chunks_exact_mut(width).zip(task * ROWS_PER_TASK..).map(|(margins, row)| {
            let loss = loss.differentiate(row, margins);
            margins.iter_mut().for_each(|slope| *slope *= weights[row]);
            loss * weights[row]
        });
        losses.sum::<f64>()
    });
    // Adding the tasks' sums in order gives the same bits on any number of threads.
    tasks.collect::<Vec<_>>().iter().sum()
}

impl CostFunction for &Objective<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, place: &Vec<f64>) -> Result<f64, argmin::core::Error> {
        Ok(self.at(place)?.cost)
    }
}

impl Gradient for &Objective<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, place: &Vec<f64>) -> Result<Vec<f64>, argmin::core::Error> {
        Ok(self.at(place)?.gradient.clone())
    }
}
