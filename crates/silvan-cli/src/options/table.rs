//! The table that a verb reads, and the options that say how.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use encoding_rs::Encoding;
use silvan::data::Schema;
use silvan_io::{DateOrder, Delimiter, Mark, Quoting, ReadOptions, Roles, TableFile, encoding_named};

use crate::failure::{Failure, Result};

const HEADING: &str = "Reading the table (all detected by default)";

#[derive(Args, Clone)]
pub struct Data {
    /// A CSV or other delimited file, JSON, ARFF or libsvm (each also gzipped), a Parquet file or folder, or an xlsx workbook; - for standard input
    #[arg(id = "data", value_name = "DATA")]
    pub path: PathBuf,
    /// The character between cells: comma, semicolon, tab, bar, space, or one character
    #[arg(long, value_name = "NAME", value_parser = Delimiter::from_name, help_heading = HEADING)]
    delimiter: Option<Delimiter>,
    /// How cells are quoted
    #[arg(long, value_name = "STYLE", help_heading = HEADING)]
    quote: Option<Quote>,
    /// Fill rows that are too short with missing values
    #[arg(long, help_heading = HEADING)]
    pad_short_rows: bool,
    /// Skip rows with too few or too many cells; when predicting, treat them as rows of missing values
    #[arg(long, help_heading = HEADING)]
    skip_bad_rows: bool,
    /// The first row has the column names
    #[arg(long, conflicts_with = "no_header", help_heading = HEADING)]
    header: bool,
    /// The first row is data, not column names
    #[arg(long, help_heading = HEADING)]
    no_header: bool,
    /// The number of lines to skip above the table
    #[arg(long, value_name = "N", help_heading = HEADING)]
    skip: Option<u64>,
    /// The text's encoding, such as gbk or windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding_named, help_heading = HEADING)]
    encoding: Option<&'static Encoding>,
    /// The workbook's sheet, by name or by number from 1
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    sheet: Option<String>,
    /// The decimal mark
    #[arg(long, value_name = "MARK", help_heading = HEADING)]
    decimal: Option<Decimal>,
    /// The order of day, month and year in dates such as 01/02/2024; no-year reads Jan-19 as 19 January
    #[arg(long, value_name = "ORDER", help_heading = HEADING)]
    dates: Option<Dates>,
    /// Additional text that marks a missing value, such as -999; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = HEADING)]
    missing: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Quote {
    /// "a ""b"", c"
    Double,
    /// "a \"b\", c"
    Backslash,
    /// 'a, b'
    Single,
    /// Quotes count only at both ends of a cell, within one line
    Loose,
    /// Every quote is text
    None,
}

#[derive(Clone, Copy, ValueEnum)]
enum Decimal {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

#[derive(Clone, Copy, ValueEnum)]
enum Dates {
    Dmy,
    Mdy,
    Ymd,
    NoYear,
}

impl Data {
    /// Another table, which is read with the same options.
    pub fn at(&self, path: &Path) -> Self {
        Self { path: path.into(), ..self.clone() }
    }

    /// Opens the table and gives it to `read`. The schema of a model that it is meant for helps to find its header.
    pub fn read<T>(
        &self,
        expected: Option<&Schema>,
        roles: Option<&Roles>,
        read: impl Fn(&TableFile, &Roles) -> std::result::Result<T, silvan_io::Error>,
    ) -> Result<T> {
        let options = ReadOptions {
            delimiter: self.delimiter,
            quoting: self.quote.map(|style| match style {
                Quote::Double => Quoting::Double,
                Quote::Backslash => Quoting::Backslash,
                Quote::Single => Quoting::Single,
                Quote::Loose => Quoting::Loose,
                Quote::None => Quoting::None,
            }),
            pad_short_rows: self.pad_short_rows,
            skip_bad_rows: self.skip_bad_rows,
            header: (self.header || self.no_header).then_some(self.header),
            skip: self.skip,
            encoding: self.encoding,
            sheet: self.sheet.clone(),
            decimal: self.decimal.map(|mark| match mark {
                Decimal::Point => Mark::Point,
                Decimal::Comma => Mark::Comma,
            }),
            dates: self.dates.map(|order| match order {
                Dates::Dmy => DateOrder::DayFirst,
                Dates::Mdy => DateOrder::MonthFirst,
                Dates::Ymd => DateOrder::YearFirst,
                Dates::NoYear => DateOrder::NoYear,
            }),
            missing: self.missing.iter().map(|spelling| spelling.trim().to_owned()).collect(),
            expected: expected.cloned(),
        };
        TableFile::read_or_diagnose(&self.path, &options, roles, read).map_err(Failure::Refused)
    }
}
