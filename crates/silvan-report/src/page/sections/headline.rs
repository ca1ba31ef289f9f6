//! The few scores that head the page.

use silvan::evaluate::ClassScores;
use silvan::model::{Metric, Score};

use crate::page::Findings;
use crate::page::blocks::Tile;
use crate::spelling::{counted, is_of_any_size, measure, name};

const TILES: usize = 3;

pub fn headline(findings: &Findings) -> Vec<Tile> {
    match findings.held_out {
        Some(held_out) => beside_guessing(&held_out.scores, "Held-out "),
        None => match findings.evaluation.as_classes().and_then(of_rare_class) {
            Some(tiles) => tiles,
            None => beside_guessing(&findings.evaluation.beside_guessing(), ""),
        },
    }
}

fn beside_guessing(scores: &[Score], prefix: &str) -> Vec<Tile> {
    // Average precision is for a rare class, and then comes first.
    let shown = scores.iter().enumerate().filter(|(place, of)| *place == 0 || of.metric != Metric::AveragePrecision);
    let of_score = |(_, of): (_, &Score)| {
        let spell = if is_of_any_size(of.metric) { measure } else { score };
        let mut title = format!("{prefix}{}", of.metric.name());
        title[..1].make_ascii_uppercase();
        tile(&title, spell(of.model), format!("guessing gets {}", spell(of.guessing)))
    };
    shown.take(TILES).map(of_score).collect()
}

/// Where one class dominates: the scores of the positive class, or else of the rarest.
fn of_rare_class(scores: &ClassScores) -> Option<Vec<Tile>> {
    let occurring = (0..scores.classes.len()).filter(|&class| scores.classes[class].rows > 0);
    let class = scores.positive.or(occurring.min_by_key(|&class| scores.classes[class].rows))?;
    let of = &scores.classes[class];
    let label = name(&scores.confusion.labels()[class]);
    let ranking = of.ranking.as_ref().filter(|_| scores.is_imbalanced())?;
    let guessing = scores.positive_share.map(|share| format!("guessing gets {}", score(share)));
    Some(vec![
        match of.precision {
            Some(precision) => tile("Precision", score(precision), format!("of the predictions “{label}” are right")),
            None => tile("Precision", "none".into(), format!("the model never predicts “{label}”")),
        },
        tile("Recall", score(of.recall?), format!("of the {} of “{label}” are found", counted(of.rows, "row"))),
        tile("Average precision", score(ranking.average_precision), guessing.unwrap_or(format!("of “{label}”"))),
    ])
}

/// Three decimals, but a score below 1 is never rounded up to 1.
fn score(value: f64) -> String {
    match value {
        0.9995..1.0 => ">0.999".into(),
        -0.0005..0.0 => "0.000".into(),
        ..-100.0 => measure(value),
        _ => format!("{value:.3}"),
    }
}

fn tile(name: &str, value: String, remark: impl Into<String>) -> Tile {
    Tile { name: name.into(), value, remark: remark.into() }
}
