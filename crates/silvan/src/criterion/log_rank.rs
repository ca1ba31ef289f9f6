//! The log-rank statistic, for survival. It compares a split's two sides and is no impurity, so it has a search of its
//! own, `grow::search::log_rank`. Where a node needs an impurity, it has the variance of its leaves' risks.

use super::{Definition, squared_error};

pub(super) const DEFINITION: Definition =
    Definition { impurity_of_one: None, impurity_of_several: None, ..squared_error::DEFINITION };
