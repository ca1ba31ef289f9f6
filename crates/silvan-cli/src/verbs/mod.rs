//! The verbs, one to a file.

mod compare;
mod completions;
mod curve;
mod evaluate;
mod explain;
mod export;
mod gains;
mod generate;
mod merge;
mod predict;
mod report;
mod show;
mod train;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::Result;
use crate::options::Common;

/// Decision trees, random forests and gradient boosting, from the tables that you have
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
    /// Grow a forest or a booster from a table, score it on rows that its trees did not see, and save it
    Train(train::Train),
    /// Write a model's prediction for each row of a table, as CSV
    Predict(predict::Predict),
    /// Score a model on a table that has the right answers
    Evaluate(evaluate::Evaluate),
    /// Write how much each feature moved each row's prediction, as SHAP values in CSV
    Explain(explain::Explain),
    /// Write one HTML page of a model's scores on a table, and of what drives it
    Report(report::Report),
    /// Describe a model, or write one of its trees as rules or as a drawing
    Show(show::Show),
    /// List each feature's information gain, gain ratio, Gini index and best threshold
    Gains(gains::Gains),
    /// Score the forest and boosting beside linear baselines, on rows that none of them saw
    Compare(compare::Compare),
    /// Plot the score against the number of trees, or boosting's loss against its rounds
    Curve(curve::Curve),
    /// Make up a table with informative, redundant and noise features
    Generate(generate::Generate),
    /// Join forests into one, in which each tree keeps its vote
    Merge(merge::Merge),
    /// Write a model as ONNX, for runtimes in other languages
    Export(export::Export),
    /// Print the script that completes verbs and options in a shell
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
            Self::Show(verb) => verb.run(common),
            Self::Gains(verb) => verb.run(common),
            Self::Compare(verb) => verb.run(common),
            Self::Curve(verb) => verb.run(common),
            Self::Generate(verb) => verb.run(common),
            Self::Merge(verb) => verb.run(common),
            Self::Export(verb) => verb.run(common),
            Self::Completions(verb) => verb.run(Command::command()),
        }
    }
}
