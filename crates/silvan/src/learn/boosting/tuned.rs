//! Experiment.

use std::sync::Arc;

use rayon::prelude::*;

use super::BoostingSettings;
use super::blend::Blend;
use super::booster::Growers;
use super::contest::{Contest, Entry, Fold, Rounds};
use super::problem::{Problem, Setup};
use super::recipe::{Penalty, Recipe};
use crate::Result;
use crate::data::Dataset;
use crate::kernels::boosting::chunks::RowSet;
use crate::learn::Settings;
use crate::model::{Answers, Model};
use crate::run::Job;
use crate::sample::mix;
use crate::settings::{Amount, MaxFeatures};

pub(crate) fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

pub(super) fn fit(settings: &Settings, own: &BoostingSettings, data: &Dataset, job: &Job) -> Result<Model> {
    own.check_data(data)?;
    let kept = settings.training_rows(data, None)?;
    let rows = kept.data.rows();
    let all = RowSet::new(rows, 0..rows);
    let count = knob("FOLDS", 5.0) as usize;
    let folds: Vec<Fold> = kept
        .data
        .folds(count, settings.seed)?
        .map(|split| Fold { learnt: RowSet::new(rows, split.train), held_out: RowSet::new(rows, split.test) })
        .collect();
    let setup = Setup {
        validation: None,
        learnt: &all,
        most_levels: knob("LEVELS", 254.0) as usize,
        min_leaf: 1,
        boosters: 100,
    };
    let problem = Problem::new((settings, own), data, &kept, setup, job)?;
    let growers = Growers::new(100);
    let contest = Contest { problem: &problem, folds: &folds, judges: &all, growers: &growers };
    let text = std::env::var("RECIPES").unwrap_or("0.1,6,5,0.5,0.75,1,0,99".into());
    let recipes: Vec<Recipe> = text
        .split('/')
        .map(|text| {
            let n: Vec<f64> = text.split(',').map(|n| n.parse().unwrap()).collect();
            Recipe {
                learning_rate: n[0],
                max_leaves: Some(n[1] as usize),
                min_leaf: Amount::Count(n[2] as usize),
                max_features: MaxFeatures::Fraction(n[3]),
                max_samples: Some(Amount::Fraction(n[4])),
                penalty: Penalty::Relative(n[5]),
                random_cuts: n[6] > 0.0,
                max_depth: Some(n[7] as usize),
            }
        })
        .collect();
    let entries: Vec<Entry> = recipes
        .par_iter()
        .with_max_len(1)
        .enumerate()
        .map(|(index, &recipe)| {
            contest.enter(recipe, Rounds::Best(knob("MOST", 2000.0) as usize), mix(settings.seed, index as u64))
        })
        .collect::<Result<_>>()?;
    let blend = Blend::of(&entries, &contest);
    if let Ok(path) = std::env::var("OOF") {
        std::fs::write(
            path,
            blend.scores.by_row(&all).iter().flat_map(|score| score.to_le_bytes()).collect::<Vec<u8>>(),
        )
        .unwrap();
    }
    let mut trees = Vec::new();
    for (entry, share) in entries.into_iter().zip(&blend.shares).filter(|(_, share)| **share > 0.0) {
        for mut tree in entry.trees.into_iter().flatten() {
            if let Answers::Values { values, .. } = &mut tree.leaves.answers {
                values.iter_mut().for_each(|value| *value *= share / count as f64);
            }
            trees.push(Arc::new(tree));
        }
    }
    problem.model(problem.profile(settings.record(data.is_classification()))?, trees, None, None)
}
