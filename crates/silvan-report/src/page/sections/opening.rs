//! The few plain sentences that open the page: how good the model is, and what drives it.

use silvan::Evaluation;
use silvan::evaluate::ClassScores;
use silvan::model::{HeldOutScores, Metric, Score};

use crate::page::{Basis, Findings};
use crate::spelling::{exact_percent, in_prose, measure, name, rounded};

const MOST_DRIVERS: usize = 3;
/// A feature is named from this share of the leading one's importance on.
const LEAST_DRIVE: f64 = 0.15;
/// The share of rows whose lift is told.
const TOP_SHARE: f64 = 0.1;

pub fn opening(findings: &Findings) -> Vec<String> {
    let (rows, result, is_useful) = match findings.held_out {
        Some(held_out) => of_held_out(held_out),
        None => (rows_of(&findings.basis), of_evaluation(findings), findings.evaluation.beats_guessing()),
    };
    let Some(result) = result else { return drivers(findings).into_iter().collect() };
    if !is_useful {
        let verdict = format!("{rows}, the model does not clearly beat guessing: it {result}.");
        return vec![verdict, "Do not rely on its predictions, or on the plots of what drives them.".into()];
    }
    let caveat = match findings.basis {
        _ if findings.held_out.is_some() => None,
        Basis::Training(_) => Some("A model can learn its rows by heart, so this says little about new rows."),
        Basis::Overlapping => Some("Expect less on rows that are all new."),
        Basis::Unknown => Some("If they were, expect less on new rows."),
        Basis::OutOfBag | Basis::OutOfFold | Basis::New => None,
    };
    [format!("{rows}, the model {result}.")]
        .into_iter()
        .chain(caveat.map(String::from))
        .chain(drivers(findings))
        .collect()
}

fn rows_of(basis: &Basis) -> &'static str {
    match basis {
        Basis::OutOfBag | Basis::OutOfFold => "Judged on rows that its trees had not seen",
        Basis::Training(_) => "On the very rows that it was trained on",
        Basis::New => "On these new rows",
        Basis::Overlapping => "On these rows, many of which it was trained on",
        Basis::Unknown => "On these rows, which may have been among its training rows",
    }
}

/// Which rows, what the model does there, and whether that beats guessing.
fn of_held_out(held_out: &HeldOutScores) -> (&'static str, Option<String>, bool) {
    let rows = if held_out.division.is_by_time { "Tested on the latest rows" } else { "Tested on held-out rows" };
    let scores = &held_out.scores;
    let told = scores.iter().find(|score| score.metric == Metric::Rmse).filter(|_| scores[0].metric == Metric::R2);
    let told = told.or(scores.first());
    let is_better = |score: &Score| match score.metric {
        Metric::Accuracy
        | Metric::BalancedAccuracy
        | Metric::AveragePrecision
        | Metric::Auc
        | Metric::R2
        | Metric::Concordance => score.model > score.guessing,
        _ => score.model < score.guessing,
    };
    (rows, told.map(beside_guessing), told.is_some_and(is_better))
}

/// What the model does, worded to follow "the model".
fn of_evaluation(findings: &Findings) -> Option<String> {
    let scores = findings.evaluation.beside_guessing();
    let find = |metric: Metric| scores.iter().find(|score| score.metric == metric);
    let told = match &findings.evaluation {
        // Accuracy would hide what the model knows of a rare class.
        Evaluation::Classes(of) if of.is_imbalanced() || of.accuracy <= of.guessing.accuracy => {
            match lift(findings, of).filter(|_| findings.evaluation.beats_guessing()) {
                Some(lift) => return Some(lift),
                None => find(Metric::BalancedAccuracy).filter(|_| of.auc.is_some()).or(find(Metric::Accuracy)),
            }
        }
        Evaluation::Classes(_) => find(Metric::Accuracy),
        // The mean error is the plainest, unless it contradicts the verdict, which rests on the model's own loss.
        Evaluation::Values(_) => {
            let agrees = |mae: &&Score| (mae.model < mae.guessing) == findings.evaluation.beats_guessing();
            let own = findings.evaluation.loss();
            return Some(beside_guessing(find(Metric::Mae).filter(agrees).unwrap_or(&own)));
        }
        _ => scores.first(),
    };
    told.map(beside_guessing)
}

fn beside_guessing(score: &Score) -> String {
    let [share, guessed_share] = [score.model, score.guessing].map(exact_percent);
    let [size, guessed_size] = [score.model, score.guessing].map(|value| rounded(value, 3));
    match score.metric {
        Metric::Accuracy => {
            format!("is right {share} of the time, against {guessed_share} for always guessing the most common class")
        }
        Metric::BalancedAccuracy => {
            format!("finds {share} of a class's rows on average, against {guessed_share} for guessing")
        }
        Metric::Concordance => {
            format!(
                "tells which of two rows has its event first {share} of the time, against {guessed_share} for guessing"
            )
        }
        Metric::Mae => format!("is off by {size} on average, against {guessed_size} for always guessing the mean"),
        Metric::Rmse => {
            format!("has a typical error (RMSE) of {size}, against {guessed_size} for always guessing the mean")
        }
        other => format!(
            "scores {} in {}, against {} for guessing",
            measure(score.model),
            other.name(),
            measure(score.guessing)
        ),
    }
}

fn lift(findings: &Findings, scores: &ClassScores) -> Option<String> {
    let positive = scores.positive.filter(|_| scores.positive_share.is_some_and(|share| share <= 0.5))?;
    let lift = scores.classes[positive].ranking.as_ref()?.lifts.iter().find(|lift| lift.share == TOP_SHARE)?;
    let [top, found] = [lift.share, lift.recall].map(exact_percent);
    let label = findings.label(positive);
    Some(format!(
        "finds {found} of all “{label}” in the {top} of rows that it ranks highest, against {top} for guessing"
    ))
}

fn drivers(findings: &Findings) -> Option<String> {
    let ranking = &findings.ranking;
    let least = LEAST_DRIVE * ranking.shares[*ranking.order.first()?];
    // An impurity importance has no standard error, and `max` passes over its NaN.
    let is_clear = |&&feature: &&usize| ranking.shares[feature] > least.max(ranking.standard_errors[feature]).max(0.0);
    let drivers: Vec<usize> = ranking.order.iter().take(MOST_DRIVERS).take_while(is_clear).copied().collect();
    let quote = |&feature: &usize| format!("“{}”", name(&findings.model.schema().features()[feature].name));
    let names: Vec<String> = drivers.iter().map(quote).collect();
    let suspects = || findings.diagnosis.iter().flat_map(|found| &found.suspects);
    let is_suspect = |feature: &&usize| suspects().any(|suspect| suspect.0 == **feature);
    let doubt = drivers.iter().find(is_suspect).map(|suspect| format!("; but see the warning on {}", quote(suspect)));
    let doubt = doubt.unwrap_or_default();
    match names.split_first()? {
        (only, []) => Some(format!("It relies most on {only}{doubt}.")),
        (first, rest) => Some(format!("It relies most on {first}, and then on {}{doubt}.", in_prose(rest, "and"))),
    }
}
