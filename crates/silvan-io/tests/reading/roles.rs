//! Features, targets and weights, in training and against a model's schema.

use silvan::data::LabelKind;
use silvan::{Run, Settings, Table};
use silvan_io::limits::MAX_CLASSES;
use silvan_io::{Error, Examples, Queries, ReadOptions, Roles, Task};

use crate::support::{assert_mentions, open, shown};

fn train(file: &str, roles: &Roles) -> Result<Examples, Error> {
    open(file, &ReadOptions::default())?.read_for_training(roles)
}

fn features(file: &str, roles: &Roles) -> Vec<String> {
    train(file, roles).unwrap().dataset.table().names().unwrap().to_vec()
}

fn refusal(file: &str, roles: &Roles) -> String {
    train(file, roles).unwrap_err().to_string()
}

fn target(name: &str) -> Roles {
    Roles { target: Some(name.into()), ..Roles::default() }
}

fn ask(training: &str, roles: &Roles, file: &str, keep: &[String]) -> Result<Queries, Error> {
    let dataset = train(training, roles).unwrap().dataset;
    let model = Settings::default().fit(&dataset, Run::new()).unwrap();
    let options = ReadOptions { expected: Some(model.schema().clone()), ..Default::default() };
    open(file, &options)?.read_for_prediction(&model, keep)
}

fn columns(table: &Table) -> String {
    (0..table.width()).map(|position| shown(&table.column(position).unwrap())).collect::<Vec<_>>().join(" | ")
}

#[test]
fn columns_are_named_in_any_case_or_by_number() {
    let file = "Price,b,B,\"c,d\"\n1,2,3,4\n5,6,7,9\n";
    assert_eq!(features(file, &target("PRICE")), ["b", "B", "c,d"]);
    assert_eq!(features(file, &target("B")), ["Price", "b", "c,d"]);
    assert_eq!(features(file, &target("2")), ["Price", "B", "c,d"]);
    assert_eq!(features(file, &Roles { ignore: vec!["c,d".into()], ..Roles::default() }), ["Price", "b"]);
    assert_eq!(features(file, &Roles { ignore: vec!["price,b".into()], ..Roles::default() }), ["B"]);
    assert_mentions(&refusal(file, &target("cost")), &["\"cost\"", "\"Price\""]);
    assert_mentions(&refusal("ab,AB,c\n1,2,3\n", &target("Ab")), &["\"ab\"", "\"AB\"", "letter case"]);
    assert_mentions(&refusal(file, &Roles { ignore: vec!["b".into()], ..target("b") }), &["--target", "--ignore"]);
}

#[test]
fn row_numbers_are_no_feature() {
    let files = [
        ",x,y\n0,1.5,a\n1,2,b\n",
        "\"\",\"x\",\"y\"\n\"1\",1.5,a\n\"2\",2,b\n",
        "x y\n1 1.5 a\n2 2 b\n",
        "Unnamed: 0,x,y\n0,1.5,a\n1,2,b\n",
    ];
    for file in files {
        let examples = train(file, &Roles::default()).unwrap();
        assert_eq!(columns(examples.dataset.table()), "1.5 2", "{file:?}");
        assert_mentions(&examples.notes.concat(), &["not used as a feature"]);
    }
}

#[test]
fn text_and_few_whole_numbers_are_classes() {
    let classes = |labels: &[&str], task| {
        let file = labels.iter().fold("x;y\n".to_owned(), |file, label| format!("{file}0.5;{label}\n"));
        let output = train(&file, &Roles { task, ..Roles::default() }).unwrap().dataset.targets()[0].output().clone();
        output.classes.map(|classes| (classes.kind(), classes.labels().join(" ")))
    };
    assert_eq!(classes(&["+1", "-1", "1", "-"], None), Some((LabelKind::Integer, "-1 +1".into())));
    assert_eq!(classes(&["−1", "1", "-1"], None), Some((LabelKind::Integer, "-1 1".into())));
    assert_eq!(classes(&["1.0", "0.0"], None), Some((LabelKind::Integer, "0.0 1.0".into())));
    assert_eq!(classes(&["TRUE", "False", "true"], None), Some((LabelKind::Boolean, "False TRUE".into())));
    assert_eq!(classes(&["+", "-"], None), Some((LabelKind::Text, "+ -".into())));
    assert_eq!(classes(&["02", "10"], None), Some((LabelKind::Text, "02 10".into())));
    assert_eq!(classes(&["1.5", "10", "2"], Some(Task::Classify)), Some((LabelKind::Real, "1.5 2 10".into())));
    assert_eq!(classes(&["1.5", "2"], None), None);
    assert_eq!(classes(&["1", "2"], Some(Task::Regress)), None);
    let numbers: Vec<String> = (0..42).map(|row| (row / 2).to_string()).collect();
    let numbers: Vec<&str> = numbers.iter().map(String::as_str).collect();
    assert!(classes(&numbers[..40], None).is_some() && classes(&numbers, None).is_none());
}

#[test]
fn rows_without_a_target_are_skipped_and_counted() {
    let examples =
        train("x,w,y\n1,2,a\n2,,\n3,1,NA\n4,0.5,b\n", &Roles { weight: Some("w".into()), ..Roles::default() }).unwrap();
    assert_eq!((columns(examples.dataset.table()).as_str(), examples.skipped), ("1 4", 2));
    assert_eq!((examples.dataset.weights(), examples.lines.of(1)), (Some(&[2.0, 0.5][..]), Some(5)));
}

#[test]
fn targets_that_teach_nothing_are_refused() {
    let roles = Roles::default();
    assert_mentions(&refusal("x,y\n1,a\n2,\n5,a\n", &roles), &["\"y\"", "only the class \"a\""]);
    assert_mentions(&refusal("x,y\n1,\n2,\n", &roles), &["\"y\"", "no values"]);
    assert_mentions(&refusal("y\n1\n2\n", &roles), &["no column to learn from"]);
    let names =
        |rows, each| (0..rows).fold("x,y\n".to_owned(), |file, row: usize| format!("{file}1,name{}\n", row / each));
    assert_mentions(&refusal(&names(100, 1), &roles), &["100 different values", "--target"]);
    assert_mentions(&refusal(&names(5 * MAX_CLASSES, 1), &roles), &["50000 different values"]);
    assert_mentions(&refusal(&names(2 * MAX_CLASSES + 1, 2), &roles), &["classes", "limit"]);
}

#[test]
fn a_bad_weight_is_named() {
    let roles = Roles { weight: Some("w".into()), ..Roles::default() };
    assert_mentions(&refusal("x,w,y\n1,2,a\n2,-1,b\n", &roles), &["line 3", "\"w\"", "negative"]);
}

#[test]
fn the_schema_decides_kinds_and_order() {
    let training = "zip,land,n,ok,y\n01067,NA,1,true,a\n10115,DE,2,false,b\n";
    let queries = ask(training, &Roles::default(), "extra,OK,n,land,zip\n?!,1,007,NA,10115\n", &[]).unwrap();
    assert_eq!(columns(&queries.table), "'10115' | 'NA' | 7 | true");
    let refusal = |file| ask(training, &Roles::default(), file, &[]).unwrap_err().to_string();
    assert_mentions(&refusal("zip,land,ok\n1,DE,true\n"), &["lacks", "\"n\""]);
    assert_mentions(&refusal("zip,land,n,ok\n1,DE,many,true\n"), &["line 2", "\"n\"", "many"]);
}

#[test]
fn declared_categories_match_by_value() {
    let roles = Roles { categorical: vec!["c".into()], ..Roles::default() };
    assert_eq!(columns(&ask("c,y\n1.0,a\n2.0,b\n", &roles, "c\n2\n1.00\n", &[]).unwrap().table), "'2' '1'");
}

#[test]
fn without_a_header_columns_match_by_position() {
    let asked = |training, roles: &Roles, file| ask(training, roles, file, &[]).map(|queries| columns(&queries.table));
    for training in ["1,2,a\n3,4,b\n", "p,q,y\n1,2,a\n3,4,b\n"] {
        for file in ["5,6\n", "5,6,b\n", "p,q\n5,6\n"] {
            assert_eq!(asked(training, &Roles::default(), file).unwrap(), "5 | 6", "{training:?} {file:?}");
        }
        assert_mentions(
            &asked(training, &Roles::default(), "9,5,6,7\n").unwrap_err().to_string(),
            &["4 columns", "2 features"],
        );
    }
    assert_eq!(asked("0,1,2\n1,3,4\n", &target("1"), "1,5,6\n").unwrap(), "5 | 6");
    assert!(asked("y,p,q\n0,1,2\n1,3,4\n", &target("y"), "1,5,6\n").is_err());
    assert_eq!(
        asked("p,q,y\nred,big,a\nblue,small,b\n", &Roles::default(), "red,small\nblue,big\n").unwrap(),
        "'red' 'blue' | 'small' 'big'"
    );
}

#[test]
fn kept_columns_are_the_very_cells() {
    let file = "id,x\n12345678901234567890,1.50\n007,NA\n";
    let queries = ask("x,y\n1,a\n2,b\n", &Roles::default(), file, &["ID,x".into()]).unwrap();
    let kept: Vec<_> = queries.kept.iter().map(|kept| [kept.name.as_str(), kept.cell(0), kept.cell(1)]).collect();
    assert_eq!(kept, [["id", "12345678901234567890", "007"], ["x", "1.50", "NA"]]);
}

#[track_caller]
fn asked(training: &str, file: &str) -> (String, String) {
    let queries = ask(training, &Roles::default(), file, &[]).unwrap();
    (columns(&queries.table), queries.notes.concat())
}

#[test]
fn a_column_that_the_model_does_not_use_may_hold_anything() {
    let (cells, notes) = asked("x,remark,y\n1,,a\n2,,b\n", "x,remark\n1,call back\n");
    assert_eq!(cells, "1 | _");
    assert_mentions(&notes, &["\"remark\"", "no use"]);
}

#[test]
fn the_size_of_the_training_values_settles_a_lone_separator() {
    let (small, large) = ("x,k,y\n0.5,1,a\n2.5,1,b\n", "x,k,y\n900,1,a\n2500,1,b\n");
    for file in ["x;k\n1.125;1\n", "x;k\n1,125;1\n"] {
        assert_eq!([asked(small, file).0, asked(large, file).0], ["1.125 | 1", "1125 | 1"]);
        assert_mentions(&asked(small, file).1, &["line 2", "--decimal"]);
        let both = ask("x,k,y\n1,1,a\n2,1,b\n2000,1,a\n", &Roles::default(), file, &[]);
        assert_mentions(&both.unwrap_err().to_string(), &["line 2", "--decimal"]);
    }
}

#[test]
fn a_point_that_only_the_delimiter_suggests_yields_to_the_model() {
    let file = "x\tk\n1.125\t1\n";
    let (cells, notes) = asked("x,k,y\n900,1,a\n2500,1,b\n", file);
    assert_eq!(cells, "1125 | 1");
    assert_mentions(&notes, &["line 2", "--decimal"]);
    for training in ["x,k,y\n0.5,1,a\n2.5,1,b\n", "x,k,y\n1,1,a\n2,1,b\n2000,1,a\n"] {
        assert_eq!(asked(training, file), ("1.125 | 1".into(), String::new()));
    }
}

#[test]
fn codes_match_after_a_spreadsheet_has_dropped_their_zeros() {
    let (cells, _) = asked("zip,k,y\n01067,1,a\n10115,1,b\n00000,1,b\n", "zip,k\n1067,1\n10115.0,1\n0,1\n,1\n099,1\n");
    assert_eq!(cells, "'01067' '10115' '00000' _ '099' | 1 1 1 1 1");
}

#[test]
fn a_file_without_a_header_may_end_in_missing_values_or_lack_its_target() {
    let training = "p,q,y\n1,2,a\n3,4,b\n";
    assert_eq!(asked(training, "5,\n6,\n").0, "5 6 | _ _");
    let (cells, notes) = asked(training, "5,6,?\n");
    assert_eq!(cells, "5 | 6");
    assert_mentions(&notes, &["column 3 is taken for the target"]);
    let roles = Roles { ignore: vec!["1".into()], ..Roles::default() };
    assert_eq!(columns(&ask("7,1,2,a\n8,3,4,b\n", &roles, "9,5,6\n", &[]).unwrap().table), "5 | 6");
    let unseen = ask("p,q,y\nred,big,a\nblue,small,b\n", &Roles::default(), "green,tiny\nred,big\n", &[]);
    assert_mentions(&unseen.unwrap_err().to_string(), &["\"green\"", "\"p\"", "--no-header"]);
}

#[test]
fn labels_of_one_value_stay_apart_with_a_note() {
    let roles = Roles { task: Some(Task::Classify), ..Roles::default() };
    let examples = train("x,y\n1,3.1\n2,3.10\n3,3.9\n", &roles).unwrap();
    assert_eq!(examples.dataset.targets()[0].output().classes.as_ref().unwrap().labels(), ["3.1", "3.10", "3.9"]);
    assert_mentions(&examples.notes.concat(), &["\"3.10\" and \"3.1\"", "different"]);
}
