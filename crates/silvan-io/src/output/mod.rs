//! Writes results: where they go, and rows in each format.

mod cell;
mod csv;
mod csv_batches;
mod destination;
mod json;
mod parquet;
mod table_destination;
mod workbook;

pub use self::cell::{CellKind, Heading, OutputCell, RowWriter};
pub use self::csv::CsvWriter;
pub use self::destination::Destination;
pub use self::table_destination::TableDestination;
