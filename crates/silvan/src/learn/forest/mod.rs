//! Trees that are grown independently and averaged: random forests, extra trees, bagging and single trees.

mod auto_trees;
mod bagging;
mod settings;
pub(super) mod tuning;

use std::ops::Range;
use std::sync::Arc;

use auto_trees::{Convergence, ROUND};
pub(super) use settings::ForestSettings;
use tuning::{JudgedOn, PILOT_TREES, Tuner, tuned};

use super::family::{Fit, Tune};
use crate::Result;
use crate::grow::{Grower, Plan, Training, Weighting};
use crate::memory::ensure_room;
use crate::model::{Tree, Tuning};
use crate::run::share_out;
use crate::sample::mix;

type Trees = Vec<Arc<Tree>>;

/// Grows the trees of one fit by their numbers.
struct TreeSource<'a> {
    fit: &'a Fit<'a>,
    weighting: &'a Weighting,
    /// Nodes of fewer rows stay leaves, whatever the plan allows.
    min_split: usize,
}

impl ForestSettings {
    pub fn grow(&self, fit: &Fit) -> Result<Trees> {
        let Fit { settings, training, data, weights, .. } = *fit;
        fit.ensure_room_for_tree()?;
        let weighting = &Weighting::new(self.bagging(&settings.class_weights, data, weights)?.as_ref(), weights);
        let full = TreeSource { fit, weighting, min_split: 0 };
        match (fit.tune, &weighting.sampler) {
            (Tune::Like(tuning), _) => {
                let source = TreeSource { min_split: tuning.min_split().unwrap_or(0), ..full };
                let grow = |indices| tuned(source.grow(indices)?, Some(tuning), training.profile);
                self.fill(&full, fit.earlier.to_vec(), grow, None)
            }
            (Tune::OutOfBag | Tune::Later, Some(sampler)) => {
                let rows = settings.weighted_rows(data, weights);
                let mut tuner =
                    Tuner::new(training.profile, &settings.tree, rows, JudgedOn::OutOfBag(sampler), training.job)?;
                let pilot = full.grow(0..PILOT_TREES)?;
                let provisional = tuner.narrow(&pilot)?;
                let shallow = TreeSource { min_split: tuner.least_size(), ..full };
                if let Tune::Later = fit.tune {
                    // A share needs the whole pilot to know its depth, but keeps only its own trees.
                    let Range { start, end } = fit.indices;
                    let own = &pilot[start.min(PILOT_TREES)..end.min(PILOT_TREES)];
                    return Ok([own, &shallow.grow(start.max(PILOT_TREES)..end)?].concat());
                }
                let trees = self.fill(&full, pilot, |indices| shallow.grow(indices), provisional.as_ref())?;
                let tuning = tuner.choose(&trees)?;
                tuned(trees, tuning.as_ref(), training.profile)
            }
            _ if self.auto_trees => self.fill(&full, fit.earlier.to_vec(), |indices| full.grow(indices), None),
            _ => Ok([fit.earlier, &full.grow(fit.indices.clone())?].concat()),
        }
    }

    /// Adds to the first `trees` until there are enough. Automatic trees are judged as `judged_as` would tune them.
    fn fill(
        &self,
        TreeSource { fit, weighting, .. }: &TreeSource,
        mut trees: Trees,
        grow: impl Fn(Range<usize>) -> Result<Trees>,
        judged_as: Option<&Arc<Tuning>>,
    ) -> Result<Trees> {
        let Fit { training, data, .. } = **fit;
        let Some(sampler) = weighting.sampler.as_ref().filter(|_| self.auto_trees) else {
            trees.extend(grow(trees.len()..fit.indices.end)?);
            return Ok(trees);
        };
        // Earlier trees pass through the same rounds, so that a warm start stops where one fit would.
        ensure_room(data.rows(), 2 * (training.profile.width() + 1) * size_of::<f64>())?;
        let mut convergence = Convergence::new(training, data);
        for first in (0..fit.indices.end).step_by(ROUND) {
            let round = first..fit.indices.end.min(first + ROUND);
            training.job.expect(round.end.saturating_sub(fit.indices.start));
            trees.extend(grow(trees.len()..round.end)?);
            let judged = tuned(trees[round.clone()].to_vec(), judged_as, training.profile)?;
            if convergence.add(&judged, sampler)? && round.end == trees.len() {
                break;
            }
        }
        Ok(trees)
    }
}

impl TreeSource<'_> {
    fn grow(&self, indices: Range<usize>) -> Result<Trees> {
        let Fit { settings, training, .. } = *self.fit;
        let plan = Plan { min_split: training.plan.min_split.max(self.min_split), ..training.plan.clone() };
        let training = Training { plan: &plan, ..training.clone() };
        let grow_one = |grower: &mut Grower, index: usize| {
            self.fit.ensure_room_for_tree()?;
            let tree = grower.grow(mix(settings.seed, index as u64), self.weighting)?;
            training.job.advance(usize::from(self.fit.indices.contains(&index)));
            Ok(Arc::new(tree))
        };
        share_out(indices, || Grower::new(&training), grow_one)
    }
}
