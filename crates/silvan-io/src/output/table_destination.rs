//! An output file of rows, in the format that its name implies.

use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::Destination;
use crate::error::{Error, Place, Problem};

const DELIMITED: [&str; 3] = ["csv", "tsv", "tab"];
const JSON: [&str; 1] = ["json"];
const UNWRITTEN: [&str; 17] = [
    "parquet", "pq", "xlsx", "xlsm", "xls", "ods", "arrow", "feather", "jsonl", "ndjson", "npy", "npz", "pkl", "zip",
    "zst", "bz2", "xz",
];

/// A [`Destination`] whose name decides its delimiter, and whether it is gzipped.
#[derive(Debug)]
pub struct TableDestination {
    destination: Destination,
    delimiter: u8,
    is_gzipped: bool,
}

impl TableDestination {
    /// Checks a path as [`Destination::new`] does, and refuses a name that promises another format.
    pub fn new(path: &Path, inputs: &[&Path], is_json: bool) -> Result<Self, Error> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let unpacked = name.strip_suffix(".gz");
        let ending = unpacked.unwrap_or(&name).rsplit_once('.').map_or("", |(_, ending)| ending);
        let (others, written, endings) =
            if is_json { (&DELIMITED[..], "JSON", ".json") } else { (&JSON[..], "CSV", ".csv, .tsv or .csv.gz") };
        if others.contains(&ending) || UNWRITTEN.contains(&ending) {
            let problem = Problem::MisnamedOutput { ending: ending.to_owned(), written, endings };
            return Err(Place::file(path.display()).error(problem));
        }
        let delimiter = if matches!(ending, "tsv" | "tab") { b'\t' } else { b',' };
        Ok(Self { destination: Destination::new(path, inputs)?, delimiter, is_gzipped: unpacked.is_some() })
    }

    /// What is to separate the cells.
    pub fn delimiter(&self) -> u8 {
        self.delimiter
    }

    /// Replaces the file with what `fill` writes. After any failure an existing file is as it was.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        self.destination.write(|file| {
            if !self.is_gzipped {
                return fill(file);
            }
            let mut packed = io::BufWriter::new(GzEncoder::new(file, Compression::default()));
            fill(&mut packed)?;
            packed.into_inner()?.finish().map(drop)
        })
    }
}
