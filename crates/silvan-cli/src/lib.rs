//! The `silvan` command as a library, so that the binary and the Python package run the same code.
//!
//! A verb is one file under `verbs`. It takes its shared options from `options`, which also load tables and models,
//! and it prints through `console` and `report`.

mod console;
mod failure;
mod options;
mod report;
mod verbs;

use std::ffi::OsString;

use clap::Parser;

use crate::failure::{Failure, Result};
use crate::options::Common;
use crate::verbs::Verb;

/// Decision trees and random forests, from the tables that you have
#[derive(Parser)]
#[command(name = "silvan", bin_name = "silvan", version, max_term_width = 100, disable_help_subcommand = true)]
struct Command {
    #[command(subcommand)]
    verb: Verb,
    #[command(flatten)]
    common: Common,
}

/// Runs the command and returns its exit status: 0, 1 for a failure, or 2 for a wrong call.
///
/// The first argument is the program's name. No signal handler is installed: files are replaced in one step, so the
/// process may be ended at any moment. A host that catches Ctrl-C should restore the default action first.
///
/// ```
/// assert_eq!(silvan_cli::run(["silvan", "--version"]), 0);
/// assert_eq!(silvan_cli::run(["silvan", "prune"]), 2);
/// ```
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    match Command::try_parse_from(args) {
        Ok(command) => failure::contain_panics(|| execute(&command)).map_or_else(Failure::report, |()| 0),
        Err(error) => {
            // Help that cannot be printed has nowhere else to go.
            let _ = error.print();
            if error.use_stderr() { failure::WRONG_CALL } else { 0 }
        }
    }
}

fn execute(Command { verb, common }: &Command) -> Result {
    common.reading_pool()?.install(|| verb.run(common))
}
