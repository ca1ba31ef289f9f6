//! Draws the clusters and mixtures once, and then rows from them without end.

use std::collections::HashSet;
use std::f64::consts::TAU;

use super::{Clusters, Shape};
use crate::sample::Random;

/// Values keep six decimals, so that a text file holds the very same numbers in little room.
const STEPS_PER_UNIT: f64 = 1e6;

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
}

impl Iterator for Recipe {
    type Item = Vec<f64>;

    fn next(&mut self) -> Option<Vec<f64>> {
        let (Shape { features, informative, noise, .. }, random) = (self.shape, &mut self.random);
        let mut row: Vec<f64> = (0..informative).map(|_| normal(random)).collect();
        let answer = match &mut self.source {
            Source::Slopes(slopes) => dot(slopes, &row) + noise * normal(random),
            Source::Clusters { classes, clusters, round } => {
                if round.is_empty() {
                    round.extend(0..clusters.len());
                }
                let index = round.swap_remove(random.below(round.len()));
                let Cluster { centre, spread } = &clusters[index];
                row = spread.chunks_exact(informative).zip(centre).map(|(axis, at)| at + dot(axis, &row)).collect();
                (if random.fraction() < noise { random.below(*classes) } else { index % *classes }) as f64
            }
        };
        for mixture in self.mixtures.chunks_exact(informative) {
            row.push(dot(mixture, &row));
        }
        row.resize_with(features, || normal(random));
        row.push(answer);
        Some(row.into_iter().map(|value| (value * STEPS_PER_UNIT).round() / STEPS_PER_UNIT + 0.0).collect())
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
