//! The rows that were predicted worst, by their lines in the file.

use silvan::data::Unit;

use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::page::{Findings, PageOptions, Rows, cells};
use crate::spelling::{counted, measure, name};

const MOST_ROWS: usize = 10;
/// Averaging many trees misses even a constant by about this share of it.
const ROUNDING: f64 = 1e-12;

pub fn section(findings: &Findings, options: &PageOptions) -> Section {
    let (class, order, (rows, ties)) = match findings.data().targets()[0].as_values() {
        Some(truths) => ("numbers", "The largest errors", of_values(findings, options, truths)),
        None => {
            ("labels", "The mistakes that gave the true class the least probability", of_classes(findings, options))
        }
    };
    let blocks = if rows.len() == 1 {
        vec![Block::Text("No row was predicted wrongly.".into())]
    } else {
        let places = if options.lines.is_some() { "lines of the file" } else { "rows" };
        let text =
            format!("{order}. Look up these {places}: they may be mistyped, or need a feature that the table lacks.");
        let caption = (ties > 0).then(|| format!("Not shown: {} as bad as the last.", counted(ties, "more row")));
        let figure = Figure::new("", Drawing::grid(class, rows), caption.unwrap_or_default());
        vec![Block::Text(text), Block::Figures(vec![figure])]
    };
    Section { id: "worst", title: "Worst-predicted rows", is_scored: true, blocks }
}

fn of_values(findings: &Findings, options: &PageOptions, truths: &[f64]) -> (Rows, usize) {
    let predicted = findings.predictions.values();
    let errors = findings.scored_rows().map(|row| (row, (truths[row] - predicted[row]).abs()));
    let errors = errors.filter(|&(row, error)| error > ROUNDING * truths[row].abs());
    worst(options, errors.collect(), "residual", |row, _| {
        [cells::spell(truths[row], Unit::Number), measure(predicted[row]), measure(truths[row] - predicted[row])]
    })
}

fn of_classes(findings: &Findings, options: &PageOptions) -> (Rows, usize) {
    let truths = findings.truths();
    let predicted = findings.predicted_classes();
    let mistakes = findings.scored_rows().filter(|&row| truths[row].1 != Some(predicted[row] as usize));
    let losses =
        mistakes.map(|row| (row, 1.0 - truths[row].1.map_or(0.0, |class| findings.predictions.get(row, class))));
    worst(options, losses.collect(), "probability of the true class", |row, loss| {
        [name(truths[row].0), findings.label(predicted[row] as usize), format!("{:.3}", 1.0 - loss)]
    })
}

/// The grid of the rows with the greatest losses, and the number of others that tie with its last.
fn worst(
    options: &PageOptions,
    mut losses: Vec<(usize, f64)>,
    last_heading: &str,
    cells: impl Fn(usize, f64) -> [String; 3],
) -> (Rows, usize) {
    losses.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (shown, rest) = losses.split_at(losses.len().min(MOST_ROWS));
    let ties = shown.last().map_or(0, |last| rest.partition_point(|other| other.1 == last.1));
    let lines = shown.iter().map(|&(row, loss)| options.identify(row).into_iter().chain(cells(row, loss)).collect());
    let heading = options.identifiers().into_iter().chain(["true", "predicted", last_heading].map(String::from));
    ([heading.collect()].into_iter().chain(lines).collect(), ties)
}
