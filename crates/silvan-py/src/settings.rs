//! Reads the estimators' parameters, under their Python names, as the engine's settings.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use silvan::{
    Algorithm, Amount, Base, ClassWeights, Criterion, FeatureSampling, Loss, MaxFeatures, Monotonic, Settings,
    Threshold, Vote,
};

pub const ALGORITHMS: [(&str, Algorithm); 5] = [
    ("forest", Algorithm::Forest),
    ("extra-trees", Algorithm::ExtraTrees),
    ("bagging", Algorithm::Bagging),
    ("tree", Algorithm::Tree),
    ("adaboost", Algorithm::AdaBoost),
];
pub const BASES: [(&str, Base); 3] = [("cart", Base::Cart), ("id3", Base::Id3), ("c45", Base::C45)];
pub const CRITERIA: [(&str, Criterion); 7] = [
    ("gini", Criterion::Gini),
    ("entropy", Criterion::Entropy),
    ("log_loss", Criterion::Entropy),
    ("squared_error", Criterion::SquaredError),
    ("friedman_mse", Criterion::SquaredError),
    ("absolute_error", Criterion::AbsoluteError),
    ("poisson", Criterion::Poisson),
];
pub const VOTES: [(&str, Vote); 2] = [("soft", Vote::Soft), ("hard", Vote::Hard)];
const LOSSES: [(&str, Loss); 3] =
    [("linear", Loss::Linear), ("square", Loss::Square), ("exponential", Loss::Exponential)];
const SPLITTERS: [(&str, bool); 2] = [("best", false), ("random", true)];
const SAMPLINGS: [(&str, FeatureSampling); 2] = [("node", FeatureSampling::Node), ("tree", FeatureSampling::Tree)];
const FEATURE_RULES: [(&str, MaxFeatures); 4] = [
    ("sqrt", MaxFeatures::Sqrt),
    ("log2", MaxFeatures::Log2),
    ("log2+1", MaxFeatures::Log2PlusOne),
    ("third", MaxFeatures::Third),
];

/// The choice that has this name.
pub fn named<T: Clone>(name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let choice = choices.iter().find(|choice| choice.0 == name);
    choice.map(|choice| choice.1.clone()).ok_or_else(|| PyValueError::new_err(format!("`{name}` is not a choice")))
}

/// The first name of a choice.
pub fn name_of<T: PartialEq>(value: &T, choices: &[(&'static str, T)]) -> &'static str {
    choices.iter().find(|choice| choice.1 == *value).map_or("unknown", |choice| choice.0)
}

/// What Python calls one of the engine's settings.
pub fn parameter_name(setting: &str) -> &str {
    match setting {
        "trees" => "n_estimators",
        "class_weights" => "class_weight",
        "positive" => "pos_label",
        "monotonic" => "monotonic_cst",
        "max_leaves" => "max_leaf_nodes",
        "min_split" => "min_samples_split",
        "min_leaf" => "min_samples_leaf",
        "min_leaf_weight" => "min_weight_fraction_leaf",
        same => same,
    }
}

/// A parameter that has no setting is an error, so that none can be accepted and then ignored.
pub fn settings(algorithm: &str, parameters: &Bound<PyDict>) -> PyResult<Settings> {
    parameters.iter().try_fold(Settings::new(named(algorithm, &ALGORITHMS)?), |settings, (name, value)| {
        Ok(match name.extract()? {
            "class_weight" | "max_samples" | "monotonic_cst" | "pos_label" | "threshold" if value.is_none() => settings,
            "base" => settings.base(named(value.extract()?, &BASES)?),
            "bootstrap" => settings.bootstrap(value.extract()?),
            "ccp_alpha" => settings.ccp_alpha(value.extract()?),
            "class_weight" => settings.class_weights(class_weights(&value)?),
            "criterion" => settings.criterion(named(value.extract()?, &CRITERIA)?),
            "feature_sampling" => settings.feature_sampling(feature_sampling(&value)?),
            "learning_rate" => settings.learning_rate(value.extract()?),
            "loss" => settings.loss(named(value.extract()?, &LOSSES)?),
            "max_bins" => settings.max_bins(value.extract::<Option<usize>>()?),
            "max_depth" => settings.max_depth(value.extract::<Option<usize>>()?),
            "max_features" => settings.max_features(max_features(&value)?),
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
            "quantiles" => settings.quantiles(value.extract()?),
            "random_state" => settings.seed(value.extract()?),
            "splitter" => settings.random_cuts(named(value.extract()?, &SPLITTERS)?),
            "threshold" if value.eq("auto")? => settings.threshold(Threshold::Auto),
            "threshold" => settings.threshold(Threshold::At(value.extract()?)),
            "vote" => settings.vote(named(value.extract()?, &VOTES)?),
            name => return Err(PyValueError::new_err(format!("silvan's trees have no parameter `{name}`"))),
        })
    })
}

/// How many of `features` the parameter `max_features` draws.
#[pyfunction]
pub fn count_features(rule: &Bound<PyAny>, features: usize) -> PyResult<usize> {
    Ok(max_features(rule)?.of(features))
}

fn amount(value: &Bound<PyAny>) -> PyResult<Amount> {
    value.extract().map(Amount::Count).or_else(|_| value.extract().map(Amount::Fraction))
}

fn max_features(value: &Bound<PyAny>) -> PyResult<MaxFeatures> {
    if value.is_none() {
        return Ok(MaxFeatures::All);
    }
    if let Ok(rule) = value.extract() {
        return named(rule, &FEATURE_RULES);
    }
    Ok(match amount(value)? {
        Amount::Count(count) => MaxFeatures::Count(count),
        Amount::Fraction(share) => MaxFeatures::Fraction(share),
    })
}

/// A name, or bagging's `max_features` and `bootstrap_features`.
fn feature_sampling(value: &Bound<PyAny>) -> PyResult<FeatureSampling> {
    match value.extract::<(Bound<PyAny>, bool)>() {
        Ok((per_tree, replace)) => Ok(FeatureSampling::Both { per_tree: max_features(&per_tree)?, replace }),
        Err(_) => named(value.extract()?, &SAMPLINGS),
    }
}

fn class_weights(value: &Bound<PyAny>) -> PyResult<ClassWeights> {
    let presets = [
        ("balanced", ClassWeights::Balanced),
        ("balanced_subsample", ClassWeights::BalancedPerBag),
        ("balanced_draws", ClassWeights::BalancedDraws),
    ];
    match value.extract() {
        Ok(preset) => named(preset, &presets),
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
