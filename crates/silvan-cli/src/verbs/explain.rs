//! `silvan explain`: how much each feature moved each row's prediction.

use clap::Args;
use silvan::{Model, Predictions, Table};
use silvan_io::{quoted, quoted_list};

use super::predict::answers;
use crate::console::Bar;
use crate::failure::{Failure, Result};
use crate::options::{Common, Data, Field, ModelFile, RowOutput};

/// The values of all classes are held for this many cells at a time, and only one class's are kept.
const VALUES_AT_ONCE: usize = 1 << 24;

#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    output: RowOutput,
    /// The class whose probability to explain [default: the positive one of two, or else each row's prediction]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    class: Option<String>,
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
        writer.check_size(&queries, model.schema().width())?;
        let predictions = model.predict(&queries.table, common.run())?;
        let slots = &explained_slots(&predictions, chosen);
        let (values, features) = (&shap_values(&model, &queries.table, slots, common)?, model.schema().features());

        let mut fields = answers(&model, &predictions, false);
        if let Some(classes) = model.classes() {
            fields.push(Field::label("class", classes.labels(), |row| slots[row]));
            fields.push(Field::number("probability", |row| predictions.get(row, slots[row])));
        }
        fields.push(Field::number("expected_value", |row| expected[slots[row]]));
        fields.extend(features.iter().enumerate().map(|(index, feature)| {
            Field::number(format!("shap_{}", feature.name), move |row| values[row * features.len() + index])
        }));
        writer.write(&queries, fields)
    }

    fn chosen_class(&self, model: &Model) -> Result<Option<usize>> {
        let Some(label) = &self.class else { return Ok(model.decision().map(|decision| decision.positive)) };
        let classes = model.classes().ok_or_else(|| Failure::WrongCall("--class needs a model of classes".into()))?;
        let unknown = || format!("the model has no class {}; it has {}", quoted(label), quoted_list(classes.labels()));
        classes.find(label).map(Some).ok_or_else(|| Failure::WrongCall(unknown()))
    }
}

/// Each row's class to explain, or zero for a regression.
fn explained_slots(predictions: &Predictions, chosen: Option<usize>) -> Vec<usize> {
    let classes = predictions.try_classes(0).unwrap_or_else(|_| vec![0; predictions.rows()]);
    classes.into_iter().map(|predicted| chosen.unwrap_or(predicted as usize)).collect()
}

fn shap_values(model: &Model, table: &Table, slots: &[usize], common: &Common) -> Result<Vec<f64>> {
    let (width, bar, mut kept) = (model.outputs()[0].width(), Bar::new("rows"), Vec::new());
    let rows: Vec<usize> = (0..table.rows()).collect();
    for part in rows.chunks((VALUES_AT_ONCE / table.width() / width).max(1)) {
        let observer = bar.for_part(part[0], rows.len());
        let values = model.shap_values(&table.select(part)?, common.run().observer(&observer))?;
        for (&row, values) in part.iter().zip(values.chunks_exact(table.width() * width)) {
            kept.extend(values[slots[row]..].iter().step_by(width));
        }
    }
    Ok(kept)
}
