//! `silvan evaluate`: scores a model on rows with their right answers.

use clap::Args;
use serde_json::{Value, json};
use silvan::evaluate::Confusion;
use silvan::{Evaluation, Familiarity, Model};
use silvan_io::{printable, quoted};
use silvan_report::{Interface, LeftOut};

use crate::console;
use crate::failure::Result;
use crate::options::{AnswerColumns, Common, Data, Interval, ModelFile, NewThreshold};
use crate::report::{counted, held_out, intervals, scores, target, warnings};

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    answers: AnswerColumns,
    #[command(flatten)]
    interval: Interval,
    #[command(flatten)]
    threshold: NewThreshold,
    #[command(flatten)]
    model: ModelFile,
    #[command(flatten)]
    data: Data,
}

impl Evaluate {
    pub fn run(&self, common: &Common) -> Result {
        let model = self.threshold.apply(self.model.load(common)?)?;
        let coverage = self.interval.coverage(&model)?;
        let examples = self.data.examples(&model, &self.answers.roles(&model)?)?;
        let evaluations = common.watched("rows", |run| model.evaluate(&examples.dataset, run))?;
        let dataset = &examples.dataset;
        let familiarity = model.familiarity(dataset, common.run())?;
        let out_of_bag = (familiarity == Familiarity::Training).then(|| scores::out_of_bag(&model, dataset, common));
        let out_of_bag = out_of_bag.transpose()?;
        let kept = model.held_out().filter(|_| familiarity == Familiarity::Training);
        let intervals =
            coverage.map(|coverage| model.evaluate_intervals(dataset, coverage, common.run())).transpose()?;
        let mut doubts: Vec<String> =
            model.outputs().iter().zip(&evaluations).filter_map(warnings::new_labels).collect();
        doubts.extend(warnings::overlap(familiarity));
        let is_merged = model.training_rows().is_none();
        doubts.extend(is_merged.then(|| {
            "the model does not know its training rows; if these are among them, expect less on new rows".into()
        }));
        let diagnosis = model.diagnose_if_suspect(dataset, common.run())?;
        doubts.extend(diagnosis.iter().flat_map(|found| warnings::suspects(&model, found, Interface::Command)));
        console::warnings(&doubts);

        if common.json {
            let mut result = all_as_json(&model, &evaluations);
            if let Some(out_of_bag) = &out_of_bag {
                result["training"] = result.clone();
                scores::insert_left_out(
                    &mut result,
                    &model,
                    out_of_bag.as_ref().ok().map(|all| all_as_json(&model, all)),
                );
            }
            result["held_out"] = kept.map(held_out::as_json).into();
            result["is_training_table"] = out_of_bag.is_some().into();
            result["interval"] = intervals.as_ref().map(intervals::as_json).into();
            result["threshold"] = model.decision().and_then(|decision| decision.threshold).into();
            result["task"] = json!(scores::task_name(&model));
            result["warnings"] = examples.notes.into_iter().chain(doubts).collect();
            return console::print_json(&result);
        }
        let mut parts = Vec::from_iter(target::answer(&model));
        match &out_of_bag {
            None => parts.push(as_text(&model, &evaluations, None)),
            Some(out_of_bag) => {
                parts.extend(kept.map(held_out::as_text));
                parts.push(match model.time_label() {
                    Some(_) => "This is the training table, so the scores below say little about later rows.".into(),
                    None => "This is the training table, so its training score says little about new rows.".into(),
                });
                let heading = LeftOut::of(&model).score_name();
                parts.push(
                    out_of_bag
                        .as_ref()
                        .map_or_else(|reason| printable(reason), |all| as_text(&model, all, Some(heading))),
                );
                parts.push(as_text(&model, &evaluations, Some("training score")));
            }
        }
        parts.extend(intervals.zip(coverage).map(|(scores, coverage)| intervals::as_text(&model, &scores, coverage)));
        console::print(&parts.join("\n\n"))
    }
}

/// Without a heading, the number of rows heads the scores.
fn as_text(model: &Model, evaluations: &[Evaluation], heading: Option<&str>) -> String {
    let mut parts = Vec::new();
    for (name, evaluation) in target::distinct_names(model).into_iter().zip(evaluations) {
        parts.extend((evaluations.len() > 1).then(|| format!("target: {}", quoted(&name))));
        parts.push(scores::as_text(model, evaluation, heading.unwrap_or(&counted(evaluation.rows(), "row"))));
        parts.extend(confusion(evaluation).map(scores::confusion_as_text));
    }
    parts.join("\n\n")
}

/// Several targets have their scores under their names, beside the mean of their main ones.
fn all_as_json(model: &Model, evaluations: &[Evaluation]) -> Value {
    if let [only] = evaluations {
        return as_json(only);
    }
    let targets: Value = target::distinct_names(model).into_iter().zip(evaluations.iter().map(as_json)).collect();
    let mean = evaluations.iter().map(Evaluation::score).sum::<f64>() / evaluations.len() as f64;
    json!({ "targets": targets, target::score_names(&model.outputs()[0]).1: mean })
}

fn confusion(evaluation: &Evaluation) -> Option<&Confusion> {
    evaluation.as_classes().map(|scores| &scores.confusion)
}

fn as_json(evaluation: &Evaluation) -> Value {
    let mut result = scores::as_json(evaluation);
    if let Some(confusion) = confusion(evaluation) {
        result["classes"] = json!(confusion.labels());
        result["confusion"] = scores::confusion_as_json(confusion);
    }
    result
}
