//! Trees and ensembles as plain data, and the file that holds them.

mod ensemble;
mod export;
mod file;
mod import;
mod leaves;
mod levels;
mod members;
mod merge;
mod pruning;
mod stats;
mod tree;

pub use ensemble::{Member, Model};
pub(crate) use ensemble::{Origin, Profile};
pub use export::Ballots;
pub use file::FORMAT_VERSION;
pub use import::{ForeignModel, ForeignTree};
pub(crate) use leaves::{Answers, ClassShares, Leaves, first_greatest};
pub(crate) use levels::LevelOrder;
pub use levels::LevelSplit;
pub use pruning::PruningStep;
pub(crate) use pruning::weakest_links;
pub use stats::NodeStats;
pub(crate) use stats::node_values;
pub use tree::{Branching, Rule, Tree};
pub(crate) use tree::{Recorded, Split};
