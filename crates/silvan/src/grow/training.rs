//! What all trees of one fit share.

use super::labels::quantize;
use super::plan::Plan;
use crate::Result;
use crate::data::ranked::RankedTable;
use crate::data::{Table, Truth};
use crate::model::Profile;
use crate::run::Job;

pub(super) struct Training<'a> {
    pub plan: &'a Plan,
    pub profile: &'a Profile,
    pub job: &'a Job,
    pub cells: &'a Table<'a>,
    pub table: RankedTable,
    /// One for each output.
    pub truths: &'a [Truth<'a>],
    /// Multiplies regression targets before they are squared, so that costs stay finite.
    pub target_scale: f64,
    /// Every row's id, grouped by class; stable partitions keep them so. Carried words lie in the same order.
    pub order: Vec<i32>,
    /// The first output's class or fixed-point value, for the rows in `order`.
    pub labels: Vec<i32>,
}

impl<'a> Training<'a> {
    /// `table` and `truths` are aligned to `profile`.
    pub fn new(
        plan: &'a Plan,
        profile: &'a Profile,
        table: &'a Table<'a>,
        truths: &'a [Truth<'a>],
        job: &'a Job,
    ) -> Result<Self> {
        let (ranked, (order, labels)) = rayon::join(
            || RankedTable::new(table, &profile.schema, plan.tries, plan.lists_values, job),
            || line_up(&truths[0], table.rows()),
        );
        let (mut ranked, target_scale) = (ranked?, Truth::scale_of(truths));
        if truths[0].classes().is_some() {
            ranked.reorder_carried(&order);
        }
        Ok(Self { plan, profile, job, cells: table, table: ranked, truths, target_scale, order, labels })
    }

    #[inline(always)]
    pub fn is_classification(&self) -> bool {
        matches!(self.truths[0], Truth::Classes(_))
    }

    /// Whether equal labels mean that a node is pure.
    #[inline(always)]
    pub fn labels_are_classes(&self) -> bool {
        matches!(self.truths, [Truth::Classes(_)])
    }

    /// The number of a feature's levels, if it is categorical.
    #[inline]
    pub fn levels(&self, feature: usize) -> Option<usize> {
        self.profile.schema.features()[feature].levels().map(<[String]>::len)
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

fn line_up(truth: &Truth, rows: usize) -> (Vec<i32>, Vec<i32>) {
    let (mut order, mut labels) = ((0..rows as i32).collect::<Vec<_>>(), vec![0; rows]);
    match truth {
        Truth::Values(values) => _ = quantize(values, &order, &mut labels),
        Truth::Classes(classes) => {
            let mut places = vec![0; classes.iter().max().map_or(0, |&last| last as usize + 1)];
            classes.iter().for_each(|&class| places[class as usize] += 1);
            places.iter_mut().fold(0, |sum, count| sum + std::mem::replace(count, sum));
            for (id, &class) in (0..).zip(classes.iter()) {
                let place = &mut places[class as usize];
                (order[*place], labels[*place]) = (id, class as i32);
                *place += 1;
            }
        }
    }
    (order, labels)
}
