//! Finds the least leaf size with which a forest fits in memory, from pilot trees on the sample.

use crate::Result;
use crate::grow::{Grower, Plan, Training, Weighting};
use crate::model::{Answers, Tree};

/// For each leaf while a model loads: its split, its links, its sizes, and the arrays that they are read from.
const LEAF_BYTES: usize = 90;
/// More for a leaf that has several classes, and for each of those classes or of its values.
const MIXTURE_BYTES: usize = 16;
const SLOT_BYTES: usize = 28;

pub(super) struct Pilot<'p> {
    /// That of the sample.
    pub training: &'p Training<'p>,
    pub weighting: &'p Weighting,
    pub seed: u64,
    /// How many times the rows of a pilot tree the whole forest learns from.
    pub scale: f64,
}

impl Pilot<'_> {
    /// The least size up to `greatest` that needs at most `room` bytes, within 5%, and whether there is one.
    pub fn leaf_size(&self, room: usize, greatest: usize) -> Result<(usize, bool)> {
        let fits = |size| Ok::<_, crate::Error>(self.forest_bytes(size)? <= room as f64);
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

    /// It errs on the high side, because more rows rarely give more leaves for each row.
    fn forest_bytes(&self, min_leaf: usize) -> Result<f64> {
        let plan = Plan { min_leaf, min_split: 2 * min_leaf, ..self.training.plan.clone() };
        let training = Training { plan: &plan, ..self.training.clone() };
        let tree = Grower::new(&training).grow(self.seed, self.weighting)?;
        // The first leaf is there however few rows there are.
        let share = (tree.leaves() - 1) as f64 / tree.leaves() as f64;
        Ok(bytes(&tree) as f64 * share * self.scale)
    }
}

fn bytes(tree: &Tree) -> usize {
    let answers = match &tree.leaves.answers {
        Answers::Values { values, impurities } => values.len() * SLOT_BYTES + impurities.len() * MIXTURE_BYTES,
        Answers::Classes(shares) => {
            let of_leaf = |&code: &u32| {
                let mut slots = 0;
                shares.for_each_share(code, |_, _| slots += 1);
                if slots > 1 { MIXTURE_BYTES + slots * SLOT_BYTES } else { 0 }
            };
            shares.codes.iter().map(of_leaf).sum()
        }
    };
    tree.leaves() * LEAF_BYTES + answers
}
