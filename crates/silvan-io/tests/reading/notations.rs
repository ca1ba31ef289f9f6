//! What a model remembers of how its table was read, and when a new file overrules that.

use jiff::civil::date;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use silvan::data::{Notation, Notations};
use silvan::{Model, Run, Settings};
use silvan_io::{DateOrder, Mark, ReadOptions, Roles};

use crate::support::{assert_mentions, open, shown};

/// A file with these cells in its column `v`, and a target that tells every row from the others.
fn file(delimiter: char, cells: &[impl AsRef<str>]) -> String {
    let row = |(row, cell): (usize, &str)| format!("\"{cell}\"{delimiter}{}\n", 100 * row);
    format!("v{delimiter}y\n{}", cells.iter().map(AsRef::as_ref).enumerate().map(row).collect::<String>())
}

/// The model of a file, after it was saved and opened.
fn trained_with(file: &str, options: &ReadOptions, seed: u64) -> Model {
    let dataset = open(file, options).unwrap().read_for_training(&Roles::default()).unwrap().dataset;
    let model = Settings::default().trees(20).seed(seed).fit(&dataset, Run::new()).unwrap();
    Model::from_bytes(&model.to_bytes(Run::new()).unwrap(), Run::new()).unwrap()
}

fn trained(delimiter: char, cells: &[&str]) -> Model {
    trained_with(&file(delimiter, cells), &ReadOptions::default(), 0)
}

/// The first feature as the model reads it, and the notes; or the error.
fn ask(model: &Model, delimiter: char, cells: &[&str]) -> Result<(String, String), String> {
    let options = ReadOptions { expected: Some(model.schema().clone()), ..Default::default() };
    let queries = open(file(delimiter, cells), &options).and_then(|file| file.read_for_prediction(model, &[]));
    let queries = queries.map_err(|error| error.to_string())?;
    Ok((shown(&queries.table.column(0).unwrap()), queries.notes.concat()))
}

#[track_caller]
fn silently(model: &Model, delimiter: char, cells: &[&str]) -> String {
    let (column, notes) = ask(model, delimiter, cells).unwrap();
    assert_eq!(notes, "");
    column
}

#[test]
fn a_table_as_programs_write_it_leaves_nothing_to_remember() {
    for cells in [["1.5", "2"], ["2024-01-31", "2024-02-01"], ["red", "blue"]] {
        assert_eq!(trained(',', &cells).schema().notations(), &Notations::default());
    }
}

#[test]
fn declared_missing_values_are_remembered() {
    let options = ReadOptions { missing: vec!["-999".into(), "void".into()], ..Default::default() };
    let numbers = trained_with(&file(',', &["1", "2", "-999"]), &options, 0);
    assert_mentions(&numbers.left_out_of_exports().concat(), &["-999", "void"]);
    assert_eq!(silently(&numbers, ',', &["-999.0", "3"]), "_ 3");
    assert_eq!(silently(&numbers, ',', &["void", "-999", "3"]), "_ _ 3");
    assert_eq!(silently(&trained_with(&file(',', &["a", "b"]), &options, 0), ',', &["void", "a"]), "_ 'a'");
}

#[test]
fn the_order_in_dates_is_remembered_until_a_file_proves_another() {
    let model = trained(',', &["13/01/1970", "14/02/1970"]);
    assert_eq!(silently(&model, ',', &["02/01/1970"]), "@86400");
    assert_eq!(silently(&model, ',', &["02/01/70"]), "@86400");
    let (column, notes) = ask(&model, ',', &["02/01/1970", "01/13/1970"]).unwrap();
    assert_eq!(column, "@2678400 @1036800");
    assert_mentions(&notes, &["line 3", "month first", "training"]);

    let options = ReadOptions { dates: Some(DateOrder::YearFirst), ..Default::default() };
    let model = trained_with(&file(',', &["19/11/02", "19/12/02"]), &options, 0);
    assert_eq!(silently(&model, ',', &["01/02/03"]), "@981158400");
    assert_eq!(ask(&model, ',', &["13/01/1970"]).unwrap().0, "@1036800");
    assert_eq!(silently(&trained(',', &["Jan 2", "Feb 3"]), ',', &["Jan-02"]), "@946771200");
    assert_eq!(silently(&trained(',', &["59:30", "1:02:03"]), ',', &["10:00"]), "@600");
}

#[test]
fn the_decimal_mark_is_remembered_until_a_file_proves_another() {
    let german = trained(';', &["0,5", "2,5", "900", "2.500"]);
    assert_eq!(silently(&german, ';', &["1.125", "1,125"]), "1125 1.125");
    assert_eq!(silently(&german, ';', &["1.125", "0.5"]), "1.125 0.5");
    // The delimiter speaks for a point, but is no proof.
    for delimiter in [',', '\t'] {
        let (column, notes) = ask(&german, delimiter, &[&["7"; 2000][..], &["1.125"]].concat()).unwrap();
        assert!(column.ends_with(" 1125"));
        assert_mentions(&notes, &["line 2002", "decimal comma", "--decimal"]);
    }
    assert_eq!(ask(&trained(';', &["0,5", "2,5"]), ',', &["1.125"]).unwrap().0, "1.125");
    assert_eq!(silently(&trained(';', &["0.5", "2.5", "900", "2500"]), ';', &["1.125"]), "1.125");
    assert_eq!(silently(&trained(',', &["$1,200", "$3"]), ',', &["$1,125"]), "1125");
}

#[test]
fn another_unit_or_currency_is_refused() {
    let [dollars, kilos] = [["$1.5", "$2.5"], ["1.5kg", "2.5kg"]].map(|cells| trained(',', &cells));
    assert_mentions(&ask(&dollars, ',', &["2", "€3"]).unwrap_err(), &["line 3", "€3", "\"$\""]);
    assert_mentions(&ask(&kilos, ',', &["3 lb"]).unwrap_err(), &["line 2", "3 lb", "\"kg\""]);
    assert_eq!(silently(&dollars, ',', &["USD 3", "4", "$1.2K"]), "3 4 1200");
    assert_eq!(silently(&kilos, ',', &["3 Kg", "4", "5"]), "3 4 5");
}

#[test]
fn a_percent_sign_that_comes_or_goes_is_named() {
    let shares = trained(',', &["5%", "50%"]);
    assert_eq!(silently(&shares, ',', &["0.25"]), "0.25");
    assert_mentions(&ask(&shares, ',', &["0", "25"]).unwrap().1, &["line 3", "2500%"]);
    assert_mentions(&ask(&trained(',', &["5", "50"]), ',', &["25%"]).unwrap().1, &["line 2", "divided by 100"]);
}

#[test]
fn a_target_is_scored_in_the_notation_of_training() {
    let model = trained_with("x;y\n1;0,5 €\n2;1.500 €\n", &ReadOptions::default(), 0);
    let score = |file| open(file, &ReadOptions::default())?.read_for_scoring(&model, None, None);
    assert_eq!(score("x;y\n1;1.250\n").unwrap().dataset.targets()[0].as_values(), Some(&[1250.0][..]));
    assert_mentions(&score("x;y\n1;$2\n").unwrap_err().to_string(), &["\"y\"", "$2", "€"]);
}

#[test]
fn merged_models_remember_what_they_agree_on() {
    let missing = |spelling: &str| ReadOptions { missing: vec![spelling.into()], ..Default::default() };
    let first = trained_with("a;b;y\n0,5;13/01/2020;1\n1,5;14/01/2020;2\n", &missing("-1"), 1);
    let second = trained_with("b;a;y\n01/13/2020;2,5;1\n01/14/2020;3;2\n", &missing("-2"), 2);
    let merged = Model::merge(&[first, second], Run::new()).unwrap();
    let comma = Notation { mark: Some(Mark::Comma), ..Notation::default() };
    assert_eq!(merged.schema().notations(), &Notations::new(vec!["-1".into(), "-2".into()], [comma], []));
}

/// Cells of one column, of which the first shows its notation.
fn column() -> impl Strategy<Value = Vec<String>> {
    let formats =
        select(vec!["%d/%m/%Y", "%m/%d/%y", "%y/%m/%d", "%d%b%Y", "%b-%y", "%b %-d", "%m.%Y", "%a %b %e 09:30:00 %Y"]);
    let dates = (formats, prop::collection::vec(0..20_000, 1..12)).prop_map(|(format, days)| {
        let spell = |days| (date(1999, 1, 31) + jiff::Span::new().days(days)).strftime(format).to_string();
        std::iter::once(0).chain(days).map(spell).collect()
    });
    let styles = (select(vec![[".", ","], [",", "."]]), select(vec!["", " €", "kg", "%", "万", "㎡"]));
    let numbers = (styles, prop::collection::vec((1..999, any::<bool>()), 1..12)).prop_map(|((marks, unit), cells)| {
        let spell = |(whole, is_large): (i32, bool)| format!("{whole}{}125{unit}", marks[usize::from(is_large)]);
        std::iter::once(format!("0{}5{unit}", marks[0])).chain(cells.into_iter().map(spell)).collect()
    });
    prop_oneof![dates, numbers]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_training_row_alone_is_read_as_it_was_among_the_others(cells in column()) {
        let training = file(';', &cells);
        let dataset = open(&training, &ReadOptions::default()).unwrap().read_for_training(&Roles::default()).unwrap().dataset;
        let expected = shown(&dataset.table().column(0).unwrap());
        prop_assert!(!expected.contains('\''), "{expected}");
        let model = trained_with(&training, &ReadOptions::default(), 0);
        let alone: Vec<String> = cells.iter().map(|cell| silently(&model, ';', &[cell])).collect();
        prop_assert_eq!(alone.join(" "), expected);
    }
}
