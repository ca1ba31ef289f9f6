//! Splits the leaf that gains most until the tree is full, and decides how threads share each step.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::Rules;
use super::leaf::{Cut, Leaf, Trust};
use super::panel::{Panel, PartialSums, Search, Shared, Summed, better};
use super::sapling::{LeafSums, Sapling};
use super::shard::{PAGE, Shard};
use crate::Result;
use crate::kernels::boosting::histogram::CutSums;
use crate::kernels::boosting::words::{Magnitude, Scale};
use crate::kernels::team::Team;
use crate::memory::ensure_room;
use crate::prepare::binned::BinnedTable;
use crate::run::Job;
use crate::sample::Purpose;

/// The work, counted in additions to bins, from which a step is worth waking other threads for.
static SW: std::sync::LazyLock<usize> =
    std::sync::LazyLock::new(|| std::env::var("SW").map_or(20_000, |t| t.parse().unwrap()));
/// Summing a leaf costs about so many additions for each cut, whatever its rows.
const WORK_PER_CUT: usize = 2;
/// Up to so many integers of kept sums stay in the cache.
const CACHED_SUMS: usize = 2 << 20;
/// Beyond that, a leaf keeps its sums if summing it again would take so many additions for each cut.
const ADDITIONS_PER_KEPT_CUT: usize = 3;
/// Shards sum a leaf if each then makes so many additions for each cut, unless every panel has so many blocks.
static RW: std::sync::LazyLock<usize> =
    std::sync::LazyLock::new(|| std::env::var("RW").map_or(4, |t| t.parse().unwrap()));
static SC: std::sync::LazyLock<usize> =
    std::sync::LazyLock::new(|| std::env::var("SC").map_or(8, |t| t.parse().unwrap()));
const BLOCKS_PER_WIDE_PANEL: usize = 4;
/// A leaf is rounded afresh if that gives its gradients so many times the resolution.
const WORTHWHILE_REFINEMENT: f32 = 16.0;

/// What a tree learns from.
pub(crate) struct Gradients<'a> {
    /// Writes the gradient and the hessian of each of some rows, times its weight.
    pub write: &'a (dyn Fn(Range<usize>, &mut [f32], &mut [f32]) + Sync),
    /// The rows that may be drawn, as the bits of each chunk.
    pub offered: &'a [u64],
    /// Padded to whole chunks.
    pub weights: Option<&'a [f32]>,
}

/// The buffers for trees of one number of rows. It remembers the leaf of each row in its last tree.
pub(crate) struct Grower {
    level: Level,
    team: Team,
    shards: Vec<Shard>,
    partial_sums: Vec<PartialSums>,
    panels: Vec<Panel>,
    tried: [Vec<bool>; 2],
    /// The slots that the panels have made room for.
    slots: usize,
}

/// A tree under way.
struct Growth<'a> {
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

/// Does the work for each item, on the team's threads if there is enough of it.
fn for_each<T: Send>(team: &mut Team, items: &mut [T], amount: usize, work: impl Fn(usize, &mut T) + Sync) {
    if amount >= *SW && items.len() > 1 {
        team.for_each(items, work);
    } else {
        items.iter_mut().enumerate().for_each(|(index, item)| work(index, item));
    }
}

impl Grower {
    pub fn new(rows: usize, threads: usize, level: Level) -> Result<Self> {
        ensure_room(rows, Shard::BYTES_PER_ROW)?;
        let pages = rows.div_ceil(PAGE);
        let count = threads.min(pages);
        let start = |shard: usize| (shard * pages / count * PAGE).min(rows);
        Ok(Self {
            level,
            team: Team::new(threads),
            shards: (0..count).map(|shard| Shard::new(start(shard)..start(shard + 1))).collect(),
            partial_sums: (0..count).map(|_| PartialSums::default()).collect(),
            panels: (0..threads).map(|_| Panel::default()).collect(),
            tried: Default::default(),
            slots: 0,
        })
    }

    pub fn grow(
        &mut self,
        table: &BinnedTable,
        rules: &Rules,
        from: &Gradients,
        seed: u64,
        job: &Job,
    ) -> Result<Sapling> {
        let (blocks, panels) = (table.blocks.len(), self.panels.len());
        for (index, panel) in self.panels.iter_mut().enumerate() {
            panel.restart(table, (index * blocks).div_ceil(panels)..((index + 1) * blocks).div_ceil(panels));
        }
        let level = self.level;
        let magnitudes = self.map_shards(|shard| {
            (from.write)(shard.rows.clone(), &mut shard.gradients, &mut shard.hessians);
            shard.restart(from.offered, rules.row_share, Purpose::Bag.key(seed));
            dispatch!(level, simd => shard.magnitudes(simd, 0))
        });
        let drawn = self.shards.iter().map(Shard::drawn_count).sum();
        let root = Leaf::root(drawn, Purpose::Root.key(seed), scale_of(magnitudes));

        let mut sapling = Growth::new(self, table, rules, seed).run(root, job)?;
        sapling.leaves = vec![LeafSums::default(); sapling.splits.len() + 1];
        let sums = self.map_shards(|shard| dispatch!(level, simd => shard.leaf_sums(simd, from.weights)));
        for page in sums.chunks_exact(sapling.leaves.len()) {
            sapling.leaves.iter_mut().zip(page).for_each(|(leaf, part)| leaf.add(part));
        }
        Ok(sapling)
    }

    /// Each row that the last tree drew, and its leaf.
    pub fn drawn_rows(&self) -> impl Iterator<Item = (usize, usize)> {
        self.shards.iter().flat_map(Shard::drawn_rows)
    }

    /// Adds to the score of every row, drawn or not, the value of its leaf in the last tree.
    pub fn add_values(&mut self, values: &[f64], mut scores: &mut [f64]) {
        let rows = scores.len();
        let mut parts: Vec<_> =
            self.shards.iter().filter_map(|shard| scores.split_off_mut(..shard.rows.len())).collect();
        for_each(&mut self.team, &mut parts, 2 * rows, |index, scores| self.shards[index].add_values(values, scores));
    }

    /// The results of all shards, in order.
    fn map_shards<T: Send>(&mut self, work: impl Fn(&mut Shard) -> Vec<T> + Sync) -> Vec<T> {
        let rows = self.shards.last().map_or(0, |shard| shard.rows.end);
        let mut parts: Vec<_> = self.shards.iter_mut().map(|shard| (shard, Vec::new())).collect();
        for_each(&mut self.team, &mut parts, 2 * rows, |_, (shard, results)| *results = work(shard));
        parts.into_iter().flat_map(|(_, results)| results).collect()
    }
}

fn scale_of(pages: Vec<[Magnitude; 2]>) -> Scale {
    Scale::new([0, 1].map(|field| pages.iter().map(|page| page[field]).fold(Magnitude::default(), Magnitude::join)))
}

impl<'a> Growth<'a> {
    fn new(grower: &'a mut Grower, table: &'a BinnedTable, rules: &'a Rules, seed: u64) -> Self {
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

    fn run(mut self, root: Leaf, job: &Job) -> Result<Sapling> {
        let (level, seed, scale) = (self.grower.level, self.seed, root.scale);
        let mut sapling = Sapling::new(seed);
        if root.can_split(self.rules) {
            self.search(vec![root], true, |shard| dispatch!(level, simd => shard.round_all(simd, scale, seed)))?;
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
        let level = self.grower.level;
        let scale =
            scale_of(self.grower.map_shards(|shard| dispatch!(level, simd => shard.magnitudes(simd, leaf.number))));
        (scale.gradient >= WORTHWHILE_REFINEMENT * leaf.scale.gradient).then_some(scale)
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
        let (level, bins) = (self.grower.level, column.row_bins(table.rows));
        self.search(searched, false, |shard| dispatch!(level, simd => shard.split(simd, parent.number, &bins, right)))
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

        let Grower { level, team, shards, partial_sums, panels, tried, .. } = &mut *self.grower;
        let (table, rules) = (self.table, self.rules);
        let listed = || leaves.iter().zip(ways).filter(|(_, way)| *way != Summed::BySubtraction);
        let row_work =
            if ways[0] == Summed::ByShards { usize::MAX } else { table.rows * *RW / 16 * if is_root { 4 } else { 1 } };
        let mut parts: Vec<_> = shards.iter_mut().zip(partial_sums.iter_mut()).collect();
        for_each(team, &mut parts, row_work, |_, (shard, partial_sums)| {
            prepare(shard);
            listed()
                .enumerate()
                .for_each(|(list, (leaf, _))| dispatch!(*level, simd => shard.list(simd, leaf.number, list)));
            if ways[0] == Summed::ByShards {
                dispatch!(*level, simd => partial_sums.sum(simd, table, panels, shard));
            }
        });
        if leaves.is_empty() {
            return Ok(());
        }

        leaves
            .iter()
            .zip(tried.iter_mut())
            .for_each(|(leaf, tried)| rules.features.draw(&leaf.groups, leaf.key, tried));
        let searches = leaves.iter().zip(ways).zip(tried.iter());
        let searches: Vec<_> = searches.map(|((leaf, summed), tried)| Search { leaf, summed, tried }).collect();
        let shared = Shared { table, rules, shards, partial_sums, chooses_orders: is_root };
        let rows: usize = listed().filter(|(_, way)| *way != Summed::ByShards).map(|(leaf, _)| leaf.rows).sum();
        let column_work =
            if table.blocks.len() > 1 { rows * self.additions_per_row + WORK_PER_CUT * self.cuts } else { 0 };
        for_each(
            team,
            panels,
            column_work,
            |index, panel| dispatch!(*level, simd => panel.search(simd, index, shared, &searches)),
        );

        for (index, leaf) in leaves.into_iter().enumerate() {
            let cut = self.grower.panels.iter().map(|panel| panel.found[index]).fold(None, better);
            self.enqueue(leaf, cut);
        }
        Ok(())
    }

    /// Whether threads should share a leaf by its rows.
    fn is_tall(&self, leaf: &Leaf) -> bool {
        let (shards, panels) = (self.grower.shards.len(), self.grower.panels.len());
        let is_worth_merging = leaf.rows * self.additions_per_row >= *SC * self.cuts * shards;
        let is_worth_waking = leaf.rows * self.additions_per_row + self.table.rows * *RW / 16 >= *SW;
        shards > 1 && is_worth_merging && is_worth_waking && self.table.blocks.len() < BLOCKS_PER_WIDE_PANEL * panels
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
