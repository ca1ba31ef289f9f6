//! Hands out the features that a node tries, and skips those that are known to be constant in it.
//!
//! A date is drawn as one feature. Its parts follow after all draws, and must beat those by a margin.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::data::Sparse;
use crate::grow::bag::Bag;
use crate::grow::search::Cut;
use crate::kernels::gather::MOST_GATHERED;
use crate::kernels::memory::prefetch;
use crate::sample::FeatureDraws;

/// The most features that are drawn, and in a small node gathered, before any is searched.
pub(super) const BATCH: usize = MOST_GATHERED;

/// Trying a feature costs about as much as marking so many stored values, besides its own.
const MARKS_PER_TRY: usize = 32;

/// In a node of this many rows, a part of a date must gain twice as much as the best of the drawn features.
const DOUBLE_MARGIN_ROWS: f64 = 16.0;

/// What a part must score, in a node of so many rows, to win against the best of the drawn features. The fewer the
/// rows, the likelier it is to lead by chance, which would cost later rows the end of a trend.
pub(super) fn score_to_beat(best: f64, rows: usize) -> f64 {
    let raised = best * (1.0 + DOUBLE_MARGIN_ROWS / rows as f64);
    // A cohort holds its scores in float32. The sweep's may lie beyond that range.
    if (raised as f32).is_normal() { f64::from(raised as f32) } else { raised }
}

/// The features that a node has yet to try.
pub(super) struct Candidates {
    pub draws: FeatureDraws,
    /// The draws that remain to be made, even if a feature has already varied.
    due: usize,
    /// The parts of the dates drawn so far that are yet to be handed out, falling.
    parts: Vec<usize>,
    /// Whether the draws are over, and the parts have begun.
    is_at_parts: bool,
    /// The features in hand. Indexing it modulo its length spares a bounds check.
    pub batch: [usize; BATCH],
    /// For each feature, the rows of the last node that found it constant. It is constant in any part of them.
    constant_in: Vec<[u32; 2]>,
    /// For each feature of a sparse table, the mark of the last marked node that stores a value of it. Marks are bytes,
    /// so that they stay in the cache, and are wiped when they run out.
    stored_in: Vec<u8>,
    /// The last mark, and whether it is this node's.
    marked: u8,
    is_marked: bool,
}

impl Candidates {
    pub fn new(features: usize) -> Self {
        Self {
            draws: FeatureDraws::new(Vec::new()),
            due: 0,
            parts: Vec::new(),
            is_at_parts: false,
            batch: [0; BATCH],
            constant_in: vec![[0; 2]; features],
            stored_in: Vec::new(),
            marked: 0,
            is_marked: false,
        }
    }

    pub fn start_tree(&mut self, features: Vec<u32>) {
        if self.draws.all() != features {
            self.draws = FeatureDraws::new(features);
        }
        self.constant_in.fill([0; 2]);
    }

    /// Starts a node that tries `due` features.
    #[inline(always)]
    pub fn restart(&mut self, key: u64, due: usize) {
        self.draws.restart(key);
        self.due = due;
        self.parts.clear();
        self.is_at_parts = false;
        self.is_marked = false;
    }

    /// Marks the features that these rows store, if that costs less than finding the others constant.
    #[inline(never)]
    pub fn mark_stored(&mut self, sparse: &Sparse, ids: &[i32]) {
        let stored = sparse.columns.len();
        let features = self.constant_in.len();
        if ids.len() * stored / (sparse.starts.len() - 1) > self.due * (MARKS_PER_TRY + stored / features) {
            return;
        }
        if self.marked == u8::MAX {
            self.stored_in.clear();
            self.marked = 0;
        }
        self.stored_in.resize(features, 0);
        self.marked += 1;
        ids.iter().for_each(|&id| prefetch(&sparse.columns[sparse.span(id as usize)]));
        self.is_marked = true;
        let stored_in = &mut self.stored_in[..];
        let marked = self.marked;
        for &id in ids {
            sparse.columns[sparse.span(id as usize)].iter().for_each(|&feature| stored_in[feature as usize] = marked);
        }
    }

    #[inline(always)]
    pub fn may_be_stored(&self, feature: usize) -> bool {
        !self.is_marked || self.stored_in[feature] == self.marked
    }

    /// Draws until a batch holds features that may vary, and returns their number, or `None` at the end.
    /// A constant feature uses up a draw, as in scikit-learn, but the draws go on until one varies.
    /// Before the first parts of dates, it raises the score of the `best` cut so far by their margin.
    #[inline(always)]
    pub fn next_batch(&mut self, bag: &Bag, node: &Range<usize>, most: usize, best: &mut Cut) -> Option<usize> {
        loop {
            let count = self.due.max(usize::from(!best.varies())).min(most).min(self.draws.remaining());
            self.due = self.due.saturating_sub(count);
            let mut kept = 0;
            for _ in 0..count {
                let feature = self.draws.draw();
                let may_be_stored = self.may_be_stored(feature);
                // Most draws from a sparse table then spare a cache miss.
                let [start, end] = self.constant_in[select_unpredictable(may_be_stored, feature, 0)];
                // Every feature is written, but only one that may vary is counted, so there is no branch.
                self.batch[kept % BATCH] = feature;
                kept += usize::from(((node.start < start as usize) | (node.end > end as usize)) & may_be_stored);
            }
            if kept > 0 || count == 0 {
                if !bag.training.parts.is_empty() {
                    match kept {
                        0 => (kept, *best) = self.take_parts(node.len(), most, *best),
                        _ => self.note_parts(bag, node, kept),
                    }
                }
                return (kept > 0).then_some(kept);
            }
        }
    }

    /// Fills the batch with parts. Returns their number, and the cut that they are to beat.
    #[inline(never)]
    fn take_parts(&mut self, rows: usize, most: usize, mut best: Cut) -> (usize, Cut) {
        if !std::mem::replace(&mut self.is_at_parts, true) && best.exists() {
            best.score = score_to_beat(best.score, rows);
        }
        let count = self.parts.len().min(most);
        self.batch[..count].fill_with(|| self.parts.pop().unwrap_or_default());
        (count, best)
    }

    /// Notes the parts of the dates among the first `drawn` features of the batch.
    #[inline(never)]
    fn note_parts(&mut self, bag: &Bag, node: &Range<usize>, drawn: usize) {
        for (part, date) in bag.training.parts() {
            if self.batch[..drawn].contains(&date) && bag.training.recurs_in(part, &bag.rows.ids()[node.clone()]) {
                self.parts.push(part);
            }
        }
        self.parts.sort_unstable_by(|a, b| b.cmp(a));
    }

    /// Bit `i` of `varied` is set if the batch's feature `i` varies.
    #[inline(always)]
    pub fn note_batch(&mut self, count: usize, node: &Range<usize>, varied: u64) {
        (0..count).for_each(|segment| self.note(self.batch[segment % BATCH], node, varied >> segment & 1 == 1));
    }

    /// Remembers a feature that is constant in a node.
    #[inline(always)]
    pub fn note(&mut self, feature: usize, node: &Range<usize>, varies: bool) {
        let known = &mut self.constant_in[feature];
        *known = select_unpredictable(varies, *known, [node.start as u32, node.end as u32]);
    }
}
