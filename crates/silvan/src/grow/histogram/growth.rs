//! Splits the leaf that gains most, until the tree is full or no split gains anything.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::dispatch;

use super::Rules;
use super::grower::Grower;
use super::leaf::{Cut, Leaf, Trust};
use super::panel::{Search, Shared, Summed, better, sum_shard};
use super::sapling::Sapling;
use super::shard::Shard;
use crate::Result;
use crate::kernels::boosting::histogram::CutSums;
use crate::kernels::boosting::words::Scale;
use crate::memory::ensure_room;
use crate::prepare::binned::BinnedTable;
use crate::run::Job;

/// Work is counted in additions to bins. Summing a leaf costs so many for each cut, whatever its rows, and splitting
/// one costs an addition for so many rows of the table.
const WORK_PER_CUT: usize = 2;
const SPLIT_ROWS_PER_WORK: usize = 4;
/// Up to so many integers of kept sums stay in the cache.
const CACHED_SUMS: usize = 2 << 20;
/// Beyond that, a leaf keeps its sums if summing it again would take so many additions for each cut.
const ADDITIONS_PER_KEPT_CUT: usize = 3;
/// Shards sum a leaf if each then makes so many additions for each cut, unless every panel has so many blocks.
const ADDITIONS_PER_SHARED_CUT: usize = 4;
const BLOCKS_PER_WIDE_PANEL: usize = 4;
/// Fewer leaves take less memory than the rows themselves.
const FEWEST_COSTLY_LEAVES: usize = 256;
/// A leaf is rounded afresh if that gives its gradients so many times the resolution.
const WORTHWHILE_REFINEMENT: f32 = 16.0;

/// A tree under way.
pub(super) struct Growth<'a> {
    grower: &'a mut Grower,
    table: &'a BinnedTable,
    rules: &'a Rules,
    seed: u64,
    cuts: usize,
    additions_per_row: usize,
    /// By number, each leaf that has a cut.
    open: Vec<Option<(Leaf, Cut)>>,
    /// Their gains as bits, and their numbers.
    queue: BinaryHeap<(u64, Reverse<u16>)>,
    free_slots: Vec<usize>,
    used_slots: usize,
}

impl<'a> Growth<'a> {
    pub fn new(grower: &'a mut Grower, table: &'a BinnedTable, rules: &'a Rules, seed: u64) -> Self {
        Self {
            grower,
            table,
            rules,
            seed,
            cuts: table.blocks.iter().map(|block| block.cuts()).sum(),
            additions_per_row: table.blocks.iter().map(|block| block.additions_per_row()).sum(),
            open: Vec::new(),
            queue: BinaryHeap::new(),
            free_slots: Vec::new(),
            used_slots: 0,
        }
    }

    /// Without a root, whose gradients overflowed, the tree is one leaf.
    pub fn run(mut self, root: Option<Leaf>, job: &Job) -> Result<Sapling> {
        let (level, seed) = (self.grower.level, self.seed);
        let mut sapling = Sapling::new(seed);
        if let Some(root) = root.filter(|root| root.can_split(self.rules)) {
            let scale = root.scale;
            self.search(vec![root], true, move |shard| dispatch!(level, simd => shard.round_all(simd, scale, seed)))?;
        }
        while let Some((_, Reverse(number))) =
            self.queue.pop().filter(|_| sapling.splits.len() + 1 < self.rules.max_leaves)
        {
            job.check()?;
            let (leaf, cut) = self.open[usize::from(number)].take().expect("a leaf in the queue has a cut");
            match leaf.trust(&cut, self.rules) {
                Trust::InDoubt | Trust::Chance if let Some(scale) = self.finer_scale(&leaf) => {
                    self.refine(leaf, scale)?
                }
                Trust::Chance => self.free_slots.extend(leaf.slot),
                Trust::Sure | Trust::InDoubt => self.split(&leaf, &cut, &mut sapling)?,
            }
        }
        Ok(sapling)
    }

    /// A tree's scale suits its greatest gradients. A leaf without those, such as one beside an outlier, has room for more.
    fn finer_scale(&mut self, leaf: &Leaf) -> Option<Scale> {
        let is_finer = |scale: &Scale| scale.gradient >= WORTHWHILE_REFINEMENT * leaf.scale.gradient;
        self.grower.scale_after(leaf.number, |_| {}).filter(is_finer)
    }

    fn refine(&mut self, leaf: Leaf, scale: Scale) -> Result<()> {
        let (level, seed, number) = (self.grower.level, self.seed, leaf.number);
        self.free_slots.extend(leaf.slot);
        self.search(vec![Leaf { scale, slot: None, ..leaf }], false, |shard| {
            dispatch!(level, simd => shard.list(simd, number, 0));
            shard.round_listed(scale, seed);
        })
    }

    fn split(&mut self, parent: &Leaf, cut: &Cut, sapling: &mut Sapling) -> Result<()> {
        let table = self.table;
        if sapling.splits.len() >= FEWEST_COSTLY_LEAVES && sapling.splits.len().is_power_of_two() {
            Shard::ensure_room_for_leaves(2 * sapling.splits.len(), table.rows)?;
        }
        let column = &table.blocks[cut.block].columns[cut.column];
        let orders = self.grower.panels.iter().find_map(|panel| panel.orders(cut.block)).unwrap_or_default();
        let right =
            sapling.split(parent.number, cut, column, &orders[table.blocks[cut.block].first_cuts[cut.column]..]);

        let mut children = parent.children(cut, column.source.feature, sapling.splits.len() as u16, self.rules);
        children.sort_by_key(|child| child.rows);
        let [small, large] = children;
        let is_last = sapling.splits.len() + 1 == self.rules.max_leaves;
        let searched = match parent.slot {
            _ if is_last || !large.can_split(self.rules) => Vec::new(),
            None if !small.can_split(self.rules) => vec![large],
            slot => vec![small, Leaf { slot, ..large }],
        };
        if searched.is_empty() {
            self.free_slots.extend(parent.slot);
        }
        let (level, number, bins) = (self.grower.level, parent.number, &*column.row_bins(table.rows));
        self.search(searched, false, move |shard| dispatch!(level, simd => shard.split(simd, number, bins, right)))
    }

    /// Has every shard `prepare`, and then queues those of up to two leaves that have a cut. If the second has a slot,
    /// it holds their parent's sums.
    fn search(&mut self, mut leaves: Vec<Leaf>, is_root: bool, prepare: impl Fn(&mut Shard) + Sync) -> Result<()> {
        let mut ways = [Summed::FromList(0), Summed::FromList(1)];
        if leaves.first().is_some_and(|first| self.is_tall(first)) {
            ways[0] = Summed::ByShards;
        }
        for (leaf, way) in leaves.iter_mut().zip(&mut ways) {
            match leaf.slot {
                Some(_) => *way = Summed::BySubtraction,
                None => leaf.slot = self.slot_for(leaf)?,
            }
        }

        let Grower { level, crew, shards, panels, tried, .. } = &mut *self.grower;
        let (level, table, rules) = (*level, self.table, self.rules);
        let listed = [0, 1].map(|index| leaves.get(index).filter(|_| ways[index] != Summed::BySubtraction));
        let [by_shards, from_lists] = [true, false].map(|by_shards| {
            let leaves = listed.iter().zip(ways).filter(|(_, way)| (*way == Summed::ByShards) == by_shards);
            leaves.filter_map(|(leaf, _)| *leaf).map(|leaf| leaf.rows * self.additions_per_row).sum::<usize>()
        });
        // These closures own what they read, so that another core gets it all at once.
        let (numbers, layout) = (listed.map(|leaf| leaf.map(|leaf| leaf.number)), &panels[..]);
        let row_work = by_shards + if is_root { table.rows } else { table.rows / SPLIT_ROWS_PER_WORK };
        crew.for_each(shards, row_work, move |_, shard| {
            prepare(shard);
            for (list, number) in numbers.into_iter().flatten().enumerate() {
                dispatch!(level, simd => shard.list(simd, number, list));
            }
            if ways[0] == Summed::ByShards {
                dispatch!(level, simd => sum_shard(simd, table, layout, shard));
            }
        });
        if leaves.is_empty() {
            return Ok(());
        }

        leaves
            .iter()
            .zip(tried.iter_mut())
            .for_each(|(leaf, tried)| rules.features.draw(&leaf.groups, leaf.key, tried));
        let searches = leaves.into_iter().zip(ways).zip(tried.iter());
        let searches: Vec<_> = searches.map(|((leaf, summed), tried)| Search { leaf, summed, tried }).collect();
        let shared = Shared { table, rules, shards, searches: &searches, chooses_orders: is_root };
        let column_work = if table.blocks.len() > 1 { from_lists + WORK_PER_CUT * self.cuts } else { 0 };
        crew.for_each(
            panels,
            column_work,
            move |index, panel| dispatch!(level, simd => panel.search(simd, index, shared)),
        );

        let leaves: Vec<Leaf> = searches.into_iter().map(|search| search.leaf).collect();
        for (index, leaf) in leaves.into_iter().enumerate() {
            let cut = self.grower.panels.iter().map(|panel| panel.found[index]).fold(None, better);
            self.enqueue(leaf, cut);
        }
        Ok(())
    }

    /// Whether threads should share a leaf by its rows.
    fn is_tall(&self, leaf: &Leaf) -> bool {
        let Grower { shards, panels, crew, .. } = &*self.grower;
        let additions = leaf.rows * self.additions_per_row;
        let is_worth_merging = additions >= ADDITIONS_PER_SHARED_CUT * self.cuts * shards.len();
        let is_wide = self.table.blocks.len() >= BLOCKS_PER_WIDE_PANEL * panels.len();
        shards.len() > 1
            && is_worth_merging
            && !is_wide
            && crew.shares(additions + self.table.rows / SPLIT_ROWS_PER_WORK)
    }

    /// Sums beyond the cache cost more to write and read than a few rows cost to sum again. That also bounds the kept
    /// sums by a multiple of the table.
    fn keeps_sums(&self, leaf: &Leaf, slot: usize) -> bool {
        let is_cached = CutSums::room(self.cuts) * (slot + 1) <= CACHED_SUMS;
        leaf.can_split(self.rules)
            && (is_cached || leaf.rows * self.additions_per_row >= ADDITIONS_PER_KEPT_CUT * self.cuts)
    }

    fn slot_for(&mut self, leaf: &Leaf) -> Result<Option<usize>> {
        let slot = self.free_slots.last().copied().unwrap_or(self.used_slots);
        if !self.keeps_sums(leaf, slot) {
            return Ok(None);
        }
        if self.free_slots.pop().is_none() {
            self.used_slots += 1;
        }
        if slot >= self.grower.slots {
            ensure_room(CutSums::room(self.cuts), 2 * size_of::<i32>())?;
            self.grower.slots = slot + 1;
        }
        Ok(Some(slot))
    }

    fn enqueue(&mut self, mut leaf: Leaf, cut: Option<Cut>) {
        if leaf.slot.is_some_and(|slot| cut.is_none() || !self.keeps_sums(&leaf, slot)) {
            self.free_slots.extend(leaf.slot.take());
        }
        let Some(cut) = cut else { return };
        // The bits of floats that are not negative sort like the floats.
        self.queue.push(((leaf.gain(&cut, self.rules).max(0.0) + 0.0).to_bits(), Reverse(leaf.number)));
        let number = usize::from(leaf.number);
        self.open.resize(self.open.len().max(number + 1), None);
        self.open[number] = Some((leaf, cut));
    }
}
