//! The fitted model as a Python object. Matrices leave it flat, row after row.

use std::path::PathBuf;
use std::sync::OnceLock;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict};
use silvan::explain::Paths;
use silvan::memory::{ensure_array, ensure_room};
use silvan::model::Tree;
use silvan::settings::Named;
use silvan::{ClassWeights, CompressedModel, Error, Predictions, Preorder, Run, Table};

use crate::call::{call, call_reporting, exception};
use crate::data::{DatasetInput, TableInput};
use crate::loading::naming;
use crate::settings::{named, parameter_name_in, parameters, settings, spelled};

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Classes<'py> = Vec<Array<'py, u32>>;
pub type Jobs = Option<isize>;

#[pyclass(frozen, module = "silvan._native")]
pub struct Model {
    pub model: silvan::Model,
    /// All the trees, where `model` has only the first few.
    pub compressed: Option<CompressedModel<PyBackedBytes>>,
    preorder: OnceLock<Preorder>,
}

impl From<silvan::Model> for Model {
    fn from(model: silvan::Model) -> Self {
        Self { model, compressed: None, preorder: OnceLock::new() }
    }
}

/// Grows a model, or adds trees to `start`. Early stopping watches the `validation` rows, if there are any.
#[pyfunction]
#[pyo3(signature = (algorithm, parameters, data, start, n_jobs, report, validation = None))]
pub fn fit(
    algorithm: &str,
    parameters: &Bound<PyDict>,
    data: DatasetInput,
    start: Option<&Bound<Model>>,
    n_jobs: Jobs,
    report: Option<Py<PyAny>>,
    validation: Option<DatasetInput>,
) -> PyResult<Model> {
    let settings = settings(algorithm, parameters)?;
    let algorithm = named(algorithm)?;
    let data = data.dataset()?;
    let validation = validation.as_ref().map(DatasetInput::dataset).transpose()?;
    let start = start.map(|start| &start.get().model);
    let model = call_reporting(parameters.py(), n_jobs, report, |run| {
        let model = match (start, &validation) {
            (None, None) => settings.fit(&data, run),
            (None, Some(validation)) => settings.fit_validated(&data, validation, run),
            (Some(start), None) => settings.fit_more(start, &data, run),
            (Some(start), Some(validation)) => settings.fit_more_validated(start, &data, validation, run),
        };
        model.map_err(|error| match error {
            Error::Setting { setting, problem } => {
                Error::Setting { setting: parameter_name_in(algorithm, setting), problem }
            }
            error => error,
        })
    });
    model.map(Model::from)
}

/// Reads the bytes of a model file. The pickles of release 0.1 refer to this function by its name.
#[pyfunction]
pub fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Model> {
    call(py, None, |run| silvan::Model::from_bytes(bytes, run)).map(Model::from)
}

fn copy(predictions: &Predictions) -> silvan::Result<Vec<f64>> {
    let values = predictions.try_values()?;
    ensure_array::<f64>(values.len(), 1)?;
    Ok(values.to_vec())
}

impl Model {
    fn predictions(&self, table: &Table, run: Run) -> silvan::Result<Predictions> {
        match &self.compressed {
            Some(compressed) => compressed.predict(table, run),
            None => self.model.predict(table, run),
        }
    }

    fn preorder(&self) -> silvan::Result<&Preorder> {
        if self.preorder.get().is_none() {
            ensure_room(self.model.trees().map(Tree::nodes).sum(), 2 * size_of::<u32>())?;
        }
        Ok(self.preorder.get_or_init(|| Preorder::of(&self.model)))
    }

    /// What `keep` takes from the predictions after each tree.
    fn each_stage<'py, T: numpy::Element>(
        &self,
        py: Python<'py>,
        table: &TableInput,
        keep: fn(&Predictions) -> silvan::Result<Vec<T>>,
    ) -> PyResult<Vec<Array<'py, T>>> {
        let table = table.table()?;
        let mut stages = Vec::new();
        call(py, None, |run| self.model.stages(&table, run, |stage| stages.push(keep(stage))))?;
        stages.into_iter().map(|stage| Ok(stage.map_err(exception)?.into_pyarray(py))).collect()
    }

    fn classes<'py>(&self, py: Python<'py>, predictions: &Predictions) -> PyResult<Classes<'py>> {
        let of_output = |output| Ok(predictions.try_classes(output).map_err(exception)?.into_pyarray(py));
        (0..self.model.outputs().len()).map(of_output).collect()
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python, bytes: &[u8]) -> PyResult<Self> {
        from_bytes(py, bytes)
    }

    #[getter]
    fn algorithm(&self) -> &'static str {
        self.model.algorithm().name()
    }

    #[getter]
    fn base(&self) -> &'static str {
        self.model.base().name()
    }

    #[getter]
    fn criterion(&self) -> String {
        spelled(self.model.criterion().name())
    }

    #[getter]
    fn vote(&self) -> &'static str {
        self.model.vote().name()
    }

    #[getter]
    fn tuning<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let Some(tuning) = self.model.tuning() else { return Ok(None) };
        let chosen = PyDict::new(py);
        chosen.set_item("min_samples_split", tuning.min_split())?;
        chosen.set_item("factor", tuning.factor())?;
        Ok(Some(chosen))
    }

    #[getter]
    fn why_not_tuned(&self) -> Option<&'static str> {
        self.model.why_not_tuned()
    }

    #[getter]
    fn has_quantiles(&self) -> bool {
        self.model.has_quantiles()
    }

    #[getter]
    fn n_trees(&self) -> usize {
        self.model.trees().len()
    }

    #[getter]
    fn training_rows(&self) -> Option<usize> {
        self.model.training_rows()
    }

    #[getter]
    fn rounds(&self) -> usize {
        self.model.rounds()
    }

    #[getter]
    fn trees_per_round(&self) -> usize {
        self.model.trees_per_round()
    }

    /// The scores before the first tree. Only a sum of trees has any.
    #[getter]
    pub fn base_scores(&self) -> &[f64] {
        self.model.combiner().as_sum().map_or(&[], |sum| &sum.base)
    }

    /// The training and the validation loss by round. Without early stopping they are empty.
    #[getter]
    fn loss_curves<'py>(&self, py: Python<'py>) -> [Array<'py, f64>; 2] {
        let curves = self.model.loss_curves().map(|curves| [&curves.training[..], &curves.validation]);
        curves.unwrap_or_default().map(|losses| PyArray1::from_slice(py, losses))
    }

    #[getter]
    fn selection<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        self.model.selection().map(|selection| crate::selection::describe(py, selection)).transpose()
    }

    /// The recorded settings of the fit, and otherwise those that the model itself shows.
    #[getter]
    fn parameters<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let shown = PyDict::new(py);
        shown.set_item("n_estimators", self.n_trees())?;
        shown.set_item("criterion", self.criterion())?;
        shown.set_item("vote", self.vote())?;
        shown.set_item("quantiles", self.has_quantiles() && self.base_scores().is_empty())?;
        if self.model.has_balanced_bags() {
            shown.set_item("class_weight", spelled(ClassWeights::BalancedDraws.name()))?;
        }
        if self.model.training_rows().is_some() {
            shown.set_item("bootstrap", self.model.has_bags())?;
        }
        if let Some(((positive, threshold), classes)) = self.threshold().zip(self.model.classes()) {
            shown.set_item("pos_label", &classes.labels()[positive])?;
            shown.set_item("threshold", threshold)?;
        }
        shown.update(parameters(py, &self.model)?.as_mapping())?;
        Ok(shown)
    }

    /// The index of the positive class and its threshold, if the model has one.
    #[getter]
    fn threshold(&self) -> Option<(usize, f64)> {
        self.model.decision().and_then(|decision| Some((decision.positive, decision.threshold?)))
    }

    #[getter]
    fn n_features(&self) -> usize {
        self.model.schema().width()
    }

    #[getter]
    fn feature_names(&self) -> Option<Vec<&str>> {
        let schema = self.model.schema();
        schema.is_named().then(|| schema.features().iter().map(|feature| feature.name.as_str()).collect())
    }

    #[getter]
    fn is_categorical<'py>(&self, py: Python<'py>) -> Array<'py, bool> {
        let schema = self.model.schema();
        PyArray1::from_iter(py, (0..schema.width()).map(|feature| schema.levels(feature).is_some()))
    }

    /// For each output, the kind and the spelling of its labels, or `None` for regression.
    #[getter]
    fn outputs(&self) -> Vec<Option<(&'static str, &[String])>> {
        let classes = self.model.outputs().iter().map(|output| output.classes.as_ref());
        classes.map(|classes| classes.map(|c| (c.kind().name(), c.labels()))).collect()
    }

    #[getter]
    fn seeds(&self) -> Vec<u64> {
        self.model.trees().map(Tree::seed).collect()
    }

    /// The features that each tree drew, if it drew them once for all its nodes.
    #[getter]
    fn tree_features(&self) -> Vec<Option<&[u32]>> {
        self.model.trees().map(Tree::features).collect()
    }

    /// The weight and the error of each tree of a boosted model.
    #[getter]
    fn boosting(&self) -> Vec<(f64, f64)> {
        self.model.boosting().unwrap_or_default().iter().map(|member| (member.weight, member.error)).collect()
    }

    #[getter]
    fn depths(&self) -> Vec<usize> {
        self.model.trees().map(Tree::depth).collect()
    }

    #[getter]
    fn leaf_counts(&self) -> Vec<usize> {
        self.model.trees().map(Tree::leaves).collect()
    }

    fn predict<'py>(&self, py: Python<'py>, table: TableInput, n_jobs: Jobs) -> PyResult<Array<'py, f64>> {
        let table = table.table()?;
        let predictions = call(py, n_jobs, |run| {
            let predictions = self.predictions(&table, run)?;
            predictions.try_values()?;
            Ok(predictions)
        })?;
        Ok(predictions.into_values().into_pyarray(py))
    }

    /// For each output, each row's class.
    fn classify<'py>(&self, py: Python<'py>, table: TableInput, n_jobs: Jobs) -> PyResult<Vec<Array<'py, u32>>> {
        let table = table.table()?;
        let predictions = call(py, n_jobs, |run| self.predictions(&table, run))?;
        self.classes(py, &predictions)
    }

    fn margins<'py>(&self, py: Python<'py>, table: TableInput) -> PyResult<Array<'py, f64>> {
        let table = table.table()?;
        Ok(call(py, None, |run| self.model.predict(&table, run)?.margins())?.into_pyarray(py))
    }

    /// The predictions, or their margins, after each tree.
    fn stages<'py>(&self, py: Python<'py>, table: TableInput, margins: bool) -> PyResult<Vec<Array<'py, f64>>> {
        self.each_stage(py, &table, if margins { Predictions::margins } else { copy })
    }

    /// The predicted classes after each tree.
    fn stage_classes<'py>(&self, py: Python<'py>, table: TableInput) -> PyResult<Vec<Array<'py, u32>>> {
        self.each_stage(py, &table, |stage| stage.try_classes(0))
    }

    /// For each tree in turn, the leaf of each row.
    fn leaves<'py>(&self, py: Python<'py>, table: TableInput, n_jobs: Jobs) -> PyResult<Array<'py, usize>> {
        let table = table.table()?;
        Ok(call(py, n_jobs, |run| self.preorder()?.leaves_by_tree(&table, run))?.into_pyarray(py))
    }

    /// The nodes that the rows pass, where each row's begin, and where each tree's numbers begin.
    fn paths<'py>(&self, py: Python<'py>, table: TableInput, n_jobs: Jobs) -> PyResult<[Array<'py, usize>; 3]> {
        let table = table.table()?;
        let Paths { starts, nodes } = call(py, n_jobs, |run| self.preorder()?.paths(&table, run))?;
        Ok([nodes, starts, self.preorder().map_err(exception)?.tree_starts().to_vec()]
            .map(|numbers| numbers.into_pyarray(py)))
    }

    /// The out-of-bag predictions, their classes if any, and the reason why they must not be scored, if there is one.
    fn out_of_bag<'py>(
        &self,
        py: Python<'py>,
        data: DatasetInput,
        n_jobs: Jobs,
    ) -> PyResult<(Array<'py, f64>, Classes<'py>, Option<String>)> {
        let data = data.dataset()?;
        let result = call(py, n_jobs, |run| self.model.out_of_bag(&data, run))?;
        let objection = result.check_coverage().err().map(|error| error.to_string());
        let classes = self.model.classes().map(|_| self.classes(py, result.predictions())).transpose()?;
        Ok((copy(result.predictions()).map_err(exception)?.into_pyarray(py), classes.unwrap_or_default(), objection))
    }

    /// The training rows of each tree.
    fn samples<'py>(&self, py: Python<'py>) -> PyResult<Vec<Array<'py, u32>>> {
        ensure_room(self.model.training_rows().unwrap_or(0), 2 * size_of::<u32>() * self.n_trees())
            .map_err(exception)?;
        match self.model.training_rows().filter(|_| !self.model.has_bags() && self.model.require_target().is_ok()) {
            Some(rows) => Ok(self.model.trees().map(|_| PyArray1::from_iter(py, 0..rows as u32)).collect()),
            None => Ok(self.model.bags().map_err(exception)?.map(|bag| bag.into_pyarray(py)).collect()),
        }
    }

    fn importances<'py>(&self, py: Python<'py>, n_jobs: Jobs) -> PyResult<Array<'py, f64>> {
        Ok(call(py, n_jobs, |run| self.model.importances(run))?.into_pyarray(py))
    }

    /// The alpha and the impurity of each step in pruning the first tree.
    fn pruning_path(&self, py: Python) -> PyResult<Vec<(f64, f64)>> {
        let steps = call(py, None, |_| self.model.pruning_path(0))?;
        Ok(steps.into_iter().map(|step| (step.alpha, step.impurity)).collect())
    }

    fn nodes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        crate::nodes::arrays(py, &self.model, self.preorder().map_err(exception)?)
    }

    fn members(&self, py: Python, n_jobs: Jobs) -> PyResult<Vec<Self>> {
        Ok(call(py, n_jobs, |run| self.model.members(run))?.into_iter().map(Self::from).collect())
    }

    fn first_rounds(&self, py: Python, rounds: usize, n_jobs: Jobs) -> PyResult<Self> {
        call(py, n_jobs, |run| self.model.first_rounds(rounds, run)).map(Self::from)
    }

    fn with_members(&self, py: Python, members: Vec<Bound<Self>>, n_jobs: Jobs) -> PyResult<Self> {
        let members: Vec<_> = members.iter().map(|member| member.get().model.clone()).collect();
        call(py, n_jobs, |run| self.model.with_members(&members, run)).map(Self::from)
    }

    fn save(&self, py: Python, path: PathBuf, n_jobs: Jobs) -> PyResult<()> {
        call(py, n_jobs, |run| self.model.save(&path, run).map_err(naming(&path)))
    }

    /// skops rebuilds an object only by calling its own class, never by another function.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        let bytes = call(py, None, |run| self.model.to_bytes(run))?;
        Ok((py.get_type::<Self>().into_any(), (PyBytes::new(py, &bytes),)))
    }

    /// A model never changes, so copies can share it.
    fn __deepcopy__<'py>(this: Bound<'py, Self>, _memo: &Bound<PyAny>) -> Bound<'py, Self> {
        this
    }
}
