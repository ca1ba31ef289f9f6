//! Reads the time until an event, which is written in numbers or in durations.

use silvan::data::Unit;

use super::parsed::Cells;
use super::{AtRow, Finished};
use crate::error::Problem;

impl Cells<'_> {
    /// The column as numbers, unless more of its rows are durations.
    pub(super) fn require_elapsed(&mut self, was_trained_on_numbers: bool) -> Result<Finished, AtRow<Problem>> {
        let rows_of = |unit| {
            let values = self.parse(unit).values;
            self.present().filter(|&code| !values[code].is_nan()).map(|code| self.counts[code]).sum::<usize>()
        };
        let [numbers, durations] = [Unit::Number, Unit::Duration].map(rows_of);
        let first = self.present().next();
        match first {
            _ if durations > numbers && was_trained_on_numbers => {
                Err(AtRow { row: None, what: Problem::DurationsForNumbers })
            }
            _ if durations > numbers => self.require(Unit::Duration),
            Some(_) if numbers == 0 && rows_of(Unit::Time) > 0 => {
                Err(AtRow { row: None, what: Problem::DatesForSurvival })
            }
            Some(code) if numbers == 0 => Err(self.about(code, Problem::TextForSurvival)),
            _ => self.require(Unit::Number),
        }
    }
}
