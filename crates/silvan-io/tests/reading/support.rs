use std::io::Write;

use silvan::Column;
use silvan::data::Unit;
use silvan_io::{Columns, Error, ReadOptions, Reading, TableFile};

pub fn open(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<TableFile, Error> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    TableFile::open(file.path(), options)
}

pub fn read_all(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<(Vec<String>, Columns), Error> {
    let file = open(bytes, options)?;
    let wanted: Vec<_> = (0..file.names().len()).map(|column| (column, Reading::Inferred)).collect();
    Ok((file.names().to_vec(), file.read(&wanted)?))
}

/// A column on one line: levels in quotes, times after `@`, and `_` for a missing value.
pub fn shown(column: &Column) -> String {
    let cells: Vec<String> = match column {
        Column::Categorical { codes, levels } => codes
            .iter()
            .map(|&code| levels.get(code as usize).map_or("_".into(), |level| format!("'{level}'")))
            .collect(),
        Column::Numeric { values, unit } => {
            let show = |value: f64| match unit {
                _ if value.is_nan() => "_".into(),
                Unit::Boolean => (value == 1.0).to_string(),
                Unit::Time => format!("@{value}"),
                _ => value.to_string(),
            };
            values.iter().map(show).collect()
        }
    };
    cells.join(" ")
}

#[track_caller]
pub fn table_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> String {
    let (names, read) = read_all(bytes, options).unwrap_or_else(|error| panic!("{error}"));
    let columns = names.iter().zip(&read.columns).map(|(name, column)| format!("{name}: {}", shown(column)));
    columns.collect::<Vec<_>>().join(" | ")
}

#[track_caller]
pub fn table(bytes: impl AsRef<[u8]>) -> String {
    table_with(bytes, &ReadOptions::default())
}

#[track_caller]
pub fn notes(bytes: impl AsRef<[u8]>) -> String {
    read_all(bytes, &ReadOptions::default()).unwrap().1.notes.join("\n")
}

#[track_caller]
pub fn refusal(bytes: impl AsRef<[u8]>) -> String {
    read_all(bytes, &ReadOptions::default()).expect_err("the file was read").to_string()
}

#[track_caller]
pub fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{message:?} lacks {part:?}");
    }
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}
