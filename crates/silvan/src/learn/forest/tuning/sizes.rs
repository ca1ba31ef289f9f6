//! What the forest would answer for each judge, were it cut back to each size.

use std::ops::Range;

use super::SIZES;
use super::factor::{GREATEST_FACTOR, Outcome};
use super::judges::Judges;
use crate::Result;
use crate::memory::ensure_room;
use crate::model::{Model, Tree, Tuning};
use crate::predict::Skips;
use crate::run::{Job, share_out};

/// Trees are summed in groups of a fixed size, so that the number of threads changes no bit.
const TREES_PER_GROUP: usize = 6;

/// The answers of the trees so far, each for the judges that it did not draw.
pub(super) struct Sums {
    /// For each judge, output and size: the sum of the answers, and of those answers stretched.
    cells: Vec<[f64; 2]>,
    /// The trees that answered for each judge.
    voters: Vec<u32>,
    /// Rising.
    pub sizes: &'static [usize],
    pub trees: usize,
}

impl Sums {
    pub fn new(judges: &Judges, sizes: &'static [usize]) -> Self {
        let cells = vec![[0.0; 2]; judges.truths.len() * sizes.len()];
        Self { cells, voters: vec![0; judges.rows.len()], sizes, trees: 0 }
    }

    /// Keeps only the sizes at these indices.
    pub fn narrow(&mut self, kept: Range<usize>) {
        self.cells = self.cells.chunks_exact(self.sizes.len()).flat_map(|own| &own[kept.clone()]).copied().collect();
        self.sizes = &self.sizes[kept];
    }

    /// At the size of this index, an outcome for each output of each judge that some tree did not draw.
    pub fn outcomes(&self, size: usize, judges: &Judges, prior: &[f64]) -> Vec<Outcome> {
        let outputs = judges.output_weights.len();
        let mut outcomes = Vec::with_capacity(judges.truths.len());
        for (judge, &voters) in self.voters.iter().enumerate().filter(|judge| *judge.1 > 0) {
            let to_mean = judges.scale / f64::from(voters);
            for index in judge * outputs..(judge + 1) * outputs {
                let (slot, truth) = judges.truths[index];
                let [answer, stretched] = self.cells[index * self.sizes.len() + size].map(|sum| sum * to_mean);
                let [truth, prior] = [truth, prior[slot]].map(|value| value * judges.scale);
                let weight = judges.weights[judge] * judges.output_weights[index - judge * outputs];
                outcomes.push(Outcome { weight, truth, prior, answer, stretched });
            }
        }
        outcomes
    }

    /// Adds the trees of a model.
    pub fn add(
        &mut self,
        model: &Model,
        judges: &Judges,
        skips: Option<&Skips>,
        blank: &Tuning,
        job: &Job,
    ) -> Result<()> {
        let sizes = self.sizes;
        let outputs = model.outputs().len();
        let ends = model.ends_by_tree(&judges.table, skips, job.run())?;
        let stretched = Tuning { factor: GREATEST_FACTOR, ..blank.clone() };
        // Only the slots that some judge reads get a column.
        let mut columns = vec![None; model.profile.width()];
        let mut slots = Vec::new();
        for &(slot, _) in &judges.truths {
            columns[slot].get_or_insert_with(|| {
                slots.push(slot);
                slots.len() - 1
            });
        }
        let judged_columns: Vec<usize> = judges.truths.iter().filter_map(|&(slot, _)| columns[slot]).collect();

        let cells = self.cells.len();
        let sum_group = |_: &mut (), group: usize| {
            let mut sums = vec![[0.0; 2]; cells];
            for (tree, ends) in model.trees().zip(&ends).skip(group * TREES_PER_GROUP).take(TREES_PER_GROUP) {
                job.check()?;
                ensure_room(tree.nodes() * rayon::current_num_threads(), (slots.len() + 4) * size_of::<f64>())?;
                let cuts = Cuts::new(tree, sizes, &columns, slots.len());
                for &(judge, end) in ends.iter().flatten() {
                    for truth in judge as usize * outputs..(judge as usize + 1) * outputs {
                        let column = judged_columns[truth];
                        let mut node = end;
                        for (size, sums) in sums[truth * sizes.len()..][..sizes.len()].iter_mut().enumerate() {
                            node = cuts.climb(node, size);
                            let answer = cuts.answers[node as usize * slots.len() + column];
                            sums[0] += answer;
                            if !blank.ranges.is_empty() {
                                sums[1] += stretched.scale(slots[column], answer);
                            }
                        }
                    }
                }
            }
            Ok(sums)
        };
        let groups = model.trees.len().div_ceil(TREES_PER_GROUP);
        ensure_room(groups * cells, size_of::<[f64; 2]>())?;
        for sums in share_out(0..groups, || (), sum_group)? {
            self.cells.as_flattened_mut().iter_mut().zip(sums.as_flattened()).for_each(|(total, sum)| *total += sum);
        }
        ends.iter().flatten().flatten().for_each(|&(judge, _)| self.voters[judge as usize] += 1);
        self.trees += model.trees.len();
        Ok(())
    }
}

/// A tree as it would be at each size.
struct Cuts {
    /// For each node, the next node above it that is a leaf at some size, and the index of the first such size.
    steps: Vec<(u32, u32)>,
    /// What each node would answer as a leaf: a row for each, of the slots that have a column.
    answers: Vec<f64>,
}

impl Cuts {
    /// `columns` gives some slots one of `count` columns.
    fn new(tree: &Tree, sizes: &[usize], columns: &[Option<usize>], count: usize) -> Self {
        let places = tree.places();
        let (splits, leaves) = places.split_at(tree.splits.len());
        // At the least size no split becomes a leaf, though a row may end at one by level.
        let splits = if sizes == &SIZES[..1] && tree.level_splits.is_empty() { &[] } else { splits };
        let own = &tree.leaves.answers;
        let mut answers = vec![0.0; tree.nodes() * count];
        let mut totals = vec![(0, 0.0); tree.nodes()];
        for (leaf, node) in leaves.iter().map(|&node| node as usize).enumerate() {
            totals[node] = (tree.leaves.rows[leaf] as usize, tree.leaves.weights[leaf]);
            own.for_each(own.code(leaf), columns.len(), |slot, value| {
                if let Some(column) = columns[slot] {
                    answers[node * count + column] = value;
                }
            });
        }
        for node in splits.iter().rev().map(|&node| node as usize) {
            let children = tree.children(node);
            totals[node] = totals[children.clone()].iter().fold((0, 0.0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
            for child in children {
                let share = totals[child].1 / totals[node].1;
                for column in 0..count {
                    answers[node * count + column] += share * answers[child * count + column];
                }
            }
        }
        if let Some(recorded) = &tree.recorded {
            for (row, values) in answers.chunks_exact_mut(count).zip(recorded.values.chunks_exact(columns.len())) {
                let judged = columns.iter().zip(values).filter_map(|(&column, &value)| Some((column?, value)));
                judged.for_each(|(column, value)| row[column] = value);
            }
        }

        let never = sizes.len() as u32;
        let mut steps = vec![(0, never); tree.nodes()];
        for &parent in splits {
            let size = sizes.iter().filter(|&&size| size <= totals[parent as usize].0).count() as u32;
            // The highest of the nodes that become leaves at one size is the only one that stays.
            let above = steps[parent as usize];
            steps[tree.children(parent as usize)].fill(if above.1 == size { above } else { (parent, size) });
        }
        Self { steps, answers }
    }

    /// From a row's leaf at the size before, or from its end in the whole tree.
    #[inline(always)]
    fn climb(&self, node: u32, size: usize) -> u32 {
        let (above, first_size) = self.steps[node as usize];
        std::hint::select_unpredictable(first_size as usize <= size, above, node)
    }
}
