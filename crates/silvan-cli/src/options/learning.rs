//! The options that decide a model. Their defaults and checks are the engine's.

use clap::Args;
use silvan::settings::Named;
use silvan::{Amount, ClassWeights, Criterion, FeatureSampling, MaxFeatures, Settings, Threshold, Vote};

use super::choices::choices;
use super::family::Family;
use crate::failure::Result;

#[derive(Args)]
#[command(next_help_heading = "Learning")]
pub struct Learning {
    #[command(flatten)]
    pub family: Family,
    /// The number of trees, or auto to add them until the out-of-bag loss settles [default: 100; 50 for adaboost]
    #[arg(long, value_name = "N", value_parser = trees)]
    pub trees: Option<Trees>,
    /// Grow the trees in full, instead of letting the out-of-bag rows choose their size and scale their answers
    #[arg(long)]
    no_tune: bool,
    /// What splits reduce [default: gini or squared-error]
    #[arg(long, value_name = "NAME", value_parser = choices::<Criterion>())]
    criterion: Option<Criterion>,
    /// The features drawn: sqrt, log2, log2+1, third, all or a number [default: sqrt for classes, else third]
    #[arg(long, value_name = "COUNT", value_parser = max_features)]
    max_features: Option<MaxFeatures>,
    /// Whether features are drawn for each node or for each tree [default: node]
    #[arg(long, value_name = "WHEN", value_parser = choices::<FeatureSampling>())]
    feature_sampling: Option<FeatureSampling>,
    /// Whether trees vote with their class shares or for one class [default: soft]
    #[arg(long, value_name = "KIND", value_parser = choices::<Vote>())]
    vote: Option<Vote>,
    /// The most splits between the root and a leaf [default: no limit; for adaboost 1, or 3 to regress]
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// The fewest rows in a leaf [default: 1]
    #[arg(long, value_name = "N")]
    min_leaf: Option<usize>,
    /// The least fall in impurity that is worth a split [default: 0]
    #[arg(long, value_name = "GAIN", allow_negative_numbers = true)]
    min_gain: Option<f64>,
    /// The rows drawn for each tree: a number, or a share such as 0.5 [default: as many as there are]
    #[arg(long, value_name = "ROWS", value_parser = amount)]
    max_samples: Option<Amount>,
    /// Draw as many rows from every class as the smallest class has
    #[arg(long)]
    balanced: bool,
    /// The one of two classes that is looked for [default: the greater number, true, or the rarer text]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    positive: Option<String>,
    /// The probability from which the positive class is predicted, or auto for the best balanced accuracy out of bag
    #[arg(long, value_name = "P", value_parser = threshold)]
    threshold: Option<Threshold>,
    /// Decides every random draw [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trees {
    Count(usize),
    Auto,
}

impl Learning {
    /// The engine's settings, checked as far as they can be before a table is read.
    pub fn settings(&self) -> Result<Settings> {
        self.settings_with(self.trees)
    }

    /// Whether an option trades accuracy for finding a rare class.
    pub fn shifts_decisions(&self) -> bool {
        self.balanced || self.threshold.is_some()
    }

    /// Like [`Self::settings`], for a verb that reads `--trees` in its own way.
    pub fn settings_with(&self, trees: Option<Trees>) -> Result<Settings> {
        let mut settings = self.family.settings()?;
        settings = match trees {
            Some(Trees::Auto) => settings.auto_trees(),
            Some(Trees::Count(count)) => settings.trees(count),
            None => settings,
        };
        settings = given(settings, self.no_tune.then_some(false), Settings::tune);
        settings = given(settings, self.positive.clone(), Settings::positive);
        settings = given(settings, self.threshold, Settings::threshold);
        settings = given(settings, self.criterion, Settings::criterion);
        settings = given(settings, self.max_features, Settings::max_features);
        settings = given(settings, self.feature_sampling, Settings::feature_sampling);
        settings = given(settings, self.vote, Settings::vote);
        settings = given(settings, self.max_depth, Settings::max_depth);
        settings = given(settings, self.min_leaf, Settings::min_leaf);
        settings = given(settings, self.min_gain, Settings::min_gain);
        settings = given(settings, self.max_samples, Settings::max_samples);
        settings = given(settings, self.balanced.then_some(ClassWeights::BalancedDraws), Settings::class_weights);
        settings = given(settings, self.seed, Settings::seed);
        settings.check()?;
        Ok(settings)
    }
}

/// Applies an option if it was given, and otherwise leaves the engine's default.
pub fn given<S, T>(settings: S, option: Option<T>, set: fn(S, T) -> S) -> S {
    option.into_iter().fold(settings, set)
}

impl Trees {
    pub fn count(self) -> Option<usize> {
        if let Self::Count(count) = self { Some(count) } else { None }
    }
}

fn trees(text: &str) -> std::result::Result<Trees, &'static str> {
    if text == "auto" {
        Ok(Trees::Auto)
    } else {
        text.parse().map(Trees::Count).map_err(|_| "give a whole number, or auto")
    }
}

fn threshold(text: &str) -> std::result::Result<Threshold, &'static str> {
    if text == "auto" {
        Ok(Threshold::Auto)
    } else {
        text.parse().map(Threshold::At).map_err(|_| "give a probability, or auto")
    }
}

fn max_features(text: &str) -> std::result::Result<MaxFeatures, &'static str> {
    let number = || amount(text).ok().map(MaxFeatures::from);
    MaxFeatures::from_name(text).or_else(number).ok_or("give sqrt, log2, log2+1, third, all or a number")
}

fn amount(text: &str) -> std::result::Result<Amount, &'static str> {
    let share = || text.parse().map(Amount::Fraction);
    text.parse().map(Amount::Count).or_else(|_| share()).map_err(|_| "give a whole number, or a share such as 0.5")
}
