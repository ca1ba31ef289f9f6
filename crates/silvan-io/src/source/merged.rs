//! The cells of a sheet that are merged down a column. The file stores their value once, in the top left cell.

use std::collections::{BTreeMap, HashMap};

use calamine::Dimensions;
use silvan::data::Unit;

use crate::value::Cell;

/// Follows a sheet from top to bottom. Lines count from 1, and positions from 0.
pub(super) struct Merged {
    /// The last line of each region of several rows, by its first line and position.
    last_lines: HashMap<(u64, usize), u64>,
    /// The regions that reach the current line, by position.
    open: BTreeMap<usize, Region>,
}

struct Region {
    first_line: u64,
    last_line: u64,
    text: String,
    unit: Option<Unit>,
}

impl Merged {
    pub fn new(regions: Vec<Dimensions>) -> Self {
        let tall = regions.into_iter().filter(|region| region.end.0 > region.start.0);
        let line = |row: u32| u64::from(row) + 1;
        let last_lines = tall.map(|Dimensions { start, end }| ((line(start.0), start.1 as usize), line(end.0)));
        Self { last_lines: last_lines.collect(), open: BTreeMap::new() }
    }

    /// Forgets the regions that end above a line.
    pub fn advance(&mut self, line: u64) {
        self.open.retain(|_, region| region.last_line >= line);
    }

    /// Keeps a cell if a region starts with it.
    pub fn remember(&mut self, line: u64, position: usize, Cell { text, unit }: Cell) {
        if let Some(&last_line) = self.last_lines.get(&(line, position)) {
            self.open.insert(position, Region { first_line: line, last_line, text: text.to_owned(), unit });
        }
    }

    /// The cell above that holds for this one.
    pub fn covering(&self, line: u64, position: usize) -> Option<Cell<'_>> {
        let region = self.open.get(&position).filter(|region| region.first_line < line && line <= region.last_line)?;
        Some(Cell { text: &region.text, unit: region.unit })
    }

    /// The length that the current row needs to hold all its merged cells.
    pub fn width(&self) -> usize {
        self.open.last_key_value().map_or(0, |(position, _)| position + 1)
    }
}
