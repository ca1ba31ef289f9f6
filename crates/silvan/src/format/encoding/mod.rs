//! The encodings that all versions of the format share. Released files hold them, so none may ever change: something
//! new gets a type of its own, in a new section.

mod arrays;
mod origin;
mod trees;

pub(super) use arrays::{Integers, Packed, Reals, deserialize, serialize};
pub(super) use origin::{StoredBags, StoredCalibration, StoredRows};
pub(super) use trees::{Border, LeafKind, SharedOrders, StoredOrders, StoredTrees};
