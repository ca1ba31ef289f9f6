//! Finds the row at which a table starts, below any titles and comments.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::Shape;
use super::header::HeaderDetector;
use crate::error::{Fault, Problem};
use crate::options::{Delimiter, ReadOptions};
use crate::source::{Head, Row};
use crate::value::{folded, is_missing, is_typed};

const MOST_TITLES: usize = 100;

pub(super) struct Start {
    /// The number of rows above the table.
    pub titles: usize,
    /// A name, perhaps empty, for each position in a row.
    pub header: Option<Vec<String>>,
}

/// `rows` is not empty.
pub(super) fn find(rows: &[Row], shape: Shape, head: &Head, options: &ReadOptions) -> Result<Start, Fault> {
    let search = Search { rows, shape, head, options, detector: HeaderDetector::new(rows, shape, options) };
    let searched = if options.skip.is_some() { 1 } else { rows.len().min(MOST_TITLES) };
    let expected = search.row_of_expected_names(searched);
    let candidates = search.candidates(searched);
    let first = candidates
        .iter()
        .find(|candidate| !candidate.is_comment || candidate.ends_search)
        .map_or(0, |candidate| candidate.index);
    let headers = candidates.iter().filter(|candidate| candidate.may_be_header);
    let fullest =
        headers.max_by_key(|candidate| (candidate.distinct_cells, !candidate.is_comment, Reverse(candidate.index)));

    let index = expected.or(fullest.map(|candidate| candidate.index)).unwrap_or(first);
    let misfit =
        |row: Row| Problem::HeaderLength { found: row.used_len(), expected: shape.width, line: row.line }.at(row.line);
    let names = search.as_names(index).ok_or_else(|| misfit(rows[index]))?;
    let verdict = options.header.or(expected.map(|_| true)).or_else(|| search.detector.is_header(index, &names));
    if verdict.ok_or(Problem::AmbiguousHeader.at(rows[index].line))? {
        return Ok(Start { titles: index, header: Some(names.into_iter().map(str::to_owned).collect()) });
    }
    // A header of the wrong length must not pass for a title, nor must a broken first row.
    match rows[..first].last().filter(|above| !above.is_comment() && above.used_len() > 1) {
        Some(&above) => Err(misfit(above)),
        None => Ok(Start { titles: first, header: None }),
    }
}

/// A row with which the table could start.
#[derive(Clone, Copy)]
struct Candidate {
    index: usize,
    distinct_cells: usize,
    is_comment: bool,
    may_be_header: bool,
    /// Whether it looks so much like data that no header can follow.
    ends_search: bool,
}

struct Search<'a> {
    rows: &'a [Row<'a>],
    shape: Shape,
    head: &'a Head,
    options: &'a ReadOptions,
    detector: HeaderDetector<'a>,
}

impl<'a> Search<'a> {
    /// A row's cells as one name for each position, if their number allows that.
    fn as_names(&self, index: usize) -> Option<Vec<&'a str>> {
        let row = self.rows[index];
        let width = self.shape.width;
        let mut names: Vec<&str> = row.cells().take(row.used_len()).collect();
        // NumPy writes its header as a comment, while "# of rooms" is a name.
        if self.head.delimiter == Some(Delimiter::Spaces) && names[0] == "#" && names.len() == width + 1 {
            names.remove(0);
        } else if self.shape.fits(row) {
            names[0] = names[0].strip_prefix("# ").filter(|name| !name.starts_with("of ")).unwrap_or(names[0]);
        } else if row.len() + 1 == width && width > 2 && !row.is_comment() && self.has_row_names_below(index) {
            names.insert(0, "");
        } else {
            return None;
        }
        names.resize(width, "");
        Some(names)
    }

    fn has_row_names_below(&self, index: usize) -> bool {
        // Between commas, an extra cell is likelier to come from a decimal comma, unless R's quotes are there too.
        let may_be_from_r = self.head.delimiter != Some(Delimiter::Byte(b',')) || self.head.starts_with_quote;
        may_be_from_r && !self.rows[index].cells().any(is_typed) && starts_with_row_names(&self.rows[index + 1..])
    }

    fn row_of_expected_names(&self, searched: usize) -> Option<usize> {
        let expected: HashSet<String> =
            self.options.expected_features().iter().map(|feature| folded(&feature.name)).collect();
        let holds_them = |&index: &usize| {
            let names: HashSet<String> = self.as_names(index).into_iter().flatten().map(folded).collect();
            2 * names.intersection(&expected).count() > expected.len()
        };
        (!expected.is_empty()).then(|| (0..searched).find(holds_them)).flatten()
    }

    /// The rows with which the table could start, down to the first that looks like data.
    fn candidates(&self, searched: usize) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for candidate in (0..searched).filter_map(|index| self.as_candidate(index)) {
            candidates.push(candidate);
            if candidate.ends_search {
                break;
            }
        }
        candidates
    }

    /// A row as the possible first of the table, unless it is plainly a title.
    fn as_candidate(&self, index: usize) -> Option<Candidate> {
        let row = self.rows[index];
        let names = self.as_names(index)?;
        let filled = || names.iter().filter(|name| !name.is_empty());
        let (words, values) = self.detector.above_typed_columns(&names);
        if filled().count() == 1 && names.len() > 2 && values.is_empty() {
            return None;
        }
        let is_full = 2 * filled().count() > names.len();
        let is_prose = row.cell(0).starts_with("# ");
        let (may_be_header, ends_search) = match self.detector.typed.len() {
            0 => (is_full && !is_prose, is_full && !is_prose),
            typed => (words > 0, is_full && 2 * values.len() > typed),
        };
        let distinct_cells = filled().collect::<HashSet<_>>().len();
        Some(Candidate { index, distinct_cells, is_comment: row.is_comment(), may_be_header, ends_search })
    }
}

/// Whether the first cells of some rows could be the row names that R writes, with no name above them.
fn starts_with_row_names(rows: &[Row]) -> bool {
    let mut seen = HashSet::new();
    let is_name = |cell: &str| cell.parse::<u64>().is_ok() || !is_typed(cell) && !is_missing(cell);
    !rows.is_empty() && rows.iter().all(|row| is_name(row.cell(0)) && seen.insert(row.cell(0)))
}
