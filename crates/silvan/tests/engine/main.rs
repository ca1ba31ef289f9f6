//! The engine through its public names.

mod bad_input;
mod bags;
mod boosting;
mod categories;
mod dates;
mod drift;
mod explaining;
mod explaining_sums;
mod family;
mod files;
mod grafting;
mod identity;
mod imputing;
mod isolation;
mod merging;
mod misuse;
mod numbers;
mod options;
mod pools;
mod prepared;
mod proximity;
mod recorded;
mod released;
mod scores;
mod selection;
#[cfg(feature = "serde")]
mod serialising;
mod support;
mod survival;
mod trust;
mod tuning;
mod uncertainty;
