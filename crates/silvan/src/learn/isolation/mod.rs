//! Isolation forests (Liu, Ting and Zhou, 2008): trees of random cuts on small samples, in which strange rows end early.
//!
//! A tree reads only the rows of its sample, so the table is neither ranked nor copied.

mod columns;
mod cut;
mod grower;
mod rarity;
mod settings;

use std::sync::Arc;

use columns::{Columns, View};
use grower::Grower;
pub(super) use settings::IsolationSettings;

use super::Settings;
use super::fit::Request;
use super::weights::row_weights;
use crate::Result;
use crate::criterion::Criterion;
use crate::data::{Output, Table, value_ranges};
use crate::error::require;
use crate::memory::ensure_room;
use crate::model::{Combiner, Decision, Isolation, Model, Origin, Profile, Tree};
use crate::prepare::TrainingRows;
use crate::run::{Job, share_out};
use crate::sample::{Bagging, FeatureDraws, Purpose, Subsampler, mix};
use crate::settings::{Algorithm, Base, MaxFeatures};

/// A row of a sample may become a leaf and a split.
const BYTES_PER_SAMPLED_ROW: usize = 64;
const BYTES_PER_FEATURE: usize = 64;

impl IsolationSettings {
    pub fn fit(&self, settings: &Settings, request: &Request, job: &Job) -> Result<Model> {
        let Request { data, start, .. } = *request;
        require(data.targets().is_empty(), "algorithm", "cannot be an isolation forest where there is a target")?;
        require(data.groups().is_none(), "algorithm", "cannot be an isolation forest where rows are grouped")?;
        let rows = &TrainingRows::new(data, None, start.map(Model::schema))?;
        let table = rows.data.table();
        ensure_room(table.width(), BYTES_PER_FEATURE)?;
        let ranges = value_ranges(table, &rows.schema)?;
        let weights = row_weights(settings, data)?;
        let mut bagging = Bagging { rows: data.rows(), replace: self.bootstrap, weights, ..Bagging::default() };
        bagging.draws = self.samples(bagging.rows_with_weight());

        let own = Isolation { samples: bagging.draws, threshold: None };
        let mut profile = profile(settings, rows, own);
        let mut scale = 1.0;
        if let Some(model) = start {
            settings.check_same_task(model, &profile, data, rows)?;
            let earlier = *model.require_isolation()?;
            profile.combiner = Combiner::Isolation(Isolation { threshold: None, ..earlier });
            // Samples of another size have paths of another usual length.
            scale = earlier.usual_path_length() / own.usual_path_length();
        }
        let mut trees = start.map_or(Vec::new(), |model| model.trees.clone());
        trees.extend(grow(settings, request, rows, &bagging, scale, job)?);

        let origin = settings.origin(data, rows, Some(bagging), ranges)?;
        let origin = origin.continues(start).then(|| Arc::new(Origin { prior: None, ..origin }));
        let model = Model::new(Arc::new(profile), trees, origin)?;
        let Some(share) = self.contamination else { return Ok(model) };
        model.with_outlier_threshold(threshold(&model, table, data.weights(), share, job)?)
    }
}

fn profile(settings: &Settings, rows: &TrainingRows, isolation: Isolation) -> Profile {
    Profile {
        schema: rows.schema.clone(),
        outputs: vec![Output { name: "score".into(), classes: None }],
        algorithm: Algorithm::Isolation,
        base: Base::Cart,
        // The leaves hold numbers, as those of a regression do.
        criterion: Criterion::SquaredError,
        combiner: Combiner::Isolation(isolation),
        survival: None,
        decision: Decision::default(),
        settings: settings.record(false),
    }
}

fn grow(
    settings: &Settings,
    request: &Request,
    rows: &TrainingRows,
    bagging: &Bagging,
    scale: f64,
    job: &Job,
) -> Result<Vec<Arc<Tree>>> {
    let columns = &Columns::new(rows.data.table(), &rows.schema, bagging.weights.as_deref(), settings.seed);
    let width = columns.width();
    let per_tree = settings.tree.max_features.unwrap_or(MaxFeatures::All).of(width);
    let listed = if per_tree < width { per_tree * size_of::<u32>() } else { 0 };
    ensure_room(request.indices.len(), bagging.draws * BYTES_PER_SAMPLED_ROW + listed)?;
    // By the depth of a balanced tree, a row is no longer strange.
    let usual_depth = bagging.draws.max(2).next_power_of_two().ilog2() as usize;
    let grower = Grower::new(settings.tree.max_depth.map_or(usual_depth, |depth| depth.unwrap_or(usize::MAX)), scale);
    let subsampler = Subsampler::new(bagging);
    let tree = |_: &mut (), index: usize| {
        job.check()?;
        let seed = mix(settings.seed, index as u64);
        let draw =
            || FeatureDraws::new((0..width as u32).collect()).sorted(per_tree, false, Purpose::Features.key(seed));
        let view = View { columns, index, drawn: (per_tree < width).then(draw) };
        let tree = grower.grow(view, &subsampler.draw(seed), seed);
        job.advance(1);
        Ok(Arc::new(tree))
    };
    share_out(request.indices.clone(), || (), tree)
}

/// The score that a share of the rows with weight exceed. Like NumPy's percentile, it lies between two rows' scores.
fn threshold(model: &Model, table: &Table, weights: Option<&[f64]>, share: f64, job: &Job) -> Result<f64> {
    let scores = model.predict_aligned(table, job.run())?.into_values().into_iter().enumerate();
    let has_weight = |row: usize| weights.is_none_or(|weights| weights[row] > 0.0);
    let mut scores = Vec::from_iter(scores.filter_map(|(row, score)| has_weight(row).then_some(score)));
    let place = share * (scores.len() - 1) as f64;
    let (_, &mut above, lower) = scores.select_nth_unstable_by(place as usize, |a, b| b.total_cmp(a));
    let below = lower.iter().copied().reduce(f64::max).unwrap_or(above);
    Ok(above - place.fract() * (above - below))
}
