//! `silvan compare`: scores the forest, the linear baselines and the rest of the family on the same rows.

use clap::{Args, ValueEnum};
use serde_json::{Value, json};
use silvan::{Baseline, Dataset, HoldOut, Method, Settings, Trial};

use crate::console;
use crate::failure::{Failure, Result};
use crate::options::{AlgorithmName, ColumnRoles, Common, Data, Learning, TestSize, given, name_of};
use crate::report::{counted, grid, target};

#[derive(Args)]
pub struct Compare {
    /// Add the rest of the tree family, each with its own defaults but for --trees and --seed
    #[arg(long)]
    all: bool,
    /// Cross-validate in this many folds, instead of holding rows out once
    #[arg(long, value_name = "N", conflicts_with = "test_size")]
    folds: Option<usize>,
    #[command(flatten)]
    test_size: TestSize,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    roles: ColumnRoles,
    #[command(flatten)]
    learning: Learning,
}

/// A method, and how it did on each division of the rows so far.
struct Entry {
    name: String,
    method: Method,
    trials: Vec<Trial>,
    /// Whether only `--all` asks for it, so that the others go on if it cannot be fitted.
    is_extra: bool,
    refusal: Option<String>,
}

impl Compare {
    pub fn run(&self, common: &Common) -> Result {
        let settings = self.learning.settings_with(self.trees_for(self.learning.family.algorithm))?;
        let examples = self.roles.read(&self.data)?;
        let (dataset, output) = (&examples.dataset, examples.dataset.targets()[0].output());
        let mut entries = self.entries(settings, dataset.is_classification());
        let mut try_all = |split: &HoldOut| {
            // The baselines go first, since only they may refuse a table as too large.
            entries.iter_mut().rev().try_for_each(|entry| entry.try_on(dataset, split, common))
        };
        let (division, mut result) = match self.folds {
            Some(folds) => {
                dataset.folds(folds, self.learning.seed.unwrap_or_default())?.try_for_each(|fold| try_all(&fold))?;
                (format!("{} in {folds} folds", counted(dataset.rows(), "row")), json!({ "folds": folds }))
            }
            None => {
                let split = self.test_size.split(dataset, &self.learning)?;
                try_all(&split)?;
                (TestSize::describe(&split), json!({ "train_rows": split.train.len(), "test_rows": split.test.len() }))
            }
        };
        let notes: Vec<String> = entries.iter().filter_map(Entry::note).collect();
        console::notes(&notes);
        entries.retain(|entry| entry.refusal.is_none());

        let (score_name, score_key) = target::score_names(output);
        if common.json {
            let each = |value: fn(&Entry) -> Value| entries.iter().map(|entry| (&entry.name, value(entry))).collect();
            result["target"] = json!(output.name);
            result["metric"] = json!(score_key);
            result["scores"] = each(|entry| entry.score().into());
            result["seconds"] = each(|entry| entry.seconds().into());
            if self.folds.is_some() {
                result["fold_scores"] = each(|entry| entry.trials.iter().map(|trial| trial.score).collect());
            }
            result["warnings"] = examples.notes.into_iter().chain(notes).collect();
            return console::print_json(&result);
        }
        let heading = ["method", score_name, "seconds to fit"].map(String::from).to_vec();
        let table = grid([heading].into_iter().chain(entries.iter().map(Entry::as_cells)));
        console::print(&format!("{}\n{division}\n\n{table}", target::as_text(output)))
    }

    /// `--trees` sizes every ensemble, even where `--algorithm` names a single tree.
    fn trees_for(&self, name: AlgorithmName) -> Option<usize> {
        self.learning.trees.filter(|_| name.single_tree().is_none())
    }

    /// The learning options shape the algorithm that they name. The forest is always there.
    fn entries(&self, settings: Settings, has_classes: bool) -> Vec<Entry> {
        let Learning { ref family, seed, .. } = self.learning;
        let can_learn = |name| has_classes || !matches!(name, AlgorithmName::Id3 | AlgorithmName::C45);
        let is_extra = |name| name != family.algorithm && name != AlgorithmName::Forest;
        let is_wanted = |&name: &AlgorithmName| !is_extra(name) || (self.all && can_learn(name));
        let members = AlgorithmName::value_variants().iter().copied().filter(is_wanted).map(|name| {
            let sized = given(name.defaults(), self.trees_for(name), Settings::trees);
            let settings = if name == family.algorithm { settings.clone() } else { given(sized, seed, Settings::seed) };
            Entry { is_extra: is_extra(name), ..Entry::new(&name_of(&name), Method::Trees(settings.into())) }
        });
        let baselines = match has_classes {
            true => vec![("logistic", Baseline::Logistic), ("linear-svm", Baseline::LinearSvm)],
            false => vec![("ridge", Baseline::Ridge)],
        };
        members.chain(baselines.into_iter().map(|(name, kind)| Entry::new(name, Method::Linear(kind)))).collect()
    }
}

impl Entry {
    fn new(name: &str, method: Method) -> Self {
        Self { name: name.into(), method, trials: Vec::new(), is_extra: false, refusal: None }
    }

    fn try_on(&mut self, dataset: &Dataset, split: &HoldOut, common: &Common) -> Result {
        match common.watched(&format!("steps at most for {}", self.name), |run| self.method.trial(dataset, split, run))
        {
            Ok(trial) => self.trials.push(trial),
            Err(silvan::Error::Data(reason)) if self.is_extra => self.refusal = Some(reason),
            Err(error @ silvan::Error::TooLarge { .. }) => {
                return Err(Failure::Failed(format!("{error}; --ignore leaves columns out")));
            }
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    fn mean(&self, of: impl Fn(&Trial) -> f64) -> f64 {
        self.trials.iter().map(of).sum::<f64>() / self.trials.len() as f64
    }

    fn score(&self) -> f64 {
        self.mean(|trial| trial.score)
    }

    fn seconds(&self) -> f64 {
        self.mean(|trial| trial.fit_time.as_secs_f64())
    }

    fn note(&self) -> Option<String> {
        if let Some(reason) = &self.refusal {
            return Some(format!("{} is left out: {reason}", self.name));
        }
        let is_solved = self.trials.iter().all(|trial| trial.is_solved);
        (!is_solved).then(|| format!("{} stopped short of its solution, so its score may be a little off", self.name))
    }

    fn as_cells(&self) -> Vec<String> {
        let score = self.score();
        let spread = match self.trials.len() {
            1 => String::new(),
            _ => format!(" ± {:.4}", self.mean(|trial| (trial.score - score).powi(2)).sqrt()),
        };
        vec![self.name.clone(), format!("{score:.4}{spread}"), format!("{:.3}", self.seconds())]
    }
}
