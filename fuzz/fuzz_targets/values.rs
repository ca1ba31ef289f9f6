//! No cell makes a value parser panic or give infinity, and the quick parser of numbers agrees with the full one.

#![no_main]

use silvan_io::value::{Moment, Numeral, boolean, folded, is_missing, normalized, plain_number, trimmed};
use silvan_io::{DateOrder, Mark};

libfuzzer_sys::fuzz_target!(|cell: &str| {
    let cell = trimmed(cell);
    let numeral = Numeral::parse(cell);
    for mark in [Mark::Point, Mark::Comma] {
        let value = numeral.as_ref().and_then(|numeral| numeral.value(mark));
        assert!(value.is_none_or(f64::is_finite));
        if let Some(plain) = plain_number(cell, Some(mark)).or_else(|| plain_number(cell, None)) {
            assert_eq!(value.map(f64::to_bits), Some(plain.to_bits()));
        }
    }
    let moment = Moment::parse(cell);
    for order in [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst] {
        assert!(moment.and_then(|moment| moment.seconds(order)).is_none_or(f64::is_finite));
    }
    let is_number = numeral.is_some_and(|numeral| numeral.unit().is_empty());
    let meanings = [is_number, moment.is_some(), boolean(cell).is_some(), is_missing(cell)];
    assert!(meanings.iter().filter(|&&holds| holds).count() <= 1);
    assert_eq!(normalized(&normalized(cell)), normalized(cell));
    assert_eq!(folded(cell).is_empty(), cell.is_empty());
});
