//! Fast decision trees and random forests, with gaps and categories built in.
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
//! let class = model.predict(&pet.named(["sound", "kilograms"])?, Run::new())?.classes(0)[0];
//! assert_eq!(model.classes().unwrap().labels()[class as usize], "dog");
//! # Ok::<(), silvan::Error>(())
//! ```

mod data;
mod error;
mod evaluate;
mod grow;
mod inspect;
mod kernels;
pub mod limits;
mod linear;
mod model;
mod predict;
mod run;
mod sample;
mod settings;
mod synthetic;
#[cfg(test)]
mod testing;

pub use data::{
    Classes, Column, Dataset, Feature, Floats, Kind, LabelKind, NO_LEVEL, Output, Schema, Table, Target, Unit,
    UnseenLevels,
};
pub use error::{Error, Result};
pub use evaluate::{
    CalibrationBin, ClassScore, ClassScores, Confusion, Coverage, Curve, Diagnosis, Evaluation, Familiarity, HoldOut,
    IntervalScores, Measure, Method, OutOfBag, Ranking, Suspicion, Trial, ValueScores,
};
pub use grow::{FeatureGain, Gains, gains};
pub use inspect::{Dependence, OutOfRange, Paths, PermutationImportance, Preorder};
pub use linear::{Baseline, LinearModel};
pub use model::{Ballots, ForeignModel, ForeignTree};
pub use model::{Branching, Decision, FORMAT_VERSION, LevelSplit, Member, Model, NodeStats, PruningStep, Rule, Tree};
pub use predict::Predictions;
pub use run::{Observer, Progress, Run};
pub use settings::{
    Algorithm, Amount, Base, ClassWeights, Criterion, FeatureSampling, Loss, MaxFeatures, Monotonic, Settings,
    Threshold, Vote,
};
pub use synthetic::Synthetic;
