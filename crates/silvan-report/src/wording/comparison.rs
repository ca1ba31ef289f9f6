//! What a reader should know beside the scores of a comparison.

use silvan::learn::{Comparison, Entry, Omission};
use silvan::model::{Metric, Score};

use super::Interface;
use crate::spelling::measure;

/// Which methods are left out, and which scores may mislead.
pub fn notes_on_comparison(comparison: &Comparison, interface: Interface) -> Vec<String> {
    let omissions = comparison.omissions.iter().map(|(name, omission)| match omission {
        Omission::SparseTable => "the linear baselines are left out, since they take no sparse table".into(),
        Omission::ManyClasses(classes) => format!(
            "{name} is left out: it grows a tree for each of the {classes} classes in every round; \
            {} adds it",
            interface.add_boosting()
        ),
        Omission::Refused(reason) => format!("{name} is left out: {reason}"),
    });
    let mut notes: Vec<String> = omissions.collect();
    notes.dedup();
    notes.extend(comparison.entries.iter().filter_map(note_on_solution));
    notes.extend(comparison.entries.iter().filter_map(note_on_loss));
    notes
}

fn note_on_solution(entry: &Entry) -> Option<String> {
    let is_solved = entry.trials.iter().all(|trial| trial.is_solved);
    (!is_solved).then(|| format!("{} stopped short of its solution, so its score may be a little off", entry.name))
}

/// R² rewards the mean, so it cannot judge a method that was fitted for something else.
fn note_on_loss(entry: &Entry) -> Option<String> {
    let is_usual =
        |metric| matches!(metric, Metric::LogLoss | Metric::Rmse | Metric::Concordance | Metric::IntegratedBrier);
    let loss = entry.trials[0].loss.filter(|loss| !is_usual(loss.metric))?.metric;
    let mean = |of: fn(Score) -> f64| measure(entry.mean(|trial| trial.loss.filter(|own| own.metric == loss).map(of)));
    Some(format!(
        "{} lowers the {}, which R² does not reward: its own is {}, and guessing's is {}",
        entry.name,
        loss.name(),
        mean(|loss| loss.model),
        mean(|loss| loss.guessing)
    ))
}
