//! What a writer of another library's format needs to know of a model, beyond its trees' shapes.

use std::collections::BTreeMap;

use super::{Answers, Model, Tree};
use crate::data::{DatePart, Feature};
use crate::model::Rule;
use crate::{Base, Result};

/// Any large float64 table has a few close neighbours. About one split in 100,000 rows falls between them.
const ROWS_PER_FINE_SPLIT: u64 = 10_000;
const SPLITS_PER_RUINOUS_SPLIT: u64 = 10;

/// What one tree gives to a model's vote, for each node that a row can end in.
#[derive(Debug)]
pub struct LeafOutputs<'m> {
    tree: &'m Tree,
    answers: &'m Answers,
    width: usize,
    has_inner_answers: bool,
}

impl LeafOutputs<'_> {
    /// Calls `take` with each place in a row of [`Predictions`](crate::Predictions) that a row ending in `node` adds
    /// to, and with the amount. No row ends in a split, except in one by level of ID3 or C4.5. In gradient
    /// boosting the place is zero, and stands for the tree's score.
    pub fn for_each(&self, node: usize, take: impl FnMut(usize, f64)) {
        let is_end = match self.tree.branching(node) {
            Some(branching) => self.has_inner_answers && matches!(branching.rule, Rule::Levels(_)),
            None => node < self.tree.nodes(),
        };
        if !is_end {
            return;
        }
        self.answers.for_each(self.answers.code(self.tree.answer_index(node)), self.width, take);
    }
}

impl Model {
    /// The answers of a tree as they count in this model: in a hard vote, each gives all to one class. A tuned
    /// classifier adds its [`Self::offset`] to their mean.
    pub fn leaf_outputs(&self, tree: usize) -> Result<LeafOutputs<'_>> {
        let (tree, answers) = (self.tree(tree)?, self.voting_answers(tree));
        Ok(LeafOutputs {
            tree,
            answers,
            width: self.profile.leaf_width(),
            has_inner_answers: self.base() != Base::Cart,
        })
    }

    /// The parts of dates that some split reads, each with the index of its feature, sorted.
    pub fn date_parts(&self) -> &[(usize, DatePart)] {
        &self.layout.parts.list
    }

    /// The dates of which some split reads a part.
    pub fn features_with_parts(&self) -> Vec<&Feature> {
        let by_feature = self.date_parts().chunk_by(|a, b| a.0 == b.0);
        by_feature.map(|parts| &self.schema().features()[parts[0].0]).collect()
    }

    /// The features that float32 is too coarse for, such as times in seconds or dates like 20240101: the trees part
    /// values of theirs that round to the same float32, at least once for every 10,000 training rows.
    /// Rounding such a column to float32 changes predictions.
    pub fn features_finer_than_float32(&self) -> Vec<&Feature> {
        let rows: u64 = self.trees().flat_map(|tree| &tree.leaves.rows).map(|&rows| u64::from(rows)).sum();
        self.features_by_fine_splits(|fine, _| fine * ROWS_PER_FINE_SPLIT >= rows)
    }

    /// Those of [`Self::features_finer_than_float32`] that rounding ruins, since it undoes a tenth of their splits or
    /// more. In the others, such as latitudes with six decimals, it moves only a few close neighbours.
    pub fn features_ruined_by_float32(&self) -> Vec<&Feature> {
        let finer = self.features_finer_than_float32();
        let mut ruined = self.features_by_fine_splits(|fine, all| fine * SPLITS_PER_RUINOUS_SPLIT >= all);
        ruined.retain(|feature| finer.contains(feature));
        ruined
    }

    /// The numeric features that have fine splits, and pass a test of the number of those and of all their splits.
    fn features_by_fine_splits(&self, passes: impl Fn(u64, u64) -> bool) -> Vec<&Feature> {
        let mut counts = BTreeMap::<usize, (u64, u64)>::new();
        let splits = || self.trees().flat_map(|tree| &tree.splits).filter(|split| split.part().is_none());
        splits()
            .filter(|split| is_fine(split.threshold))
            .for_each(|split| counts.entry(split.feature()).or_default().0 += 1);
        splits().for_each(|split| counts.get_mut(&split.feature()).into_iter().for_each(|count| count.1 += 1));
        let passing = counts.into_iter().filter(|&(_, (fine, all))| passes(fine, all));
        passing
            .map(|(feature, _)| &self.schema().features()[feature])
            .filter(|feature| feature.levels().is_none())
            .collect()
    }
}

/// A threshold is a float32, or lies where rounding changes from one float32 to the next, unless its neighbours round
/// to the same one.
fn is_fine(threshold: f64) -> bool {
    f64::from(threshold as f32) != threshold && threshold as f32 == threshold.next_up() as f32
}

#[cfg(test)]
mod tests {
    use crate::{Algorithm, Column, Dataset, Run, Settings, Table, Target, Vote};

    #[test]
    fn only_columns_that_rounding_spoils_are_finer_than_float32() {
        for (start, step, is_fine) in [
            (0.0, 0.1, false),
            (0.0, 1e-9, false),
            (1.7e9, 1.0, true),
            (20240102.0, 1.0, true),
            (-122.41941, 1e-5, false),
        ] {
            let values: Vec<f64> = (0..6).map(|row| start + step * f64::from(row)).collect();
            let data =
                Dataset::new(Table::from_rows(values, 1).unwrap(), Target::integers([0, 0, 0, 1, 1, 1]).unwrap());
            let model = Settings::new(Algorithm::Tree).fit(&data.unwrap(), Run::new()).unwrap();
            assert_eq!(model.features_finer_than_float32().len(), usize::from(is_fine), "{start} by {step}");
            assert_eq!(model.features_ruined_by_float32().len(), usize::from(is_fine), "{start} by {step}");
        }
    }

    #[test]
    fn a_hard_ballot_has_one_class_and_a_split_has_none() {
        let table = Table::from_columns(vec![Column::numbers(vec![0.0, 0.0, 0.0, 0.0, 1.0])]).unwrap();
        let data = Dataset::new(table, Target::integers([0, 1, 1, 1, 0]).unwrap()).unwrap();
        let ballot = |vote, node| {
            let model = Settings::default().trees(1).bootstrap(false).vote(vote).fit(&data, Run::new()).unwrap();
            let mut ballot = Vec::new();
            model.leaf_outputs(0).unwrap().for_each(node, |class, share| ballot.push((class, share)));
            ballot
        };
        assert_eq!(ballot(Vote::Soft, 1), [(0, 0.25), (1, 0.75)]);
        assert_eq!(ballot(Vote::Hard, 1), [(1, 1.0)]);
        assert_eq!((ballot(Vote::Soft, 0), ballot(Vote::Soft, 3)), (vec![], vec![]));
    }
}
