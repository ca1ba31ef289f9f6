//! A column's values, as the plots need them and as a reader should see them.

use silvan::Column;
use silvan::data::{NO_LEVEL, Unit};

use crate::spelling::{rounded, spell_threshold};

/// Each row's value or the code of its level, with NaN for a missing value.
pub fn values(column: &Column) -> Vec<f64> {
    match column {
        Column::Numeric { values, .. } => values.iter().collect(),
        Column::Categorical { codes, .. } => {
            codes.iter().map(|&code| if code == NO_LEVEL { f64::NAN } else { code.into() }).collect()
        }
    }
}

pub fn spell(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Boolean => (value != 0.0).to_string(),
        Unit::Time => spell_threshold(value, unit).trim_end_matches(" 00:00:00").into(),
        _ => rounded(value, 6),
    }
}
