//! What only a sum of trees has: its scores before the link, and its trees as scikit-learn's tools read them.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use silvan::model::{Rule, Tree};

use crate::call::{call, exception};
use crate::data::TableInput;
use crate::model::{Array, Jobs, Model};

/// The fields of `_NODE` in `python/silvan/_predictors.py`.
type Node = (f64, u32, usize, f64, bool, usize, usize, f64, usize, bool);

#[pyfunction]
pub fn predict_scores<'py>(
    py: Python<'py>,
    model: &Model,
    table: TableInput,
    n_jobs: Jobs,
) -> PyResult<Array<'py, f64>> {
    let table = table.table()?;
    Ok(call(py, n_jobs, |run| model.model.predict_scores(&table, run))?.into_pyarray(py))
}

/// The scores after a round, given those before it. Rounds count from zero.
#[pyfunction]
pub fn add_round<'py>(
    model: &Model,
    table: TableInput,
    round: usize,
    scores: PyReadonlyArray1<'py, f64>,
    n_jobs: Jobs,
) -> PyResult<Array<'py, f64>> {
    let py = scores.py();
    let table = table.table()?;
    let scores = scores.as_slice()?;
    Ok(call(py, n_jobs, |run| model.model.add_round(&table, round, scores, run))?.into_pyarray(py))
}

#[pyfunction]
pub fn predictions_of_scores<'py>(model: &Model, scores: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py, f64>> {
    let predictions = model.model.predictions_of_scores(scores.as_slice()?).map_err(exception)?;
    Ok(predictions.into_values().into_pyarray(scores.py()))
}

#[pyfunction]
pub fn classes_of_scores<'py>(model: &Model, scores: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py, u32>> {
    let predictions = model.model.predictions_of_scores(scores.as_slice()?).map_err(exception)?;
    Ok(predictions.try_classes(0).map_err(exception)?.into_pyarray(scores.py()))
}

/// The nodes of a tree whose splits are all plain thresholds.
#[pyfunction]
pub fn boosted_nodes(model: &Model, index: usize) -> PyResult<Vec<Node>> {
    let tree = model.model.tree(index).map_err(exception)?;
    let stats = model.model.node_stats(index).map_err(exception)?;
    let values = model.model.node_values(index).map_err(exception)?;
    let mut depths = vec![0; tree.nodes()];
    let describe = |node: usize| {
        let depth = depths[node];
        let Some(split) = tree.branching(node) else {
            return Ok((values[node], stats.rows[node], 0, 0.0, false, 0, 0, 0.0, depth, true));
        };
        let Rule::Threshold { threshold, missing_left } = split.rule else {
            return Err(PyValueError::new_err("a categorical split has no threshold"));
        };
        let left = split.children.start;
        depths[split.children].fill(depth + 1);
        let gain = stats.gain(node);
        Ok((values[node], stats.rows[node], split.feature, threshold, missing_left, left, left + 1, gain, depth, false))
    };
    (0..tree.nodes()).map(describe).collect()
}

/// For each score and point, the sum of the trees' mean answers when `features` have the values of that point.
#[pyfunction]
pub fn boosted_dependence<'py>(
    py: Python<'py>,
    model: &Model,
    features: Vec<usize>,
    points: Vec<Vec<f64>>,
) -> PyResult<Array<'py, f64>> {
    if points.iter().any(|point| point.len() != features.len()) {
        return Err(PyValueError::new_err("each point of the grid needs a value for each feature"));
    }
    let scores = model.base_scores().len().max(1);
    let sums = call(py, None, |_| {
        let mut sums = vec![0.0; scores * points.len()];
        for (index, tree) in model.model.trees().enumerate() {
            let rows = model.model.node_stats(index)?.rows;
            let values = model.model.node_values(index)?;
            for (sum, point) in sums[index % scores * points.len()..].iter_mut().zip(&points) {
                *sum += mean_answer(tree, &rows, &values, &features, point);
            }
        }
        Ok(sums)
    })?;
    Ok(sums.into_pyarray(py))
}

/// At a split on any other feature, the point goes both ways, in the shares of the training rows.
fn mean_answer(tree: &Tree, rows: &[u32], values: &[f64], features: &[usize], point: &[f64]) -> f64 {
    let mut mean = 0.0;
    let mut pending = vec![(0, 1.0)];
    while let Some((node, share)) = pending.pop() {
        let Some(split) = tree.branching(node) else {
            mean += share * values[node];
            continue;
        };
        match features.iter().position(|&feature| feature == split.feature) {
            Some(axis) => pending.push((tree.child(&split, point[axis]), share)),
            None => {
                let share_of_row = share / f64::from(rows[node]);
                pending.extend(split.children.map(|child| (child, share_of_row * f64::from(rows[child]))));
            }
        }
    }
    mean
}
