//! Gradient boosting: each round adds a tree that corrects the scores so far.
//!
//! | what | module |
//! |---|---|
//! | the user's settings, and the values that one booster follows | [`settings`], [`recipe`] |
//! | the rows, binned once, and the model that is made of their trees | [`problem`] |
//! | the loss, its gradients, and the best value of a leaf | [`objective`], [`quantile`] |
//! | one booster, round by round | [`booster`] |
//! | fixed settings, with early stopping and warm starts | [`fixed`] |
//! | settings chosen on held-out rows | [`tuned`], [`judges`], [`contest`], [`blend`] |
//! | the forests that `auto` tries too | [`rival`] |

mod blend;
mod booster;
mod contest;
mod fixed;
mod judges;
mod objective;
mod problem;
mod quantile;
mod recipe;
mod rival;
mod settings;
mod tuned;

pub(super) use settings::BoostingSettings;

use super::Settings;
use super::fit::Request;
use crate::Result;
use crate::error::require;
use crate::model::Model;
use crate::run::Job;

impl BoostingSettings {
    pub fn fit(&self, settings: &Settings, request: &Request, job: &Job) -> Result<Model> {
        self.check_data(request.data)?;
        if self.tune {
            require(request.start.is_none(), "tune", "cannot be chosen automatically when trees are added to a model")?;
            tuned::fit(settings, self, request.data, job)
        } else {
            fixed::fit(settings, self, request, job)
        }
    }
}
