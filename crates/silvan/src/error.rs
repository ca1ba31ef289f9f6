//! Everything that can go wrong, as one type.

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Rows count from zero.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range, or does not suit the other settings or the data.
    #[error("{setting} {problem}")]
    Setting {
        /// The name of the builder's method.
        setting: &'static str,
        /// What is wrong, worded to follow the name.
        problem: String,
    },
    /// A table, target or list of weights is malformed.
    #[error("{0}")]
    Data(String),
    /// A feature holds an infinite value.
    #[error("column `{column}` holds infinity in row {row}; use a finite number or a missing value")]
    Infinite {
        /// The column's name.
        column: String,
        /// The row, from zero.
        row: usize,
    },
    /// A column that the model needs is not in the table.
    #[error("the model needs a column named `{0}`, which the table lacks")]
    MissingColumn(String),
    /// Columns are matched by position, and their number differs from the model's.
    #[error("the table has {found} columns, but the model has {expected} features")]
    ColumnCount {
        /// The model's features.
        expected: usize,
        /// The table's columns.
        found: usize,
    },
    /// A column holds another kind of value than it did in training.
    #[error("column `{column}` holds {found}, but it held {expected} in training")]
    ColumnKind {
        /// The column's name.
        column: String,
        /// What it held in training.
        expected: &'static str,
        /// What it holds now.
        found: &'static str,
    },
    /// The input is past a documented limit.
    #[error("there are more than {limit} {what}, which is the limit")]
    TooLarge {
        /// What there is too much of.
        what: &'static str,
        /// The most that is allowed.
        limit: usize,
    },
    /// The system refused the memory that the call needs.
    #[error("there is not enough memory for a step that needs about {} MB; take fewer rows or trees at a time", bytes.div_ceil(1_000_000))]
    OutOfMemory {
        /// What the step asked for.
        bytes: usize,
    },
    /// Out-of-bag results do not exist for this model and these rows.
    #[error("there is no out-of-bag result, because {0}")]
    NoOutOfBag(String),
    /// Trees cannot be joined with a model's, or the model does not support the call.
    #[error("{0}")]
    Incompatible(String),
    /// The bytes do not start like a model file.
    #[error("this is not a Silvan model file")]
    NotAModel,
    /// A model was asked for, and the file holds an [`Imputer`](crate::Imputer).
    #[error("the file holds an imputer, which fills missing values and predicts no target")]
    HoldsImputer,
    /// An imputer was asked for, and the file holds a [`Model`](crate::Model).
    #[error("the file holds a model that predicts, not an imputer")]
    NotAnImputer,
    /// The model file is from a later release.
    #[error("the model file has format version {found}, and this release reads up to {supported}; upgrade Silvan")]
    NewerFormat {
        /// The file's version.
        found: u32,
        /// The newest version that this release reads.
        supported: u32,
    },
    /// The model file holds a part that a later release added.
    #[error("the model file holds `{0}`, which this release does not know; upgrade Silvan")]
    NewerContent(String),
    /// The model file was cut short or changed.
    #[error("the model file is damaged: {0}")]
    DamagedModel(&'static str),
    /// The observer asked to stop.
    #[error("cancelled")]
    Cancelled,
    /// The operating system refused a file or a thread.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    pub(crate) fn setting(setting: &'static str, problem: impl Into<String>) -> Self {
        Self::Setting { setting, problem: problem.into() }
    }
}

/// Returns [`Error::Data`] with a formatted message unless the condition holds.
macro_rules! ensure_data {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Error::Data(format!($($message)+)));
        }
    };
}
pub(crate) use ensure_data;

/// Returns [`Error::Setting`] unless the condition holds.
pub(crate) fn require(holds: bool, setting: &'static str, problem: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::setting(setting, problem)) }
}

pub(crate) fn within_limit(count: usize, limit: usize, what: &'static str) -> Result<()> {
    if count > limit { Err(Error::TooLarge { what, limit }) } else { Ok(()) }
}
