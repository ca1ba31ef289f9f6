//! An open table, from which columns are read.

mod records;

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;
use silvan::Column;
use silvan::data::{Notation, Schema, Unit};

use crate::builder::{Builder, Spellings};
use crate::collect::{Lines, Purpose, RowReader, collect_whole};
use crate::column::{self, Finished, Reading, Trained};
use crate::conventions::Conventions;
use crate::error::{Error, Place, Problem};
use crate::layout::{Layout, Names};
use crate::options::{Delimiter, ReadOptions};
use crate::quote::quoted_list;
use crate::source::{Counted, Origin, ParquetParts, Records, Source};
use crate::value::{Cell, is_missing};

/// What a CSV copy takes over from its original.
#[derive(Clone, Debug)]
pub struct CsvStyle {
    /// Numbers between semicolons may have decimal commas.
    pub(crate) has_semicolons: bool,
    pub(crate) header: Option<Vec<String>>,
}

/// A file whose format and header are known, and whose rows are still to be read.
pub struct TableFile {
    body: Body,
    pub(crate) conventions: Conventions,
    pub(crate) notes: Vec<String>,
    pub(crate) names: Names,
    pub(crate) place: Place,
}

enum Body {
    Rows(Box<RowReader>),
    Parquet(ParquetParts),
    Records(Box<Records>),
}

/// Some columns of a file, with all its rows.
#[derive(Debug)]
pub struct Columns {
    /// The columns, in the order in which they were asked for.
    pub columns: Vec<Column<'static>>,
    /// How each of them was written.
    pub notations: Vec<Notation>,
    /// Where each row stood.
    pub lines: Lines,
    /// What the user should know about how the file was read.
    pub notes: Vec<String>,
}

impl TableFile {
    /// Opens a file, a folder of Parquet parts, or standard input for `-`. The format is told from the contents, not from the name.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, Error> {
        Self::open_origin(&Origin::new(path), options)
    }

    pub(crate) fn open_origin(origin: &Origin, options: &ReadOptions) -> Result<Self, Error> {
        let path = origin.path;
        let mut place =
            if path == Path::new("-") { Place::file("standard input") } else { Place::file(path.display()) };
        let source = Source::open(origin, options).map_err(|fault| place.error(fault))?;
        place.counts_rows = !source.has_lines();
        let mut notes = Vec::new();
        let (body, names, conventions) = match source {
            Source::Parquet(file) => {
                notes.extend(file.notes.iter().map(|note| place.note(note)));
                place.parts = file.starts().collect();
                let names = Names::from_header(file.names(), true).with_row_labels(file.index());
                let texts = file.text_samples();
                let conventions = Conventions::of_typed_file(options, texts.iter().map(Spellings::distinct));
                (Body::Parquet(file), names, conventions)
            }
            Source::Records(file) => {
                let records = file.survey(options).map_err(|fault| place.error(fault))?;
                let names = records::names(&records.outline);
                let samples = (0..names.list.len())
                    .map(|column| records.sample(column).filter(|cell| cell.unit.is_none()).map(|cell| cell.text));
                let conventions = Conventions::of_typed_file(options, samples);
                (Body::Records(Box::new(records)), names, conventions)
            }
            Source::Rows(source, head) => {
                notes.extend(head.note.as_ref().map(|note| place.note(note)));
                let (layout, names) =
                    Layout::detect(&head, options, &place, &mut notes).map_err(|fault| place.error(fault))?;
                let reader = RowReader::new(source, head, layout, options);
                let samples = (0..names.list.len())
                    .map(|column| reader.sample(column).filter(|cell| cell.shows_convention()).map(|cell| cell.text));
                let conventions = match reader.head.delimiter {
                    Some(delimiter) => Conventions::of_text(options, delimiter, samples),
                    None => Conventions::of_typed_file(options, samples),
                };
                (Body::Rows(Box::new(reader)), names, conventions)
            }
        };
        if !names.repeated.is_empty() {
            notes.push(place.note(format!(
                "the header repeats {}; the repeats end in .1, .2 and so on",
                quoted_list(&names.repeated)
            )));
        }
        Ok(Self { body, conventions, notes, names, place })
    }

    /// The columns' distinct names. Without a header they are `column 1`, `column 2` and so on.
    pub fn names(&self) -> &[String] {
        &self.names.list
    }

    /// How a CSV copy of the whole table should look.
    pub fn csv_style(&self) -> CsvStyle {
        match &self.body {
            Body::Rows(reader) => CsvStyle {
                has_semicolons: reader.head.delimiter == Some(Delimiter::Byte(b';')),
                header: self.names.header(),
            },
            _ => CsvStyle { has_semicolons: false, header: Some(self.names.list.clone()) },
        }
    }

    /// Whether the file names its columns.
    pub fn has_header(&self) -> bool {
        self.names.are_given
    }

    /// The index of a column, given its name in any letter case or its number from 1.
    pub fn find(&self, name: &str) -> Result<usize, Error> {
        self.names.find(name).map_err(|problem| self.place.error(problem))
    }

    /// The columns that a list of names stands for. An entry that is no name itself may hold several, between commas.
    pub fn find_all(&self, names: &[String]) -> Result<Vec<usize>, Error> {
        let mut found = Vec::new();
        for entry in names {
            match self.find(entry) {
                Ok(column) => found.push(column),
                Err(_) => entry.split(',').try_for_each(|name| self.find(name).map(|column| found.push(column)))?,
            }
        }
        let mut seen = HashSet::new();
        found.retain(|&column| seen.insert(column));
        Ok(found)
    }

    /// Reads columns by their indices. There is at least one row.
    ///
    /// # Panics
    ///
    /// If an index is not that of one of the [`names`](Self::names).
    pub fn read(&self, wanted: &[(usize, Reading)]) -> Result<Columns, Error> {
        self.read_for(None, Purpose::Examples, wanted)
    }

    /// Like [`Self::read`], for the model of this schema if there is one.
    pub(crate) fn read_for(
        &self,
        schema: Option<&Schema>,
        purpose: Purpose,
        wanted: &[(usize, Reading)],
    ) -> Result<Columns, Error> {
        let wanted = &self.as_declared(wanted)?[..];
        let mut notes = self.notes.clone();
        let conventions = self.conventions.for_model(schema);
        let (builders, lines) = match &self.body {
            Body::Rows(reader) => {
                let builders = wanted.iter().map(|&(column, reading)| (column, self.builder(column, reading, None)));
                reader.collect(builders, purpose, &conventions, &self.place, &mut notes)?
            }
            Body::Records(records) => {
                let builders = wanted
                    .iter()
                    .map(|&(column, reading)| (column, self.builder(column, reading, records.unit(column))));
                collect_whole(records, builders).map_err(|fault| self.place.error(fault))?
            }
            Body::Parquet(file) if file.rows == 0 => return Err(self.place.error(Problem::NoRows)),
            Body::Parquet(file) => {
                let as_stored = wanted.iter().filter(|&&(column, reading)| {
                    file.holds_counts(column) && counted(schema, reading) == Counted::AsStored
                });
                notes.extend(as_stored.map(|&(column, _)| {
                    self.place_of(column).note("is read as the integers that the file stores, since the model is from a release without durations or periods; train it again to use any unit")
                }));
                let collect =
                    |&(column, reading): &_| self.collect_parquet(file, column, reading, counted(schema, reading));
                let builders: Vec<_> = wanted.par_iter().map(collect).collect();
                (Error::unless_any(builders)?, Lines::consecutive(file.rows))
            }
        };
        let finish = |(builder, &(_, reading))| column::finish(builder, reading, &conventions);
        let finished: Vec<_> = builders.into_par_iter().zip(wanted).map(finish).collect();
        let at = |column: usize, row: Option<usize>| self.place_of(column).at(row.and_then(|row| lines.of(row)));
        let placed = finished
            .into_iter()
            .zip(wanted)
            .map(|(result, &(column, _))| result.map_err(|fault| self.error_at(column, &lines, fault)));

        let mut columns = Vec::with_capacity(wanted.len());
        let mut notations = Vec::with_capacity(wanted.len());
        for (Finished { column: values, notation, remarks }, &(column, _)) in
            Error::unless_any(placed)?.into_iter().zip(wanted)
        {
            notes.extend(remarks.into_iter().map(|remark| at(column, remark.row).note(remark.what)));
            columns.push(values);
            notations.push(notation);
        }
        Ok(Columns { columns, notations, lines, notes })
    }

    pub(crate) fn place_of(&self, column: usize) -> Place {
        self.place.in_column(&self.names.list[column])
    }

    pub(crate) fn error_at(&self, column: usize, lines: &Lines, fault: column::AtRow<Problem>) -> Error {
        self.place_of(column).at(fault.row.and_then(|row| lines.of(row))).error(fault.what)
    }

    /// The first cells of a column that has no declared kind, without the missing values.
    pub(crate) fn sample(&self, column: usize) -> impl Iterator<Item = Cell<'_>> + Clone {
        let (reader, records) = match &self.body {
            Body::Rows(reader) => (Some(reader), None),
            Body::Records(records) => (None, Some(records)),
            Body::Parquet(_) => (None, None),
        };
        let cells = reader.into_iter().flat_map(move |reader| reader.sample(column));
        cells
            .chain(records.into_iter().flat_map(move |records| records.sample(column)))
            .filter(|cell| !is_missing(cell.text))
    }

    fn builder(&self, column: usize, reading: Reading, stored: Option<Unit>) -> Builder {
        column::start(reading, stored, self.sample(column), &self.conventions)
    }

    fn collect_parquet(
        &self,
        file: &ParquetParts,
        column: usize,
        reading: Reading,
        counted: Counted,
    ) -> Result<Builder, Error> {
        let filled = |mut builder| file.fill(column, &mut builder, counted).map(|()| builder);
        let builder = filled(self.builder(column, reading, file.unit(column, counted)));
        let builder =
            if builder.as_ref().is_ok_and(Builder::is_abandoned) { filled(Builder::spellings()) } else { builder };
        builder.map_err(|problem| self.place_of(column).error(problem))
    }
}

/// A model of format 1 learnt durations and periods in Parquet as the integers that the file stored.
fn counted(schema: Option<&Schema>, reading: Reading) -> Counted {
    match reading {
        Reading::Verbatim | Reading::Trained(Trained { unit: Unit::Time, .. }) => Counted::Spelled,
        _ if schema.is_some_and(Schema::is_from_format_1) => Counted::AsStored,
        _ if reading.counts_seconds() => Counted::InSeconds,
        _ => Counted::Spelled,
    }
}
