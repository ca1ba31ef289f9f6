//! Tells what a fitted model relies on.

mod importances;
mod preorder;

pub use preorder::{Paths, Preorder};
