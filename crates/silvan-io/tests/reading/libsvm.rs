//! The format of libsvm, which stays sparse.

use silvan::{Dataset, Model, Run, Settings, Table, Target};
use silvan_io::{Delimiter, Queries, ReadOptions, Roles};

use crate::support::{assert_mentions, open, refusal, shown, table, table_with};

fn training(text: &str, roles: &Roles) -> Dataset<'static> {
    open(text, &ReadOptions::default()).unwrap().read_for_training(roles).unwrap().dataset
}

fn queries(text: &str, model: &Model) -> Queries {
    let options = ReadOptions { expected: Some(model.schema().clone()), ..Default::default() };
    open(text, &options).unwrap().read_for_prediction(model, &[]).unwrap()
}

/// The columns that are not all zero.
fn filled(table: &Table) -> String {
    let columns = (0..table.width()).map(|at| (&table.names().unwrap()[at], shown(&table.column(at).unwrap())));
    let filled = columns.filter(|(_, cells)| cells.contains(|digit| !"0 ".contains(digit)));
    filled.map(|(name, cells)| format!("{name}: {cells}")).collect::<Vec<_>>().join(" | ")
}

#[test]
fn indices_count_from_one_unless_a_zero_occurs() {
    assert_eq!(
        table("# made up\n+1 3:2.5\t1:-1 # a\n\n-1\n"),
        "feature 1: -1 0 | feature 2: 0 0 | feature 3: 2.5 0 | label: 1 -1"
    );
    assert_eq!(
        table("1.5 qid:7 1:1e3\n2 qid:7 0:nan\n"),
        "feature 0: 0 _ | feature 1: 1000 0 | qid: 7 7 | label: 1.5 2"
    );
}

#[test]
fn a_sparse_file_gives_a_sparse_table() {
    let text = "+1 qid:1 2:1 50:-9\nqid:1 7:5\n-1 qid:2 3:2 9:0 40:8\n";
    let data = training(text, &Roles { ignore: vec!["feature 40".into()], ..Roles::default() });
    assert!(data.table().is_sparse() && data.table().width() == 49);
    assert_eq!(filled(data.table()), "feature 2: 1 0 | feature 3: 0 2 | feature 50: -9 0");
    assert_eq!(data.targets()[0].output().classes.as_ref().unwrap().labels(), ["-1", "+1"]);

    let whole = training(text, &Roles { categorical: vec!["2".into()], ..Roles::default() });
    assert_eq!(shown(&whole.table().column(1).unwrap()), "'1' '0'");
    let options = ReadOptions { missing: vec!["-9".into()], ..Default::default() };
    let data = open(text, &options).unwrap().read_for_training(&Roles::default()).unwrap().dataset;
    assert_mentions(&filled(data.table()), &["feature 50: _ 0"]);
}

#[test]
fn a_table_that_would_not_fit_whole_stays_sparse_or_is_refused() {
    let text: String = (0..2000).map(|row| format!("{} {}:0.5\n", row % 2, 1 + 10 * row)).collect();
    assert!(training(&text, &Roles::default()).table().is_sparse());
    assert_mentions(&refusal(text), &["omits nearly all", "--ignore"]);
}

#[test]
fn a_new_file_may_lack_indices_or_have_more() {
    let model = Settings::default().trees(1).fit(&training("0 0:1\n1 30:1\n", &Roles::default()), Run::new()).unwrap();
    for text in ["0 1:5\n", "0 1:5 99:1\n", "1:5 2:0\n"] {
        let table = queries(text, &model).table;
        assert_eq!((filled(&table).as_str(), table.width(), table.is_sparse()), ("feature 1: 5", 31, true));
        assert_eq!(model.predict(&table, Run::new()).unwrap().rows(), 1);
    }
    assert_eq!(filled(&queries("0 9:30\n", &model).table), "feature 9: 30");
}

#[test]
fn another_model_takes_the_indices_in_order() {
    let table = Table::from_rows(vec![0.0; 6], 3).unwrap().named(["a", "b", "c"]).unwrap();
    let data = Dataset::new(table, Target::text(["no", "yes"]).unwrap()).unwrap();
    let model = Settings::default().trees(1).fit(&data, Run::new()).unwrap();
    for (text, cells, note) in [
        ("0 0:5\n", "a: 5", "0 to 2"),
        ("0 3:5\n", "c: 5", "1 to 3"),
        ("0 2:5\n", "b: 5", "if they count from 0"),
        ("0 1:5 4:1\n", "a: 5", "higher ones are ignored"),
    ] {
        let Queries { table, notes, .. } = queries(text, &model);
        assert_eq!(filled(&table), cells);
        assert_mentions(&notes.join("\n"), &[note]);
    }
}

#[test]
fn times_of_day_are_no_pairs() {
    assert!(table("1 09:30\n2 10:45\n").starts_with("column 1: 1 2 | column 2: @"));
    let spaces = ReadOptions { delimiter: Some(Delimiter::Spaces), header: Some(false), ..Default::default() };
    assert_eq!(table_with("1 70:1\n2 80:1\n", &spaces), "column 1: 1 2 | column 2: '70:1' '80:1'");
}

#[test]
fn a_broken_row_is_named() {
    for (row, part) in [
        ("1 2:1 2:3", "index 2 twice"),
        ("1 2", "not an index:value pair"),
        ("1 2:", "not an index:value pair"),
        ("1 -2:1", "not an index:value pair"),
        ("1,2 1:1", "one label"),
        ("1 99999999:1", "limit"),
        ("1 2:inf", "\"feature 2\""),
    ] {
        let file = open(format!("0 90:1\n{row}\n"), &ReadOptions::default());
        let refusal = file.and_then(|file| file.read_for_training(&Roles::default())).unwrap_err();
        assert_mentions(&refusal.to_string(), &["line 2", part]);
    }
}
