//! Probabilities of very many classes. A row lists only the classes that its leaves hold.

use std::sync::Arc;

use super::{Skips, is_skipped};
use crate::data::Table;
use crate::memory::ensure_room;
use crate::model::{Answers, Combiner, Model, first_greatest};
use crate::{Result, Run};

/// Rows are listed sparsely if they have more classes than this, and the whole result more than so many numbers.
const MOST_DENSE_CLASSES: usize = 32;
const MOST_DENSE_VALUES: usize = 1 << 24;

#[derive(Clone, Debug, Default)]
pub(crate) struct SparseRows {
    /// One for each task, all of one length but the last.
    parts: Vec<Part>,
}

#[derive(Clone, Debug, Default)]
struct Part {
    offset: Arc<Offset>,
    /// Where each row's classes end, and the probability of each class that it does not list, less the offset.
    rows: Vec<(usize, f64)>,
    /// Rising within a row.
    classes: Vec<u32>,
    probabilities: Vec<f64>,
}

/// What a tuned model gives to each class in every row; zeros for another.
#[derive(Debug, Default)]
pub(super) struct Offset {
    pub by_class: Vec<f64>,
    /// The class that gets most.
    pub greatest: usize,
    sum_of_squares: f64,
}

impl Offset {
    pub fn of(model: &Model) -> Self {
        let mut by_class = model.offset().to_vec();
        by_class.resize(model.profile.width(), 0.0);
        Self {
            greatest: first_greatest(&by_class),
            sum_of_squares: by_class.iter().map(|share| share * share).sum(),
            by_class,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct SparseRow<'a> {
    part: &'a Part,
    index: usize,
}

impl SparseRows {
    pub fn len(&self) -> usize {
        self.parts.iter().map(|part| part.rows.len()).sum()
    }

    pub fn row(&self, row: usize) -> SparseRow<'_> {
        let per_part = self.parts[0].rows.len();
        SparseRow { part: &self.parts[row / per_part], index: row % per_part }
    }

    pub fn iter(&self) -> impl Iterator<Item = SparseRow<'_>> {
        self.parts.iter().flat_map(|part| (0..part.rows.len()).map(move |index| SparseRow { part, index }))
    }
}

impl<'a> SparseRow<'a> {
    /// The listed classes and their probabilities.
    pub fn listed(self) -> (&'a [u32], &'a [f64]) {
        let Part { rows, classes, probabilities, .. } = self.part;
        let span = self.index.checked_sub(1).map_or(0, |before| rows[before].0)..rows[self.index].0;
        (&classes[span.clone()], &probabilities[span])
    }

    /// What each other class gets besides its offset, which is less than any listed one gets. It is NaN if no tree voted.
    pub fn rest(self) -> f64 {
        self.part.rows[self.index].1
    }

    pub fn width(self) -> usize {
        self.part.offset.by_class.len()
    }

    /// The probability of a class if the row does not list it.
    pub fn unlisted(self, class: usize) -> f64 {
        self.rest() + self.part.offset.by_class[class]
    }

    pub fn get(self, class: usize) -> f64 {
        let (classes, probabilities) = self.listed();
        classes.binary_search(&(class as u32)).map_or_else(|_| self.unlisted(class), |index| probabilities[index])
    }

    /// A tie goes to the first class. Some tree must have voted.
    pub fn most_probable(self) -> usize {
        let (classes, probabilities) = self.listed();
        let best = first_greatest(probabilities);
        let [listed, usual] = [classes[best] as usize, self.part.offset.greatest];
        let lead = probabilities[best] - self.get(usual);
        if lead > 0.0 || (lead == 0.0 && listed < usual) { listed } else { usual }
    }

    /// A model has either a rest or an offset, so no term has both.
    pub fn sum_of_squares(self) -> f64 {
        let (classes, probabilities) = self.listed();
        let of_unlisted = self.width() as f64 * self.rest() * self.rest() + self.part.offset.sum_of_squares;
        let rise = |(&class, probability): (&u32, &f64)| probability.powi(2) - self.unlisted(class as usize).powi(2);
        of_unlisted + classes.iter().zip(probabilities).map(rise).sum::<f64>()
    }

    /// Writes the row into zeros.
    pub fn write(self, dense: &mut [f64]) {
        if self.unlisted(self.part.offset.greatest) != 0.0 {
            dense.iter_mut().enumerate().for_each(|(class, probability)| *probability = self.unlisted(class));
        }
        let (classes, probabilities) = self.listed();
        classes.iter().zip(probabilities).for_each(|(&class, &probability)| dense[class as usize] = probability);
    }
}

/// One row's votes, which take as long to clear as they took to add.
pub(super) struct Votes {
    pub sums: Vec<f64>,
    /// The classes that have any.
    pub classes: Vec<u32>,
    pub total: f64,
}

impl Votes {
    pub fn new(width: usize) -> Self {
        Self { sums: vec![0.0; width], classes: Vec::new(), total: 0.0 }
    }

    /// Adds a tree's answer.
    #[inline]
    pub fn add(&mut self, model: &Model, tree: usize, code: u32) {
        let Answers::Classes(shares) = model.voting_answers(tree) else { return };
        let weight = model.combiner().weight(tree);
        self.total += weight;
        shares.for_each_share(code, |class, share| {
            self.classes.extend((self.sums[class] == 0.0).then_some(class as u32));
            self.sums[class] += weight * share;
        });
    }

    pub fn clear(&mut self) {
        self.classes.drain(..).for_each(|class| self.sums[class as usize] = 0.0);
        self.total = 0.0;
    }
}

impl Model {
    /// Whether it has one output of so many classes that a row's leaves hold only a few of them.
    pub(crate) fn has_many_classes(&self) -> bool {
        self.outputs().len() == 1
            && self.profile.width() > MOST_DENSE_CLASSES
            && self.trees().all(|tree| matches!(tree.leaves.answers, Answers::Classes(_)))
    }

    pub(crate) fn predicts_sparsely(&self, rows: usize) -> bool {
        rows.saturating_mul(self.profile.width()) > MOST_DENSE_VALUES && self.has_many_classes()
    }

    /// The numbers of the dense prediction of an aligned table, bit for bit.
    pub(crate) fn predict_sparsely(&self, table: &Table, skips: Option<&Skips>, run: Run) -> Result<SparseRows> {
        let width = self.profile.width();
        let offset = Arc::new(Offset::of(self));
        let mut parts = Vec::new();
        let all = &mut parts;
        let divide = |per_task| {
            all.resize(table.rows().div_ceil(per_task), Part { offset: offset.clone(), ..Part::default() });
            { all }.iter_mut()
        };
        self.run_tasks(table, skips, run, divide, |task, part| {
            let mut votes = Votes::new(width);
            task.for_each_row_of_codes(|row, codes| {
                let voters =
                    codes.iter().enumerate().filter(|(tree, _)| skips.is_none_or(|all| !is_skipped(&all[*tree], row)));
                voters.for_each(|(tree, &code)| votes.add(self, tree, code));
                part.push(self, &mut votes)
            })
        })?;
        Ok(SparseRows { parts })
    }
}

impl Part {
    fn push(&mut self, model: &Model, votes: &mut Votes) -> Result<()> {
        votes.classes.sort_unstable();
        votes.classes.dedup();
        if self.classes.len() + votes.classes.len() > self.classes.capacity() || self.rows.len().is_power_of_two() {
            // The vectors are about to double.
            ensure_room(self.classes.len() + votes.classes.len() + self.rows.len(), 32)?;
        }
        self.classes.extend(&votes.classes);
        let rest = match model.combiner() {
            Combiner::Mean(_) | Combiner::WeightedMedian(_) => {
                let probability = |class: usize| votes.sums[class] / votes.total + self.offset.by_class[class];
                self.probabilities.extend(votes.classes.iter().map(|&class| probability(class as usize)));
                if votes.total > 0.0 { 0.0 } else { f64::NAN }
            }
            Combiner::Sum(_) | Combiner::Isolation(_) => unreachable!("these leaves hold no classes"),
            // The softmax gives every class some probability.
            Combiner::WeightedVote(_) => {
                model.conclude(&mut votes.sums, votes.total, &[]);
                self.probabilities.extend(votes.classes.iter().map(|&class| votes.sums[class as usize]));
                let least = votes.sums.iter().copied().fold(f64::INFINITY, f64::min);
                votes.sums.fill(0.0);
                least
            }
        };
        self.rows.push((self.classes.len(), rest));
        votes.clear();
        Ok(())
    }
}
