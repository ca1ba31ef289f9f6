//! `silvan generate`: writes synthetic data as CSV.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde_json::json;
use silvan::Synthetic;
use silvan_io::{CsvWriter, TableDestination, printable};

use crate::console;
use crate::failure::{Failure, Result};
use crate::options::{Common, given};
use crate::report::counted;

#[derive(Args)]
pub struct Generate {
    /// Whether the target holds classes or numbers
    kind: Kind,
    /// Where to write the table: .csv or .tsv, also with .gz [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The number of rows [default: 1000]
    #[arg(long, value_name = "N")]
    rows: Option<usize>,
    /// The number of features; those that are neither informative nor redundant are noise [default: 20]
    #[arg(long, value_name = "N")]
    features: Option<usize>,
    /// The features that decide the target [default: 2, or as many as the clusters need]
    #[arg(long, value_name = "N")]
    informative: Option<usize>,
    /// The features that are linear mixtures of the informative ones [default: 2, if there is room]
    #[arg(long, value_name = "N")]
    redundant: Option<usize>,
    /// The share of classes drawn at random, or the deviation of a number's noise [default: 0.01 or 0.1]
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true)]
    noise: Option<f64>,
    /// The number of classes [default: 2]
    #[arg(long, value_name = "N")]
    classes: Option<usize>,
    /// A label for each class, separated by commas, such as -1,1 [default: 0,1 and so on]
    #[arg(long, value_name = "LABELS", value_delimiter = ',', allow_hyphen_values = true, conflicts_with = "classes")]
    labels: Vec<String>,
    /// The clusters in each class [default: 2, if there are corners enough]
    #[arg(long, value_name = "N")]
    clusters: Option<usize>,
    /// Half the side of the hypercube on whose corners the clusters lie [default: 1]
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true)]
    separation: Option<f64>,
    /// Decides every random draw [default: 0]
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
        let Some(path) = self.output.as_deref().filter(|&path| path != Path::new("-")) else {
            if common.json {
                return Err(Failure::WrongCall("--json needs -o FILE, since the table is written as CSV".into()));
            }
            return console::write(|out| self.write_csv(&names, rows, CsvWriter::new(out)));
        };
        let mut count = 0;
        let (destination, rows) = (TableDestination::new(path, &[], false)?, rows.inspect(|_| count += 1));
        destination.write(|file| self.write_csv(&names, rows, CsvWriter::delimited(file, destination.delimiter())))?;

        let (features, target) = names.split_at(names.len() - 1);
        if common.json {
            return console::print_json(&json!({ "rows": count, "features": features, "target": target[0] }));
        }
        let (rows, features) = (counted(count, "row"), counted(features.len(), "feature"));
        console::print(&format!("Wrote {rows} of {features} to {}.", printable(&path.display().to_string())))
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

    fn write_csv(
        &self,
        names: &[String],
        rows: impl Iterator<Item = Vec<f64>>,
        mut csv: CsvWriter<impl Write>,
    ) -> io::Result<()> {
        names.iter().try_for_each(|name| csv.text(name))?;
        csv.end_row()?;
        for mut row in rows {
            let class = row.pop_if(|_| !self.labels.is_empty());
            row.into_iter().try_for_each(|value| csv.number(value))?;
            class.map_or(Ok(()), |class| csv.text(&self.labels[class as usize]))?;
            csv.end_row()?;
        }
        csv.finish()
    }
}
