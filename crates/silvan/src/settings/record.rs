//! The settings of a fit as plain names and values, which is how a model remembers them.

use std::fmt;

use super::{Amount, ClassWeights, MaxFeatures, Named, Threshold};

/// The settings that a model was fitted with, under the names of the methods of [`Settings`](crate::Settings).
/// Defaults that depend on the data are worked out.
///
/// A model of several fits keeps the settings that they agree on. An imported model has none, nor has one from a file
/// of format 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record(Vec<(String, Value)>);

/// The value of one setting in a [`Record`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(untagged))]
pub enum Value {
    /// No limit, or no choice.
    None,
    /// On or off.
    Flag(bool),
    /// A whole number.
    Count(u64),
    /// Any other number, such as a share.
    Number(f64),
    /// The [name](Named::name) of a choice.
    Choice(String),
    /// A class's label.
    Label(String),
    /// A number for each feature.
    PerFeature(Vec<f64>),
    /// For each target, a number for each class.
    PerClass(Vec<Vec<f64>>),
}

impl Record {
    /// The names and values, in a fixed order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// The value of a setting, if it is known.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter().find(|setting| setting.0 == name).map(|setting| setting.1)
    }

    /// Adds a setting, or replaces its value.
    pub(crate) fn set(&mut self, name: &str, value: impl Into<Value>) {
        match self.0.iter_mut().find(|setting| setting.0 == name) {
            Some(setting) => setting.1 = value.into(),
            None => self.0.push((name.into(), value.into())),
        }
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&str, &Value) -> bool) {
        self.0.retain(|(name, value)| keep(name, value));
    }
}

impl FromIterator<(String, Value)> for Record {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(settings: I) -> Self {
        Self(settings.into_iter().collect())
    }
}

impl Value {
    pub(crate) fn choice(choice: &impl Named) -> Self {
        Self::Choice(choice.name().into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => write!(formatter, "none"),
            Self::Flag(flag) => write!(formatter, "{flag}"),
            Self::Count(count) => write!(formatter, "{count}"),
            // A share of 1.0 must not look like a count of 1.
            Self::Number(number) => write!(formatter, "{number:?}"),
            Self::Choice(text) | Self::Label(text) => write!(formatter, "{text}"),
            Self::PerFeature(numbers) => write!(formatter, "{numbers:?}"),
            Self::PerClass(numbers) => write!(formatter, "{numbers:?}"),
        }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Count(count as u64)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, Into::into)
    }
}

impl From<Amount> for Value {
    fn from(amount: Amount) -> Self {
        match amount {
            Amount::Count(count) => count.into(),
            Amount::Fraction(share) => share.into(),
        }
    }
}

impl From<MaxFeatures> for Value {
    fn from(max_features: MaxFeatures) -> Self {
        match max_features {
            // Two spellings of one setting must give one file.
            MaxFeatures::Fraction(1.0) => Self::choice(&MaxFeatures::All),
            MaxFeatures::Count(count) => count.into(),
            MaxFeatures::Fraction(share) => share.into(),
            rule => Self::choice(&rule),
        }
    }
}

impl From<&ClassWeights> for Value {
    fn from(class_weights: &ClassWeights) -> Self {
        match class_weights {
            ClassWeights::Equal => Self::None,
            ClassWeights::Given(factors) => Self::PerClass(factors.clone()),
            rule => Self::choice(rule),
        }
    }
}

impl From<Threshold> for Value {
    fn from(threshold: Threshold) -> Self {
        match threshold {
            Threshold::At(probability) => probability.into(),
            Threshold::Auto => Self::Choice("auto".into()),
        }
    }
}
