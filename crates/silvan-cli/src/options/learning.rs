//! The options that decide a model. Their defaults and checks are the engine's.

use clap::Args;
use silvan::settings::Named;
use silvan::{Amount, ClassWeights, Criterion, FeatureSampling, MaxFeatures, Settings, Threshold, Vote};

use super::Learner;
use super::choices::choices;
use super::family::Family;
use crate::failure::Result;

#[derive(Args)]
#[command(next_help_heading = "Learning")]
pub struct Learning {
    #[command(flatten)]
    pub family: Family,
    /// The number of trees or boosting rounds; auto adds trees until more would hardly help [default: 100; 50 for
    /// adaboost; tuned for boosting]
    #[arg(long, value_name = "N", value_parser = trees)]
    pub trees: Option<Trees>,
    /// Turn off tuning: a forest grows its trees fully, and boosting runs 100 rounds of 31 leaves without
    /// cross-validation
    #[arg(long)]
    no_tune: bool,
    /// The measure of a split's quality [default: gini or squared-error]
    #[arg(long, value_name = "NAME", value_parser = choices::<Criterion>())]
    criterion: Option<Criterion>,
    /// How many features a split considers: sqrt, log2, log2+1, third, all or a number [default: sqrt for classes, else
    /// third; tuned for boosting, or all with --no-tune]
    #[arg(long, value_name = "COUNT", value_parser = max_features)]
    max_features: Option<MaxFeatures>,
    /// Whether features are sampled at each node or once per tree [default: node]
    #[arg(long, value_name = "WHEN", value_parser = choices::<FeatureSampling>())]
    feature_sampling: Option<FeatureSampling>,
    /// Average the trees' probabilities (soft), or count one vote per tree (hard) [default: soft]
    #[arg(long, value_name = "KIND", value_parser = choices::<Vote>())]
    vote: Option<Vote>,
    /// The maximum depth of a tree [default: no limit; for adaboost 1, or 3 for regression]
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// The maximum number of leaves in a tree; the best splits are then made first [default: no limit; tuned for
    /// boosting, or 31 with --no-tune]
    #[arg(long, value_name = "N")]
    max_leaves: Option<usize>,
    /// The minimum number of rows in a leaf [default: 1; tuned for boosting, or 20 with --no-tune]
    #[arg(long, value_name = "N")]
    min_leaf: Option<usize>,
    /// The minimum impurity decrease for a split, in the criterion's unit: Gini, bits or the target's unit squared
    /// [default: 0]
    #[arg(long, value_name = "GAIN", allow_negative_numbers = true)]
    min_gain: Option<f64>,
    /// How many rows are sampled for each tree: a count, or a fraction such as 0.5 [default: the number of rows; tuned
    /// for boosting]
    #[arg(long, value_name = "ROWS", value_parser = amount)]
    max_samples: Option<Amount>,
    /// Sample as many rows from each class as the smallest class has; without a bootstrap, give the classes equal
    /// weight
    #[arg(long)]
    balanced: bool,
    /// Which of two classes is the positive one [default: the larger number, true, or the rarer text label]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    positive: Option<String>,
    /// Predict the positive class if its probability is at least P; auto chooses the P with the best balanced accuracy
    /// on out-of-bag or validation rows
    #[arg(long, value_name = "P", value_parser = threshold)]
    threshold: Option<Threshold>,
    /// The random seed [default: 0]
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

    /// Whether the fit may be a booster that finds its own number of rounds.
    pub fn tunes_booster(&self) -> bool {
        matches!(self.family.algorithm, Learner::BOOSTING | Learner::AUTO) && !self.no_tune
    }

    /// What a fit's progress counts.
    pub fn steps(&self) -> &'static str {
        if matches!(self.family.algorithm, Learner::BOOSTING | Learner::AUTO) { "steps" } else { "trees" }
    }

    /// Like [`Self::settings`], for a verb that reads `--trees` in its own way.
    pub fn settings_with(&self, trees: Option<Trees>) -> Result<Settings> {
        let mut settings = self.family.settings()?;
        settings = match trees {
            // A tuned booster finds its own number of rounds.
            Some(Trees::Auto) if self.tunes_booster() => settings,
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
        settings = given(settings, self.max_leaves, Settings::max_leaves);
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

pub fn max_features(text: &str) -> std::result::Result<MaxFeatures, &'static str> {
    let number = || amount(text).ok().map(MaxFeatures::from);
    MaxFeatures::from_name(text).or_else(number).ok_or("give sqrt, log2, log2+1, third, all or a number")
}

pub fn amount(text: &str) -> std::result::Result<Amount, &'static str> {
    let share = || text.parse().map(Amount::Fraction);
    text.parse().map(Amount::Count).or_else(|_| share()).map_err(|_| "give a whole number, or a fraction such as 0.5")
}
