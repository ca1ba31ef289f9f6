//! `silvan explain`: how much each feature moved each row's prediction.

use std::num::NonZeroUsize;

use clap::Args;
use silvan::explain::ShapScale;
use silvan::{Model, Predictions, Table};
use silvan_io::{quoted, quoted_list};
use silvan_report::Reasons;

use super::predict::answers;
use crate::console::{self, Bar};
use crate::failure::{Failure, Result};
use crate::options::{Common, Data, Field, ModelFile, RowOutput};

/// The values of all classes are held for this many cells at a time, and only one class's are kept.
const VALUES_AT_ONCE: usize = 1 << 24;

#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    output: RowOutput,
    /// The class to explain [default: the positive one of two, or else each row's prediction]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    class: Option<String>,
    /// Give each row's N main reasons in words, such as `overtime = yes (+0.08)`, in place of all SHAP values
    #[arg(long, value_name = "N", value_parser = count)]
    top: Option<NonZeroUsize>,
    #[command(flatten)]
    model: ModelFile,
    #[command(flatten)]
    data: Data,
}

impl Explain {
    pub fn run(&self, common: &Common) -> Result {
        let writer = self.output.writer(&[&self.model.path, &self.data.path], common)?;
        let model = self.model.load(common)?;
        if model.outputs().len() > 1 {
            return Err(Failure::Failed("the model has several targets; explain it from Python or Rust".into()));
        }
        let (chosen, expected) = (self.chosen_class(&model)?, model.expected_value(common.run())?);
        let queries = self.data.queries(&model, &self.output.keep)?;
        let top = self.top.map(|top| top.get().min(model.schema().width()));
        writer.check_size(&queries, top.unwrap_or(model.schema().width()))?;
        let predictions = model.predict(&queries.table, common.run())?;
        let classes = &explained_classes(&predictions, chosen);
        let features = model.schema().features();
        let mut values = Vec::new();
        let mut reasons = Vec::new();
        let wording = Reasons::new(model.schema(), &queries.table);
        for_each_row(&model, &queries.table, classes, common, |row, effects| match top {
            Some(count) => reasons.push(wording.top(row, effects, count)),
            None => values.extend(effects),
        })?;
        let (values, reasons): (&[f64], &[Vec<String>]) = (&values, &reasons);
        let scale = model.shap_scale();
        let of_class = |numbers: &[f64], row: usize| {
            let (slot, sign) = scale.slot_of(classes[row]);
            // Adding zero turns -0 into 0.
            sign * numbers[slot] + 0.0
        };
        let (scores, remark) = match scale {
            ShapScale::Value | ShapScale::Probability => (None, ""),
            ShapScale::PathLength => {
                let remark = "which is the number of splits that isolate a row; a negative value makes it stranger";
                (Some(model.path_lengths(&queries.table, common.run())?), remark)
            }
            _ => {
                let remark = "because that is what the boosted trees add up to";
                (Some(model.predict_scores(&queries.table, common.run())?), remark)
            }
        };

        let mut fields = answers(&model, &predictions, false);
        if let Some(known) = model.classes() {
            fields.push(Field::label("class", known.labels(), |row| classes[row]));
            fields.push(Field::number("probability", |row| predictions.get(row, classes[row])));
        }
        if let Some(scores) = &scores {
            let width = model.shap_width();
            fields.push(Field::number(scale.key(), move |row| of_class(&scores[row * width..], row)));
            console::notes(&[format!(
                "the SHAP values explain the {} in column `{}`, {remark}",
                scale.name(),
                scale.key()
            )]);
        }
        fields.push(Field::number("expected_value", |row| of_class(&expected, row)));
        match top {
            Some(count) => fields.extend((0..count).map(|place| {
                Field::text(format!("reason_{}", place + 1), move |row| {
                    reasons[row].get(place).map_or("", String::as_str)
                })
            })),
            None => fields.extend(features.iter().enumerate().map(|(index, feature)| {
                Field::number(format!("shap_{}", feature.name), move |row| values[row * features.len() + index])
            })),
        }
        writer.write(&queries, fields)
    }

    fn chosen_class(&self, model: &Model) -> Result<Option<usize>> {
        let Some(label) = &self.class else { return Ok(model.decision().map(|decision| decision.positive)) };
        let classes =
            model.classes().ok_or_else(|| Failure::WrongCall("--class needs a classification model".into()))?;
        let unknown = || format!("the model has no class {}; it has {}", quoted(label), quoted_list(classes.labels()));
        classes.find(label).map(Some).ok_or_else(|| Failure::WrongCall(unknown()))
    }
}

/// Each row's class to explain, or zero for a regression.
fn explained_classes(predictions: &Predictions, chosen: Option<usize>) -> Vec<usize> {
    let classes = predictions.try_classes(0).unwrap_or_else(|_| vec![0; predictions.rows()]);
    classes.into_iter().map(|predicted| chosen.unwrap_or(predicted as usize)).collect()
}

/// Hands on each row's SHAP values of its class.
fn for_each_row(
    model: &Model,
    table: &Table,
    classes: &[usize],
    common: &Common,
    mut take: impl FnMut(usize, &[f64]),
) -> Result {
    let width = model.shap_width();
    let bar = Bar::new("rows");
    let mut effects = Vec::new();
    let rows: Vec<usize> = (0..table.rows()).collect();
    for part in rows.chunks((VALUES_AT_ONCE / table.width() / width).max(1)) {
        let observer = bar.for_part(part[0], rows.len());
        let values = model.shap_values(&table.select(part)?, common.run().observer(&observer))?;
        for (&row, values) in part.iter().zip(values.chunks_exact(table.width() * width)) {
            let (slot, sign) = model.shap_scale().slot_of(classes[row]);
            effects.clear();
            effects.extend(values[slot..].iter().step_by(width).map(|value| sign * value + 0.0));
            take(row, &effects);
        }
    }
    Ok(())
}

fn count(text: &str) -> std::result::Result<NonZeroUsize, &'static str> {
    text.parse().or(Err("must be a whole number from 1"))
}
