//! Gives a file's columns their roles, and hands them to the engine without a copy.

mod events;
mod examples;
mod frame;
mod matching;
mod survival;
mod target;
mod unlabelled;

use std::collections::HashMap;

use silvan::{Column, Dataset, Table};

pub use self::frame::{Frame, FrameColumn, SparseColumns};
pub use self::survival::survival_time;
use crate::collect::Lines;
use crate::column::Task;
use crate::file::TableFile;

/// Which columns are what. Each is a name in any letter case, or a number from 1.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// The column to predict; otherwise the last one without another role.
    pub target: Option<String>,
    /// The task; otherwise a target of text or of a few whole numbers is classified.
    pub task: Option<Task>,
    /// The column that says which rows had their event. It makes the target a survival time.
    pub event: Option<String>,
    /// The values of that column that mean the event; otherwise 1, `true`, `yes`, `dead` and the like.
    pub event_values: Vec<String>,
    /// The column of weights.
    pub weight: Option<String>,
    /// The column that says which rows belong together. It is no feature.
    pub group: Option<String>,
    /// The column of dates or numbers that says which rows are the latest. It stays a feature.
    pub time: Option<String>,
    /// Columns that are no features.
    pub ignore: Vec<String>,
    /// Features that are categories, whatever their cells look like.
    pub categorical: Vec<String>,
}

/// The rows of a file that have a right answer.
#[derive(Debug)]
pub struct Examples {
    /// The features, target and weights.
    pub dataset: Dataset<'static>,
    /// Where each row stood.
    pub lines: Lines,
    /// The columns to be shown beside them.
    pub kept: Vec<Kept>,
    /// The number of rows that were left out for lack of a target.
    pub skipped: usize,
    /// What the user should know about how the file was read.
    pub notes: Vec<String>,
}

/// The rows of a file, as a model is to be asked about them.
#[derive(Debug)]
pub struct Queries {
    /// The model's features, in its order.
    pub table: Table<'static>,
    /// The columns to be copied.
    pub kept: Vec<Kept>,
    /// Where each row stood.
    pub lines: Lines,
    /// What the user should know about how the file was read.
    pub notes: Vec<String>,
}

/// A column whose cells are just as the file has them.
#[derive(Debug)]
pub struct Kept {
    /// The column's name.
    pub name: String,
    /// Its index among the features, if it is one.
    pub feature: Option<usize>,
    cells: Column<'static>,
}

impl Kept {
    /// The cells, as a column of text.
    pub fn column(&self) -> Column<'_> {
        self.cells.borrowed()
    }

    /// The cell of a row. It is empty past the last row.
    pub fn cell(&self, row: usize) -> &str {
        let Column::Categorical { codes, levels } = &self.cells else { return "" };
        codes.get(row).map_or("", |&code| &levels[code as usize])
    }
}

impl TableFile {
    /// Describes the `cells` that were read verbatim from these columns, beside the columns of the `features`.
    fn kept(&self, columns: &[usize], cells: Vec<Column<'static>>, features: &[usize]) -> Vec<Kept> {
        let features: HashMap<usize, usize> = features.iter().copied().zip(0..).collect();
        let kept = |(column, cells): (&usize, _)| Kept {
            name: self.names()[*column].clone(),
            feature: features.get(column).copied(),
            cells,
        };
        columns.iter().zip(cells).map(kept).collect()
    }

    fn note_on_index(&self, column: usize) -> String {
        self.place_of(column).note("is an index that labels the rows, so it is not used as a feature")
    }
}
