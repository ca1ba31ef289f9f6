//! The fitted model: trees, and what is needed to feed them and to read their answers.

use std::sync::Arc;

use super::{
    Answers, Calibration, Combiner, Decision, Folds, HeldOutScores, Layout, LossCurves, Member, Selection, Survival,
    Tree,
};
use crate::criterion::Criterion;
use crate::data::fingerprint::Fingerprint;
use crate::data::summary::Summaries;
use crate::data::{Classes, Dataset, Output, Schema, Table, Truth};
use crate::error::ensure_data;
use crate::memory::ensure_room;
use crate::sample::{Bagging, Sampler, Subsampler};
use crate::settings::{Algorithm, Base, Record, Vote};
use crate::{Error, Result};

/// A fitted tree or ensemble. It comes from [`Settings::fit`](crate::Settings::fit) or [`Model::load`].
///
/// Two models are equal when they would be saved as the same bytes. Cloning one shares its trees.
#[derive(Clone)]
pub struct Model {
    pub(crate) profile: Arc<Profile>,
    pub(crate) trees: Vec<Arc<Tree>>,
    /// `None` where the trees come from different rows.
    pub(crate) origin: Option<Arc<Origin>>,
    /// It holds for these very trees, so a model of other trees starts without one.
    pub(crate) calibration: Option<Arc<Calibration>>,
    /// It too holds only for these trees, as do the next two.
    pub(crate) held_out: Option<Arc<HeldOutScores>>,
    pub(crate) selection: Option<Arc<Selection>>,
    pub(crate) loss_curves: Option<Arc<LossCurves>>,
    pub(crate) layout: Arc<Layout>,
}

/// What all trees of a model have in common.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Profile {
    pub schema: Schema,
    pub outputs: Vec<Output>,
    pub algorithm: Algorithm,
    pub base: Base,
    pub criterion: Criterion,
    pub combiner: Combiner,
    /// The default, unless there is one output of two classes.
    pub decision: Decision,
    pub settings: Record,
    /// If the one output is the risk of a survival target.
    pub survival: Option<Arc<Survival>>,
}

impl Profile {
    /// The slots in one row's prediction.
    pub fn width(&self) -> usize {
        self.outputs.iter().map(Output::width).sum()
    }

    /// A dataset's table and targets, in this profile's numbering.
    pub fn align<'d>(&'d self, data: &'d Dataset) -> Result<(Table<'d>, Vec<Truth<'d>>)> {
        self.check_outputs(data)?;
        let truths = data.targets().iter().zip(&self.outputs).map(|(target, output)| Ok(target.align(output)?.0));
        let truths = truths.collect::<Result<_>>()?;
        Ok((self.schema.align(data.table())?, truths))
    }

    pub fn check_outputs(&self, data: &Dataset) -> Result<()> {
        self.check_kind_of_target(data)?;
        let (found, expected) = (data.targets().len(), self.outputs.len());
        ensure_data!(found == expected, "there are {found} targets, but the model has {expected} outputs");
        Ok(())
    }

    /// Refuses to score a model that has no target, or one of survival on other targets and the reverse.
    pub fn check_kind_of_target(&self, data: &Dataset) -> Result<()> {
        self.require_target()?;
        self.check_survival(data)
    }

    /// Whether each output has the classes of the other profile's, whatever their names.
    pub fn has_classes_of(&self, other: &Self) -> bool {
        self.outputs.iter().map(|output| &output.classes).eq(other.outputs.iter().map(|output| &output.classes))
    }

    pub fn has_two_classes(&self) -> bool {
        matches!(&self.outputs[..], [output] if output.width() == 2)
    }
}

/// The rows that every tree of a model was grown from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Origin {
    pub rows: usize,
    pub fingerprint: Fingerprint,
    /// The least and the greatest value of each feature.
    pub ranges: Vec<[f64; 2]>,
    /// `None` without a bootstrap.
    pub bagging: Option<Bagging>,
    /// Only a sum of trees has any.
    pub folds: Option<Folds>,
    /// What guessing answers, as a row of slots. Older files lack it.
    pub prior: Option<Vec<f64>>,
    /// What later tables are checked against for drift. Older files lack it too.
    pub summaries: Option<Summaries>,
}

impl Origin {
    /// Whether it also describes the trees of the model that gains more, if there is one.
    pub fn continues(&self, start: Option<&Model>) -> bool {
        start.is_none_or(|model| model.origin.as_ref().is_some_and(|own| own.is_like(self)))
    }

    /// Whether both drew from the same rows in the same way.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.rows, &self.fingerprint, &self.ranges, &self.bagging, &self.folds)
            == (other.rows, &other.fingerprint, &other.ranges, &other.bagging, &other.folds)
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        (&self.profile, &self.origin, &self.calibration) == (&other.profile, &other.origin, &other.calibration)
            && self.held_out == other.held_out
            && self.selection == other.selection
            && self.loss_curves == other.loss_curves
            && self.trees == other.trees
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut summary = formatter.debug_struct("Model");
        summary.field("profile", &self.profile).field("trees", &self.trees.len()).finish_non_exhaustive()
    }
}

impl Model {
    /// Builds the inference layout, on the current thread pool.
    pub(crate) fn new(profile: Arc<Profile>, trees: Vec<Arc<Tree>>, origin: Option<Arc<Origin>>) -> Result<Self> {
        let layout = Arc::new(Layout::new(&profile, &trees)?);
        Ok(Self {
            layout,
            profile,
            trees,
            origin,
            calibration: None,
            held_out: None,
            selection: None,
            loss_curves: None,
        })
    }

    /// The features.
    pub fn schema(&self) -> &Schema {
        &self.profile.schema
    }

    /// What the model predicts; there is at least one output.
    pub fn outputs(&self) -> &[Output] {
        &self.profile.outputs
    }

    /// The classes of the first output, or `None` for regression.
    pub fn classes(&self) -> Option<&Classes> {
        self.profile.outputs[0].classes.as_ref()
    }

    /// The algorithm that grew it.
    pub fn algorithm(&self) -> Algorithm {
        self.profile.algorithm
    }

    /// The kind of its trees.
    pub fn base(&self) -> Base {
        self.profile.base
    }

    /// How its trees' answers become one prediction.
    pub fn combiner(&self) -> &Combiner {
        &self.profile.combiner
    }

    /// The settings that it was fitted with, as far as it knows them.
    ///
    /// ```
    /// # use silvan::{Run, Settings, Synthetic};
    /// use silvan::settings::Value;
    ///
    /// let model = Settings::default().min_leaf(5).fit(&Synthetic::regression().rows(50).dataset()?, Run::new())?;
    /// assert_eq!(model.settings().get("min_leaf"), Some(&Value::Count(5)));
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn settings(&self) -> &Record {
        &self.profile.settings
    }

    /// Each tree's weight and error, if the model is AdaBoost.
    pub fn boosting(&self) -> Option<&[Member]> {
        self.combiner().members()
    }

    /// What its splits reduce.
    pub fn criterion(&self) -> Criterion {
        self.profile.criterion
    }

    /// How a classifier's trees combine.
    pub fn vote(&self) -> Vote {
        self.combiner().vote()
    }

    /// How probabilities become a class, for a model of one output with two classes.
    pub fn decision(&self) -> Option<Decision> {
        self.profile.has_two_classes().then_some(self.profile.decision)
    }

    /// The answers with which a tree takes part in the vote.
    pub(crate) fn voting_answers(&self, tree: usize) -> &Answers {
        self.layout.answers(tree, &self.trees[tree])
    }

    /// The trees, in order; there is at least one.
    pub fn trees(&self) -> impl ExactSizeIterator<Item = &Tree> {
        self.trees.iter().map(|tree| &**tree)
    }

    /// The tree at an index.
    pub fn tree(&self, index: usize) -> Result<&Tree> {
        let count = self.trees.len();
        let beyond =
            || Error::Incompatible(format!("there is no tree {index}; the model has {count}, numbered from 0"));
        self.trees.get(index).map(|tree| &**tree).ok_or_else(beyond)
    }

    /// The rows of the training table, unless the trees come from different tables.
    pub fn training_rows(&self) -> Option<usize> {
        self.origin.as_ref().map(|origin| origin.rows)
    }

    /// The mean of one output in the training rows, or its class shares, if the model knows them.
    pub fn prior(&self, output: usize) -> Option<&[f64]> {
        let start = self.outputs().get(..=output)?[..output].iter().map(Output::width).sum();
        Some(&self.origin.as_ref()?.prior.as_ref()?[start..][..self.outputs()[output].width()])
    }

    /// Whether the trees drew bags from one table, or left out its [folds](Self::folds), which out-of-bag results need.
    pub fn has_bags(&self) -> bool {
        self.folds().is_some() || self.bagging().is_ok()
    }

    /// Whether its bags drew equally many rows from every class.
    pub fn has_balanced_bags(&self) -> bool {
        self.bagging().is_ok_and(|bagging| bagging.strata.is_some())
    }

    /// The training rows that each tree drew, each as often as it was drawn.
    pub fn bags(&self) -> Result<impl Iterator<Item = Vec<u32>>> {
        let is_isolation = self.combiner().as_isolation().is_some();
        let bagging = if is_isolation { self.recorded_bagging()? } else { self.bagging()? };
        ensure_room(bagging.rows.max(bagging.draws), Sampler::BYTES_PER_ROW)?;
        let subsampler = is_isolation.then(|| Subsampler::new(bagging));
        let sampler = (!is_isolation).then(|| Sampler::new(bagging));
        Ok(self.trees().map(move |tree| {
            let mut rows = subsampler.as_ref().map_or(Vec::new(), |subsampler| subsampler.draw(tree.seed));
            sampler.iter().for_each(|sampler| sampler.draw(tree.seed, |row| rows.push(row as u32)));
            rows
        }))
    }

    pub(crate) fn bagging(&self) -> Result<&Bagging> {
        if self.combiner().as_isolation().is_some() {
            return Err(Error::NoOutOfBag("an isolation forest learns without a target".into()));
        }
        if self.combiner().as_sum().is_some() {
            let reason = match self.folds() {
                Some(_) => "gradient boosting uses cross-validation folds, not bootstrap samples",
                None => "gradient boosting has no out-of-bag rows, and this model was not fitted with cross-validation",
            };
            return Err(Error::NoOutOfBag(reason.into()));
        }
        if let Some(reason) = self.combiner().why_not_mean() {
            return Err(Error::NoOutOfBag(reason.into()));
        }
        if !self.layout.is_tuned_alike && self.origin.is_some() {
            return Err(Error::NoOutOfBag("the trees were tuned separately".into()));
        }
        self.recorded_bagging()
    }

    fn recorded_bagging(&self) -> Result<&Bagging> {
        let origin =
            self.origin.as_ref().ok_or_else(|| Error::NoOutOfBag("the trees come from different rows".into()))?;
        origin.bagging.as_ref().ok_or_else(|| Error::NoOutOfBag("the model was fitted without a bootstrap".into()))
    }
}
