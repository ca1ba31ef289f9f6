//! Reads features together with their right answers.

use std::collections::{HashMap, HashSet};

use silvan::data::{Classes, Floats, Notations, Schema, TimeLabel, Unit};
use silvan::model::Survival;
use silvan::{Column, Dataset, Model, Table};

use super::events::Coding;
use super::{Examples, Roles, survival, target};
use crate::collect::{Purpose, SparseRows};
use crate::column::{AtRow, Reading, Task};
use crate::error::{Error, Problem};
use crate::file::{Columns, TableFile};
use crate::quote::quoted;

/// The columns to be read, by role.
struct Plan<'a> {
    features: Vec<(usize, Reading<'a>)>,
    feature_names: Vec<String>,
    targets: Vec<(usize, Reading<'a>)>,
    /// It makes the only target a survival time.
    event: Option<(usize, Coding<'a>)>,
    weight: Option<usize>,
    group: Option<usize>,
    time: Option<(usize, Reading<'a>)>,
    keep: Vec<usize>,
    notes: Vec<String>,
}

impl TableFile {
    /// Reads a table to learn from. Each column's kind comes from its cells.
    pub fn read_for_training(&self, roles: &Roles) -> Result<Examples, Error> {
        let plan = self.plan_training(roles)?;
        let target_place = self.place_of(plan.targets[0].0);
        let examples = self.read_examples(None, plan)?;
        match examples.dataset.targets()[0].output().classes.as_ref().map(Classes::labels) {
            Some([only]) => Err(target_place.error(Problem::OneClass(only.clone()))),
            _ => Ok(examples),
        }
    }

    /// Reads a table to score a model on. The model decides each column's kind, and names the targets unless `target`
    /// does, with commas between several. The rows get times if the file has the model's time column, complete.
    pub fn read_for_scoring(
        &self,
        model: &Model,
        target: Option<&str>,
        weight: Option<&str>,
    ) -> Result<Examples, Error> {
        let roles = Roles { target: target.map(String::from), weight: weight.map(String::from), ..Roles::default() };
        self.read_for_scoring_with(model, &roles, &[])
    }

    /// Like [`Self::read_for_scoring`], with the target, the weight and the event of `roles`. It also reads the columns
    /// to `keep` as they are.
    pub fn read_for_scoring_with(&self, model: &Model, roles: &Roles, keep: &[String]) -> Result<Examples, Error> {
        let keep = self.find_all(keep)?;
        let schema = model.schema();
        let outputs = model.outputs();
        let named = roles.target.as_ref().map(|names| self.find_all(std::slice::from_ref(names))).transpose()?;
        let weight = roles.weight.as_ref().map(|name| self.find(name)).transpose()?.or(self.own_weights());
        let event = roles.event.as_ref().map(|name| self.find(name)).transpose()?.or(self.own_events(model));
        let others: Vec<usize> = named.iter().flatten().chain(&weight).chain(&event).chain(&keep).copied().collect();
        let matched = self.match_model(model, &others)?;
        if let Some(found) = named.as_ref().map(Vec::len).filter(|&found| found != outputs.len()) {
            return Err(self.place.error(Problem::TargetCount { found, expected: outputs.len() }));
        }
        let columns = named.unwrap_or(matched.targets);
        if let Some(lacking) = outputs.get(columns.len()) {
            return Err(self.place.error(Problem::NoTarget(lacking.name.clone())));
        }
        let label = model.survival().map(Survival::event_label);
        let event = label.map(|label| match event {
            Some(column) => Ok((column, Coding::given_or(&roles.event_values, Coding::Trained(label)))),
            None => Err(self.place.error(Problem::NoEventColumn(label.name.clone()))),
        });
        let readings = outputs.iter().enumerate().map(|(index, output)| match (&output.classes, label) {
            (Some(classes), _) => Reading::Labels(classes.labels()),
            (None, Some(label)) => survival::reading_of_times(model, label),
            (None, None) => Reading::Remembered(Unit::Number, schema.notations().target(index)),
        });
        let time = model.time_label().and_then(|label| {
            match schema.features().iter().position(|feature| feature.name == label.name) {
                Some(feature) => Some(matched.features[feature]),
                None => Some((self.names.lookup(&label.name).ok()??, Reading::Inferred)),
            }
        });
        self.read_examples(
            Some(schema),
            Plan {
                features: matched.features,
                feature_names: schema.features().iter().map(|feature| feature.name.clone()).collect(),
                targets: columns.into_iter().zip(readings).collect(),
                event: event.transpose()?,
                weight,
                group: None,
                time,
                keep,
                notes: matched.notes,
            },
        )
    }

    fn plan_training<'a>(&self, roles: &'a Roles) -> Result<Plan<'a>, Error> {
        let find = |name: &Option<String>| name.as_deref().map(|name| self.find(name)).transpose();
        let target = find(&roles.target)?;
        let event = find(&roles.event)?;
        let group = find(&roles.group)?;
        let time = find(&roles.time)?;
        let mut ignored = self.find_all(&roles.ignore)?;
        let weight = find(&roles.weight)?.or(self.own_weights().filter(|column| !ignored.contains(column)));
        let categorical = self.find_all(&roles.categorical)?;
        ignored.retain(|&column| Some(column) != group);
        if let Some(column) = time.filter(|_| time == target) {
            return Err(self.place_of(column).error(Problem::TwoRoles("--target", "--time")));
        }
        let mut taken = HashMap::new();
        for (option, columns) in [
            ("--target", target.as_slice()),
            ("--event", event.as_slice()),
            ("--weight", weight.as_slice()),
            ("--group", group.as_slice()),
            ("--ignore", &ignored),
        ] {
            for &column in columns {
                if let Some(other) = taken.insert(column, option) {
                    return Err(self.place_of(column).error(Problem::TwoRoles(other, option)));
                }
            }
        }
        let mut notes = Vec::new();
        let is_wanted = |column: usize| categorical.contains(&column) || Some(column) == time;
        for &column in self.names.row_labels.iter().filter(|&&column| !is_wanted(column)) {
            if taken.insert(column, "").is_none() {
                notes.push(self.note_on_index(column));
            }
        }

        let mut free: Vec<usize> = (0..self.names().len()).filter(|column| !taken.contains_key(column)).collect();
        let last = free.iter().rposition(|column| Some(*column) != time && !self.names.row_labels.contains(column));
        let target = target.or_else(|| Some(free.remove(last?))).unwrap_or(self.names().len().saturating_sub(1));
        if free.is_empty() {
            return Err(self.place.error(Problem::NoFeatures(self.names().get(target).cloned().unwrap_or_default())));
        }
        let categorical: HashSet<usize> = categorical.into_iter().collect();
        let declared = |column| categorical.contains(&column).then_some(Reading::Categorical(&[]));
        let target_reading = match roles.task {
            _ if event.is_some() => Reading::Elapsed(None),
            Some(Task::Classify) => Reading::Labels(&[]),
            Some(Task::Regress) => Reading::Numeric(Unit::Number),
            None if categorical.contains(&target) => Reading::Labels(&[]),
            None => Reading::Target,
        };
        Ok(Plan {
            features: free.iter().map(|&column| (column, declared(column).unwrap_or(Reading::Inferred))).collect(),
            feature_names: free.iter().map(|&column| self.names()[column].clone()).collect(),
            targets: vec![(target, target_reading)],
            event: event.map(|column| (column, Coding::given_or(&roles.event_values, Coding::Plain))),
            weight,
            group,
            time: time.map(|column| (column, Reading::Inferred)),
            keep: Vec::new(),
            notes,
        })
    }

    fn read_examples(&self, schema: Option<&Schema>, plan: Plan) -> Result<Examples, Error> {
        let Plan { features: mut wanted, feature_names, targets, event, weight, group, time, keep, notes: plan_notes } =
            plan;
        let features: Vec<usize> = wanted.iter().map(|&(column, _)| column).collect();
        let mut sparse = self.read_sparse(schema, &wanted)?;
        if sparse.is_some() {
            wanted.clear();
        }
        let width = wanted.len();
        wanted.extend(&targets);
        wanted.extend(event.map(|(column, _)| (column, Reading::Verbatim)));
        let target_columns = width..wanted.len();
        wanted.extend(weight.map(|column| (column, Reading::Numeric(Unit::Number))));
        wanted.extend(group.map(|column| (column, Reading::Categorical(&[]))));
        wanted.extend(time);
        wanted.extend(keep.iter().map(|&column| (column, Reading::Verbatim)));
        let Columns { mut columns, mut lines, mut notes, mut notations } =
            self.read_for(schema, Purpose::Examples, &wanted)?;
        notes.extend(plan_notes);
        // A column with two roles is read twice.
        let mut noted = HashSet::new();
        notes.retain(|note| noted.insert(note.clone()));

        let mut event_label = None;
        if let Some((column, coding)) = event {
            let cells = &mut columns[target_columns.end - 1];
            let decoded = coding.decode(&self.names()[column], cells, &self.conventions);
            let (flags, label) = decoded.map_err(|fault| self.error_at(column, &lines, fault))?;
            *cells = flags;
            event_label = Some(label);
        }

        let mut skipped = 0;
        for index in target_columns {
            let (column, _) = wanted[index];
            let has_target = target::presence(&columns[index]);
            let Some(first) = has_target.iter().position(|&has_target| !has_target) else { continue };
            let lacking = has_target.iter().filter(|&&has_target| !has_target).count();
            if lacking == lines.rows() {
                return Err(self.place_of(column).error(Problem::EmptyTarget));
            }
            let rows = if lacking == 1 { "1 row is".to_owned() } else { format!("{lacking} rows are") };
            let name = quoted(&self.names()[column]);
            notes.push(
                self.place.at(lines.of(first)).note(format!("has no {name}; {rows} skipped for lack of a target")),
            );
            columns.iter_mut().for_each(|column| retain(column, &has_target));
            sparse.iter_mut().for_each(|rows| rows.retain(&has_target));
            lines.retain(&has_target);
            skipped += lacking;
        }

        let kept = self.kept(&keep, columns.split_off(columns.len() - keep.len()), &features);
        let mut rest = columns.split_off(width).into_iter();
        let mut answers = Vec::new();
        for &(column, reading) in &targets {
            let cells = rest.next().expect("each target was read");
            let known_classes = if let Reading::Labels(known) = reading { known.len() } else { 0 };
            let built = match event_label.take() {
                Some(label) => survival::build(&cells, &rest.next().expect("the events follow the times"), label),
                None => target::build(cells, known_classes).map_err(|what| AtRow { row: None, what }),
            };
            answers.push(built.map_err(|fault| self.error_at(column, &lines, fault))?.named(&self.names()[column]));
        }
        let of_targets = notations.split_off(width).into_iter().take(targets.len());
        let notations = Notations::new(self.conventions.declared_missing().to_vec(), notations, of_targets);
        let table = sparse.map_or_else(|| Table::from_columns(columns), SparseRows::into_table);
        let table = table.and_then(|table| table.named(feature_names)?.with_notations(notations));
        let dataset = table.and_then(|table| Dataset::with_targets(table, answers));
        let mut dataset = dataset.map_err(|error| self.place.error(error))?;
        let [weight, group] = [weight, group].map(|column| Some((self.place_of(column?), rest.next()?)));
        if let Some((place, Column::Numeric { values: Floats::F64(weights), .. })) = weight {
            if let Some(row) = weights.iter().position(|&weight| weight.is_nan() || weight < 0.0) {
                return Err(place.at(lines.of(row)).error(Problem::BadWeight));
            }
            dataset = dataset.weighted(weights).map_err(|error| place.error(error))?;
        }
        if let Some((place, groups)) = group {
            dataset = dataset.grouped(&groups).map_err(|error| place.error(error))?;
        }
        if let Some(((column, _), times)) = time.zip(rest.next()) {
            let place = self.place_of(column);
            match times {
                Column::Numeric { values, unit } if values.iter().all(f64::is_finite) => {
                    let label = TimeLabel { name: self.names()[column].clone(), is_date: unit == Unit::Time };
                    dataset = dataset.timed(values.iter().collect()).map_err(|error| place.error(error))?;
                    dataset = dataset.with_time_label(label);
                }
                // Scores need no times, so only the plot against them is lost.
                _ if schema.is_some() => notes.push(place.note("lacks some times, so the rows are not ordered by it")),
                Column::Numeric { values, .. } => {
                    let line = values.iter().position(|time| !time.is_finite()).and_then(|row| lines.of(row));
                    return Err(place.at(line).error(Problem::BadTime));
                }
                Column::Categorical { .. } => return Err(place.error(Problem::BadTime)),
            }
        }
        Ok(Examples { dataset, lines, kept, skipped, notes })
    }
}

/// Drops rows in place.
fn retain(column: &mut Column, is_kept: &[bool]) {
    fn keep<T>(values: &mut Vec<T>, is_kept: &[bool]) {
        let mut is_kept = is_kept.iter();
        values.retain(|_| is_kept.next() == Some(&true));
    }
    match column {
        Column::Numeric { values: Floats::F32(values), .. } => keep(values.to_mut(), is_kept),
        Column::Numeric { values: Floats::F64(values), .. } => keep(values.to_mut(), is_kept),
        Column::Categorical { codes, .. } => keep(codes.to_mut(), is_kept),
    }
}
