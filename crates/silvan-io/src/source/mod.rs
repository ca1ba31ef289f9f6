//! The file formats. Text and workbooks give rows of cells; Parquet gives typed columns; ARFF, JSON and libsvm give
//! records.

mod arrow_schema;
mod block;
mod dialect;
mod folder;
mod input;
mod merged;
mod packing;
mod parquet;
mod parts;
mod records;
mod split;
mod text;
mod workbook;

use std::path::Path;

pub(crate) use self::block::{Block, Filler, Row, table_length};
pub(crate) use self::folder::is_part;
pub(crate) use self::input::Origin;
use self::input::{Format, Input};
pub(crate) use self::parquet::Counted;
pub(crate) use self::parts::ParquetParts;
pub(crate) use self::records::{Declared, Outline, Records, Value};
use self::records::{RecordFile, Syntax};
use self::text::TextFile;
pub(crate) use self::text::remark_on_quoting;
use crate::error::{Fault, Problem};
use crate::options::{Delimiter, Quoting, ReadOptions};

const HEAD_ROWS: usize = 1000;

pub(crate) enum Source {
    Rows(RowSource, Head),
    Parquet(ParquetParts),
    Records(RecordFile),
}

/// Rows that can be gone through more than once.
pub(crate) enum RowSource {
    Text(TextFile),
    Sheet(Block),
}

/// The first rows of a file, from which its layout is detected.
pub(crate) struct Head {
    pub block: Block,
    /// `None` for a sheet, whose rows also lack their trailing empty cells.
    pub delimiter: Option<Delimiter>,
    pub starts_with_quote: bool,
    /// An estimate of the file's rows, or zero.
    pub likely_rows: usize,
    pub note: Option<String>,
}

impl Source {
    pub fn open(origin: &Origin, options: &ReadOptions) -> Result<Self, Fault> {
        let path = origin.path;
        if path != Path::new("-") && path.is_dir() {
            let is_sheet_named = options.sheet.is_some();
            return if is_sheet_named {
                Err(Problem::NotAWorkbook.into())
            } else {
                Ok(Self::Parquet(ParquetParts::of_folder(path)?))
            };
        }
        let input = Input::open(origin)?;
        match input.format {
            Format::Workbook => {
                let (sheet, note) = workbook::read(&input, options)?;
                let block = sheet.rows().take(HEAD_ROWS).collect();
                let likely_rows = sheet.rows().count();
                Ok(Self::Rows(
                    RowSource::Sheet(sheet),
                    Head { block, delimiter: None, starts_with_quote: false, likely_rows, note },
                ))
            }
            _ if options.sheet.is_some() => Err(Problem::NotAWorkbook.into()),
            Format::Parquet => Ok(Self::Parquet(ParquetParts::of_file(&input)?)),
            Format::Text | Format::Gzip => match Syntax::of(&input, options)? {
                Some(syntax) => Ok(Self::Records(RecordFile::new(input, syntax, options))),
                None => TextFile::open(input, options).map(|(file, head)| Self::Rows(RowSource::Text(file), head)),
            },
        }
    }

    pub fn has_lines(&self) -> bool {
        match self {
            Self::Records(file) => file.has_lines(),
            _ => matches!(self, Self::Rows(RowSource::Text(_), _)),
        }
    }
}

impl RowSource {
    /// The styles of quoting to try if the file turns out not to have that of its first rows.
    pub fn other_quotings(&self) -> &[Quoting] {
        if let Self::Text(file) = self { &file.other_quotings } else { &[] }
    }

    /// Shows every row to `visit`, in order, some blocks at a time. A `quoting` replaces that of the first rows.
    pub fn scan(
        &self,
        quoting: Option<Quoting>,
        mut visit: impl FnMut(&[Block]) -> Result<(), Fault> + Send,
    ) -> Result<(), Fault> {
        match self {
            Self::Text(file) => file.scan(quoting, visit),
            Self::Sheet(block) => visit(std::slice::from_ref(block)),
        }
    }
}
