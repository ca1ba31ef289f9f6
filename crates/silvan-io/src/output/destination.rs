//! Where an output goes, checked before the work that fills it.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;

use same_file::{Handle, is_same_file};
use silvan::output::Sink;

use crate::error::{Error, Place, Problem};
use crate::source::is_part;

/// A path that is known to be writable and to be none of the inputs. [`Sink`] says how it is written.
#[derive(Debug)]
pub struct Destination {
    sink: Sink,
    pub(super) place: Place,
}

impl Destination {
    /// Checks a path. `-` is standard output, and among the `inputs` it is standard input.
    pub fn new(path: &Path, inputs: &[&Path]) -> Result<Self, Error> {
        if path == Path::new("-") {
            return Ok(Self { sink: Sink::StandardOutput, place: Place::file("standard output") });
        }
        let place = Place::file(path.display());
        let refusal = |cause: io::Error| match cause.kind() {
            ErrorKind::IsADirectory => place.error(Problem::OutputIsNoFile),
            _ => place.error(Problem::Unwritable(cause)),
        };
        let sink = Sink::at(path).map_err(refusal)?;
        if inputs.iter().any(|input| would_change(path, input)) {
            return Err(place.error(Problem::OverwritesInput));
        }
        sink.check().map_err(refusal)?;
        Ok(Self { sink, place })
    }

    /// Whether the output goes to standard output, under any name. Nothing else should then be printed there.
    pub fn is_standard_output(&self) -> bool {
        self.sink == Sink::StandardOutput
    }

    /// Whether a person sees the output as it is written.
    pub fn is_terminal(&self) -> bool {
        match self.sink {
            Sink::StandardOutput => io::stdout().is_terminal(),
            Sink::StandardError => io::stderr().is_terminal(),
            Sink::File(_) | Sink::Stream(_) => false,
        }
    }

    /// Refuses a terminal, for an output that is no text.
    pub fn for_binary(self) -> Result<Self, Error> {
        if self.is_terminal() { Err(self.place.error(Problem::BinaryOnTerminal)) } else { Ok(self) }
    }

    /// Passes on what `fill` writes. After any failure an existing file is as it was.
    pub fn write(&self, fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<(), Error> {
        self.sink.write(fill).map_err(|cause| {
            let is_unread = self.is_standard_output() && cause.kind() == ErrorKind::BrokenPipe;
            self.place.error(if is_unread { Problem::ClosedPipe } else { Problem::Unwritable(cause) })
        })
    }
}

/// Only regular files are compared, since opening a named pipe would use it up.
fn would_change(output: &Path, input: &Path) -> bool {
    if input == Path::new("-") {
        output.is_file() && Handle::stdin().is_ok_and(|stdin| Handle::from_path(output).is_ok_and(|file| file == stdin))
    } else if input.is_dir() {
        let folder = input.canonicalize().unwrap_or_default();
        let is_within = |path: &Path| path.canonicalize().is_ok_and(|path| path.starts_with(&folder));
        is_part(output) && (is_within(output) || is_within(&output.with_file_name(".")))
    } else {
        output.is_file() && input.is_file() && is_same_file(input, output).unwrap_or(false)
    }
}
