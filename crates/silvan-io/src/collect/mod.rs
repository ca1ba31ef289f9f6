//! Sends the rows of a text file or sheet to a builder for each column, on all threads.

mod findings;
mod lines;
mod records;
mod rows;
mod sieve;
mod totals;

pub use lines::Lines;
pub(crate) use records::{SparseRows, collect_whole};
pub(crate) use rows::RowReader;
pub(crate) use sieve::Purpose;
