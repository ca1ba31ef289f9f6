//! Why a run ends early.

use std::ffi::OsString;
use std::fmt::Display;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use silvan_io::{Diagnosis, Remedy};

/// More would push the first, and likeliest cause, off the screen.
const MOST_ERRORS_SHOWN: usize = 40;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The options contradict each other, or are out of range.
    WrongCall(String),
    Failed(String),
    /// A table cannot be read as it is.
    Refused(Diagnosis),
    /// The reader of standard output has seen enough, as `head` does.
    ClosedPipe,
}

impl Failure {
    /// A failure that concerns a whole file.
    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::Failed(format!("{}: {cause}", path.display()))
    }

    /// A failure to write to standard output.
    pub fn in_output(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Failed(format!("standard output cannot be written: {cause}")),
        }
    }

    /// Lets work go on that is useful without its output.
    pub fn unless_closed_pipe(self) -> Result {
        if matches!(self, Self::ClosedPipe) { Ok(()) } else { Err(self) }
    }
}

impl From<silvan_io::Error> for Failure {
    fn from(error: silvan_io::Error) -> Self {
        match *error.problem {
            silvan_io::Problem::ClosedPipe => Self::ClosedPipe,
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<silvan::Error> for Failure {
    fn from(error: silvan::Error) -> Self {
        match error {
            silvan::Error::Setting { setting, problem } => {
                Self::WrongCall(format!("{} {problem}", option_for(setting)))
            }
            other => Self::Failed(other.to_string()),
        }
    }
}

/// The lines that say why a table is refused, each with its kind. The last is a command line that gets past it all.
pub fn explain_refusal(diagnosis: &Diagnosis, args: &[OsString]) -> Vec<(&'static str, String)> {
    let Diagnosis { notes, errors, remedies } = diagnosis;
    let mut lines: Vec<_> = notes.iter().map(|note| ("note", note.clone())).collect();
    lines.extend(errors.iter().take(MOST_ERRORS_SHOWN).map(|error| ("error", error.to_string())));
    if errors.len() > MOST_ERRORS_SHOWN {
        lines.push(("error", format!("and {} more", errors.len() - MOST_ERRORS_SHOWN)));
    }
    let guesses = remedies.iter().filter(|remedy| remedy.is_guess());
    lines.extend(guesses.map(|guess| ("note", format!("{} below is a guess; check it", words_of(guess).join(" ")))));
    if !remedies.is_empty() {
        let mut words: Vec<String> = args.iter().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
        let end_of_options = words.iter().position(|word| word == "--").unwrap_or(words.len());
        words.splice(end_of_options..end_of_options, remedies.iter().flat_map(words_of));
        // Only a zero byte cannot be quoted, and no command line can hold one.
        let line = shlex::try_join(words.iter().map(String::as_str));
        lines.extend(line.ok().map(|line| ("try", format!("silvan {line}"))));
    }
    lines
}

fn words_of(remedy: &Remedy) -> Vec<String> {
    match remedy.option() {
        (option, Some(value)) if value.starts_with('-') => vec![format!("{option}={value}")],
        (option, value) => [option.to_owned()].into_iter().chain(value).collect(),
    }
}

/// Turns a panic into one line, and keeps quiet about those that a reader catches and reports itself.
pub fn contain_panics(work: impl FnOnce() -> Result) -> Result {
    static LAST: Mutex<String> = Mutex::new(String::new());
    let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
    let host_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| *last() = panic.to_string()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    panic::set_hook(host_hook);
    result.unwrap_or_else(|_| Err(Failure::Failed(format!("this is a bug in Silvan; please report it: {}", last()))))
}

/// An option has the name of the engine's setting, with hyphens, unless other options make that setting too.
fn option_for(setting: &str) -> String {
    match setting {
        "class_weights" => "--balanced".into(),
        "auto_trees" => "--trees auto".into(),
        "tune" => "--no-tune".into(),
        "coverage" => "--interval".into(),
        "random_cuts" => "--algorithm extra-trees".into(),
        "base" => "the kind of tree (--algorithm or --base)".into(),
        "pruning_confidence" => "--prune or --pruning-confidence".into(),
        _ => format!("--{}", setting.replace('_', "-")),
    }
}
