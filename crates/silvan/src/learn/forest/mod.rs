//! Trees that are grown independently and averaged: random forests, extra trees, bagging and single trees.

mod auto_trees;
mod bagging;
mod settings;

use std::sync::Arc;

use auto_trees::{Convergence, ROUND};
pub(super) use settings::ForestSettings;

use super::family::Fit;
use crate::Result;
use crate::grow::{Grower, Weighting};
use crate::memory::ensure_room;
use crate::model::Tree;
use crate::run::share_out;
use crate::sample::mix;

impl ForestSettings {
    pub fn grow(&self, fit: &Fit) -> Result<Vec<Arc<Tree>>> {
        let Fit { settings, training, data, weights, .. } = *fit;
        let weighting = Weighting::new(self.bagging(&settings.class_weights, data, weights)?.as_ref(), weights);
        let grow_one = |grower: &mut Grower, index: usize| {
            fit.ensure_room_for_tree()?;
            let tree = grower.grow(mix(settings.seed, index as u64), &weighting)?;
            training.job.advance(1);
            Ok(Arc::new(tree))
        };
        let grow = |indices| share_out(indices, || Grower::new(training), grow_one);

        fit.ensure_room_for_tree()?;
        let mut trees = fit.earlier.to_vec();
        let Some(sampler) = weighting.sampler.as_ref().filter(|_| self.auto_trees) else {
            trees.extend(grow(fit.indices.clone())?);
            return Ok(trees);
        };
        // Earlier trees pass through the same rounds, so that a warm start stops where one fit would.
        ensure_room(data.rows(), 2 * (training.profile.width() + 1) * size_of::<f64>())?;
        let mut convergence = Convergence::new(training, data);
        for first in (0..fit.indices.end).step_by(ROUND) {
            let round = first..fit.indices.end.min(first + ROUND);
            training.job.expect(round.end.saturating_sub(fit.indices.start));
            trees.extend(grow(trees.len()..round.end)?);
            if convergence.add(&trees[round.clone()], sampler)? && round.end == trees.len() {
                break;
            }
        }
        Ok(trees)
    }
}
