//! Makes the engine's target from a column.

use std::collections::HashSet;

use silvan::data::{Floats, LabelKind, NO_LEVEL};
use silvan::{Column, Target};

use crate::column::check_classes;
use crate::error::Problem;
use crate::options::Mark;
use crate::value::{boolean, is_missing, plain_number};

/// Whether each row has a target. Among labels that are numbers or booleans, `-` and `none` are missing too.
pub(super) fn presence(column: &Column) -> Vec<bool> {
    match column {
        Column::Numeric { values, .. } => values.iter().map(|value| !value.is_nan()).collect(),
        Column::Categorical { codes, levels } => {
            let labels: Vec<&String> = levels.iter().filter(|label| !is_missing(label)).collect();
            let are_typed = labels.len() >= 2 && kind_of(&labels) != LabelKind::Text;
            let is_label: Vec<bool> = levels.iter().map(|label| !are_typed || !is_missing(label)).collect();
            codes.iter().map(|&code| code != NO_LEVEL && is_label[code as usize]).collect()
        }
    }
}

/// The column has no missing values. Too many classes are refused, unless a model has that many already.
pub(super) fn build(column: Column<'static>, known_classes: usize) -> Result<Target<'static>, Problem> {
    match column {
        Column::Numeric { values: Floats::F64(values), .. } => Ok(Target::values(values)?),
        Column::Numeric { values, .. } => Ok(Target::values(values.iter().collect::<Vec<_>>())?),
        Column::Categorical { mut codes, levels } => {
            let mut labels = Vec::new();
            let mut renumbered = vec![NO_LEVEL; levels.len()];
            for code in codes.to_mut() {
                let class = &mut renumbered[*code as usize];
                if *class == NO_LEVEL {
                    *class = labels.len() as u32;
                    labels.push(levels[*code as usize].clone());
                }
                *code = *class;
            }
            check_classes(labels.len(), codes.len(), known_classes)?;
            Ok(Target::classes(&codes, &labels, kind_of(&labels))?)
        }
    }
}

fn kind_of(labels: &[impl AsRef<str>]) -> LabelKind {
    let numbers: Option<Vec<f64>> =
        labels.iter().map(|label| plain_number(label.as_ref(), Some(Mark::Point))).collect();
    match numbers {
        Some(numbers) if numbers.iter().all(|number| number.fract() == 0.0) => LabelKind::Integer,
        Some(numbers) if have_twins(&numbers) => LabelKind::Text,
        Some(_) => LabelKind::Real,
        None if labels.iter().all(|label| boolean(label.as_ref()).is_some()) => LabelKind::Boolean,
        None => LabelKind::Text,
    }
}

/// Whether two labels, such as `3.1` and `3.10`, would be one class as numbers.
fn have_twins(numbers: &[f64]) -> bool {
    let mut seen = HashSet::new();
    numbers.iter().any(|number| number.fract() != 0.0 && !seen.insert(number.to_bits()))
}
