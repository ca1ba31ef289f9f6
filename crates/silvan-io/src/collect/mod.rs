//! Gathers a file's cells by column, on all threads.
//!
//! A column is parsed straight into numbers for as long as its cells keep to one style. If one does not, the file is read again
//! for that column's spellings. So the text of a numeric table is never held in memory.

mod amounts;
mod builder;
mod lines;
mod rows;
mod spellings;

pub(crate) use amounts::Amounts;
pub(crate) use builder::Builder;
pub use lines::Lines;
pub(crate) use rows::RowTable;
pub(crate) use spellings::Spellings;
