//! A top, and the routing of rows to its regions.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::bags::Bags;
use super::budget::TREES_TOO_SMALL;
use super::levels::Lineups;
use super::pieces::Piece;
use super::ties::Crowds;
use super::{decode, encode};
use crate::data::Dataset;
use crate::error::{ensure_data, require};
use crate::learn::Settings;
use crate::model::{Model, Tree};
use crate::sample::{Random, mix};
use crate::{Result, Run};

/// For rows that end in the top, a whole group of trees is only as good as one.
const MOST_ENDED_SHARE: f64 = 0.25;

/// The first splits of a group of trees, with all that it takes to grow the rest of them.
#[derive(Clone, Debug)]
pub struct Top {
    /// It has the profile of the forest, and the top as its one tree.
    pub(super) model: Model,
    pub(super) common: Arc<Common>,
    /// By the top's leaves.
    pub(super) regions: Vec<Region>,
    pub(super) trees: Range<usize>,
}

/// What is the same for all tops of a fit.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Common {
    pub bags: Bags,
    pub crowds: Crowds,
    pub lineups: Lineups,
    pub is_sparse: bool,
    pub min_leaf: usize,
    pub min_split: usize,
    pub is_leaf_raised: bool,
    pub fits: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Region {
    pub lot: usize,
    pub depth: usize,
    /// With which a row is kept.
    pub chance: f64,
    /// Its share of the table if it lies at `max_depth`, and else zero.
    pub ended_share: f64,
}

impl Top {
    /// The numbers of the trees that share this top.
    pub fn trees(&self) -> Range<usize> {
        self.trees.clone()
    }

    /// The number of lots.
    pub fn lots(&self) -> usize {
        self.regions.iter().map(|region| region.lot + 1).max().unwrap_or(0)
    }

    /// The least leaf size, if it was raised so that the forest fits its [`Budget`](super::Budget).
    pub fn raised_min_leaf(&self) -> Option<usize> {
        self.common.is_leaf_raised.then_some(self.common.min_leaf)
    }

    /// Whether even the largest leaves that regions have room for are expected to exceed that budget.
    pub fn exceeds_budget(&self) -> bool {
        !self.common.fits
    }

    /// Checks that `max_depth` leaves room below the top for most rows. Lopsided splits may use it up.
    pub fn check_depth(&self) -> Result<()> {
        let ended: f64 = self.regions.iter().map(|region| region.ended_share).sum();
        require(ended <= MOST_ENDED_SHARE, "max_depth", TREES_TOO_SMALL)
    }

    /// Cuts the part of this `number` into pieces. Each comes with its lot, and a lot without any rows gets none.
    pub fn route(&self, settings: &Settings, part: &Dataset, number: usize, run: Run) -> Result<Vec<(usize, Vec<u8>)>> {
        let (profile, common) = (&self.model.profile, &self.common);
        let classes = part.targets().iter().map(|target| &target.output().classes);
        ensure_data!(classes.eq(profile.outputs.iter().map(|output| &output.classes)), "a part has other classes");
        ensure_data!(part.table().is_sparse() || !common.is_sparse, "a part is dense, but the census found none");
        let (table, truths) = profile.align(part)?;
        let weights = common.bags.weigh(settings, part)?;
        let mut random = Random::new(mix(self.tree().seed, number as u64));
        let mut kept = vec![Vec::new(); self.regions.len()];
        for (row, node) in self.model.leaves(part.table(), run)?.into_iter().enumerate() {
            let region = self.tree().leaf_index(node as usize);
            let chance = common.crowds.chance(&table, row) * self.regions[region].chance;
            if weights.weights[row] > 0.0 && random.fraction() < chance {
                kept[region].push((row, chance));
            }
        }

        let mut filled: Vec<_> = (0..kept.len()).filter(|&region| !kept[region].is_empty()).collect();
        filled.sort_by_key(|&region| self.regions[region].lot);
        let piece = |&region: &usize| {
            let rows: Vec<_> = kept[region].iter().map(|kept| kept.0).collect();
            Ok((region, Piece::new(&table, &truths, &rows, weights.thinned(&kept[region]), common.is_sparse)?))
        };
        let of_lot = |regions: &[usize]| {
            let pieces: Vec<_> = regions.iter().map(piece).collect::<Result<_>>()?;
            Ok((self.regions[regions[0]].lot, encode(&pieces)?))
        };
        filled.chunk_by(|&a, &b| self.regions[a].lot == self.regions[b].lot).map(of_lot).collect()
    }

    /// For another machine.
    pub fn to_bytes(&self, run: Run) -> Result<Vec<u8>> {
        encode(&(self.model.to_bytes(run)?, &*self.common, &self.regions, &self.trees))
    }

    /// Reads those bytes.
    pub fn from_bytes(bytes: &[u8], run: Run) -> Result<Self> {
        let (model, common, regions, trees): (Vec<u8>, _, _, _) = decode(bytes)?;
        Ok(Self { model: Model::from_bytes(&model, run)?, common: Arc::new(common), regions, trees })
    }

    pub(super) fn tree(&self) -> &Tree {
        &self.model.trees[0]
    }
}
