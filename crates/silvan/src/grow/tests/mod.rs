//! Tests of whole trees. Each fast path is held to a plain one.

mod against_sweep;
mod brute_force;
mod default_search;
mod log_rank;
mod same_model;

use proptest::prelude::*;

use crate::Algorithm;

fn algorithms() -> impl Strategy<Value = Algorithm> {
    proptest::sample::select(&[Algorithm::Forest, Algorithm::ExtraTrees, Algorithm::Tree][..])
}
