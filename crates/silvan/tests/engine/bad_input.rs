//! Bad input gets an error that names the cause.

use silvan::{
    Algorithm, Amount, Base, Column, Criterion, Dataset, MaxFeatures, Monotonic, Run, Settings, Table, Target,
};

use crate::support::*;

#[test]
fn malformed_data_is_refused() {
    assert_refused(Table::from_rows(range(5), 2), "do not fill rows");
    assert_refused(Table::from_rows(range(0), 0), "at least one column");
    assert_refused(
        Table::from_columns(vec![Column::numbers(range(2)), Column::numbers(range(3))]),
        "column 1 has 3 rows",
    );
    assert_refused(Table::from_sparse_rows(vec![0, 2], vec![1, 0], range(2), 2), "increasing order");
    assert_refused(noisy(2, 0).0.named(["a", "b", "a", "c"]), "two columns are named `a`");
    assert_refused(Target::values(vec![1.0, f64::NAN]), "NaN in row 1");
    assert_refused(Dataset::new(column(&[]), Target::values(range(0)).unwrap()), "no rows");
    assert_refused(Dataset::new(column(&[1.0]), Target::values(range(2)).unwrap()), "2 rows");
    assert_refused(noisy_values(2, 0).weighted(vec![1.0, -1.0]), "row 1");
    assert_refused(noisy_values(2, 0).weighted(vec![0.0, 0.0]), "zero");
}

#[test]
fn infinity_and_a_changed_kind_are_named() {
    let infinite = column(&[1.0, f64::NEG_INFINITY, f64::NAN]).named(["size"]).unwrap();
    assert_refused(tree().fit(&values(infinite.clone(), &range(3)), Run::new()), "`size` holds infinity in row 1");
    let model = fit(&tree(), &values(column(&range(3)), &range(3)));
    assert_refused(model.predict(&infinite, Run::new()), "infinity in row 1");
    assert_refused(model.predict(&text_table(&["tall"]), Run::new()), "holds text, but it held numbers");
    assert_eq!((predict(&model, &text_table(&[""])).len(), predict(&model, &column(&[])).len()), (1, 0));
}

#[test]
fn bad_settings_are_named() {
    let (data, forest) = (noisy_classes(20, 0), Settings::default);
    let cases = [
        (forest().trees(0), "trees"),
        (tree().trees(2), "trees"),
        (forest().max_depth(0), "max_depth"),
        (forest().min_leaf(0), "min_leaf"),
        (forest().min_gain(f64::NAN), "min_gain"),
        (forest().max_bins(1), "max_bins"),
        (forest().max_features(MaxFeatures::Fraction(1.5)), "max_features"),
        (forest().max_samples(Amount::Count(usize::MAX)), "rows in a bootstrap sample"),
        (forest().bootstrap(false).max_samples(Amount::Count(21)), "max_samples"),
        (forest().criterion(Criterion::Poisson), "criterion"),
        (forest().monotonic(vec![Monotonic::Increasing; 4]), "two classes"),
        (forest().learning_rate(0.5), "boosting only"),
        (tree().base(Base::Id3).criterion(Criterion::Gini), "ID3"),
        (Settings::new(Algorithm::AdaBoost).bootstrap(true), "bootstrap"),
    ];
    for (settings, words) in cases {
        assert_refused(settings.fit(&data, Run::new()), words);
    }
}
