//! The sentences and grids that the command, the page and Python all show.

mod comparison;
pub mod describe;
pub(crate) mod drift;
pub mod grids;
mod interface;
mod reasons;
pub mod survival;
pub mod warnings;

pub use comparison::notes_on_comparison;
pub use interface::Interface;
pub use reasons::Reasons;
