//! The largest inputs that the engine takes. Anything larger is refused before work starts.

/// Rows in a training table, and draws in one bag. Sums of counts then fit 30 bits.
pub const MAX_ROWS: usize = 500_000_000;
/// The most rows in one tree. Only one that was [grafted](crate::learn::grafting) can have more than [`MAX_ROWS`].
pub const MAX_TREE_ROWS: usize = u32::MAX as usize;

/// Columns in a table.
pub const MAX_FEATURES: usize = 1_000_000_000;

/// Columns in a table whose dates are split by their [parts](crate::data::DatePart). A wider one is fitted without them.
pub(crate) const MAX_FEATURES_WITH_PARTS: usize = 10_000_000;

/// Trees in a model.
pub const MAX_TREES: usize = 1_000_000;

/// Threads in one call.
pub const MAX_THREADS: usize = 4096;

/// The magnitude of a regression target. Sums over trees then stay finite.
pub const MAX_TARGET: f64 = 1e300;

/// The magnitude of a base score, or of a leaf's value, in a sum of trees. Scores then stay finite.
pub(crate) const MAX_SUMMAND: f64 = 1e302;

/// Coefficients of a linear baseline: one for each numeric column and each level, for each class beyond two.
pub const MAX_COEFFICIENTS: usize = 10_000_000;

/// Features in synthetic data.
pub const MAX_SYNTHETIC_FEATURES: usize = 1_000_000;

/// Numbers that the generator of synthetic data holds at once.
pub const MAX_SYNTHETIC_CELLS: usize = 250_000_000;

/// The most rounds in which an imputer predicts each column.
pub const MAX_IMPUTATION_ROUNDS: usize = 100;
