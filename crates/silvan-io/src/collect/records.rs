//! Collects the columns of a file of records: whole, or as a sparse table.

use std::ops::ControlFlow;

use silvan::Table;

use super::Lines;
use crate::builder::Builder;
use crate::error::{Fault, Problem};
use crate::source::{Records, Value};

/// Fills a builder for each column. None is left abandoned.
pub(crate) fn collect_whole(
    records: &Records,
    columns: impl ExactSizeIterator<Item = (usize, Builder)>,
) -> Result<(Vec<Builder>, Lines), Fault> {
    records.check_room_for(columns.len())?;
    let mut columns: Vec<_> = columns.collect();
    let lines = pass(records, columns.iter_mut().collect())?;
    let mut abandoned: Vec<_> = columns.iter_mut().filter(|(_, builder)| builder.is_abandoned()).collect();
    abandoned.iter_mut().for_each(|(_, builder)| *builder = Builder::spellings());
    if lines.rows() != records.outline.rows || !abandoned.is_empty() && pass(records, abandoned)? != lines {
        return Err(Problem::Changed.into());
    }
    Ok((columns.into_iter().map(|(_, builder)| builder).collect(), lines))
}

fn pass(records: &Records, mut columns: Vec<&mut (usize, Builder)>) -> Result<Lines, Fault> {
    columns.iter_mut().try_for_each(|(_, builder)| builder.reserve(records.outline.rows))?;
    let omitted: Vec<Value> = columns.iter().map(|(column, _)| records.omitted(*column)).collect();
    // Where each column stood in the last record that had it.
    let mut positions = vec![0; records.outline.columns.len()];
    let mut lines = Lines::default();
    records.scan(|line, entries| {
        entries.iter().enumerate().for_each(|(position, &(column, _))| positions[column] = position);
        for ((column, builder), omitted) in columns.iter_mut().map(|column| &mut **column).zip(&omitted) {
            let entry = entries.get(positions[*column]).filter(|(own, _)| own == column);
            entry.map_or(omitted, |(_, value)| value).push_to(builder)?;
        }
        lines.push(line);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(lines)
}

/// Numeric columns in compressed sparse row form.
pub(crate) struct SparseRows {
    starts: Vec<usize>,
    features: Vec<u32>,
    values: Vec<f64>,
    width: usize,
}

impl SparseRows {
    /// Reads distinct columns whose omitted cells are zeros. `number` is given a feature and a value that is stored.
    pub fn collect(
        records: &Records,
        columns: impl ExactSizeIterator<Item = usize>,
        mut number: impl FnMut(usize, &Value) -> Result<f64, Problem>,
    ) -> Result<Self, Fault> {
        let mut table = Self { starts: vec![0], features: Vec::new(), values: Vec::new(), width: columns.len() };
        let mut feature_of = vec![None; records.outline.columns.len()];
        columns.zip(0_u32..).for_each(|(column, feature)| feature_of[column] = Some(feature));
        let stored = records.outline.sparse_values.unwrap_or(0);
        table.starts.try_reserve_exact(records.outline.rows)?;
        table.features.try_reserve_exact(stored)?;
        table.values.try_reserve_exact(stored)?;
        let mut row = Vec::new();
        records.scan(|_, entries| {
            for (column, value) in entries {
                if let Some(feature) = feature_of[*column] {
                    row.push((feature, number(feature as usize, value)?));
                }
            }
            row.sort_unstable_by_key(|&(feature, _)| feature);
            for (feature, value) in row.drain(..).filter(|&(_, value)| value != 0.0) {
                table.features.push(feature);
                table.values.push(value);
            }
            table.starts.push(table.values.len());
            Ok(ControlFlow::Continue(()))
        })?;
        if table.starts.len() == records.outline.rows + 1 { Ok(table) } else { Err(Problem::Changed.into()) }
    }

    /// Drops rows in place.
    pub fn retain(&mut self, is_kept: &[bool]) {
        let spans = std::mem::replace(&mut self.starts, vec![0]);
        let mut end = 0;
        for (span, _) in spans.windows(2).zip(is_kept).filter(|(_, is_kept)| **is_kept) {
            self.features.copy_within(span[0]..span[1], end);
            self.values.copy_within(span[0]..span[1], end);
            end += span[1] - span[0];
            self.starts.push(end);
        }
        self.features.truncate(end);
        self.values.truncate(end);
    }

    /// Where each row begins, and the feature and the number of each value.
    pub fn into_parts(self) -> (Vec<usize>, Vec<u32>, Vec<f64>) {
        (self.starts, self.features, self.values)
    }

    pub fn into_table(self) -> silvan::Result<Table<'static>> {
        Table::from_sparse_rows(self.starts, self.features, self.values, self.width)
    }
}
