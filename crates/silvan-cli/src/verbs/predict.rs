//! `silvan predict`: one row of output for each row of a table.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Map, Value};
use silvan::{Model, Predictions};
use silvan_io::{CsvWriter, Kept, TableDestination, quoted};

use crate::console;
use crate::failure::{Failure, Result};
use crate::options::{Common, Data, ModelFile};
use crate::report::target;

#[derive(Args)]
pub struct Predict {
    /// Where to write the predictions: .csv or .tsv, also with .gz [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Add each class's probability
    #[arg(long)]
    proba: bool,
    /// Columns to copy to the output, such as an id, separated by commas
    #[arg(long, value_name = "COLUMNS")]
    keep: Vec<String>,
    #[command(flatten)]
    model: ModelFile,
    #[command(flatten)]
    data: Data,
}

/// One column of the output, and its cell for each row.
struct Field<'a> {
    name: String,
    cell: Box<dyn Fn(usize) -> Cell<'a> + 'a>,
}

enum Cell<'a> {
    Text(&'a str),
    Number(f64),
}

impl Predict {
    pub fn run(&self, common: &Common) -> Result {
        let path = self.output.as_deref().filter(|&path| path != Path::new("-"));
        let inputs = [self.model.path.as_path(), &self.data.path];
        let destination = path.map(|path| TableDestination::new(path, &inputs, common.json)).transpose()?;
        let model = self.model.load(common)?;
        if self.proba && model.classes().is_none() {
            return Err(Failure::WrongCall("--proba needs a model of classes, and this one predicts numbers".into()));
        }
        let queries = self.data.queries(&model, &self.keep)?;
        let predictions = common.watched("rows", |run| model.predict(&queries.table, run))?;

        let answers = self.answers(&model, &predictions);
        if let Some(kept) = queries.kept.iter().find(|kept| answers.iter().any(|field| field.name == kept.name)) {
            return Err(Failure::WrongCall(format!(
                "--keep would give two columns named {}; rename it",
                quoted(&kept.name)
            )));
        }
        let fields: Vec<Field> = queries.kept.iter().map(copied).chain(answers).collect();
        let is_terminal = destination.is_none() && io::stdout().is_terminal();
        let delimiter = destination.as_ref().map_or(b',', TableDestination::delimiter);
        let fill = |out: &mut dyn Write| match common.json {
            true => write_json(out, &fields, predictions.rows()),
            false => {
                write_csv(CsvWriter::delimited(out, delimiter).for_terminal(is_terminal), &fields, predictions.rows())
            }
        };
        match destination {
            Some(destination) => Ok(destination.write(fill)?),
            None => console::write(fill),
        }
    }

    fn answers<'a>(&self, model: &'a Model, predictions: &'a Predictions) -> Vec<Field<'a>> {
        let slot = |name, slot: usize| {
            Field::new(name, move |row| Cell::Number(predictions.values()[row * predictions.width() + slot]))
        };
        let (mut fields, mut first_slot) = (Vec::new(), 0);
        for (index, (output, name)) in model.outputs().iter().zip(target::distinct_names(model)).enumerate() {
            let suffix = if model.outputs().len() == 1 { String::new() } else { format!("_{name}") };
            let name = format!("prediction{suffix}");
            if let Some(labels) = output.classes.as_ref().map(|classes| classes.labels()) {
                let classes = predictions.classes(index);
                fields.push(Field::new(name, move |row| Cell::Text(&labels[classes[row] as usize])));
                let shown = labels.iter().zip(first_slot..).filter(|_| self.proba);
                fields.extend(shown.map(|(label, class)| slot(format!("probability{suffix}_{label}"), class)));
            } else {
                fields.push(slot(name, first_slot));
            }
            first_slot += output.width();
        }
        fields
    }
}

impl<'a> Field<'a> {
    fn new(name: String, cell: impl Fn(usize) -> Cell<'a> + 'a) -> Self {
        Self { name, cell: Box::new(cell) }
    }
}

fn copied(kept: &Kept) -> Field<'_> {
    Field::new(kept.name.clone(), |row| Cell::Text(kept.cell(row)))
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
