//! Trees and ensembles as plain data: their nodes, their combiner, and the record of their fit.

mod combiner;
mod cutting;
mod decision;
mod ensemble;
mod export;
mod held_out;
mod import;
pub(crate) mod layout;
mod leaves;
mod levels;
mod members;
mod merge;
mod pruning;
mod sorted_targets;
mod stats;
mod tree;
mod tuning;

pub use combiner::{Combiner, Member};
pub use decision::Decision;
pub use ensemble::Model;
pub(crate) use ensemble::{Calibration, Origin, Profile};
pub use export::LeafOutputs;
pub use held_out::{Division, HeldOutIntervals, HeldOutScores, Metric, Period, Score, Timeline};
pub use import::{ForeignModel, ForeignTree};
pub(crate) use layout::Layout;
pub(crate) use leaves::{Answers, ClassShares, LeafTargets, Leaves, first_greatest};
pub(crate) use levels::LevelOrder;
pub use levels::LevelSplit;
pub use pruning::PruningStep;
pub(crate) use pruning::weakest_links;
pub(crate) use sorted_targets::{FEWEST_SORTED, SortedTargets, compare_targets};
pub use stats::NodeStats;
pub(crate) use stats::{node_values, sum_up};
pub use tree::{Branching, Rule, Tree};
pub(crate) use tree::{Recorded, Split};
pub use tuning::Tuning;
