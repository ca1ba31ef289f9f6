//! The options that choose among the tree family, and those that belong to one member.

use clap::Args;
use silvan::learn::Learner;
use silvan::{Base, Loss, Settings};

use super::choices::{choices, one_of};
use super::given;
use crate::failure::{Failure, Result};

/// Quinlan's default.
const USUAL_CONFIDENCE: f64 = 0.25;

#[derive(Args)]
pub struct Family {
    /// The algorithm; auto tries forests and boosting and keeps the best, and cart, id3 and c45 are single trees
    #[arg(long, value_name = "NAME", default_value = "forest", value_parser = one_of(Learner::named().collect()))]
    pub algorithm: Learner,
    /// The kind of tree in an ensemble [default: cart]
    #[arg(long, value_name = "NAME", value_parser = choices::<Base>())]
    base: Option<Base>,
    /// Prune each tree with C4.5's error-based pruning
    #[arg(long)]
    prune: bool,
    /// Like --prune, with a confidence other than 0.25; a lower one prunes more
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    pruning_confidence: Option<f64>,
    /// Prune each tree with cost-complexity pruning, with this penalty per leaf [default: 0]
    #[arg(long, value_name = "PRICE", allow_negative_numbers = true)]
    ccp_alpha: Option<f64>,
    /// Scales the contribution of each boosted tree [default: tuned for boosting, or 0.1 with --no-tune; 1 for
    /// adaboost]
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    learning_rate: Option<f64>,
    /// The loss that boosting minimises [default: log-loss or squared-error]; adaboost takes linear [default], square
    /// or exponential
    #[arg(long, value_name = "NAME", value_parser = choices::<Loss>())]
    loss: Option<Loss>,
    /// The quantile that --loss quantile predicts, such as 0.9
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    quantile: Option<f64>,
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
