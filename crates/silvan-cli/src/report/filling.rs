//! What `impute` filled, and how well.

use std::path::Path;

use serde_json::{Value, json};
use silvan::data::{Concern, Kind, Unit};
use silvan::{Column, Fill, Imputer, Table};
use silvan_io::{Kept, TableDestination, quoted};

use super::{counted, grid, measure};
use crate::console::output_name;

const SECONDS_PER_DAY: f64 = 86_400.0;

pub struct Outcome<'a> {
    pub imputer: &'a Imputer,
    pub table: &'a Table<'a>,
    /// For each of the imputer's columns.
    pub fills: &'a [Vec<Fill>],
}

/// Why some columns of a table to learn from will stay as they are.
pub fn notes_on_unfilled(table: &Table) -> Vec<String> {
    let name = |column: usize| quoted(&table.names().unwrap_or_default()[column]);
    let of_text = |(column, concern)| {
        format!("column {} {concern}; it is copied, and neither filled nor learnt from", name(column))
    };
    let is_empty = |&column: &usize| table.column(column).is_some_and(|cells| cells.missing_count() == table.rows());
    let of_empty = |column| format!("column {} has no value to learn from, so it stays empty", name(column));
    let empty = (0..table.width()).filter(is_empty).map(of_empty);
    Concern::of_training(table).into_iter().map(of_text).chain(empty).collect()
}

/// The columns whose known cells the output's format cannot hold exactly as they are.
pub fn notes_on_escaped(columns: &[Kept], destination: &TableDestination) -> Vec<String> {
    let note = |kept: &Kept| {
        let Column::Categorical { levels, .. } = kept.column() else { return None };
        let text = levels.iter().find(|text| destination.escapes(text))?;
        Some(format!(
            "in column {}, text such as {} gets an apostrophe in front, since a spreadsheet would run it as a formula; \
             write .xlsx, .parquet or .json to keep it as it is",
            quoted(&kept.name),
            quoted(text)
        ))
    };
    columns.iter().filter_map(note).collect()
}

impl Outcome<'_> {
    pub fn as_text(&self, output: &Path, model: Option<&Path>) -> String {
        let mut parts = Vec::new();
        let columns: Vec<usize> = self.incomplete_columns().collect();
        if !columns.is_empty() {
            let heading = ["column", "filled", "out-of-bag error", "guessing", "measured as"].map(String::from);
            parts.push(grid([heading.to_vec()].into_iter().chain(columns.iter().map(|&column| self.line(column)))));
            parts.push(String::new());
        }
        let left = self.table.missing_count() - self.filled();
        let left = if left == 0 { String::new() } else { format!(", and left {} empty", counted(left, "cell")) };
        parts.push(format!(
            "Filled {}{left}. Wrote the table to {}.",
            counted(self.filled(), "cell"),
            output_name(output)
        ));
        parts.extend(model.map(|path| format!("Saved the forests to {}.", output_name(path))));
        parts.join("\n")
    }

    pub fn as_json(&self, output: &Path, model: Option<&Path>, notes: &[String]) -> Value {
        let schema = self.imputer.schema();
        let column = |column: usize| {
            let error = self.imputer.error(column);
            json!({
                "name": schema.features()[column].name,
                "missing": self.missing(column),
                "filled": self.fills[column].len(),
                "measure": if schema.class_count(column).is_some() { "error_rate" } else { "rmse" },
                "out_of_bag": error.map(|error| error.out_of_bag),
                "guessing": error.map(|error| error.guessing),
            })
        };
        json!({
            "file": output.display().to_string(),
            "model": model.map(|path| path.display().to_string()),
            "rows": self.table.rows(),
            "filled": self.filled(),
            "columns": self.incomplete_columns().map(column).collect::<Vec<_>>(),
            "warnings": notes,
        })
    }

    fn filled(&self) -> usize {
        self.fills.iter().map(Vec::len).sum()
    }

    fn missing(&self, column: usize) -> usize {
        self.table.column(column).map_or(0, |cells| cells.missing_count())
    }

    fn incomplete_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.table.width()).filter(|&column| self.missing(column) > 0)
    }

    fn line(&self, column: usize) -> Vec<String> {
        let feature = &self.imputer.schema().features()[column];
        let error = self.imputer.error(column);
        let (spell, meaning): (fn(f64) -> String, _) = match feature.kind {
            Kind::Categorical(_) | Kind::Numeric(Unit::Boolean) => {
                (|share| format!("{:.1}%", 100.0 * share), "share wrong")
            }
            Kind::Numeric(Unit::Time) if error.is_some_and(|error| error.guessing >= SECONDS_PER_DAY) => {
                (|seconds| measure(seconds / SECONDS_PER_DAY), "RMSE in days")
            }
            Kind::Numeric(Unit::Time | Unit::Duration) => (measure, "RMSE in seconds"),
            Kind::Numeric(_) => (measure, "RMSE"),
        };
        let mut cells = vec![feature.name.clone(), format!("{} of {}", self.fills[column].len(), self.missing(column))];
        cells.extend(
            error.into_iter().flat_map(|error| [spell(error.out_of_bag), spell(error.guessing), meaning.into()]),
        );
        cells
    }
}
