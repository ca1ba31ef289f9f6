//! The engine through its public names.

mod bad_input;
mod bags;
mod categories;
mod family;
mod files;
mod merging;
mod numbers;
mod options;
mod scores;
mod support;
