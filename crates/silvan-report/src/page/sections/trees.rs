//! The score against the number of trees.

use silvan::model::Combiner;
use silvan::{Result, Run};

use crate::curve::points;
use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::page::{Basis, Findings};
use crate::plot::{Axis, Chart};

/// The limit on rows × trees × the cost of one step, which keeps the curve to a fraction of a second.
const MOST_WORK: usize = 5_000_000;
const FEWEST_ROWS: usize = 500;
const MOST_POINTS: usize = 200;

/// A single tree has none.
pub fn section(findings: &Findings, run: Run) -> Result<Option<Section>> {
    let model = findings.model;
    let trees = findings.model.trees().len();
    if trees == 1 {
        return Ok(None);
    }
    let work = match model.combiner() {
        Combiner::Mean(_) | Combiner::WeightedVote(_) | Combiner::Sum(_) => findings.predictions.width().div_ceil(2),
        // The median of all trees so far is taken again after each one.
        Combiner::WeightedMedian(_) => trees.div_ceil(4),
    };
    let (rows, sample) = findings.sample((MOST_WORK / trees / work).max(FEWEST_ROWS));
    let is_out_of_bag = findings.basis == Basis::OutOfBag;
    let scores = points(&model.scores_by_trees_of(findings.data(), &rows, is_out_of_bag, run)?);
    let thinned = scores.iter().rev().step_by(trees.div_ceil(MOST_POINTS));
    let points: Vec<_> = thinned.copied().collect();

    let name = model.measure().name();
    let x = Axis::over("trees", [0.0, trees as f64]).whole();
    let mut chart = Chart::new(x, Axis::over(name, points.iter().map(|point| point[1])));
    chart.line(0, points.iter().copied());
    points.first().into_iter().for_each(|&end| chart.dot(0, end, 3.5));
    let mut caption = format!("From {sample}. Where the curve is flat, more trees no longer help.");
    caption.extend(is_out_of_bag.then_some(" At each count, only the trees that left a row out judge it."));
    let blocks = vec![Block::Figures(vec![Figure::new("", Drawing::Chart(chart), caption)])];
    Ok(Some(Section { id: "trees", title: "Score against trees", is_scored: true, blocks }))
}
