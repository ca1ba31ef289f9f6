//! One tree as arrays in preorder, under the names of scikit-learn's node record.

use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use silvan::memory::ensure_array;
use silvan::model::{Branching, Rule};
use silvan::{Model, Preorder};

use crate::call::exception;

const NO_CHILD: i64 = -1;
const UNDEFINED: i64 = -2;
/// The arrays beside that of values.
const ARRAYS: usize = 8;

/// The arrays of a model's first tree.
pub fn arrays<'py>(py: Python<'py>, model: &Model, preorder: &Preorder) -> PyResult<Bound<'py, PyDict>> {
    let tree = model.tree(0).map_err(exception)?;
    let stats = model.node_stats(0).map_err(exception)?;
    let numbers = preorder.numbers(0).map_err(exception)?;
    let order: Vec<usize> = tree.preorder().collect();
    if order.iter().any(|&node| ![0, 2].contains(&tree.children(node).len())) {
        return Err(PyAttributeError::new_err(
            "tree_ describes binary trees only; draw() shows any tree, and draw().text gives its rules",
        ));
    }
    let splits = || order.iter().map(|&node| tree.branching(node));
    let child =
        |side: usize| splits().map(move |split| split.map_or(NO_CHILD, |s| numbers[s.children.start + side].into()));
    let threshold = |split: Branching| match (split.rule, model.schema().levels(split.feature)) {
        (Rule::Threshold { threshold, .. }, None) if split.part.is_none() => threshold,
        _ => f64::NAN,
    };
    let missing_left = |split: Branching| tree.child(&split, f64::NAN) == split.children.start;
    let values = model.node_values(0).map_err(exception)?;
    let width = values.len() / tree.nodes();
    ensure_array::<f64>(tree.nodes(), width + ARRAYS).map_err(exception)?;
    let mut ordered = Vec::with_capacity(values.len());
    order.iter().for_each(|node| ordered.extend_from_slice(&values[node * width..][..width]));

    let arrays = PyDict::new(py);
    macro_rules! put {
        ($($name:ident: $items:expr,)+) => {$(arrays.set_item(stringify!($name), PyArray1::from_iter(py, $items))?;)+};
    }
    put! {
        left_child: child(0),
        right_child: child(1),
        feature: splits().map(|split| split.map_or(UNDEFINED, |split| split.feature as i64)),
        threshold: splits().map(|split| split.map_or(UNDEFINED as f64, threshold)),
        missing_go_to_left: splits().map(|split| split.is_some_and(missing_left)),
        impurity: order.iter().map(|&node| stats.impurities[node]),
        n_node_samples: order.iter().map(|&node| stats.rows[node]),
        weighted_n_node_samples: order.iter().map(|&node| stats.weights[node]),
    }
    arrays.set_item("value", ordered.into_pyarray(py))?;
    Ok(arrays)
}
