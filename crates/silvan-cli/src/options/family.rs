//! The options that choose among the tree family, and those that belong to one member.

use clap::Args;
use clap::builder::TypedValueParser;
use silvan::settings::Named;
use silvan::{Algorithm, Base, Loss, Model, Settings};

use super::choices::{choices, one_of};
use super::given;
use crate::failure::{Failure, Result};

/// Quinlan's default.
const USUAL_CONFIDENCE: f64 = 0.25;

#[derive(Args)]
pub struct Family {
    /// What to grow; auto keeps the best of forests and boosters, and cart, id3 and c45 are single trees
    #[arg(long, value_name = "NAME", default_value = "forest", value_parser = Learner::parser())]
    pub algorithm: Learner,
    /// The kind of tree in an ensemble [default: cart]
    #[arg(long, value_name = "NAME", value_parser = choices::<Base>())]
    base: Option<Base>,
    /// Prune each tree by C4.5's estimate of its errors
    #[arg(long)]
    prune: bool,
    /// Like --prune, with a confidence other than 0.25; a lower one prunes more
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    pruning_confidence: Option<f64>,
    /// Prune each tree by cost and complexity, with this price for a leaf [default: 0]
    #[arg(long, value_name = "PRICE", allow_negative_numbers = true)]
    ccp_alpha: Option<f64>,
    /// Multiplies what each boosted tree adds [default: tuned for boosting, or 0.1 with --no-tune; 1 for adaboost]
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    learning_rate: Option<f64>,
    /// What boosting lowers [default: log-loss or squared-error]; adaboost takes linear [default], square or exponential
    #[arg(long, value_name = "NAME", value_parser = choices::<Loss>())]
    loss: Option<Loss>,
    /// The quantile that --loss quantile predicts, such as 0.9
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    quantile: Option<f64>,
}

/// An ensemble, or a single tree, which goes by the name of its kind.
#[derive(Clone, Copy, PartialEq)]
pub enum Learner {
    Ensemble(Algorithm),
    Tree(Base),
}

impl Family {
    pub fn settings(&self) -> Result<Settings> {
        if self.algorithm.single_tree().is_some_and(|own| self.base.is_some_and(|base| base != own)) {
            let name = self.algorithm.name();
            return Err(Failure::WrongCall(format!("--base is for ensembles, and {name} is a single tree")));
        }
        let confidence = self.pruning_confidence.or(self.prune.then_some(USUAL_CONFIDENCE));
        let mut settings = self.algorithm.defaults().pruning_confidence(confidence);
        settings = given(settings, self.base, Settings::base);
        settings = given(settings, self.ccp_alpha, Settings::ccp_alpha);
        settings = given(settings, self.learning_rate, Settings::learning_rate);
        settings = given(settings, self.quantile, Settings::quantile);
        Ok(given(settings, self.loss, Settings::loss))
    }
}

impl Learner {
    pub const FOREST: Self = Self::Ensemble(Algorithm::Forest);
    pub const BOOSTING: Self = Self::Ensemble(Algorithm::Boosting);
    pub const AUTO: Self = Self::Ensemble(Algorithm::Auto);

    /// The learner that grows such a model.
    pub fn of(model: &Model) -> Self {
        if model.algorithm() == Algorithm::Tree { Self::Tree(model.base()) } else { Self::Ensemble(model.algorithm()) }
    }

    /// Each with its usual name, and then any others.
    fn named() -> impl Iterator<Item = (Self, &'static [&'static str])> {
        let ensembles = Algorithm::CHOICES.iter().filter(|choice| choice.0 != Algorithm::Tree);
        let trees = Base::CHOICES.iter().map(|&(base, names)| (Self::Tree(base), names));
        ensembles.map(|&(algorithm, names)| (Self::Ensemble(algorithm), names)).chain(trees)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::named().map(|(learner, _)| learner)
    }

    fn parser() -> impl TypedValueParser<Value = Self> {
        one_of(Self::named().collect())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ensemble(algorithm) => algorithm.name(),
            Self::Tree(base) => base.name(),
        }
    }

    pub fn defaults(self) -> Settings {
        match self {
            Self::Ensemble(algorithm) => Settings::new(algorithm),
            Self::Tree(base) => Settings::new(Algorithm::Tree).base(base),
        }
    }

    /// The kind of tree, unless this is an ensemble.
    pub fn single_tree(self) -> Option<Base> {
        if let Self::Tree(base) = self { Some(base) } else { None }
    }
}
