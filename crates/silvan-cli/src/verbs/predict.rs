//! `silvan predict`: one row of output for each row of a table.

use clap::Args;
use silvan::{Model, Predictions};
use silvan_report::describe;

use crate::console;
use crate::failure::{Failure, Result};
use crate::options::{Common, Data, Field, Interval, ModelFile, NewThreshold, RowOutput, SurvivalTimes};
use crate::report::{target, warnings};

#[derive(Args)]
pub struct Predict {
    #[command(flatten)]
    output: RowOutput,
    /// Add each class's probability
    #[arg(long)]
    proba: bool,
    /// Add these quantiles of the target, such as 0.1,0.5,0.9; a forest needs `train --quantiles`
    #[arg(long, value_name = "SHARES", value_delimiter = ',')]
    quantiles: Vec<f64>,
    #[command(flatten)]
    interval: Interval,
    #[command(flatten)]
    times: SurvivalTimes,
    #[command(flatten)]
    threshold: NewThreshold,
    #[command(flatten)]
    model: ModelFile,
    #[command(flatten)]
    data: Data,
}

impl Predict {
    pub fn run(&self, common: &Common) -> Result {
        let writer = self.output.writer(&[&self.model.path, &self.data.path], common)?;
        let model = self.threshold.apply(self.model.load(common)?)?;
        if self.proba && model.classes().is_none() {
            let instead = if model.survival().is_some() { "risks; --at TIMES adds chances" } else { "numbers" };
            return Err(Failure::WrongCall(format!(
                "--proba needs a classification model, and this one predicts {instead}"
            )));
        }
        let coverage = self.interval.coverage(&model)?;
        if !self.quantiles.is_empty() {
            Interval::require_quantiles(&model, "--quantiles")?;
        }
        let times = self.times.for_model(&model)?;
        let queries = self.data.queries(&model, &self.output.keep)?;
        writer.check_size(&queries, model.outputs().len() + times.count())?;
        let table = &queries.table;
        let predictions = common.watched("rows", |run| model.predict(table, run))?;
        console::notes(self.threshold.note(&model).as_slice());
        console::notes(&warnings::out_of_range(&model, table, common.run())?);
        console::warnings(&warnings::drift(&model, table, common.run())?);

        let count = self.quantiles.len();
        let quantiles =
            (count > 0).then(|| common.watched("rows", |run| model.predict_quantiles(table, &self.quantiles, run)));
        let quantiles = &quantiles.transpose()?.unwrap_or_default();
        let ends = coverage.map(|coverage| common.watched("rows", |run| model.predict_interval(table, coverage, run)));
        let ends = ends.transpose()?;
        let chances = times.chances(&model, table, common)?;

        let mut fields = answers(&model, &predictions, self.proba);
        fields.extend(times.fields(&chances));
        fields.extend(self.quantiles.iter().enumerate().map(|(index, share)| {
            Field::number(format!("quantile_{share}"), move |row| quantiles[row * count + index])
        }));
        if let Some(ends) = &ends {
            fields.extend([Field::number("lower", |row| ends[row][0]), Field::number("upper", |row| ends[row][1])]);
        }
        writer.write(&queries, fields)
    }
}

/// The prediction of each output, and with `proba` the probability of each class.
pub fn answers<'a>(model: &'a Model, predictions: &'a Predictions, proba: bool) -> Vec<Field<'a>> {
    let slot = |name, slot: usize| Field::number(name, move |row| predictions.get(row, slot));
    if let Some(isolation) = model.combiner().as_isolation() {
        let outlier = |threshold| Field::flag("outlier", move |row| predictions.get(row, 0) > threshold);
        return [slot("score".into(), 0)].into_iter().chain(isolation.threshold.map(outlier)).collect();
    }
    let (mut fields, mut first_slot) = (Vec::new(), 0);
    for (index, (output, name)) in model.outputs().iter().zip(target::distinct_names(model)).enumerate() {
        let suffix = if model.outputs().len() == 1 { String::new() } else { format!("_{name}") };
        let name = format!("{}{suffix}", describe::predicted(model));
        if let (Some(known), Ok(classes)) = (&output.classes, predictions.try_classes(index)) {
            let labels = known.labels();
            fields.push(Field::label(name, labels, move |row| classes[row] as usize));
            let shown = labels.iter().zip(first_slot..).filter(|_| proba);
            fields.extend(shown.map(|(label, class)| slot(format!("probability{suffix}_{label}"), class)));
        } else {
            fields.push(slot(name, first_slot));
        }
        first_slot += output.width();
    }
    fields
}
