//! Tables as callers hand them over with their targets, and the schema that a model keeps of them.

mod calendar;
mod column;
mod concern;
mod dataset;
pub(crate) mod fingerprint;
mod floats;
mod identity;
mod kaplan_meier;
mod missing;
mod notation;
mod outcome;
mod quantity;
mod ranges;
mod reader;
mod schema;
mod sparse;
pub(crate) mod summary;
mod table;
mod target;

pub use calendar::{Arithmetic, DatePart};
#[cfg(feature = "arrow")]
pub(crate) use column::NUMBERING_BYTES_PER_ROW;
pub use column::{Column, NO_LEVEL, Unit};
pub use concern::Concern;
pub use dataset::{Dataset, TimeLabel};
pub use floats::Floats;
pub(crate) use floats::{Float, Strided, last_rounding_within, power_of_two_scale, with_floats};
pub use kaplan_meier::KaplanMeier;
pub(crate) use kaplan_meier::{RiskSet, checked_weights};
pub(crate) use missing::MissingShares;
pub use notation::{Clock, DateOrder, Mark, Notation, Notations};
pub use outcome::{EventLabel, Outcome};
pub(crate) use ranges::value_ranges;
pub(crate) use reader::RowReader;
pub(crate) use schema::infinity_in;
pub use schema::{Feature, Kind, Schema, UnseenLevels};
pub(crate) use sparse::Sparse;
pub(crate) use table::Storage;
pub use table::Table;
pub(crate) use target::Truth;
pub use target::{Classes, LabelKind, Output, Target};
