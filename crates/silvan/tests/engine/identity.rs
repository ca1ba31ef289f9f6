//! A value means one thing, whatever type carries it, and doubtful columns are named.

use silvan::data::{Concern, Unit};
use silvan::{Algorithm, Column, Dataset, Error, Model, Run, Settings, Table, Target};

fn text(cells: &[&str]) -> Column<'static> {
    Column::text(cells.iter().copied().map(Some))
}

fn of(unit: Unit, values: &[f64]) -> Column<'static> {
    Column::Numeric { values: values.to_vec().into(), unit }
}

fn table(column: Column<'static>) -> Table<'static> {
    Table::from_columns(vec![column]).unwrap()
}

/// A saved and loaded tree that answers with the number of the training row.
fn tree(column: Column<'static>) -> Model {
    let target = Target::values((0..column.len()).map(|row| row as f64).collect::<Vec<_>>()).unwrap();
    let model = Settings::new(Algorithm::Tree).fit(&Dataset::new(table(column), target).unwrap(), Run::new()).unwrap();
    Model::from_bytes(&model.to_bytes(Run::new()).unwrap(), Run::new()).unwrap()
}

#[test]
fn each_type_is_recognised_in_the_other() {
    let pairs = [
        (text(&["True", "false"]), of(Unit::Boolean, &[1.0, 0.0])),
        (text(&["01067", "04109"]), of(Unit::Number, &[1067.0, 4109.0])),
        (text(&["0.1", "0.7"]), Column::numbers(vec![0.1_f32, 0.7])),
        (text(&["1970-01-02 00:00:00", "1970-01-01T10:30:00+01:00"]), of(Unit::Time, &[86_400.0, 34_200.0])),
        (text(&["1 day, 0:00:00", "-1 days +23:59:59"]), of(Unit::Duration, &[86_400.0, -1.0])),
        (text(&["1152921504606846977", "2305843009213693953"]), of(Unit::Number, &[2_f64.powi(60), 2_f64.powi(61)])),
    ];
    for (spelled, typed) in pairs {
        let forms = [spelled, typed.clone().into_categorical(), typed];
        for (trained, asked) in forms.iter().flat_map(|trained| forms.iter().map(move |asked| (trained, asked))) {
            // A float that became text no longer shows that it was rounded.
            let is_rounded = matches!(asked, Column::Categorical { levels, .. } if levels[0].ends_with("7000"));
            let predicted = tree(trained.clone()).predict(&table(asked.clone()), Run::new()).unwrap();
            assert!(is_rounded || predicted.values() == [0.0, 1.0], "{trained:?} and {asked:?}");
        }
    }
}

#[test]
fn a_column_that_cannot_be_what_it_was_is_refused() {
    let kinds = [
        text(&["a", "b"]),
        of(Unit::Number, &[1.0, 2.0]),
        of(Unit::Time, &[1.0, 2.0]),
        of(Unit::Duration, &[1.0, 2.0]),
    ];
    for (index, trained) in kinds.iter().enumerate() {
        for (other, asked) in kinds.iter().enumerate() {
            let outcome = tree(trained.clone()).predict(&table(asked.clone()), Run::new());
            assert_eq!(matches!(outcome, Err(Error::ColumnKind { .. })), index != other, "{trained:?} and {asked:?}");
        }
    }
}

#[test]
fn concerns_name_a_column_and_not_a_row() {
    let model = tree(text(&["01", "001", "red"]));
    let concerns = |column| model.schema().concerns(&table(column)).unwrap();
    assert_eq!(concerns(text(&["green"])), []);
    assert_eq!(concerns(text(&["green", "red", "blue", "red"])), []);
    let unseen = Concern::MostlyUnseen { unseen: 2, present: 3, example: "green".into() };
    assert_eq!(concerns(text(&["red", "green", "blue"])), [(0, unseen)]);
    let missing = Concern::MostlyMissing { missing: 1000, rows: 1000, trained_share: 0.0 };
    assert_eq!(concerns(Column::text([None; 1000])), [(0, missing)]);
    assert!(matches!(concerns(of(Unit::Number, &[1.0]))[..], [(0, Concern::Ambiguous { .. })]));
}

#[test]
fn a_mostly_missing_column_of_a_matrix_is_named_wherever_its_values_lie() {
    let complete = [1.0_f32; 600];
    let data = Dataset::new(Table::from_rows(&complete[..], 2).unwrap(), Target::values(vec![0.0; 300]).unwrap());
    let model = Settings::new(Algorithm::Tree).fit(&data.unwrap(), Run::new()).unwrap();
    let concerns = |cells: &[f32]| model.schema().concerns(&Table::from_rows(cells, 2).unwrap()).unwrap();
    assert_eq!(concerns(&complete), []);
    for first_missing in [0, 140] {
        let mut cells = complete;
        (first_missing..first_missing + 160).for_each(|row| cells[2 * row + 1] = f32::NAN);
        assert_eq!(concerns(&cells), [(1, Concern::MostlyMissing { missing: 160, rows: 300, trained_share: 0.0 })]);
    }
}

#[test]
fn labels_that_are_dates_match_in_any_spelling() {
    let data =
        |labels: [&str; 2]| Dataset::new(table(of(Unit::Number, &[0.0, 1.0])), Target::text(labels).unwrap()).unwrap();
    let trained = data(["2020-01-01T00:00:00.000000", "2021-01-01T00:00:00.000000"]);
    let model = Settings::new(Algorithm::Tree).fit(&trained, Run::new()).unwrap();
    assert_eq!(model.evaluate(&data(["2020-01-01", "2021-01-01"]), Run::new()).unwrap()[0].score(), 1.0);
}
