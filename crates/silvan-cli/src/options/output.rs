//! Where a verb writes one row of results for each row of a table.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Map, Value};
use silvan_io::{CsvWriter, Queries, TableDestination, quoted};

use super::Common;
use crate::console;
use crate::failure::{Failure, Result};

#[derive(Args)]
pub struct RowOutput {
    /// Where to write the rows: .csv or .tsv, also with .gz [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Columns to copy to the output, such as an id, separated by commas
    #[arg(long, value_name = "COLUMNS")]
    pub keep: Vec<String>,
}

pub struct RowWriter {
    destination: Option<TableDestination>,
    is_json: bool,
}

/// One column of the output, and its cell for each row.
pub struct Field<'a> {
    name: String,
    cell: Box<dyn Fn(usize) -> Cell<'a> + 'a>,
}

enum Cell<'a> {
    Text(&'a str),
    Number(f64),
}

impl<'a> Field<'a> {
    pub fn text(name: impl Into<String>, cell: impl Fn(usize) -> &'a str + 'a) -> Self {
        Self { name: name.into(), cell: Box::new(move |row| Cell::Text(cell(row))) }
    }

    pub fn number(name: impl Into<String>, cell: impl Fn(usize) -> f64 + 'a) -> Self {
        Self { name: name.into(), cell: Box::new(move |row| Cell::Number(cell(row))) }
    }
}

impl RowOutput {
    /// Checks the destination before any work is done.
    pub fn writer(&self, inputs: &[&Path], common: &Common) -> Result<RowWriter> {
        let path = self.output.as_deref().filter(|&path| path != Path::new("-"));
        let destination = path.map(|path| TableDestination::new(path, inputs, common.json)).transpose()?;
        Ok(RowWriter { destination, is_json: common.json })
    }
}

impl RowWriter {
    /// Writes the kept columns, and then the `answers`.
    pub fn write<'a>(self, queries: &'a Queries, answers: Vec<Field<'a>>) -> Result {
        if let Some(kept) = queries.kept.iter().find(|kept| answers.iter().any(|field| field.name == kept.name)) {
            let name = quoted(&kept.name);
            return Err(Failure::WrongCall(format!("--keep would give two columns named {name}; rename it")));
        }
        let kept = queries.kept.iter().map(|kept| Field::text(&kept.name, |row| kept.cell(row)));
        let (fields, rows): (Vec<Field>, _) = (kept.chain(answers).collect(), queries.table.rows());
        let is_terminal = self.destination.is_none() && io::stdout().is_terminal();
        let delimiter = self.destination.as_ref().map_or(b',', TableDestination::delimiter);
        let fill = |out: &mut dyn Write| match self.is_json {
            true => write_json(out, &fields, rows),
            false => write_csv(CsvWriter::delimited(out, delimiter).for_terminal(is_terminal), &fields, rows),
        };
        match &self.destination {
            Some(destination) => Ok(destination.write(fill)?),
            None => console::write(fill),
        }
    }
}

fn write_csv(mut csv: CsvWriter<impl Write>, fields: &[Field], rows: usize) -> io::Result<()> {
    fields.iter().try_for_each(|field| csv.text(&field.name))?;
    csv.end_row()?;
    for row in 0..rows {
        fields.iter().try_for_each(|field| match (field.cell)(row) {
            Cell::Text(text) => csv.text(text),
            Cell::Number(value) => csv.number(value),
        })?;
        csv.end_row()?;
    }
    csv.finish()
}

/// A list of objects, written one at a time.
fn write_json(out: &mut dyn Write, fields: &[Field], rows: usize) -> io::Result<()> {
    for row in 0..rows {
        let entry = |field: &Field| match (field.cell)(row) {
            Cell::Text(text) => (field.name.clone(), text.into()),
            Cell::Number(value) => (field.name.clone(), value.into()),
        };
        let object = Value::Object(fields.iter().map(entry).collect::<Map<_, _>>());
        write!(out, "{}\n  {object}", if row == 0 { '[' } else { ',' })?;
    }
    writeln!(out, "\n]")
}
