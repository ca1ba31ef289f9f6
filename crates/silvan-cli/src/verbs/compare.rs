//! `silvan compare`: scores the forest, boosting, the linear baselines and the rest of the family on the same rows.

use clap::Args;
use serde_json::{Value, json};
use silvan::data::Output;
use silvan::evaluate::HoldOut;
use silvan::learn::Trial;
use silvan::model::{self, Decision, Division, Score};
use silvan::{Base, Baseline, Dataset, Method, Model, Settings};

use crate::console;
use crate::failure::{Failure, Result};
use crate::options::{ColumnRoles, Common, Data, Learner, Learning, TestSize, Trees, given};
use crate::report::{counted, grid, measure, scores, target, warnings};

/// Each round of boosting grows a tree for every class. Beyond this many, it runs only where it is asked for.
const MOST_BOOSTED_CLASSES: usize = 30;

#[derive(Args)]
pub struct Compare {
    /// Add the rest of the tree family, each with its own defaults but for --trees and --seed
    #[arg(long)]
    all: bool,
    /// Cross-validate in this many folds, instead of holding rows out once; with --time, a rolling backtest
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
    /// Whether it is neither the forest nor named by `--algorithm`, so that the others go on if it cannot be fitted.
    is_extra: bool,
    refusal: Option<String>,
}

/// A score's name in text and in JSON, and its value in a trial.
type Metric = (&'static str, &'static str, Box<dyn Fn(&Trial) -> Option<f64>>);

impl Compare {
    pub fn run(&self, common: &Common) -> Result {
        let settings = self.learning.settings_with(self.trees_for(self.learning.family.algorithm))?;
        let examples = self.roles.read(&self.data)?;
        let (dataset, output) = (&examples.dataset, examples.dataset.targets()[0].output());
        let mut entries = self.entries(settings, dataset.is_classification());
        if dataset.table().is_sparse() {
            entries.retain(|entry| !matches!(entry.method, Method::Linear(_)));
            console::notes(&["the linear baselines are left out, since they take no sparse table".into()]);
        }
        if !self.all && output.width() > MOST_BOOSTED_CLASSES {
            let reason = format!(
                "it grows a tree for each of the {} classes in every round; --algorithm boosting adds it",
                output.width()
            );
            let unasked = entries.iter_mut().find(|entry| entry.is_extra && entry.name == Learner::BOOSTING.name());
            unasked.into_iter().for_each(|entry| entry.refusal = Some(reason.clone()));
        }
        let (chosen, mut checked) = (self.learning.family.algorithm.name(), None);
        let mut try_all = |split: &HoldOut| {
            // The baselines go first, since only they may refuse a table as too large.
            for entry in entries.iter_mut().rev().filter(|entry| entry.refusal.is_none()) {
                let model = entry.try_on(dataset, split, common)?;
                if let Some(model) = model.filter(|_| entry.name == chosen && checked.is_none()) {
                    let diagnosis = model.diagnose(&dataset.select(&split.train)?, common.run())?;
                    checked = Some((
                        warnings::suspects(&model, &diagnosis, silvan_report::Interface::Command),
                        model.decision(),
                    ));
                }
            }
            Result::Ok(())
        };
        let mut divisions = Vec::new();
        let (division, mut result) = match self.folds {
            Some(folds) => {
                for fold in dataset.folds(folds, self.learning.seed.unwrap_or_default())? {
                    try_all(&fold)?;
                    divisions.push(fold.division(dataset));
                }
                let sizes =
                    divisions.iter().map(|of| json!({ "train_rows": of.train_rows, "test_rows": of.test_rows }));
                let kind = dataset
                    .times()
                    .map_or("", |_| " of a rolling backtest, each of which learns from all earlier rows");
                (
                    format!("{} in {folds} folds{kind}", counted(dataset.rows(), "row")),
                    json!({ "folds": folds, "fold_rows": sizes.collect::<Value>() }),
                )
            }
            None => {
                let split = self.test_size.split(dataset, &self.learning)?;
                try_all(&split)?;
                (
                    TestSize::describe(dataset, &split),
                    json!({ "train_rows": split.train.len(), "test_rows": split.test.len() }),
                )
            }
        };
        let mut notes: Vec<String> = entries.iter().filter_map(Entry::note).collect();
        notes.extend(self.learning.shifts_decisions().then(|| {
            format!("--threshold and --balanced apply to {chosen} alone; average precision compares the methods fairly")
        }));
        entries.retain(|entry| entry.refusal.is_none());
        notes.extend(entries.iter().filter_map(Entry::note_on_loss));
        console::notes(&notes);
        let (mut suspects, decision) = checked.unwrap_or_default();
        suspects.extend(self.roles.doubt_of_task(dataset));
        console::warnings(&suspects);

        let mut metrics = metrics(output, decision);
        if common.json {
            let (guessing, methods): (Vec<_>, Vec<_>) =
                entries.iter().partition(|entry| entry.method == Method::Guessing);
            let each =
                |value: &dyn Fn(&Entry) -> Value| methods.iter().map(|entry| (&entry.name, value(entry))).collect();
            let fold_scores = |entry: &Entry| entry.trials.iter().map(|trial| trial.score).collect();
            result["target"] = json!(output.name);
            result["metric"] = json!(target::score_names(output).1);
            metrics.iter().for_each(|(_, key, of)| result[key] = each(&|entry| entry.mean(of).into()));
            result["guessing"] = metrics.iter().map(|(_, key, of)| (*key, guessing[0].mean(of))).collect();
            result["seconds"] = each(&|entry| entry.seconds().into());
            if self.folds.is_some() {
                result["fold_scores"] = each(&fold_scores);
                result["guessing"]["fold_scores"] = fold_scores(guessing[0]);
            }
            result["warnings"] = examples.notes.into_iter().chain(notes).chain(suspects).collect();
            return console::print_json(&result);
        }
        // Accuracy is enough, unless one class dominates. Then it comes last.
        if entries[0].trials[0].is_imbalanced {
            metrics.reverse()
        } else {
            metrics.truncate(1)
        }
        let heading = ["method"].into_iter().chain(metrics.iter().map(|metric| metric.0)).chain(["seconds to fit"]);
        let lines = entries.iter().map(|entry| entry.as_cells(&metrics));
        let mut table = grid([heading.map(String::from).collect()].into_iter().chain(lines));
        if divisions.iter().any(|division| division.is_by_time) {
            table = format!("{table}\n\n{}", by_fold(&entries, &divisions, &metrics[0]));
        }
        console::print(&format!("{}\n{division}\n\n{table}", target::as_text(output)))
    }

    /// `--trees` sizes every ensemble, even where `--algorithm` names a single tree, or `auto`, which sizes itself.
    fn trees_for(&self, name: Learner) -> Option<Trees> {
        self.learning.trees.filter(|_| name.single_tree().is_none() && name != Learner::AUTO)
    }

    /// The learning options shape the algorithm that they name. The forest and boosting are always there, and `auto`
    /// only by name.
    fn entries(&self, settings: Settings, has_classes: bool) -> Vec<Entry> {
        let Learning { ref family, seed, .. } = self.learning;
        let can_learn = |name: Learner| has_classes || name.single_tree().is_none_or(|base| base == Base::Cart);
        let is_extra = |name| name != family.algorithm && name != Learner::FOREST;
        let is_wanted = |&name: &Learner| {
            !is_extra(name) || name == Learner::BOOSTING || (self.all && name != Learner::AUTO && can_learn(name))
        };
        let members = Learner::all().filter(is_wanted).map(|name| {
            let sized = given(name.defaults(), self.trees_for(name).and_then(Trees::count), Settings::trees);
            let settings = if name == family.algorithm { settings.clone() } else { given(sized, seed, Settings::seed) };
            Entry { is_extra: is_extra(name), ..Entry::new(name.name(), Method::Trees(settings.into())) }
        });
        let baselines = match has_classes {
            true => vec![("logistic", Baseline::Logistic), ("linear-svm", Baseline::LinearSvm)],
            false => vec![("ridge", Baseline::Ridge)],
        };
        let baselines = baselines.into_iter().map(|(name, kind)| Entry::new(name, Method::Linear(kind)));
        members.chain(baselines).chain([Entry::new("guessing", Method::Guessing)]).collect()
    }
}

/// A line for each fold of a backtest, since a mean would hide whether the scores fall with time.
fn by_fold(entries: &[Entry], divisions: &[Division], (name, _, of): &Metric) -> String {
    let heading = [format!("{name} by fold"), "earlier rows".into(), "scored rows".into()];
    let heading = heading.into_iter().chain(entries.iter().map(|entry| entry.name.clone())).collect();
    let lines = divisions.iter().enumerate().map(|(fold, division)| {
        let sizes = [fold + 1, division.train_rows, division.test_rows].map(|count| count.to_string());
        sizes.into_iter().chain(entries.iter().map(|entry| scores::share(of(&entry.trials[fold])))).collect()
    });
    grid([heading].into_iter().chain(lines))
}

fn metrics(output: &Output, decision: Option<Decision>) -> Vec<Metric> {
    let mut metrics: Vec<Metric> = vec![(target::score_names(output).0, "scores", Box::new(|trial| Some(trial.score)))];
    if output.classes.is_some() {
        metrics.push(("balanced accuracy", "balanced_accuracy", Box::new(|trial| trial.balanced_accuracy)));
    }
    if let Some(Decision { positive, .. }) = decision {
        let precision = move |trial: &Trial| Some(trial.average_precisions?[positive]);
        metrics.push(("average precision", "average_precision", Box::new(precision)));
    }
    metrics
}

impl Entry {
    fn new(name: &str, method: Method) -> Self {
        Self { name: name.into(), method, trials: Vec::new(), is_extra: false, refusal: None }
    }

    fn try_on(&mut self, dataset: &Dataset, split: &HoldOut, common: &Common) -> Result<Option<Model>> {
        match common.watched(&format!("steps at most for {}", self.name), |run| self.method.trial(dataset, split, run))
        {
            Ok(trial) => {
                self.trials.push(Trial { model: None, ..trial });
                return Ok(trial.model);
            }
            Err(silvan::Error::Data(reason)) if self.is_extra => self.refusal = Some(reason),
            Err(error @ silvan::Error::TooLarge { .. }) => {
                return Err(Failure::Failed(format!("{error}; --ignore leaves columns out")));
            }
            Err(error) => return Err(error.into()),
        }
        Ok(None)
    }

    /// Over the trials that have such a value.
    fn mean(&self, of: impl Fn(&Trial) -> Option<f64>) -> f64 {
        self.trials.iter().filter_map(&of).sum::<f64>() / self.trials.iter().filter_map(&of).count() as f64
    }

    fn seconds(&self) -> f64 {
        self.mean(|trial| Some(trial.fit_time.as_secs_f64()))
    }

    fn note(&self) -> Option<String> {
        if let Some(reason) = &self.refusal {
            return Some(format!("{} is left out: {reason}", self.name));
        }
        let is_solved = self.trials.iter().all(|trial| trial.is_solved);
        (!is_solved).then(|| format!("{} stopped short of its solution, so its score may be a little off", self.name))
    }

    /// R² rewards the mean, so it cannot judge a method that was fitted for something else.
    fn note_on_loss(&self) -> Option<String> {
        let loss = self.trials[0]
            .loss
            .filter(|loss| !matches!(loss.metric, model::Metric::LogLoss | model::Metric::Rmse))?
            .metric;
        let mean =
            |of: fn(Score) -> f64| measure(self.mean(|trial| trial.loss.filter(|own| own.metric == loss).map(of)));
        Some(format!(
            "{} lowers the {}, which R² does not reward: its own is {}, and guessing's is {}",
            self.name,
            loss.name(),
            mean(|loss| loss.model),
            mean(|loss| loss.guessing)
        ))
    }

    fn as_cells(&self, metrics: &[Metric]) -> Vec<String> {
        let cells = metrics.iter().map(|(_, _, of)| match (self.mean(of), self.trials.len()) {
            (score, _) if score.is_nan() => "none".into(),
            (score, 1) => scores::share(score),
            (score, _) => format!("{score:.4} ± {:.4}", self.mean(|trial| Some((of(trial)? - score).powi(2))).sqrt()),
        });
        [self.name.clone()].into_iter().chain(cells).chain([format!("{:.3}", self.seconds())]).collect()
    }
}
