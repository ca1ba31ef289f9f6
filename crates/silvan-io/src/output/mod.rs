//! Results on their way out.

mod csv;
mod destination;

pub use self::csv::CsvWriter;
pub use self::destination::Destination;
