//! Which rows are drawn, and how large.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::spelling::counted;

/// More would hide the map, and make the file large.
const MOST_POINTS: usize = 1500;
/// A sample gains rows of a class until it has this many, so that a rare class stays in view.
const FEWEST_OF_A_CLASS: usize = 10;
const MOST_GAINED: usize = 100;

fn scattered(key: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish()
}

/// The rows to draw. Their order is scattered, so that no class of a sorted table covers the others.
pub fn choose(rows: usize, classes: Option<&[u32]>) -> Vec<usize> {
    let mut order = Vec::from_iter(0..rows);
    order.sort_by_cached_key(|&row| scattered(row));
    let mut counts = HashMap::new();
    let mut is_rare = |row: usize| {
        classes.is_some_and(|classes| {
            *counts.entry(classes[row]).and_modify(|count| *count += 1).or_insert(1) <= FEWEST_OF_A_CLASS
        })
    };
    let chosen = order.into_iter().enumerate().filter(|&(rank, row)| is_rare(row) || rank < MOST_POINTS);
    chosen.map(|(_, row)| row).take(MOST_POINTS + MOST_GAINED).collect()
}

/// A number from 0 to 1 that spreads the points of one category across its band.
pub fn jitter(point: usize, side: usize) -> f64 {
    scattered((point, side)) as f64 / u64::MAX as f64
}

pub fn radius(points: usize) -> f64 {
    match points {
        ..100 => 5.0,
        100..600 => 3.5,
        _ => 2.6,
    }
}

pub fn note(drawn: usize, rows: usize) -> String {
    match drawn == rows {
        true => format!("The points are the table's {}.", counted(rows, "row")),
        false => format!(
            "The points are a sample of {} out of {}.",
            indicatif::HumanCount(drawn as u64),
            counted(rows, "row")
        ),
    }
}
