//! `silvan evaluate`: scores a model on rows with their right answers.

use clap::Args;
use serde_json::json;
use silvan::{Evaluation, Model};
use silvan_io::quoted_list;

use crate::console;
use crate::failure::Result;
use crate::options::{Common, Data, ModelFile};
use crate::report::{counted, scores};

#[derive(Args)]
pub struct Evaluate {
    /// The column with the right answers [default: the model's target]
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
        let evaluation = common.watched("rows", |run| model.evaluate(&examples.dataset, run))?.swap_remove(0);
        let confusion = match &evaluation {
            Evaluation::Classes(scores) => Some(&scores.confusion),
            Evaluation::Values(_) => None,
        };
        let new_labels = confusion.and_then(|confusion| note_on_new_labels(&model, confusion.labels()));
        console::notes(new_labels.as_slice());

        if common.json {
            let mut result = scores::as_json(&evaluation);
            result["task"] = json!(scores::task_name(confusion.is_some()));
            if let Some(confusion) = confusion {
                result["classes"] = json!(confusion.labels());
                result["confusion"] = scores::confusion_as_json(confusion);
            }
            result["warnings"] = examples.notes.into_iter().chain(new_labels).collect();
            return console::print_json(&result);
        }
        let mut parts = vec![scores::as_text(&evaluation, &counted(scores::rows(&evaluation), "row"))];
        parts.extend(confusion.map(scores::confusion_as_text));
        console::print(&parts.join("\n\n"))
    }
}

/// `labels` are the model's, followed by those that only the table has.
fn note_on_new_labels(model: &Model, labels: &[String]) -> Option<String> {
    let new = labels.get(model.classes()?.labels().len()..).filter(|new| !new.is_empty())?;
    Some(format!("the model has no class {}, so those rows count as errors", quoted_list(new)))
}
