//! Forests that were grown apart join, and every tree keeps its answers.

use silvan::{Algorithm, Base, Column, Criterion, Dataset, Model, Run, Settings, Table, Target, Vote};

use crate::support::*;

fn merge(models: &[&Model]) -> silvan::Result<Model> {
    Model::merge(&models.iter().copied().cloned().collect::<Vec<_>>(), Run::new())
}

/// A number, and one of these towns or a missing value. The class depends on both.
fn towns(towns: &[usize], is_swapped: bool) -> Dataset<'static> {
    let sizes = uniform(400, towns.len() as u64);
    let town = |row: usize| towns[row % towns.len()];
    let labels: Vec<i64> = (0..400).map(|row| (town(row) % 3 + usize::from(sizes[row] > 0.7)) as i64 % 3).collect();
    let names: Vec<_> = (0..400).map(|row| (row % 11 > 0).then(|| format!("town {}", town(row)))).collect();
    let mut columns = [("size", Column::numbers(sizes)), ("town", Column::text(names.iter().map(Option::as_deref)))];
    columns.rotate_left(usize::from(is_swapped));
    let (names, columns): (Vec<_>, _) = columns.into_iter().unzip();
    classes(Table::from_columns(columns).unwrap().named(names).unwrap(), &labels)
}

#[test]
fn each_tree_keeps_its_answers_when_levels_are_united_and_columns_are_reordered() {
    let (north, south) = (towns(&[0, 2, 4, 6, 8, 9], false), towns(&Vec::from_iter(5..300), true));
    let all = towns(&Vec::from_iter(0..320), false);
    let forest = Settings::default().trees(12);
    for settings in [forest.clone(), forest.base(Base::C45), Settings::new(Algorithm::ExtraTrees).trees(12), tree()] {
        let parts = [fit(&settings, &north), fit(&settings, &south)];
        let merged = merge(&[&parts[0], &parts[1]]).unwrap();
        let answers = |model: &Model| -> Vec<_> {
            model.members(Run::new()).unwrap().iter().map(|member| predict(member, all.table())).collect()
        };
        assert_eq!(answers(&merged), [answers(&parts[0]), answers(&parts[1])].concat());
        assert_eq!(merged.schema().unseen_levels(south.table()).unwrap(), []);
        assert_eq!(reloaded(&merged), merged);
    }
}

#[test]
fn trees_of_another_criterion_keep_their_impurities() {
    let data = noisy_classes(100, 0);
    let entropy = fit(&tree().criterion(Criterion::Entropy), &data);
    let merged = reloaded(&merge(&[&fit(&tree(), &data), &entropy]).unwrap());
    assert_eq!(merged.node_stats(1).unwrap().impurities, entropy.node_stats(0).unwrap().impurities);
}

#[test]
fn a_merged_forest_has_no_out_of_bag_results() {
    let (data, forest) = (noisy_values(100, 0), Settings::default().trees(5));
    let merged = merge(&[&fit(&forest, &data), &fit(&forest.clone().seed(1), &data)]).unwrap();
    assert_refused(merged.out_of_bag(&data, Run::new()), "no out-of-bag result");
}

#[test]
fn only_equal_trees_of_one_seed_are_duplicates() {
    let (data, forest) = (towns(&[0, 1, 2], false), Settings::default().trees(5));
    let first = fit(&forest, &data);
    let merged = merge(&[&first, &fit(&forest, &towns(&[2, 3, 4, 5], false))]).unwrap();
    assert_refused(merge(&[&first, &fit(&forest.trees(7), &data)]), "model 2 has duplicates of model 1's trees");
    assert_refused(merge(&[&merged, &first]), "duplicates");

    let tiny = classes(column(&[0.0, 1.0]), &[0, 1]);
    assert_eq!(merge(&[&fit(&tree(), &tiny), &fit(&tree().seed(1), &tiny)]).unwrap().trees().len(), 2);
}

#[test]
fn models_of_other_columns_targets_or_kinds_are_refused() {
    let table = |name: &str| column(&[0.0, 1.0]).named([name]).unwrap();
    let named = |name| Dataset::new(table("x"), Target::integers([0, 1]).unwrap().named(name)).unwrap();
    let forest = Settings::default().trees(2);
    let first = fit(&forest, &named("sold"));
    let others = [
        (forest.clone(), classes(table("u"), &[0, 1]), "a column `u`"),
        (forest.clone(), classes(text_table(&["a", "b"]).named(["x"]).unwrap(), &[0, 1]), "categories in column `x`"),
        (forest.clone(), classes(Table::from_rows(range(4), 2).unwrap(), &[0, 1]), "2 columns"),
        (forest.clone(), classes(table("x"), &[0, 2]), "the first lacks `2`"),
        (forest.clone(), classes(table("x"), &[0, 0]), "it lacks `1`"),
        (forest.clone(), values(table("x"), &[0.0, 1.0]), "predicts numbers"),
        (forest.clone(), named("let"), "predicts `let`"),
        (forest.clone().vote(Vote::Hard), named("sold"), "kind of vote"),
        (forest.base(Base::Id3), named("sold"), "kind of tree"),
        (Settings::new(Algorithm::AdaBoost), named("sold"), "boosted"),
    ];
    for (settings, data, reason) in others {
        assert_refused(merge(&[&first, &fit(&settings, &data)]), reason);
    }
    assert_refused(merge(&[]), "there are none");
}
