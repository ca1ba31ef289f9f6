//! The reasons to doubt a score or a prediction, in words.

use silvan::data::{Kind, Output};
use silvan::evaluate::ClassScores;
use silvan::learn::Diagnosis;
use silvan::settings::Value;
use silvan::{Evaluation, Familiarity, Model, Suspicion, Table};
use silvan_io::{quoted, quoted_list};
use silvan_report::spell_threshold;

use super::{counted, measure};
use crate::failure::Result;
use crate::options::Common;

/// A line for each suspect column, with the option that leaves it out, and one for a date that drives the model.
pub fn suspects(model: &Model, diagnosis: &Diagnosis) -> Vec<String> {
    let line = |&(feature, suspicion): &(usize, Suspicion)| {
        let name = &model.schema().features()[feature].name;
        let (column, ignore) = (quoted(name), format!("--ignore {}", shlex::try_quote(name).unwrap_or(name.into())));
        let advice = format!("if it is not known before the target is, train with {ignore}");
        match suspicion {
            Suspicion::Id => {
                format!("column {column} looks like a row number or id, yet drives the model; train with {ignore}")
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
            "the date {} drives the model, so its scores hold for the training period only; --time {} scores it on \
            the latest rows",
            quoted(name),
            shlex::try_quote(name).unwrap_or(name.into())
        )
    });
    diagnosis.suspects.iter().map(line).chain(date).collect()
}

/// Why a model with these scores may be of no use. `rows` says where they are from, such as "out of bag".
pub fn weaknesses(model: &Model, evaluation: &Evaluation, rows: &str) -> Vec<String> {
    let loss = (!evaluation.beats_guessing()).then(|| evaluation.loss());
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
            _ if !has_judges || is_balanced => "",
            Some(decision) if decision.threshold.is_some() => "",
            Some(_) => "; --threshold auto finds a threshold that does",
            None => "; --balanced gives rare classes more weight",
        };
        format!("{rows}, the model never predicts {}{advice}", quoted_list(labels))
    });
    guessing.into_iter().chain(classes).collect()
}

/// Why a score on these rows is no score on new ones, unless they are new or are the training table.
pub fn overlap(familiarity: Familiarity) -> Option<String> {
    let Familiarity::Overlapping(share) = familiarity else { return None };
    let share = share * 100.0;
    Some(format!("about {share:.0}% of these rows equal a training row, so the scores may be higher than on new rows"))
}

pub fn out_of_range(model: &Model, table: &Table, common: &Common) -> Result<Vec<String>> {
    let lines = model.out_of_range(table, common.run())?.into_iter().filter_map(|found| {
        let feature = &model.schema().features()[found.feature];
        let Kind::Numeric(unit) = feature.kind else { return None };
        let ([low, high], rows) = (found.range.map(|end| spell_threshold(end, unit)), counted(found.rows, "row"));
        let column = quoted(&feature.name);
        Some(format!(
            "column {column} is outside its training range, {low} to {high}, in {rows}; trees do not extrapolate"
        ))
    });
    Ok(lines.collect())
}

/// A confusion matrix has the model's labels, followed by those that only the table has.
pub fn new_labels((output, evaluation): (&Output, &Evaluation)) -> Option<String> {
    let known = output.classes.as_ref()?.labels().len();
    let new = evaluation.as_classes()?.confusion.labels().get(known..).filter(|new| !new.is_empty())?;
    Some(format!(
        "the model has no class {} of {}, so those rows count as errors",
        quoted_list(new),
        quoted(&output.name)
    ))
}
