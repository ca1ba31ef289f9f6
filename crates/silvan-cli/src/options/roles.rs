//! The options that say what to learn, and from which columns.

use clap::{Args, ValueEnum};
use silvan::Dataset;
use silvan_io::{Examples, Roles, TableFile, Task};
use silvan_report::{Interface, warnings};

use super::features::notes_on_features;
use super::{Data, FeatureColumns};
use crate::console;
use crate::failure::Result;

#[derive(Args)]
#[command(next_help_heading = "Columns (by name in any letter case, or by number from 1)")]
pub struct ColumnRoles {
    /// The column to predict [default: the last]
    #[arg(long, value_name = "COLUMN")]
    pub target: Option<String>,
    /// Whether the target holds classes or numbers [default: classes if it is text or at most 20 whole numbers]
    #[arg(long)]
    pub task: Option<TaskName>,
    #[command(flatten)]
    features: FeatureColumns,
    /// A column that weighs the rows
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    /// A column whose rows belong together, such as a customer's; bags and hold-outs keep them so, and it is no feature
    #[arg(long, value_name = "COLUMN")]
    pub group: Option<String>,
    /// A column of dates or numbers, by which the latest rows are held out; it stays a feature unless it is ignored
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
        let roles = Roles {
            target: self.target.clone(),
            task: self.task.map(|task| match task {
                TaskName::Classify => Task::Classify,
                TaskName::Regress => Task::Regress,
            }),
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
