//! Lines up the levels for a grafted tree.
//!
//! A tree has one order for each categorical feature, so its top and all its subtrees must agree on it. The order
//! follows from the totals of the whole table, and keeps together the levels that the top keeps together.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Census;
use crate::data::{Table, Truth};
use crate::grow::{Level, LevelSums};
use crate::model::{LevelOrder, Tree};
use crate::sample::{Purpose, Random, mix};

/// The first target of the rows that have one level.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct LevelTally {
    rows: f64,
    /// In a regression. Unlike a sum, it cannot overflow.
    mean: f64,
    /// The classes that it has, rising, and the rows of each.
    classes: Vec<(u32, f64)>,
}

impl LevelTally {
    /// One for each code of an aligned column, and then one for its missing values.
    pub fn of_column(table: &Table, feature: usize, levels: usize, truth: &Truth) -> Vec<Self> {
        let mut tallies = vec![Self::default(); levels + 1];
        for row in 0..table.rows() {
            let code = table.cell(row, feature);
            let tally = &mut tallies[if code.is_nan() { levels } else { code as usize }];
            tally.add_mean(1.0, truth.values().map_or(0.0, |values| values[row]));
            truth.classes().into_iter().for_each(|classes| tally.add_class(classes[row], 1.0));
        }
        tallies
    }

    pub fn add(&mut self, other: &Self) {
        self.add_mean(other.rows, other.mean);
        other.classes.iter().for_each(|&(class, rows)| self.add_class(class, rows));
    }

    fn add_mean(&mut self, rows: f64, mean: f64) {
        self.rows += rows;
        self.mean += (mean - self.mean) * (rows / self.rows.max(1.0));
    }

    fn add_class(&mut self, class: u32, rows: f64) {
        match self.classes.binary_search_by_key(&class, |own| own.0) {
            Ok(index) => self.classes[index].1 += rows,
            Err(index) => self.classes.insert(index, (class, rows)),
        }
    }
}

/// All that decides the orders of levels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lineups {
    features: Vec<(u32, Vec<LevelTally>)>,
    class_rows: Vec<usize>,
    /// For a regression: a scale that keeps squares finite, and the variance of the scaled targets in the sample.
    spread: Option<(f64, f64)>,
}

impl Lineups {
    pub fn new(census: &Census, of_sample: &Truth) -> Self {
        let scale = Truth::scale_of(std::slice::from_ref(of_sample));
        let spread = of_sample.values().map(|values| {
            let scaled = || values.iter().map(|value| value * scale);
            let mean = scaled().sum::<f64>() / values.len() as f64;
            (scale, scaled().map(|value| (value - mean) * (value - mean)).sum::<f64>() / values.len() as f64)
        });
        Self { features: census.tallies().collect(), class_rows: census.class_rows.clone(), spread }
    }

    /// The orders that a tree of this seed would choose if it had all rows.
    pub fn orders(&self, seed: u64) -> Vec<(u32, LevelOrder)> {
        let order = |feature: u32, tallies| self.order(tallies, mix(Purpose::Levels.key(seed), feature.into()));
        self.features.iter().map(|(feature, tallies)| (*feature, order(*feature, tallies))).collect()
    }

    fn order(&self, tallies: &[LevelTally], key: u64) -> LevelOrder {
        let mut random = Random::new(key);
        let rows: usize = self.class_rows.iter().sum();
        let (levels, squares): (Vec<Level>, _) = match self.spread {
            Some((scale, variance)) => {
                let mean: f64 = tallies.iter().map(|tally| tally.rows / rows as f64 * tally.mean).sum();
                let level = |tally: &LevelTally| {
                    let sum = (tally.mean - mean) * scale * tally.rows;
                    Level { rows: tally.rows, sum, squares: sum * sum }
                };
                (tallies.iter().map(level).collect(), [variance * rows as f64, 0.0])
            }
            None => {
                let mut place = random.below(rows) as i64;
                let is_passed = |&&size: &&usize| {
                    place -= size as i64;
                    place >= 0
                };
                let chosen = self.class_rows.iter().take_while(is_passed).count() as u32;
                let level = |tally: &LevelTally| Level {
                    rows: tally.rows,
                    sum: tally.classes.iter().find(|class| class.0 == chosen).map_or(0.0, |class| class.1),
                    squares: tally.classes.iter().map(|class| class.1 * class.1).sum(),
                };
                let overall = self.class_rows.iter().map(|&size| size as f64 * size as f64 / rows as f64).sum();
                (tallies.iter().map(level).collect(), [rows as f64, overall])
            }
        };
        LevelSums::from(levels).choose(rows as f64, squares, &mut random)
    }

    /// A top as the tree of this seed has it: it divides the rows in the same way, but by that tree's own orders.
    pub fn top_for(&self, top: &Tree, seed: u64) -> Tree {
        let mut cuts = BTreeMap::<usize, Vec<f64>>::new();
        for split in top.splits.iter().filter(|split| top.order(split.feature()).is_some()) {
            cuts.entry(split.feature()).or_default().push(split.threshold);
        }
        let mut own = Tree { seed, orders: self.orders(seed), ..top.clone() };
        for ((feature, order), (_, tallies)) in own.orders.iter_mut().zip(&self.features) {
            let feature = *feature as usize;
            let Some(cuts) = cuts.get_mut(&feature) else { continue };
            cuts.sort_by(f64::total_cmp);
            let segment = |position: f64| cuts.partition_point(|&cut| cut < position);
            let place = |code: u32| (segment(top.position(feature, code.into())), order.position(code), code);
            // The last code is that of the levels which training never saw.
            let mut places: Vec<_> = (0..tallies.len() as u32).map(place).collect();
            places.sort_unstable();
            let mut positions = vec![0; places.len()];
            places.iter().zip(0..).for_each(|(place, position)| positions[place.2 as usize] = position);
            *order = LevelOrder::Listed(positions.into());
            for split in own.splits.iter_mut().filter(|split| split.feature() == feature && split.threshold.is_finite())
            {
                split.threshold = places.partition_point(|place| place.0 <= segment(split.threshold)) as f64 - 0.5;
            }
        }
        own
    }
}
