//! Where a table lies among a file's rows, and what its columns are called.

mod header;
mod names;
mod start;

pub(crate) use self::names::{Names, position_of_name};
use crate::error::{Fault, Place, Problem};
use crate::options::ReadOptions;
use crate::source::{Head, Row, usual_length};
use crate::value::is_typed;

#[derive(Debug)]
pub(crate) struct Layout {
    /// Rows above this line are titles and the header.
    pub first_line: u64,
    /// Where each column's cell stands in a row.
    pub positions: Vec<usize>,
    /// The header's cells, to recognise its repeats in concatenated files.
    header: Option<Vec<String>>,
    /// The positions in a row that have neither a name nor values, and so are no columns.
    margins: Vec<usize>,
    shape: Shape,
}

/// The lengths that a row of the table may have.
#[derive(Clone, Copy, Debug)]
struct Shape {
    width: usize,
    /// The length with any separators that trail each row.
    usual_length: usize,
    omits_empty_cells: bool,
}

impl Shape {
    fn of(rows: &[Row], omits_empty_cells: bool) -> Self {
        let plain: Vec<Row> = rows.iter().copied().filter(|row| !row.is_comment()).collect();
        let counted = if plain.len() < rows.len().min(2) || plain.is_empty() { rows } else { &plain };
        let usual_length = if omits_empty_cells { usize::MAX } else { usual_length(counted) };
        let widths = rows.iter().filter(|row| row.len() <= usual_length).map(|row| row.used_len());
        Self { width: widths.max().unwrap_or(1), usual_length, omits_empty_cells }
    }

    fn fits(self, row: Row) -> bool {
        row.len() == self.width || (self.omits_empty_cells || row.len() > self.width) && row.used_len() <= self.width
    }
}

impl Layout {
    pub fn detect(
        head: &Head,
        options: &ReadOptions,
        place: &Place,
        notes: &mut Vec<String>,
    ) -> Result<(Self, Names), Fault> {
        let rows: Vec<Row> = head.block.rows().collect();
        if rows.is_empty() {
            return Err(Problem::NoRows.into());
        }
        let mut shape = Shape::of(&rows, head.delimiter.is_none());
        let start = start::find(&rows, shape, head, options)?;
        // Where a model needs more columns, separators at the end of each row stand before missing values.
        let features = options.expected_features().len();
        if start.header.is_none() && !shape.omits_empty_cells && features <= shape.usual_length {
            shape.width = shape.width.max(features);
        }
        if start.titles > 0 {
            notes
                .push(place.at(Some(rows[start.titles].line)).note("the table starts here; what is above is left out"));
        }
        let body = &rows[start.titles + usize::from(start.header.is_some())..];
        let first_line = body.first().ok_or(Problem::NoRows)?.line;

        let has_values = |position| body.iter().any(|row| !row.cell(position).is_empty());
        let is_column = |&position: &usize| match &start.header {
            Some(header) => !header[position].is_empty() || has_values(position),
            None => !shape.omits_empty_cells || has_values(position),
        };
        let (positions, margins): (Vec<usize>, Vec<usize>) = (0..shape.width).partition(is_column);
        let names = match &start.header {
            Some(header) => {
                // A first column without a name labels the rows, unless it holds decimal numbers.
                let is_label = |cell: &str| !is_typed(cell) || !cell.contains(['.', ',']);
                let starts_with_labels = body.iter().all(|row| is_label(row.cell(positions[0])));
                Names::from_header(positions.iter().map(|&position| header[position].as_str()), starts_with_labels)
            }
            None => Names::by_position(positions.len()),
        };
        let header = start.header.map(|_| rows[start.titles].cells().map(str::to_owned).collect());
        Ok((Self { first_line, positions, header, margins, shape }, names))
    }

    /// Refuses a row whose cells could have slipped into other columns.
    #[inline]
    pub fn check(&self, row: Row) -> Result<(), Fault> {
        let Shape { width, usual_length, omits_empty_cells } = self.shape;
        let outside =
            self.margins.iter().copied().chain(width..row.len()).find(|&position| !row.cell(position).is_empty());
        let problem = match outside {
            None if omits_empty_cells || row.len() >= width => return Ok(()),
            Some(position) if row.len() <= usual_length => {
                Problem::OutsideTable { value: row.cell(position).to_owned(), position: position + 1 }
            }
            _ => Problem::RowLength { found: row.len(), expected: usual_length },
        };
        Err(problem.at(row.line))
    }

    /// Whether a row is a comment among the data.
    #[inline]
    pub fn is_comment(&self, row: Row) -> bool {
        row.cell(0).starts_with("# ") && !self.shape.fits(row)
    }

    #[inline]
    pub fn is_header(&self, row: Row) -> bool {
        self.header.as_ref().is_some_and(|header| row.cells().eq(header))
    }
}
