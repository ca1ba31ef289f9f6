//! Gathers a file's cells by column, on all threads.
//!
//! A column is parsed straight into numbers for as long as its cells are plain. If one is not, the file is read again
//! for that column's spellings. So the text of a numeric table is never held in memory.

mod builder;
mod lines;
mod rows;
mod spellings;

pub(crate) use builder::Builder;
pub use lines::Lines;
pub(crate) use rows::RowTable;
pub(crate) use spellings::Spellings;
