//! Writes a value the way that its column is written.

use silvan::data::{DateOrder, Kind, Mark, Notation, Schema, Unit};

use super::unit::is_currency;

/// A value of a schema's feature, or the level of this index, as a cell that reads back as it.
pub fn spell(schema: &Schema, feature: usize, value: f64) -> String {
    match &schema.features()[feature].kind {
        Kind::Categorical(levels) => levels[value as usize].clone(),
        &Kind::Numeric(unit) => in_notation(value, unit, schema.notations().feature(feature)),
    }
}

fn in_notation(value: f64, unit: Unit, notation: &Notation) -> String {
    let plain = unit.spell(value);
    match unit {
        Unit::Boolean => (value != 0.0).to_string(),
        Unit::Number => number(plain, notation),
        Unit::Time => reordered(&plain, notation.dates).unwrap_or(plain),
        _ => plain,
    }
}

fn number(plain: String, notation: &Notation) -> String {
    let unit = notation.unit.as_deref().unwrap_or_default();
    // Moving the point in the digits is exact, and multiplying by 100 is not.
    let digits = if unit == "%" { format!("{plain}e2").parse().map_or(plain, |n: f64| n.to_string()) } else { plain };
    let digits = if notation.mark == Some(Mark::Comma) { digits.replace('.', ",") } else { digits };
    match unit {
        "" | "%" => digits + unit,
        _ if is_currency(unit) => format!("{unit} {digits}"),
        _ => format!("{digits} {unit}"),
    }
}

/// An ISO date with its day or its month first, if the column has that order.
fn reordered(iso: &str, order: Option<DateOrder>) -> Option<String> {
    let (year, rest) = iso.split_once('-')?;
    let (month, rest) = rest.split_once('-')?;
    let (day, time) = rest.split_at_checked(2)?;
    let time = time.replace('T', " ");
    match order? {
        DateOrder::DayFirst => Some(format!("{day}/{month}/{year}{time}")),
        DateOrder::MonthFirst => Some(format!("{month}/{day}/{year}{time}")),
        DateOrder::YearFirst | DateOrder::NoYear => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{Cell, judge, read};

    #[test]
    fn a_spelled_value_reads_back_beside_the_cells_of_its_column() {
        let columns: [&[&str]; 9] = [
            &["1.234,5", "-0,07"],
            &["12.5%", "7%"],
            &["$1,200.50", "-$3.00"],
            &["1.200,00 €", "3,50 €"],
            &["R$ 12,5", "R$ 7,25"],
            &["12.5 kg", "3 kg"],
            &["31/01/2024", "02/03/2024"],
            &["01/31/2024 10:30", "02/03/2024 11:00"],
            &["2024-01-31", "2024-03-02"],
        ];
        let cell = |text| Cell { text, rows: 1, is_number: false };
        for column in columns {
            let cells: Vec<_> = column.iter().copied().map(cell).collect();
            let verdict = judge(&cells).unwrap();
            let unit = verdict.unit.unwrap();
            let values = read(&cells, unit, &verdict.notation).unwrap();
            let spelled: Vec<_> = values.iter().map(|&value| in_notation(value, unit, &verdict.notation)).collect();
            let both: Vec<_> =
                spelled.iter().map(|text| Cell { text, rows: 1, is_number: false }).chain(cells).collect();
            assert_eq!(read(&both, unit, &verdict.notation).unwrap(), [&values[..], &values].concat(), "{spelled:?}");
        }
    }
}
