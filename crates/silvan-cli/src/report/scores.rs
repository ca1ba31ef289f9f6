//! A model's scores, beside those of guessing.

use serde_json::{Value, json};
use silvan::evaluate::{ClassScore, ClassScores, Confusion};
use silvan::model::Score;
use silvan::{Dataset, Evaluation, Model};
use silvan_report::{LeftOut, Rows, is_of_any_size};

use super::{grid, measure};
use crate::failure::Result;
use crate::options::Common;

/// A larger confusion matrix would not fit a terminal.
const MOST_CLASSES_SHOWN: usize = 20;
/// The matrix grows with the square of the classes.
const MOST_CLASSES_LISTED: usize = 1000;

/// The task as `--task` spells it.
pub fn task_name(is_classification: bool) -> &'static str {
    if is_classification { "classify" } else { "regress" }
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
pub fn as_text(evaluation: &Evaluation, heading: &str) -> String {
    let mut tables = vec![grid(overall(&evaluation.beside_guessing(), heading))];
    if let Some(scores) = evaluation.as_classes() {
        // Where one class dominates, what tells of the others comes first.
        tables.insert((!scores.is_imbalanced()).into(), grid(by_class(scores, heading)));
    }
    tables.join("\n\n")
}

/// A heading row, and then each score's name, its value, and that of guessing.
pub fn overall(scores: &[Score], heading: &str) -> Rows {
    let line = |score: &Score| {
        let spell = |value: f64| if is_of_any_size(score.metric) { measure(value) } else { share(value) };
        vec![score.metric.name().into(), spell(score.model), spell(score.guessing)]
    };
    [vec![heading.into(), "model".into(), "guessing".into()]].into_iter().chain(scores.iter().map(line)).collect()
}

/// Four decimals, and no sign on what rounds to zero.
pub fn share(value: impl Into<Option<f64>>) -> String {
    value.into().map_or("none".into(), |value| format!("{value:.4}").replace("-0.0000", "0.0000"))
}

/// A heading row, and then each class's rows, precision and recall.
pub fn by_class(scores: &ClassScores, heading: &str) -> Rows {
    let mut classes: Vec<_> = scores.confusion.labels().iter().zip(&scores.classes).collect();
    let mut title = format!("{heading} by class");
    if classes.len() > MOST_CLASSES_SHOWN {
        classes.sort_by(|a, b| a.1.recall.unwrap_or(1.0).total_cmp(&b.1.recall.unwrap_or(1.0)));
        classes.truncate(MOST_CLASSES_SHOWN);
        title = format!("the {MOST_CLASSES_SHOWN} least found classes");
    }
    let by_class = classes
        .into_iter()
        .map(|(label, of)| vec![label.clone(), of.rows.to_string(), share(of.precision), share(of.recall)]);
    [vec![title, "rows".into(), "precision".into(), "recall".into()]].into_iter().chain(by_class).collect()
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
