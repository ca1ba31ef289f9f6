//! Levels, labels and column names.

use silvan::data::LabelKind;
use silvan::{Algorithm, Base, ClassWeights, Column, Dataset, Run, Settings, Table, Target};

use crate::support::*;

fn labels(spellings: &[&str], kind: LabelKind) -> Target<'static> {
    let spellings: Vec<String> = spellings.iter().map(|&label| label.into()).collect();
    Target::classes(&(0..spellings.len() as u32).collect::<Vec<_>>(), &spellings, kind).unwrap()
}

#[test]
fn labels_sort_by_value_and_keep_their_spelling() {
    let cases: [(&[&str], _, &[&str]); 5] = [
        (&["40", "3", "40"], LabelKind::Integer, &["3", "40"]),
        (&["+1", "-1", "1"], LabelKind::Integer, &["-1", "+1"]),
        (&["9007199254740993", "9007199254740992"], LabelKind::Integer, &["9007199254740992", "9007199254740993"]),
        (&["TRUE", "false"], LabelKind::Boolean, &["false", "TRUE"]),
        (&["7", "10"], LabelKind::Text, &["10", "7"]),
    ];
    for (spellings, kind, sorted) in cases {
        let table = column(&range(spellings.len()));
        let model = reloaded(&fit(&tree(), &Dataset::new(table.clone(), labels(spellings, kind)).unwrap()));
        assert_eq!(
            (model.classes().unwrap().labels(), model.classes().unwrap().kind()),
            (&sorted.iter().map(|s| s.to_string()).collect::<Vec<_>>()[..], kind)
        );
        assert_eq!(predict(&model, &table)[..2], [0.0, 1.0]);
    }
}

#[test]
fn balanced_weights_give_each_class_half() {
    let data = Dataset::new(column(&range(6)), Target::text(["7", "7", "7", "7", "10", "10"]).unwrap()).unwrap();
    let stats = fit(&tree().class_weights(ClassWeights::Balanced), &data).node_stats(0).unwrap();
    assert_eq!((stats.weights[1] / 4.0, stats.weights[2] / 2.0), (0.75, 1.5));
}

#[test]
fn a_tied_vote_goes_to_the_first_class() {
    let model = fit(&tree(), &classes(column(&[1.0, 1.0]), &[9, 4]));
    assert_eq!(model.predict(&column(&[1.0]), Run::new()).unwrap().classes(0), [0]);
}

#[test]
fn a_new_level_takes_one_route_whatever_its_name() {
    let cells = [["red"; 30].as_slice(), &["blue"; 10]].concat();
    let data = classes(text_table(&cells), &[[0; 30].as_slice(), &[1; 10]].concat());
    let fresh = text_table(&["green", "amber", "red", "", "blue"]);
    let second = |settings: &Settings| -> Vec<f64> {
        predict(&fit(settings, &data), &fresh).into_iter().skip(1).step_by(2).collect()
    };
    assert_eq!(second(&tree()), [0.0, 0.0, 0.0, 0.0, 1.0], "CART follows the heavier child");
    assert_eq!(second(&tree().base(Base::Id3)), [0.25, 0.25, 0.0, 0.0, 1.0], "ID3 gives the node's answer");
    let forest = second(&Settings::default());
    assert!(forest[0] == forest[1] && forest[2..] == [0.0, 0.0, 1.0], "{forest:?}");
    let unseen = fit(&tree(), &data).schema().unseen_levels(&fresh).unwrap();
    assert_eq!((unseen[0].column.as_str(), unseen[0].rows), ("x0", 2));
}

#[test]
fn a_single_tree_finds_the_best_subset_in_one_split() {
    let cells = ["a", "b", "c", "d", "e", "", "a", "b", "c", "d", "e", ""];
    let y = [1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0];
    for data in [classes(text_table(&cells), &y), values(text_table(&cells), &y.map(|label| label as f64))] {
        let model = reloaded(&fit(&tree(), &data));
        assert_eq!((leaves(&model), score(&model, &data)), (2, 1.0));
    }
}

fn with_levels(rows: usize, seed: u64, has_id: bool) -> Dataset<'static> {
    let groups: Vec<f64> = uniform(rows, seed).iter().map(|value| (value * 150.0).floor()).collect();
    let (effects, x, noise) = (uniform(150, 99), uniform(rows, seed + 10), uniform(rows, seed + 20));
    let y: Vec<f64> = (0..rows).map(|row| effects[groups[row] as usize] + x[row] + noise[row] / 3.0).collect();
    let mut columns = vec![Column::numbers(groups).into_categorical(), Column::numbers(x)];
    columns.extend(has_id.then(|| Column::numbers(uniform(rows, seed + 30)).into_categorical()));
    values(Table::from_columns(columns).unwrap(), &y)
}

#[test]
fn a_forest_learns_many_levels_and_an_id_neither_hurts_nor_leaks() {
    for has_id in [false, true] {
        let data = with_levels(3000, 0, has_id);
        let model = fit(&Settings::default().trees(60), &data);
        let (held_out, out_of_bag) = (score(&model, &with_levels(2000, 1, has_id)), out_of_bag_score(&model, &data));
        assert!(held_out > 0.88 && (held_out - out_of_bag).abs() < 0.02, "{held_out} and {out_of_bag}");
    }
}

#[test]
fn the_numbering_of_levels_changes_no_model() {
    let dataset = |codes: [u32; 6], levels: &[&str]| {
        let levels: Vec<String> = levels.iter().map(|&level| level.into()).collect();
        let column = Column::Categorical { codes: codes.to_vec().into(), levels: levels.into() };
        values(Table::from_columns(vec![column]).unwrap(), &range(6))
    };
    let settings = Settings::new(Algorithm::Forest).trees(10);
    let plain = fit(&settings, &dataset([0, 1, 2, 0, 1, 2], &["a", "b", "c"]));
    assert_eq!(fit(&settings, &dataset([3, 2, 0, 4, 2, 0], &["c", "unused", "b", "a", "a"])), plain);
}

#[test]
fn columns_are_matched_by_name() {
    let table = |names: &[&str], columns: &[&[f64]]| {
        let columns = columns.iter().map(|column| Column::numbers(column.to_vec())).collect();
        Table::from_columns(columns).unwrap().named(names.iter().copied()).unwrap()
    };
    let (u, v): (&[f64], &[f64]) = (&[1.0, 2.0, 3.0], &[3.0, 3.0, 1.0]);
    let model = fit(&tree(), &values(table(&["u", "v"], &[u, v]), u));
    assert_eq!(predict(&model, &table(&["v", "extra", "u"], &[v, v, u])), u);
    assert_refused(model.predict(&table(&["u", "w"], &[u, v]), Run::new()), "named `v`");
    assert_refused(model.predict(&column(u), Run::new()), "1 columns, but the model has 2");
}
