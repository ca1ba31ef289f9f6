//! Makes a table ready for growing trees, once for any number of fits.

pub(crate) mod binned;
pub(crate) mod labels;
pub(crate) mod ranked;
pub(crate) mod ranking;
mod rows;
pub(crate) mod threshold;

pub(crate) use rows::{RankedRows, TrainingRows, rows_with_weight};

use crate::data::Dataset;

/// A dataset whose columns are already ranked, which is a good part of a short fit.
/// [`Settings::prepare`](crate::Settings::prepare) makes one.
pub struct Prepared<'d> {
    pub(crate) data: &'d Dataset<'d>,
    pub(crate) rows: TrainingRows<'d>,
    pub(crate) ranked: RankedRows,
}

impl<'d> Prepared<'d> {
    /// The dataset that was prepared.
    pub fn data(&self) -> &'d Dataset<'d> {
        self.data
    }

    /// Whether it serves a fit of the `kept` rows, which may need to look up every value by its rank.
    pub(crate) fn suits(&self, kept: Option<&[usize]>, lists_values: bool) -> bool {
        self.rows.kept.as_deref() == kept && (self.ranked.ranks.lists_all || !lists_values)
    }
}

impl std::fmt::Debug for Prepared<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Prepared").field("rows", &self.data.rows()).finish_non_exhaustive()
    }
}
