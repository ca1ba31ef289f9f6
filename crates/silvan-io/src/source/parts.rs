//! One table from one or more Parquet files. The parts' columns are matched by name.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use silvan::data::Unit;

use super::folder::{Listing, may_cut_a_value, partitions};
use super::input::{Input, Origin};
use super::packing::check_unpacked;
use super::parquet::{Counted, ParquetFile};
use crate::builder::{Builder, Spellings};
use crate::error::Problem;
use crate::limits::MAX_COLUMNS;
use crate::quote::{quoted, quoted_list};
use crate::value::{Cell, trimmed};

pub(crate) struct ParquetParts {
    parts: Vec<Part>,
    names: Vec<String>,
    pub rows: usize,
    pub notes: Vec<String>,
}

struct Part {
    /// Its path within the folder, which is empty for a file on its own.
    name: String,
    file: ParquetFile,
    /// The position in the file of each of the table's columns that it has.
    positions: HashMap<usize, usize>,
    /// The columns that its folders give one value throughout.
    partitions: Vec<(String, String)>,
}

impl ParquetParts {
    pub(super) fn of_file(input: &Input) -> Result<Self, Problem> {
        Ok(Self::join(vec![Part::open(input, Path::new(""))?]))
    }

    pub(super) fn of_folder(folder: &Path) -> Result<Self, Problem> {
        let Listing { parts: paths, strays } = Listing::of(folder)?;
        if paths.is_empty() {
            return Err(Problem::OtherFormat("a folder without Parquet files"));
        }
        let mut size = 0;
        let mut parts = Vec::new();
        for path in &paths {
            let opened = Input::open(&Origin::new(&folder.join(path)))
                .and_then(|input| Ok((Part::open(&input, path)?, input.size)));
            let (part, bytes) = opened.map_err(|problem| in_part(&path.to_string_lossy(), problem))?;
            size += bytes;
            parts.push(part);
        }
        let mut table = Self::join(parts);
        if table.names.len() > MAX_COLUMNS {
            return Err(Problem::TooManyColumns);
        }
        // Each part may be within the limit, and all together far beyond it.
        let unpacked: u64 = table.parts.iter().map(|part| part.file.unpacked).sum();
        check_unpacked(size, unpacked.max((table.rows as u64).saturating_mul(table.names.len() as u64)))?;
        if !strays.is_empty() {
            let names = quoted_list(strays.iter().map(|path| path.to_string_lossy()));
            table.notes.push(format!("only its Parquet files are read, and not {names}"));
        }
        if let Some(path) = paths.iter().find(|path| may_cut_a_value(path)) {
            table.notes.push(format!(
                "in {path:?}, a folder name without = is not read as part of the preceding column's value"
            ));
        }
        table.notes.extend(table.note_on_lacking_columns());
        Ok(table)
    }

    /// Partition keys come first, so that the last column is still the one that was last in the table.
    fn join(mut parts: Vec<Part>) -> Self {
        let stored: HashSet<&str> = parts.iter().flat_map(|part| part.file.names()).collect();
        let keys = parts.iter().flat_map(|part| &part.partitions).map(|(key, _)| key);
        let mut seen = HashSet::new();
        let mut names: Vec<String> =
            keys.filter(|key| !stored.contains(key.as_str()) && seen.insert(*key)).cloned().collect();
        // A file may repeat a name, so each is taken with the number of its repeat.
        let mut columns = HashMap::new();
        for part in &mut parts {
            let mut repeats = HashMap::new();
            for (position, name) in part.file.names().enumerate() {
                let repeat = *repeats.entry(name).and_modify(|count| *count += 1).or_insert(0);
                let column = *columns.entry((name.to_owned(), repeat)).or_insert_with(|| {
                    names.push(name.to_owned());
                    names.len() - 1
                });
                part.positions.insert(column, position);
            }
        }
        Self { rows: parts.iter().map(|part| part.file.rows).sum(), parts, names, notes: Vec::new() }
    }

    fn note_on_lacking_columns(&self) -> Option<String> {
        self.parts.iter().filter(|part| part.file.rows > 0).find_map(|part| {
            let is_lacking = |&(column, name): &(usize, &String)| {
                !part.positions.contains_key(&column) && part.partition(name).is_none()
            };
            let lacking: Vec<_> = self.names.iter().enumerate().filter(is_lacking).map(|(_, name)| name).collect();
            let note = || {
                format!(
                    "{} lacks {}; a part without a column has missing values there",
                    quoted(&part.name),
                    quoted_list(&lacking)
                )
            };
            (!lacking.is_empty()).then(note)
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// The name and the first row, from 1, of each part of a folder.
    pub fn starts(&self) -> impl Iterator<Item = (u64, String)> {
        self.parts
            .iter()
            .filter(|part| !part.name.is_empty())
            .scan(1, |next, part| Some((std::mem::replace(next, *next + part.file.rows as u64), part.name.clone())))
    }

    /// The columns in which pandas stored the index of its frame.
    pub fn index(&self) -> impl Iterator<Item = usize> {
        self.parts.iter().flat_map(|part| {
            let index: HashSet<usize> = part.file.index().collect();
            part.positions.iter().filter(move |(_, position)| index.contains(position)).map(|(&column, _)| column)
        })
    }

    /// The unit that the parts store a column in, if they agree on one.
    pub fn unit(&self, column: usize, counted: Counted) -> Option<Unit> {
        let mut units = self.holders(column).map(|(file, position)| file.unit(position, counted));
        units.next()?.filter(|&first| units.all(|unit| unit == Some(first)))
    }

    /// Whether a column holds durations or periods.
    pub fn holds_counts(&self, column: usize) -> bool {
        self.holders(column).any(|(file, position)| file.holds_counts(position))
    }

    /// The first cells of each column of text.
    pub fn text_samples(&self) -> Vec<Spellings> {
        self.parts.iter().find(|part| part.file.rows > 0).map_or_else(Vec::new, |part| part.file.text_samples())
    }

    pub fn fill(&self, column: usize, builder: &mut Builder, counted: Counted) -> Result<(), Problem> {
        builder.reserve(self.rows)?;
        for part in &self.parts {
            let filled = match part.positions.get(&column) {
                Some(&position) => part.file.fill(position, builder, counted),
                None => {
                    let cell = Cell::text(trimmed(part.partition(&self.names[column]).unwrap_or_default()));
                    (0..part.file.rows).try_for_each(|_| builder.push(cell))
                }
            };
            filled.map_err(|problem| in_part(&part.name, problem))?;
        }
        Ok(())
    }

    fn holders(&self, column: usize) -> impl Iterator<Item = (&ParquetFile, usize)> {
        self.parts.iter().filter_map(move |part| Some((&part.file, *part.positions.get(&column)?)))
    }
}

impl Part {
    fn open(input: &Input, path: &Path) -> Result<Self, Problem> {
        let name = path.to_string_lossy().into_owned();
        Ok(Self { name, file: ParquetFile::open(input)?, positions: HashMap::new(), partitions: partitions(path) })
    }

    fn partition(&self, name: &str) -> Option<&str> {
        self.partitions.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

fn in_part(name: &str, problem: Problem) -> Problem {
    match problem {
        // This concerns the column, and the command that gets past it is the same for every part.
        Problem::UnsupportedColumn(_) => problem,
        _ if name.is_empty() => problem,
        _ => Problem::InPart { name: name.to_owned(), problem: Box::new(problem) },
    }
}
