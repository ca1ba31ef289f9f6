//! The options that say what to learn, and from which columns.

use clap::{Args, ValueEnum};
use silvan::Dataset;
use silvan_io::{Examples, Roles, TableFile, Task};
use silvan_report::{Interface, warnings};

use super::features::notes_on_features;
use super::{Data, FeatureColumns};
use crate::console;
use crate::failure::{Failure, Result};

#[derive(Args)]
#[command(next_help_heading = "Columns (by name in any letter case, or by number from 1)")]
pub struct ColumnRoles {
    /// The column to predict [default: the last column]
    #[arg(long, value_name = "COLUMN")]
    pub target: Option<String>,
    /// Classification or regression [default: classify if the target is text or has at most 20 distinct integers]
    #[arg(long)]
    pub task: Option<TaskName>,
    /// The column that says which rows had the event, and which are censored. It makes the target a survival time
    #[arg(long, value_name = "COLUMN", conflicts_with = "task")]
    event: Option<String>,
    /// The values of that column that mean the event, separated by commas [default: 1, true, yes, dead and the like]
    #[arg(long, value_name = "VALUES", requires = "event", allow_hyphen_values = true)]
    event_value: Vec<String>,
    #[command(flatten)]
    features: FeatureColumns,
    /// A column of sample weights
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    /// A column that identifies related rows, such as a customer id; sampling and test splits keep each group together,
    /// and the column is not used as a feature
    #[arg(long, value_name = "COLUMN")]
    pub group: Option<String>,
    /// A column of dates or numbers; the latest rows are held out for testing. It is still a feature, unless --ignore
    /// names it
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum TaskName {
    #[value(alias = "classification")]
    Classify,
    #[value(alias = "regression")]
    Regress,
}

impl ColumnRoles {
    /// A warning, if nothing but a guess made classes of a target that looks like counts.
    pub fn doubt_of_task(&self, dataset: &Dataset) -> Option<String> {
        warnings::counts_as_classes(dataset.targets()[0].output(), Interface::Command).filter(|_| self.task.is_none())
    }

    /// Reads a table to learn from, and prints the notes on it.
    pub fn read(&self, data: &Data) -> Result<Examples> {
        if self.event.is_some() && self.time.is_some() && self.target.is_none() {
            let problem = "name the survival times with --target; --time only says which rows are the latest";
            return Err(Failure::WrongCall(problem.into()));
        }
        let roles = Roles {
            target: self.target.clone(),
            task: self.task.map(|task| match task {
                TaskName::Classify => Task::Classify,
                TaskName::Regress => Task::Regress,
            }),
            event: self.event.clone(),
            event_values: self.event_value.clone(),
            weight: self.weight.clone(),
            group: self.group.clone(),
            time: self.time.clone(),
            ..self.features.roles()
        };
        let mut examples = data.read(None, Some(&roles), TableFile::read_for_training)?;
        examples.notes.extend(notes_on_features(examples.dataset.table()));
        console::notes(&examples.notes);
        Ok(examples)
    }
}
