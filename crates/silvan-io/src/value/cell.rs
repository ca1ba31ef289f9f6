//! A cell of a file that may store its type.

use silvan::data::Unit;

use super::Numeral;
use crate::options::Mark;

/// A cell's text, and its unit if the file stores it as a number, a date or a duration.
///
/// The text of such a *typed* cell is as programs write it, whatever the file's other cells or the options say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cell<'a> {
    pub text: &'a str,
    pub unit: Option<Unit>,
}

impl<'a> Cell<'a> {
    pub fn text(text: &'a str) -> Self {
        Self { text, unit: None }
    }

    /// The value of a typed cell.
    pub fn stored(self) -> Option<f64> {
        // A date outside the calendar is spelled as its seconds.
        self.unit?.parse(self.text).or_else(|| self.text.parse().ok().filter(|value: &f64| value.is_finite()))
    }

    /// The number that the cell holds, or spells under this decimal mark.
    pub fn number(self, mark: Mark) -> Option<f64> {
        match self.unit {
            None => Numeral::parse(self.text)?.value(mark),
            Some(Unit::Number) => self.stored(),
            Some(_) => None,
        }
    }

    /// Whether the text shows how the file's author writes numbers. A stored fraction has a point in any country.
    pub fn shows_convention(self) -> bool {
        self.unit.is_none() || !self.text.contains('.')
    }
}
