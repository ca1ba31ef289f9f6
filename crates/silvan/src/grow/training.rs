//! The *training set*: what all trees of one fit share.

use super::plan::Plan;
use crate::data::{Table, Truth};
use crate::model::Profile;
use crate::prepare::ranked::RankedTable;
use crate::prepare::{RankedRows, TrainingRows};
use crate::run::Job;

#[derive(Clone)]
pub(crate) struct Training<'a> {
    pub plan: &'a Plan,
    pub profile: &'a Profile,
    pub job: &'a Job,
    /// Aligned to the profile.
    pub table: &'a Table<'a>,
    pub ranks: &'a RankedTable,
    /// The targets of each output, by id.
    pub truths: Vec<Truth<'a>>,
    /// Multiplies regression targets before they are squared, so that costs stay finite.
    pub target_scale: f64,
    /// Every row's id, grouped by class, and the label of each in that order.
    pub order: &'a [i32],
    pub labels: &'a [i32],
}

impl<'a> Training<'a> {
    pub fn new(
        plan: &'a Plan,
        profile: &'a Profile,
        rows: &'a TrainingRows,
        RankedRows { ranks, order, labels }: &'a RankedRows,
        job: &'a Job,
    ) -> Self {
        let truths: Vec<_> = rows.data.targets().iter().map(|target| target.truth.borrowed()).collect();
        let target_scale = Truth::scale_of(&truths);
        Self { plan, profile, job, table: rows.data.table(), ranks, truths, target_scale, order, labels }
    }

    #[inline(always)]
    pub fn is_classification(&self) -> bool {
        matches!(self.truths[0], Truth::Classes(_))
    }

    /// Whether there is one output, of classes, so that equal labels mean that a node is pure.
    #[inline(always)]
    pub fn labels_are_classes(&self) -> bool {
        matches!(self.truths[..], [Truth::Classes(_)])
    }

    /// The number of a feature's levels, if it is categorical.
    #[inline]
    pub fn levels(&self, feature: usize) -> Option<usize> {
        self.profile.schema.levels(feature).map(<[String]>::len)
    }

    /// Whether some output differs between these rows.
    pub fn varies(&self, ids: &[i32]) -> bool {
        fn varies<T: PartialEq>(values: &[T], ids: &[i32]) -> bool {
            ids.iter().any(|&id| values[id as usize] != values[ids[0] as usize])
        }
        self.truths.iter().any(|truth| match truth {
            Truth::Classes(classes) => varies(classes, ids),
            Truth::Values(values) => varies(values, ids),
        })
    }
}
