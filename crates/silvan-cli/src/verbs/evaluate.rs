//! `silvan evaluate`: scores a model on rows with their right answers.

use clap::Args;
use serde_json::{Value, json};
use silvan::{Confusion, Evaluation, Output};
use silvan_io::{quoted, quoted_list};

use crate::console;
use crate::failure::Result;
use crate::options::{Common, Data, ModelFile};
use crate::report::{counted, scores, target};

#[derive(Args)]
pub struct Evaluate {
    /// The column with the right answers, or one for each target, separated by commas [default: the model's target]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// A column that weighs the rows
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    #[command(flatten)]
    model: ModelFile,
    #[command(flatten)]
    data: Data,
}

impl Evaluate {
    pub fn run(&self, common: &Common) -> Result {
        let model = self.model.load(common)?;
        let examples = self.data.examples(&model, self.target.as_deref(), self.weight.as_deref())?;
        let evaluations = common.watched("rows", |run| model.evaluate(&examples.dataset, run))?;
        let new_labels: Vec<String> = model.outputs().iter().zip(&evaluations).filter_map(note_on_new_labels).collect();
        console::notes(&new_labels);

        let named = target::distinct_names(&model).into_iter().zip(&evaluations);
        if common.json {
            let mut result = match &evaluations[..] {
                [only] => as_json(only),
                _ => json!({ "targets": named.map(|(name, scores)| (name, as_json(scores))).collect::<Value>() }),
            };
            if let Some(targets) = result.get("targets").and_then(Value::as_object) {
                let key = target::score_names(&model.outputs()[0]).1;
                let sum: f64 = targets.values().filter_map(|scores| scores[key].as_f64()).sum();
                result[key] = json!(sum / evaluations.len() as f64);
            }
            result["task"] = json!(scores::task_name(model.classes().is_some()));
            result["warnings"] = examples.notes.into_iter().chain(new_labels).collect();
            return console::print_json(&result);
        }
        let mut parts = Vec::new();
        for (name, evaluation) in named {
            parts.extend((evaluations.len() > 1).then(|| format!("target: {}", quoted(&name))));
            parts.push(scores::as_text(evaluation, &counted(scores::rows(evaluation), "row")));
            parts.extend(confusion(evaluation).map(scores::confusion_as_text));
        }
        console::print(&parts.join("\n\n"))
    }
}

fn confusion(evaluation: &Evaluation) -> Option<&Confusion> {
    match evaluation {
        Evaluation::Classes(scores) => Some(&scores.confusion),
        Evaluation::Values(_) => None,
    }
}

fn as_json(evaluation: &Evaluation) -> Value {
    let mut result = scores::as_json(evaluation);
    if let Some(confusion) = confusion(evaluation) {
        result["classes"] = json!(confusion.labels());
        result["confusion"] = scores::confusion_as_json(confusion);
    }
    result
}

/// A confusion matrix has the model's labels, followed by those that only the table has.
fn note_on_new_labels((output, evaluation): (&Output, &Evaluation)) -> Option<String> {
    let known = output.classes.as_ref()?.labels().len();
    let new = confusion(evaluation)?.labels().get(known..).filter(|new| !new.is_empty())?;
    Some(format!(
        "the model has no class {} of {}, so those rows count as errors",
        quoted_list(new),
        quoted(&output.name)
    ))
}
