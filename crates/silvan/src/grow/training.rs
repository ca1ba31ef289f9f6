//! The *training set*: what all trees of one fit share.

use super::plan::Plan;
use crate::data::{DatePart, Floats, Strided, Table, Truth};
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
    /// The parts of dates. While a tree grows, they are numbered as features that follow the table's.
    pub parts: &'a [(usize, DatePart)],
    pub part_values: &'a [Floats<'static>],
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
        RankedRows { ranks, parts, part_values, order, labels }: &'a RankedRows,
        job: &'a Job,
    ) -> Self {
        let truths: Vec<_> = rows.data.targets().iter().map(|target| target.truth.borrowed()).collect();
        let target_scale = Truth::scale_of(&truths);
        Self {
            plan,
            profile,
            job,
            table: rows.data.table(),
            ranks,
            parts,
            part_values,
            truths,
            target_scale,
            order,
            labels,
        }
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

    /// Each part's own number as a feature, and that of its date.
    #[inline(always)]
    pub fn parts(&self) -> impl Iterator<Item = (usize, usize)> {
        (self.table.width()..).zip(self.parts.iter().map(|&(date, _)| date))
    }

    /// The date and the part that a feature stands for, if it is a part.
    #[inline(always)]
    pub fn as_part(&self, feature: usize) -> Option<(usize, DatePart)> {
        feature.checked_sub(self.table.width()).map(|index| self.parts[index])
    }

    /// Whether a feature is a part that recurs in these rows. Only then does a node try it.
    pub fn recurs_in(&self, feature: usize, ids: &[i32]) -> bool {
        let Some((date, part)) = self.as_part(feature) else { return false };
        self.table.numbers(date).is_some_and(|dates| part.recurs_in(dates, ids.iter().map(|&id| id as usize)))
    }

    /// The values of a numeric feature by id, unless the table is sparse.
    #[inline(always)]
    pub fn numbers(&self, feature: usize) -> Option<Strided<'_>> {
        match feature.checked_sub(self.table.width()) {
            Some(index) => Some(Strided::whole(&self.part_values[index])),
            None => self.table.numbers(feature),
        }
    }

    /// Whether some output differs between these rows.
    pub fn varies(&self, ids: &[i32]) -> bool {
        fn varies<T: PartialEq>(values: &[T], ids: &[i32]) -> bool {
            ids.iter().any(|&id| values[id as usize] != values[ids[0] as usize])
        }
        self.truths.iter().any(|truth| match truth {
            Truth::Classes(classes) => varies(classes, ids),
            Truth::Values(values) => varies(values, ids),
            Truth::Survival(outcomes) => varies(outcomes, ids),
        })
    }
}
