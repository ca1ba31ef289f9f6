//! The engine through its public names.

mod bad_input;
mod bags;
mod categories;
mod explaining;
mod family;
mod files;
mod merging;
mod numbers;
mod options;
mod released;
mod scores;
mod support;
mod trust;
mod uncertainty;
