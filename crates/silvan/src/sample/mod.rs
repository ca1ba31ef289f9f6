//! Seeds, bags and feature draws. Every draw follows from a key, so nothing depends on the order of the work.

mod bag;
mod features;
mod groups;
mod random;
mod subsample;

pub(crate) use bag::{Bagging, Sampler};
pub(crate) use features::{CohortDraws, FeatureDraws};
pub(crate) use random::{Purpose, Random, mix};
pub(crate) use subsample::Subsampler;
