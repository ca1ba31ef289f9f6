//! Fits the forests of `auto`, and judges them by the loss and on the rows that judge the boosters.

use super::contest::Contest;
use super::objective::Scores;
use crate::Result;
use crate::learn::Settings;
use crate::model::{Link, Model, Score};
use crate::predict::Predictions;

/// A forest may rule a class out altogether, which would make the loss infinite.
const LEAST_PROBABILITY: f64 = 1e-6;

/// A forest, and how it did on rows that its trees did not learn from.
pub(super) struct Rival {
    /// Of all rows, unless the latest were held out.
    pub model: Model,
    pub loss: f64,
    pub scores: Vec<Score>,
}

/// The table is ranked once for all the forests.
pub(super) fn fit_all(forests: &[&Settings], contest: &Contest) -> Result<Vec<Rival>> {
    let Some(first) = forests.first() else { return Ok(Vec::new()) };
    let (problem, run) = (contest.problem, contest.problem.job.run());
    let select = |rows: &mut dyn Iterator<Item = usize>| problem.kept.data.select(&Vec::from_iter(rows));
    let trial = match contest.judges.earlier_rows() {
        Some(earlier) => Some((select(&mut earlier.rows())?, select(&mut contest.judges.rows.rows())?)),
        None => None,
    };
    let prepared = first.prepare(trial.as_ref().map_or(problem.data, |trial| &trial.0), run)?;

    let fit = |settings: &&Settings| {
        let model = settings.fit_prepared(&prepared, run)?;
        let (judged, predictions, kept) = match &trial {
            Some((_, latest)) => (latest, model.predict(latest.table(), run)?, None),
            None => {
                (problem.data, model.out_of_bag(problem.data, run)?.predictions().clone(), problem.kept.kept.as_deref())
            }
        };
        problem.job.check()?;
        let scores = model.score(judged, &predictions)?[0].beside_guessing();
        Ok(Rival { loss: contest.loss(&as_scores(&predictions, kept, contest)), scores, model })
    };
    forests.iter().map(fit).collect()
}

/// `predictions` has a row for each judge, or a row for each of the caller's, of which the judges are those `kept`. A
/// row that every tree drew keeps the base.
fn as_scores(predictions: &Predictions, kept: Option<&[usize]>, Contest { problem, judges }: &Contest) -> Scores {
    let mut scores = Scores::start(&problem.objective, problem.rows());
    for (index, row) in judges.rows.rows().enumerate() {
        let slot = |slot: usize| predictions.get(kept.map_or(index, |kept| kept[index]), slot);
        let log = |class: usize| libm::log(slot(class).max(LEAST_PROBABILITY));
        for (score, column) in scores.columns.iter_mut().enumerate().filter(|_| !slot(0).is_nan()) {
            column[row] = match problem.objective.link() {
                Link::Identity => slot(0),
                Link::Log | Link::Softmax => log(score),
                Link::Logit => log(1) - log(0),
            };
        }
    }
    problem.objective.normalise(&mut scores);
    scores
}
