//! Finds good subsets of a node's levels, by ordering the levels so that a plain search for a threshold can cut them.
//!
//! For values and for two classes, the best subset is such a cut. More classes try one order for each class.

use std::ops::Range;

use super::bag::Bag;

#[derive(Clone, Copy, Default)]
struct Level {
    weight: f64,
    /// Of the weighted targets.
    sum: f64,
    rank: i32,
}

#[derive(Default)]
pub(super) struct Subsets {
    /// The node's codes, with missing values as a level of their own.
    pub codes: Vec<i32>,
    /// By code. Weights and sums are zero between calls.
    levels: Vec<Level>,
    present: Vec<usize>,
}

impl Subsets {
    /// The classes to order by, or a single `None` for the values.
    pub fn targets(bag: &Bag, node: Range<usize>) -> Vec<Option<i32>> {
        if !bag.training.is_classification() {
            return vec![None];
        }
        let mut classes: Vec<_> = bag.class_runs(node).map(|run| Some(bag.rows.labels()[run.start])).collect();
        // The second of two classes would give the same order in reverse.
        classes.truncate(if classes.len() == 2 { 1 } else { classes.len() });
        classes
    }

    /// Ranks the rows by their level's mean target. `codes` holds the node's codes of a feature with `levels` levels.
    pub fn rank(&mut self, bag: &Bag, node: Range<usize>, levels: usize, class: Option<i32>, ranks: &mut [i32]) {
        let Self { codes, levels: sums, present } = self;
        sums.resize(sums.len().max(levels + 1), Default::default());
        for (&code, place) in codes.iter().zip(node.clone()) {
            let level = &mut sums[code as usize];
            let label = bag.rows.labels()[place];
            let weight = bag.weight_at(place);
            present.extend((level.weight == 0.0).then_some(code as usize));
            level.weight += weight;
            level.sum += weight * f64::from(class.map_or(label, |class| i32::from(label == class)));
        }
        let mean = |code: usize| sums[code].sum / sums[code].weight;
        present.sort_unstable_by(|&a, &b| mean(a).total_cmp(&mean(b)).then(a.cmp(&b)));
        present.drain(..).zip(0..).for_each(|(code, rank)| sums[code] = Level { rank, ..Level::default() });
        ranks.iter_mut().zip(&codes[..node.len()]).for_each(|(rank, &code)| *rank = sums[code as usize].rank);
    }
}
