//! The score against the number of trees, or a booster's loss against its rounds.

use silvan::model::Combiner;
use silvan::{Result, Run};

use crate::curve::points;
use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::page::{Basis, Findings};
use crate::plot::{Axis, Chart};

/// The limit on rows × rounds × the cost of one step, which keeps the curve to a fraction of a second.
const MOST_WORK: usize = 5_000_000;
const FEWEST_ROWS: usize = 500;
const MOST_POINTS: usize = 200;

/// A single tree has none, nor has a single round.
pub fn section(findings: &Findings, run: Run) -> Result<Option<Section>> {
    let model = findings.model;
    let rounds = model.rounds();
    if rounds == 1 {
        return Ok(None);
    }
    let work = match model.combiner() {
        Combiner::Mean(_) | Combiner::WeightedVote(_) | Combiner::Sum(_) | Combiner::Isolation(_) => {
            findings.predictions.width().div_ceil(2)
        }
        // The median of all trees so far is taken again after each one.
        Combiner::WeightedMedian(_) => rounds.div_ceil(4),
    };
    let (rows, sample) = findings.sample((MOST_WORK / rounds / work).max(FEWEST_ROWS));
    let is_left_out = matches!(findings.basis, Basis::OutOfBag | Basis::OutOfFold);
    let scores = points(&model.scores_by_trees_of(findings.data(), &rows, is_left_out, run)?);
    if scores.is_empty() {
        return Ok(None);
    }
    let thinned = scores.iter().rev().step_by(rounds.div_ceil(MOST_POINTS));
    let points: Vec<_> = thinned.copied().collect();

    let measure = model.measure();
    let (steps, title) =
        if measure.is_loss() { ("rounds", "Loss against rounds") } else { ("trees", "Score against trees") };
    let x = Axis::over(steps, [0.0, rounds as f64]).whole();
    let mut chart = Chart::new(x, Axis::over(measure.name(), points.iter().map(|point| point[1])));
    chart.line(0, points.iter().copied());
    points.first().into_iter().for_each(|&end| chart.dot(0, end, 3.5));
    let remark = match findings.basis {
        Basis::OutOfBag => " At each count, only the trees that left a row out judge it.",
        Basis::Training(_) if measure.is_loss() => {
            " On the training rows the loss keeps falling, even where they do harm."
        }
        _ => "",
    };
    let caption = format!("From {sample}. Where the curve is flat, more {steps} no longer help.{remark}");
    let blocks = vec![Block::Figures(vec![Figure::new("", Drawing::Chart(chart), caption)])];
    Ok(Some(Section { id: "trees", title, is_scored: true, blocks }))
}
