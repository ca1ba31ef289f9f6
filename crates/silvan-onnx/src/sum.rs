//! Gradient boosting: the scores that its trees add up to, and the inverse of its link, all in float64.
//!
//! Thousands of trees may each have orders of levels of their own, and a column for every one would take megabytes
//! for each row. So the trees are divided into *batches*, each an operator with only its own further columns.

use std::collections::BTreeSet;
use std::ops::Range;

use silvan::model::{Link, Sum};
use silvan::{Model, Result};

use crate::graph::{Graph, STANDARD};
use crate::inputs::Matrix;
use crate::proto::{DataType, TensorProto};
use crate::trees;

/// A batch ends once it has this many columns of its own, or as many as the matrix that it copies.
const BATCH_COLUMNS: usize = 256;

/// Adds the operators that give the values or probabilities, and returns the name of those.
pub fn predictions(model: &Model, sum: &Sum, matrix: &Matrix, graph: &mut Graph) -> Result<String> {
    let row = |double_data: Vec<f64>, graph: &mut Graph| {
        let shaped = TensorProto::shaped(DataType::Double, &[double_data.len()]);
        graph.constant(TensorProto { double_data, ..shaped })
    };
    // The tree operator answers in float32, so the base is added outside it and costs no digits.
    let mut scores = row(sum.base.clone(), graph);
    for (batch, orders) in batches(model, matrix) {
        let part = trees::add_up(model, batch, sum.base.len(), &matrix.with_orders(&orders, graph), graph)?;
        let part = graph.cast(&part, DataType::Double);
        scores = graph.apply((STANDARD, "Add"), &[&scores, &part], Vec::new());
    }
    Ok(match sum.link {
        Link::Identity => scores,
        Link::Log => graph.apply((STANDARD, "Exp"), &[&scores], Vec::new()),
        Link::Softmax => graph.apply((STANDARD, "Softmax"), &[&scores], Vec::new()),
        Link::Logit => {
            // Log-odds are the second class's score where the first's is zero.
            let factors = row(vec![0.0, 1.0], graph);
            let both = graph.apply((STANDARD, "Mul"), &[&scores, &factors], Vec::new());
            graph.apply((STANDARD, "Softmax"), &[&both], Vec::new())
        }
    })
}

type Batch = (Range<usize>, BTreeSet<(usize, usize)>);

/// Runs of trees, each with the orders that it needs and that the matrix lacks.
fn batches(model: &Model, matrix: &Matrix) -> Vec<Batch> {
    let mut batches: Vec<Batch> = Vec::new();
    for tree in 0..model.trees().len() {
        match batches.last_mut().filter(|(_, orders)| orders.len() < BATCH_COLUMNS.max(matrix.width())) {
            Some((trees, orders)) => {
                trees.end += 1;
                orders.extend(matrix.lacking_orders(tree));
            }
            None => batches.push((tree..tree + 1, matrix.lacking_orders(tree).collect())),
        }
    }
    batches
}
