//! Writes results: CSV, and files that are replaced in one step.

mod csv;
mod destination;
mod table_destination;

pub use self::csv::CsvWriter;
pub use self::destination::Destination;
pub use self::table_destination::TableDestination;
