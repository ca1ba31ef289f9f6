//! Finds all the trouble with a file in one run, and the options that get past it.
//!
//! One problem hides others: no cell can be judged while the encoding is wrong. So a refused file is read again with the
//! options that its problems suggest, until it is accepted or no more are suggested.

use std::collections::HashSet;
use std::path::Path;

use encoding_rs::{Encoding, WINDOWS_1252};

use crate::error::{Error, MOST_STRAYS_NAMED, Problem};
use crate::file::TableFile;
use crate::options::{DateOrder, Mark, Quoting, ReadOptions};
use crate::roles::Roles;
use crate::source::Origin;

/// One for each stage that can refuse a file, and some to spare.
const MOST_READS: usize = 8;

/// Why a file is refused.
#[derive(Debug, Default)]
pub struct Diagnosis {
    /// What was assumed of the file, such as which sheet holds the table. It may be the cause.
    pub notes: Vec<String>,
    /// Every problem that was found. There is at least one.
    pub errors: Vec<Error>,
    /// More options, with all of which the file was read. Empty if no options get past the problems.
    pub remedies: Vec<Remedy>,
}

/// An option that gets past a problem.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant is the field of that name in `ReadOptions` or `Roles`")]
#[non_exhaustive]
pub enum Remedy {
    Encoding(&'static Encoding),
    LooseQuotes,
    PadShortRows,
    SkipBadRows,
    Skip(u64),
    Header,
    DecimalComma,
    DayFirst,
    MonthFirst,
    Missing(String),
    Categorical(String),
    Ignore(String),
}

impl TableFile {
    /// Opens a file and gives it to `read`. If either fails, the file is read again to find any further problems.
    ///
    /// `roles` is `None` where a model decides them, and `read` then gets the default.
    ///
    /// ```
    /// use silvan_io::{ReadOptions, Remedy, Roles, TableFile};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("homes.csv");
    /// std::fs::write(&path, "area,sold\n54.5,yes\n1,2,3\nlarge,no\n80.5,no\n61.5,yes\n")?;
    /// let roles = Roles::default();
    /// let read = TableFile::read_or_diagnose(&path, &ReadOptions::default(), Some(&roles), TableFile::read_for_training);
    /// assert_eq!(read.unwrap_err().remedies, [Remedy::SkipBadRows, Remedy::Missing("large".into())]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read_or_diagnose<T>(
        path: &Path,
        options: &ReadOptions,
        roles: Option<&Roles>,
        read: impl Fn(&Self, &Roles) -> Result<T, Error>,
    ) -> Result<T, Diagnosis> {
        let origin = Origin::new(path);
        let mut options = options.clone();
        let mut roles = roles.cloned();
        let mut diagnosis = Diagnosis::default();
        let mut messages = HashSet::new();
        for _ in 0..MOST_READS {
            let result = Self::open_origin(&origin, &options).and_then(|file| {
                diagnosis.notes.clone_from(&file.notes);
                read(&file, roles.as_ref().unwrap_or(&Roles::default()))
            });
            let mut errors = match result {
                Ok(table) if diagnosis.errors.is_empty() => return Ok(table),
                Ok(_) => return Err(diagnosis),
                Err(error) => error.into_each(),
            };
            let known = diagnosis.remedies.len();
            let remedies = errors.iter().flat_map(Remedy::for_error);
            diagnosis.remedies.extend(remedies.filter(|remedy| remedy.apply(&mut options, roles.as_mut())));
            // If the remedies leave no rows, that is no fault of the file.
            errors.retain(|error| known == 0 || !matches!(*error.problem, Problem::NoRows));
            diagnosis.errors.extend(errors.into_iter().filter(|error| messages.insert(error.to_string())));
            if diagnosis.remedies.len() == known {
                break;
            }
        }
        diagnosis.remedies.clear();
        Err(diagnosis)
    }
}

impl Remedy {
    /// The option of the `silvan` command, and its value if it takes one.
    pub fn option(&self) -> (&'static str, Option<String>) {
        match self {
            Self::Encoding(encoding) => ("--encoding", Some(encoding.name().to_lowercase())),
            Self::LooseQuotes => ("--quote", Some("loose".into())),
            Self::PadShortRows => ("--pad-short-rows", None),
            Self::SkipBadRows => ("--skip-bad-rows", None),
            Self::Skip(lines) => ("--skip", Some(lines.to_string())),
            Self::Header => ("--header", None),
            Self::DecimalComma => ("--decimal", Some("comma".into())),
            Self::DayFirst => ("--dates", Some("dmy".into())),
            Self::MonthFirst => ("--dates", Some("mdy".into())),
            Self::Missing(spelling) => ("--missing", Some(spelling.clone())),
            Self::Categorical(column) => ("--categorical", Some(column.clone())),
            Self::Ignore(column) => ("--ignore", Some(column.clone())),
        }
    }

    /// Whether it settles something that the file leaves open, so that only the user can know if it is right.
    pub fn is_guess(&self) -> bool {
        match self {
            Self::Encoding(encoding) => *encoding == WINDOWS_1252,
            Self::PadShortRows | Self::Skip(_) | Self::Header => true,
            Self::DecimalComma | Self::DayFirst | Self::MonthFirst => true,
            Self::LooseQuotes | Self::SkipBadRows | Self::Missing(_) | Self::Categorical(_) | Self::Ignore(_) => false,
        }
    }

    fn for_error(error: &Error) -> Vec<Self> {
        let column = error.place.column.clone();
        let remedy = match &*error.problem {
            Problem::Stray { value, others, .. } | Problem::WrongKind { value, others, .. }
                if others.len() < MOST_STRAYS_NAMED =>
            {
                return std::iter::once(value).chain(others).cloned().map(Self::Missing).collect();
            }
            Problem::Stray { .. } | Problem::MixedConventions { .. } => column.map(Self::Categorical),
            Problem::UnsupportedColumn(_) => column.map(Self::Ignore),
            Problem::Encoding(_) => Some(Self::Encoding(WINDOWS_1252)),
            Problem::UnmarkedUtf16(name) => Encoding::for_label(name.as_bytes()).map(Self::Encoding),
            Problem::OpenQuote => Some(Self::LooseQuotes),
            Problem::CutOff | Problem::ShortRow { .. } | Problem::LongRow { .. } | Problem::OutsideTable { .. } => {
                Some(Self::SkipBadRows)
            }
            Problem::LongHeader { .. } => Some(Self::PadShortRows),
            Problem::ShortHeader { line, .. } => Some(Self::Skip(*line)),
            Problem::AmbiguousHeader | Problem::UnnamedColumn { .. } => Some(Self::Header),
            Problem::AmbiguousNumber(_) => Some(Self::DecimalComma),
            Problem::AmbiguousDate(cell) => Some(if cell.contains('/') { Self::MonthFirst } else { Self::DayFirst }),
            _ => None,
        };
        remedy.into_iter().collect()
    }

    /// Adds the option, and says so, unless it has been given already.
    fn apply(&self, options: &mut ReadOptions, roles: Option<&mut Roles>) -> bool {
        fn set<T>(option: &mut Option<T>, value: T) -> bool {
            let is_new = option.is_none();
            option.get_or_insert(value);
            is_new
        }
        fn add(list: &mut Vec<String>, entry: &String) -> bool {
            let is_new = !list.contains(entry);
            list.extend(is_new.then(|| entry.clone()));
            is_new
        }
        match self {
            Self::Encoding(encoding) => set(&mut options.encoding, encoding),
            Self::LooseQuotes => set(&mut options.quoting, Quoting::Loose),
            Self::PadShortRows => !std::mem::replace(&mut options.pad_short_rows, true),
            Self::SkipBadRows => !std::mem::replace(&mut options.skip_bad_rows, true),
            Self::Skip(lines) => set(&mut options.skip, *lines),
            Self::Header => set(&mut options.header, true),
            Self::DecimalComma => set(&mut options.decimal, Mark::Comma),
            Self::DayFirst => set(&mut options.dates, DateOrder::DayFirst),
            Self::MonthFirst => set(&mut options.dates, DateOrder::MonthFirst),
            Self::Missing(spelling) => add(&mut options.missing, spelling),
            Self::Categorical(column) => roles.is_some_and(|roles| add(&mut roles.categorical, column)),
            Self::Ignore(column) => roles.is_some_and(|roles| add(&mut roles.ignore, column)),
        }
    }
}
