//! Decides whether a model can gain trees from other settings or rows.

use super::Settings;
use crate::data::Dataset;
use crate::model::{Model, Profile};
use crate::prepare::TrainingRows;
use crate::settings::ClassWeights;
use crate::{Error, Result};

impl Settings {
    /// The profile of `model` once it has gained the trees that `fresh` describes.
    pub(super) fn continued(
        &self,
        model: &Model,
        fresh: Profile,
        data: &Dataset,
        rows: &TrainingRows,
    ) -> Result<Profile> {
        self.check_same_task(model, &fresh, data, rows)?;
        if (fresh.criterion, fresh.base) != (model.criterion(), model.base()) {
            return refuse("the criterion differs");
        }
        let Some(forest) = self.family.as_forest().filter(|_| model.combiner().why_not_mean().is_none()) else {
            return refuse("boosting cannot resume");
        };
        if model.has_balanced_bags() && self.class_weights != ClassWeights::BalancedDraws {
            return refuse("only some trees would have balanced samples");
        }
        if forest.quantiles != model.has_quantiles() {
            return refuse("only some trees would have quantiles");
        }
        Ok(Profile { combiner: fresh.combiner, settings: fresh.settings, ..Profile::clone(&model.profile) })
    }

    /// Refuses other columns, new levels and other classes.
    pub(super) fn check_same_task(
        &self,
        model: &Model,
        fresh: &Profile,
        data: &Dataset,
        rows: &TrainingRows,
    ) -> Result<()> {
        if model.combiner().as_isolation().is_some() != fresh.combiner.as_isolation().is_some() {
            return refuse("only some would be those of an isolation forest");
        }
        if let Some(unseen) = model.schema().unseen_in_aligned(rows.data.table()).first() {
            return refuse(&format!("column `{}` has new categories", unseen.column));
        }
        if data.table().width() != model.schema().width() {
            return refuse("the table has different columns");
        }
        if !fresh.has_classes_of(&model.profile) {
            return refuse("the classes differ");
        }
        model.profile.check_survival(data)?;
        if !fresh.has_times_of(&model.profile) {
            return refuse("the rows have other times, and a risk is a sum over those times");
        }
        Ok(())
    }
}

pub(super) fn refuse<T>(reason: &str) -> Result<T> {
    Err(Error::Incompatible(format!("trees cannot be added, because {reason}")))
}
