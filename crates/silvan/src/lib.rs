//! Fast decision trees and random forests, with missing values and categories built in.
//!
//! [`Settings::fit`] borrows a [`Dataset`] and returns a [`Model`]. One seed and the same values give one model, bit
//! for bit, on any number of threads and on any CPU.
//!
//! ```
//! use silvan::{Column, Dataset, Run, Settings, Table, Target};
//!
//! let table = Table::from_columns(vec![
//!     Column::numbers(vec![4.0, 5.5, f64::NAN, 21.0, 30.0, 24.5]),
//!     Column::text(["meow", "meow", "meow", "woof", "woof", "woof"].map(Some)),
//! ])?;
//! let target = Target::text(["cat", "cat", "cat", "dog", "dog", "dog"])?;
//! let data = Dataset::new(table.named(["kilograms", "sound"])?, target)?;
//!
//! let model = Settings::default().fit(&data, Run::new())?;
//! println!("out-of-bag accuracy: {}", model.out_of_bag(&data, Run::new())?.evaluate()?[0].score());
//!
//! let pet = Table::from_columns(vec![Column::text([Some("woof")]), Column::numbers(vec![28.0])])?;
//! let predictions = model.predict(&pet.named(["sound", "kilograms"])?, Run::new())?;
//! assert_eq!(predictions.labels(0)?, ["dog"]);
//! # Ok::<(), silvan::Error>(())
//! ```
//!
//! The root holds what it takes to fit, predict and score. The modules hold the rest, such as the types of results.
//!
//! | optional feature | adds |
//! |---|---|
//! | `ndarray` | `Table::from_array`, `Target::values_from_array` and `Predictions::into_array` |
//! | `arrow` | `Table::from_arrow`, `Column::from_arrow`, `Target::classes_from_arrow`, `Target::values_from_arrow` and `Predictions::to_arrow` |
//! | `serde` | `Serialize` and `Deserialize` for [`Model`] and [`Settings`], and `Serialize` for scores and other results |

mod criterion;
pub mod data;
mod error;
pub mod evaluate;
pub mod explain;
mod format;
mod grow;
mod interop;
mod kernels;
pub mod learn;
pub mod limits;
pub mod memory;
pub mod model;
pub mod output;
mod predict;
mod prepare;
pub mod run;
mod sample;
pub mod settings;
mod synthetic;
#[cfg(test)]
mod testing;

pub use criterion::Criterion;
pub use data::{Column, Dataset, Table, Target};
pub use error::{Error, Result};
pub use evaluate::{Evaluation, Familiarity};
pub use explain::Preorder;
pub use format::CompressedModel;
pub use learn::{Baseline, Imputation, Method, Settings, Suspicion, gains};
pub use model::{Imputer, Model};
pub use predict::{Fill, OutlierReason, Predictions};
pub use run::{Progress, Run};
pub use settings::{
    Algorithm, Amount, Base, ClassWeights, FeatureSampling, Loss, MaxFeatures, Monotonic, Threshold, Vote,
};
pub use synthetic::Synthetic;
