//! What is unusual about a table's rows, sorted into what deserves a warning and what only a note.

use silvan::explain::Shift;
use silvan::{Model, Result, Run, Table};

use crate::wording::{drift, warnings};

pub struct Doubts {
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
    /// Those of all important features.
    pub shifts: Vec<Shift>,
}

impl Doubts {
    pub fn of(model: &Model, table: &Table, run: Run) -> Result<Self> {
        let shifts = model.shifts(table, run)?;
        let drifts = shifts.iter().filter(|shift| shift.is_drift).map(|shift| drift::sentence(model, shift));
        let mut doubts = Self { warnings: drifts.collect(), notes: Vec::new(), shifts };
        for found in model.out_of_range(table, run)? {
            // Every later table has later dates and ids.
            let matters = found.are_many && !found.advances;
            let lines = if matters { &mut doubts.warnings } else { &mut doubts.notes };
            lines.extend(warnings::beyond_range(model, &found));
        }
        Ok(doubts)
    }

    /// The features that have drifted, the most important first.
    pub fn drifted(&self) -> Vec<usize> {
        let mut features: Vec<usize> =
            self.shifts.iter().filter(|shift| shift.is_drift).map(|shift| shift.feature).collect();
        features.dedup();
        features
    }
}
