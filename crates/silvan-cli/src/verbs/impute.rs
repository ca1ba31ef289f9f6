//! `silvan impute`: a copy of a table with its missing values filled.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use clap::Args;
use silvan::data::{Kind, Unit};
use silvan::{Fill, Imputation, Imputer};
use silvan_io::value::spell;
use silvan_io::{CsvStyle, Destination, Kept, Queries, TableDestination, TableFile};

use crate::console::{self, Summary};
use crate::failure::{Failure, Result};
use crate::options::{AnswerWriter, Common, Data, FeatureColumns, given, notes_on_columns};
use crate::report::{counted, filling};

#[derive(Args)]
pub struct Impute {
    /// Where to write the table: .csv, .tsv, .json or .jsonl, each also with .gz, .parquet or .xlsx [default: standard output]
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Save the forests of all columns, to fill other tables with --model
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// Fill with saved forests, and learn nothing from this table
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["save", "trees", "rounds", "seed", "ignore", "categorical"])]
    model: Option<PathBuf>,
    /// The trees of each column's forest [default: 100]
    #[arg(long, value_name = "N")]
    trees: Option<usize>,
    /// How often each column is predicted in turn [default: 3]
    #[arg(long, value_name = "N")]
    rounds: Option<usize>,
    /// Decides every random draw [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    columns: FeatureColumns,
    #[command(flatten)]
    data: Data,
}

/// A table with all its cells as they are written.
type Original = (Queries, CsvStyle);

impl Impute {
    pub fn run(&self, common: &Common) -> Result {
        let inputs: Vec<&Path> = [&self.data.path].into_iter().chain(&self.model).map(PathBuf::as_path).collect();
        let destination = TableDestination::new(&self.output, &inputs, common.json && self.output == Path::new("-"))?;
        let saved = self.save.as_deref().map(|path| self.model_destination(path)).transpose()?;
        let (imputer, (mut queries, style)) = match &self.model {
            Some(path) => self.load(path, &destination, common)?,
            None => self.learn(&destination, common)?,
        };
        let mut fills = common.watched("steps", |run| imputer.fill(&queries.table, run))?;
        let mut notes = filling::notes_on_escaped(&queries.kept, &destination);
        let blank_rows = spare_blank_rows(&imputer, &mut fills);
        if blank_rows > 0 {
            notes
                .push(format!("nothing is filled in {} without any value to predict from", counted(blank_rows, "row")));
        }
        console::notes(&notes);
        queries.notes.extend(notes);

        let summary = Summary::beside(destination.destination());
        write(&AnswerWriter(destination.styled(style)), &imputer, &queries, &fills)?;
        if let Some(saved) = saved {
            let bytes = imputer.to_bytes(common.run())?;
            saved.write(|file| file.write_all(&bytes))?;
        }
        let outcome = filling::Outcome { imputer: &imputer, table: &queries.table, fills: &fills };
        if common.json {
            return summary.print_json(&outcome.as_json(&self.output, self.save.as_deref(), &queries.notes));
        }
        summary.print(&outcome.as_text(&self.output, self.save.as_deref()))
    }

    fn model_destination(&self, path: &Path) -> Result<Destination> {
        let whole = |path| std::path::absolute(path).ok();
        if whole(path) == whole(&self.output) || path == Path::new("-") {
            return Err(Failure::WrongCall("--save needs a file of its own".into()));
        }
        Ok(Destination::new(path, &[&self.data.path, &self.output])?.for_binary()?)
    }

    fn learn(&self, destination: &TableDestination, common: &Common) -> Result<(Imputer, Original)> {
        let mut settings = Imputation::default().skip_complete(self.save.is_none());
        settings = given(settings, self.trees, Imputation::trees);
        settings = given(settings, self.rounds, Imputation::rounds);
        settings = given(settings, self.seed, Imputation::seed);
        settings.check()?;
        let read = |file: &TableFile, roles: &_| Ok((file.read_to_copy(roles)?, file.csv_style()));
        let (mut queries, style) = self.data.read(None, Some(&self.columns.roles()), read)?;
        queries.notes.extend(filling::notes_on_unfilled(&queries.table));
        console::notes(&queries.notes);
        destination.check_size(queries.table.rows(), queries.kept.len())?;
        Ok((common.watched("steps", |run| settings.fit(&queries.table, run))?, (queries, style)))
    }

    fn load(&self, path: &Path, destination: &TableDestination, common: &Common) -> Result<(Imputer, Original)> {
        let imputer = Imputer::load(path, common.run()).map_err(|error| Failure::in_file(path, error))?;
        let model = imputer.table_model();
        let read = |file: &TableFile, _: &_| Ok((file.read_to_copy_for(model)?, file.csv_style()));
        let (mut queries, style) = self.data.read(Some(model.schema()), None, read)?;
        queries.notes.extend(notes_on_columns(model, &queries.table)?);
        console::notes(&queries.notes);
        destination.check_size(queries.table.rows(), queries.kept.len())?;
        Ok((imputer, (queries, style)))
    }
}

/// Takes back the fills of rows that have no known value, such as blank lines, and counts those rows.
fn spare_blank_rows(imputer: &Imputer, fills: &mut [Vec<Fill>]) -> usize {
    let columns = (0..fills.len()).filter(|&column| imputer.fills(column)).count();
    let mut lacking: HashMap<usize, usize> = HashMap::new();
    fills.iter().flatten().for_each(|fill| *lacking.entry(fill.row).or_default() += 1);
    lacking.retain(|_, &mut count| count == columns);
    fills.iter_mut().for_each(|fills| fills.retain(|fill| !lacking.contains_key(&fill.row)));
    lacking.len()
}

fn write(writer: &AnswerWriter, imputer: &Imputer, queries: &Queries, fills: &[Vec<Fill>]) -> Result {
    let schema = imputer.schema();
    let filled_cells = |kept: &Kept| -> HashMap<usize, String> {
        let Some(feature) = kept.feature else { return HashMap::new() };
        let cell =
            |fill: &Fill| fill.source.map_or_else(|| spell(schema, feature, fill.nearest), |row| kept.cell(row).into());
        fills[feature].iter().map(|fill| (fill.row, cell(fill))).collect()
    };
    let filled: Vec<_> = queries.kept.iter().map(filled_cells).collect();
    let rows = queries.table.rows();
    let fields = queries.kept.iter().zip(&filled).map(|(kept, filled)| {
        let field = writer.copied(&kept.name, rows, |row| filled.get(&row).map_or(kept.cell(row), String::as_str));
        let is_number =
            kept.feature.is_some_and(|feature| schema.features()[feature].kind == Kind::Numeric(Unit::Number));
        if is_number { field.of_numerals() } else { field }
    });
    writer.write_fields(rows, fields.collect())
}
