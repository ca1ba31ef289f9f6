//! The groups of options that verbs share. Each group also does what its options describe.

mod common;
mod learning;
mod model;
mod roles;
mod table;

pub use common::Common;
pub use learning::Learning;
pub use model::ModelFile;
pub use roles::ColumnRoles;
pub use table::Data;
