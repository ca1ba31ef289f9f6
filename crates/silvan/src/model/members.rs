//! Takes an ensemble apart into models of one tree, and puts such models together again.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Model, Tree};
use crate::error::within_limit;
use crate::limits::MAX_TREES;
use crate::{Error, Result, Run};

impl Model {
    /// Each tree as a model of its own, which shares it with this one and answers with its leaves' own values.
    pub fn members(&self, run: Run) -> Result<Vec<Self>> {
        let alone = Arc::new(self.profile.of_member());
        let member = |tree: &Arc<Tree>| Self::new(alone.clone(), vec![tree.clone()], self.origin.clone());
        run.execute(0, |_| Ok(self.trees.par_iter().map(member).collect()))
    }

    /// A model that votes like this one, over the trees of `members`. They must have its features, outputs and
    /// kind of tree. It has out-of-bag results only if they all drew their bags from the same rows in the same way.
    /// A boosted model takes only its own members, which keep their weights.
    ///
    /// ```
    /// # use silvan::{Dataset, Run, Settings, Table, Target};
    /// # let data = Dataset::new(Table::from_rows(vec![0.0, 1.0], 1)?, Target::text(["no", "yes"])?)?;
    /// let forest = Settings::default().trees(10).fit(&data, Run::new())?;
    /// let members = forest.members(Run::new())?;
    /// assert_eq!(forest.with_members(&members[..3], Run::new())?.trees().len(), 3);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn with_members(&self, members: &[Self], run: Run) -> Result<Self> {
        let refuse = |reason: &str| Err(Error::Incompatible(format!("the trees cannot be joined, because {reason}")));
        let Some(first) = members.first() else { return refuse("there are none") };
        for kin in members.chunk_by(|a, b| Arc::ptr_eq(&a.profile, &b.profile)) {
            let classes = kin[0].outputs().iter().map(|output| &output.classes);
            match () {
                () if kin[0].schema() != self.schema() => return refuse("their columns or levels differ"),
                () if !classes.eq(self.outputs().iter().map(|o| &o.classes)) => return refuse("their targets differ"),
                () if kin[0].criterion() != self.criterion() => return refuse("their criteria differ"),
                () if kin[0].base() != self.base() => return refuse("they are of different kinds"),
                () => {}
            }
        }
        let trees: Vec<_> = members.iter().flat_map(|member| member.trees.iter().cloned()).collect();
        within_limit(trees.len(), MAX_TREES, "trees")?;
        let origin = first.origin.clone().filter(|_| members.iter().all(|member| member.origin == first.origin));
        let mut profile = self.profile.clone();
        if let Some(boosting) = self.boosting() {
            let record = |tree| self.trees.iter().position(|own| Arc::ptr_eq(own, tree)).map(|index| boosting[index]);
            let Some(records) = trees.iter().map(record).collect() else {
                return refuse("boosting gave some of them no weight");
            };
            Arc::make_mut(&mut profile).members = records;
        }
        run.execute(0, |_| Ok(Self::new(profile, trees, origin)))
    }
}

#[cfg(test)]
mod tests {
    use crate::{Algorithm, Dataset, Error, Model, Run, Settings, Table, Target, Vote};

    fn forest(values: [f64; 6], labels: [i64; 6]) -> Model {
        let data = Dataset::new(Table::from_rows(values.to_vec(), 1).unwrap(), Target::integers(labels).unwrap());
        Settings::default().trees(8).vote(Vote::Hard).fit(&data.unwrap(), Run::new()).unwrap()
    }

    #[test]
    fn the_members_of_a_forest_join_into_that_forest() {
        let model = forest([0.0, 0.0, 0.0, 1.0, 1.0, 1.0], [0, 0, 1, 0, 1, 1]);
        let members = model.members(Run::new()).unwrap();
        assert!(members.iter().all(|member| member.vote() == Vote::Soft && member.trees().len() == 1));
        assert_eq!(model.with_members(&members, Run::new()).unwrap(), model);
    }

    #[test]
    fn trees_from_other_rows_join_without_bags() {
        let parts = [forest([0.0; 6], [0, 0, 0, 1, 1, 1]), forest([1.0; 6], [0, 0, 0, 1, 1, 1])];
        let joined = parts[0].with_members(&parts, Run::new()).unwrap();
        assert_eq!((joined.trees().len(), joined.has_bags()), (16, false));
    }

    #[test]
    fn a_boosted_model_takes_only_its_own_members_and_keeps_their_weights() {
        let table = Table::from_rows(vec![0.0, 1.0, 2.0, 3.0, 4.0], 1).unwrap();
        let data = Dataset::new(table, Target::integers([0, 1, 1, 0, 0]).unwrap()).unwrap();
        let fit = |algorithm, trees| Settings::new(algorithm).trees(trees).fit(&data, Run::new()).unwrap();
        let model = fit(Algorithm::AdaBoost, 5);
        let members = model.members(Run::new()).unwrap();
        assert_eq!(model.with_members(&members[..3], Run::new()).unwrap(), fit(Algorithm::AdaBoost, 3));
        assert!(model.with_members(&[fit(Algorithm::Tree, 1)], Run::new()).is_err());
    }

    #[test]
    fn trees_of_other_classes_are_refused() {
        let parts = [forest([0.0; 6], [0, 0, 0, 1, 1, 1]), forest([0.0; 6], [0, 0, 0, 2, 2, 2])];
        assert!(matches!(parts[0].with_members(&parts, Run::new()), Err(Error::Incompatible(_))));
        assert!(matches!(parts[0].with_members(&[], Run::new()), Err(Error::Incompatible(_))));
    }
}
