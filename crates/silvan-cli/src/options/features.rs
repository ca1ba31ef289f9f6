//! The options that say which columns are features, in a table without a target.

use clap::Args;
use silvan::Table;
use silvan::data::Concern;
use silvan_io::{Queries, Roles, quoted};

use super::Data;
use crate::console;
use crate::failure::Result;

#[derive(Args)]
#[command(next_help_heading = "Columns (by name in any letter case, or by number from 1)")]
pub struct FeatureColumns {
    /// Columns not to use as features, separated by commas
    #[arg(long, value_name = "COLUMNS")]
    ignore: Vec<String>,
    /// Columns to treat as categorical, even if they look like numbers
    #[arg(long, value_name = "COLUMNS")]
    categorical: Vec<String>,
}

impl FeatureColumns {
    pub fn roles(&self) -> Roles {
        Roles { ignore: self.ignore.clone(), categorical: self.categorical.clone(), ..Roles::default() }
    }

    /// Reads a table to learn from, with the columns to `keep`, and prints the notes on it.
    pub fn read(&self, data: &Data, keep: &[String]) -> Result<Queries> {
        let mut queries = data.read(None, Some(&self.roles()), |file, roles| file.read_without_target(roles, keep))?;
        queries.notes.extend(notes_on_features(&queries.table));
        console::notes(&queries.notes);
        Ok(queries)
    }
}

/// The engine's concerns about learning from a table.
pub fn notes_on_features(table: &Table) -> Vec<String> {
    let note = |(column, concern): (usize, Concern)| {
        format!("column {} {concern}; --ignore leaves it out", quoted(&table.names().unwrap_or_default()[column]))
    };
    Concern::of_training(table).into_iter().map(note).collect()
}
