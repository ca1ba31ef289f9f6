//! Grows the tops on a sample, and settles all that their groups of trees have in common.

use std::sync::Arc;

use super::bags::{Bags, RowWeights};
use super::dividing::{Cell, Divider};
use super::leaf_size::Pilot;
use super::levels::Lineups;
use super::ties::Crowds;
use super::top::{Common, Region, Top};
use super::{Budget, Census};
use crate::data::{Dataset, LabelKind, Schema, Storage, Table};
use crate::error::ensure_data;
use crate::grow::{Grower, Plan, Training};
use crate::learn::Settings;
use crate::model::{Decision, Model, Tree};
use crate::prepare::{RankedRows, TrainingRows};
use crate::run::Job;
use crate::sample::{Random, mix};
use crate::{Result, Run};

/// The sample as a lot would hold it: without rows that have no weight, and with its crowds thinned.
struct Sample<'s> {
    rows: TrainingRows<'s>,
    weights: RowWeights,
    sizes: Vec<f64>,
    crowds: Crowds,
    /// Of the table's rows.
    share: f64,
    /// The greatest sum of sizes in a lot.
    limit: f64,
}

impl Settings {
    /// The first step of [grafting](crate::learn::grafting), given the census of the whole table and a random sample of
    /// its rows. The forest is not tuned.
    pub fn grow_tops(&self, census: &Census, sample: &Dataset, budget: Budget, run: Run) -> Result<Vec<Top>> {
        ensure_data!(census.rows > 0, "every row has a weight or a class weight of zero");
        ensure_data!(sample.target()?.output().width() == census.class_rows.len(), "the sample has other classes");
        self.check()?;
        let settings = self.for_target(sample)?;
        settings.check_whole_trees(sample.targets().len(), budget)?;
        run.execute(0, |job| settings.grow_checked_tops(census, sample, budget, job))
    }

    fn grow_checked_tops(&self, census: &Census, data: &Dataset, budget: Budget, job: &Job) -> Result<Vec<Top>> {
        let bags = Bags::new(self, census)?;
        let schema = census.schema(&Schema::of(data.table()))?;
        let sample = Sample::new(data, &schema, bags.weigh(self, data)?, census, budget, self.seed)?;
        let (plan, mut profile) = self.plan(&sample.rows)?;
        let plan = Plan { balance_bags: false, ..plan };
        let ranked = RankedRows::new(&sample.rows, plan.tries, self.tree.lists_values(), job)?;
        profile.decision = self.decision_of_table(data, census)?;
        profile.settings.set("tune", false);

        let in_bag = self.grafted_forest()?.in_bag_share(census.rows);
        let asked_leaf = self.tree.min_leaf.of(census.rows, f64::ceil);
        let (min_leaf, fits) = match budget.room().filter(|_| !self.tree.limits_size()) {
            None => (asked_leaf, true),
            Some(room) => {
                let pilot = Pilot {
                    training: &Training::new(&plan, &profile, &sample.rows, &ranked, job),
                    weighting: &bags.weighting(&sample.weights, bags.draws(&sample.weights).max(1)),
                    seed: self.seed,
                    scale: self.tree_count() as f64 / sample.share,
                    order_bytes: self.tree_count() * census.level_count() * size_of::<u32>(),
                };
                pilot.leaf_size(room, budget.greatest_leaf(in_bag).max(1))?
            }
        };
        if min_leaf > asked_leaf {
            profile.settings.set("min_leaf", min_leaf);
        }
        let common = Common {
            bags,
            crowds: sample.crowds.clone(),
            lineups: Lineups::new(census, &sample.rows.data.target()?.truth),
            is_sparse: !census.has_dense_part,
            min_leaf,
            min_split: self.tree.min_split.of(census.rows, f64::ceil).max(2 * min_leaf),
            is_leaf_raised: min_leaf > asked_leaf,
            fits,
        };

        // A region should have a leaf's rows even if chance put too many of them in the sample.
        let least_sampled = if min_leaf > 1 { 2.0 * min_leaf as f64 * sample.share / in_bag + 4.0 } else { 1.0 };
        let min_leaf = least_sampled.min(sample.limit / 8.0).max(1.0) as usize;
        // The tree grows beyond the top, since its bag counts fewer rows than the sample has.
        let plan = Plan { min_leaf, min_split: ((sample.limit / 4.0) as usize).max(2 * min_leaf), ..plan };
        let training = Training::new(&plan, &profile, &sample.rows, &ranked, job);
        let (table, sizes) = (sample.rows.data.table(), &sample.sizes);
        let divider = Divider { table, sizes, limit: sample.limit, max_depth: plan.max_depth, job };
        let weighting = common.bags.weighting(&sample.weights, sizes.len());
        let (trees, tops) = (self.tree_count(), budget.tops.min(self.tree_count()));
        let (shared_profile, common) = (Arc::new(profile.clone()), Arc::new(common));
        let mut grower = Grower::new(&training);
        let grow_top = |number: usize| {
            let seed = mix(!self.seed, number as u64);
            let orders = common.lineups.orders(seed);
            grower.use_orders(orders.clone());
            let (top, cells) = divider.divide(&Tree { orders, ..grower.grow(seed, &weighting)? }, profile.width())?;
            let model = Model::new(shared_profile.clone(), vec![Arc::new(top)], None)?;
            let trees = trees * number / tops..trees * (number + 1) / tops;
            Ok(Top { model, common: common.clone(), regions: pack(&cells, sample.limit, plan.max_depth), trees })
        };
        (0..tops).map(grow_top).collect()
    }

    /// The rarer of two texts may not be the rarer in the sample.
    fn decision_of_table(&self, sample: &Dataset, census: &Census) -> Result<Decision> {
        let decision = self.decision(sample)?;
        let is_text = sample.target()?.output().classes.as_ref().is_some_and(|all| all.kind() == LabelKind::Text);
        Ok(match census.class_rows[..] {
            [first, second] if is_text && sample.targets().len() == 1 && self.positive.is_none() => {
                Decision { positive: usize::from(second <= first), ..decision }
            }
            _ => decision,
        })
    }
}

impl<'s> Sample<'s> {
    fn new(
        data: &'s Dataset,
        schema: &Schema,
        weights: RowWeights,
        census: &Census,
        budget: Budget,
        seed: u64,
    ) -> Result<Self> {
        let table = schema.align(data.table())?;
        let weighted: Vec<_> = (0..data.rows()).filter(|&row| weights.weights[row] > 0.0).collect();
        ensure_data!(!weighted.is_empty(), "too few rows have any weight, since none of a random {} has", data.rows());
        let share = weighted.len() as f64 / census.rows as f64;
        let (limit, sizes) = (budget.sampled_rows(share), row_sizes(&table));
        let crowds = Crowds::find(&table, weighted.iter().map(|&row| (row, sizes[row])), limit);
        let mut random = Random::new(seed);
        let chances = weighted.iter().map(|&row| (row, crowds.chance(&table, row)));
        // The first row is always kept, so that there is one.
        let kept: Vec<_> = chances.filter(|&(row, chance)| row == weighted[0] || random.fraction() < chance).collect();
        let rows = TrainingRows::new(data, Some(kept.iter().map(|kept| kept.0).collect()), Some(schema))?;
        let sizes = kept.iter().map(|kept| sizes[kept.0]).collect();
        Ok(Self { rows, weights: weights.thinned(&kept), sizes, crowds, share, limit })
    }
}

/// The long rows of a sparse table may all lie in one region, so they count as several.
fn row_sizes(table: &Table) -> Vec<f64> {
    let Storage::Sparse(sparse) = &table.storage else { return vec![1.0; table.rows()] };
    let usual = (sparse.columns.len() as f64 / table.rows() as f64).max(1.0);
    (0..table.rows()).map(|row| (sparse.span(row).len() as f64 / usual).max(1.0)).collect()
}

/// Puts each region, from the largest on, in the first lot that has room. One that `max_depth` left too large is thinned.
fn pack(cells: &[Cell], limit: f64, max_depth: usize) -> Vec<Region> {
    let total: f64 = cells.iter().map(|cell| cell.size).sum();
    let region = |cell: &Cell| Region {
        lot: 0,
        depth: cell.depth,
        chance: (limit / cell.size).min(1.0),
        ended_share: if cell.depth < max_depth { 0.0 } else { cell.size / total },
    };
    let mut regions: Vec<_> = cells.iter().map(region).collect();
    let mut by_size: Vec<_> = cells.iter().map(|cell| cell.size).zip(&mut regions).collect();
    by_size.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut lots: Vec<f64> = Vec::new();
    for (size, region) in by_size {
        region.lot = lots.iter().position(|&filled| filled + size <= limit).unwrap_or(lots.len());
        lots.resize(lots.len().max(region.lot + 1), 0.0);
        lots[region.lot] += size;
    }
    regions
}
