//! The few scores that head the page.

use silvan::Evaluation;
use silvan::evaluate::ClassScores;

use crate::page::Findings;
use crate::page::blocks::Tile;
use crate::spelling::{counted, measure, name};

pub fn headline(findings: &Findings) -> Vec<Tile> {
    match &findings.evaluation {
        Evaluation::Values(scores) => vec![
            tile("R²", score(scores.r2), "1 is perfect, and guessing the mean gets 0"),
            tile("RMSE", measure(scores.rmse), format!("guessing the mean gets {}", measure(scores.mean_rmse))),
            tile("MAE", measure(scores.mae), "the mean size of an error"),
        ],
        Evaluation::Classes(scores) => of_rare_class(scores).unwrap_or_else(|| of_all_classes(scores)),
        other => vec![tile("Score", score(other.score()), "higher is better")],
    }
}

fn of_all_classes(scores: &ClassScores) -> Vec<Tile> {
    let guessing = format!("guessing the majority gets {}", score(scores.majority_accuracy));
    let mut tiles = vec![
        tile("Accuracy", score(scores.accuracy), guessing),
        tile("Balanced accuracy", score(scores.balanced_accuracy), "each class counts the same"),
    ];
    tiles.extend(scores.auc.map(|auc| tile("AUC", score(auc), "1 is perfect, and guessing gets 0.5")));
    tiles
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
        ..-100.0 => measure(value),
        _ => format!("{value:.3}"),
    }
}

fn tile(name: &str, value: String, remark: impl Into<String>) -> Tile {
    Tile { name: name.into(), value, remark: remark.into() }
}
