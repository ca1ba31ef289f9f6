//! An output of rows, in the format that its name implies.

use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::csv::is_formula;
use super::csv_batches::CsvBatches;
use super::json::JsonWriter;
use super::parquet::ParquetWriter;
use super::{Destination, Heading, OutputCell, RowWriter, workbook};
use crate::error::{Error, Place, Problem};
use crate::file::CsvStyle;

/// Endings that promise a format which Silvan does not write.
const UNWRITTEN: [&str; 15] =
    ["xlsm", "xls", "ods", "arrow", "feather", "arff", "libsvm", "svm", "npy", "npz", "pkl", "zip", "zst", "bz2", "xz"];
const ALL_ENDINGS: &str = ".csv, .tsv, .json or .jsonl, each also with .gz, or in .parquet or .xlsx";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Delimited(u8),
    JsonList,
    JsonLines,
    Parquet,
    Workbook,
}

impl Format {
    fn named(ending: &str) -> Option<Self> {
        Some(match ending {
            "csv" => Self::Delimited(b','),
            "tsv" | "tab" => Self::Delimited(b'\t'),
            "json" => Self::JsonList,
            "jsonl" | "ndjson" => Self::JsonLines,
            "parquet" | "parq" | "pq" => Self::Parquet,
            "xlsx" => Self::Workbook,
            _ => return None,
        })
    }

    fn is_binary(self) -> bool {
        matches!(self, Self::Parquet | Self::Workbook)
    }
}

/// A [`Destination`] whose name decides its format: CSV, TSV, JSON or JSON Lines, each also gzipped, Parquet or xlsx.
///
/// ```
/// use silvan_io::{OutputCell, CellKind, Heading, TableDestination};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("scores.jsonl");
/// let headings = [Heading { name: "score".into(), kind: CellKind::Float }];
/// TableDestination::new(&path, &[], false)?.write(&headings, |rows| rows.push(&[OutputCell::Number(0.5)]))?;
/// assert_eq!(std::fs::read_to_string(&path)?, "{\"score\":0.5}\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct TableDestination {
    destination: Destination,
    format: Format,
    is_gzipped: bool,
    style: Option<CsvStyle>,
}

impl TableDestination {
    /// Checks a path as [`Destination::new`] does. A name without a known ending gets CSV, or JSON if `is_json`. One
    /// that promises another format than it would get is refused.
    pub fn new(path: &Path, inputs: &[&Path], is_json: bool) -> Result<Self, Error> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let unpacked = name.strip_suffix(".gz");
        let is_gzipped = unpacked.is_some();
        let ending = unpacked.unwrap_or(&name).rsplit_once('.').map_or("", |(_, ending)| ending);
        let format = Format::named(ending).unwrap_or(if is_json { Format::JsonList } else { Format::Delimited(b',') });
        let misnamed = |reason, endings| {
            let ending = if is_gzipped { format!("{ending}.gz") } else { ending.to_owned() };
            Err(Place::file(path.display()).error(Problem::MisnamedOutput { ending, reason, endings }))
        };
        if UNWRITTEN.contains(&ending) || is_gzipped && format.is_binary() {
            return misnamed("Silvan cannot write that format", ALL_ENDINGS);
        } else if is_json && !matches!(format, Format::JsonList | Format::JsonLines) {
            return misnamed("the output is JSON", ".json or .jsonl, or leave out --json");
        }
        let destination = Destination::new(path, inputs)?;
        let destination = if is_gzipped || format.is_binary() { destination.for_binary()? } else { destination };
        Ok(Self { destination, format, is_gzipped, style: None })
    }

    /// Makes delimited text look like the table that it copies. Other formats need distinct names, and have no style.
    pub fn styled(self, style: CsvStyle) -> Self {
        let has_semicolons = style.has_semicolons && self.format == Format::Delimited(b',');
        Self { format: if has_semicolons { Format::Delimited(b';') } else { self.format }, style: Some(style), ..self }
    }

    /// Whether a text gets an apostrophe in front, so that a spreadsheet does not run it.
    pub fn escapes(&self, text: &str) -> bool {
        matches!(self.format, Format::Delimited(_)) && is_formula(text)
    }

    /// Where the rows go.
    pub fn destination(&self) -> &Destination {
        &self.destination
    }

    /// Whether the rows go to standard output, under any name.
    pub fn is_standard_output(&self) -> bool {
        self.destination.is_standard_output()
    }

    /// Whether the format stores each column as its [`Heading::kind`].
    pub fn has_types(&self) -> bool {
        self.format.is_binary()
    }

    /// Refuses a table that the format cannot hold, before the work that would fill it.
    pub fn check_size(&self, rows: usize, columns: usize) -> Result<(), Error> {
        let checked = if self.format == Format::Workbook { workbook::check_size(rows, columns) } else { Ok(()) };
        checked.map_err(|problem| self.destination.place.error(problem))
    }

    /// Writes the rows that `fill` pushes. After any failure an existing file is as it was.
    pub fn write(
        &self,
        headings: &[Heading],
        fill: impl FnOnce(&mut dyn RowWriter) -> io::Result<()>,
    ) -> Result<(), Error> {
        self.destination.write(|file| {
            if !self.is_gzipped {
                return self.encode(file, headings, fill);
            }
            let mut packed = io::BufWriter::new(GzEncoder::new(file, Compression::default()));
            self.encode(&mut packed, headings, fill)?;
            packed.into_inner()?.finish().map(drop)
        })
    }

    fn encode(
        &self,
        out: &mut (dyn Write + Send),
        headings: &[Heading],
        fill: impl FnOnce(&mut dyn RowWriter) -> io::Result<()>,
    ) -> io::Result<()> {
        match self.format {
            Format::Delimited(delimiter) => {
                let mut csv = CsvBatches::new(out, headings.len(), delimiter, self.destination.is_terminal());
                let names = Vec::from_iter(headings.iter().map(|heading| heading.name.clone()));
                if let Some(header) = self.style.as_ref().map_or(Some(&names), |style| style.header.as_ref()) {
                    csv.push(&Vec::from_iter(header.iter().map(|name| OutputCell::Text(name))))?;
                }
                fill(&mut csv).and_then(|()| csv.finish())
            }
            Format::JsonList | Format::JsonLines => {
                let mut json = JsonWriter::new(out, headings, self.format == Format::JsonList);
                fill(&mut json).and_then(|()| json.finish())
            }
            Format::Parquet => {
                let mut parquet = ParquetWriter::new(out, headings)?;
                fill(&mut parquet).and_then(|()| parquet.finish())
            }
            Format::Workbook => workbook::write(out, headings, fill),
        }
    }
}
