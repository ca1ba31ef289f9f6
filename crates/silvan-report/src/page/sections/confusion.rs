//! Which class was taken for which.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indicatif::HumanCount;
use silvan::evaluate::ClassScores;
use unicode_width::UnicodeWidthStr;

use crate::page::Findings;
use crate::page::blocks::{Cell, Drawing, Figure, Grid};
use crate::spelling::{counted, name};

const MOST_CLASSES: usize = 12;
const MISTAKES_LISTED: usize = 10;
/// If the labels together are wider than this, they would not fit a phone, so the columns are numbered instead.
const WIDEST_HEADING: usize = 26;

pub fn figure(findings: &Findings, scores: &ClassScores) -> Figure {
    match scores.classes.len() {
        ..=MOST_CLASSES => matrix(scores),
        classes => commonest_mistakes(findings, classes),
    }
}

fn matrix(scores: &ClassScores) -> Figure {
    let confusion = &scores.confusion;
    let labels: Vec<String> = confusion.labels().iter().map(|label| name(label)).collect();
    let is_numbered = labels.iter().map(|label| label.width()).sum::<usize>() > WIDEST_HEADING;
    let columns = labels.iter().zip(1..).map(|(label, at)| if is_numbered { format!("#{at}") } else { label.clone() });
    let row = |(truth, label): (usize, &String)| {
        let cell = |predicted| {
            let count = confusion.count(truth, predicted);
            let share = count as f64 / scores.classes[truth].rows.max(1) as f64;
            let shade = (if predicted == truth { "right" } else { "wrong" }, share);
            Cell { text: HumanCount(count as u64).to_string(), shade: Some(shade) }
        };
        let label = if is_numbered { format!("#{} {label}", truth + 1) } else { label.clone() };
        (label, (0..labels.len()).map(cell).collect())
    };
    let heading = ["true ↓ predicted →".into()].into_iter().chain(columns).collect();
    let grid = Grid { class: "matrix", heading, rows: labels.iter().enumerate().map(row).collect() };
    let caption = "Counts of rows. The deeper a cell's colour, the larger its share of the true class.";
    Figure::new("Confusion matrix", Drawing::Grid(grid), caption)
}

fn commonest_mistakes(findings: &Findings, classes: usize) -> Figure {
    let truths = findings.truths();
    let predicted = findings.predicted_classes();
    let mut counts = BTreeMap::new();
    for row in findings.scored_rows().filter(|&row| truths[row].1 != Some(predicted[row] as usize)) {
        *counts.entry((truths[row].0, predicted[row] as usize)).or_insert(0u64) += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let lines = counts.into_iter().take(MISTAKES_LISTED).map(|((truth, predicted), count)| {
        vec![truth.into(), findings.label(predicted), HumanCount(count).to_string()]
    });
    let rows = [["true", "predicted", "rows"].map(String::from).into()].into_iter().chain(lines).collect();
    let caption = format!("A confusion matrix of {} would not fit the page.", counted(classes, "class"));
    Figure::new("Commonest confusions", Drawing::grid("labels", rows), caption)
}
