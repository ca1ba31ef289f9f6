//! The options that choose among the tree family, and those that belong to one member.

use clap::{Args, ValueEnum};
use silvan::{Algorithm, Base, Loss, Settings};

use super::given;
use crate::failure::{Failure, Result};

/// Quinlan's default.
const USUAL_CONFIDENCE: f64 = 0.25;

#[derive(Args)]
pub struct Family {
    /// What to grow; cart, id3 and c45 are single trees
    #[arg(long, value_name = "NAME", default_value = "forest")]
    pub algorithm: AlgorithmName,
    /// The kind of tree in an ensemble [default: cart]
    #[arg(long, value_name = "NAME")]
    base: Option<BaseName>,
    /// Prune each tree by C4.5's estimate of its errors
    #[arg(long)]
    prune: bool,
    /// Like --prune, with a confidence other than 0.25; a lower one prunes more
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    pruning_confidence: Option<f64>,
    /// Prune each tree by cost and complexity, with this price for a leaf [default: 0]
    #[arg(long, value_name = "PRICE", allow_negative_numbers = true)]
    ccp_alpha: Option<f64>,
    /// Multiplies the weight of each of AdaBoost's trees [default: 1]
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    learning_rate: Option<f64>,
    /// How AdaBoost counts the errors of a regression [default: linear]
    #[arg(long, value_name = "NAME")]
    loss: Option<LossName>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum AlgorithmName {
    Forest,
    ExtraTrees,
    Bagging,
    Adaboost,
    Cart,
    Id3,
    #[value(alias = "c4.5")]
    C45,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum BaseName {
    Cart,
    Id3,
    #[value(alias = "c4.5")]
    C45,
}

#[derive(Clone, Copy, ValueEnum)]
enum LossName {
    Linear,
    Square,
    Exponential,
}

impl Family {
    pub fn settings(&self) -> Result<Settings> {
        if self.algorithm.single_tree().is_some_and(|own| self.base.is_some_and(|base| base != own)) {
            let name = name_of(&self.algorithm);
            return Err(Failure::WrongCall(format!("--base is for ensembles, and {name} is a single tree")));
        }
        let loss = self.loss.map(|name| match name {
            LossName::Linear => Loss::Linear,
            LossName::Square => Loss::Square,
            LossName::Exponential => Loss::Exponential,
        });
        let confidence = self.pruning_confidence.or(self.prune.then_some(USUAL_CONFIDENCE));
        let mut settings = self.algorithm.defaults().pruning_confidence(confidence);
        settings = given(settings, self.base.map(BaseName::base), Settings::base);
        settings = given(settings, self.ccp_alpha, Settings::ccp_alpha);
        settings = given(settings, self.learning_rate, Settings::learning_rate);
        Ok(given(settings, loss, Settings::loss))
    }
}

impl AlgorithmName {
    /// The name that grows such a model.
    pub fn of(algorithm: Algorithm, base: Base) -> Self {
        let grows_it =
            |name: &Self| name.algorithm() == algorithm && name.single_tree().is_none_or(|own| own.base() == base);
        Self::value_variants().iter().copied().find(grows_it).unwrap_or(Self::Forest)
    }

    pub fn defaults(self) -> Settings {
        given(Settings::new(self.algorithm()), self.single_tree().map(BaseName::base), Settings::base)
    }

    /// The kind of tree, unless this is an ensemble.
    pub fn single_tree(self) -> Option<BaseName> {
        match self {
            Self::Cart => Some(BaseName::Cart),
            Self::Id3 => Some(BaseName::Id3),
            Self::C45 => Some(BaseName::C45),
            Self::Forest | Self::ExtraTrees | Self::Bagging | Self::Adaboost => None,
        }
    }

    fn algorithm(self) -> Algorithm {
        match self {
            Self::Forest => Algorithm::Forest,
            Self::ExtraTrees => Algorithm::ExtraTrees,
            Self::Bagging => Algorithm::Bagging,
            Self::Adaboost => Algorithm::AdaBoost,
            Self::Cart | Self::Id3 | Self::C45 => Algorithm::Tree,
        }
    }
}

impl BaseName {
    fn base(self) -> Base {
        match self {
            Self::Cart => Base::Cart,
            Self::Id3 => Base::Id3,
            Self::C45 => Base::C45,
        }
    }
}

/// A choice as it is spelled on the command line.
pub fn name_of(choice: &impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}
