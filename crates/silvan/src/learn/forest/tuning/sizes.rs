//! What the forest would answer for each judge, were it cut back to each size.

use super::factor::{GREATEST_FACTOR, Outcome};
use super::judges::Judges;
use crate::Result;
use crate::memory::ensure_room;
use crate::model::{Model, Tree, Tuning, sum_up};
use crate::predict::Skips;
use crate::run::{Job, share_out};

/// Trees are summed in groups of a fixed size, so that the number of threads changes no bit.
const TREES_PER_GROUP: usize = 6;

/// For each size, an outcome for each output of each judge that some tree did not draw.
pub(super) fn mean_answers(
    model: &Model,
    judges: &Judges,
    skips: Option<&Skips>,
    sizes: &[usize],
    blank: &Tuning,
    job: &Job,
) -> Result<Vec<Vec<Outcome>>> {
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

    // For each judge, output and size: the sum of the answers, and of those answers stretched.
    let cells = judges.truths.len() * sizes.len();
    let sum_group = |_: &mut (), group: usize| {
        let mut sums = vec![[0.0; 2]; cells];
        for (tree, ends) in model.trees().zip(&ends).skip(group * TREES_PER_GROUP).take(TREES_PER_GROUP) {
            job.check()?;
            ensure_room(tree.nodes() * rayon::current_num_threads(), (slots.len() + 3) * size_of::<f64>())?;
            let cuts = Cuts::new(tree, sizes);
            let answers = node_answers(tree, &columns, slots.len());
            for &(judge, end) in ends.iter().flatten() {
                for truth in judge as usize * outputs..(judge as usize + 1) * outputs {
                    let column = judged_columns[truth];
                    let mut node = end;
                    for (size, sums) in sums[truth * sizes.len()..][..sizes.len()].iter_mut().enumerate() {
                        node = cuts.climb(node, size);
                        let answer = answers[node as usize * slots.len() + column];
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
    let group_sums = share_out(0..groups, || (), sum_group)?;

    let mut voters = vec![0u32; judges.rows.len()];
    ends.iter().flatten().flatten().for_each(|&(judge, _)| voters[judge as usize] += 1);
    let outcome = |truth: usize, size: usize| {
        let (judge, (slot, right)) = (truth / outputs, judges.truths[truth]);
        let mean = |part: usize| {
            group_sums.iter().map(|sums| sums[truth * sizes.len() + size][part]).sum::<f64>() / f64::from(voters[judge])
        };
        (voters[judge] > 0).then(|| Outcome {
            weight: judges.weights[judge],
            truth: right * judges.scale,
            prior: blank.prior[slot] * judges.scale,
            answer: mean(0) * judges.scale,
            stretched: mean(1) * judges.scale,
        })
    };
    share_out(
        0..sizes.len(),
        || (),
        |_, size| Ok((0..judges.truths.len()).filter_map(|truth| outcome(truth, size)).collect()),
    )
}

/// Finds the node that would be a row's leaf at each size.
struct Cuts {
    /// For each node, the next node above it that is a leaf at some size, and the index of the first such size.
    steps: Vec<(u32, u32)>,
}

impl Cuts {
    fn new(tree: &Tree, sizes: &[usize]) -> Self {
        let rows = sum_up(tree, &tree.leaves.rows);
        let first_size = |node: usize| sizes.iter().filter(|&&size| size <= rows[node] as usize).count() as u32;
        let mut steps = vec![(0, first_size(0)); tree.nodes()];
        for &parent in &tree.places()[..tree.splits.len()] {
            // The highest of the nodes that become leaves at one size is the only one that stays.
            let size = first_size(parent as usize);
            let above = steps[parent as usize];
            steps[tree.children(parent as usize)].fill(if above.1 == size { above } else { (parent, size) });
        }
        Self { steps }
    }

    /// From a row's leaf at the size before, or from its end in the whole tree.
    #[inline(always)]
    fn climb(&self, node: u32, size: usize) -> u32 {
        let (above, first_size) = self.steps[node as usize];
        std::hint::select_unpredictable(first_size as usize <= size, above, node)
    }
}

/// What each node would answer as a leaf: a row for each, of the slots that have one of so many columns.
fn node_answers(tree: &Tree, columns: &[Option<usize>], count: usize) -> Vec<f64> {
    let width = columns.len();
    let mut answers = vec![0.0; tree.nodes() * count];
    if let Some(recorded) = &tree.recorded {
        for (row, values) in answers.chunks_exact_mut(count).zip(recorded.values.chunks_exact(width)) {
            columns
                .iter()
                .zip(values)
                .for_each(|(column, &value)| column.iter().for_each(|&column| row[column] = value));
        }
        return answers;
    }
    let weights = sum_up(tree, &tree.leaves.weights);
    let places = tree.places();
    let (splits, leaves) = places.split_at(tree.splits.len());
    for (leaf, &node) in leaves.iter().enumerate() {
        tree.leaves.answers.for_each(tree.leaves.answers.code(leaf), width, |slot, value| {
            columns[slot].iter().for_each(|&column| answers[node as usize * count + column] = value);
        });
    }
    for node in splits.iter().rev().map(|&node| node as usize) {
        for child in tree.children(node) {
            let share = weights[child] / weights[node];
            (0..count).for_each(|column| answers[node * count + column] += share * answers[child * count + column]);
        }
    }
    answers
}
