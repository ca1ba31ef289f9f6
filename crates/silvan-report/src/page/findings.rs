//! Scores a model on a table, out of bag or out of fold if it is the training table.

use silvan::explain::{FeatureRanking, IntervalScores};
use silvan::learn::Diagnosis;
use silvan::model::HeldOutScores;
use silvan::{Dataset, Error, Evaluation, Familiarity, Model, Predictions, Result, Run};

use super::Basis;
use crate::left_out::LeftOut;
use crate::plot::MOST_SERIES;
use crate::spelling::{counted, name};
use crate::wording::{Interface, warnings};

const SAMPLE_SEED: u64 = 0;

/// How a model does on a table.
#[derive(Debug)]
pub struct Findings<'a> {
    pub(super) model: &'a Model,
    data: &'a Dataset<'a>,
    /// Those that `evaluation` scores.
    pub(super) predictions: Predictions,
    /// How the table relates to the training table.
    pub familiarity: Familiarity,
    /// What kind of scores `evaluation` and `intervals` hold.
    pub basis: Basis,
    /// The scores.
    pub evaluation: Evaluation,
    /// The training scores, where `evaluation` is out of bag or out of fold.
    pub training: Option<Evaluation>,
    /// The scores of prediction intervals, for a model that can give them.
    pub intervals: Option<IntervalScores>,
    /// The scores that the model kept, if this is its training table. They then head the page.
    pub held_out: Option<&'a HeldOutScores>,
    /// The features that matter.
    pub ranking: FeatureRanking,
    /// The features that should not, if there are any.
    pub diagnosis: Option<Diagnosis>,
}

impl<'a> Findings<'a> {
    /// The share of targets that the scored intervals are meant to hold.
    pub const COVERAGE: f64 = IntervalScores::USUAL_LEVEL;

    /// Refuses a model that no page can show, before a table is read for it.
    pub fn check(model: &Model) -> Result<()> {
        model.require_target()?;
        match model.outputs() {
            [_] => Ok(()),
            _ => Err(Error::Incompatible("the model has several targets, and a report shows only one".into())),
        }
    }

    /// Scores the rows of `data`, which has the model's columns in its order.
    pub fn of(model: &'a Model, data: &'a Dataset<'a>, run: Run) -> Result<Self> {
        Self::check(model)?;
        let familiarity = model.familiarity(data, run)?;
        let mut predictions = model.predict(data.table(), run)?;
        // Risks alone give no Brier score.
        let scores =
            if model.survival().is_some() { model.evaluate(data, run) } else { model.score(data, &predictions) };
        let mut evaluation = scores?.swap_remove(0);
        let mut training = None;
        let basis = match familiarity {
            Familiarity::Training => match model.out_of_bag(data, run).and_then(|all| Ok((all.evaluate()?, all))) {
                Ok((mut scores, out_of_bag)) => {
                    training = Some(std::mem::replace(&mut evaluation, scores.swap_remove(0)));
                    predictions = out_of_bag.predictions().clone();
                    if model.folds().is_some() { Basis::OutOfFold } else { Basis::OutOfBag }
                }
                Err(Error::NoOutOfBag(reason)) => Basis::Training(LeftOut::absence(model, &reason)),
                Err(error) => return Err(error),
            },
            Familiarity::New => Basis::New,
            Familiarity::Overlapping(_) => Basis::Overlapping,
            _ => Basis::Unknown,
        };
        Ok(Self {
            model,
            data,
            predictions,
            familiarity,
            basis,
            evaluation,
            training,
            intervals: model.evaluate_usual_intervals(data, run)?,
            held_out: model.held_out().filter(|_| familiarity == Familiarity::Training),
            ranking: model.rank_features(data, run)?,
            diagnosis: model.diagnose_if_suspect(data, run)?,
        })
    }

    pub(super) fn warnings(&self, interface: Interface) -> Vec<String> {
        let suspects = self.diagnosis.as_ref().map(|found| warnings::suspects(self.model, found, interface));
        let mut doubts = suspects.unwrap_or_default();
        doubts.extend(warnings::overlap(self.familiarity));
        doubts.extend(warnings::new_labels((&self.model.outputs()[0], &self.evaluation)));
        doubts
    }

    pub(super) fn data(&self) -> &'a Dataset<'a> {
        self.data
    }

    /// Each row's predicted class. A regression has none.
    pub(super) fn predicted_classes(&self) -> Vec<u32> {
        self.predictions.try_classes(0).unwrap_or_default()
    }

    /// Whether a row has weight, and was not drawn by every tree that would judge it.
    pub(super) fn is_scored(&self, row: usize) -> bool {
        self.data().weights().is_none_or(|weights| weights[row] > 0.0) && !self.predictions.get(row, 0).is_nan()
    }

    /// Each row that counts in the scores.
    pub(super) fn scored_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.data().rows()).filter(|&row| self.is_scored(row))
    }

    /// At most so many rows, and a phrase that says which they are.
    pub(super) fn sample(&self, most: usize) -> (Vec<usize>, String) {
        let rows = self.data().sample_rows(most, SAMPLE_SEED);
        let count = counted(rows.len(), "row");
        let phrase = match rows.len() {
            drawn if drawn == self.data().rows() => format!("all {count}"),
            drawn if drawn < most => format!("the {count} with any weight"),
            _ => format!("a random sample of {count} (seed {SAMPLE_SEED})"),
        };
        (rows, phrase)
    }

    /// Each row's true label, and its index among the model's classes if it is one. A regression has none.
    pub(super) fn truths(&self) -> Vec<(&str, Option<usize>)> {
        let target = &self.data().targets()[0];
        let (Some(own), Some(known)) = (&target.output().classes, self.model.classes()) else { return Vec::new() };
        let labels: Vec<_> = own.labels().iter().map(|label| (label.as_str(), known.find(label))).collect();
        target.as_classes().unwrap_or_default().iter().map(|&code| labels[code as usize]).collect()
    }

    /// One of the model's classes, as it is shown.
    pub(super) fn label(&self, class: usize) -> String {
        self.model.classes().map_or(String::new(), |classes| name(&classes.labels()[class]))
    }

    pub(super) fn feature_name(&self, feature: usize) -> String {
        name(&self.model.schema().features()[feature].name)
    }

    /// The classes that get a line in a plot: the positive one of two, or else the commonest.
    pub(super) fn plotted_classes(&self) -> Vec<usize> {
        let Some(scores) = self.evaluation.as_classes() else { return Vec::new() };
        let mut classes: Vec<usize> = (0..self.predictions.width()).collect();
        classes.sort_by_key(|&class| std::cmp::Reverse(scores.classes[class].rows));
        classes.truncate(MOST_SERIES);
        classes.sort_unstable();
        scores.positive.map_or(classes, |positive| vec![positive])
    }
}
