//! Tells whether a score on some rows would be a score on new rows.

use crate::data::Dataset;
use crate::data::fingerprint::{hash_in_order, row_hashes};
use crate::memory::ensure_room;
use crate::model::Model;
use crate::{Result, Run};

/// New rows may repeat this many more training rows than chance explains.
const HARMLESS_SHARE: f64 = 0.05;

/// How some rows relate to those that a model was fitted on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Familiarity {
    /// They are the training table, row for row.
    Training,
    /// About this share of them equal a training row, target included.
    Overlapping(f64),
    /// They equal training rows no more often than those equal each other.
    New,
    /// The model's trees come from different tables, or the rows are too few or too alike to tell.
    Unknown,
}

impl Model {
    /// Holds `data` against the fingerprint of the training table, and against a sample of 512 of its rows' hashes.
    ///
    /// ```
    /// # use silvan::{Familiarity, Run, Settings, Synthetic};
    /// let data = Synthetic::regression().rows(100).dataset()?;
    /// let model = Settings::default().trees(5).fit(&data, Run::new())?;
    /// assert_eq!(model.familiarity(&data, Run::new())?, Familiarity::Training);
    /// assert_eq!(model.familiarity(&data.select(&[7, 3])?, Run::new())?, Familiarity::Overlapping(1.0));
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn familiarity(&self, data: &Dataset, run: Run) -> Result<Familiarity> {
        let ((table, truths), Some(origin)) = (self.profile.align(data)?, &self.origin) else {
            return Ok(Familiarity::Unknown);
        };
        ensure_room(table.rows() + table.width(), size_of::<u64>())?;
        run.execute(0, |_| {
            let hashes = row_hashes(&table, &truths);
            if hashes.len() == origin.rows && hash_in_order(&hashes) == origin.fingerprint.whole {
                return Ok(Familiarity::Training);
            }
            let chance = origin.fingerprint.repeated_share();
            Ok(match origin.fingerprint.share_of(&hashes) {
                Some(share) if share >= (1.25 * chance + HARMLESS_SHARE) => Familiarity::Overlapping(share),
                Some(..0.5) => Familiarity::New,
                _ => Familiarity::Unknown,
            })
        })
    }
}
