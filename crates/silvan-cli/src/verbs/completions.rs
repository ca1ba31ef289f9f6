//! `silvan completions`: the script that lets a shell complete verbs and options.

use clap::{Args, CommandFactory};
use clap_complete::{Generator, Shell};

use crate::failure::Result;
use crate::{Command, console};

#[derive(Args)]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn run(&self) -> Result {
        let mut command = Command::command();
        command.build();
        console::write(|out| self.shell.try_generate(&command, out))
    }
}
