//! The names of a file's columns: made distinct, and looked up as people type them.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::error::Problem;
use crate::quote::quoted_list;
use crate::value::{folded, normalized, trimmed};

const POSITION_PREFIX: &str = "column ";

#[derive(Debug)]
pub(crate) struct Names {
    pub list: Vec<String>,
    pub are_given: bool,
    /// The columns that number or name the rows.
    pub row_labels: Vec<usize>,
    /// The names that the header holds more than once.
    pub repeated: Vec<String>,
    /// What the header has, where that is empty or a repeat.
    replaced: HashMap<usize, String>,
    /// Made when a name first fails to match exactly, since a sparse table may have millions.
    by_fold: OnceLock<HashMap<String, Vec<usize>>>,
    by_spelling: HashMap<String, usize>,
}

impl Names {
    pub fn by_position(count: usize) -> Self {
        let names = Vec::from_iter((0..count).map(name_of_position));
        Self { are_given: false, ..Self::from_header(names.iter().map(String::as_str), false) }
    }

    /// Repeated names are numbered as pandas numbers them: `a`, `a.1`, `a.2`.
    pub fn from_header<'a>(cells: impl Iterator<Item = &'a str>, starts_with_labels: bool) -> Self {
        let mut list: Vec<String> = cells.map(|cell| normalized(trimmed(cell)).into_owned()).collect();
        let is_row_label = |&position: &usize| match list[position].as_str() {
            "" => position == 0 && starts_with_labels,
            name => name == "Unnamed: 0" || name.starts_with("Unnamed: 0.") || name.starts_with("__index_level_"),
        };
        let row_labels = (0..list.len()).filter(is_row_label).collect();
        let mut by_spelling = HashMap::new();
        let mut replaced = HashMap::new();
        for (position, name) in list.iter_mut().enumerate() {
            if name.is_empty() {
                replaced.insert(position, std::mem::replace(name, name_of_position(position)));
            }
            by_spelling.entry(name.clone()).or_insert(position);
        }
        let mut repeated = Vec::new();
        let mut last_numbers = HashMap::new();
        for (position, name) in list.iter_mut().enumerate() {
            if by_spelling[name] != position {
                let original = name.clone();
                replaced.entry(position).or_insert_with(|| original.clone());
                let number = last_numbers.entry(original.clone()).or_insert(0);
                repeated.extend((*number == 0).then(|| original.clone()));
                while by_spelling.contains_key(name) {
                    *number += 1;
                    *name = format!("{original}.{number}");
                }
                by_spelling.insert(name.clone(), position);
            }
        }
        Self { list, are_given: true, row_labels, repeated, replaced, by_fold: OnceLock::new(), by_spelling }
    }

    /// The header before its names were made distinct, if there is one.
    pub fn header(&self) -> Option<Vec<String>> {
        let given = |(position, name)| self.replaced.get(&position).unwrap_or(name).clone();
        self.are_given.then(|| self.list.iter().enumerate().map(given).collect())
    }

    /// Adds the columns that the file itself declares to label its rows.
    pub fn with_row_labels(mut self, columns: impl Iterator<Item = usize>) -> Self {
        self.row_labels.extend(columns);
        self.row_labels.sort_unstable();
        self.row_labels.dedup();
        self
    }

    /// The column of exactly this name, or else the only one of this name in another letter case.
    pub fn lookup(&self, name: &str) -> Result<Option<usize>, Problem> {
        if let Some(&position) = self.by_spelling.get(normalized(trimmed(name)).as_ref()) {
            return Ok(Some(position));
        }
        let by_fold = self.by_fold.get_or_init(|| {
            let mut by_fold: HashMap<String, Vec<usize>> = HashMap::new();
            self.list.iter().enumerate().for_each(|(at, name)| by_fold.entry(folded(name)).or_default().push(at));
            by_fold
        });
        match by_fold.get(&folded(name)).map(Vec::as_slice) {
            None => Ok(None),
            Some(&[position]) => Ok(Some(position)),
            Some(several) => {
                let choices = quoted_list(several.iter().map(|&position| &self.list[position]));
                Err(Problem::AmbiguousName { name: name.to_owned(), choices })
            }
        }
    }

    /// A column by its name, or else by its number from 1.
    pub fn find(&self, name: &str) -> Result<usize, Problem> {
        let by_number = || name.parse::<usize>().ok()?.checked_sub(1).filter(|&position| position < self.list.len());
        let missing = || Problem::NoSuchColumn { name: name.to_owned(), choices: quoted_list(&self.list) };
        self.lookup(name)?.or_else(by_number).ok_or_else(missing)
    }
}

fn name_of_position(position: usize) -> String {
    format!("{POSITION_PREFIX}{}", position + 1)
}

/// Where a column stood, if its name is one that a file without a header gave it.
pub(crate) fn position_of_name(name: &str) -> Option<usize> {
    name.strip_prefix(POSITION_PREFIX)?.parse::<usize>().ok()?.checked_sub(1)
}
