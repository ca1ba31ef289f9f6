//! `silvan completions`: the script that lets a shell complete verbs and options.

use clap::Args;
use clap_complete::{Generator, Shell};

use crate::console;
use crate::failure::Result;

#[derive(Args)]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn run(&self, mut command: clap::Command) -> Result {
        command.build();
        console::write(|out| self.shell.try_generate(&command, out))
    }
}
