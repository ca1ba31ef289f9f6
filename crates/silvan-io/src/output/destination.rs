//! A file to be written whole or not at all.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use same_file::{Handle, is_same_file};

use crate::error::{Error, Place, Problem};

/// A path that is known to be writable and to be none of the inputs.
#[derive(Debug)]
pub struct Destination {
    path: PathBuf,
    place: Place,
    /// A pipe or a device is written to, and not replaced.
    is_stream: bool,
}

impl Destination {
    /// Checks a path before the work that will fill it. Among the `inputs`, `-` is standard input.
    pub fn new(path: &Path, inputs: &[&Path]) -> Result<Self, Error> {
        let place = Place::file(path.display());
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(fs::Metadata::is_dir)
            || path == Path::new("-")
            || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator)
        {
            return Err(place.error(Problem::OutputIsNoFile));
        }
        if existing.is_some_and(|existing| !existing.is_file()) {
            return Ok(Self { path: path.to_owned(), place, is_stream: true });
        }
        let is_input = |input: &&Path| match input.to_str() {
            Some("-") => Handle::stdin().is_ok_and(|stdin| Handle::from_path(path).is_ok_and(|output| output == stdin)),
            // Opening a named pipe to compare it would use it up.
            _ => input.is_file() && is_same_file(input, path).unwrap_or(false),
        };
        if inputs.iter().any(is_input) {
            return Err(place.error(Problem::OverwritesInput));
        }
        // A link stays a link to the new contents.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        AtomicWriteFile::open(&path)
            .and_then(AtomicWriteFile::discard)
            .map_err(|cause| place.error(Problem::Unwritable(cause)))?;
        Ok(Self { path, place, is_stream: false })
    }

    /// Replaces the file with what `fill` writes. After any failure an existing file is as it was.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        let buffered = |file: &mut dyn Write| {
            let mut writer = BufWriter::new(file);
            fill(&mut writer).and_then(|()| writer.flush())
        };
        let written = if self.is_stream {
            OpenOptions::new().write(true).open(&self.path).and_then(|mut stream| buffered(&mut stream))
        } else {
            AtomicWriteFile::open(&self.path).and_then(|mut file| buffered(&mut file).and_then(|()| file.commit()))
        };
        written.map_err(|cause| self.place.error(Problem::Unwritable(cause)))
    }
}
