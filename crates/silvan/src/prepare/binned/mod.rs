//! A table as bytes, which is what boosting reads.
//!
//! Each [`BinnedColumn`] has a *bin* for each row: a range of values, or a level. It keeps them by column, for splitting
//! rows, and its [`Block`] keeps them by row, for histograms.

mod block;
mod column;
mod edges;
mod encoding;
mod reading;

use std::sync::Arc;

pub(crate) use block::{Block, Layout, joint_bins};
pub(crate) use column::{BinnedColumn, Binning, MOST_BINS};
pub(crate) use encoding::{Encoding, Teacher};
pub(crate) use reading::Source;

use crate::Result;
use crate::data::{Column, DatePart, NO_LEVEL, Schema, Storage, Table};
use crate::memory::ensure_room;
use crate::run::Job;

/// The columns that can be split. Cloning one shares its blocks.
#[derive(Clone)]
pub(crate) struct BinnedTable {
    pub rows: usize,
    pub blocks: Vec<Arc<Block>>,
}

/// How to bin a table.
#[derive(Clone, Copy)]
pub(crate) struct BinPlan<'a> {
    pub max_bins: usize,
    /// A column that differs from zero in fewer rows cannot be split, and is left out.
    pub min_leaf: usize,
    /// A feature with more levels gets no bin for each, and is left to an [`Encoding`].
    pub most_levels: usize,
    pub parts: &'a [(usize, DatePart)],
    /// The threads that will share a tree.
    pub threads: usize,
}

/// What binning a table gives.
pub(crate) struct Binned {
    pub table: BinnedTable,
    /// The features with too many levels.
    pub encodings: Vec<Encoding>,
    /// The least and the greatest value of each feature, in the first table.
    pub ranges: Vec<[f64; 2]>,
}

impl Binned {
    /// Of aligned tables, one below the other. The first alone decides the bins.
    pub fn new(tables: &[&Table], schema: &Schema, plan: BinPlan, job: &Job) -> Result<Self> {
        let rows = tables.iter().map(|table| table.rows()).sum();
        ensure_room(schema.width(), 128)?;
        let features = (0..schema.width()).map(|feature| Source { feature, part: None });
        let parts = plan.parts.iter().map(|&(feature, part)| Source { feature, part: Some(part) });
        let sources: Vec<_> = features.chain(parts).collect();
        let (mut ranges, columns): (Vec<_>, Vec<_>) =
            reading::bin(tables, schema, &sources, plan, job)?.into_iter().unzip();
        ranges.truncate(schema.width());

        let mut encodings = Vec::new();
        for feature in (0..schema.width()).filter(|_| schema.has_levels()) {
            if let Some(levels) = schema.levels(feature).filter(|levels| levels.len() > plan.most_levels) {
                ensure_room(rows, size_of::<u32>())?;
                let codes = tables.iter().flat_map(|table| codes(table, feature)).collect();
                encodings.push(Encoding { feature, levels: levels.len(), codes });
            }
        }
        let blocks = block::arrange(columns.into_iter().flatten().collect(), rows, plan.threads)?;
        Ok(Self { table: BinnedTable { rows, blocks }, encodings, ranges })
    }
}

fn codes(table: &Table, feature: usize) -> Vec<u32> {
    match &table.storage {
        Storage::Columns(columns) if let Column::Categorical { codes, .. } = &columns[feature] => codes.to_vec(),
        _ => vec![NO_LEVEL; table.rows()],
    }
}

impl BinnedTable {
    /// This table with more columns of as many rows.
    pub fn with_columns(&self, columns: Vec<BinnedColumn>) -> Result<Self> {
        let more = block::arrange(columns, self.rows, 1)?;
        Ok(Self { rows: self.rows, blocks: self.blocks.iter().cloned().chain(more).collect() })
    }
}
