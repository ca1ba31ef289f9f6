//! How a column's values have moved since training, in words.

use silvan::Model;
use silvan::data::{Feature, Kind, Unit};
use silvan::explain::{Portion, Shift};
use silvan_io::quoted;

use crate::spelling::{exact_percent, in_prose, readable, spell_threshold};

const MOST_LEVELS: usize = 3;

/// One line, such as `column "age" has drifted: 80% of its values are above 41, against 50% in training`.
pub fn sentence(model: &Model, shift: &Shift) -> String {
    let feature = &model.schema().features()[shift.feature];
    let [share, trained] = [shift.share, shift.trained_share].map(exact_percent);
    let values = portion(feature, &shift.portion);
    format!(
        "column {} has drifted: {share} of its values are {values}, against {trained} in training",
        quoted(&feature.name)
    )
}

/// Some of a feature's values, worded to follow "the values are".
pub fn portion(feature: &Feature, portion: &Portion) -> String {
    let unit = if let Kind::Numeric(unit) = feature.kind { unit } else { Unit::Number };
    // Rounding a whole number of many digits, or a value that many rows share, would make the shares untrue.
    let spell = |cut: f64| match spell_threshold(cut, Unit::Number) {
        exact if unit == Unit::Number && exact.len() <= 7 => exact,
        _ => readable(cut, unit),
    };
    match *portion {
        Portion::Missing => "missing".into(),
        Portion::Below(1.0) | Portion::AtMost(0.0) if unit == Unit::Boolean => readable(0.0, unit),
        Portion::AtLeast(1.0) | Portion::Above(0.0) if unit == Unit::Boolean => readable(1.0, unit),
        _ if unit == Unit::Boolean => "yes or no".into(),
        Portion::Below(cut) => format!("below {}", spell(cut)),
        Portion::AtMost(cut) => format!("at most {}", spell(cut)),
        Portion::AtLeast(cut) => format!("at least {}", spell(cut)),
        Portion::Above(cut) => format!("above {}", spell(cut)),
        Portion::Levels { ref common, has_rare } => {
            let levels = feature.levels().unwrap_or_default();
            let mut names: Vec<String> = common.iter().map(|&code| quoted(&levels[code])).collect();
            if names.len() > MOST_LEVELS + 1 {
                let rest = names.split_off(MOST_LEVELS).len();
                names.push(format!("one of {rest} more"));
            }
            names.extend(has_rare.then(|| "rare or new categories".into()));
            in_prose(&names, "or")
        }
    }
}
