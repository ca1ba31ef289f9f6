//! How the prediction changes with each of the top features.

use silvan::data::{Kind, Unit};
use silvan::explain::Dependence;
use silvan::{Result, Run};

use crate::draw::{Colour, Dot};
use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::page::{Findings, cells};
use crate::plot::{Axis, Chart, Strip, Strips};
use crate::spelling::{counted, name};

const MOST_FEATURES: usize = 6;
const MOST_ROWS: usize = 400;
const MOST_POINTS: usize = 16;
const MOST_LEVELS: usize = 8;

/// One feature's values, and the mean predictions at them for each series.
struct Response {
    feature: usize,
    grid: Vec<f64>,
    series: Vec<Vec<f64>>,
}

/// There is none if no feature matters, or if those that do have only missing values.
pub fn section(findings: &Findings, run: Run) -> Result<Option<Section>> {
    let model = findings.model;
    let (rows, sample) = findings.sample(MOST_ROWS);
    let classes = findings.plotted_classes();
    let table = findings.data().table().select(&rows)?;
    let width = findings.predictions.width();
    let columns = if classes.is_empty() { &[0] } else { &classes[..] };
    let mut responses = Vec::new();
    let matters = |&&feature: &&usize| findings.ranking.shares[feature] != 0.0;
    for &feature in findings.ranking.order.iter().filter(matters).take(MOST_FEATURES) {
        let points = if model.schema().levels(feature).is_some() { MOST_LEVELS } else { MOST_POINTS };
        let Dependence { grid, means } = model.partial_dependence(&table, feature, points, run)?;
        if !grid.is_empty() {
            let series =
                columns.iter().map(|&column| means[column..].iter().step_by(width).copied().collect()).collect();
            responses.push(Response { feature, grid, series });
        }
    }
    let (unit, subject) = match classes[..] {
        [] if model.survival().is_some() => ("mean risk", "risk".into()),
        [] => ("mean prediction", "prediction".into()),
        [only] => ("mean probability", format!("probability of “{}”", findings.label(only))),
        _ if classes.len() < width => ("mean probability", "probability of each of the most common classes".into()),
        _ => ("mean probability", "probability of each class".into()),
    };
    let scale = Axis::over(unit, responses.iter().flat_map(|response| response.series.concat()));
    let labels: Vec<_> = classes.iter().map(|&class| findings.label(class)).collect();
    let figures = responses.iter().map(|response| response.figure(findings, &scale).with_series(labels.clone()));
    let text = format!(
        "The whole model's mean {subject} when every row is given one value of a feature, over {sample}. \
        All plots share one scale. They show what the model does, which need not be cause and effect."
    );
    let blocks = vec![Block::Text(text), Block::Figures(figures.collect())];
    let section = Section { id: "dependence", title: "Dependence on the top features", is_scored: false, blocks };
    Ok((!responses.is_empty()).then_some(section))
}

impl Response {
    fn figure(&self, findings: &Findings, scale: &Axis) -> Figure {
        let values = self.grid.iter().copied();
        let mut caption = String::new();
        let drawing = match &findings.model.schema().features()[self.feature].kind {
            Kind::Numeric(Unit::Number) if self.grid.iter().all(|value| value.fract() == 0.0) => {
                self.lines(Axis::over("", values).whole(), scale)
            }
            Kind::Numeric(Unit::Time) => self.lines(Axis::of_times(values), scale),
            Kind::Numeric(Unit::Boolean) => self.levels(|value| cells::spell(value, Unit::Boolean), scale),
            Kind::Numeric(_) => self.lines(Axis::over("", values), scale),
            Kind::Categorical(levels) => {
                if levels.len() > self.grid.len() {
                    caption = format!("The most common of {}.", counted(levels.len(), "category"));
                }
                self.levels(|code| name(&levels[code as usize]), scale)
            }
        };
        Figure::new(findings.feature_name(self.feature), drawing, caption)
    }

    fn lines(&self, x: Axis, scale: &Axis) -> Drawing {
        let mut chart = Chart::new(x, scale.clone());
        for (series, means) in self.series.iter().enumerate() {
            let points = self.grid.iter().zip(means).map(|(&value, &mean)| [value, mean]);
            chart.line(series, points.clone());
            points.for_each(|point| chart.dot(series, point, 2.5));
        }
        Drawing::Chart(chart)
    }

    fn levels(&self, spell: impl Fn(f64) -> String, scale: &Axis) -> Drawing {
        let mut order: Vec<usize> = (0..self.grid.len()).collect();
        order.sort_by(|&a, &b| self.series[0][b].total_cmp(&self.series[0][a]));
        let strip = |level: usize| {
            let dots = self.series.iter().enumerate().map(|(series, means)| Dot {
                // Each series has a height of its own, so that equal means hide nothing.
                centre: [scale.place(means[level]), 20.0 + 60.0 * (series as f64 + 0.5) / self.series.len() as f64],
                radius: 4.5,
                colour: Colour::of_series(series),
            });
            Strip { name: spell(self.grid[level]), dots: dots.collect(), ..Strip::default() }
        };
        Drawing::Strips(Strips::new(scale.clone(), order.into_iter().map(strip).collect()))
    }
}
