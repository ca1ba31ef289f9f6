//! Linear baselines, which tell whether a table needs trees at all.
//!
//! Each minimises half the squared norm of its coefficients plus the sum of the rows' losses, as scikit-learn's
//! `LogisticRegression`, `LinearSVC` and `Ridge` do by default.

mod basis;
mod design;
mod loss;
mod solver;

use self::design::{Design, Encoding, Scaling};
use self::loss::Loss;
use crate::data::{Dataset, Output, Schema, Table, Truth};
use crate::error::{ensure_data, within_limit};
use crate::evaluate::{Evaluation, score_output};
use crate::limits::MAX_COEFFICIENTS;
use crate::{Result, Run};

const NO_SURVIVAL: &str = "a linear baseline does not handle censored times";

/// A kind of linear model, with an L2 penalty of strength one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Baseline {
    /// Logistic regression; multinomial for more than two classes.
    Logistic,
    /// A support vector machine with the squared hinge loss; each class against the rest for more than two.
    LinearSvm,
    /// Least squares, for regression.
    Ridge,
}

/// A fitted [`Baseline`], with the scaling, filling and one-hot coding that it learned from its training rows.
#[derive(Clone, Debug)]
pub struct LinearModel {
    schema: Schema,
    output: Output,
    encoding: Encoding,
    /// For regression, which is solved for the standardised target.
    target_scaling: Option<Scaling>,
    /// A row for each slot of the encoding, with a number for each margin.
    coefficients: Vec<f64>,
    is_solved: bool,
}

impl Baseline {
    /// Solves the model. Numbers are standardised, with the mean for a missing value. Each level gets an indicator, and so do a
    /// categorical column's missing values. Weights are scaled to a mean of one. The table must not be sparse.
    ///
    /// ```
    /// use silvan::{Baseline, Run, Synthetic};
    ///
    /// let data = Synthetic::regression().noise(0.0).dataset()?;
    /// assert!(Baseline::Ridge.fit(&data, Run::new())?.score(&data, Run::new())? > 0.999);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn fit(self, data: &Dataset, run: Run) -> Result<LinearModel> {
        ensure_data!(data.targets().len() == 1, "a linear baseline takes one target");
        ensure_data!(!data.is_survival(), "{NO_SURVIVAL}");
        let (target, weights) = (&data.targets()[0], weights_of_mean_one(data));
        let (output, schema) = (target.output().clone(), Schema::of(data.table()));
        let target_scaling = target.as_values().map(|values| Scaling::of(values.iter().copied(), &weights));
        let loss = match (self, &target.truth, target_scaling) {
            (Self::Logistic, Truth::Classes(classes), _) => Some(Loss::Logistic(classes)),
            (Self::LinearSvm, Truth::Classes(classes), _) => Some(Loss::SquaredHinge(classes)),
            (Self::Ridge, Truth::Values(values), Some(scaling)) => Some(Loss::Squared(values, scaling)),
            _ => None,
        };
        let unsuited =
            || crate::Error::Data("ridge is for regression, and the other baselines are for classification".into());
        let (loss, margins) = (loss.ok_or_else(unsuited)?, margins_per_row(&output));
        let (encoding, (coefficients, is_solved)) = run.execute(solver::MOST_STEPS, |job| {
            let table = schema.align(data.table())?;
            let encoding = Encoding::of(&table, &weights)?;
            let count = encoding.slots().saturating_mul(margins);
            within_limit(
                count,
                MAX_COEFFICIENTS,
                "linear coefficients (numeric columns and categories, times classes)",
            )?;
            let solution = solver::solve(&Design::new(&encoding, &table, &schema)?, loss, &weights, margins, job)?;
            Ok((encoding, solution))
        })?;
        Ok(LinearModel { schema, output, encoding, target_scaling, coefficients, is_solved })
    }
}

impl LinearModel {
    /// For each row, the predicted value, or a margin for each class of which the greatest wins. A level that training
    /// never saw adds nothing.
    pub fn predict(&self, table: &Table, run: Run) -> Result<Vec<f64>> {
        let margins = run.execute(0, |_| {
            let design = Design::new(&self.encoding, &self.schema.align(table)?, &self.schema)?;
            Ok(design.margins(&self.coefficients, margins_per_row(&self.output)))
        })?;
        Ok(match self.target_scaling {
            Some(scaling) => margins.into_iter().map(|margin| scaling.restore(margin)).collect(),
            None if self.output.width() == 2 => margins.into_iter().flat_map(|margin| [-margin, margin]).collect(),
            None => margins,
        })
    }

    /// Accuracy or R² on the first target of `data`.
    pub fn score(&self, data: &Dataset, run: Run) -> Result<f64> {
        Ok(self.evaluate(data, run)?.score())
    }

    /// Margins are no probabilities, so only the scores that rank or count rows mean anything.
    pub(crate) fn evaluate(&self, data: &Dataset, run: Run) -> Result<Evaluation> {
        ensure_data!(!data.is_survival(), "{NO_SURVIVAL}");
        let margins = self.predict(data.table(), run)?;
        score_output(data.target()?, &self.output, None, None, data, margins.chunks_exact(self.output.width()))
    }

    /// Whether the solver reached the minimum before it ran out of steps.
    pub fn is_solved(&self) -> bool {
        self.is_solved
    }
}

/// Two classes share one margin, which speaks for the second.
fn margins_per_row(output: &Output) -> usize {
    if output.width() == 2 { 1 } else { output.width() }
}

fn weights_of_mean_one(data: &Dataset) -> Vec<f64> {
    let weights: Vec<f64> = data.relative_weights().collect();
    let mean = weights.iter().sum::<f64>() / weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
    weights.into_iter().map(|weight| weight / mean).collect()
}

#[cfg(test)]
mod tests;
