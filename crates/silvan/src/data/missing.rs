//! How much of each column is missing.

use super::{Float, Storage, Table, with_floats};

/// The position of each column that has missing values, rising, with their number.
pub(super) fn missing_counts(table: &Table) -> Vec<(usize, usize)> {
    let counts = match &table.storage {
        Storage::Columns(columns) => columns.iter().map(|column| column.missing_count()).collect(),
        Storage::Rows(values) => with_floats!(values, values => by_column(values, table.width)),
        Storage::Sparse(sparse) => {
            let cells = sparse.columns.iter().zip(sparse.values.iter());
            let mut columns: Vec<u32> = cells.filter(|(_, value)| value.is_nan()).map(|(&column, _)| column).collect();
            columns.sort_unstable();
            return columns.chunk_by(|a, b| a == b).map(|run| (run[0] as usize, run.len())).collect();
        }
    };
    counts.into_iter().enumerate().filter(|&(_, count)| count > 0).collect()
}

/// Whether the table is a matrix by rows, and these rows of it have every value.
pub(super) fn has_complete_rows(table: &Table, rows: &[usize]) -> bool {
    let Storage::Rows(values) = &table.storage else { return false };
    // Without an early exit within a row, the check vectorises.
    with_floats!(values, values => rows.iter().all(|row| {
        values[row * table.width..][..table.width].iter().fold(true, |all, value| all & !value.is_nan())
    }))
}

fn by_column(matrix: &[impl Float], width: usize) -> Vec<usize> {
    let mut counts = vec![0; width];
    for row in matrix.chunks_exact(width) {
        counts.iter_mut().zip(row).for_each(|(count, value)| *count += usize::from(value.widen().is_nan()));
    }
    counts
}

/// The share of each feature's training rows that were missing.
#[derive(Clone, Debug, Default)]
pub(crate) struct MissingShares {
    /// Rising by feature. Those without missing values are left out.
    pub listed: Vec<(u32, f32)>,
}

impl MissingShares {
    pub fn of(table: &Table) -> Self {
        let share = |(feature, count)| (feature as u32, (count as f64 / table.rows as f64) as f32);
        Self { listed: missing_counts(table).into_iter().map(share).collect() }
    }

    /// The mean over several tables. Each comes with the common index of each of its features.
    pub fn mean(parts: &[(&Self, &[u32])]) -> Self {
        let mut sums = std::collections::BTreeMap::new();
        for (shares, places) in parts {
            for &(feature, share) in &shares.listed {
                *sums.entry(places[feature as usize]).or_insert(0.0) += f64::from(share);
            }
        }
        Self { listed: sums.into_iter().map(|(feature, sum)| (feature, (sum / parts.len() as f64) as f32)).collect() }
    }

    pub fn get(&self, feature: usize) -> f64 {
        let found = self.listed.binary_search_by_key(&(feature as u32), |listed| listed.0);
        found.map_or(0.0, |index| self.listed[index].1.into())
    }

    /// Whether these can be the shares of so many features.
    pub fn fit(&self, features: usize) -> bool {
        let is_valid = |&(feature, share): &(u32, f32)| (feature as usize) < features && (0.0..=1.0).contains(&share);
        self.listed.is_sorted_by(|a, b| a.0 < b.0) && self.listed.iter().all(is_valid)
    }
}
