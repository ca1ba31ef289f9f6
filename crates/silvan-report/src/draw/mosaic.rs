//! The squares of a [`Shape::Mosaic`](super::Shape::Mosaic), joined into runs so that a file stays small.

use std::collections::BTreeMap;

use super::Colour;

/// Neighbouring squares of one colour within a row.
pub(super) struct Run {
    pub row: usize,
    pub column: usize,
    pub length: usize,
}

pub(super) fn runs_by_colour(colours: &[Colour], columns: usize) -> BTreeMap<Colour, Vec<Run>> {
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    for (row, squares) in colours.chunks(columns).enumerate() {
        let mut column = 0;
        for run in squares.chunk_by(Colour::eq) {
            runs.entry(run[0]).or_default().push(Run { row, column, length: run.len() });
            column += run.len();
        }
    }
    runs
}
