//! The colours of the map and of the points: one for each class, or a ramp for values.

use std::cmp::Reverse;

use silvan::data::Classes;
use silvan::{Model, Predictions, Result, Target};

use crate::draw::Colour;
use crate::plot::{Axis, extent};
use crate::spelling::name;

/// The tints of a class's colour, from an even chance to a certain one. Few steps keep the file small.
const TINTS: [f64; 3] = [0.16, 0.3, 0.45];
pub const RAMP_STEPS: usize = 24;
/// The share of the targets at each end that may lie beyond the ramp, so that outliers do not flatten it.
const CLIPPED: f64 = 0.02;
const EVENT: Colour = Colour::hex(0xd5400a);
const UNKNOWN: Colour = Colour::hex(0x9aa3ad);

pub struct Palette {
    pub target: String,
    pub key: Key,
    has_targets: bool,
    is_survival: bool,
}

/// What the legend shows.
pub enum Key {
    Classes(Vec<(Colour, String)>),
    Values(Axis),
}

pub struct Colours {
    /// One for each prediction.
    pub cells: Vec<Colour>,
    /// One for each row that is drawn.
    pub points: Vec<Colour>,
}

impl Palette {
    pub fn of(model: &Model, map: &Predictions, target: Option<&Target>, rows: &[usize]) -> Result<(Self, Colours)> {
        let (key, cells, points) = match model.classes() {
            Some(classes) => of_classes(classes, map, target.and_then(|target| true_classes(classes, target, rows)))?,
            None => {
                of_values(map, target.and_then(Target::as_values).map(|all| rows.iter().map(|&row| all[row]).collect()))
            }
        };
        let outcomes = target.and_then(Target::as_survival);
        let of_outcome = |is_event| if is_event { EVENT } else { Colour::WHITE };
        let points = points.or(outcomes.map(|all| rows.iter().map(|&row| of_outcome(all[row].is_event)).collect()));
        let is_survival = model.survival().is_some();
        let target = if is_survival { "risk".into() } else { name(&model.outputs()[0].name) };
        let palette = Self { target, key, has_targets: points.is_some(), is_survival };
        Ok((palette, Colours { cells, points: points.unwrap_or_else(|| vec![UNKNOWN; rows.len()]) }))
    }

    pub fn subject(&self) -> String {
        format!("Predicted {}", self.target)
    }

    pub fn note(&self) -> String {
        if self.is_survival {
            let points = if self.has_targets { " Red points had the event, and white ones are censored." } else { "" };
            return format!("The background is the predicted risk.{points}");
        }
        let (map, points) = match self.key {
            Key::Classes(_) => ("class, and is deeper where the model is surer", "class"),
            Key::Values(_) => ("value", "value"),
        };
        let points = self.has_targets.then(|| format!(" A point has the colour of its true {points}."));
        format!("The background is the predicted {map}.{}", points.unwrap_or_default())
    }
}

pub fn ramp_colour(step: usize) -> Colour {
    Colour::of_ramp(step as f64 / (RAMP_STEPS - 1) as f64)
}

/// The legend, the colours of the cells, and those of the points if they have targets.
type Coloured = (Key, Vec<Colour>, Option<Vec<Colour>>);

/// Each row's class among the model's, or the one after those for a label that it lacks.
fn true_classes(known: &Classes, target: &Target, rows: &[usize]) -> Option<Vec<usize>> {
    let labels = target.output().classes.as_ref()?.labels();
    let codes = target.as_classes()?;
    Some(rows.iter().map(|&row| known.find(&labels[codes[row] as usize]).unwrap_or(known.labels().len())).collect())
}

fn of_classes(classes: &Classes, map: &Predictions, truths: Option<Vec<usize>>) -> Result<Coloured> {
    let labels = classes.labels();
    let predicted = Vec::from_iter(map.try_classes(0)?.into_iter().map(|class| class as usize));
    // Where colours are too few, they go to the classes of the most points, and then of the most cells.
    let mut counts = vec![[0_usize; 2]; labels.len() + 1];
    truths.iter().flatten().for_each(|&class| counts[class][0] += 1);
    predicted.iter().for_each(|&class| counts[class][1] += 1);
    let mut shown = Vec::from_iter(0..labels.len());
    shown.sort_by_key(|&class| Reverse(counts[class]));
    shown.truncate(Colour::CLASSES);
    shown.sort_unstable();

    let colour = |class: usize| shown.binary_search(&class).map_or(UNKNOWN, Colour::of_class);
    let mut legend = Vec::from_iter(shown.iter().map(|&class| (colour(class), name(&labels[class]))));
    let has_others = counts.iter().enumerate().any(|(class, &count)| count != [0; 2] && !shown.contains(&class));
    legend.extend(has_others.then(|| (UNKNOWN, "any other".into())));

    // AdaBoost's probabilities stay close to even, so the deepest tint is that of the surest cell.
    let chances = Vec::from_iter(predicted.iter().enumerate().map(|(cell, &class)| map.get(cell, class)));
    let even = 1.0 / labels.len() as f64;
    let surest = chances.iter().copied().fold(even, f64::max);
    let cell = |(&class, chance): (&usize, f64)| {
        let step = (chance - even) / (surest - even) * TINTS.len() as f64;
        colour(class).tint(TINTS[(step as usize).min(TINTS.len() - 1)])
    };
    let cells = predicted.iter().zip(chances).map(cell).collect();
    Ok((Key::Classes(legend), cells, truths.map(|truths| truths.into_iter().map(colour).collect())))
}

fn of_values(map: &Predictions, truths: Option<Vec<f64>>) -> Coloured {
    let predicted = || (0..map.rows()).map(|cell| map.get(cell, 0));
    let mut sorted = truths.clone().unwrap_or_default();
    sorted.sort_by(f64::total_cmp);
    let clipped = (CLIPPED * sorted.len() as f64) as usize;
    let usual = sorted[clipped..sorted.len() - clipped].iter().copied();
    let axis = Axis::over("", extent(predicted().chain(usual)).into_iter().flatten());
    let colour = |value| ramp_colour(((axis.place(value) / 100.0 * RAMP_STEPS as f64) as usize).min(RAMP_STEPS - 1));
    let cells = predicted().map(colour).collect();
    let points = truths.map(|truths| truths.into_iter().map(colour).collect());
    (Key::Values(axis), cells, points)
}
