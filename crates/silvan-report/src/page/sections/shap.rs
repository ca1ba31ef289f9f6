//! A beeswarm of SHAP values: how far each feature moved each of some rows.

use std::collections::BTreeMap;

use silvan::explain::ShapScale;
use silvan::model::{Combiner, Tree};
use silvan::{Column, Result, Run};

use crate::draw::{Colour, Dot};
use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::page::{Findings, cells};
use crate::plot::{Axis, Strip, Strips};
use crate::spelling::{measure, name};
use crate::wording::describe;

const MOST_ROWS: usize = 256;
/// Each row visits every leaf, so a model of more leaves than this gets half as many rows.
const MANY_LEAVES: usize = 250_000;
/// The values of all features and classes are held at once.
const MOST_VALUES: usize = 1 << 24;
const MOST_FEATURES: usize = 10;
/// From a low value to a high one.
const SHADES: [Colour; 5] =
    [Colour::hex(0x0072b2), Colour::hex(0x5a8fd6), Colour::hex(0xa678c2), Colour::hex(0xe0697a), Colour::hex(0xd5400a)];
/// For categories and missing values, which have no rank.
const NO_SHADE: Colour = Colour::hex(0x858f99);
/// Dots within this many percent of the axis pile up.
const PILE_WIDTH: f64 = 1.0;
/// In percent of a strip's height.
const PILE_HEIGHT: f64 = 72.0;
const WIDEST_SPACING: f64 = 7.0;
/// A level with a smaller share of the rows is not named, since its effect may be chance.
const COMMON_SHARE: f64 = 0.03;

pub fn section(findings: &Findings, run: Run) -> Result<Section> {
    let blocks = match findings.model.combiner() {
        Combiner::Mean(_) | Combiner::Sum(_) | Combiner::Isolation(_) => summary(findings, run)?,
        other @ (Combiner::WeightedVote(_) | Combiner::WeightedMedian(_)) => {
            let reason = other.why_not_mean().unwrap_or_default();
            vec![Block::Text(format!("There are no SHAP values, since {reason}, and not their mean."))]
        }
    };
    Ok(Section { id: "shap", title: "SHAP summary", is_scored: false, blocks })
}

fn summary(findings: &Findings, run: Run) -> Result<Vec<Block>> {
    let model = findings.model;
    let width = model.shap_width();
    let scale = model.shap_scale();
    let features = model.schema().width();
    let most_rows =
        if model.trees().map(Tree::leaves).sum::<usize>() > MANY_LEAVES { MOST_ROWS / 2 } else { MOST_ROWS };
    let (rows, sample) = findings.sample((MOST_VALUES / features / width).clamp(1, most_rows));
    let table = findings.data().table().select(&rows)?;
    let positive = model.decision().map(|rule| rule.positive);
    let values = model.shap_values(&table, run)?;
    let predicted =
        if model.classes().is_some() { model.predict(&table, run)?.try_classes(0)? } else { vec![0; rows.len()] };
    let effects_of = |feature: usize| {
        let slots = predicted.iter().map(|&class| scale.slot_of(positive.unwrap_or(class as usize))).enumerate();
        (feature, slots.map(|(row, (slot, sign))| sign * values[(row * features + feature) * width + slot]).collect())
    };
    let mut effects: Vec<(usize, Vec<f64>)> = (0..features).map(effects_of).collect();
    let size = |effects: &[f64]| effects.iter().map(|effect| effect.abs()).sum::<f64>();
    effects.sort_by(|a, b| size(&b.1).total_cmp(&size(&a.1)));
    effects.truncate(MOST_FEATURES);

    let is_before_link = !matches!(scale, ShapScale::Value | ShapScale::Probability);
    let unit = if is_before_link { format!("SHAP value ({})", scale.name()) } else { "SHAP value".into() };
    let axis = Axis::over(unit, effects.iter().flat_map(|(_, effects)| effects).copied().chain([0.0]));
    let strips = effects.iter().filter_map(|(feature, effects)| {
        let column = table.column(*feature)?;
        let name = findings.feature_name(*feature);
        let remark = extreme_levels(&column, effects).unwrap_or_default();
        Some(Strip { name, remark, dots: swarm(effects, shades(&column), &axis), ..Strip::default() })
    });
    let strips: Vec<Strip> = strips.collect();
    let [low, _, middle, _, high] = SHADES;
    let legend = [(low, "low value"), (middle, "middle"), (high, "high value"), (NO_SHADE, "category or missing")];
    let names_levels = strips.iter().any(|strip| !strip.remark.is_empty());
    let caption =
        if names_levels { "The arrows name the common categories that lower and raise it the most." } else { "" };
    let mut figure = Figure::new("", Drawing::Strips(Strips { strips, axis, height: 48, dot_opacity: 0.75 }), caption);
    figure.legend = legend.map(|(colour, text)| (colour, text.into())).into();

    let (slot, sign) = scale.slot_of(positive.unwrap_or(0));
    let expected = measure(sign * model.expected_value(run)?[slot]);
    let quantity = scale.name();
    let subject = match (positive, model.classes()) {
        (Some(class), _) => format!("{quantity} of “{}” from its mean of {expected}", findings.label(class)),
        (None, Some(_)) => format!("{quantity} of the class that it predicts for a row"),
        (None, None) if is_before_link => format!("log of the prediction from its mean of {expected}"),
        (None, None) => format!("{} from its mean of {expected}", describe::predicted(model)),
    };
    let link = match scale {
        ShapScale::LogOdds => {
            " Boosted trees add up before the link to a probability: a value of 0.7 doubles the odds."
        }
        ShapScale::LogMean => " Boosted trees add up before the link: a value of 0.7 doubles the prediction.",
        ShapScale::ClassScore => {
            " Boosted trees add up before the link, a softmax that turns scores into probabilities."
        }
        _ => "",
    };
    let text = format!(
        "How far each feature moves the whole model's {subject}, with a dot for each of {sample}. \
        Dots to the right raise it, and dots to the left lower it. The features that move it most come first.{link}"
    );
    Ok(vec![Block::Text(text), Block::Figures(vec![figure])])
}

/// Each row's colour, by the rank of its value among the distinct ones, so that outliers or many zeros do not flatten the scale.
fn shades(column: &Column) -> Vec<Colour> {
    let values = cells::values(column);
    let mut distinct: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    let shade = |value: f64| match distinct.len() {
        _ if value.is_nan() || matches!(column, Column::Categorical { .. }) => NO_SHADE,
        1 => SHADES[SHADES.len() / 2],
        count => {
            let rank = distinct.partition_point(|&less| less < value);
            SHADES[(rank * SHADES.len() / (count - 1)).min(SHADES.len() - 1)]
        }
    };
    values.into_iter().map(shade).collect()
}

/// Stacks dots of nearly equal effect alternately above and below the middle.
fn swarm(effects: &[f64], shades: Vec<Colour>, axis: &Axis) -> Vec<Dot> {
    let mut piles = vec![0u32; (100.0 / PILE_WIDTH) as usize + 1];
    let place = |&effect: &f64| {
        let x = axis.place(effect);
        let pile = &mut piles[(x / PILE_WIDTH) as usize];
        *pile += 1;
        (x, f64::from(*pile / 2) * if pile.is_multiple_of(2) { 1.0 } else { -1.0 })
    };
    let places: Vec<_> = effects.iter().map(place).collect();
    let spacing = (PILE_HEIGHT / f64::from(piles.into_iter().fold(1, u32::max))).min(WIDEST_SPACING);
    let dot =
        |((x, step), colour): ((f64, f64), Colour)| Dot { centre: [x, 50.0 + step * spacing], radius: 2.5, colour };
    places.into_iter().zip(shades).map(dot).collect()
}

/// Categories have no order to colour by, so this names the levels at both ends.
fn extreme_levels(column: &Column, effects: &[f64]) -> Option<String> {
    let Column::Categorical { codes, levels } = column else { return None };
    let mut totals = BTreeMap::new();
    for (level, effect) in codes.iter().zip(effects).filter_map(|(&code, of)| Some((levels.get(code as usize)?, of))) {
        let (sum, rows) = totals.entry(level).or_insert((0.0, 0.0));
        (*sum, *rows) = (*sum + effect, *rows + 1.0);
    }
    totals.retain(|_, &mut (_, rows)| rows >= COMMON_SHARE * effects.len() as f64);
    let mut means: Vec<_> = totals.into_iter().map(|(level, (sum, rows))| (level, sum / rows)).collect();
    means.sort_by(|a, b| a.1.total_cmp(&b.1));
    let [(down, least), .., (up, most)] = means[..] else { return None };
    (least < most).then(|| format!("← {} · {} →", name(down), name(up)))
}
