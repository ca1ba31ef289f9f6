//! `silvan outliers`: how strange each row of a table is, and why.

use std::path::PathBuf;

use clap::Args;
use rayon::prelude::*;
use silvan::{Algorithm, Amount, Dataset, MaxFeatures, Model, OutlierReason, Settings, Table};
use silvan_io::Destination;
use silvan_report::Reasons;

use super::predict::answers;
use crate::console;
use crate::failure::{Failure, Result};
use crate::options::{Common, Data, FeatureColumns, Field, RowOutput, amount, given, max_features};
use crate::report::counted;

const ROWS_PER_PART: usize = 4096;

#[derive(Args)]
pub struct Outliers {
    #[command(flatten)]
    output: RowOutput,
    /// Save the forest, for `predict`, `explain`, `export` and `show`
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// The most columns to name for each row, among those that set it apart
    #[arg(long, value_name = "N", default_value_t = 3)]
    top: usize,
    /// Add the column `outlier`, which is true for this share of the rows, such as 0.01
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    contamination: Option<f64>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    columns: FeatureColumns,
    #[command(flatten)]
    forest: Forest,
}

#[derive(Args)]
#[command(next_help_heading = "The isolation forest")]
struct Forest {
    /// The number of trees; more give steadier scores [default: 100]
    #[arg(long, value_name = "N")]
    trees: Option<usize>,
    /// The rows drawn for each tree: a number, or a share such as 0.5 [default: 256]
    #[arg(long, value_name = "ROWS", value_parser = amount)]
    max_samples: Option<Amount>,
    /// The features drawn for each tree: sqrt, log2, log2+1, third, all or a number [default: all]
    #[arg(long, value_name = "COUNT", value_parser = max_features)]
    max_features: Option<MaxFeatures>,
    /// Decides every random draw [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Outliers {
    pub fn run(&self, common: &Common) -> Result {
        let settings = self.settings()?;
        let writer = self.output.writer(&[&self.data.path], common)?;
        let destination = self.model_destination()?;
        let queries = self.columns.read(&self.data, &self.output.keep)?;
        let table = &queries.table;
        let top = self.top.min(table.width());
        writer.check_size(&queries, 1 + top)?;

        let dataset = Dataset::without_target(table.borrowed())?;
        let model = common.watched("trees", |run| settings.fit(&dataset, run))?;
        if let Some((destination, path)) = destination.zip(self.save.as_ref()) {
            let bytes = model.to_bytes(common.run())?;
            destination.write(|file| file.write_all(&bytes))?;
            let trees = counted(model.trees().len(), "tree");
            console::notes(&[format!("saved an isolation forest of {trees} to {}", console::output_name(path))]);
        }
        let scores = common.watched("rows", |run| model.predict(table, run))?;
        let reasons = common.watched("rows", |run| model.outlier_reasons(table, top, run))?;
        let worded = &WordedReasons::new(&model, table, &reasons, top);
        let mut fields = answers(&model, &scores, false);
        fields.extend((0..top).map(|at| Field::text(format!("reason_{}", at + 1), move |row| worded.get(row, at))));
        writer.write(&queries, fields)
    }

    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::new(Algorithm::Isolation);
        settings = given(settings, self.forest.trees, Settings::trees);
        settings = given(settings, self.forest.max_samples, Settings::max_samples);
        settings = given(settings, self.forest.max_features, Settings::max_features);
        settings = given(settings, self.forest.seed, Settings::seed);
        settings = given(settings, self.contamination, Settings::contamination);
        settings.check()?;
        Ok(settings)
    }

    fn model_destination(&self) -> Result<Option<Destination>> {
        let Some(path) = &self.save else { return Ok(None) };
        if self.output.goes_to(path) {
            return Err(Failure::WrongCall("--save needs another place than the rows go to".into()));
        }
        Ok(Some(Destination::new(path, &[&self.data.path])?.for_binary()?))
    }
}

/// The reasons of all rows in words. Millions of strings would be slow, so each part of the rows has just one.
struct WordedReasons {
    per_row: usize,
    /// Each part's text, and where in it each reason begins and the last one ends.
    parts: Vec<(String, Vec<usize>)>,
}

impl WordedReasons {
    fn new(model: &Model, table: &Table, reasons: &[Option<OutlierReason>], per_row: usize) -> Self {
        let wording = Reasons::new(model.schema(), table);
        let word = |(part, reasons): (usize, &[Option<OutlierReason>])| {
            let mut text = String::new();
            let mut starts = vec![0];
            for (index, reason) in reasons.iter().enumerate() {
                let row = part * ROWS_PER_PART + index / per_row;
                text.extend(reason.map(|reason| wording.reason(row, reason.feature, reason.effect)));
                starts.push(text.len());
            }
            (text, starts)
        };
        Self { per_row, parts: reasons.par_chunks(ROWS_PER_PART * per_row.max(1)).enumerate().map(word).collect() }
    }

    fn get(&self, row: usize, place: usize) -> &str {
        let (text, starts) = &self.parts[row / ROWS_PER_PART];
        let index = row % ROWS_PER_PART * self.per_row + place;
        &text[starts[index]..starts[index + 1]]
    }
}
