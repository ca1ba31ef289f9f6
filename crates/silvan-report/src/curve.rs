//! The plot of score against the number of trees.

use std::io;

use plotters::prelude::*;
use silvan::Curve;

use crate::Picture;
use crate::picture::PALETTE;

const SIZE: (u32, u32) = (1000, 600);
const FONT: &str = "sans-serif";
/// R² has no lower end, and one very bad score would flatten the rest.
const LOWEST_SCORE: f64 = -1.0;

/// Plots the held-out and out-of-bag scores, and marks the count beyond which more trees stop helping.
pub fn plot_curve(curve: &Curve) -> io::Result<Picture> {
    let mut svg = String::new();
    draw(curve, &mut svg).map_err(io::Error::other)?;
    Ok(Picture(svg))
}

fn draw(curve: &Curve, svg: &mut String) -> Result<(), DrawingAreaErrorKind<io::Error>> {
    let lines = [("held out", points(curve.held_out())), ("out of bag", points(curve.out_of_bag()))];
    let scores = lines.iter().flat_map(|(_, points)| points).map(|point| point.1);
    let (low, high) = scores.fold((1.0, LOWEST_SCORE), |(low, high), score| (score.min(low), score.max(high)));
    let margin = ((high - low) * 0.06).max(0.005);
    let (low, high, measure) = (low - margin, high + margin, curve.measure().name());
    let measure = measure[..1].to_uppercase() + &measure[1..];

    // The legend keeps clear of the end of a curve that falls, as AdaBoost's may.
    let ends_low = curve.held_out().last().is_some_and(|&score| score < (low + high) / 2.0);

    let page = SVGBackend::with_string(svg, SIZE).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .caption(format!("{measure} against the number of trees"), (FONT, 28))
        .margin(24)
        .x_label_area_size(56)
        .y_label_area_size(84)
        .build_cartesian_2d(0..curve.held_out().len(), low..high)?;
    chart
        .configure_mesh()
        .max_light_lines(1)
        .light_line_style(TRANSPARENT)
        .bold_line_style(BLACK.mix(0.1))
        .x_labels(11)
        .label_style((FONT, 18))
        .axis_desc_style((FONT, 20))
        .x_desc("Trees")
        .y_desc(measure)
        .draw()?;

    let key = |style: ShapeStyle| move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style);
    for ((name, points), (red, green, blue)) in lines.into_iter().zip(PALETTE) {
        let Some(&last) = points.last() else { continue };
        let style = RGBColor(red, green, blue).stroke_width(2);
        chart.draw_series(LineSeries::new(points, style))?.label(name).legend(key(style));
        chart.draw_series([Circle::new(last, 4, style.filled())])?;
    }
    if let Some(enough) = curve.enough_trees() {
        let style = BLACK.mix(0.5).stroke_width(1);
        let marker = LineSeries::new([(enough, low), (enough, high)], style);
        chart.draw_series(marker)?.label(format!("enough trees: {enough}")).legend(key(style));
    }
    chart
        .configure_series_labels()
        .position(if ends_low { SeriesLabelPosition::UpperRight } else { SeriesLabelPosition::LowerRight })
        .background_style(WHITE.mix(0.85))
        .label_font((FONT, 20))
        .margin(20)
        .draw()?;
    page.present()
}

/// Each count of trees that has a score, with that score.
pub(crate) fn points(scores: &[f64]) -> Vec<(usize, f64)> {
    let known = (1..).zip(scores).filter(|(_, score)| !score.is_nan());
    known.map(|(trees, score)| (trees, score.max(LOWEST_SCORE))).collect()
}
