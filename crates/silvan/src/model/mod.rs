//! Trees and ensembles as plain data, and the file that holds them.

mod decision;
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

pub use decision::Decision;
pub(crate) use ensemble::{Calibration, Origin, Profile};
pub use ensemble::{Member, Model};
pub use export::Ballots;
pub use file::FORMAT_VERSION;
pub use import::{ForeignModel, ForeignTree};
pub(crate) use leaves::{Answers, ClassShares, LeafTargets, Leaves, first_greatest};
pub(crate) use levels::LevelOrder;
pub use levels::LevelSplit;
pub use pruning::PruningStep;
pub(crate) use pruning::weakest_links;
pub use stats::NodeStats;
pub(crate) use stats::{node_values, sum_up};
pub use tree::{Branching, Rule, Tree};
pub(crate) use tree::{Recorded, Split};
