//! Where a table lies among a file's rows, and what its columns are called.

mod header;
mod judge;
mod names;
mod profile;
mod start;

pub(crate) use self::judge::{Aside, Fit, RowJudge};
pub(crate) use self::names::{Names, position_of_name};
use crate::error::{Fault, Place, Problem};
use crate::options::{Delimiter, ReadOptions};
use crate::source::{Block, Head, Row, table_length};
use crate::value::is_typed;

/// The rows in which a number or date is looked for.
const ROWS_SEARCHED: usize = 20;

#[derive(Debug)]
pub(crate) struct Layout {
    /// Lines above this one are titles and the header.
    pub first_line: u64,
    /// Where each column's cell stands in a row.
    pub positions: Vec<usize>,
    /// The line of the header.
    pub header_line: Option<u64>,
    /// Whether a blank line is a row of missing values, as it is in a sheet, or in a file of one column.
    pub has_blank_rows: bool,
    /// The titles, the header and any units, to recognise their repeats in joined files and on later pages.
    heading: Block,
    /// The positions in a row that have neither a name nor values, and so are no columns.
    margins: Vec<usize>,
    shape: Shape,
    has_typed_columns: bool,
    delimiter: Option<Delimiter>,
    declared_missing: Vec<String>,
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
    fn of(rows: &[Row], usual_length: usize, omits_empty_cells: bool) -> Self {
        let widths = rows.iter().filter(|row| row.len() <= usual_length).map(|row| row.used_len());
        Self { width: widths.max().unwrap_or(1), usual_length, omits_empty_cells }
    }

    #[inline]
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
        let is_sheet = head.delimiter.is_none();
        let length = if is_sheet { usize::MAX } else { table_length(&head.block.uncommented_rows()) };
        let (start, mut shape) = start::find(&rows, Shape::of(&rows, length, is_sheet), head, options)?;
        // Where a model needs more columns, separators at the end of each row stand before missing values.
        let features = options.expected_features().len();
        if start.header.is_none() && !shape.omits_empty_cells && features <= shape.usual_length {
            shape.width = shape.width.max(features);
        }
        if start.titles > 0 {
            notes
                .push(place.at(Some(rows[start.titles].line)).note("the table starts here; what is above is left out"));
        }
        if start.has_units {
            let units = place.at(Some(rows[start.titles + 1].line));
            notes.push(units.note("holds units or a second header rather than values, so it is left out"));
        }
        let (heading, body) =
            rows.split_at(start.titles + usize::from(start.header.is_some()) + usize::from(start.has_units));
        let first_row = body.first().ok_or(Problem::NoRows)?;
        let first_line = match heading.last() {
            Some(last) if start.header.is_some() => last.last_line + 1,
            None if !is_sheet && shape.width > 1 => options.skip.unwrap_or(0) + 1,
            _ => first_row.line,
        };
        let is_double_spaced = rows.len() > 2 && rows.windows(2).all(|pair| pair[1].line > pair[0].last_line + 1);

        let has_values = |position| body.iter().any(|row| !row.cell(position).is_empty());
        // A note to the side of the table makes no column.
        let has_company =
            |position| body.iter().any(|row| !row.cell(position).is_empty() && row.only_filled().is_none());
        let is_column = |&position: &usize| match &start.header {
            Some(header) => !header[position].is_empty() || has_company(position),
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
        let layout = Self {
            first_line,
            positions,
            header_line: start.header.map(|_| rows[start.titles].line),
            has_blank_rows: is_sheet || shape.width == 1 && !is_double_spaced,
            heading: heading.iter().copied().collect(),
            margins,
            shape,
            has_typed_columns: body.iter().take(ROWS_SEARCHED).any(|row| row.cells().any(is_typed)),
            delimiter: head.delimiter,
            declared_missing: options.missing.clone(),
        };
        Ok((layout, names))
    }

    /// Whether a row fits, by a test that nearly all rows pass and that reads none of their cells.
    #[inline]
    pub fn is_plainly_whole(&self, row: &Row) -> bool {
        row.len() == self.shape.width && self.margins.is_empty()
    }

    /// The number of cells that a row should have.
    pub fn row_length(&self) -> usize {
        self.shape.usual_length
    }

    /// Whether it can be told which cells a short row lacks. Between spaces, any of them could be the empty one.
    pub fn may_be_padded(&self) -> bool {
        self.header_line.is_some() && self.delimiter != Some(Delimiter::Spaces)
    }
}
