//! `silvan generate`: writes a table of synthetic data.

use std::collections::HashSet;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::json;
use silvan::Synthetic;
use silvan_io::{CellKind, Heading, OutputCell, TableDestination};

use crate::console;
use crate::failure::{Failure, Result};
use crate::options::{Common, given};
use crate::report::counted;

#[derive(Args)]
pub struct Generate {
    /// The task to generate data for
    kind: Kind,
    /// Where to write the table: .csv, .tsv, .json or .jsonl, each also with .gz, .parquet or .xlsx [default: standard output]
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// The number of rows [default: 1000]
    #[arg(long, value_name = "N")]
    rows: Option<usize>,
    /// The number of features; those that are neither informative nor redundant are noise [default: 20]
    #[arg(long, value_name = "N")]
    features: Option<usize>,
    /// The number of features that determine the target [default: 2, or as many as the clusters need]
    #[arg(long, value_name = "N")]
    informative: Option<usize>,
    /// The number of features that are linear combinations of the informative ones [default: 2, if there are enough
    /// features]
    #[arg(long, value_name = "N")]
    redundant: Option<usize>,
    /// The fraction of rows given a random class, or for regression the standard deviation of the noise [default: 0.01
    /// or 0.1]
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true)]
    noise: Option<f64>,
    /// The number of classes [default: 2]
    #[arg(long, value_name = "N")]
    classes: Option<usize>,
    /// A label for each class, separated by commas, such as -1,1 [default: 0,1 and so on]
    #[arg(long, value_name = "LABELS", value_delimiter = ',', allow_hyphen_values = true, conflicts_with = "classes")]
    labels: Vec<String>,
    /// The number of clusters per class [default: 2, if there are enough informative features]
    #[arg(long, value_name = "N")]
    clusters: Option<usize>,
    /// How far apart the clusters are: half the side of the hypercube on whose corners they lie [default: 1]
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true)]
    separation: Option<f64>,
    /// The random seed [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Classification,
    Regression,
}

impl Generate {
    pub fn run(&self, common: &Common) -> Result {
        let (names, rows) = self.synthetic()?.stream()?;
        let destination = TableDestination::new(&self.output, &[], false)?;
        if common.json && destination.is_standard_output() {
            return Err(Failure::WrongCall("--json needs -o FILE, since the table is written as CSV".into()));
        }
        destination.check_size(self.rows.unwrap_or_default(), names.len())?;
        let mut count = 0;
        let mut rows = rows.inspect(|_| count += 1);
        destination.write(&self.headings(&names), |out| rows.try_for_each(|row| out.push(&self.cells(&row))))?;
        if destination.is_standard_output() {
            return Ok(());
        }

        let (features, target) = names.split_at(names.len() - 1);
        if common.json {
            return console::print_json(&json!({ "rows": count, "features": features, "target": target[0] }));
        }
        let (rows, features) = (counted(count, "row"), counted(features.len(), "feature"));
        console::print(&format!("Wrote {rows} of {features} to {}.", console::output_name(&self.output)))
    }

    fn synthetic(&self) -> Result<Synthetic> {
        let mut synthetic = match self.kind {
            Kind::Classification => Synthetic::classification(),
            Kind::Regression => Synthetic::regression(),
        };
        synthetic = given(synthetic, self.rows, Synthetic::rows);
        synthetic = given(synthetic, self.features, Synthetic::features);
        synthetic = given(synthetic, self.informative, Synthetic::informative);
        synthetic = given(synthetic, self.redundant, Synthetic::redundant);
        synthetic = given(synthetic, self.noise, Synthetic::noise);
        synthetic = given(synthetic, self.classes.or(self.labelled_classes()?), Synthetic::classes);
        synthetic = given(synthetic, self.clusters, Synthetic::clusters);
        synthetic = given(synthetic, self.separation, Synthetic::separation);
        Ok(given(synthetic, self.seed, Synthetic::seed))
    }

    fn labelled_classes(&self) -> Result<Option<usize>> {
        let distinct: HashSet<&str> = self.labels.iter().map(|label| label.trim()).filter(|l| !l.is_empty()).collect();
        match (self.kind, self.labels.len()) {
            (_, 0) => Ok(None),
            (Kind::Classification, count @ 2..) if distinct.len() == count => Ok(Some(count)),
            _ => Err(Failure::WrongCall("--labels is for classification, and needs two or more that differ".into())),
        }
    }

    fn headings(&self, names: &[String]) -> Vec<Heading> {
        let target = match self.kind {
            Kind::Regression => CellKind::Float,
            Kind::Classification if self.labels.is_empty() => CellKind::Integer,
            Kind::Classification => CellKind::of(self.labels.iter().map(String::as_str)),
        };
        let kinds = std::iter::repeat_n(CellKind::Float, names.len() - 1).chain([target]);
        names.iter().zip(kinds).map(|(name, kind)| Heading { name: name.clone(), kind }).collect()
    }

    fn cells(&self, row: &[f64]) -> Vec<OutputCell<'_>> {
        let mut cells: Vec<OutputCell> = row.iter().copied().map(OutputCell::Number).collect();
        if !self.labels.is_empty() {
            cells[row.len() - 1] = OutputCell::Text(&self.labels[row[row.len() - 1] as usize]);
        }
        cells
    }
}
