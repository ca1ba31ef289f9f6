//! Sends the rows of a text file or sheet to a builder for each column, on all threads.

mod lines;
mod rows;
mod totals;

pub use lines::Lines;
pub(crate) use rows::RowReader;
