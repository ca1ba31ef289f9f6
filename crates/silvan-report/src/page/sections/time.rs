//! The truth and the prediction against time.

use silvan::Result;
use silvan::model::Timeline;

use crate::page::Findings;
use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::plot::{Axis, Chart};
use crate::spelling::{counted, name};

/// With no more periods than this, each also gets a dot.
const FEW_PERIODS: usize = 40;

/// There is none unless the rows have times.
pub fn section(findings: &Findings) -> Result<Option<Section>> {
    let Some(timeline) = findings.model.timeline(findings.data(), &findings.predictions)? else { return Ok(None) };
    let text = match findings.held_out {
        Some(_) => {
            "The trees that predict a row here also learnt from the rows just before and after it, so the lines agree \
            better than a forecast would."
        }
        None => "Where the lines part for long, something has changed that the model does not know of.",
    };
    let blocks = vec![Block::Text(text.into()), Block::Figures(vec![figure(findings, &timeline)])];
    Ok(Some(Section { id: "time", title: "Over time", is_scored: true, blocks }))
}

pub fn figure(findings: &Findings, timeline: &Timeline) -> Figure {
    let Timeline { label, class, rows, periods } = timeline;
    let times = periods.iter().map(|period| period.time);
    let x = if label.is_date { Axis::of_times(times) } else { Axis::over("", times) };
    let unit = match class {
        Some(class) => format!("share of “{}”", findings.label(*class)),
        None => name(&findings.model.outputs()[0].name),
    };
    let y = Axis::over(unit, periods.iter().flat_map(|period| [period.truth, period.prediction]));
    let mut chart = Chart::new(x.titled(name(&label.name)), y);
    for series in 0..2 {
        let points = periods.iter().map(|period| [period.time, [period.truth, period.prediction][series]]);
        chart.line(series, points.clone());
        points.filter(|_| periods.len() <= FEW_PERIODS).for_each(|point| chart.dot(series, point, 3.0));
    }
    let caption = match periods.len() {
        points if points == *rows => format!("Each of {} is a point.", counted(*rows, "row")),
        points => format!("From {}, averaged in {}.", counted(*rows, "row"), counted(points, "period")),
    };
    Figure::new("True and predicted against time", Drawing::Chart(chart), caption)
        .with_series(vec!["true".into(), "predicted".into()])
}
