//! How a tuned tree's answers are scaled about the prior.

use super::{Answers, Model};

/// What a forest chose when it [tuned itself](crate::Settings::tune).
///
/// A leaf with the answer `a` gives `prior + factor · (a − prior)`. That is linear, so the forest is still the mean of
/// its trees. Each tree keeps its own tuning, so that forests which were tuned apart can be merged.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    pub(crate) min_split: Option<usize>,
    pub(crate) factor: f64,
    /// What guessing would answer, as a row of slots.
    pub(crate) prior: Vec<f64>,
    /// The least and the greatest training target of each output, which no scaled leaf leaves. Classes have none.
    pub(crate) ranges: Vec<[f64; 2]>,
}

impl Tuning {
    /// The fewest distinct rows in a node that stays split: 2 for full trees. `None` if the settings limited the trees.
    pub fn min_split(&self) -> Option<usize> {
        self.min_split
    }

    /// Below 1 it pulls answers toward the prior, and above 1 away from it. For classes it is below 1.
    pub fn factor(&self) -> f64 {
        self.factor
    }

    #[inline]
    pub(crate) fn scale(&self, slot: usize, answer: f64) -> f64 {
        let scaled = self.prior[slot] + self.factor * (answer - self.prior[slot]);
        self.ranges.get(slot).map_or(scaled, |&[least, greatest]| scaled.clamp(least, greatest))
    }

    /// Scales whole rows of slots.
    pub(crate) fn scale_rows(&self, rows: &mut [f64]) {
        for row in rows.chunks_exact_mut(self.prior.len()) {
            row.iter_mut().enumerate().for_each(|(slot, answer)| *answer = self.scale(slot, *answer));
        }
    }

    /// The answers that a tree gives to the mean. Classes leave out their [`Self::offset`], so that they stay sparse.
    pub(super) fn scaled(&self, answers: &Answers) -> Answers {
        match answers {
            Answers::Classes(shares) => Answers::Classes(shares.times(self.factor)),
            Answers::Values { values, .. } => {
                let mut values = values.clone();
                self.scale_rows(&mut values);
                Answers::Values { values, impurities: Vec::new() }
            }
        }
    }

    /// What every leaf gives to a class, whether or not it holds it.
    pub(crate) fn offset(&self, slot: usize) -> f64 {
        (1.0 - self.factor) * self.prior[slot]
    }
}

impl Model {
    /// What the forest chose when it tuned itself. `None` if it did not, or if its trees were tuned apart.
    pub fn tuning(&self) -> Option<&Tuning> {
        self.trees[0].tuning.as_deref().filter(|_| self.layout.is_tuned_alike)
    }

    /// What a tuned classifier adds to the mean of its [leaves' outputs](Self::leaf_outputs), laid out as in
    /// [`Predictions`](crate::Predictions). It is empty for other models.
    pub fn offset(&self) -> &[f64] {
        &self.layout.offset
    }
}
