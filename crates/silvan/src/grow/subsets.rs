//! Finds good subsets of a node's levels, by ordering the levels so that a plain search for a threshold can cut them.
//!
//! For values and for two classes, the best subset is such a cut. More classes try one order for each class.

use std::ops::Range;

use super::bag::Bag;
use crate::Base;
use crate::kernels::vector::PADDING;
use crate::model::LevelSplit;

#[derive(Default)]
pub(super) struct Subsets {
    /// The node's codes, with missing values as a level of their own.
    pub codes: Vec<i32>,
    /// The weight, weighted target and rank of each code.
    levels: Vec<(f64, f64, i32)>,
    present: Vec<usize>,
}

impl Subsets {
    /// The classes to order by, or a single `None` for the values.
    pub fn targets(bag: &Bag, node: Range<usize>) -> Vec<Option<i32>> {
        if !bag.training.is_classification() {
            return vec![None];
        }
        let mut classes: Vec<_> = bag.class_runs(node).map(|run| Some(bag.rows.labels()[run.start])).collect();
        classes.truncate(if classes.len() == 2 { 1 } else { classes.len() });
        classes
    }

    /// Ranks the rows by their level's mean target. `codes` holds the node's codes of a feature with `levels` levels.
    pub fn rank(&mut self, bag: &Bag, node: Range<usize>, levels: usize, class: Option<i32>, ranks: &mut [i32]) {
        let Self { codes, levels: sums, present } = self;
        sums.resize(sums.len().max(levels + 1), Default::default());
        for (&code, place) in codes.iter().zip(node.clone()) {
            let (level, label, weight) = (&mut sums[code as usize], bag.rows.labels()[place], bag.weight_at(place));
            present.extend((level.0 == 0.0).then_some(code as usize));
            level.0 += weight;
            level.1 += weight * f64::from(class.map_or(label, |class| i32::from(label == class)));
        }
        present.sort_unstable_by(|&a, &b| (sums[a].1 / sums[a].0).total_cmp(&(sums[b].1 / sums[b].0)).then(a.cmp(&b)));
        present.drain(..).zip(0..).for_each(|(code, rank)| sums[code] = (0.0, 0.0, rank));
        ranks.iter_mut().zip(&codes[..node.len()]).for_each(|(rank, &code)| *rank = sums[code as usize].2);
    }
}

/// The split of rows that lie parted at these borders. What did not reach the node follows the heaviest branch, except
/// that ID3 and C4.5 give a level without rows the node's own answer.
pub(super) fn level_split(bag: &Bag, feature: usize, borders: &[usize]) -> LevelSplit {
    let (mut routes, mut codes, mut heaviest) = (Vec::new(), Vec::new(), (0, 0.0));
    for (branch, rows) in (0..).zip(borders.windows(2).map(|part| part[0]..part[1])) {
        codes.resize(rows.len() + PADDING, 0);
        fearless_simd::dispatch!(bag.training.job.level, simd => bag.gather(simd, feature, rows.clone(), &mut codes));
        routes.extend(codes[..rows.len()].iter().map(|&code| (code as u32, branch)));
        let weight = bag.weight(rows);
        heaviest = if weight >= heaviest.1 { (branch, weight) } else { heaviest };
    }
    routes.sort_unstable();
    routes.dedup();
    let missing_branch =
        routes.pop_if(|route| route.0 == bag.missing(feature) as u32).map_or(heaviest.0, |route| route.1);
    let other_branch = (bag.training.plan.base == Base::Cart).then_some(heaviest.0);
    LevelSplit { routes, branches: borders.len() as u32 - 1, missing_branch, other_branch }
}
