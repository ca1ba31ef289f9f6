//! Chooses the splits of a cohort of small nodes: the same that each would choose alone.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;

use super::candidates::score_to_beat;
use super::{Choice, CutKind, Splitter};
use crate::grow::bag::Bag;
use crate::grow::search::{CohortSums, Cut, DrawnCut};
use crate::grow::training::Training;
use crate::kernels::cohort::{Cohort, CohortRows, SMALL};
use crate::kernels::gain::{BLOCKED, Best};
use crate::kernels::rows::Ids;
use crate::kernels::sides::{NearestRows, PartitionSummary, SideTracker};
use crate::kernels::vector::{MOST_LANES, lanes, splat};
use crate::sample::CohortDraws;

/// Each draw looks at all before it, so nodes that need more are better off alone.
const MOST_DRAWS: usize = 160;

pub(in crate::grow) struct CohortSplitter<S: Simd> {
    sums: CohortSums<S>,
    draws: CohortDraws<S>,
    /// For each part of a date, the nodes that have drawn that date.
    drew_date: Vec<S::mask32s>,
    keys: [u64; MOST_LANES],
    ids: Ids<S>,
    trial: CohortFeatures<S>,
    /// The best feature so far, its score and cut, and the way of its missing values.
    leader: CohortFeatures<S>,
    best: Best<S>,
    missing_left: S::mask32s,
}

/// A feature for each node.
#[derive(Clone, Copy)]
struct CohortFeatures<S: Simd> {
    features: S::i32s,
    /// Or the rows' sides, where thresholds are drawn.
    ranks: CohortRows<S>,
    thresholds: [f64; MOST_LANES],
}

/// What became of each node of a cohort.
pub(in crate::grow) struct CohortSplits<'c, S: Simd> {
    /// Bit `i` is set if the node in lane `i` has a split.
    pub split: u64,
    /// The same for the nodes that are to be searched alone. Those in neither are leaves.
    pub alone: u64,
    chosen: &'c CohortFeatures<S>,
    missing: S::i32s,
    neighbours: SideTracker<S>,
    /// In each lane, bit `i` is set if the node's row `i` goes left.
    sides: S::i32s,
    /// The rows next to the cut, counted from the first, if some feature is unlisted.
    nearest: [S::i32s; 2],
}

impl Training<'_> {
    /// Whether small nodes can be searched in cohorts, provided that the rows' counts are their weights.
    pub(in crate::grow) fn suits_cohorts(&self) -> bool {
        let plan = self.plan;
        let has_one_word =
            self.truths.len() == 1 && plan.criterion.definition().suits_cohorts() && plan.min_leaf_weight == 0.0;
        plan.searches_in_batches() && has_one_word && plan.tries <= MOST_DRAWS && !self.ranks.is_sparse()
    }
}

impl<S: Simd> CohortSplitter<S> {
    #[inline(always)]
    pub fn new(simd: S, splitter: &Splitter) -> Self {
        let zero = splat(simd, 0);
        let none = CohortFeatures { features: zero, ranks: [zero; SMALL], thresholds: [0.0; _] };
        Self {
            sums: CohortSums::new(simd, &splitter.searches.sums),
            draws: CohortDraws::default(),
            drew_date: Vec::new(),
            keys: [0; _],
            ids: Ids::new(simd),
            trial: none,
            leader: none,
            best: Best::new(S::f32s::splat(simd, BLOCKED), zero),
            missing_left: S::mask32s::splat(simd, false),
        }
    }

    /// Chooses a split for each node, whose keys these are.
    #[inline(always)]
    pub fn choose(
        &mut self,
        simd: S,
        splitter: &Splitter,
        bag: &Bag,
        cohort: &Cohort<S>,
        keys: [u64; MOST_LANES],
    ) -> CohortSplits<'_, S> {
        let fits = self.sums.prepare(simd, bag, cohort);
        let pool = splitter.features.draws.all();
        bag.training.ranks.prepare_cohort(&bag.rows, cohort, &mut self.ids);
        self.draws.restart(keys);
        self.drew_date.clear();
        self.drew_date.resize(bag.training.parts.len(), S::mask32s::splat(simd, false));
        self.keys = keys;
        self.best.scores = S::f32s::splat(simd, BLOCKED);
        // Any feature that tells two rows apart is as good as another.
        let due = if cohort.longest() == 2 { 0 } else { bag.training.plan.tries };
        let most = pool.len().min(MOST_DRAWS);
        // The nodes in which no feature has varied yet.
        let mut waiting = fits;
        for _ in 0..due.min(most) {
            waiting &= !self.draw(simd, bag, cohort, pool, fits);
            self.search_trial(simd, bag, cohort, fits);
        }
        // Those draw on until one varies. Their `leader` holds it meanwhile, so that one search serves them all.
        let late = waiting;
        if late.any_true() && self.draws.drawn() < most {
            while waiting.any_true() && self.draws.drawn() < most {
                let varies = self.draw(simd, bag, cohort, pool, waiting);
                self.leader.take(&self.trial, cohort, waiting, bag);
                waiting &= !varies;
            }
            self.trial.take(&self.leader, cohort, late, bag);
            self.search_trial(simd, bag, cohort, late);
        }
        if !bag.training.parts.is_empty() {
            simd.vectorize(
                #[inline(always)]
                || self.search_parts(simd, bag, cohort),
            );
        }
        // A node that ran out of draws before it ran out of features must go on alone.
        let out_of_draws = waiting & S::mask32s::splat(simd, most < pool.len());
        self.splits(bag, cohort, fits & !waiting & self.best.scores.simd_gt(BLOCKED), !fits | out_of_draws)
    }

    /// Makes each node's next feature its trial, and tells where that varies. Only the `wanted` nodes need be right.
    #[inline(always)]
    fn draw(&mut self, simd: S, bag: &Bag, cohort: &Cohort<S>, pool: &[u32], wanted: S::mask32s) -> S::mask32s {
        let features = &mut self.trial.features;
        *features = self.draws.draw(simd, pool.len());
        if bag.training.plan.tree_features.is_some() {
            features.as_mut_slice().iter_mut().for_each(|place| *place = pool[*place as usize] as i32);
        }
        for (drew, (_, date)) in self.drew_date.iter_mut().zip(bag.training.parts()) {
            *drew |= features.simd_eq(date as i32) & wanted;
        }
        self.read_trial(simd, bag, cohort, wanted)
    }

    /// Searches each part of a date in the nodes that drew the date, and in which the part recurs.
    #[inline(always)]
    fn search_parts(&mut self, simd: S, bag: &Bag, cohort: &Cohort<S>) {
        for (lane, score) in self.best.scores.as_mut_slice().iter_mut().enumerate().filter(|(_, score)| **score > 0.0) {
            *score = score_to_beat(f64::from(*score), cohort.rows(lane).len()) as f32;
        }
        for (index, (part, _)) in bag.training.parts().enumerate() {
            let mut tries = self.drew_date[index].to_vector();
            for lane in 0..lanes::<S>() {
                if tries[lane] != 0 && !bag.training.recurs_in(part, &bag.rows.ids()[cohort.rows(lane)]) {
                    tries[lane] = 0;
                }
            }
            let nodes = tries.simd_ne(0);
            if nodes.any_true() {
                self.trial.features = splat(simd, part as i32);
                let varies = self.read_trial(simd, bag, cohort, nodes);
                self.search_trial(simd, bag, cohort, nodes & varies);
            }
        }
    }

    /// Reads the ranks of the trial's features, and tells where they vary. Only the `wanted` nodes need be right.
    #[inline(always)]
    fn read_trial(&mut self, simd: S, bag: &Bag, cohort: &Cohort<S>, wanted: S::mask32s) -> S::mask32s {
        let CohortFeatures { features, ranks, thresholds } = &mut self.trial;
        bag.gather_cohort(*features, cohort, &self.ids, ranks);
        let ranks = &mut ranks[..cohort.longest()];
        let mut varies = S::mask32s::splat(simd, false);
        for row in 1..ranks.len() {
            varies |= ranks[row].simd_ne(ranks[0]);
        }
        if bag.training.plan.random_cuts {
            DrawnCut::keep_sides_in_cohort(simd, bag, *features, ranks, &self.keys, varies & wanted, thresholds);
        }
        varies
    }

    /// Searches these nodes' trial, with missing values on the right and then on the left, and keeps it where it is
    /// best.
    #[inline(always)]
    fn search_trial(&mut self, simd: S, bag: &Bag, cohort: &Cohort<S>, nodes: S::mask32s) {
        let before = self.best.scores;
        let found = self.sums.search(simd, &self.trial.ranks);
        self.missing_left &= !self.best.improve(found, nodes);
        if bag.training.ranks.has_missing {
            simd.vectorize(
                #[inline(always)]
                || self.search_with_missing_left(simd, bag, cohort, nodes),
            );
        }
        self.leader.take(&self.trial, cohort, self.best.scores.simd_gt(before), bag);
    }

    /// Missing values take the rank −1, which lies left of every cut.
    #[inline(always)]
    fn search_with_missing_left(&mut self, simd: S, bag: &Bag, cohort: &Cohort<S>, nodes: S::mask32s) {
        let missing = self.trial.missing(bag);
        let mut lowered = self.trial.ranks;
        let mut any = S::mask32s::splat(simd, false);
        for ranks in &mut lowered[..cohort.longest()] {
            any |= ranks.simd_eq(missing);
            *ranks = ranks.simd_eq(missing).select(splat(simd, -1), *ranks);
        }
        if any.any_true() {
            self.missing_left |= self.best.improve(self.sums.search(simd, &lowered), nodes);
        }
    }

    /// Works out the side of each row, and the neighbours of each cut.
    #[inline(always)]
    fn splits(&self, bag: &Bag, cohort: &Cohort<S>, split: S::mask32s, alone: S::mask32s) -> CohortSplits<'_, S> {
        let simd = cohort.lens.token();
        let chosen = &self.leader;
        let missing = self.leader.missing(bag);
        let mut neighbours = SideTracker::new(simd, self.best.cuts, self.missing_left.select(missing, splat(simd, -1)));
        let mut sides = splat(simd, 0);
        let mut nearest = NearestRows::<S>::new(self.best.cuts);
        for (row, &ranks) in chosen.ranks[..cohort.longest()].iter().enumerate() {
            sides = neighbours.goes_left(ranks, cohort.has(row)).select(sides | 1 << row, sides);
        }
        for row in (0..cohort.longest()).filter(|_| !bag.training.ranks.lists_all) {
            nearest.note(chosen.ranks[row], splat(simd, row as i32), cohort.has(row));
        }
        CohortSplits {
            split: split.to_bitmask(),
            alone: alone.to_bitmask(),
            chosen,
            missing,
            neighbours,
            sides,
            nearest: nearest.tags,
        }
    }
}

impl<S: Simd> CohortFeatures<S> {
    /// Copies another's feature for these nodes.
    #[inline(always)]
    fn take(&mut self, other: &Self, cohort: &Cohort<S>, nodes: S::mask32s, bag: &Bag) {
        self.features = nodes.select(other.features, self.features);
        for (own, &other) in self.ranks[..cohort.longest()].iter_mut().zip(&other.ranks) {
            *own = nodes.select(other, *own);
        }
        if bag.training.plan.random_cuts {
            let nodes = nodes.to_vector();
            for lane in 0..lanes::<S>() {
                self.thresholds[lane] =
                    select_unpredictable(nodes[lane] != 0, other.thresholds[lane], self.thresholds[lane]);
            }
        }
    }

    /// What stands for a missing value among the ranks.
    #[inline(always)]
    fn missing(&self, bag: &Bag) -> S::i32s {
        let simd = self.features.token();
        if !bag.training.ranks.has_missing {
            splat(simd, i32::MAX)
        } else if bag.training.plan.random_cuts {
            splat(simd, DrawnCut::MISSING)
        } else {
            bag.missing_in_cohort::<S>(self.features)
        }
    }
}

impl<S: Simd> CohortSplits<'_, S> {
    /// The split of one lane, a bit for each of its rows that goes left, and what a partition would have seen.
    #[inline(always)]
    pub fn of(&self, lane: usize, bag: &Bag) -> (Choice, u32, PartitionSummary) {
        let SideTracker { cut, also, below, above, highest } = &self.neighbours;
        let sides = self.sides[lane] as u32;
        let feature = self.chosen.features[lane] as usize;
        let missing = self.missing[lane];
        let kind =
            if bag.training.plan.random_cuts { CutKind::Drawn(self.chosen.thresholds[lane]) } else { CutKind::Values };
        let cut = Cut { score: 0.0, rank: cut[lane], missing_left: also[lane] >= 0 };
        let left_rows = sides.count_ones() as usize;
        let parted = PartitionSummary { left_rows, below: below[lane], above: above[lane], highest: highest[lane] };
        (Choice { feature, cut, missing, kind }, sides, parted)
    }

    /// Picks the rows next to one lane's cut from the `ids` of its node.
    #[inline(always)]
    pub fn nearest(&self, lane: usize, ids: &[i32]) -> [i32; 2] {
        [ids[self.nearest[0][lane] as usize], ids[self.nearest[1][lane] as usize]]
    }
}
