//! A model that predicts without ever holding all its trees uncompressed.

use std::sync::Arc;

use crate::data::Table;
use crate::error::ensure_data;
use crate::model::{Combiner, Footprint, Model, Tree};
use crate::{Predictions, Result, Run};

/// A part ends once it has so many nodes, and so many for each feature and level, which every part repeats.
const NODES_PER_PART: usize = 1 << 17;
const NODES_PER_NAME: usize = 8;

/// A model as several *parts*, each the model file of a few of its trees. They take about a tenth of its memory.
///
/// Only a forest that averages its trees is divided. Any other model is one part.
///
/// ```
/// # use silvan::{CompressedModel, Run, Settings, Synthetic};
/// let data = Synthetic::regression().rows(50).dataset()?;
/// let model = Settings::default().fit(&data, Run::new())?;
/// let compressed = CompressedModel::new(model.to_parts(Run::new())?)?;
/// assert_eq!(compressed.predict(data.table(), Run::new())?, model.predict(data.table(), Run::new())?);
/// # Ok::<(), silvan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CompressedModel<Part> {
    /// There is at least one.
    parts: Vec<Part>,
}

impl Model {
    /// The parts of a [`CompressedModel`].
    pub fn to_parts(&self, run: Run) -> Result<Vec<Vec<u8>>> {
        let levels: usize = self.schema().features().iter().filter_map(|feature| Some(feature.levels()?.len())).sum();
        self.to_parts_of(NODES_PER_PART.max(NODES_PER_NAME * (self.schema().width() + levels)), run)
    }

    pub(super) fn to_parts_of(&self, nodes: usize, run: Run) -> Result<Vec<Vec<u8>>> {
        let is_divisible = matches!(self.combiner(), Combiner::Mean(_)) && self.layout.is_tuned_alike;
        if !is_divisible || self.layout.nodes <= nodes {
            return Ok(vec![self.to_bytes(run)?]);
        }
        let part = |trees: &[Arc<Tree>]| {
            run.execute(0, |_| Self::new(self.profile.clone(), trees.to_vec(), None))?.to_bytes(run)
        };
        Tree::batches(&self.trees, nodes).map(part).collect()
    }

    /// About the most bytes that loading this model takes.
    pub fn loaded_bytes(&self) -> usize {
        self.trees().map(|tree| Footprint::of(tree).loaded).sum()
    }
}

impl<Part: AsRef<[u8]>> CompressedModel<Part> {
    /// Takes the result of [`Model::to_parts`], in its order. A part is checked whenever it is loaded.
    pub fn new(parts: Vec<Part>) -> Result<Self> {
        ensure_data!(!parts.is_empty(), "a compressed model needs at least one part");
        Ok(Self { parts })
    }

    /// A model of the first few trees, which has the features and outputs of the whole.
    pub fn first_part(&self, run: Run) -> Result<Model> {
        Model::from_bytes(self.parts[0].as_ref(), run)
    }

    /// A model of all the trees. If there are several parts, it lacks the record of the training rows.
    pub fn load(&self, run: Run) -> Result<Model> {
        let first = self.first_part(run)?;
        if self.parts.len() == 1 {
            return Ok(first);
        }
        let mut trees = first.trees.clone();
        for part in self.later_parts(&first, run) {
            trees.extend(part?.trees);
        }
        run.execute(0, |_| Model::new(first.profile.clone(), trees, None))
    }

    /// The same as [`Model::predict`], bit for bit. Every call loads each part, so it is best given many rows.
    pub fn predict(&self, table: &Table, run: Run) -> Result<Predictions> {
        let first = self.first_part(run)?;
        if self.parts.len() == 1 {
            return first.predict(table, run);
        }
        let table = first.schema().align(table)?;
        let (mut sums, mut trees) = (first.sum_answers(&table, None, run)?, first.trees.len());
        for part in self.later_parts(&first, run) {
            let part = part?;
            part.add_answers(&table, &mut sums, run)?;
            trees += part.trees.len();
        }
        first.conclude(&mut sums, trees as f64, first.offset());
        Ok(Predictions::new(first.profile.clone(), sums))
    }

    fn later_parts(&self, first: &Model, run: Run) -> impl Iterator<Item = Result<Model>> {
        self.parts[1..].iter().map(move |part| {
            let part = Model::from_bytes(part.as_ref(), run)?;
            let belongs = part.profile == first.profile && matches!(part.combiner(), Combiner::Mean(_));
            ensure_data!(belongs && part.tuning() == first.tuning(), "the parts are not those of one model");
            Ok(part)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{recipes, seeded};
    use crate::{Algorithm, Settings, Synthetic, Vote};

    proptest! {
        #![proptest_config(seeded(40))]

        #[test]
        fn parts_predict_exactly_what_the_whole_does(recipe in recipes(200), tune: bool, is_hard: bool) {
            let (data, run) = (recipe.dataset(), Run::new());
            let vote = if is_hard && recipe.classes > 0 { Vote::Hard } else { Vote::Soft };
            let model = Settings::default().trees(7).tune(tune).vote(vote).fit(&data, run).unwrap();
            let parts = model.to_parts_of(model.layout.nodes / 3, run).unwrap();
            prop_assert!(parts.len() > 1);
            let compressed = CompressedModel::new(parts).unwrap();
            let expected = model.predict(data.table(), run).unwrap();
            prop_assert_eq!(&compressed.predict(data.table(), run).unwrap(), &expected);
            prop_assert_eq!(&compressed.load(run).unwrap().predict(data.table(), run).unwrap(), &expected);
        }
    }

    #[test]
    fn boosting_stays_whole_and_the_parts_of_other_models_are_refused() {
        let (data, run) = (Synthetic::regression().rows(60).dataset().unwrap(), Run::new());
        let parts = |algorithm| Settings::new(algorithm).trees(3).fit(&data, run).unwrap().to_parts_of(1, run).unwrap();
        assert_eq!([Algorithm::AdaBoost, Algorithm::Boosting].map(|algorithm| parts(algorithm).len()), [1, 1]);
        let mixed = CompressedModel::new([parts(Algorithm::Forest), parts(Algorithm::ExtraTrees)].concat()).unwrap();
        assert!(mixed.predict(data.table(), run).is_err() && mixed.load(run).is_err());
        assert!(CompressedModel::<Vec<u8>>::new(Vec::new()).is_err());
    }
}
