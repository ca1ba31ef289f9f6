//! What was made of a training table, so that a wrong guess shows.

use silvan::Dataset;
use silvan::data::{Kind, Schema, Unit};
use silvan_io::{quoted, quoted_list};
use silvan_report::survival;

use super::counted;
use crate::options::ColumnRoles;

/// The rows, the features by kind, and the target and task with the options that override a guess.
pub fn as_text(dataset: &Dataset, roles: &ColumnRoles) -> String {
    let schema = Schema::of(dataset.table());
    let (features, output) = (schema.features(), dataset.targets()[0].output());
    let mut lines = vec![format!("{}, {}", counted(dataset.rows(), "row"), counted(features.len(), "feature"))];
    let numeric = [Unit::Number, Unit::Boolean, Unit::Time, Unit::Duration].map(Kind::Numeric);
    for kind in numeric.iter().chain([&Kind::Categorical(Default::default())]).map(Kind::name) {
        let mut names =
            features.iter().filter(|feature| feature.kind.name() == kind).map(|feature| &feature.name).peekable();
        if names.peek().is_some() {
            lines.push(format!("  {kind:<12}{}", quoted_list(names)));
        }
    }
    let missing = dataset.table().missing_count();
    if missing > 0 {
        lines.push(format!("  {:<12}{}", "missing", counted(missing, "cell")));
    }
    let hint = if roles.target.is_none() { " (the last column; --target names another)" } else { "" };
    lines.push(format!("target: {}{hint}", quoted(&output.name)));
    lines.push(format!("task: {}", task(dataset, roles)));
    lines
        .extend(roles.group.iter().map(|name| format!("groups: by {}; each group's rows stay together", quoted(name))));
    lines.join("\n")
}

fn task(dataset: &Dataset, roles: &ColumnRoles) -> String {
    let target = &dataset.targets()[0];
    if let Some((label, outcomes)) = target.event_label().zip(target.as_survival()) {
        let events = counted(outcomes.iter().filter(|outcome| outcome.is_event).count(), "event");
        return format!("survival until {}, with {events}", survival::event(label));
    }
    let task = match &target.output().classes {
        Some(classes) => format!("classify into {}", quoted_list(classes.labels())),
        None => "regress".into(),
    };
    let hint = match roles.task {
        Some(_) => "",
        None if roles.doubt_of_task(dataset).is_some() => " (guessed; for counts or amounts, give --task regress)",
        None => " (guessed; --task overrides)",
    };
    format!("{task}{hint}")
}
