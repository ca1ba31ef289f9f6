//! The reasons to doubt a score or a prediction, in words.

use silvan::data::{Concern, Kind, Output, Unit};
use silvan::evaluate::ClassScores;
use silvan::explain::{OutOfRange, Portion, Shift};
use silvan::learn::Diagnosis;
use silvan::settings::Value;
use silvan::{Evaluation, Familiarity, Model, Result, Run, Suspicion, Table};
use silvan_io::{quoted, quoted_list};

use super::Interface;
use crate::spelling::{counted, measure, readable, spell_threshold};

/// A line for each suspect column, with the way to leave it out, and then one for a date that drives the model.
pub fn suspects(model: &Model, diagnosis: &Diagnosis, interface: Interface) -> Vec<String> {
    let line = |&(feature, suspicion): &(usize, Suspicion)| {
        let name = &model.schema().features()[feature].name;
        let column = quoted(name);
        let remedy = interface.leave_out(name);
        let advice = format!("if it is not known before the target is, {remedy}");
        match suspicion {
            Suspicion::Id => {
                format!("column {column} looks like a row number or id, yet drives the model; {remedy}")
            }
            Suspicion::MissingValues => {
                format!("the missing values in column {column} alone nearly fix the target; {advice}")
            }
            _ => format!("column {column} alone nearly fixes the target; {advice}"),
        }
    };
    let date = diagnosis.driving_date.map(|feature| {
        let name = &model.schema().features()[feature].name;
        format!(
            "the date {} drives the model, so its scores hold for the training period only; {}",
            quoted(name),
            interface.score_latest(name)
        )
    });
    diagnosis.suspects.iter().map(line).chain(date).collect()
}

/// The doubt about a target that was guessed to hold classes, if they look like counts.
pub fn counts_as_classes(output: &Output, interface: Interface) -> Option<String> {
    let labels = output.classes.as_ref().filter(|classes| classes.look_like_counts())?.labels();
    Some(format!(
        "the target {} holds whole numbers from {} to {}, and is treated as {} unordered classes; if they are \
        counts or amounts, give {} ({} keeps the classes)",
        quoted(&output.name),
        labels.first()?,
        labels.last()?,
        labels.len(),
        interface.task("regress"),
        interface.task("classify")
    ))
}

/// Why a model with these scores may be of no use. `rows` says where they are from, such as "out of bag".
pub fn weaknesses(model: &Model, evaluation: &Evaluation, rows: &str, interface: Interface) -> Vec<String> {
    // A survival model is judged by its first score, Harrell's C.
    let judged = if model.survival().is_some() { evaluation.beside_guessing()[0] } else { evaluation.loss() };
    let loss = (!evaluation.beats_guessing()).then_some(judged);
    let guessing = loss.map(|loss| {
        let [own, guessing] = [loss.model, loss.guessing].map(measure);
        format!(
            "the model does not clearly beat guessing: {rows}, its {} is {own}, and guessing's is {guessing}",
            loss.metric.name()
        )
    });
    let unpredicted = evaluation.as_classes().map(ClassScores::never_predicted).filter(|labels| !labels.is_empty());
    let classes = unpredicted.map(|labels| {
        let has_judges = model.has_bags() || model.selection().is_some_and(|tried| !tried.candidates.is_empty());
        let is_balanced = model.settings().get("class_weights").is_some_and(|weights| weights != &Value::None);
        let advice = match model.decision() {
            _ if !has_judges || is_balanced => None,
            Some(decision) if decision.threshold.is_some() => None,
            Some(_) => Some(format!("; {} finds a threshold that does", interface.auto_threshold())),
            None => Some(format!("; {} gives rare classes more weight", interface.balanced())),
        };
        format!("{rows}, the model never predicts {}{}", quoted_list(labels), advice.unwrap_or_default())
    });
    guessing.into_iter().chain(classes).collect()
}

/// Why a score on these rows is no score on new ones, unless they are new or are the training table.
pub fn overlap(familiarity: Familiarity) -> Option<String> {
    let Familiarity::Overlapping(share) = familiarity else { return None };
    let share = share * 100.0;
    Some(format!("about {share:.0}% of these rows equal a training row, so the scores may be higher than on new rows"))
}

/// A line for each way in which an important column has drifted, unless one of the table's
/// [concerns](silvan::data::Schema::concerns) says the same.
pub fn drift(model: &Model, table: &Table, run: Run) -> Result<Vec<String>> {
    let shifts = model.drift(table, run)?;
    let concerns = if shifts.is_empty() { Vec::new() } else { model.schema().concerns(table)? };
    let is_told = |shift: &Shift| {
        concerns.iter().filter(|(feature, _)| *feature == shift.feature).any(|(_, concern)| {
            matches!(
                (concern, &shift.portion),
                (Concern::MostlyMissing { .. }, Portion::Missing)
                    | (Concern::MostlyUnseen { .. }, Portion::Levels { .. })
            )
        })
    };
    Ok(shifts.iter().filter(|shift| !is_told(shift)).map(|shift| super::drift::sentence(model, shift)).collect())
}

/// A line for each important column that has values beyond those of training.
pub fn out_of_range(model: &Model, table: &Table, run: Run) -> Result<Vec<String>> {
    Ok(model.out_of_range(table, run)?.iter().filter_map(|found| beyond_range(model, found)).collect())
}

pub(crate) fn beyond_range(model: &Model, found: &OutOfRange) -> Option<String> {
    let feature = &model.schema().features()[found.feature];
    let Kind::Numeric(unit) = feature.kind else { return None };
    let [low, high] =
        found.range.map(|end| if unit == Unit::Number { spell_threshold(end, unit) } else { readable(end, unit) });
    let column = quoted(&feature.name);
    let rows = counted(found.rows, "row");
    Some(format!("column {column} is outside its training range, {low} to {high}, in {rows}; trees do not extrapolate"))
}

/// Names the true labels that the model does not know.
pub fn new_labels((output, evaluation): (&Output, &Evaluation)) -> Option<String> {
    // A confusion matrix has the model's labels, followed by those that only the table has.
    let known = output.classes.as_ref()?.labels().len();
    let new = evaluation.as_classes()?.confusion.labels().get(known..).filter(|new| !new.is_empty())?;
    Some(format!(
        "the model has no class {} of {}, so those rows count as errors",
        quoted_list(new),
        quoted(&output.name)
    ))
}
