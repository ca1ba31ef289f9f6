//! Finds a model's features in a file: by name where both have names, and else by position.

use silvan::data::{Classes, Feature, Kind, Output};
use silvan::{Model, Table};

use super::Queries;
use crate::collect::{Purpose, SparseRows};
use crate::column::{Reading, Trained};
use crate::error::{Error, Problem};
use crate::file::{Columns, TableFile};
use crate::layout::position_of_name;
use crate::quote::quoted_list;

pub(super) struct Matched<'a> {
    pub features: Vec<(usize, Reading<'a>)>,
    /// The columns of the model's first targets, up to one that the file lacks.
    pub targets: Vec<usize>,
    pub notes: Vec<String>,
}

impl TableFile {
    /// Reads a model's features, each as the kind that it had in training, and the columns to `keep` as they are.
    pub fn read_for_prediction(&self, model: &Model, keep: &[String]) -> Result<Queries, Error> {
        self.read_features(model, keep, Purpose::Queries)
    }

    /// Like [`Self::read_to_copy`], with the features of a model.
    pub fn read_to_copy_for(&self, model: &Model) -> Result<Queries, Error> {
        self.read_features(model, self.names(), Purpose::Copy)
    }

    fn read_features(&self, model: &Model, keep: &[String], purpose: Purpose) -> Result<Queries, Error> {
        let schema = model.schema();
        let keep = self.find_all(keep)?;
        let Matched { features: mut wanted, notes: match_notes, .. } = self.match_model(model, &keep)?;
        let features: Vec<usize> = wanted.iter().map(|&(column, _)| column).collect();
        let sparse = self.read_sparse(Some(schema), &wanted)?;
        if sparse.is_some() {
            wanted.clear();
        }
        let width = wanted.len();
        wanted.extend(keep.iter().map(|&column| (column, Reading::Verbatim)));
        let Columns { mut columns, lines, mut notes, .. } = self.read_for(Some(schema), purpose, &wanted)?;
        notes.extend(match_notes);
        let kept = self.kept(&keep, columns.split_off(width), &features);
        let table = sparse
            .map_or_else(|| Table::from_columns(columns), SparseRows::into_table)
            .and_then(|table| table.named(schema.features().iter().map(|feature| &feature.name)));
        Ok(Queries { table: table.map_err(|error| self.place.error(error))?, kept, lines, notes })
    }

    /// `others` are the columns that the user gave another role. They may be features as well.
    pub(super) fn match_model<'a>(&self, model: &'a Model, others: &[usize]) -> Result<Matched<'a>, Error> {
        let schema = model.schema();
        let outputs = model.outputs();
        let features = schema.features();
        let trained_at: Option<Vec<usize>> = features.iter().map(|feature| position_of_name(&feature.name)).collect();
        let mut notes = Vec::new();
        let found = if let Some(found) = self.match_indices(schema, &mut notes) {
            Ok(found)
        } else if self.has_header() && schema.is_named() && trained_at.is_none() {
            self.match_names(features, outputs)
        } else {
            let is_like_training = !self.has_header() && trained_at.is_some();
            let found = self.match_positions(features.len(), trained_at, outputs, self.own_events(model), others);
            if !is_like_training {
                let lacking = if self.has_header() { "the model has no column names" } else { "has no header" };
                let target = match found.as_ref().map(|(_, targets)| &targets[..]) {
                    Ok([column]) => format!(", and column {} is taken for the target", column + 1),
                    Ok([first, .., last]) => {
                        format!(", and columns {} to {} are taken for the targets", first + 1, last + 1)
                    }
                    _ => String::new(),
                };
                notes.push(
                    self.place.note(format!("{lacking}, so columns are matched to features by position{target}")),
                );
            }
            found
        };
        let (columns, targets) = found.map_err(|problem| self.place.error(problem))?;
        let reading = |feature: usize| match &features[feature].kind {
            &Kind::Numeric(unit) => Reading::Trained(Trained { model, feature, unit }),
            Kind::Categorical(levels) => Reading::Categorical(levels),
        };
        Ok(Matched { features: columns.into_iter().zip((0..features.len()).map(reading)).collect(), targets, notes })
    }

    /// The column that has the name of a survival model's events.
    pub(super) fn own_events(&self, model: &Model) -> Option<usize> {
        self.names.lookup(&model.survival()?.event_label().name).ok()?
    }

    fn match_names(&self, features: &[Feature], outputs: &[Output]) -> Result<(Vec<usize>, Vec<usize>), Problem> {
        let mut columns = Vec::new();
        let mut missing = Vec::new();
        let mut is_taken = vec![false; self.names().len()];
        let found: Vec<_> =
            features.iter().map(|feature| self.names.lookup(&feature.name)).collect::<Result<_, _>>()?;
        let is_exact = |column: usize, feature: &Feature| self.names()[column] == feature.name;
        for (feature, &column) in features.iter().zip(&found) {
            column.filter(|&column| is_exact(column, feature)).into_iter().for_each(|column| is_taken[column] = true);
        }
        // A column serves one feature only, even if the features `a` and `A` both match it.
        for (feature, column) in features.iter().zip(found) {
            match column.filter(|&column| is_exact(column, feature) || !std::mem::replace(&mut is_taken[column], true))
            {
                Some(column) => columns.push(column),
                None => missing.push(&feature.name),
            }
        }
        if columns.is_empty()
            && self.names().len().checked_sub(features.len()).is_some_and(|extra| extra <= outputs.len())
        {
            return Err(Problem::ForeignHeader { names: quoted_list(missing), choices: quoted_list(self.names()) });
        } else if !missing.is_empty() {
            let count = missing.len();
            let names = quoted_list(missing);
            let choices = quoted_list(self.names());
            return Err(Problem::MissingFeatures { count, names, choices });
        }
        let mut take = |column: &usize| !std::mem::replace(&mut is_taken[*column], true);
        let targets =
            outputs.iter().map_while(|output| self.names.lookup(&output.name).ok().flatten().filter(&mut take));
        Ok((columns, targets.collect()))
    }

    fn match_positions(
        &self,
        expected: usize,
        trained_at: Option<Vec<usize>>,
        outputs: &[Output],
        event: Option<usize>,
        others: &[usize],
    ) -> Result<(Vec<usize>, Vec<usize>), Problem> {
        let mut columns: Vec<usize> =
            (0..self.names().len()).filter(|column| !self.names.row_labels.contains(column)).collect();
        let found = columns.len();
        if found == expected {
            return Ok((columns, Vec::new()));
        }
        // A file like the one that the model was trained on has its columns where they were, but may lack a last target.
        let target_at = position_of_name(&outputs[0].name).filter(|&position| position != found);
        let event_at = columns.iter().position(|&column| Some(column) == event);
        if let Some(positions) = trained_at
            .filter(|positions| positions.iter().chain(&target_at).chain(&event_at).max() == Some(&(found - 1)))
        {
            let targets = target_at.iter().map(|&position| columns[position]).collect();
            return Ok((positions.into_iter().map(|position| columns[position]).collect(), targets));
        }
        columns.retain(|&column| !others.contains(&column) && Some(column) != event);
        let is_target = |(&column, output): (&usize, &Output)| {
            let is_blank = !self.has_header() && self.sample(column).next().is_none();
            let has_label = |classes: &Classes| self.sample(column).any(|cell| classes.find(cell.text).is_some());
            is_blank || output.classes.as_ref().is_none_or(has_label)
        };
        match columns.split_at_checked(expected) {
            Some((features, rest))
                if rest.is_empty() || rest.len() == outputs.len() && rest.iter().zip(outputs).all(is_target) =>
            {
                Ok((features.to_vec(), rest.to_vec()))
            }
            _ => Err(Problem::ColumnCount { found, expected }),
        }
    }
}
