//! Reads the estimators' parameters, under their Python names, as the engine's settings, and back.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use silvan::settings::{EarlyStopping, Named, Value};
use silvan::{Algorithm, Amount, ClassWeights, FeatureSampling, MaxFeatures, Model, Monotonic, Settings, Threshold};

/// The settings that Python calls by scikit-learn's names.
const RENAMED: [(&str, &str); 12] = [
    ("trees", "n_estimators"),
    ("seed", "random_state"),
    ("class_weights", "class_weight"),
    ("positive", "pos_label"),
    ("monotonic", "monotonic_cst"),
    ("max_leaves", "max_leaf_nodes"),
    ("min_split", "min_samples_split"),
    ("min_leaf", "min_samples_leaf"),
    ("min_leaf_weight", "min_weight_fraction_leaf"),
    ("interactions", "interaction_cst"),
    ("patience", "n_iter_no_change"),
    ("tolerance", "tol"),
];

/// The settings that the histogram boosters call by other names than the forests.
const RENAMED_IN_BOOSTING: [(&str, &str); 3] =
    [("trees", "max_iter"), ("max_samples", "subsample"), ("validation", "validation_fraction")];

/// The choice that has this name.
pub fn named<T: Named>(name: &str) -> PyResult<T> {
    T::from_name(name).ok_or_else(|| PyValueError::new_err(format!("`{name}` is not a choice")))
}

/// A choice's name as a parameter's value.
pub fn spelled(name: &str) -> String {
    name.replace('-', "_")
}

/// What Python calls one of the engine's settings.
pub fn parameter_name(setting: &str) -> &str {
    RENAMED.iter().find(|names| names.0 == setting).map_or(setting, |names| names.1)
}

/// What the estimators of one algorithm call a setting.
pub fn parameter_name_in(algorithm: Algorithm, setting: &str) -> &str {
    let renamed = RENAMED_IN_BOOSTING.iter().find(|names| algorithm == Algorithm::Boosting && names.0 == setting);
    renamed.map_or(parameter_name(setting), |names| names.1)
}

/// The settings that a model remembers, under the parameters' names where they have any.
pub fn parameters<'py>(py: Python<'py>, model: &Model) -> PyResult<Bound<'py, PyDict>> {
    let parameters = PyDict::new(py);
    for (setting, value) in model.settings().iter() {
        let name = parameter_name_in(model.algorithm(), setting);
        match value {
            Value::None => parameters.set_item(name, py.None()),
            Value::Flag(flag) => parameters.set_item(name, flag),
            Value::Count(count) => parameters.set_item(name, count),
            Value::Number(number) => parameters.set_item(name, number),
            Value::Choice(choice) => parameters.set_item(name, spelled(choice)),
            Value::Label(label) => parameters.set_item(name, label),
            Value::PerFeature(numbers) => parameters.set_item(name, numbers),
            Value::PerClass(numbers) => parameters.set_item(name, numbers),
        }?;
    }
    Ok(parameters)
}

/// A parameter that has no setting is an error, so that none can be accepted and then ignored.
pub fn settings(algorithm: &str, parameters: &Bound<PyDict>) -> PyResult<Settings> {
    parameters.iter().try_fold(Settings::new(named(algorithm)?), |settings, (name, value)| {
        Ok(match name.extract()? {
            "class_weight" | "interaction_cst" | "max_samples" | "monotonic_cst" | "pos_label" | "threshold"
                if value.is_none() =>
            {
                settings
            }
            "base" => settings.base(named(value.extract()?)?),
            "bootstrap" => settings.bootstrap(value.extract()?),
            "ccp_alpha" => settings.ccp_alpha(value.extract()?),
            "class_weight" => settings.class_weights(class_weights(&value)?),
            "contamination" => settings.contamination(value.extract()?),
            "criterion" => settings.criterion(named(value.extract()?)?),
            "drawn_seed" => settings.drawn_seed(value.extract()?),
            "early_stopping" => settings.early_stopping(early_stopping(&value)?),
            "feature_sampling" => settings.feature_sampling(feature_sampling(&value)?),
            "interaction_cst" => settings.interactions(value.extract()?),
            "l2_regularization" => settings.l2_regularization(value.extract()?),
            "learning_rate" => settings.learning_rate(value.extract()?),
            "loss" => settings.loss(named(value.extract()?)?),
            "max_bins" => settings.max_bins(value.extract::<Option<usize>>()?),
            "max_depth" => settings.max_depth(value.extract::<Option<usize>>()?),
            "max_features" => settings.max_features(max_features(&value)?),
            "max_iter" => settings.trees(value.extract()?),
            "max_leaf_nodes" => settings.max_leaves(value.extract::<Option<usize>>()?),
            "max_samples" => settings.max_samples(amount(&value)?),
            "min_gain" => settings.min_gain(value.extract()?),
            "min_impurity_decrease" => settings.min_impurity_decrease(value.extract()?),
            "min_samples_leaf" => settings.min_leaf(amount(&value)?),
            "min_samples_split" => settings.min_split(amount(&value)?),
            "min_weight_fraction_leaf" => settings.min_leaf_weight(value.extract()?),
            "monotonic_cst" => settings.monotonic(constraints(&value)?),
            "n_estimators" if value.eq("auto")? => settings.auto_trees(),
            "n_estimators" => settings.trees(value.extract()?),
            "pos_label" => settings.positive(value.str()?.to_string()),
            "pruning_confidence" => settings.pruning_confidence(value.extract::<Option<f64>>()?),
            "quantile" => settings.quantile(value.extract()?),
            "quantiles" => settings.quantiles(value.extract()?),
            "random_state" => settings.seed(value.extract()?),
            "splitter" => settings.random_cuts(value.eq("random")?),
            "subsample" => settings.max_samples(Amount::Fraction(value.extract()?)),
            "threshold" if value.eq("auto")? => settings.threshold(Threshold::Auto),
            "threshold" => settings.threshold(Threshold::At(value.extract()?)),
            "tune" => settings.tune(value.extract()?),
            "vote" => settings.vote(named(value.extract()?)?),
            name => return Err(PyValueError::new_err(format!("silvan's trees have no parameter `{name}`"))),
        })
    })
}

/// How many of `features` the parameter `max_features` draws.
#[pyfunction]
pub fn count_features(rule: &Bound<PyAny>, features: usize) -> PyResult<usize> {
    Ok(max_features(rule)?.of(features))
}

pub fn amount(value: &Bound<PyAny>) -> PyResult<Amount> {
    value.extract().map(Amount::Count).or_else(|_| value.extract().map(Amount::Fraction))
}

/// `validation_fraction`, `n_iter_no_change` and `tol`.
fn early_stopping(value: &Bound<PyAny>) -> PyResult<EarlyStopping> {
    let (validation, patience, tolerance): (Option<Bound<PyAny>>, _, _) = value.extract()?;
    Ok(EarlyStopping { validation: validation.as_ref().map(amount).transpose()?, patience, tolerance })
}

fn max_features(value: &Bound<PyAny>) -> PyResult<MaxFeatures> {
    if value.is_none() {
        return Ok(MaxFeatures::All);
    }
    if let Ok(rule) = value.extract() {
        return named(rule);
    }
    amount(value).map(MaxFeatures::from)
}

/// A name, or bagging's `max_features` and `bootstrap_features`.
fn feature_sampling(value: &Bound<PyAny>) -> PyResult<FeatureSampling> {
    match value.extract::<(Bound<PyAny>, bool)>() {
        Ok((per_tree, replace)) => Ok(FeatureSampling::Both { per_tree: max_features(&per_tree)?, replace }),
        Err(_) => named(value.extract()?),
    }
}

fn class_weights(value: &Bound<PyAny>) -> PyResult<ClassWeights> {
    match value.extract() {
        Ok(preset) => named(preset),
        Err(_) => value.extract().map(ClassWeights::Given),
    }
}

fn constraints(value: &Bound<PyAny>) -> PyResult<Vec<Monotonic>> {
    let constraint = |sign: PyResult<Bound<PyAny>>| match sign?.extract() {
        Ok(-1.0) => Ok(Monotonic::Decreasing),
        Ok(0.0) => Ok(Monotonic::Free),
        Ok(1.0f64) => Ok(Monotonic::Increasing),
        _ => Err(PyValueError::new_err("monotonic_cst must hold -1, 0 or 1 for each feature")),
    };
    value.try_iter()?.map(constraint).collect()
}
