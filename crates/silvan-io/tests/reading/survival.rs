use silvan_io::{Error, Examples, ReadOptions, Roles};

use crate::support::{assert_mentions, open};

/// Reads a table whose `times` and `events` are a column's name and its cells, between bars.
fn read(times: &str, events: &str, values: &[&str]) -> Result<Examples, Error> {
    let rows = times.split('|').zip(events.split('|')).enumerate();
    let file: String = rows.map(|(row, (time, event))| format!("x{row};{time};{event}\n")).collect();
    let event_values = values.iter().map(|&value| value.into()).collect();
    let roles = Roles { event: Some("3".into()), event_values, ..Roles::default() };
    open(file, &ReadOptions { header: Some(true), ..ReadOptions::default() })?.read_for_training(&roles)
}

/// Each row's time, with a plus if it is censored.
#[track_caller]
fn outcomes(times: &str, events: &str, values: &[&str]) -> String {
    let dataset = read(times, events, values).unwrap_or_else(|error| panic!("{error}")).dataset;
    let outcomes = dataset.targets()[0].as_survival().unwrap().iter();
    Vec::from_iter(outcomes.map(|of| format!("{}{}", of.time, if of.is_event { "" } else { "+" }))).join(" ")
}

const TIMES: &str = "t|1|2|3";

#[test]
fn events_are_read_as_people_write_them() {
    for events in [
        "e|1|0|1",
        "e|1.0|0.0|1",
        "e|TRUE|false|True",
        "e|Yes|no| y",
        "e|T|F|T",
        "e|Dead|Alive|dead",
        "censored|died|censored|died",
    ] {
        assert_eq!(outcomes(TIMES, events, &[]), "1 2+ 3", "{events}");
    }
    assert_eq!(outcomes(TIMES, "status|2|1|2.0", &["2"]), "1 2+ 3");
    assert_eq!(outcomes(TIMES, "censored|0|1|0", &["0"]), "1 2+ 3");
    assert_eq!(outcomes(TIMES, "e|relapse|none|Death", &["death, relapse"]), "1 2+ 3");
    assert_eq!(outcomes(TIMES, "e|left, angry|left|left", &["left, angry"]), "1 2+ 3+");
}

#[test]
fn a_coding_that_could_mean_either_is_refused() {
    for (events, values, parts) in [
        ("status|2|1|2", &[][..], &["\"1\", \"2\"", "--event-value", "it is 2"][..]),
        ("status|0|1|2", &[], &["--event-value", "several"]),
        ("e|dead|alive|transplant", &[], &["\"transplant\"", "--event-value"]),
        ("is_censored|0|1|0", &[], &["by its name"]),
        ("alive|yes|no|no", &[], &["by its name"]),
        ("e|0|0|0", &[], &["no row has an event"]),
        ("e|1||1", &[], &["line 3", "without the event a value"]),
        ("e|||", &[], &["has no values"]),
        ("e|a|b|a", &["c"], &["no value \"c\"", "\"a\", \"b\""]),
    ] {
        assert_mentions(&read(TIMES, events, values).unwrap_err().to_string(), parts);
    }
}

#[test]
fn rows_without_a_time_or_an_event_are_skipped() {
    assert_eq!(outcomes("t|1||3|4", "e|1|1|NA|0", &[]), "1 4+");
    assert_eq!(read("t|1||3|4", "e|1|1|NA|0", &[]).unwrap().skipped, 2);
}

#[test]
fn times_are_numbers_or_durations() {
    assert_eq!(outcomes("t|0|2,5|30", "e|1|0|1", &[]), "0 2.5+ 30");
    assert_eq!(outcomes("t|3 months|12 months", "e|1|0", &[]), "3 12+");
    assert_eq!(outcomes("t|00:01:00|1 days 00:00:00", "e|1|0", &[]), "60 86400+");
    for (times, parts) in [
        ("t|1|-2|3", &["line 3", "-2", "not negative"][..]),
        ("t|2024-01-01|2024-02-01|2024-03-01", &["holds dates", "subtract"]),
        ("t|north|south|east", &["\"north\"", "--target"]),
    ] {
        assert_mentions(&read(times, "e|1|0|1", &[]).unwrap_err().to_string(), parts);
    }
}
