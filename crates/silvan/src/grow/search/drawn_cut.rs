//! The cuts of extra trees, each drawn uniformly between the node's least and greatest value of a feature.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::data::{Float, Floats, Strided, with_floats};
use crate::grow::bag::Bag;
use crate::kernels::vector::{MOST_LANES, extent, greatest_up_to, set_bits, splat};
use crate::prepare::threshold::partway;
use crate::sample::Random;

/// Up to this many rows, looking up each one's value beats a binary search for the threshold.
const MOST_LOOKED_UP: usize = 32;
/// The values of a table with more rows are not in the near caches.
const CACHED_ROWS: usize = 1 << 15;

/// A cut is drawn in steps, so that those of several features can wait for memory together: [`Self::bracket`] finds the
/// node's range, [`Self::draw`] a threshold in it, and [`Self::narrow`] the threshold's rank by binary search.
#[derive(Clone, Copy)]
pub(crate) struct DrawnCut {
    pub feature: usize,
    pub threshold: f64,
    /// The ranks up to this one lie at or below the threshold.
    pub(super) rank: i32,
    /// So many ranks after it may do so too; zero once no row's side is in doubt.
    open: i32,
    pub(super) has_missing: bool,
}

impl DrawnCut {
    /// The rank of a missing value after [`Self::keep_sides`].
    pub const MISSING: i32 = 2;

    /// Takes all steps. `None` if the feature is constant. `key` is the node's.
    #[inline(always)]
    pub(in crate::grow) fn new<S: Simd>(
        simd: S,
        bag: &Bag,
        feature: usize,
        ranks: &[i32],
        len: usize,
        key: u64,
    ) -> Option<Self> {
        let mut cut = Self::bracket(simd, bag, feature, ranks, len)?;
        cut.draw(bag, &ranks[..len], key);
        while cut.narrow(bag) {}
        Some(cut)
    }

    /// Starts with all of the node's ranks open. `None` if the feature is constant.
    #[inline(always)]
    pub(super) fn bracket<S: Simd>(simd: S, bag: &Bag, feature: usize, ranks: &[i32], len: usize) -> Option<Self> {
        let (low, high) = Some(extent(simd, ranks, len)).filter(|(low, high)| low < high)?;
        let has_missing = high == bag.missing(feature);
        let top = if has_missing { greatest_up_to(simd, ranks, len, high - 1) } else { high };
        [low, top].into_iter().for_each(|rank| Strided::whole(listed(bag, feature)).prefetch(rank as usize));
        Some(Self { feature, threshold: 0.0, rank: low, open: top - low, has_missing })
    }

    /// Draws the threshold. A node of few rows finds its rank at once.
    #[inline(always)]
    pub(super) fn draw(&mut self, bag: &Bag, ranks: &[i32], key: u64) {
        let [low, top] = [self.rank, self.rank + self.open];
        with_floats!(listed(bag, self.feature), values => {
            self.threshold = draw_between(values[low as usize], values[top as usize], self.feature, key);
            if ranks.len() <= MOST_LOOKED_UP {
                self.rank = greatest_not_above(values, self.threshold, ranks.iter().copied(), [low, top]);
                self.open = 0;
            }
        });
    }

    /// Halves the ranks that are open, and tells whether some still are.
    #[inline(always)]
    pub(super) fn narrow(&mut self, bag: &Bag) -> bool {
        let middle = self.rank + (self.open + 1) / 2;
        let is_below = listed(bag, self.feature).at(middle as usize) <= self.threshold;
        self.rank = select_unpredictable(is_below, middle, self.rank);
        self.open /= 2;
        self.open > 0
    }

    /// Ends the search if none of the node's `len` ranks is open, since the rest of it would move no row.
    #[inline(always)]
    pub(super) fn end_if_no_row_is_open<S: Simd>(&mut self, simd: S, ranks: &[i32], len: usize) {
        if self.open > 0 && greatest_up_to(simd, ranks, len, self.rank + self.open) <= self.rank {
            self.open = 0;
        }
    }

    /// Draws a threshold for some nodes of a cohort, and does to their ranks what [`Self::keep_sides`] does. The other
    /// nodes become constant.
    #[simd]
    pub(in crate::grow) fn keep_sides_in_cohort<S: Simd>(
        simd: S,
        bag: &Bag,
        features: S::i32s,
        ranks: &mut [S::i32s],
        keys: &[u64; MOST_LANES],
        nodes: S::mask32s,
        thresholds: &mut [f64; MOST_LANES],
    ) {
        let zero = splat(simd, 0);
        let missing = bag.missing_in_cohort::<S>(features);
        let mut low = missing;
        let mut top = zero;
        for &ranks in &*ranks {
            low = low.min(ranks);
            top = top.max(ranks.simd_eq(missing).select(zero, ranks));
        }
        for lane in set_bits(if bag.rows.id_bound() > CACHED_ROWS { nodes.to_bitmask() } else { 0 }) {
            let values = Strided::whole(listed(bag, features[lane] as usize));
            ranks.iter().for_each(|ranks| values.prefetch(ranks[lane] as usize));
        }
        let mut cuts = zero;
        for lane in set_bits(nodes.to_bitmask()) {
            let feature = features[lane] as usize;
            let [low, top] = [low[lane], top[lane]];
            with_floats!(listed(bag, feature), values => {
                thresholds[lane] = draw_between(values[low as usize], values[top as usize], feature, keys[lane]);
                let own = ranks.iter().map(|ranks| ranks[lane]);
                cuts[lane] = greatest_not_above(values, thresholds[lane], own, [low, top]);
            });
        }
        for ranks in ranks {
            let sides = ranks.simd_gt(cuts).select(splat(simd, 1), zero);
            *ranks = nodes.select(ranks.simd_eq(missing).select(splat(simd, Self::MISSING), sides), zero);
        }
    }

    /// Replaces each rank by 0 or 1 for its side, so that any search tries this cut alone.
    pub fn keep_sides(self, ranks: &mut [i32], missing: i32) {
        ranks
            .iter_mut()
            .for_each(|rank| *rank = if *rank == missing { Self::MISSING } else { i32::from(*rank > self.rank) });
    }
}

#[inline(always)]
fn listed<'b>(bag: &'b Bag, feature: usize) -> &'b Floats<'static> {
    bag.values(feature).expect("extra trees list all values")
}

/// Each feature of a node has a random stream of its own. The key is inverted to keep these apart from the stream that
/// draws the features.
#[inline(always)]
fn draw_between<T: Float>(low: T, high: T, feature: usize, key: u64) -> f64 {
    partway(low.widen(), high.widen(), Random::new(!key ^ (feature as u64) << 32).fraction())
}

/// The greatest rank whose value is at most the threshold. Ranks beyond the node's extent count as its ends.
#[inline(always)]
fn greatest_not_above(
    values: &[impl Float],
    threshold: f64,
    ranks: impl Iterator<Item = i32>,
    [low, top]: [i32; 2],
) -> i32 {
    let if_below = |rank: i32| select_unpredictable(values[rank as usize].widen() <= threshold, rank, low);
    ranks.map(|rank| if_below(rank.max(low).min(top))).fold(low, i32::max)
}
