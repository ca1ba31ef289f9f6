//! What writers add to a Parquet file's own schema.
//!
//! Parquet has no type for durations or periods, so writers store integers and say what they count in an Arrow schema.
//! pandas also says which columns were its index.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parquet::file::metadata::FileMetaData;
use polars_arrow_format::ipc::planus::{self, ReadAsRoot};
use polars_arrow_format::ipc::{FieldRef, MessageHeaderRef, MessageRef, TimeUnit, TypeRef};

use crate::error::Problem;
use crate::value::Frequency;

/// What a column's integers count.
#[derive(Clone, Copy)]
pub(super) enum Count {
    Duration { ticks_per_second: i64 },
    Period(Frequency),
}

/// An entry for each top-level column, or none at all if the file has no Arrow schema.
pub(super) fn counts(metadata: &FileMetaData) -> Result<Vec<Option<Count>>, Problem> {
    let Some(encoded) = entry(metadata, "ARROW:schema") else { return Ok(Vec::new()) };
    let damaged = || Problem::damaged("Parquet", "its Arrow schema cannot be read");
    let bytes = BASE64_STANDARD.decode(encoded).map_err(|_| damaged())?;
    // The message's length comes first, after a marker in all but the oldest files.
    let message = bytes.strip_prefix(&[0xFF; 4]).unwrap_or(&bytes).get(4..).ok_or_else(damaged)?;
    read_message(message).map_err(|_| damaged())
}

/// The names of the columns that hold the index of a pandas frame. An index that merely counts the rows has none.
pub(super) fn pandas_index(metadata: &FileMetaData) -> HashSet<String> {
    let frame: serde_json::Value =
        entry(metadata, "pandas").and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    let levels = frame["index_columns"].as_array().into_iter().flatten();
    levels.filter_map(|level| level.as_str().map(str::to_owned)).collect()
}

fn entry<'a>(metadata: &'a FileMetaData, key: &str) -> Option<&'a str> {
    metadata.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref()
}

fn read_message(message: &[u8]) -> planus::Result<Vec<Option<Count>>> {
    let Some(MessageHeaderRef::Schema(schema)) = MessageRef::read_as_root(message)?.header()? else {
        return Ok(Vec::new());
    };
    schema.fields()?.into_iter().flatten().map(|field| read_field(field?)).collect()
}

fn read_field(field: FieldRef) -> planus::Result<Option<Count>> {
    // A type that is newer than the library is an error to it, and is no duration.
    if let Ok(Some(TypeRef::Duration(duration))) = field.type_() {
        let ticks_per_second = match duration.unit()? {
            TimeUnit::Second => 1,
            TimeUnit::Millisecond => 1_000,
            TimeUnit::Microsecond => 1_000_000,
            TimeUnit::Nanosecond => 1_000_000_000,
        };
        return Ok(Some(Count::Duration { ticks_per_second }));
    }
    let mut name = None;
    let mut description = None;
    for entry in field.custom_metadata()?.into_iter().flatten() {
        let entry = entry?;
        match entry.key()? {
            Some("ARROW:extension:name") => name = entry.value()?,
            Some("ARROW:extension:metadata") => description = entry.value()?,
            _ => {}
        }
    }
    Ok(name.zip(description).and_then(|(name, text)| Frequency::of_extension(name, text)).map(Count::Period))
}
