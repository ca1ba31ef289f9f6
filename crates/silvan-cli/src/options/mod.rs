//! The groups of options that verbs share. Each group also does what its options describe.

mod common;
mod family;
mod hold_out;
mod learning;
mod model;
mod roles;
mod table;

pub use common::Common;
pub use family::{AlgorithmName, name_of};
pub use hold_out::TestSize;
pub use learning::{Learning, given};
pub use model::ModelFile;
pub use roles::ColumnRoles;
pub use table::Data;
