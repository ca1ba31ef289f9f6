//! Tables in, predictions out: reads delimited text, Parquet, xlsx, JSON, ARFF and libsvm as people really save them.
//!
//! A file gives the same table as a clean copy of it would. Where it is truly ambiguous, the [`Error`] names the line,
//! the column and the option of the `silvan` command that settles it, and a [`Diagnosis`] has all of a file's errors.
//! Work is spread over the current rayon pool.
//!
//! ```
//! use silvan_io::{ReadOptions, Roles, TableFile};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("homes.csv");
//! std::fs::write(&path, "area;price;sold\n54,5;1.200,00 €;yes\n80;n/a;no\n")?;
//! let examples = TableFile::open(&path, &ReadOptions::default())?.read_for_training(&Roles::default())?;
//! assert_eq!(examples.dataset.table().names().unwrap(), ["area", "price"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A file passes through these stages, each a module:
//!
//! | module | turns | into |
//! |---|---|---|
//! | `source` | bytes | rows of cells, typed columns, or records |
//! | `layout` | the first rows | the header, the place of the table, and which rows are no data |
//! | `collect` | rows | a `builder` for each column, which holds plain numbers or else the distinct cells |
//! | `column` | a builder's cells, each parsed by [`value`] under the file's `conventions` | numbers, dates, booleans or levels |
//! | `roles` | columns | the engine's features, target and weights |
//!
//! [`text`] applies the same rules to the text in a data frame.

// Much of what reads cells also serves files only.
#![cfg_attr(not(feature = "files"), allow(dead_code, unused_imports))]

mod builder;
#[cfg(feature = "files")]
mod collect;
mod column;
mod conventions;
#[cfg(feature = "files")]
mod diagnosis;
mod error;
#[cfg(feature = "files")]
mod file;
#[cfg(feature = "files")]
mod layout;
pub mod limits;
mod options;
#[cfg(feature = "files")]
mod output;
mod quote;
#[cfg(feature = "files")]
mod roles;
#[cfg(feature = "files")]
mod source;
pub mod text;
pub mod value;

#[cfg(feature = "files")]
pub use collect::Lines;
pub use column::{Reading, Task, Trained, are_class_numbers};
#[cfg(feature = "files")]
pub use diagnosis::{Diagnosis, Remedy};
pub use error::{Error, Place, Problem};
#[cfg(feature = "files")]
pub use file::{Columns, CsvStyle, TableFile};
pub use options::{DateOrder, Delimiter, Mark, Quoting, ReadOptions, encoding_named};
#[cfg(feature = "files")]
pub use output::{CellKind, CsvWriter, Destination, Heading, OutputCell, RowWriter, TableDestination};
pub use quote::{abridged, printable, quoted, quoted_list};
#[cfg(feature = "files")]
pub use roles::{Examples, Frame, FrameColumn, Kept, Queries, Roles, SparseColumns, survival_time};
