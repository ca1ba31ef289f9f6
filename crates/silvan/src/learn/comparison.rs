//! Scores the forest, boosting, the linear baselines and the rest of the family on the same rows.

use super::{Baseline, Diagnosis, Learner, Method, Settings, Trial};
use crate::data::Dataset;
use crate::evaluate::HoldOut;
use crate::model::{Division, Metric, Model};
use crate::settings::Base;
use crate::{Algorithm, Error, Result, Run};

/// Each round of boosting grows a tree for every class. Beyond this many, it runs only where it is asked for.
const MOST_BOOSTED_CLASSES: usize = 30;

/// Which methods to compare. The forest, boosting, the linear baselines and guessing are always among them. For
/// survival, extra trees stand in for boosting, and there is no linear baseline.
#[derive(Clone, Debug)]
pub struct Lineup {
    /// The learner that is asked for by name. `auto` takes part only in this way.
    pub chosen: Learner,
    /// Its settings.
    pub settings: Settings,
    /// Whether the rest of the family takes part.
    pub all: bool,
    /// The size of the other ensembles, if not their own default.
    pub trees: Option<usize>,
    /// The seed of the other learners.
    pub seed: u64,
}

/// How each method did on the same divisions of the rows.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The trees, then the linear baselines, and last guessing.
    pub entries: Vec<Entry>,
    /// The methods that gave no score, by name.
    pub omissions: Vec<(&'static str, Omission)>,
    /// The division behind each of an entry's trials.
    pub divisions: Vec<Division>,
    /// The chosen learner's model of the first division.
    pub model: Model,
    /// What the check for leaks and ids found in that model.
    pub diagnosis: Diagnosis,
}

/// A method, and how it did on each division of the rows.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Such as `forest`, `ridge` or `guessing`.
    pub name: &'static str,
    /// What was fitted.
    pub method: Method,
    /// One for each division, without its model.
    pub trials: Vec<Trial>,
    /// Whether it is neither the forest nor the chosen learner, so that the others go on if it cannot be fitted.
    is_extra: bool,
    omission: Option<Omission>,
}

/// Why a method gave no score.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Omission {
    /// A linear model takes no sparse table.
    SparseTable,
    /// Boosting would be slow with this many classes.
    ManyClasses(usize),
    /// The method cannot learn from the table, for this reason.
    Refused(String),
}

/// A score by which methods are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yardstick {
    /// The share of rows whose class is right.
    Accuracy,
    /// The share of the variance that is explained.
    R2,
    /// Harrell's C.
    Concordance,
    /// The mean of the classes' recalls.
    BalancedAccuracy,
    /// The average precision of the class at this index.
    AveragePrecision(usize),
}

impl Lineup {
    /// The usual methods, and `chosen` with its defaults.
    pub fn new(chosen: Learner, trees: Option<usize>, seed: u64) -> Self {
        Self { chosen, settings: sized_defaults(chosen, trees, seed), all: false, trees, seed }
    }

    /// Fits and scores each method on each of the `splits`. `starting` is told a method's name before each of its fits.
    ///
    /// ```
    /// # use silvan::learn::{Learner, Lineup};
    /// # use silvan::{Run, Synthetic};
    /// let data = Synthetic::classification().rows(200).dataset()?;
    /// let lineup = Lineup::new(Learner::FOREST, Some(10), 0);
    /// let comparison = lineup.compare(&data, [data.hold_out(0.25, 0)?], Run::new(), |_| {})?;
    /// let names: Vec<_> = comparison.entries.iter().map(|entry| entry.name).collect();
    /// assert_eq!(names, ["forest", "boosting", "logistic", "linear-svm", "guessing"]);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn compare(
        &self,
        data: &Dataset,
        splits: impl IntoIterator<Item = HoldOut>,
        run: Run,
        mut starting: impl FnMut(&str),
    ) -> Result<Comparison> {
        let mut entries = self.entries(data)?;
        let mut divisions = Vec::new();
        let mut checked = None;
        for split in splits {
            // The baselines go first, since only they may refuse a table as too large.
            for entry in entries.iter_mut().rev().filter(|entry| entry.omission.is_none()) {
                starting(entry.name);
                let model = entry.try_on(data, &split, run)?;
                if let Some(model) = model.filter(|_| entry.name == self.chosen.name() && checked.is_none()) {
                    checked = Some((model.diagnose(&data.select(&split.train)?, run)?, model));
                }
            }
            divisions.push(split.division(data));
        }
        let (diagnosis, model) = checked.ok_or_else(|| Error::Data("a comparison needs rows to score on".into()))?;
        let omissions = entries.iter().filter_map(|entry| Some((entry.name, entry.omission.clone()?))).collect();
        entries.retain(|entry| entry.omission.is_none());
        Ok(Comparison { entries, omissions, divisions, model, diagnosis })
    }

    fn entries(&self, data: &Dataset) -> Result<Vec<Entry>> {
        let classes = data.target()?.output().classes.as_ref().map(|classes| classes.labels().len());
        let can_learn = |name: Learner| match classes {
            Some(_) => true,
            None if data.is_survival() => name.defaults().for_target(data).is_ok(),
            None => name.single_tree().is_none_or(|base| base == Base::Cart),
        };
        let rival = if data.is_survival() { Learner::Ensemble(Algorithm::ExtraTrees) } else { Learner::BOOSTING };
        let is_extra = |name| name != self.chosen && name != Learner::FOREST;
        let is_wanted = |&name: &Learner| {
            !is_extra(name) || name == rival || (self.all && name != Learner::AUTO && can_learn(name))
        };
        let members = Learner::all().filter(is_wanted).map(|name| {
            let settings =
                if name == self.chosen { self.settings.clone() } else { sized_defaults(name, self.trees, self.seed) };
            let is_unasked_booster = name == Learner::BOOSTING && is_extra(name) && !self.all;
            let too_many = classes.filter(|&count| is_unasked_booster && count > MOST_BOOSTED_CLASSES);
            let entry = Entry::new(name.name(), Method::Trees(settings.into()));
            Entry { is_extra: is_extra(name), omission: too_many.map(Omission::ManyClasses), ..entry }
        });
        let baselines = match classes {
            Some(_) => vec![("logistic", Baseline::Logistic), ("linear-svm", Baseline::LinearSvm)],
            None if data.is_survival() => Vec::new(),
            None => vec![("ridge", Baseline::Ridge)],
        };
        let baselines = baselines.into_iter().map(|(name, kind)| Entry {
            omission: data.table().is_sparse().then_some(Omission::SparseTable),
            ..Entry::new(name, Method::Linear(kind))
        });
        Ok(members.chain(baselines).chain([Entry::new("guessing", Method::Guessing)]).collect())
    }
}

fn sized_defaults(learner: Learner, trees: Option<usize>, seed: u64) -> Settings {
    let trees = trees.filter(|_| learner.takes_tree_count());
    trees.into_iter().fold(learner.defaults().seed(seed), Settings::trees)
}

impl Comparison {
    /// The scores that suit the target, the usual one first.
    pub fn yardsticks(&self) -> Vec<Yardstick> {
        if self.model.classes().is_none() {
            return vec![if self.model.survival().is_some() { Yardstick::Concordance } else { Yardstick::R2 }];
        }
        let precision = self.model.decision().map(|decision| Yardstick::AveragePrecision(decision.positive));
        [Yardstick::Accuracy, Yardstick::BalancedAccuracy].into_iter().chain(precision).collect()
    }

    /// Whether one class has so many of the rows that accuracy says little.
    pub fn is_imbalanced(&self) -> bool {
        self.entries[0].trials[0].is_imbalanced
    }
}

impl Entry {
    fn new(name: &'static str, method: Method) -> Self {
        Self { name, method, trials: Vec::new(), is_extra: false, omission: None }
    }

    fn try_on(&mut self, data: &Dataset, split: &HoldOut, run: Run) -> Result<Option<Model>> {
        match self.method.trial(data, split, run) {
            Ok(trial) => {
                self.trials.push(Trial { model: None, ..trial });
                Ok(trial.model)
            }
            Err(Error::Data(reason)) if self.is_extra => {
                self.omission = Some(Omission::Refused(reason));
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// The mean of a value over the trials that have it, or NaN if none does.
    pub fn mean(&self, of: impl Fn(&Trial) -> Option<f64>) -> f64 {
        self.trials.iter().filter_map(&of).sum::<f64>() / self.trials.iter().filter_map(&of).count() as f64
    }

    /// The mean score.
    pub fn score(&self, yardstick: Yardstick) -> f64 {
        self.mean(|trial| yardstick.of(trial))
    }

    /// The standard deviation of the scores.
    pub fn deviation(&self, yardstick: Yardstick) -> f64 {
        let mean = self.score(yardstick);
        self.mean(|trial| Some((yardstick.of(trial)? - mean).powi(2))).sqrt()
    }

    /// The mean time of a fit.
    pub fn seconds(&self) -> f64 {
        self.mean(|trial| Some(trial.fit_time.as_secs_f64()))
    }
}

impl Yardstick {
    /// The name in text.
    pub fn name(self) -> &'static str {
        match self {
            Self::Accuracy => "accuracy",
            Self::R2 => "R²",
            Self::Concordance => Metric::Concordance.name(),
            Self::BalancedAccuracy => "balanced accuracy",
            Self::AveragePrecision(_) => "average precision",
        }
    }

    /// The name for programs.
    pub fn key(self) -> &'static str {
        match self {
            Self::Accuracy => "accuracy",
            Self::R2 => "r2",
            Self::Concordance => Metric::Concordance.key(),
            Self::BalancedAccuracy => "balanced_accuracy",
            Self::AveragePrecision(_) => "average_precision",
        }
    }

    /// A trial's score, if it has this one.
    pub fn of(self, trial: &Trial) -> Option<f64> {
        match self {
            Self::Accuracy | Self::R2 | Self::Concordance => Some(trial.score),
            Self::BalancedAccuracy => trial.balanced_accuracy,
            Self::AveragePrecision(class) => Some(trial.average_precisions?[class]),
        }
    }
}
