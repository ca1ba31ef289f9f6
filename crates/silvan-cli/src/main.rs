//! The `silvan` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    silvan_cli::run(std::env::args_os()).into()
}
