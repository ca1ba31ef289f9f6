//! An isolation forest: the sum of its path lengths, and the score that follows from it.

use std::f64::consts::LN_2;

use silvan::model::Isolation;
use silvan::{Model, Result};

use crate::graph::{Graph, STANDARD};
use crate::inputs::Matrix;
use crate::outputs::scalar;
use crate::proto::DataType;
use crate::trees;

/// Adds the operators that give the scores in float64, and returns the name of those.
pub fn scores(model: &Model, isolation: &Isolation, matrix: &Matrix, graph: &mut Graph) -> Result<String> {
    let count = model.trees().len();
    let totals = trees::add_up(model, 0..count, 1, matrix, graph)?;
    let totals = graph.cast(&totals, DataType::Double);
    let factor = scalar(-LN_2 / (count as f64 * isolation.usual_path_length()), graph);
    let exponents = graph.apply((STANDARD, "Mul"), &[&totals, &factor], Vec::new());
    Ok(graph.apply((STANDARD, "Exp"), &[&exponents], Vec::new()))
}
