//! The sentences and grids that the command, the page and Python all show.

pub mod describe;
pub mod grids;
mod interface;
mod reasons;
pub mod warnings;

pub use interface::Interface;
pub use reasons::Reasons;
