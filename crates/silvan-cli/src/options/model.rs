//! The model that a verb works with, and the reading of tables against it.

use std::path::PathBuf;

use clap::Args;
use silvan::{Model, Table};
use silvan_io::{Examples, Queries, quoted};
use silvan_report::counted;

use super::{Common, Data};
use crate::console;
use crate::failure::{Failure, Result};

#[derive(Args)]
pub struct ModelFile {
    /// A model that `silvan train` or the Python package saved
    #[arg(id = "model", value_name = "MODEL")]
    pub path: PathBuf,
}

impl ModelFile {
    pub fn load(&self, common: &Common) -> Result<Model> {
        Model::load(&self.path, common.run()).map_err(|error| match error {
            silvan::Error::NotAModel => {
                Failure::in_file(&self.path, format!("{error}; the model comes before the table"))
            }
            silvan::Error::DamagedModel(_) => Failure::in_file(&self.path, format!("{error}; copy or train it again")),
            _ => Failure::in_file(&self.path, error),
        })
    }
}

impl Data {
    /// Reads the rows to ask a model about, and prints the notes on them.
    pub fn queries(&self, model: &Model, keep: &[String]) -> Result<Queries> {
        let mut queries = self.open(Some(model.schema()))?.read_for_prediction(model, keep)?;
        queries.notes.extend(unseen_levels(model, &queries.table)?);
        console::notes(&queries.notes);
        Ok(queries)
    }

    /// Reads the rows to score a model on, and prints the notes on them.
    pub fn examples(&self, model: &Model, target: Option<&str>, weight: Option<&str>) -> Result<Examples> {
        let mut examples = self.open(Some(model.schema()))?.read_for_scoring(model, target, weight)?;
        examples.notes.extend(unseen_levels(model, examples.dataset.table())?);
        console::notes(&examples.notes);
        Ok(examples)
    }
}

fn unseen_levels(model: &Model, table: &Table) -> Result<Vec<String>> {
    let note = |unseen: &silvan::data::UnseenLevels| {
        format!(
            "column {} has an unseen level, which training never met, in {}",
            quoted(&unseen.column),
            counted(unseen.rows, "row")
        )
    };
    Ok(model.schema().unseen_levels(table)?.iter().map(note).collect())
}
