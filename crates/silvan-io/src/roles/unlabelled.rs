//! Reads a table that has no target.

use std::collections::HashSet;

use silvan::Table;
use silvan::data::Notations;

use super::{Queries, Roles};
use crate::collect::{Purpose, SparseRows};
use crate::column::Reading;
use crate::error::{Error, Problem};
use crate::file::{Columns, TableFile};

impl TableFile {
    /// Reads every column as a feature, except those that `roles` ignores, and the columns to `keep` as they are. Each
    /// column's kind comes from its cells, unless `roles` calls it categorical. No other role applies.
    pub fn read_without_target(&self, roles: &Roles, keep: &[String]) -> Result<Queries, Error> {
        self.read_unlabelled(roles, keep, Purpose::Queries)
    }

    /// Like [`Self::read_without_target`], for writing the whole table again: every column is kept, and so is every
    /// line that could be a row.
    pub fn read_to_copy(&self, roles: &Roles) -> Result<Queries, Error> {
        self.read_unlabelled(roles, self.names(), Purpose::Copy)
    }

    fn read_unlabelled(&self, roles: &Roles, keep: &[String], purpose: Purpose) -> Result<Queries, Error> {
        let keep = self.find_all(keep)?;
        let categorical: HashSet<usize> = self.find_all(&roles.categorical)?.into_iter().collect();
        let mut left_out: HashSet<usize> = self.find_all(&roles.ignore)?.into_iter().collect();
        left_out.extend(self.own_weights());
        let indices = self.names.row_labels.iter().filter(|&column| !categorical.contains(column));
        let index_notes: Vec<_> =
            indices.filter(|&&column| left_out.insert(column)).map(|&column| self.note_on_index(column)).collect();

        let features: Vec<usize> = (0..self.names().len()).filter(|column| !left_out.contains(column)).collect();
        if features.is_empty() {
            return Err(self.place.error(Problem::AllIgnored));
        }
        let reading =
            |column| if categorical.contains(&column) { Reading::Categorical(&[]) } else { Reading::Inferred };
        let mut wanted: Vec<_> = features.iter().map(|&column| (column, reading(column))).collect();
        let sparse = self.read_sparse(None, &wanted)?;
        if sparse.is_some() {
            wanted.clear();
        }
        let width = wanted.len();
        wanted.extend(keep.iter().map(|&column| (column, Reading::Verbatim)));
        let Columns { mut columns, mut notations, lines, mut notes } = self.read_for(None, purpose, &wanted)?;
        notes.extend(index_notes);

        let kept = self.kept(&keep, columns.split_off(width), &features);
        notations.truncate(width);
        let notations = Notations::new(self.conventions.declared_missing().to_vec(), notations, []);
        let table = sparse.map_or_else(|| Table::from_columns(columns), SparseRows::into_table).and_then(|table| {
            table.named(features.iter().map(|&column| &self.names()[column]))?.with_notations(notations)
        });
        Ok(Queries { table: table.map_err(|error| self.place.error(error))?, kept, lines, notes })
    }
}
