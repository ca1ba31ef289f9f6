//! Recognises a row of totals at the end of a table.

use crate::builder::Builder;
use crate::conventions::Conventions;
use crate::layout::{Fit, RowJudge};
use crate::source::Row;
use crate::value::folded;

const LABELS: [&str; 18] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "totale",
    "totaal",
    "suma",
    "somme",
    "razem",
    "итого",
    "всего",
    "合计",
    "总计",
    "合計",
    "합계",
];
/// Rows that stand beside a row of totals, or in its place.
const MEANS: [&str; 3] = ["average", "avg", "mean"];
const STATISTICS: [&str; 6] = ["median", "min", "minimum", "max", "maximum", "count"];
const MOST_SUMMARY_ROWS: usize = 8;
/// A labelled total may be a sum of values that were rounded for the file.
const LABELLED_TOLERANCE: f64 = 1e-3;
const BARE_TOLERANCE: f64 = 1e-9;
/// With fewer terms, a sum is too easily matched by chance.
const LEAST_TERMS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LastRow {
    Data,
    Totals,
    /// Labelled like totals, but without an empty cell or a matching sum. It is kept.
    Doubtful,
}

/// How many of the last rows could sum up the others: those that are labelled so, or else the very last.
pub(super) fn summary_length(rows: &[Row]) -> usize {
    let is_labelled = |row: &&Row| [&LABELS[..], &MEANS, &STATISTICS].iter().any(|words| label(**row, words).is_some());
    rows.iter().rev().take(MOST_SUMMARY_ROWS).take_while(is_labelled).count().max(1).min(rows.len())
}

/// Whether a row that looks like totals can also be read as data, since it has no word among the numbers of `columns`.
pub(super) fn may_be_data(row: Row, columns: &[(usize, &Builder)], judge: &mut RowJudge) -> bool {
    judge.fit(row) == Fit::Whole && !columns.iter().any(|&(position, _)| judge.is_stray(position, row.cell(position)))
}

/// The position and text of a row's first value, if that is one of some words, as in `Total:` or `Total (40)`.
fn label<'a>(row: Row<'a>, words: &[&str]) -> Option<(usize, &'a str)> {
    let first = row.cells().enumerate().find(|(_, cell)| !cell.is_empty());
    first.filter(|(_, cell)| folded(cell).split([':', '(']).next().is_some_and(|word| words.contains(&word.trim_end())))
}

/// `columns` pairs each position in the row with all the cells above it, of which there are `rows`.
pub(super) fn judge_last_row(
    row: Row,
    columns: &[(usize, &Builder)],
    rows: usize,
    conventions: &Conventions,
) -> LastRow {
    let mean_label = label(row, &MEANS);
    let label = label(row, &LABELS).or(mean_label);
    let above_label =
        label.and_then(|(at, _)| columns.iter().find(|(position, _)| *position == at)).map(|column| column.1);
    let label = label.filter(|(_, cell)| !above_label.is_some_and(|above| above.holds(cell)));

    let mark = conventions.likely_mark();
    let mut numbers = columns.iter().filter_map(|&(position, above)| Some((row.typed(position).number(mark)?, above)));
    let adds_up = |total: f64, above: &Builder, tolerance: f64| {
        let (sum, terms) = above.sum(mark);
        ((total - sum).abs() <= tolerance * total.abs()).then_some(if total == 0.0 { 0 } else { terms })
    };
    let has_blanks = columns.iter().any(|&(position, _)| row.cell(position).is_empty());

    if label.is_some() && mean_label.is_some() {
        let mut means = numbers.map(|(mean, above)| adds_up(mean * rows as f64, above, LABELLED_TOLERANCE));
        return if means.any(|terms| terms >= Some(LEAST_TERMS)) { LastRow::Totals } else { LastRow::Data };
    } else if label.is_some() {
        let heads_numbers = above_label.is_some_and(|above| above.sum(mark).1 > 0);
        let has_sum = numbers.any(|(total, above)| adds_up(total, above, LABELLED_TOLERANCE) > Some(1));
        return if has_sum || heads_numbers || has_blanks { LastRow::Totals } else { LastRow::Doubtful };
    }
    let terms: Option<Vec<usize>> = numbers.map(|(total, above)| adds_up(total, above, BARE_TOLERANCE)).collect();
    let sums: Vec<usize> = terms.into_iter().flatten().filter(|&terms| terms >= LEAST_TERMS).collect();
    if sums.len() >= 2 || has_blanks && sums.iter().any(|&terms| terms >= 2 * LEAST_TERMS) {
        LastRow::Totals
    } else {
        LastRow::Data
    }
}
