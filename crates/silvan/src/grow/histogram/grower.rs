//! The buffers that grow a tree, and the steps before its first split and after its last.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::Rules;
use super::crew::Crew;
use super::growth::Growth;
use super::leaf::Leaf;
use super::panel::Panel;
use super::sapling::{LeafSums, Sapling};
use super::shard::{PAGE, Shard};
use crate::Result;
use crate::kernels::boosting::words::{Magnitude, Scale};
use crate::memory::ensure_room;
use crate::prepare::binned::BinnedTable;
use crate::run::Job;
use crate::sample::Purpose;

/// A pass over the gradients costs about so many additions to bins for each row.
const WORK_PER_ROW: usize = 2;

/// Writes the gradient and the hessian of each of some rows, times its weight.
type WriteGradients<'a> = dyn Fn(Range<usize>, &mut [f32], &mut [f32]) + Sync + 'a;

/// What a tree learns from.
pub(crate) struct Gradients<'a> {
    pub write: &'a WriteGradients<'a>,
    /// The rows that may be drawn, as the bits of each chunk.
    pub offered: &'a [u64],
    /// Padded to whole chunks.
    pub weights: Option<&'a [f32]>,
}

/// The buffers for trees of one number of rows. It remembers the leaf of each row in its last tree.
pub(crate) struct Grower {
    pub(super) level: Level,
    pub(super) crew: Crew,
    pub(super) shards: Vec<Shard>,
    pub(super) panels: Vec<Panel>,
    /// The features that each of two leaves tries.
    pub(super) tried: [Vec<bool>; 2],
    /// The slots that the panels have made room for.
    pub(super) slots: usize,
}

impl Grower {
    pub fn new(rows: usize, threads: usize, level: Level) -> Result<Self> {
        ensure_room(rows, Shard::BYTES_PER_ROW)?;
        let pages = rows.div_ceil(PAGE);
        let count = threads.min(pages);
        let start =
            |shard: usize| ((shard * rows / count + PAGE / 2) / PAGE).clamp(shard, pages + shard - count) * PAGE;
        let end = |shard: usize| if shard + 1 == count { rows } else { start(shard + 1) };
        Ok(Self {
            level,
            crew: Crew::new(threads),
            shards: (0..count).map(|shard| Shard::new(start(shard)..end(shard))).collect(),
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
        self.crew.begin_tree();
        let (blocks, panels) = (table.blocks.len(), self.panels.len());
        for (index, panel) in self.panels.iter_mut().enumerate() {
            panel.restart(table, (index * blocks).div_ceil(panels)..((index + 1) * blocks).div_ceil(panels));
        }
        let scale = self.scale_after(0, |shard| {
            (from.write)(shard.rows.clone(), &mut shard.gradients, &mut shard.hessians);
            shard.restart(from.offered, rules.row_share, Purpose::Bag.key(seed));
        });
        let drawn = self.shards.iter().map(Shard::drawn_count).sum();
        let root = scale.map(|scale| Leaf::root(drawn, Purpose::Root.key(seed), scale));

        let mut sapling = Growth::new(self, table, rules, seed).run(root, job)?;
        sapling.leaves = vec![LeafSums::default(); sapling.splits.len() + 1];
        let level = self.level;
        let sums = self.map_shards(|shard| dispatch!(level, simd => shard.leaf_sums(simd, from.weights)));
        sums.iter().flatten().for_each(|(leaf, part)| sapling.leaves[usize::from(*leaf)].add(part));
        self.crew.end_tree(sapling.leaves.len());
        Ok(sapling)
    }

    /// Each row that the last tree drew, and its leaf.
    pub fn drawn_rows(&self) -> impl Iterator<Item = (usize, usize)> {
        self.shards.iter().flat_map(Shard::drawn_rows)
    }

    /// Adds to the score of every row, drawn or not, the value of its leaf in the last tree.
    pub fn add_values(&mut self, values: &[f64], mut scores: &mut [f64]) {
        let work = WORK_PER_ROW * scores.len();
        let mut parts: Vec<_> =
            self.shards.iter().filter_map(|shard| scores.split_off_mut(..shard.rows.len())).collect();
        self.crew.for_each(&mut parts, work, |index, scores| self.shards[index].add_values(values, scores));
    }

    /// The finest scale for a leaf's rows, once every shard has done `prepare`. `None` if their gradients overflow.
    pub(super) fn scale_after(&mut self, leaf: u16, prepare: impl Fn(&mut Shard) + Sync) -> Option<Scale> {
        let level = self.level;
        let pages = self.map_shards(|shard| {
            prepare(shard);
            dispatch!(level, simd => shard.magnitudes(simd, leaf))
        });
        Scale::new(
            [0, 1].map(|field| {
                pages.iter().flatten().map(|page| page[field]).fold(Magnitude::default(), Magnitude::join)
            }),
        )
    }

    /// The results of each shard.
    fn map_shards<T: Send>(&mut self, work: impl Fn(&mut Shard) -> Vec<T> + Sync) -> Vec<Vec<T>> {
        let rows = self.shards.last().map_or(0, |shard| shard.rows.end);
        let mut parts: Vec<_> = self.shards.iter_mut().map(|shard| (shard, Vec::new())).collect();
        self.crew.for_each(&mut parts, WORK_PER_ROW * rows, |_, (shard, results)| *results = work(shard));
        parts.into_iter().map(|(_, results)| results).collect()
    }
}
