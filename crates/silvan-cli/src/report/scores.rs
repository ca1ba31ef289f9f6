//! A model's scores, beside those of guessing.

use serde_json::{Value, json};
use silvan::evaluate::{ClassScore, Confusion};
use silvan::model::{Metric, Score};
use silvan::{Dataset, Evaluation, Model};
use silvan_report::grids::{MOST_CLASSES_SHOWN, by_class};
pub use silvan_report::grids::{overall, share};
use silvan_report::{LeftOut, survival};

use super::grid;
use crate::failure::Result;
use crate::options::Common;

/// The matrix grows with the square of the classes.
const MOST_CLASSES_LISTED: usize = 1000;

/// The task as `--task` spells it, or `survival`.
pub fn task_name(model: &Model) -> &'static str {
    match (model.classes(), model.survival()) {
        (Some(_), _) => "classify",
        (None, Some(_)) => "survival",
        (None, None) => "regress",
    }
}

/// The out-of-bag or out-of-fold scores of each output, or the reason why there are none.
pub fn out_of_bag(
    model: &Model,
    data: &Dataset,
    common: &Common,
) -> Result<std::result::Result<Vec<Evaluation>, String>> {
    match common.watched("rows", |run| model.out_of_bag(data, run)?.evaluate()) {
        Err(silvan::Error::NoOutOfBag(reason)) => {
            Ok(Err(format!("There is {}; `silvan evaluate` scores new rows.", LeftOut::absence(model, &reason))))
        }
        other => Ok(Ok(other?)),
    }
}

/// A line for each score, under a heading that says which rows they are from.
pub fn as_text(model: &Model, evaluation: &Evaluation, heading: &str) -> String {
    let mut tables = vec![grid(overall(&evaluation.beside_guessing(), heading))];
    if let Some(scores) = evaluation.as_classes() {
        // Where one class dominates, what tells of the others comes first.
        tables.insert((!scores.is_imbalanced()).into(), grid(by_class(scores, heading)));
    }
    tables.extend(survival::coverage(model, evaluation));
    tables.join("\n\n")
}

/// One number of each score, under its metric's key.
pub fn keyed(scores: &[Score], number: impl Fn(&Score) -> f64) -> Value {
    scores.iter().map(|score| (score.metric.key(), number(score))).collect()
}

/// An object with a key for each score, and guessing's under `guessing`.
pub fn as_json(evaluation: &Evaluation) -> Value {
    let of_class = |(label, of): (&String, &ClassScore)| {
        (label.clone(), json!({ "rows": of.rows, "precision": of.precision, "recall": of.recall }))
    };
    let mut result = match evaluation {
        Evaluation::Classes(scores) => json!({
            "rows": scores.rows,
            "accuracy": scores.accuracy,
            "majority_accuracy": scores.majority_accuracy,
            "balanced_accuracy": scores.balanced_accuracy,
            "auc": scores.auc,
            "average_precision": scores.average_precision(),
            "log_loss": scores.log_loss,
            "by_class": scores.confusion.labels().iter().zip(&scores.classes).map(of_class).collect::<Value>(),
        }),
        Evaluation::Values(scores) => json!({
            "rows": scores.rows,
            "r2": scores.r2,
            "rmse": scores.rmse,
            "mean_rmse": scores.mean_rmse,
            "mae": scores.mae,
        }),
        Evaluation::Survival(scores) => json!({
            "rows": scores.rows,
            "events": scores.events,
            Metric::Concordance.key(): scores.concordance,
            Metric::IntegratedBrier.key(): scores.brier.as_ref().map(|brier| brier.model),
            "brier_times": scores.brier.as_ref().map(|brier| [brier.from, brier.to]),
        }),
        other => json!({ "rows": other.rows(), "score": other.score() }),
    };
    if let Evaluation::Values(scores) = evaluation {
        scores.own.iter().for_each(|score| result[score.metric.key()] = score.model.into());
    }
    result["guessing"] = keyed(&evaluation.beside_guessing(), |score| score.guessing);
    result
}

/// Puts the scores of the rows that trees left out under the key for this kind of model, and null under the other.
pub fn insert_left_out(result: &mut Value, model: &Model, scores: Option<Value>) {
    [LeftOut::OfBag, LeftOut::OfFold].into_iter().for_each(|kind| result[kind.key()] = Value::Null);
    result[LeftOut::of(model).key()] = scores.into();
}

pub fn confusion_as_text(confusion: &Confusion) -> String {
    let labels = confusion.labels();
    if labels.len() > MOST_CLASSES_SHOWN {
        return format!(
            "The confusion matrix has {} classes; --json prints up to {MOST_CLASSES_LISTED}.",
            labels.len()
        );
    }
    let heading = ["true \\ predicted".to_owned()].into_iter().chain(labels.iter().cloned()).collect();
    let line = |(truth, label): (usize, &String)| {
        [label.clone()].into_iter().chain(counts(confusion, truth).map(|count| count.to_string())).collect()
    };
    grid([heading].into_iter().chain(labels.iter().enumerate().map(line)))
}

/// A list for each true class, of the rows that were predicted as each class.
pub fn confusion_as_json(confusion: &Confusion) -> Value {
    match confusion.labels().len() {
        classes @ ..=MOST_CLASSES_LISTED => {
            (0..classes).map(|truth| counts(confusion, truth).collect::<Value>()).collect()
        }
        _ => Value::Null,
    }
}

fn counts(confusion: &Confusion, truth: usize) -> impl Iterator<Item = usize> {
    (0..confusion.labels().len()).map(move |predicted| confusion.count(truth, predicted))
}
