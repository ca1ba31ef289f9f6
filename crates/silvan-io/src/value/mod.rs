//! What the text of one cell can mean. Which meaning holds is settled by its whole column.

mod ascii;
mod cell;
mod decimal;
mod number;
mod period;
mod spelling;
mod time;
mod unit;
mod word;

use silvan::data::Unit;

pub(crate) use cell::Cell;
pub use number::{Numeral, is_code, plain_number};
pub(crate) use number::{amount, is_in_unit, may_be_rounded};
pub use period::Frequency;
pub use spelling::spell;
pub use time::Moment;
pub(crate) use time::{ClockFace, DateForm};
pub(crate) use unit::unit_key;
pub use word::{boolean, folded, is_missing, is_missing_among_words, normalized, trimmed};

/// Whether a cell, judged alone, is a number, a boolean, a time or a duration. `None` stands for text.
pub(crate) fn unit_of(cell: &str) -> Option<Unit> {
    // A name such as "2019 sales" or "10K" reads like a number with a unit.
    let is_name = |numeral: &Numeral| numeral.has_word_unit() || numeral.has_multiplier() && numeral.unit().is_empty();
    if Numeral::parse(cell).is_some_and(|numeral| !is_name(&numeral)) {
        return Some(Unit::Number);
    }
    boolean(cell)
        .map(|_| Unit::Boolean)
        .or_else(|| Moment::parse(cell).map(|_| Unit::Time))
        .or_else(|| Unit::Duration.parse(cell).map(|_| Unit::Duration))
}

/// Whether a cell could be a number, a date or a boolean.
pub(crate) fn is_typed(cell: &str) -> bool {
    unit_of(cell).is_some()
}
