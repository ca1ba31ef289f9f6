//! Draws the clusters and mixtures once, and then rows from them.

use std::collections::HashSet;
use std::f64::consts::TAU;

use rayon::prelude::*;

use super::{Clusters, Shape};
use crate::sample::Random;

/// Values keep six decimals, so that a text file holds the very same numbers in little room.
const STEPS_PER_UNIT: f64 = 1e6;
const CELLS_PER_THREAD: usize = 1 << 15;
const DRAWS_PER_NORMAL: usize = 2;

pub(super) struct Recipe {
    shape: Shape,
    source: Source,
    /// A row of factors for each redundant feature.
    mixtures: Vec<f64>,
    random: Random,
}

enum Source {
    /// Cluster `i` belongs to class `i % classes`. Each round of rows visits every cluster once, in a random order.
    Clusters {
        classes: usize,
        clusters: Vec<Cluster>,
        round: Vec<usize>,
    },
    Slopes(Vec<f64>),
}

struct Cluster {
    centre: Vec<f64>,
    /// A square matrix that stretches and turns the cluster.
    spread: Vec<f64>,
}

/// What a row takes from the one random stream. The costly work can then be done on any thread.
struct Draws {
    /// Where the stream stood for the informative features, and for those of pure noise.
    streams: [Random; 2],
    cluster: usize,
    class: usize,
}

impl Recipe {
    pub fn new(shape: Shape, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let source = match shape.clusters {
            Some(clusters) => Source::Clusters {
                classes: clusters.classes,
                clusters: draw_clusters(clusters, shape.informative, &mut random),
                round: Vec::new(),
            },
            None => Source::Slopes(draw_slopes(shape.informative, &mut random)),
        };
        Self { shape, source, mixtures: factors(shape.redundant * shape.informative, &mut random), random }
    }

    pub fn rows(mut self, count: usize) -> impl Iterator<Item = Vec<f64>> {
        let per_batch = (CELLS_PER_THREAD / self.shape.features).max(1) * rayon::current_num_threads();
        (0..count).step_by(per_batch).flat_map(move |first| {
            let draws = Vec::from_iter((first..count.min(first + per_batch)).map(|_| self.draw()));
            draws.into_par_iter().map(|draws| self.row(draws)).collect::<Vec<_>>()
        })
    }

    fn draw(&mut self) -> Draws {
        let (Shape { features, informative, redundant, noise, .. }, random) = (self.shape, &mut self.random);
        let is_regression = matches!(self.source, Source::Slopes(_));
        let first = random.set_aside(DRAWS_PER_NORMAL * (informative + usize::from(is_regression)));
        let (mut cluster, mut class) = (0, 0);
        if let Source::Clusters { classes, clusters, round } = &mut self.source {
            if round.is_empty() {
                round.extend(0..clusters.len());
            }
            cluster = round.swap_remove(random.below(round.len()));
            class = if random.fraction() < noise { random.below(*classes) } else { cluster % *classes };
        }
        let second = random.set_aside(DRAWS_PER_NORMAL * (features - informative - redundant));
        Draws { streams: [first, second], cluster, class }
    }

    fn row(&self, Draws { streams: [mut first, mut second], cluster, class }: Draws) -> Vec<f64> {
        let Shape { features, informative, noise, .. } = self.shape;
        let mut row: Vec<f64> = (0..informative).map(|_| normal(&mut first)).collect();
        let answer = match &self.source {
            Source::Slopes(slopes) => dot(slopes, &row) + noise * normal(&mut first),
            Source::Clusters { clusters, .. } => {
                let Cluster { centre, spread } = &clusters[cluster];
                row = spread.chunks_exact(informative).zip(centre).map(|(axis, at)| at + dot(axis, &row)).collect();
                class as f64
            }
        };
        row.reserve_exact(features + 1 - informative);
        for mixture in self.mixtures.chunks_exact(informative) {
            row.push(dot(mixture, &row));
        }
        row.resize_with(features, || normal(&mut second));
        row.push(answer);
        row.into_iter().map(|value| (value * STEPS_PER_UNIT).round() / STEPS_PER_UNIT + 0.0).collect()
    }
}

fn draw_clusters(Clusters { count, separation, .. }: Clusters, dimensions: usize, random: &mut Random) -> Vec<Cluster> {
    let (mut taken, mut clusters) = (HashSet::new(), Vec::new());
    while clusters.len() < count {
        let corner: Vec<bool> = (0..dimensions).map(|_| random.below(2) == 1).collect();
        let centre = corner.iter().map(|&is_high| if is_high { separation } else { -separation }).collect();
        if taken.insert(corner) {
            clusters.push(Cluster { centre, spread: factors(dimensions * dimensions, random) });
        }
    }
    clusters
}

/// Slopes of length one, none of them so small that its feature would pass for noise.
fn draw_slopes(count: usize, random: &mut Random) -> Vec<f64> {
    let slopes: Vec<f64> = factors(count, random).into_iter().map(|slope| slope + slope.signum() / 2.0).collect();
    let length = dot(&slopes, &slopes).sqrt();
    slopes.into_iter().map(|slope| slope / length).collect()
}

/// Uniform between -1 and 1.
fn factors(count: usize, random: &mut Random) -> Vec<f64> {
    (0..count).map(|_| 2.0 * random.fraction() - 1.0).collect()
}

/// A standard Gaussian draw, by the Box-Muller transform.
fn normal(random: &mut Random) -> f64 {
    (-2.0 * libm::log(1.0 - random.fraction())).sqrt() * libm::cos(TAU * random.fraction())
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
