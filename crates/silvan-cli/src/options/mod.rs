//! The groups of options that verbs share. Each group also does what its options describe.

mod answers;
mod choices;
mod common;
mod family;
mod features;
mod hold_out;
mod interval;
mod learning;
mod model;
mod output;
mod plot;
mod roles;
mod table;
mod threshold;
mod times;

pub use answers::AnswerColumns;
pub use common::Common;
pub use features::FeatureColumns;
pub use hold_out::TestSize;
pub use interval::Interval;
pub use learning::{Learning, Trees, amount, given, max_features};
pub use model::{ModelFile, Rows, notes_on_columns};
pub use output::{AnswerWriter, Field, RowOutput};
pub use plot::PlotFile;
pub use roles::ColumnRoles;
pub use silvan::learn::Learner;
pub use table::Data;
pub use threshold::NewThreshold;
pub use times::SurvivalTimes;
