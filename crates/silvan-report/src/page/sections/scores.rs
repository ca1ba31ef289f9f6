//! The grids of scores, and the plots of what lies behind them.

use silvan::Evaluation;

use super::{confusion, probabilities, residuals};
use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::page::{Findings, Rows};
use crate::spelling::{counted, percent};
use crate::wording::{grids, survival};

/// With fewer rows, an accuracy is uncertain by about a tenth.
const FEW_ROWS: usize = 100;

pub fn section(findings: &Findings) -> Section {
    let grid = |title: &str, rows, caption: &str| Figure::new(title, Drawing::grid("numbers", rows), caption);
    let caption = "The training score is of rows that the trees have seen, so it says little about new rows.";
    let caption = if findings.training.is_some() { caption } else { "" };
    let overall = Some(grid("Overall, beside guessing", overall(findings), caption));
    let mut blocks = vec![Block::Text(rows_scored(findings))];
    let figures = match &findings.evaluation {
        Evaluation::Values(_) => {
            blocks.extend(findings.model.quantile().map(|share| {
                Block::Text(format!(
                    "The model predicts the {share} quantile, and not the mean. So that share of the true values should \
                    be at or below their predictions, and the residuals need not centre on zero."
                ))
            }));
            let caption = "Coverage is the share of rows whose true value lies within their interval.";
            let intervals =
                findings.intervals.as_ref().map(|of| grids::intervals(findings.model, of, Findings::COVERAGE));
            let intervals = intervals.map(|rows| grid("Prediction intervals", rows, caption));
            [overall].into_iter().chain(residuals::figures(findings).map(Some)).chain([intervals]).collect()
        }
        Evaluation::Classes(scores) => {
            let caption = "Precision is the share of a class's predictions that are right. \
                Recall is the share of its rows that are found.";
            let by_class =
                Some(grid("Precision and recall", grids::by_class(scores, findings.basis.score_name()), caption));
            let calibration = probabilities::calibration(findings, scores);
            let roc = probabilities::roc(findings, scores);
            let confusion = Some(confusion::figure(findings, scores));
            if scores.is_imbalanced() {
                let share = percent(scores.majority_accuracy);
                blocks.push(Block::Text(format!("One class has {share} of the rows, so accuracy says little here.")));
                vec![by_class, calibration.map(Figure::tall), confusion, overall, roc]
            } else if scores.positive.is_some() {
                vec![overall.map(Figure::tall), by_class, confusion, roc, calibration]
            } else {
                vec![overall, by_class, confusion, roc]
            }
        }
        _ => {
            blocks.extend(survival::coverage(findings.model, &findings.evaluation).map(|coverage| {
                Block::Text(format!(
                    "Harrell's C is the share of pairs of rows in which the one with the earlier event has the higher \
                    risk. The Brier score is the squared error of the chances of survival, so lower is better. {coverage}"
                ))
            }));
            vec![overall]
        }
    };
    blocks.push(Block::Figures(figures.into_iter().flatten().collect()));
    Section { id: "scores", title: "Scores", is_scored: true, blocks }
}

/// Out-of-bag and cross-validated scores get the training scores in a last column.
fn overall(findings: &Findings) -> Rows {
    let mut rows = grids::overall(&findings.evaluation.beside_guessing(), "");
    rows[0][1] = findings.basis.score_name().into();
    if let Some(training) = &findings.training {
        let mut training = grids::overall(&training.beside_guessing(), "");
        training[0][1] = "training score".into();
        for row in &mut rows {
            row.push(training.iter().find(|same| same[0] == row[0]).map_or(String::new(), |same| same[1].clone()));
        }
    }
    rows
}

fn rows_scored(findings: &Findings) -> String {
    let scored = findings.scored_rows().count();
    let data = findings.data();
    let weightless = data.weights().map_or(0, |weights| weights.iter().filter(|&&weight| weight == 0.0).count());
    let mut text = format!("The scores are from {}.", counted(scored, "row"));
    text.extend((scored < FEW_ROWS).then_some(" With so few, every score and plot owes much to chance."));
    for (rows, reason) in [(weightless, "without weight"), (data.rows() - weightless - scored, "that every tree drew")]
    {
        text.extend((rows > 0).then(|| format!(" They leave out {} {reason}.", counted(rows, "row"))));
    }
    text.extend(data.weights().map(|_| " Rows count by their weights in scores, and once each in counts and samples."));
    text
}
