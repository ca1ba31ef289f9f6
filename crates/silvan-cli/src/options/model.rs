//! The model that a verb works with, and the reading of tables against it.

use std::path::PathBuf;

use clap::Args;
use silvan::data::{Concern, UnseenLevels};
use silvan::{Model, Table};
use silvan_io::{Examples, Problem, Queries, Roles, quoted};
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
            silvan::Error::HoldsImputer => {
                Failure::in_file(&self.path, format!("{error}; give it to `silvan impute DATA --model FILE`"))
            }
            silvan::Error::DamagedModel(_) => Failure::in_file(&self.path, format!("{error}; copy or train it again")),
            _ => Failure::in_file(&self.path, error),
        })
    }
}

/// A table that may or may not have the right answers.
pub enum Rows {
    Answered(Box<Examples>),
    Unanswered(Box<Queries>),
}

impl Data {
    /// Reads the rows to ask a model about, and prints the notes on them.
    pub fn queries(&self, model: &Model, keep: &[String]) -> Result<Queries> {
        let mut queries = self.read(Some(model.schema()), None, |file, _| file.read_for_prediction(model, keep))?;
        queries.notes.extend(notes_on_columns(model, &queries.table)?);
        console::notes(&queries.notes);
        Ok(queries)
    }

    /// Reads the rows to score a model on, and prints the notes on them.
    pub fn examples(&self, model: &Model, roles: &Roles) -> Result<Examples> {
        model.require_target()?;
        let mut examples =
            self.read(Some(model.schema()), None, |file, _| file.read_for_scoring_with(model, roles, &[]))?;
        examples.notes.extend(notes_on_columns(model, examples.dataset.table())?);
        console::notes(&examples.notes);
        Ok(examples)
    }

    /// Reads examples, or queries if the model's target is absent or empty and no option asks for scores.
    pub fn examples_or_queries(&self, model: &Model, roles: &Roles, keep: &[String]) -> Result<Rows> {
        let may_lack_answers =
            roles.target.is_none() && roles.weight.is_none() && roles.event.is_none() && roles.event_values.is_empty();
        if may_lack_answers && model.require_target().is_err() {
            return self.queries(model, keep).map(Box::new).map(Rows::Unanswered);
        }
        model.require_target()?;
        let lacks_answers = |problem: &Problem| {
            matches!(
                problem,
                Problem::NoTarget(_) | Problem::EmptyTarget | Problem::NoEventColumn(_) | Problem::EmptyEvents
            )
        };
        let mut rows =
            self.read(Some(model.schema()), None, |file, _| match file.read_for_scoring_with(model, roles, keep) {
                Err(error) if may_lack_answers && lacks_answers(&error.problem) => {
                    file.read_for_prediction(model, keep).map(Box::new).map(Rows::Unanswered)
                }
                other => other.map(Box::new).map(Rows::Answered),
            })?;
        let (table, notes) = match &mut rows {
            Rows::Answered(examples) => (examples.dataset.table(), &mut examples.notes),
            Rows::Unanswered(queries) => {
                let target = quoted(&model.outputs()[0].name);
                let note = match model.survival().map(|survival| quoted(&survival.event_label().name)) {
                    Some(event) => format!(
                        "the table lacks the times in {target} or the events in {event}; if other columns have them, give --target and --event"
                    ),
                    None => format!(
                        "the table has no target values in a column {target}; if another column has them, give --target"
                    ),
                };
                console::say("note", &note);
                (&queries.table, &mut queries.notes)
            }
        };
        notes.extend(notes_on_columns(model, table)?);
        console::notes(notes);
        Ok(rows)
    }
}

/// The engine's concerns, and a count of the unseen levels that are too few to be one.
pub fn notes_on_columns(model: &Model, table: &Table) -> Result<Vec<String>> {
    let schema = model.schema();
    let mut unseen = schema.unseen_levels(table)?;
    let mut notes = Vec::new();
    for (feature, concern) in schema.concerns(table)? {
        let name = &schema.features()[feature].name;
        if let Concern::MostlyUnseen { .. } = concern {
            unseen.retain(|unseen| &unseen.column != name);
        }
        notes.push(format!("column {} {concern}", quoted(name)));
    }
    notes.extend(unseen.iter().map(|UnseenLevels { column, rows }| {
        format!("column {} has a category not seen in training in {}", quoted(column), counted(*rows, "row"))
    }));
    Ok(notes)
}
