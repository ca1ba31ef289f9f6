//! AdaBoost: SAMME for classes, and R2 for values.

mod settings;

use std::sync::Arc;

pub(super) use settings::AdaBoostSettings;

use super::family::Fit;
use crate::data::Truth;
use crate::grow::{Factors, Grower, Training, Weighting};
use crate::model::{Combiner, Member, Model, Tree, first_greatest};
use crate::sample::{Bagging, mix};
use crate::settings::Loss;
use crate::{Error, Result};

impl AdaBoostSettings {
    pub fn grow(&self, fit: &Fit) -> Result<(Vec<Arc<Tree>>, Combiner)> {
        let (trees, members) = boost(self, fit)?.into_iter().unzip();
        let combine = if fit.data.is_classification() { Combiner::WeightedVote } else { Combiner::WeightedMedian };
        Ok((trees, combine(members)))
    }
}

fn boost(settings: &AdaBoostSettings, fit: &Fit) -> Result<Vec<(Arc<Tree>, Member)>> {
    let Fit { training, data, .. } = *fit;
    let (table, rows) = (data.table(), data.rows());
    let profile = Arc::new(training.profile.clone());
    let relative = |weights: Option<&[f64]>| weights.map_or_else(|| vec![1.0; rows], relative_to_greatest);
    let mut weights = relative(data.weights());
    // As in scikit-learn, class weights steer each tree, but not the boosting.
    let class_factors: Vec<f64> = relative(fit.weights).iter().zip(&weights).map(|(both, own)| both / own).collect();
    let mut grower = Grower::new(training);
    let mut members = Vec::new();
    for round in fit.indices.clone() {
        fit.ensure_room_for_tree()?;
        let total: f64 = weights.iter().sum();
        // As in scikit-learn, no row fades out altogether.
        weights.iter_mut().for_each(|weight| *weight = (*weight / total).max(f64::EPSILON));
        let weighting = weighting(training, &weights, &class_factors);
        let tree = Arc::new(grower.grow(mix(fit.settings.seed, round as u64), &weighting)?);
        let losses = match &training.truths[0] {
            Truth::Classes(classes) => misses(&tree, &grower, classes, profile.width()),
            Truth::Survival(_) => unreachable!("AdaBoost refuses survival"),
            Truth::Values(values) => {
                let alone = Model::new(profile.clone(), vec![tree.clone()], None)?;
                losses(alone.predict_aligned(table, training.job.run())?.values(), values, settings.loss)
            }
        };
        let error: f64 = losses.iter().zip(&weights).map(|(loss, weight)| loss * weight).sum();
        training.job.advance(1);

        // weight = rate · ln((1 − error) / error · (classes − 1)), where R2 treats values like two classes.
        let wrong_answers = if training.is_classification() { (profile.width() - 1) as f64 } else { 1.0 };
        let weight = settings.learning_rate * libm::log((1.0 - error) / error * wrong_answers);
        // A tree that beats a guess only by rounding ends the boosting.
        if error > 0.0 && weight > 1e-9 * settings.learning_rate {
            members.push((tree, Member { weight: weight.min(f64::from(f32::MAX)), error }));
            // Shrinking the rows that went well, instead of growing the others, cannot overflow.
            let shrunk = libm::exp(-weight);
            let factor = |loss: f64| match training.is_classification() {
                true => shrunk.max(loss),
                false => libm::exp(weight * (loss - 1.0)),
            };
            weights
                .iter_mut()
                .zip(losses)
                .for_each(|(weight, loss)| *weight = (*weight * factor(loss)).max(f64::MIN_POSITIVE));
            continue;
        }
        if error > 0.0 && members.is_empty() && training.is_classification() {
            return Err(Error::Data("the first tree is no better than a guess, so boosting cannot start".into()));
        }
        if error == 0.0 || members.is_empty() {
            members.push((tree, Member { weight: 1.0, error }));
        }
        break;
    }
    Ok(members)
}

fn relative_to_greatest(weights: &[f64]) -> Vec<f64> {
    let greatest = weights.iter().fold(0.0, |greatest, &weight| weight.max(greatest));
    weights.iter().map(|weight| (weight / greatest).max(1e-100)).collect()
}

/// SAMME multiplies rows by their weights, and R2 draws them by those.
fn weighting(training: &Training, weights: &[f64], class_factors: &[f64]) -> Weighting {
    if training.is_classification() {
        let factors = weights.iter().zip(class_factors).map(|(weight, factor)| weight * factor).collect();
        return Weighting { sampler: None, factors: Factors::Real(factors) };
    }
    let rows = weights.len();
    Weighting::new(
        Some(&Bagging { rows, draws: rows, replace: true, weights: Some(weights.to_vec()), ..Bagging::default() }),
        None,
    )
}

/// One for each row that the grower's last tree gets wrong. SAMME's trees hold every row, so none needs a walk.
fn misses(tree: &Tree, grower: &Grower, classes: &[u32], width: usize) -> Vec<f64> {
    let (mut misses, mut shares) = (vec![0.0; classes.len()], vec![0.0; width]);
    for node in (0..tree.nodes()).filter(|&node| tree.children(node).is_empty()) {
        shares.fill(0.0);
        tree.leaves.answers.add(tree.leaves.answers.code(tree.leaf_index(node)), &mut shares);
        let favourite = first_greatest(&shares) as u32;
        grower.rows_in(node).iter().for_each(|&id| misses[id as usize] = f64::from(classes[id as usize] != favourite));
    }
    misses
}

/// How wrong each predicted value is, from 0 to 1.
fn losses(predicted: &[f64], values: &[f64], loss: Loss) -> Vec<f64> {
    let distances = || predicted.iter().zip(values).map(|(a, b)| (a - b).abs());
    let greatest = distances().fold(f64::MIN_POSITIVE, f64::max);
    let losses = distances().map(|distance| distance / greatest).map(|share| match loss {
        Loss::Square => share * share,
        Loss::Exponential => -libm::expm1(-share),
        _ => share,
    });
    losses.collect()
}
