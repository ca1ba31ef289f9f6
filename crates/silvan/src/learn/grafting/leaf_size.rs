//! Finds the least leaf size with which a forest fits in memory, from pilot trees on the sample.

use crate::Result;
use crate::grow::{Grower, Plan, Training, Weighting};
use crate::model::Footprint;

pub(super) struct Pilot<'p> {
    /// That of the sample.
    pub training: &'p Training<'p>,
    pub weighting: &'p Weighting,
    pub seed: u64,
    /// How many times the rows of a pilot tree the whole forest learns from.
    pub scale: f64,
    /// For the trees' orders of levels, whatever their size.
    pub order_bytes: usize,
}

impl Pilot<'_> {
    /// The least size up to `greatest` with which the forest fits, within 5%, and whether there is one.
    pub fn leaf_size(&self, room: Footprint, greatest: usize) -> Result<(usize, bool)> {
        let fits = |size| self.fits(size, room);
        if fits(1)? {
            return Ok((1, true));
        }
        if !fits(greatest)? {
            return Ok((greatest, false));
        }
        let (mut too_small, mut enough) = (1, greatest);
        while enough - too_small > (too_small / 20).max(1) {
            let middle = (too_small * enough).isqrt().max(too_small + 1);
            *(if fits(middle)? { &mut enough } else { &mut too_small }) = middle;
        }
        Ok((enough, true))
    }

    /// It errs on the safe side, because more rows rarely give more leaves for each row.
    fn fits(&self, min_leaf: usize, room: Footprint) -> Result<bool> {
        let plan = Plan { min_leaf, min_split: 2 * min_leaf, ..self.training.plan.clone() };
        let training = Training { plan: &plan, ..self.training.clone() };
        let tree = Grower::new(&training).grow(self.seed, self.weighting)?;
        // The first leaf is there however few rows there are.
        let share = (tree.leaves() - 1) as f64 / tree.leaves() as f64;
        let of_forest = |bytes: usize| ((bytes as f64 * share * self.scale) as usize).saturating_add(self.order_bytes);
        let own = Footprint::of(&tree);
        Ok(of_forest(own.loaded) <= room.loaded && of_forest(own.compressed) <= room.compressed)
    }
}
