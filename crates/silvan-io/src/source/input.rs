//! Opens a file or pipe so that it can be read more than once, and tells its format from its first bytes.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use super::packing::TextMeter;
use crate::error::Problem;
use crate::limits::MAX_PIPED_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Text,
    Gzip,
    Parquet,
    Workbook,
}

const OTHER_FORMATS: [(&[u8], &str); 8] = [
    (b"\xd0\xcf\x11\xe0", "an xls or password-protected workbook"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
    (b"\xfd7zXZ", "compressed with xz"),
    (b"BZh91AY", "compressed with bzip2"),
    (b"ARROW1\0", "an Arrow file"),
    (b"%PDF-", "a PDF"),
    (b"SQLite f", "an SQLite database"),
    (b"\x89SILVAN\n", "a model"),
];

/// Where a table comes from. A pipe is read only once, however often it is opened.
pub(crate) struct Origin<'a> {
    pub path: &'a Path,
    opened: OnceCell<File>,
}

impl<'a> Origin<'a> {
    /// A path, or standard input for `-`.
    pub fn new(path: &'a Path) -> Self {
        Self { path, opened: OnceCell::new() }
    }

    fn file(&self) -> Result<File, Problem> {
        if let Some(file) = self.opened.get() {
            return Ok(file.try_clone()?);
        }
        let mut file = if self.path == Path::new("-") { spool(io::stdin().lock())? } else { File::open(self.path)? };
        if !file.metadata()?.is_file() {
            file = spool(file)?;
        }
        Ok(self.opened.get_or_init(|| file).try_clone()?)
    }
}

#[derive(Debug)]
pub(super) struct Input {
    file: File,
    pub size: u64,
    pub format: Format,
}

impl Input {
    pub fn open(origin: &Origin) -> Result<Self, Problem> {
        let mut file = origin.file()?;
        let mut start = Vec::new();
        file.rewind()?;
        (&file).take(8).read_to_end(&mut start)?;
        if let Some((_, name)) = OTHER_FORMATS.iter().find(|(magic, _)| start.starts_with(magic)) {
            return Err(Problem::OtherFormat(name));
        }
        let format = match start[..] {
            [0x1f, 0x8b, ..] => Format::Gzip,
            // A header could start with a column called PAR1, but not go on with a control character.
            [b'P', b'A', b'R', b'1', 0x15 | 0x19 | 0, ..] => Format::Parquet,
            [b'P', b'K', 3, 4, ..] => Format::Workbook,
            _ => Format::Text,
        };
        Ok(Self { size: file.metadata()?.len(), file, format })
    }

    /// The file as it is stored, from its start.
    pub fn rewound(&self) -> io::Result<&File> {
        (&self.file).rewind().map(|()| &self.file)
    }

    /// The file's bytes from the start, unpacked if it is gzipped.
    pub fn unpacked(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        let file = self.rewound()?;
        Ok(match self.format {
            Format::Gzip => {
                Box::new(Gunzip { decoder: MultiGzDecoder::new(file.take(u64::MAX)), meter: TextMeter::default() })
            }
            _ => Box::new(file),
        })
    }
}

/// Copies a pipe into a temporary file that has no name, and so cannot be left behind.
fn spool(pipe: impl Read) -> Result<File, Problem> {
    let mut file = tempfile::tempfile()?;
    let size = io::copy(&mut pipe.take(MAX_PIPED_BYTES + 1), &mut file)?;
    if size > MAX_PIPED_BYTES { Err(Problem::PipeTooLarge) } else { Ok(file) }
}

/// Checks the compression ratio while it unpacks, so that a file is refused before memory fills.
struct Gunzip<'a> {
    decoder: MultiGzDecoder<io::Take<&'a File>>,
    meter: TextMeter,
}

impl Read for Gunzip<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer).map_err(|cause| io::Error::other(Problem::damaged("gzip", cause)))?;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        self.meter.count(&buffer[..count], packed).map_err(io::Error::other)?;
        Ok(count)
    }
}
