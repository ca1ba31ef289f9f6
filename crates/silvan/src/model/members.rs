//! Takes an ensemble apart into models of one tree, and puts such models together again.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Combiner, Decision, Model, Origin, Profile, Tree};
use crate::error::within_limit;
use crate::limits::MAX_TREES;
use crate::settings::{Algorithm, Vote};
use crate::{Error, Result, Run};

/// The settings that describe an ensemble as a whole, and are not true of one of its trees.
const ENSEMBLE_SETTINGS: [&str; 9] =
    ["trees", "auto_trees", "seed", "drawn_seed", "vote", "threshold", "learning_rate", "loss", "contamination"];

impl Profile {
    /// For one of the trees, which answers with its leaves' own values.
    fn of_member(&self) -> Self {
        let mut member = Self {
            algorithm: Algorithm::Tree,
            combiner: Combiner::Mean(Vote::Soft),
            decision: Decision { threshold: None, ..self.decision },
            ..self.clone()
        };
        member.settings.retain(|name, _| !ENSEMBLE_SETTINGS.contains(&name));
        member
    }

    /// Keeps the recorded number of trees true of a model that was not grown but put together.
    pub(super) fn recount(&mut self, trees: usize) {
        if self.settings.get("trees").is_some() {
            self.settings.set("trees", trees);
            self.settings.retain(|name, _| name != "auto_trees");
        }
    }
}

impl Model {
    /// A model of some of this one's trees, which it shares. One tree of AdaBoost is a plain tree. Gradient
    /// boosting is refused, and has [`Self::first_rounds`] instead.
    pub fn select_trees(&self, indices: impl IntoIterator<Item = usize>, run: Run) -> Result<Self> {
        self.refuse_sum("picked singly")?;
        let indices: Vec<usize> = indices.into_iter().collect();
        let share = |&index: &usize| self.tree(index).map(|_| self.trees[index].clone());
        let trees: Vec<_> = indices.iter().map(share).collect::<Result<_>>()?;
        if trees.is_empty() {
            return Err(Error::Incompatible("a model needs at least one tree".into()));
        }
        let combiner = self.combiner().for_trees(indices.iter().copied().map(Some));
        let profile = match combiner.filter(|combiner| combiner.members().is_none() || trees.len() > 1) {
            Some(combiner) => self.rejoined(combiner, trees.len()),
            None => self.profile.of_member(),
        };
        run.execute(0, |_| Self::new(Arc::new(profile), trees, self.origin.clone()))
    }

    fn rejoined(&self, combiner: Combiner, trees: usize) -> Profile {
        let mut profile = Profile { combiner, ..Profile::clone(&self.profile) };
        if trees != self.trees.len() {
            profile.recount(trees);
        }
        profile
    }

    /// Each tree as a model of its own, which shares it with this one and answers with its leaves' own values.
    pub fn members(&self, run: Run) -> Result<Vec<Self>> {
        self.refuse_sum("models of their own")?;
        let alone = Arc::new(self.profile.of_member());
        // A plain tree would draw the sample of an isolation tree again in another way.
        let origin = self.origin.clone().filter(|_| self.combiner().as_isolation().is_none());
        let member = |tree: &Arc<Tree>| Self::new(alone.clone(), vec![tree.clone()], origin.clone());
        run.execute(0, |_| self.trees.par_iter().map(member).collect())
    }

    /// A model that votes like this one, over the trees of `members`. They must have its features, outputs and
    /// kind of tree. It has out-of-bag results only if they all drew their bags from the same rows in the same way.
    /// AdaBoost and isolation forests take only their own members, and gradient boosting has none.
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
        members.iter().chain([self]).try_for_each(|model| model.refuse_sum("joined"))?;
        let Some(first) = members.first() else { return refuse("there are none") };
        let profiles = || members.chunk_by(|a, b| Arc::ptr_eq(&a.profile, &b.profile)).map(|run| &run[0].profile);
        for other in profiles() {
            match () {
                () if other.schema != self.profile.schema => return refuse("their columns or categories differ"),
                () if !other.has_classes_of(&self.profile) => return refuse("their targets differ"),
                () if !other.has_times_of(&self.profile) => return refuse("their survival times differ"),
                () if other.criterion != self.criterion() => return refuse("their criteria differ"),
                () if other.base != self.base() => return refuse("they are of different kinds"),
                () => {}
            }
        }
        let trees: Vec<_> = members.iter().flat_map(|member| member.trees.iter().cloned()).collect();
        within_limit(trees.len(), MAX_TREES, "trees")?;
        let is_shared = |origin: &Origin| {
            members.iter().all(|member| member.origin.as_ref().is_some_and(|own| own.is_like(origin)))
        };
        let mut origin = first.origin.clone().filter(|origin| is_shared(origin));
        let indices = trees.iter().map(|tree| self.trees.iter().position(|own| Arc::ptr_eq(own, tree)));
        if self.combiner().as_isolation().is_some() {
            if indices.clone().any(|index| index.is_none()) {
                return refuse("an isolation forest takes only its own trees");
            }
            origin.clone_from(&self.origin);
        } else if profiles().any(|other| other.combiner.as_isolation().is_some()) {
            return refuse("some are an isolation forest");
        }
        let Some(combiner) = self.combiner().for_trees(indices) else {
            return refuse("boosting gave some of them no weight");
        };
        let mut profile = self.rejoined(combiner, trees.len());
        for other in profiles() {
            let is_contradicted = |name: &str, value: &_| other.settings.get(name).is_some_and(|other| other != value);
            profile.settings.retain(|name, value| name == "trees" || !is_contradicted(name, value));
        }
        run.execute(0, |_| Self::new(Arc::new(profile), trees, origin))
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
