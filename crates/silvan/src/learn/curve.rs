//! The score after each tree of one fit, and the count beyond which more trees stop helping.

use super::Settings;
use crate::data::Dataset;
use crate::evaluate::{HoldOut, Measure};
use crate::{Error, Result, Run};

/// A rise in accuracy or R² of at most this much is not worth more trees, nor is a fall in a loss by this share.
const NEGLIGIBLE_RISE: f64 = 0.002;
/// Scores are averaged over this many counts in a row, so that one lucky count decides nothing.
const WINDOW: usize = 10;

/// The score of the first target, for a model's first tree, its first two, and so on. For gradient
/// boosting it is the loss, and what is counted throughout is [rounds](crate::Model::rounds).
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    held_out: Vec<f64>,
    /// Or the reason why there are none.
    out_of_bag: Result<Vec<f64>, String>,
    measure: Measure,
    test_rows: usize,
    has_folds: bool,
}

impl Settings {
    /// Fits once on the training rows of `split`, and scores after each tree.
    ///
    /// ```
    /// # use silvan::{Run, Settings, Synthetic};
    /// let data = Synthetic::classification().rows(200).dataset()?;
    /// let curve = Settings::default().curve(&data, &data.hold_out(0.25, 0)?, Run::new())?;
    /// assert_eq!((curve.held_out().len(), curve.out_of_bag().len()), (100, 100));
    /// println!("enough trees: {:?}", curve.enough_trees());
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn curve(&self, data: &Dataset, split: &HoldOut, run: Run) -> Result<Curve> {
        let (train, test) = split.divide(data)?;
        let model = self.fit(&train, run)?;
        let held_out = model.scores_by_trees(&test, false, run)?;
        let out_of_bag = match model.out_of_bag(&train, run).and_then(|whole| whole.check_coverage()) {
            Ok(()) => Ok(model.scores_by_trees(&train, true, run)?),
            Err(Error::NoOutOfBag(reason)) => Err(reason),
            Err(error) => return Err(error),
        };
        let has_folds = model.folds().is_some();
        Ok(Curve { held_out, out_of_bag, measure: model.measure(), test_rows: test.rows(), has_folds })
    }
}

impl Curve {
    /// The score on the test rows, after each tree.
    pub fn held_out(&self) -> &[f64] {
        &self.held_out
    }

    /// The score on the training rows that the trees so far left out, or NaN while there are none. It is empty where
    /// the model has no out-of-bag score.
    pub fn out_of_bag(&self) -> &[f64] {
        self.out_of_bag.as_deref().unwrap_or_default()
    }

    /// Why the model has no out-of-bag score, as a clause to follow "because".
    pub fn why_no_out_of_bag(&self) -> Option<&str> {
        self.out_of_bag.as_ref().err().map(String::as_str)
    }

    /// What the scores are.
    pub fn measure(&self) -> Measure {
        self.measure
    }

    /// What the curve counts, in the singular: `tree`, or for gradient boosting `round`.
    pub fn step(&self) -> &'static str {
        if self.measure.is_loss() { "round" } else { "tree" }
    }

    /// Whether [`Self::out_of_bag`] is out of fold.
    pub fn has_folds(&self) -> bool {
        self.has_folds
    }

    /// The fewest trees whose held-out score, and its mean over ten counts from there, come within 0.002 of the best
    /// such mean, or within one test row if that is more; a loss, within 0.2%. It is `None` if the curve is too short
    /// to show ten counts after those, since more trees might still help.
    pub fn enough_trees(&self) -> Option<usize> {
        let sign = if self.measure.is_loss() { -1.0 } else { 1.0 };
        let scores: Vec<f64> = self.held_out.iter().map(|score| sign * score).collect();
        let means: Vec<f64> = scores.windows(WINDOW).map(|run| run.iter().sum::<f64>() / WINDOW as f64).collect();
        let best = means.iter().copied().reduce(f64::max)?;
        let tolerance = match self.measure {
            Measure::R2 | Measure::Concordance => NEGLIGIBLE_RISE,
            loss if loss.is_loss() => NEGLIGIBLE_RISE * best.abs(),
            _ => NEGLIGIBLE_RISE.max(1.0 / self.test_rows as f64),
        };
        let first = means.iter().zip(&scores).position(|(mean, score)| mean.min(*score) >= best - tolerance)?;
        (first + WINDOW < means.len()).then_some(first + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::{Curve, Measure};
    use crate::{Algorithm, Run, Settings, Synthetic};

    fn curve(measure: Measure, score: impl Fn(f64) -> f64) -> Curve {
        let held_out = (1..=100).map(f64::from).map(score).collect();
        Curve { held_out, out_of_bag: Ok(Vec::new()), measure, test_rows: 10_000, has_folds: false }
    }

    fn enough_trees(score: impl Fn(f64) -> f64) -> Option<usize> {
        curve(Measure::Accuracy, score).enough_trees()
    }

    #[test]
    fn enough_rounds_is_where_a_loss_of_any_scale_stops_falling() {
        for scale in [1e-6, 1e6] {
            let overfitting = |rounds: f64| scale * (100.0 + (40.0 - rounds).max((rounds - 40.0) / 100.0));
            assert_eq!(curve(Measure::Rmse, overfitting).enough_trees(), Some(40));
            assert_eq!(curve(Measure::LogLoss, |rounds| scale / rounds).enough_trees(), None);
        }
    }

    #[test]
    fn each_point_is_the_score_of_a_forest_of_that_many_trees() {
        for synthetic in [Synthetic::classification(), Synthetic::regression()] {
            let (data, run) = (synthetic.rows(200).dataset().unwrap(), Run::new());
            let split = data.hold_out(0.25, 0).unwrap();
            let (train, test) = (data.select(&split.train).unwrap(), data.select(&split.test).unwrap());
            let curve = Settings::default().trees(8).curve(&data, &split, run).unwrap();
            for trees in [1, 3, 8] {
                let model = Settings::default().trees(trees).fit(&train, run).unwrap();
                assert_eq!(curve.held_out()[trees - 1], model.evaluate(&test, run).unwrap()[0].score());
                let out_of_bag = model.out_of_bag(&train, run).unwrap().evaluate().unwrap();
                assert_eq!(curve.out_of_bag()[trees - 1], out_of_bag[0].score());
            }
        }
    }

    #[test]
    fn the_curve_of_some_rows_is_that_of_a_table_in_which_only_they_have_weight() {
        let (data, run) = (Synthetic::regression().rows(300).dataset().unwrap(), Run::new());
        let (model, rows) = (Settings::default().trees(8).fit(&data, run).unwrap(), data.sample_rows(100, 0));
        let weights: Vec<f64> = (0..300).map(|row| rows.contains(&row).into()).collect();
        let weighted = data.clone().weighted(weights).unwrap();
        assert_eq!((rows.len(), weighted.sample_rows(200, 1)), (100, rows.clone()));
        for out_of_bag in [false, true] {
            let expected = model.scores_by_trees(&weighted, out_of_bag, run).unwrap();
            assert_eq!(model.scores_by_trees_of(&data, &rows, out_of_bag, run).unwrap(), expected);
        }
    }

    #[test]
    fn trees_without_bags_have_only_a_held_out_curve() {
        let data = Synthetic::classification().rows(100).dataset().unwrap();
        let settings = Settings::new(Algorithm::ExtraTrees).trees(5);
        let curve = settings.curve(&data, &data.hold_out(0.25, 0).unwrap(), Run::new()).unwrap();
        assert_eq!((curve.held_out().len(), curve.out_of_bag().len(), curve.enough_trees()), (5, 0, None));
    }

    #[test]
    fn enough_trees_is_where_the_curve_levels_off() {
        assert_eq!(enough_trees(|trees| trees.min(30.0) / 100.0), Some(30));
        assert_eq!(enough_trees(|_| 1.0), Some(1));
        assert_eq!(enough_trees(|trees| trees / 100.0), None);
        let with_lucky_count = |trees: f64| if trees == 5.0 { 0.35 } else { trees.min(30.0) / 100.0 };
        assert_eq!(enough_trees(with_lucky_count), Some(30));
    }
}
