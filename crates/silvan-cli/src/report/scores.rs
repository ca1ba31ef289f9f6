//! A model's scores, beside those of guessing.

use serde_json::{Value, json};
use silvan::{Confusion, Evaluation};

use super::{grid, measure};

/// A larger confusion matrix would not fit a terminal.
const MOST_CLASSES_SHOWN: usize = 20;
/// The matrix grows with the square of the classes.
const MOST_CLASSES_LISTED: usize = 1000;

/// The task as `--task` spells it.
pub fn task_name(is_classification: bool) -> &'static str {
    if is_classification { "classify" } else { "regress" }
}

/// The number of rows that were scored.
pub fn rows(evaluation: &Evaluation) -> usize {
    match evaluation {
        Evaluation::Classes(scores) => scores.rows,
        Evaluation::Values(scores) => scores.rows,
    }
}

/// A line for each score, under a heading that says which rows they are from.
pub fn as_text(evaluation: &Evaluation, heading: &str) -> String {
    let share = |value: f64| format!("{value:.4}");
    let lines = match evaluation {
        Evaluation::Classes(scores) => vec![
            vec![heading.into(), "model".into(), "always the majority".into()],
            vec!["accuracy".into(), share(scores.accuracy), share(scores.majority_accuracy)],
            vec!["balanced accuracy".into(), share(scores.balanced_accuracy)],
            vec!["AUC".into(), scores.auc.map_or("none".into(), share)],
            vec!["log loss".into(), share(scores.log_loss + 0.0)],
        ],
        Evaluation::Values(scores) => vec![
            vec![heading.into(), "model".into(), "always the mean".into()],
            vec!["R²".into(), share(scores.r2), share(0.0)],
            vec!["RMSE".into(), measure(scores.rmse), measure(scores.mean_rmse)],
            vec!["MAE".into(), measure(scores.mae)],
        ],
    };
    grid(lines)
}

/// An object with a key for each score.
pub fn as_json(evaluation: &Evaluation) -> Value {
    match evaluation {
        Evaluation::Classes(scores) => json!({
            "rows": scores.rows,
            "accuracy": scores.accuracy,
            "majority_accuracy": scores.majority_accuracy,
            "balanced_accuracy": scores.balanced_accuracy,
            "auc": scores.auc,
            "log_loss": scores.log_loss,
        }),
        Evaluation::Values(scores) => json!({
            "rows": scores.rows,
            "r2": scores.r2,
            "rmse": scores.rmse,
            "mean_rmse": scores.mean_rmse,
            "mae": scores.mae,
        }),
    }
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
