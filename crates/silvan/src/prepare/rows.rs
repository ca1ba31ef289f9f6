//! The two steps of preparing: choosing and aligning the rows, which is quick, and ranking them.

use std::borrow::Cow;

use rayon::prelude::*;

use super::labels::{of_outcomes, quantize};
use super::ranked::RankedTable;
use crate::Result;
use crate::data::{Column, Dataset, DatePart, Floats, Schema, Table, Truth};
use crate::error::within_limit;
use crate::limits::MAX_ROWS;
use crate::memory::ensure_room;
use crate::run::Job;

/// The rows that a fit learns from.
pub(crate) struct TrainingRows<'d> {
    /// Their numbers in the caller's dataset, unless they are all of it.
    pub kept: Option<Vec<usize>>,
    pub schema: Schema,
    /// Aligned to the schema.
    pub data: Dataset<'d>,
}

/// The rows of positive weight, unless that is all of them.
pub(crate) fn rows_with_weight(weights: Option<&[f64]>) -> Option<Vec<usize>> {
    let weights = weights.filter(|weights| weights.contains(&0.0))?;
    Some((0..weights.len()).filter(|&row| weights[row] > 0.0).collect())
}

impl<'d> TrainingRows<'d> {
    /// Without a `schema` to follow, it has that of the kept rows, so that no other row adds a level.
    pub fn new(data: &'d Dataset, kept: Option<Vec<usize>>, schema: Option<&Schema>) -> Result<Self> {
        within_limit(data.rows(), MAX_ROWS, "rows")?;
        let schema = match (schema, &kept) {
            (Some(schema), _) => schema.clone(),
            (None, Some(rows)) => Schema::of(&data.table().select(rows)?),
            (None, None) => Schema::of(data.table()),
        };
        let table = schema.align_detached(data.table())?;
        let data = match &kept {
            Some(rows) => data.select_beside(table.select(rows)?.into_owned(), rows)?,
            None => data.with_table(table).with_times_of(data),
        };
        Ok(Self { kept, schema, data })
    }

    /// The kept rows' part of the weights of all the caller's rows.
    pub fn keep<'w>(&self, weights: Option<&'w [f64]>) -> Option<Cow<'w, [f64]>> {
        let weights = weights?;
        Some(self.kept.as_ref().map_or(weights.into(), |rows| rows.iter().map(|&row| weights[row]).collect()))
    }
}

/// Training rows in the form that the grower reads. A row's *id* is its index among them.
pub(crate) struct RankedRows {
    /// Of the features, and then of the `parts`. The grower numbers those as further features.
    pub ranks: RankedTable,
    /// The parts of dates that trees may split by, sorted, and the values of each by id.
    pub parts: Vec<(usize, DatePart)>,
    pub part_values: Vec<Floats<'static>>,
    /// Every row's id, grouped by class or in the order of survival times; stable partitions keep them so. Carried words lie in the same order.
    pub order: Vec<i32>,
    /// The first target's class, fixed-point value or time and event, for the rows in `order`. They are zero without a target.
    pub labels: Vec<i32>,
}

impl RankedRows {
    /// The ranks are laid out for nodes that read about `tries` features. That changes speed, but no tree.
    pub fn new(rows: &TrainingRows, tries: usize, lists_values: bool, job: &Job) -> Result<Self> {
        Self::with_parts(rows, Vec::new(), tries, lists_values, job)
    }

    /// The same, with these parts of dates.
    pub fn with_parts(
        rows: &TrainingRows,
        parts: Vec<(usize, DatePart)>,
        tries: usize,
        lists_values: bool,
        job: &Job,
    ) -> Result<Self> {
        let data = &rows.data;
        ensure_room(data.rows(), (4 + parts.len()) * size_of::<i32>())?;
        let values_of = |&(feature, part): &(usize, DatePart)| {
            Floats::from(Vec::from_iter((0..data.rows()).map(|row| part.of(data.table().cell(row, feature)) as f32)))
        };
        let part_values: Vec<_> = parts.par_iter().map(values_of).collect();
        let table = &with_columns(data.table(), &part_values)?;
        let (ranks, (order, labels)) = rayon::join(
            || RankedTable::new(table, &rows.schema, tries, lists_values, job),
            || order_by_class(data.targets().first().map(|target| &target.truth), data.rows()),
        );
        let mut ranks = ranks?;
        if data.is_classification() || data.is_survival() {
            ranks.reorder_carried(&order);
        }
        Ok(Self { ranks, parts, part_values, order, labels })
    }
}

/// A table with more columns of numbers after its own.
fn with_columns<'t>(table: &'t Table, more: &'t [Floats]) -> Result<Table<'t>> {
    if more.is_empty() {
        return Ok(table.borrowed());
    }
    let own = (0..table.width()).filter_map(|position| table.column(position));
    Table::from_columns(own.chain(more.iter().map(|values| Column::numbers(values.borrowed()))).collect())
}

/// The ids and their labels. Classes are grouped, and survival times put in order, by a counting sort.
fn order_by_class(truth: Option<&Truth>, rows: usize) -> (Vec<i32>, Vec<i32>) {
    let mut order: Vec<i32> = (0..rows as i32).collect();
    let mut labels = vec![0; rows];
    let classes = match truth {
        None => return (order, labels),
        Some(Truth::Values(values)) => {
            quantize(values, &order, &mut labels);
            return (order, labels);
        }
        Some(Truth::Classes(classes)) => &classes[..],
        Some(Truth::Survival(outcomes)) => &of_outcomes(outcomes),
    };
    let mut places = vec![0; classes.iter().max().map_or(0, |&last| last as usize + 1)];
    classes.iter().for_each(|&class| places[class as usize] += 1);
    places.iter_mut().fold(0, |sum, count| sum + std::mem::replace(count, sum));
    for (id, &class) in (0..).zip(classes.iter()) {
        let place = &mut places[class as usize];
        (order[*place], labels[*place]) = (id, class as i32);
        *place += 1;
    }
    (order, labels)
}
