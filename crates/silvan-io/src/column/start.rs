//! Chooses how a column's cells are collected, from its first ones.

use silvan::data::Unit;

use super::{Reading, are_class_numbers};
use crate::builder::{Amounts, Builder};
use crate::conventions::Conventions;
use crate::value::{Cell, Moment, plain_number};

/// Starts a column as values, unless its spellings are needed or its first cells show that they will be.
///
/// `sample` has no missing values. `stored` is the unit of the whole column, where the file declares one.
pub(crate) fn start<'a>(
    reading: Reading,
    stored: Option<Unit>,
    sample: impl Iterator<Item = Cell<'a>> + Clone,
    conventions: &Conventions,
) -> Builder {
    let remembered = reading.remembered();
    // Without a mark, a cell that has a point sends the column to the rules for spellings, which consult the model.
    let is_open = reading.is_for_model() && conventions.may_yield_to(remembered.mark);
    let mark = conventions.plain_mark().filter(|_| !is_open);
    let texts = sample.clone().filter(|cell| cell.unit.is_none()).map(|cell| cell.text);
    let unit = stored.or_else(|| sample.clone().find_map(|cell| cell.unit)).unwrap_or(Unit::Number);
    let needs_spellings = match reading {
        // Months such as `01.2024` pass for numbers.
        Reading::Inferred => texts.clone().next().is_some() && texts.clone().all(|cell| Moment::parse(cell).is_some()),
        Reading::Target if stored.is_some() => unit != Unit::Number,
        Reading::Target => {
            let number = |cell: Cell| cell.stored().or_else(|| plain_number(cell.text, mark));
            unit != Unit::Number || are_class_numbers(sample.filter_map(number))
        }
        _ => reading.unit() != Some(unit),
    };
    if needs_spellings {
        Builder::spellings()
    } else if texts.clone().all(|cell| unit == Unit::Number && plain_number(cell, mark).is_some()) {
        Builder::typed(unit, mark)
    } else {
        // A target's spellings may be its labels or durations, and whatever differs from training is named by those rules too.
        let is_settled = |amounts: &Amounts| match reading {
            Reading::Target | Reading::Elapsed(_) => false,
            _ => !reading.is_for_model() || !is_open && amounts.notation(conventions).unit == remembered.unit,
        };
        let amounts = Amounts::like(texts, conventions).filter(is_settled);
        amounts.map_or_else(Builder::spellings, Builder::Amounts)
    }
}
