//! `silvan neighbors`: the training rows that each row of a table meets most often in a leaf.

use std::path::{Path, PathBuf};

use clap::Args;
use silvan::Model;
use silvan_io::Queries;

use crate::console;
use crate::failure::{Failure, Result};
use crate::options::{Common, Data, Field, ModelFile, RowOutput};

const USUAL_COUNT: usize = 5;

#[derive(Args)]
pub struct Neighbors {
    #[command(flatten)]
    output: RowOutput,
    /// The number of neighbors of each row [default: 5]
    #[arg(short, long, value_name = "N")]
    k: Option<usize>,
    /// The columns of TRAINING to show for each neighbor, separated by commas [default: all]
    #[arg(long, value_name = "COLUMNS")]
    show: Vec<String>,
    #[command(flatten)]
    model: ModelFile,
    /// The table in which to look for neighbors, usually the one that the model was trained on
    #[arg(value_name = "TRAINING")]
    training: PathBuf,
    #[command(flatten)]
    data: Data,
}

impl Neighbors {
    pub fn run(&self, common: &Common) -> Result {
        if [&self.training, &self.data.path] == [Path::new("-"); 2] {
            return Err(Failure::WrongCall("only one of the two tables can come from standard input".into()));
        }
        let writer = self.output.writer(&[&self.model.path, &self.training, &self.data.path], common)?;
        let model = self.model.load(common)?;
        model.check_proximities()?;
        let training = &self.read_training(&model)?;
        let queries = self.data.queries(&model, &self.output.keep)?;
        let k = self.k.unwrap_or(USUAL_COUNT.min(training.table.rows()));
        let found = &common.watched("rows", |run| model.neighbors(&training.table, Some(&queries.table), k, run))?;

        let mut fields = vec![
            Field::count("row", |place| place / k + 1),
            Field::count("rank", |place| place % k + 1),
            Field::number("proximity", |place| found.proximities[place]),
            Field::count("neighbor", |place| found.rows[place] as usize + 1),
        ];
        fields.extend(training.kept.iter().map(|shown| {
            let name = format!("neighbor_{}", shown.name);
            writer.copied(&name, found.rows.len(), |place| shown.cell(found.rows[place] as usize))
        }));
        writer.write_repeated(&queries, k, fields)
    }

    fn read_training(&self, model: &Model) -> Result<Queries> {
        let training = self.data.at(&self.training).read(Some(model.schema()), None, |file, _| {
            file.read_for_prediction(model, if self.show.is_empty() { file.names() } else { &self.show })
        })?;
        console::notes(&training.notes);
        Ok(training)
    }
}
