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
/// A first name that says that the column of row numbers has not lost its own.
const NAMES_OF_IDS: [&str; 3] = ["id", "idx", "index"];
const LEAST_UNITS: usize = 2;
const LEAST_ROWS_BELOW_UNITS: usize = 3;

pub(super) struct Start {
    /// The number of rows above the table.
    pub titles: usize,
    /// A name, perhaps empty, for each position in a row.
    pub header: Option<Vec<String>>,
    /// Whether the row below the header holds units or more names.
    pub has_units: bool,
}

/// The start, and the shape that goes with it. `rows` is not empty.
pub(super) fn find(rows: &[Row], shape: Shape, head: &Head, options: &ReadOptions) -> Result<(Start, Shape), Fault> {
    match find_with(rows, shape, head, options) {
        // The last columns may be filled only far below. Whether they are is known once all rows have been read.
        Err(Fault { problem: Problem::LongHeader { names, .. }, .. }) if head.delimiter != Some(Delimiter::Spaces) => {
            let wider = Shape { width: names, usual_length: names, omits_empty_cells: false };
            Ok((find_with(rows, Shape { omits_empty_cells: true, ..wider }, head, options)?, wider))
        }
        start => Ok((start?, shape)),
    }
}

fn find_with(rows: &[Row], shape: Shape, head: &Head, options: &ReadOptions) -> Result<Start, Fault> {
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
    let Some(names) = search.as_names(index) else { return search.below_misfit(index) };
    let verdict = options.header.or(expected.map(|_| true)).or_else(|| search.detector.is_header(index, &names));
    // A header of the wrong length must not pass for a title, nor must a broken first row.
    let misfit = rows[..first].iter().rposition(|above| !above.is_comment() && above.only_filled().is_none());
    let misfit = misfit.filter(|&above| above + 1 == first);
    match (verdict, misfit) {
        (Some(true), Some(above))
            if options.header.is_some() && search.detector.is_header(index, &names) == Some(false) =>
        {
            search.below_misfit(above)
        }
        (Some(true), _) => Ok(Start {
            titles: index,
            header: Some(names.into_iter().map(str::to_owned).collect()),
            has_units: search.has_units_below(index),
        }),
        (_, Some(above)) => search.below_misfit(above),
        (Some(false), None) => Ok(Start { titles: first, header: None, has_units: false }),
        (None, None) => Err(Problem::AmbiguousHeader.at(rows[index].line)),
    }
}

/// A row with which the table could start.
#[derive(Clone, Copy)]
struct Candidate {
    index: usize,
    distinct_cells: usize,
    is_comment: bool,
    may_be_header: bool,
    /// Whether it has a word for every column, except perhaps for the row numbers.
    names_all: bool,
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

    /// Whether a header that is one name short stands above the names of the rows, as R and pandas may write them.
    fn has_row_names_below(&self, index: usize) -> bool {
        let header = self.rows[index];
        let below = &self.rows[index + 1..];
        if self.options.header == Some(true) {
            return self.is_names(header) && !below.first().is_some_and(|&row| self.is_names(row) && row.is_words());
        }
        let is_numbered_from = |first: u64| below.iter().zip(first..).all(|(row, at)| row.cell(0).parse() == Ok(at));
        // Between commas, an extra cell is likelier to come from a comma in a value, unless a program shows its hand.
        let is_from_pandas = is_numbered_from(0) && !NAMES_OF_IDS.contains(&folded(header.cell(0)).as_str());
        let is_from_r = self.head.starts_with_quote || is_numbered_from(1) && !may_have_decimal_commas(below);
        (self.head.delimiter != Some(Delimiter::Byte(b',')) || is_from_pandas || is_from_r)
            && self.is_names(header)
            && starts_with_row_names(below)
    }

    /// Whether a row of the wrong length holds names, and is no damaged row of data.
    fn is_names(&self, row: Row<'a>) -> bool {
        let has_word_above_values = || {
            let cells: Vec<&str> = (0..self.shape.width).map(|position| row.cell(position)).collect();
            !is_typed(row.cell(0)) && self.detector.above_typed_columns(&cells).0 > 0
        };
        row.is_words() || row.only_filled().is_none() && has_word_above_values()
    }

    /// Settles a row of the wrong length that stands right above the data, with no header between them.
    fn below_misfit(&self, index: usize) -> Result<Start, Fault> {
        let row = self.rows[index];
        if !self.options.header.unwrap_or_else(|| self.is_names(row)) {
            // It is data, and will be named with any other rows of the wrong length.
            let is_data = |&&row: &&Row<'a>| !row.is_comment() && row.only_filled().is_none() && !self.is_names(row);
            let titles = index - self.rows[..index].iter().rev().take_while(is_data).count();
            return Ok(Start { titles, header: None, has_units: false });
        }
        let names = row.used_len();
        let cells = self.shape.width;
        let has_commas = self.head.delimiter == Some(Delimiter::Byte(b','));
        let problem = if names > cells {
            Problem::LongHeader { names, cells, line: row.last_line }
        } else if has_commas && row.is_words() && may_have_decimal_commas(&self.rows[index + 1..]) {
            Problem::DecimalCommas { names, cells }
        } else if names + 1 == cells && row.is_words() && self.options.header.is_none() {
            Problem::UnnamedColumn { names }
        } else {
            Problem::ShortHeader { names, cells, line: row.last_line }
        };
        Err(problem.at(row.line))
    }

    /// Whether the row below a header has words above all numbers and dates, and none of its cells occurs again.
    fn has_units_below(&self, header: usize) -> bool {
        let [header, units, below @ ..] = &self.rows[header..] else { return false };
        let is_copy = |row: &Row| row.cells().eq(header.cells());
        let below = below.split(is_copy).next().unwrap_or_default();
        let cells: Vec<&str> = (0..self.shape.width).map(|position| units.cell(position)).collect();
        let (words, values) = self.detector.above_typed_columns(&cells);
        let recurs =
            |(position, &cell): (usize, &&str)| !is_missing(cell) && below.iter().any(|row| row.cell(position) == cell);
        let is_alone = words == 1 && cells.len() > 2 && cells.iter().filter(|cell| !is_missing(cell)).count() == 1;
        (words >= LEAST_UNITS || is_alone)
            && values.is_empty()
            && below.len() >= LEAST_ROWS_BELOW_UNITS
            && self.shape.fits(*units)
            && !is_copy(units)
            && !cells.iter().enumerate().any(recurs)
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
        let mut candidates: Vec<Candidate> = Vec::new();
        for mut candidate in (0..searched).filter_map(|index| self.as_candidate(index)) {
            // Right below a full header, a row of values with a word among them is data.
            candidate.may_be_header &=
                !(candidate.ends_search && candidates.last().is_some_and(|above| above.names_all));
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
        let names_all = may_be_header && values.is_empty() && !row.is_comment() && !names[1..].contains(&"");
        Some(Candidate { index, distinct_cells, is_comment: row.is_comment(), may_be_header, names_all, ends_search })
    }
}

/// Whether the rows have two whole numbers side by side, and no decimal point, as `1,5` gives when it is cut in two.
fn may_have_decimal_commas(rows: &[Row]) -> bool {
    let is_whole = |cell: &str| cell.parse::<i64>().is_ok();
    let has_pair = |row: &Row| (1..row.len()).any(|at| is_whole(row.cell(at - 1)) && is_whole(row.cell(at)));
    let has_point = |row: &Row| row.cells().any(|cell| cell.contains('.') && cell.parse::<f64>().is_ok());
    rows.iter().all(has_pair) && !rows.iter().any(has_point)
}

/// Whether the first cells of some rows could be the row names that R writes, with no name above them.
fn starts_with_row_names(rows: &[Row]) -> bool {
    let mut seen = HashSet::new();
    let is_name = |cell: &str| cell.parse::<u64>().is_ok() || !is_typed(cell) && !is_missing(cell);
    !rows.is_empty() && rows.iter().all(|row| is_name(row.cell(0)) && seen.insert(row.cell(0)))
}
