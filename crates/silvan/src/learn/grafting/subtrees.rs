//! Grows the subtrees in the regions of a lot, and grafts those of all lots onto their top.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::pieces::Piece;
use super::{Top, decode, encode, foreign_bytes};
use crate::data::{Schema, Table};
use crate::grow::{Grower, Plan, Training};
use crate::learn::Settings;
use crate::model::{LevelOrder, Model, Profile, Tree};
use crate::prepare::{RankedRows, TrainingRows};
use crate::run::{Job, share_out};
use crate::sample::{Purpose, mix};
use crate::{Error, Result, Run};

/// Subtrees are compressed once they have as many nodes as their lot has rows, or this many.
const FEWEST_PACKED_NODES: usize = 1 << 16;

/// A subtree's region, and the index of its tree in the group.
type Place = (usize, usize);

/// Subtrees as a model file, which takes the positions of levels for numbers so that it needs no list of them.
#[derive(Serialize, Deserialize)]
struct Batch {
    places: Vec<Place>,
    model: Vec<u8>,
}

/// Compresses subtrees as they come.
struct Packer {
    profile: Arc<Profile>,
    most_nodes: usize,
    nodes: usize,
    waiting: Vec<(Place, Arc<Tree>)>,
    batches: Vec<Batch>,
}

impl Packer {
    fn new(profile: &Profile, rows: usize) -> Result<Self> {
        let schema = Schema::of(&Table::from_rows(Vec::<f64>::new(), profile.schema.width())?);
        let profile = Arc::new(Profile { schema, ..profile.clone() });
        let most_nodes = rows.max(FEWEST_PACKED_NODES);
        Ok(Self { profile, most_nodes, nodes: 0, waiting: Vec::new(), batches: Vec::new() })
    }

    fn add(&mut self, place: Place, tree: Tree, job: &Job) -> Result<()> {
        self.nodes += tree.nodes();
        self.waiting.push((place, Arc::new(Tree { orders: Vec::new(), ..tree })));
        if self.nodes > self.most_nodes { self.flush(job) } else { Ok(()) }
    }

    fn flush(&mut self, job: &Job) -> Result<()> {
        if std::mem::take(&mut self.nodes) > 0 {
            let (places, trees) = self.waiting.drain(..).unzip();
            let model = Model::new(self.profile.clone(), trees, None)?.to_bytes(job.run())?;
            self.batches.push(Batch { places, model });
        }
        Ok(())
    }
}

impl Top {
    /// The subtrees of a lot, given its pieces in the order of their parts.
    pub fn grow(&self, settings: &Settings, pieces: &[impl AsRef<[u8]>], run: Run) -> Result<Vec<u8>> {
        let mut regions = BTreeMap::<usize, Piece>::new();
        for bytes in pieces {
            for (region, piece) in decode::<Vec<(usize, Piece)>>(bytes.as_ref())? {
                match regions.entry(region) {
                    Entry::Occupied(earlier) => earlier.into_mut().append(piece),
                    Entry::Vacant(first) => _ = first.insert(piece),
                }
            }
        }
        run.execute(0, |job| {
            let own_orders = |index| self.common.lineups.top_for(self.tree(), tree_seed(settings, index)).orders;
            let orders: Vec<_> = self.trees().map(own_orders).collect();
            let mut packer = Packer::new(&self.model.profile, regions.values().map(Piece::rows).sum())?;
            for (region, piece) in regions {
                self.grow_region(settings, region, &piece, &orders, &mut packer, job)?;
            }
            packer.flush(job)?;
            encode(&packer.batches)
        })
    }

    fn grow_region(
        &self,
        settings: &Settings,
        region: usize,
        piece: &Piece,
        orders: &[Vec<(u32, LevelOrder)>],
        packer: &mut Packer,
        job: &Job,
    ) -> Result<()> {
        let (profile, common) = (&self.model.profile, &self.common);
        let depth = self.regions.get(region).ok_or_else(foreign_bytes)?.depth;
        let weights = piece.weights();
        let draws = common.bags.draws(&weights);
        if draws == 0 {
            return Ok(());
        }
        let weighting = common.bags.weighting(&weights, draws);
        drop(weights);
        let rows = TrainingRows { kept: None, schema: profile.schema.clone(), data: piece.dataset(profile)? };
        let (plan, _) = settings.plan(&rows)?;
        let plan = Plan {
            min_leaf: common.min_leaf,
            min_split: common.min_split,
            max_depth: plan.max_depth.saturating_sub(depth),
            balance_bags: false,
            ..plan
        };
        let ranked = RankedRows::new(&rows, plan.tries, settings.tree.lists_values(), job)?;
        let training = Training::new(&plan, profile, &rows, &ranked, job);
        let grow_one = |grower: &mut Grower, index: usize| {
            grower.use_orders(orders[index].clone());
            let seed = tree_seed(settings, self.trees.start + index);
            grower.grow(mix(Purpose::Root.key(seed), region as u64), &weighting)
        };
        let threads = rayon::current_num_threads();
        for first in (0..orders.len()).step_by(threads) {
            let trees = share_out(first..orders.len().min(first + threads), || Grower::new(&training), grow_one)?;
            (first..).zip(trees).try_for_each(|(index, tree)| packer.add((region, index), tree, job))?;
        }
        Ok(())
    }

    /// The trees of this group, given the subtrees of all its lots in any order.
    pub fn graft(&self, settings: &Settings, lots: &[impl AsRef<[u8]>], run: Run) -> Result<Model> {
        let mut subtrees = vec![vec![None; self.regions.len()]; self.trees.len()];
        for lot in lots {
            for Batch { places, model } in decode::<Vec<Batch>>(lot.as_ref())? {
                let trees = Model::from_bytes(&model, run)?.trees;
                for ((region, index), tree) in places.into_iter().zip(trees) {
                    let place = subtrees.get_mut(index).and_then(|of_tree| of_tree.get_mut(region));
                    *place.ok_or_else(foreign_bytes)? = Some(Arc::unwrap_or_clone(tree));
                }
            }
        }
        let graft_one = |(index, mut subtrees): (usize, Vec<Option<Tree>>)| {
            drop_smaller(&mut subtrees, self.common.min_leaf);
            let top = self.common.lineups.top_for(self.tree(), tree_seed(settings, self.trees.start + index));
            let tree = top.grafted(&subtrees, self.model.profile.width());
            tree.map(Arc::new).ok_or_else(|| Error::Incompatible("there are no subtrees to graft".into()))
        };
        run.execute(0, |_| {
            let trees = subtrees.into_par_iter().enumerate().map(graft_one).collect::<Result<_>>()?;
            let mut profile = Profile::clone(&self.model.profile);
            profile.settings.set("trees", self.trees.len());
            Model::new(Arc::new(profile), trees, None)
        })
    }
}

fn tree_seed(settings: &Settings, index: usize) -> u64 {
    mix(settings.seed, index as u64)
}

/// The sample cannot promise that every region has the rows of one leaf. The largest subtree always stays.
fn drop_smaller(subtrees: &mut [Option<Tree>], min_leaf: usize) {
    let rows = |tree: &Tree| tree.leaves.rows.iter().map(|&rows| rows as usize).sum::<usize>();
    let least = subtrees.iter().flatten().map(rows).max().unwrap_or(0).min(min_leaf);
    subtrees.iter_mut().for_each(|subtree| _ = subtree.take_if(|tree| rows(tree) < least));
}
