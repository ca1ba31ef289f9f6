//! Combines the trees' answers: by their mean, or by AdaBoost's rules.

use crate::model::Model;

impl Model {
    /// Whether the prediction is the weighted median of the trees, as in AdaBoost.R2.
    pub(super) fn takes_medians(&self) -> bool {
        self.boosting().is_some() && self.classes().is_none()
    }

    /// Turns whole rows of sums, over trees of this total weight, into predictions.
    pub(super) fn conclude(&self, sums: &mut [f64], total: f64) {
        sums.iter_mut().for_each(|sum| *sum /= total);
        let classes = self.profile.width();
        if self.boosting().is_none() || classes == 1 {
            return;
        }
        // SAMME's probabilities are a softmax of the shares of the vote.
        let sharpness = classes as f64 / ((classes - 1) * (classes - 1)) as f64;
        for shares in sums.chunks_exact_mut(classes) {
            shares.iter_mut().for_each(|share| *share = libm::exp(sharpness * *share));
            let sum: f64 = shares.iter().sum();
            shares.iter_mut().for_each(|share| *share /= sum);
        }
    }

    /// Writes each row's weighted median over the first `trees` trees, given every tree's code for each row.
    pub(super) fn take_medians(&self, codes: &[u32], trees: usize, medians: &mut [f64]) {
        let tables: Vec<_> = self.trees().zip(&self.layout.trees).map(|(tree, served)| served.table(tree)).collect();
        let half = (0..trees).map(|tree| self.profile.weight(tree)).sum::<f64>() / 2.0;
        let mut answers = Vec::with_capacity(trees);
        for (median, codes) in medians.iter_mut().zip(codes.chunks_exact(self.trees.len())) {
            answers.clear();
            answers.extend((0..trees).map(|tree| (tables[tree][codes[tree] as usize], self.profile.weight(tree))));
            answers.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut below = 0.0;
            let reaches_half = |answer: &&(f64, f64)| {
                below += answer.1;
                below >= half
            };
            *median = answers.iter().find(reaches_half).unwrap_or(&answers[trees - 1]).0;
        }
    }
}
