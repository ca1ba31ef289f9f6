//! The verbs, one to a file.

mod compare;
mod completions;
mod curve;
mod evaluate;
mod explain;
mod export;
mod gains;
mod generate;
mod impute;
mod merge;
mod neighbors;
mod outliers;
mod predict;
mod report;
mod show;
mod train;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::Result;
use crate::options::Common;

/// Decision trees, random forests and gradient boosting, for CSV, Parquet and other tables
#[derive(Parser)]
#[command(name = "silvan", bin_name = "silvan", version, max_term_width = 100, disable_help_subcommand = true)]
pub struct Command {
    #[command(subcommand)]
    verb: Verb,
    #[command(flatten)]
    common: Common,
}

impl Command {
    pub fn run(&self) -> Result {
        self.common.reading_pool()?.install(|| self.verb.run(&self.common))
    }
}

#[derive(Subcommand)]
enum Verb {
    /// Train a model on a table, estimate how it will do on new rows, and save it
    Train(train::Train),
    /// Write a model's prediction for each row of a table, as CSV
    Predict(predict::Predict),
    /// Score a model on a table that includes the target
    Evaluate(evaluate::Evaluate),
    /// Write each feature's contribution to each prediction (SHAP values), as CSV
    Explain(explain::Explain),
    /// Write an HTML report on how well a model does and what drives it
    Report(report::Report),
    /// Score how strange each row of a table is, and name the columns that set it apart; it needs no target
    Outliers(outliers::Outliers),
    /// List the training rows that a forest finds most like each row of a table
    Neighbors(neighbors::Neighbors),
    /// Fill a table's missing values, each column by a forest of the others
    Impute(impute::Impute),
    /// Describe a model, write one of its trees as rules or as a drawing, or plot its decision boundary
    Show(show::Show),
    /// List each feature's best split and its gain, in bits for classes or in variance for numbers
    Gains(gains::Gains),
    /// Compare a forest, gradient boosting and linear models on held-out rows
    Compare(compare::Compare),
    /// Plot the score against the number of trees, or boosting's loss against its rounds
    Curve(curve::Curve),
    /// Generate a synthetic table with informative, redundant and noise features
    Generate(generate::Generate),
    /// Merge several forests into one, with one vote per tree
    Merge(merge::Merge),
    /// Export a model to ONNX, to use it from other languages
    Export(export::Export),
    /// Print a tab-completion script for a shell
    Completions(completions::Completions),
}

impl Verb {
    fn run(&self, common: &Common) -> Result {
        match self {
            Self::Train(verb) => verb.run(common),
            Self::Predict(verb) => verb.run(common),
            Self::Evaluate(verb) => verb.run(common),
            Self::Explain(verb) => verb.run(common),
            Self::Report(verb) => verb.run(common),
            Self::Neighbors(verb) => verb.run(common),
            Self::Impute(verb) => verb.run(common),
            Self::Show(verb) => verb.run(common),
            Self::Gains(verb) => verb.run(common),
            Self::Compare(verb) => verb.run(common),
            Self::Curve(verb) => verb.run(common),
            Self::Outliers(verb) => verb.run(common),
            Self::Generate(verb) => verb.run(common),
            Self::Merge(verb) => verb.run(common),
            Self::Export(verb) => verb.run(common),
            Self::Completions(verb) => verb.run(Command::command()),
        }
    }
}
