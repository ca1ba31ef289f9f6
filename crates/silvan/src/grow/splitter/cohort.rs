//! Chooses the splits of a cohort of small nodes: the same that each would choose alone.

use fearless_simd::prelude::*;

use super::{Basis, Choice, Splitter};
use crate::grow::bag::Bag;
use crate::grow::search::{CohortSums, Cut};
use crate::grow::training::Training;
use crate::kernels::cohort::{Across, Cohort, SMALL};
use crate::kernels::gain::{BLOCKED, Best};
use crate::kernels::rows::{Beside, Ids, Neighbours, Parted};
use crate::kernels::vector::{MOST_LANES, splat};
use crate::sample::DrawsAcross;

/// Each draw looks at all before it, so nodes that need more are better off alone.
const MOST_DRAWS: usize = 160;

pub(in crate::grow) struct CohortSplitter<S: Simd> {
    sums: CohortSums<S>,
    draws: DrawsAcross<S>,
    ids: Ids<S>,
    trial: Across<S>,
    /// The ranks of each node's leading feature.
    ranks: Across<S>,
    features: S::i32s,
    scores: S::f32s,
    cuts: S::i32s,
    /// The rank of gaps where they go left, and otherwise −1.
    gaps: S::i32s,
}

/// What became of each node of a cohort.
pub(in crate::grow) struct Divisions<S: Simd> {
    /// A bit for each lane that has a split, and for each that is to be searched alone. No other can be split.
    pub split: u64,
    pub alone: u64,
    features: S::i32s,
    neighbours: Neighbours<S>,
    /// A bit for each row that goes left.
    sides: S::i32s,
    /// The rows next to the cut, counted from the first, if some feature is unlisted.
    beside: [S::i32s; 2],
}

impl Training<'_> {
    /// Whether small nodes can be searched in cohorts, provided that the rows' counts are their weights.
    pub(in crate::grow) fn suits_cohorts(&self) -> bool {
        let plan = self.plan;
        let is_plain = !(plan.sweeps || plan.subsets || plan.random_cuts || self.table.is_sparse());
        let has_one_word = self.truths.len() == 1 && plan.min_leaf == 1 && plan.criterion != crate::Criterion::Poisson;
        is_plain && has_one_word && plan.tries <= MOST_DRAWS
    }
}

impl<S: Simd> CohortSplitter<S> {
    #[inline(always)]
    pub fn new(simd: S, splitter: &Splitter) -> Self {
        let (zero, scores) = (splat(simd, 0), S::f32s::splat(simd, BLOCKED));
        let (sums, [trial, ranks]) = (CohortSums::new(simd, splitter.searches.sums.impurity), [[zero; SMALL]; 2]);
        Self {
            sums,
            draws: DrawsAcross::default(),
            ids: Ids::new(simd),
            trial,
            ranks,
            features: zero,
            scores,
            cuts: zero,
            gaps: zero,
        }
    }

    /// `keys` are the nodes'.
    #[inline(always)]
    pub fn choose(
        &mut self,
        simd: S,
        splitter: &Splitter,
        bag: &Bag,
        cohort: &Cohort<S>,
        keys: [u64; MOST_LANES],
    ) -> Divisions<S> {
        let (fits, pool) = (self.sums.prepare(simd, bag, cohort), splitter.features.draws.all());
        bag.training.table.prepare_across(&bag.rows, cohort, &mut self.ids);
        self.draws.restart(keys);
        self.scores = S::f32s::splat(simd, BLOCKED);
        // Any feature that tells two rows apart is as good as another.
        let due = if cohort.longest() == 2 { 0 } else { bag.training.plan.tries.min(pool.len()) };
        let most = pool.len().min(MOST_DRAWS);
        for _ in 0..due {
            let features = self.draws.draw(simd, pool);
            bag.gather_across(features, cohort, &self.ids, &mut self.trial);
            self.compete(simd, bag, cohort, features);
        }
        let mut waiting = fits & self.scores.simd_eq(BLOCKED);
        if waiting.any_true() && due < most {
            let features = self.draw_until_varied(simd, bag, cohort, pool, &mut waiting);
            self.compete(simd, bag, cohort, features);
        }
        let unsettled = waiting & S::mask32s::splat(simd, most < pool.len());
        let (mut neighbours, mut sides) = (Neighbours::new(simd, self.cuts, self.gaps), splat(simd, 0));
        for (row, &ranks) in self.ranks[..cohort.longest()].iter().enumerate() {
            sides = neighbours.goes_left(ranks, cohort.has(row)).select(sides | 1 << row, sides);
        }
        let mut beside = Beside::<S>::new(self.cuts);
        for row in (0..cohort.longest()).filter(|_| !bag.training.table.lists_all) {
            beside.note(self.ranks[row], splat(simd, row as i32), cohort.has(row));
        }
        let (split, alone) = ((fits & !waiting).to_bitmask(), (!fits | unsettled).to_bitmask());
        Divisions { split, alone, features: self.features, neighbours, sides, beside: beside.tags }
    }

    /// Gives each waiting node its next feature that varies, as its trial. The others try their leader again.
    #[inline(always)]
    fn draw_until_varied(
        &mut self,
        simd: S,
        bag: &Bag,
        cohort: &Cohort<S>,
        pool: &[u32],
        waiting: &mut S::mask32s,
    ) -> S::i32s {
        while waiting.any_true() && self.draws.drawn() < pool.len().min(MOST_DRAWS) {
            let features = self.draws.draw(simd, pool);
            bag.gather_across(features, cohort, &self.ids, &mut self.trial);
            self.keep(cohort, features, *waiting);
            for ranks in &self.trial[..cohort.longest()] {
                *waiting &= ranks.simd_eq(self.trial[0]);
            }
        }
        self.trial[..cohort.longest()].copy_from_slice(&self.ranks[..cohort.longest()]);
        self.features
    }

    /// Searches the trial ranks, with gaps on the right and then on the left, and keeps them where they take the lead.
    #[inline(always)]
    fn compete(&mut self, simd: S, bag: &Bag, cohort: &Cohort<S>, features: S::i32s) {
        let (before, mut gaps) = (self.scores, splat(simd, -1));
        loop {
            let Best { scores, cuts } = self.sums.search(simd, &self.trial);
            let better = scores.simd_gt(self.scores);
            self.scores = better.select(scores, self.scores);
            (self.cuts, self.gaps) = (better.select(cuts, self.cuts), better.select(gaps, self.gaps));
            if !bag.training.table.has_gaps {
                break;
            }
            // Gaps trade places with −1, the lowest rank, and then trade back.
            let missing = S::i32s::from_fn(simd, |lane| bag.missing(features[lane] as usize));
            let (old, new) = (gaps.simd_lt(0).select(missing, splat(simd, -1)), gaps);
            let mut any = S::mask32s::splat(simd, false);
            for ranks in &mut self.trial[..cohort.longest()] {
                any |= ranks.simd_eq(old);
                *ranks = ranks.simd_eq(old).select(new, *ranks);
            }
            if !any.any_true() || gaps[0] >= 0 {
                break;
            }
            gaps = missing;
        }
        self.keep(cohort, features, self.scores.simd_gt(before));
    }

    #[inline(always)]
    fn keep(&mut self, cohort: &Cohort<S>, features: S::i32s, nodes: S::mask32s) {
        self.features = nodes.select(features, self.features);
        for (kept, &trial) in self.ranks[..cohort.longest()].iter_mut().zip(&self.trial) {
            *kept = nodes.select(trial, *kept);
        }
    }
}

impl<S: Simd> Divisions<S> {
    /// Picks the rows next to one lane's cut from the `ids` of its node.
    #[inline(always)]
    pub fn beside(&self, lane: usize, ids: &[i32]) -> [i32; 2] {
        [ids[self.beside[0][lane] as usize], ids[self.beside[1][lane] as usize]]
    }

    /// The split of one lane, a bit for each of its rows that goes left, and what a partition would have seen.
    #[inline(always)]
    pub fn of(&self, lane: usize, bag: &Bag) -> (Choice, u32, Parted) {
        let (Neighbours { cut, also, below, above, highest }, sides) = (&self.neighbours, self.sides[lane] as u32);
        let cut = Cut { score: 0.0, rank: cut[lane], gaps_left: also[lane] >= 0 };
        let left_rows = sides.count_ones() as usize;
        let parted = Parted { left_rows, below: below[lane], above: above[lane], highest: highest[lane] };
        (Choice { cut, basis: Basis::Values, ..Choice::of(self.features[lane] as usize, bag) }, sides, parted)
    }
}
