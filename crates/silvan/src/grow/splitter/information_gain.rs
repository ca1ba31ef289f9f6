//! How ID3 and C4.5 choose a split: by the information gain, or the gain ratio, of each feature's best one.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{BATCH, Choice, CutKind, Splitter, Worker};
use crate::grow::bag::Bag;
use crate::grow::draft::UNBOUNDED;
use crate::grow::information::{Contingency, Information, most_informative};
use crate::grow::search::{Cut, NodeSums};

type Measured = (Choice, Option<Information>);

impl Splitter<'_> {
    #[simd]
    pub fn choose_by_information<S: Simd>(
        &mut self,
        simd: S,
        bag: &mut Bag,
        node: Range<usize>,
        key: u64,
    ) -> Option<Choice> {
        self.features.restart(key, bag.training.plan.tries);
        if !self.prepare(simd, bag, node.clone()) {
            return None;
        }
        let mut candidates = Vec::new();
        // It only tells whether any feature varies, since the candidates are compared at the end.
        let mut best_cut = Cut::CONSTANT;
        let shares = self.shares(bag, &node) && !self.searches.sweeps && bag.training.plan.monotonic.is_empty();
        while let Some(count) = self.features.next_batch(bag, &node, BATCH, &mut best_cut) {
            let measure = |worker: &mut Worker, sums: &NodeSums, mut choice: Choice| {
                if bag.training.levels(choice.feature).is_none() {
                    choice.cut = worker.search(simd, sums, choice.missing, choice.cut.score);
                }
                information_of(simd, &mut worker.contingency, bag, &node, choice, &worker.ranks)
            };
            let mut shared =
                if shares { self.on_threads(simd, bag, &node, count, measure) } else { Vec::new() }.into_iter();
            for segment in 0..count {
                let (choice, information) =
                    shared.next().unwrap_or_else(|| self.measure(simd, bag, &node, self.features.batch[segment]));
                best_cut = if choice.cut.varies() { Cut::NONE } else { best_cut };
                candidates.extend(information.map(|information| (choice, information)));
            }
        }
        let best = most_informative(&candidates, bag.training.plan.base)?;
        bag.gather(simd, best.feature, node, &mut self.best_ranks);
        Some(best)
    }

    /// Readies the searches for a node without monotonic bounds. Returns false if it is pure.
    #[inline(always)]
    pub fn prepare<S: Simd>(&mut self, simd: S, bag: &mut Bag, node: Range<usize>) -> bool {
        self.searches.prepare(simd, bag, node, UNBOUNDED)
    }

    /// A feature's split into its levels, or at its best threshold, and what that tells, if it is allowed.
    #[simd]
    pub fn measure<S: Simd>(&mut self, simd: S, bag: &Bag, node: &Range<usize>, feature: usize) -> Measured {
        let mut choice = Choice::of(feature, bag);
        bag.gather(simd, feature, node.clone(), &mut self.trial);
        if bag.training.levels(feature).is_some() {
            return information_of(simd, &mut self.contingency, bag, node, choice, &self.trial);
        }
        // The cut beats a `choice` that has none, so its ranks end up in `best_ranks`.
        self.search_trial(simd, bag, node, choice, &mut choice);
        information_of(simd, &mut self.contingency, bag, node, choice, &self.best_ranks)
    }
}

/// Measures the split of a numeric feature at its cut, or of a categorical one into its levels.
#[simd]
fn information_of<S: Simd>(
    _: S,
    contingency: &mut Contingency,
    bag: &Bag,
    node: &Range<usize>,
    choice: Choice,
    ranks: &[i32],
) -> Measured {
    let ranks = &ranks[..node.len()];
    let boundary = choice.boundary();
    if bag.training.levels(choice.feature).is_some() {
        let cut = if ranks.iter().any(|&code| code != ranks[0]) { Cut::NONE } else { Cut::CONSTANT };
        let information = contingency.measure(bag, node.clone(), ranks, choice.missing, |code| code);
        return (Choice { cut, kind: CutKind::Levels, ..choice }, information);
    }
    if !choice.cut.exists() {
        return (choice, None);
    }
    (choice, contingency.measure(bag, node.clone(), ranks, 1, |rank| i32::from(!boundary.is_left(rank))))
}
