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

use crate::failure::Failure;
use crate::verbs::Command;

const FAILED: u8 = 1;
const WRONG_CALL: u8 = 2;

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
    let args: Vec<OsString> = args.into_iter().map(Into::into).collect();
    match Command::try_parse_from(&args) {
        Ok(command) => {
            failure::contain_panics(|| command.run()).map_or_else(|failure| report_failure(failure, &args), |()| 0)
        }
        Err(error) => {
            // Help that cannot be printed has nowhere else to go.
            let _ = error.print();
            if error.use_stderr() { WRONG_CALL } else { 0 }
        }
    }
}

/// Prints the failure, with a line for each of its causes, and returns the exit status.
fn report_failure(failure: Failure, args: &[OsString]) -> u8 {
    let (lines, status) = match failure {
        Failure::WrongCall(message) => (vec![("error", message)], WRONG_CALL),
        Failure::Failed(message) => (vec![("error", message)], FAILED),
        Failure::Refused(diagnosis) => (failure::explain_refusal(&diagnosis, args), FAILED),
        Failure::ClosedPipe => (Vec::new(), 0),
    };
    lines.iter().for_each(|(kind, message)| console::say(kind, message));
    status
}
