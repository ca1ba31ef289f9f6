//! The two streams: results go to standard output, and notes and progress to standard error.

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use silvan::Progress;
use silvan::run::Observer;
use silvan_io::{Destination, printable};

use crate::failure::{Failure, Result};

/// Writes results. Unlike `println!`, this survives a closed pipe and a full disk.
pub fn write(fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result {
    let mut out = BufWriter::new(io::stdout().lock());
    fill(&mut out).and_then(|()| out.flush()).map_err(Failure::in_output)
}

pub fn print(text: &str) -> Result {
    write(|out| writeln!(out, "{text}"))
}

pub fn print_json(value: &serde_json::Value) -> Result {
    print(&format!("{value:#}"))
}

/// Where a verb that writes a file says what it did: on standard output, unless the file itself goes there.
#[derive(Clone, Copy)]
pub struct Summary {
    is_displaced: bool,
}

impl Summary {
    pub fn beside<'a>(destination: impl Into<Option<&'a Destination>>) -> Self {
        Self { is_displaced: destination.into().is_some_and(Destination::is_standard_output) }
    }

    pub fn print(self, text: &str) -> Result {
        if !self.is_displaced {
            return print(text);
        }
        // A failure to report has nowhere to be reported.
        let _ = writeln!(io::stderr(), "{text}");
        Ok(())
    }

    pub fn print_json(self, value: &serde_json::Value) -> Result {
        self.print(&format!("{value:#}"))
    }
}

/// An output's path, as a summary names it.
pub fn output_name(path: &Path) -> String {
    if path == Path::new("-") { "standard output".into() } else { printable(&path.display().to_string()) }
}

pub fn notes(notes: &[String]) {
    notes.iter().for_each(|note| say("note", note));
}

pub fn warnings(warnings: &[String]) {
    warnings.iter().for_each(|warning| say("warning", warning));
}

/// One line on standard error, whatever the message holds.
pub fn say(kind: &str, message: &str) {
    // A failure to report has nowhere to be reported.
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}

/// A bar that is drawn only on a terminal, and is wiped when it is dropped.
pub struct Bar(ProgressBar);

impl Bar {
    /// `steps` is what the engine counts, such as "trees".
    pub fn new(steps: &str) -> Self {
        let style = ProgressStyle::with_template("{bar:40} {human_pos}/{human_len} {msg}, {eta} left");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(
            ProgressBar::no_length()
                .with_style(style)
                .with_message(steps.to_owned())
                .with_finish(ProgressFinish::AndClear),
        )
    }

    /// Watches a call that does some of the steps.
    pub fn for_part(&self, before: usize, total: usize) -> impl Observer {
        move |progress: Progress| self.observe(Progress { done: before + progress.done, total })
    }
}

impl Observer for Bar {
    fn observe(&self, progress: Progress) -> ControlFlow<()> {
        self.0.set_length(progress.total as u64);
        self.0.set_position(progress.done as u64);
        ControlFlow::Continue(())
    }
}
