//! Models on their way to and from other libraries, and into one another.

use std::collections::BTreeSet;

use numpy::{PyReadonlyArray1, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use silvan::data::{Feature, Schema};
use silvan::model::{ForeignModel, ForeignTree};

use crate::call::call;
use crate::data::DatasetInput;
use crate::model::Model;
use crate::settings::named;

/// Joins forests.
#[pyfunction]
pub fn merge(py: Python, models: Vec<Bound<Model>>, n_jobs: Option<isize>) -> PyResult<Model> {
    let models: Vec<_> = models.iter().map(|model| model.get().model.clone()).collect();
    call(py, n_jobs, |run| silvan::Model::merge(&models, run)).map(Model::from)
}

/// The bytes of a model in ONNX, and the warnings about it.
#[pyfunction]
pub fn to_onnx(py: Python, model: &Model) -> PyResult<(Vec<u8>, Vec<String>)> {
    call(py, None, |_| silvan_onnx::export(&model.model)).map(|onnx| (onnx.bytes, onnx.warnings))
}

/// The names of the features that float32 is too coarse for.
#[pyfunction]
pub fn features_finer_than_float32(model: &Model) -> Vec<String> {
    names(model.model.features_finer_than_float32())
}

/// The names of the features that lose many of their splits in float32.
#[pyfunction]
pub fn features_ruined_by_float32(model: &Model) -> Vec<String> {
    names(model.model.features_ruined_by_float32())
}

/// The names of the features that hold dates or times.
#[pyfunction]
pub fn features_in_seconds(model: &Model) -> Vec<String> {
    names(model.model.features_in_seconds())
}

/// The names of the dates of which some split reads a part, such as the weekday.
#[pyfunction]
pub fn features_with_parts(model: &Model) -> Vec<String> {
    names(model.model.features_with_parts())
}

/// The names of the features of which some split reads the levels or a part of a date.
#[pyfunction]
pub fn features_without_plain_thresholds(model: &Model) -> Vec<String> {
    let schema = model.model.schema();
    let splits = model.model.trees().flat_map(|tree| (0..tree.nodes()).filter_map(|node| tree.branching(node)));
    let others = splits.filter(|split| split.part.is_some() || schema.levels(split.feature).is_some());
    let features: BTreeSet<usize> = others.map(|split| split.feature).collect();
    names(features.into_iter().map(|feature| &schema.features()[feature]).collect())
}

fn names(features: Vec<&Feature>) -> Vec<String> {
    features.into_iter().map(|feature| feature.name.clone()).collect()
}

/// A sentence for each ability that an export loses.
#[pyfunction]
pub fn left_out_of_exports(model: &Model) -> Vec<String> {
    model.model.left_out_of_exports()
}

/// Contiguous arrays, under the names that scikit-learn's `tree_` gives them.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct TreeInput<'py> {
    seed: u64,
    children_left: PyReadonlyArray1<'py, i64>,
    children_right: PyReadonlyArray1<'py, i64>,
    feature: PyReadonlyArray1<'py, i64>,
    threshold: PyReadonlyArray1<'py, f64>,
    missing_go_to_left: PyReadonlyArray1<'py, bool>,
    n_node_samples: PyReadonlyArray1<'py, i64>,
    weighted_n_node_samples: PyReadonlyArray1<'py, f64>,
    impurity: PyReadonlyArray1<'py, f64>,
    value: PyReadonlyArrayDyn<'py, f64>,
}

impl TreeInput<'_> {
    fn tree(&self) -> PyResult<ForeignTree<'_>> {
        Ok(ForeignTree {
            seed: self.seed,
            children: [self.children_left.as_slice()?, self.children_right.as_slice()?],
            features: self.feature.as_slice()?,
            thresholds: self.threshold.as_slice()?,
            missing_left: self.missing_go_to_left.as_slice()?,
            rows: self.n_node_samples.as_slice()?,
            weights: self.weighted_n_node_samples.as_slice()?,
            impurities: self.impurity.as_slice()?,
            values: self.value.as_slice()?,
        })
    }
}

/// A model of scikit-learn's trees, with the columns and outputs of `example`.
#[pyfunction]
pub fn from_sklearn(
    py: Python,
    algorithm: &str,
    criterion: &str,
    example: DatasetInput,
    trees: Vec<TreeInput>,
) -> PyResult<Model> {
    let example = example.dataset()?;
    let foreign = ForeignModel {
        schema: Schema::of(example.table()),
        outputs: example.targets().iter().map(|target| target.output().clone()).collect(),
        algorithm: named(algorithm)?,
        criterion: named(criterion)?,
        rounds_to_float32: true,
        trees: trees.iter().map(TreeInput::tree).collect::<PyResult<_>>()?,
    };
    call(py, None, |run| foreign.import(run)).map(Model::from)
}
