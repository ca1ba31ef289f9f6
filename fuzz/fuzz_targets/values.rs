//! No cell makes a value parser panic or give infinity, and the quick parser of numbers agrees with the full one.
//! In a column of the input's lines, each cell alone is read as it was among the others, given the column's notation.

#![no_main]

use silvan_io::text::{self, Cell};
use silvan_io::value::{Moment, Numeral, boolean, folded, is_missing, normalized, plain_number, trimmed};
use silvan_io::{DateOrder, Mark};

libfuzzer_sys::fuzz_target!(|column: &str| {
    let cells: Vec<Cell> = column.lines().map(|text| Cell { text, rows: 1, is_number: false }).collect();
    cells.iter().for_each(|cell| check_cell(trimmed(cell.text)));
    check_column(&cells);
});

fn check_column(cells: &[Cell]) {
    let verdict = text::judge(cells).unwrap();
    let Some(unit) = verdict.unit else { return };
    let together = text::read(cells, unit, &verdict.notation).unwrap();
    for (&cell, value) in cells.iter().zip(together) {
        let alone = text::read(&[cell], unit, &verdict.notation).unwrap()[0];
        assert!(alone == value || alone.is_nan() && value.is_nan());
    }
}

fn check_cell(cell: &str) {
    let numeral = Numeral::parse(cell);
    for mark in [Mark::Point, Mark::Comma] {
        let value = numeral.as_ref().and_then(|numeral| numeral.value(mark));
        assert!(value.is_none_or(f64::is_finite));
        if let Some(plain) = plain_number(cell, Some(mark)).or_else(|| plain_number(cell, None)) {
            assert_eq!(value.map(f64::to_bits), Some(plain.to_bits()));
        }
    }
    let moment = Moment::parse(cell);
    for order in [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst, DateOrder::NoYear] {
        assert!(moment.and_then(|moment| moment.seconds(order)).is_none_or(f64::is_finite));
    }
    // Only its column tells the month `10.2019` from a number.
    let is_number = numeral.is_some_and(|numeral| numeral.is_bare()) && !(cell.len() == 7 && moment.is_some());
    let meanings = [is_number, moment.is_some(), boolean(cell).is_some(), is_missing(cell)];
    assert!(meanings.iter().filter(|&&holds| holds).count() <= 1);
    assert_eq!(normalized(&normalized(cell)), normalized(cell));
    assert_eq!(folded(cell).is_empty(), cell.is_empty());
}
