//! How the predictions are spread.

use indicatif::HumanCount;

use super::Forecast;
use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::plot::{Axis, Chart, extent};
use crate::spelling::{counted, exact_percent, measure};
use crate::wording::describe;

const BARS: usize = 20;
const MOST_CLASSES: usize = 12;

pub fn section(forecast: &Forecast) -> Section {
    let figures = match (forecast.model.decision(), forecast.model.classes()) {
        (Some(decision), _) => {
            let axis = Axis::of_shares(format!("probability of “{}”", forecast.label(decision.positive)));
            let chart = histogram(axis, [0.0, 1.0], forecast.slot(decision.positive));
            vec![by_class(forecast), Figure::new("Probabilities", chart, "")]
        }
        (None, Some(_)) => {
            let own =
                forecast.classes.iter().enumerate().map(|(row, &class)| forecast.predictions.get(row, class as usize));
            let chart = histogram(Axis::of_shares("probability of the predicted class"), [0.0, 1.0], own);
            vec![
                by_class(forecast),
                Figure::new("Probabilities", chart, "The model is surest of the rows to the right."),
            ]
        }
        (None, None) => vec![of_values(forecast)],
    };
    Section { id: "predictions", title: "Predictions", is_scored: false, blocks: vec![Block::Figures(figures)] }
}

fn by_class(forecast: &Forecast) -> Figure {
    let counts = forecast.rows_by_class();
    let mut classes: Vec<usize> = (0..counts.len()).collect();
    classes.sort_by_key(|&class| std::cmp::Reverse(counts[class]));
    let prior = forecast.model.prior(0);
    let line = |&class: &usize| {
        let share = exact_percent(counts[class] as f64 / forecast.table.rows() as f64);
        let cells = [forecast.label(class), HumanCount(counts[class] as u64).to_string(), share];
        cells.into_iter().chain(prior.map(|prior| exact_percent(prior[class]))).collect()
    };
    let heading = ["predicted", "rows", "share"].into_iter().chain(prior.map(|_| "true share in training"));
    let rows = [heading.map(String::from).collect()].into_iter().chain(classes.iter().take(MOST_CLASSES).map(line));
    let rest = classes.len().saturating_sub(MOST_CLASSES);
    let caption = if rest > 0 { format!("Not shown: {}.", counted(rest, "rarer class")) } else { String::new() };
    Figure::new("Classes", Drawing::grid("numbers", rows.collect()), caption)
}

fn of_values(forecast: &Forecast) -> Figure {
    let mut values: Vec<f64> = forecast.slot(0).collect();
    values.sort_unstable_by(f64::total_cmp);
    let noun = describe::predicted(forecast.model);
    let axis = Axis::over(noun, values.iter().copied());
    let ends = extent(values.iter().copied()).filter(|[low, high]| low < high).unwrap_or(axis.ends());
    let [low, middle, high] = [0.05, 0.5, 0.95].map(|share| measure(values[(share * values.len() as f64) as usize]));
    let caption = format!("The median is {middle}, and nine in ten {noun}s lie between {low} and {high}.");
    Figure::new("", histogram(axis, ends, values.into_iter()), caption)
}

fn histogram(axis: Axis, [low, high]: [f64; 2], values: impl Iterator<Item = f64>) -> Drawing {
    let width = (high - low) / BARS as f64;
    let mut counts = [0.0; BARS];
    values.for_each(|value| counts[(((value - low) / width) as usize).min(BARS - 1)] += 1.0);
    let mut chart = Chart::new(axis, Axis::over("rows", counts.into_iter().chain([0.0])).whole());
    for (bar, count) in counts.into_iter().enumerate() {
        chart.bar([bar, bar + 1].map(|edge| low + edge as f64 * width), count);
    }
    Drawing::Chart(chart)
}
