//! Settings as serde sees them: a flat map from the names of the builder's methods to their arguments.

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::Settings;
use super::adaboost::AdaBoostSettings;
use super::boosting::BoostingSettings;
use super::family::Family;
use super::forest::ForestSettings;
use super::isolation::IsolationSettings;
use crate::grow::TreeSettings;
use crate::settings::{
    Algorithm, Amount, Base, ClassWeights, EarlyStopping, FeatureSampling, Loss, MaxFeatures, Monotonic, Threshold,
    Vote,
};
use crate::{Criterion, Error};

/// Declares the form with a field for each method of one argument. `None` means that the method is not called.
macro_rules! form {
    ($($method:ident: $argument:ty,)+) => {
        #[derive(Default, Serialize, Deserialize)]
        #[serde(rename = "Settings", default, deny_unknown_fields)]
        struct Form {
            algorithm: Algorithm,
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            auto_trees: bool,
            $(
                #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "given")]
                $method: Option<$argument>,
            )+
        }

        impl Form {
            fn into_settings(self) -> Settings {
                let mut settings = Settings::new(self.algorithm);
                $(if let Some(argument) = self.$method {
                    settings = settings.$method(argument);
                })+
                if self.auto_trees { settings.auto_trees() } else { settings }
            }

            fn without(self, defaults: &Self) -> Self {
                Self { $($method: self.$method.filter(|own| defaults.$method.as_ref() != Some(own)),)+ ..self }
            }
        }
    };
}

form! {
    trees: usize,
    seed: u64,
    drawn_seed: u64,
    class_weights: ClassWeights,
    positive: String,
    threshold: Threshold,
    base: Base,
    criterion: Criterion,
    max_features: MaxFeatures,
    feature_sampling: FeatureSampling,
    random_cuts: bool,
    max_bins: Option<usize>,
    max_depth: Option<usize>,
    max_leaves: Option<usize>,
    min_split: Amount,
    min_leaf: Amount,
    min_leaf_weight: f64,
    min_gain: f64,
    min_impurity_decrease: f64,
    ccp_alpha: f64,
    pruning_confidence: Option<f64>,
    monotonic: Vec<Monotonic>,
    bootstrap: bool,
    max_samples: Amount,
    vote: Vote,
    quantiles: bool,
    tune: bool,
    learning_rate: f64,
    loss: Loss,
    quantile: f64,
    l2_regularization: f64,
    interactions: Vec<Vec<usize>>,
    early_stopping: EarlyStopping,
    contamination: f64,
}

/// Tells a null, which lifts a limit, from a field that is left out.
fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl Form {
    /// Every struct is taken apart in full, so that a new setting cannot be forgotten here.
    fn of(settings: Settings) -> Self {
        let Settings {
            algorithm,
            family,
            tree,
            trees,
            seed,
            is_seed_drawn,
            has_min_leaf,
            class_weights,
            positive,
            threshold,
            misplaced: _,
        } = settings;
        let (seed, drawn_seed) = if is_seed_drawn { (None, Some(seed)) } else { (Some(seed), None) };
        let class_weights = Some(class_weights);
        let min_leaf = has_min_leaf.then_some(tree.min_leaf);
        let of_tree = Self { min_leaf, ..Self::of_tree(tree) };
        let form = Self { algorithm, trees, seed, drawn_seed, class_weights, positive, threshold, ..of_tree };
        match family {
            Family::Forest(ForestSettings { bootstrap, max_samples, vote, auto_trees, quantiles, tune }) => Self {
                bootstrap: Some(bootstrap),
                max_samples,
                vote: Some(vote),
                auto_trees,
                quantiles: Some(quantiles),
                tune,
                ..form
            },
            Family::AdaBoost(AdaBoostSettings { learning_rate, loss }) => {
                Self { learning_rate: Some(learning_rate), loss: Some(loss), ..form }
            }
            Family::Boosting(own) => form.with_boosting(own),
            Family::Isolation(IsolationSettings { max_samples, bootstrap, contamination }) => {
                Self { max_samples, bootstrap: Some(bootstrap), contamination, ..form }
            }
        }
    }

    fn of_tree(tree: TreeSettings) -> Self {
        let TreeSettings {
            base,
            criterion,
            max_features,
            feature_sampling,
            random_cuts,
            // It follows from the algorithm.
            best_subsets: _,
            max_bins,
            max_depth,
            max_leaves,
            min_split,
            // Its default depends on the target, so it is written only if it was set.
            min_leaf: _,
            min_leaf_weight,
            min_gain,
            min_impurity_decrease,
            ccp_alpha,
            pruning_confidence,
            monotonic,
        } = tree;
        Self {
            base: Some(base),
            criterion,
            max_features,
            feature_sampling: Some(feature_sampling),
            random_cuts: Some(random_cuts),
            max_bins: Some(max_bins),
            max_depth,
            max_leaves: Some(max_leaves),
            min_split: Some(min_split),
            min_leaf_weight: Some(min_leaf_weight),
            min_gain: Some(min_gain),
            min_impurity_decrease: Some(min_impurity_decrease),
            ccp_alpha: Some(ccp_alpha),
            pruning_confidence: Some(pruning_confidence),
            monotonic: Some(monotonic),
            ..Self::default()
        }
    }

    fn with_boosting(self, boosting: BoostingSettings) -> Self {
        let BoostingSettings {
            tune,
            quantiles,
            loss,
            quantile,
            learning_rate,
            max_leaves,
            min_leaf,
            max_bins,
            max_samples,
            l2_regularization,
            interactions,
            early_stopping,
        } = boosting;
        Self {
            tune: Some(tune),
            quantiles: Some(quantiles),
            loss,
            quantile,
            learning_rate,
            max_leaves,
            min_leaf,
            max_bins,
            max_samples,
            l2_regularization,
            interactions: Some(interactions),
            early_stopping,
            ..self
        }
    }
}

/// The algorithm, and the settings that differ from its defaults. It takes a format that names its fields, such as JSON
/// or TOML.
impl Serialize for Settings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // The value of such a setting is not kept, so writing the rest would hide the mistake.
        if let Some(setting) = self.misplaced {
            return Err(ser::Error::custom(Error::setting(setting, self.family.why_misplaced(setting))));
        }
        Form::of(self.clone()).without(&Form::of(Self::new(self.algorithm))).serialize(serializer)
    }
}

/// A setting that is left out keeps its default, and an unknown one is refused.
impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Form::deserialize(deserializer).map(Form::into_settings)
    }
}
