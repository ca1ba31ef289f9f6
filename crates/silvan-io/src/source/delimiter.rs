//! Finds what separates the cells of a text, by trying each candidate on its first rows.

use super::block::{Block, Row, usual_length};
use super::split::{line_ends, split};
use crate::error::{Fault, Problem};
use crate::options::{Delimiter, ReadOptions};
use crate::value::{folded, is_missing, is_typed};

/// Ties go to the earlier one: commas and spaces are the likeliest to stand inside values.
const CANDIDATES: [Delimiter; 5] =
    [Delimiter::Byte(b'\t'), Delimiter::Byte(b';'), Delimiter::Byte(b'|'), Delimiter::Byte(b','), Delimiter::Spaces];
/// Any text has spaces, so they must explain it clearly better than a real delimiter does.
const SPACES_HANDICAP: f64 = 0.25;
/// The first row is likely a header, which has no decimal commas or dates with spaces to mislead.
const FIRST_ROW_BONUS: f64 = 0.2;
const ONE_COLUMN: Delimiter = Delimiter::Byte(b'\t');
const LINES_TRIED: usize = 2000;
const ROWS_TRIED: usize = 200;
const CELLS_TRIED: usize = 50;

pub(super) fn detect(head: &str, options: &ReadOptions) -> Delimiter {
    let first_line = folded(head.split(['\r', '\n']).next().unwrap_or_default().trim_matches('"'));
    if options.expected_features().iter().any(|feature| folded(&feature.name) == first_line) {
        return ONE_COLUMN;
    }
    let filled_lines =
        line_ends(head.as_bytes()).scan(0, |start, end| Some((end - std::mem::replace(start, end), end)));
    let cut = filled_lines.filter(|&(length, _)| length > "\r\n".len()).nth(LINES_TRIED);
    let head = &head[..cut.map_or(head.len(), |(_, end)| end)];
    let scored = CANDIDATES.into_iter().rev().filter_map(|delimiter| Some((delimiter, score(head, delimiter)?)));
    scored.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(ONE_COLUMN, |(delimiter, _)| delimiter)
}

/// The share of rows that have one length, plus the share of their text that is in typed or missing values.
fn score(head: &str, delimiter: Delimiter) -> Option<f64> {
    let mut block = Block::default();
    // The rows before a fault still count, so that the fault is later reported under the right delimiter.
    let is_whole = match split(head, delimiter, &mut block) {
        Err(Fault { problem: Problem::TooManyColumns, .. }) => return Some(0.0),
        result => result.is_ok(),
    };
    let mut rows: Vec<Row> = block.rows().filter(|row| !row.is_comment()).take(ROWS_TRIED).collect();
    if rows.len() < 2 {
        rows = block.rows().take(ROWS_TRIED).collect();
    }
    let length = usual_length(&rows);
    let regular: Vec<Row> = rows.iter().copied().filter(|row| row.len() == length).collect();
    let regular_share = regular.len() as f64 / (rows.len() + usize::from(!is_whole)) as f64;
    // A delimiter that is rare in the last rows too is just a character inside the values of a single column.
    if length < 2 || regular_share < 0.5 && rows.last()?.len() < 2 {
        return None;
    }
    let cells = regular.iter().flat_map(|row| row.cells().take(CELLS_TRIED));
    let size = |cell: &str| cell.len().max(1) as f64;
    let clean: f64 = cells.clone().filter(|cell| is_missing(cell) || is_typed(cell)).map(size).sum();
    let bonus = if rows[0].len() == length { FIRST_ROW_BONUS } else { 0.0 };
    let handicap = if delimiter == Delimiter::Spaces { SPACES_HANDICAP } else { 0.0 };
    Some(regular_share + clean / cells.map(size).sum::<f64>() + bonus - handicap)
}
