//! The rows that a reader would look at first, with the reasons for their predictions.

use silvan::explain::ShapScale;
use silvan::{Error, Result, Run};

use super::Forecast;
use crate::page::PageOptions;
use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::spelling::measure;
use crate::wording::{Reasons, describe};

const MOST_ROWS: usize = 10;
const REASONS: usize = 2;

pub fn section(forecast: &Forecast, options: &PageOptions, run: Run) -> Result<Section> {
    let model = forecast.model;
    let positive = model.decision().map(|decision| decision.positive);
    let slot_of = |row: usize| positive.unwrap_or(forecast.classes.get(row).map_or(0, |&class| class as usize));
    let value_of = |row: usize| forecast.predictions.get(row, slot_of(row));
    let has_many_classes = positive.is_none() && model.classes().is_some();
    let mut rows: Vec<usize> = (0..forecast.table.rows()).collect();
    let sign = if has_many_classes { 1.0 } else { -1.0 };
    rows.sort_by(|&a, &b| (sign * value_of(a)).total_cmp(&(sign * value_of(b))));
    rows.truncate(MOST_ROWS);

    let (title, text, columns) = match (positive, has_many_classes) {
        (Some(class), _) => {
            let text = format!("The rows with the highest probability of “{}”.", forecast.label(class));
            ("Most probable rows", text, vec!["probability"])
        }
        (None, true) => {
            let text = "The rows whose predicted class has the lowest probability.";
            ("Least certain rows", text.into(), vec!["predicted", "probability"])
        }
        (None, false) if model.survival().is_some() => {
            ("Highest risks", "The rows that are likely to have their event first.".into(), vec!["risk"])
        }
        (None, false) => ("Highest predictions", "The rows with the highest predictions.".into(), vec!["prediction"]),
    };
    let reasons = reasons(forecast, &rows, slot_of, run)?;
    let line = |(place, &row): (usize, &usize)| {
        let mut cells = options.identify(row);
        cells.extend(has_many_classes.then(|| forecast.label(slot_of(row))));
        cells.push(if model.classes().is_some() { format!("{:.3}", value_of(row)) } else { measure(value_of(row)) });
        cells.extend(reasons.as_ref().map(|reasons| reasons[place].join("\n")));
        cells
    };
    let mut heading = options.identifiers();
    heading.extend(columns.into_iter().chain(reasons.as_ref().map(|_| "main reasons")).map(String::from));
    let grid = Drawing::grid("reasons", [heading].into_iter().chain(rows.iter().enumerate().map(line)).collect());
    let caption = reasons.as_ref().map(|_| {
        let scale = model.shap_scale();
        let quantity = if scale == ShapScale::Value { describe::predicted(model) } else { scale.name() };
        format!("In brackets is each value's SHAP value: how far it moves the {quantity}.")
    });
    let blocks = vec![Block::Text(text), Block::Figures(vec![Figure::new("", grid, caption.unwrap_or_default())])];
    Ok(Section { id: "leading", title, is_scored: false, blocks })
}

/// `None` for a model that has no SHAP values.
fn reasons(
    forecast: &Forecast,
    rows: &[usize],
    class_of: impl Fn(usize) -> usize,
    run: Run,
) -> Result<Option<Vec<Vec<String>>>> {
    let model = forecast.model;
    let wording = Reasons::new(model.schema(), forecast.table);
    let values = match model.shap_values(&forecast.table.select(rows)?, run) {
        Err(Error::Incompatible(_)) => return Ok(None),
        other => other?,
    };
    let of_row = |(&row, values): (&usize, &[f64])| {
        let (slot, sign) = model.shap_scale().slot_of(class_of(row));
        let effects: Vec<f64> = values[slot..].iter().step_by(model.shap_width()).map(|value| sign * value).collect();
        wording.top(row, &effects, REASONS)
    };
    Ok(Some(rows.iter().zip(values.chunks_exact(values.len() / rows.len())).map(of_row).collect()))
}
