//! What the first cells of a column say about the values that it can hold.

use std::collections::HashSet;

use crate::value::{is_missing, is_typed};

/// The characters with which footnotes start.
const FOOTNOTE_MARKS: [char; 8] = ['*', '#', '(', '[', '©', '†', '※', '（'];
/// Text is no value if it is twice as long as the longest one, and longer by this many characters.
const LENGTH_LEEWAY: usize = 20;
/// With fewer values, nothing can be said of a column of text.
const LEAST_TEXTS: usize = 3;
/// A column with this many rows for each different value has shown most of its levels.
const ROWS_PER_LEVEL: usize = 5;

pub(super) struct Profile<'a> {
    values: HashSet<&'a str>,
    rows: usize,
    is_typed: bool,
    most_words: usize,
    most_characters: usize,
    starts_with_letters: bool,
    note_marks: HashSet<char>,
}

impl<'a> Profile<'a> {
    /// `cells` holds no missing values.
    pub fn of(cells: &[&'a str]) -> Self {
        let typed: Vec<&str> = cells.iter().copied().filter(|cell| is_typed(cell)).collect();
        Self {
            values: cells.iter().copied().collect(),
            rows: cells.len(),
            // A row of totals or a stray word does not make a column text.
            is_typed: !typed.is_empty()
                && cells.len() - typed.len() <= 1 + cells.len() / 20
                && 2 * typed.len() > cells.len(),
            most_words: typed.iter().map(|cell| words(cell)).max().unwrap_or(0),
            most_characters: cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0),
            starts_with_letters: typed.iter().any(|cell| cell.starts_with(char::is_alphabetic)),
            note_marks: cells.iter().filter_map(|cell| note_mark(cell)).collect(),
        }
    }

    /// Whether a cell can be neither a value of the column nor the start of one, which a truncated record would end in.
    pub fn rules_out(&self, cell: &str) -> bool {
        if is_missing(cell) || is_typed(cell) || self.values.contains(cell) || !cell.contains(char::is_alphabetic) {
            return false;
        }
        let is_marked = note_mark(cell).is_some_and(|mark| !self.note_marks.contains(&mark));
        if self.is_typed {
            let starts_otherwise = cell.starts_with(char::is_alphabetic) && !self.starts_with_letters;
            return starts_otherwise || words(cell) > self.most_words || is_marked;
        }
        let is_long = cell.chars().count() > (2 * self.most_characters).max(self.most_characters + LENGTH_LEEWAY);
        self.rows >= LEAST_TEXTS && (is_long || is_marked)
    }

    /// Whether nothing but its length could rule a cell out.
    pub fn is_unmarked_text(&self, cell: &str) -> bool {
        !self.is_typed && note_mark(cell).is_none()
    }

    /// Whether a cell is like the column's values, unless the column is free text, in which anything can stand.
    pub fn suits(&self, cell: &str) -> Option<bool> {
        if self.is_typed {
            Some(is_typed(cell) || self.values.contains(cell))
        } else {
            (self.rows >= ROWS_PER_LEVEL * self.values.len().max(1)).then(|| self.values.contains(cell))
        }
    }

    pub fn is_typed(&self) -> bool {
        self.is_typed
    }
}

fn words(cell: &str) -> usize {
    cell.split_whitespace().count()
}

/// The mark with which a cell starts like a footnote, or the colon of a label such as `Source:`.
pub(super) fn note_mark(cell: &str) -> Option<char> {
    let has_label = || cell.contains(": ") || cell.ends_with(':') || cell.contains('：');
    cell.chars().next().filter(|first| FOOTNOTE_MARKS.contains(first)).or_else(|| has_label().then_some(':'))
}
