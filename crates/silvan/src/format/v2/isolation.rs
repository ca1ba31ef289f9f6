//! The stored form of what only an isolation forest has.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::format::check;
use crate::limits::MAX_ROWS;
use crate::model::Isolation;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredIsolation {
    samples: usize,
    threshold: Option<f64>,
}

impl StoredIsolation {
    pub fn new(&Isolation { samples, threshold }: &Isolation) -> Self {
        Self { samples, threshold }
    }

    pub fn checked(self) -> Result<Isolation> {
        let Self { samples, threshold } = self;
        check((1..=MAX_ROWS).contains(&samples) && threshold.is_none_or(f64::is_finite), "its isolation is malformed")?;
        Ok(Isolation { samples, threshold })
    }
}
