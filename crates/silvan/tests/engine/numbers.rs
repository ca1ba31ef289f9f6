//! Values, targets and weights at the edges of floating point, and tables in every layout.

use silvan::model::Rule;
use silvan::{Algorithm, Column, Dataset, MaxFeatures, Run, Settings, Table, Target};

use crate::support::*;

#[test]
fn close_values_are_separated_by_one_split_also_after_loading() {
    for (offset, step) in [(0.0, 1e-9), (1.7e9, 1.0), (20_240_101.0, 1.0), (-1e300, 1e290), (0.0, 5e-324)] {
        let x: Vec<f64> = range(6).iter().map(|index| offset + index * step).collect();
        let data = classes(column(&x), &[0, 0, 0, 1, 1, 1]);
        let model = fit(&tree(), &data);
        assert_eq!((leaves(&model), score(&model, &data), score(&reloaded(&model), &data)), (2, 1.0, 1.0), "{x:?}");
    }
}

#[test]
fn neighbouring_floats_get_a_leaf_each() {
    let narrow = Table::from_rows(vec![1.0, 1f32.next_up(), 1f32.next_up().next_up()], 1).unwrap();
    for table in [column(&[1.0, 1f64.next_up(), 1f64.next_up().next_up()]), narrow] {
        let data = classes(table, &[0, 1, 0]);
        for model in [fit(&tree(), &data), fit(&tree().random_cuts(true), &data)] {
            assert_eq!((leaves(&model), score(&model, &data)), (3, 1.0));
        }
    }
}

#[test]
fn the_scale_and_offset_of_the_target_do_not_matter() {
    for (scale, offset) in [(1e-12, 0.0), (1e200, 0.0), (1.0, 1e12), (5e-324, 0.0), (2e300, -1e300)] {
        let y: Vec<f64> = (0..8).map(|index| f64::from(index / 4) * scale + offset).collect();
        let data = values(column(&range(8)), &y);
        let model = fit(&tree(), &data);
        assert_eq!((leaves(&model), predict(&model, data.table()), score(&model, &data)), (2, y, 1.0));
        assert_eq!(model.importances(Run::new()).unwrap(), [1.0]);
    }
}

#[test]
fn an_outlier_does_not_blunt_the_other_targets() {
    let mut y: Vec<f64> = range(20_000).iter().map(|index| (index / 5000.0).floor() * 1e-6).collect();
    y[19_999] = 1e12;
    let data = values(column(&range(20_000)), &y);
    let model = fit(&tree(), &data);
    assert!(leaves(&model) == 5 && predict(&model, data.table()) == y);
}

#[test]
fn a_class_of_five_rows_is_found_in_a_large_node() {
    let labels: Vec<i64> = (0..300_000).map(|row| i64::from((70_000..70_005).contains(&row))).collect();
    let data = classes(column(&range(300_000)), &labels);
    assert_eq!(leaves(&fit(&tree(), &data)), 3);
}

#[test]
fn cuts_that_differ_by_one_row_in_thousands_are_told_apart_whichever_class_is_rare() {
    // Only the first row is rare. Each feature leaves it one companion fewer than the last, so the last is best.
    for (companions, rare) in [11_001, 13_001, 14_001].into_iter().flat_map(|rows| [(rows, 0), (rows, 1)]) {
        let cells = (0..30_000).flat_map(|row| (0..8).map(move |feature| f64::from(row > companions - feature)));
        let labels = Vec::from_iter((0..30_000).map(|row| if row == 0 { rare } else { 1 - rare }));
        let model = fit(&tree().max_depth(1), &classes(Table::from_rows(Vec::from_iter(cells), 8).unwrap(), &labels));
        assert_eq!(model.tree(0).unwrap().branching(0).unwrap().feature, 7, "{companions} rows, class {rare}");
    }
}

#[test]
fn a_constant_target_gives_one_leaf_and_no_importance() {
    let model = fit(&Settings::default(), &values(noisy(50, 0).0, &[0.1; 50]));
    assert!(model.trees().all(|tree| tree.nodes() == 1));
    assert_eq!(model.importances(Run::new()).unwrap(), [0.0; 4]);
}

#[test]
fn constant_features_do_not_stop_a_tree() {
    let mut columns = vec![Column::numbers(vec![3.0; 60]); 19];
    columns.push(Column::numbers(range(60)));
    let data = classes(Table::from_columns(columns).unwrap(), &(0..60).map(|row| row / 3 % 2).collect::<Vec<_>>());
    let model = fit(&Settings::default().trees(20).bootstrap(false).max_features(MaxFeatures::Count(1)), &data);
    assert!((0..20).all(|tree| score(&model.select_trees([tree], Run::new()).unwrap(), &data) == 1.0));
}

#[test]
fn small_nodes_find_the_one_feature_that_varies_among_hundreds() {
    // The other features vary only in nodes that hold the first row.
    let mut columns = vec![Column::numbers(Vec::from_iter((0..300).map(|row| f64::from(row == 0)))); 499];
    columns.push(Column::numbers(range(300)));
    let data = values(Table::from_columns(columns).unwrap(), &uniform(300, 0));
    let model =
        fit(&Settings::default().trees(1).bootstrap(false).min_leaf(1).max_features(MaxFeatures::Count(1)), &data);
    assert_eq!(leaves(&model), 300);
}

#[test]
fn extreme_weights_give_finite_importances_and_equal_ones_give_one_model() {
    for (data, algorithm) in ALGORITHMS.iter().flat_map(|&a| [(noisy_classes(40, 0), a), (noisy_values(40, 0), a)]) {
        let weighted = |weights: Vec<f64>| fit(&Settings::new(algorithm), &data.clone().weighted(weights).unwrap());
        let plain = fit(&Settings::new(algorithm), &data);
        assert!(weighted(vec![2f64.powi(-10); 40]) == plain && weighted(vec![2f64.powi(600); 40]) == plain);
        let model = weighted((0..40).map(|row| 10f64.powf(-300.0 + f64::from(row) * 300.0 / 39.0)).collect());
        let total: f64 = model.importances(Run::new()).unwrap().iter().sum();
        // A bag of the heaviest row alone has nothing to split.
        assert!((total - 1.0).abs() < 1e-9 || model.trees().all(|tree| tree.nodes() == 1), "{algorithm:?}: {total}");
        assert!(predict(&reloaded(&model), data.table()).iter().all(|value| value.is_finite()));
    }
}

#[test]
fn whole_weights_equal_repeated_rows() {
    for data in [noisy_classes(60, 1), noisy_values(60, 1)] {
        let weights: Vec<f64> = (0..60).map(|row| f64::from(row % 4)).collect();
        let repeats: Vec<usize> = (0..60).flat_map(|row| std::iter::repeat_n(row, row % 4)).collect();
        let (weighted, repeated) = (data.clone().weighted(weights).unwrap(), data.select(&repeats).unwrap());
        let fresh = noisy(200, 2).0;
        assert_eq!(predict(&fit(&tree(), &weighted), &fresh), predict(&fit(&tree(), &repeated), &fresh));
    }
}

#[test]
fn rows_of_weight_zero_change_no_tree() {
    let data = noisy_classes(600, 1);
    let weighted = data.clone().weighted((0..600).map(|row| f64::from(row % 3)).collect::<Vec<_>>()).unwrap();
    let kept = weighted.select(&(0..600).filter(|row| row % 3 > 0).collect::<Vec<_>>()).unwrap();
    let settings = Settings::default().trees(30);
    let (all, some) = (fit(&settings, &weighted), fit(&settings, &kept));
    assert!(all.trees().eq(some.trees()));
    assert_eq!(out_of_bag_score(&all, &weighted), out_of_bag_score(&some, &kept));
}

#[test]
fn one_class_or_one_row_is_predicted_with_certainty() {
    for (algorithm, rows) in ALGORITHMS.iter().flat_map(|&algorithm| [(algorithm, 4), (algorithm, 1)]) {
        let data = Dataset::new(column(&range(rows)), Target::text(vec!["a"; rows]).unwrap()).unwrap();
        assert_eq!(predict(&fit(&Settings::new(algorithm), &data), &column(&[9.0])), [1.0]);
    }
}

#[test]
fn a_missing_value_can_be_the_signal_and_an_empty_column_is_unused() {
    let columns = vec![Column::numbers(vec![f64::NAN; 4]), Column::numbers(vec![5.0, f64::NAN, 5.0, f64::NAN])];
    let data = classes(Table::from_columns(columns).unwrap(), &[0, 1, 0, 1]);
    for model in [fit(&tree(), &data), fit(&tree().random_cuts(true), &data)] {
        let root = model.tree(0).unwrap().branching(0).unwrap();
        assert_eq!((root.feature, root.rule), (1, Rule::Threshold { threshold: f64::INFINITY, missing_left: false }));
        assert_eq!((leaves(&model), score(&model, &data)), (2, 1.0));
    }
}

#[test]
fn missing_values_join_the_side_that_suits_them_or_else_the_heavier() {
    let missing = column(&[f64::NAN]);
    for label in [0, 1] {
        let model = fit(&tree(), &classes(column(&[1.0, 2.0, 3.0, 4.0, f64::NAN]), &[0, 0, 1, 1, label]));
        assert_eq!((leaves(&model), predict(&model, &missing)[1]), (2, label as f64));
        let model = fit(&tree(), &classes(column(&range(3)), &[0, label, 1]));
        assert_eq!(predict(&model, &missing)[1], label as f64);
    }
}

#[test]
fn many_nodes_and_deep_chains_survive_a_file() {
    let chain: Vec<f64> = range(5000).iter().map(|x| x % 2.0).collect();
    for (x, y) in [(range(40_000), range(40_000)), (range(5000), chain)] {
        let model = reloaded(&fit(&tree(), &values(column(&x), &y)));
        assert!(predict(&model, &column(&x)) == y && leaves(&model) == x.len());
        assert_eq!(model.importances(Run::new()).unwrap(), [1.0]);
        assert_eq!(model.pruning_path(0).unwrap()[0].impurity, 0.0);
    }
}

#[test]
fn every_layout_and_width_of_the_same_values_gives_one_model() {
    let cell = |value: f64| {
        if value < 0.7 {
            0.0
        } else if value < 0.72 {
            f32::NAN
        } else {
            value as f32 - 0.8
        }
    };
    let narrow: Vec<f32> = uniform(3000, 0).into_iter().map(cell).collect();
    let wide: Vec<f64> = narrow.iter().map(|&value| value.into()).collect();
    let columns = (0..3).map(|first| Column::numbers(wide[first..].iter().step_by(3).copied().collect::<Vec<_>>()));
    let sparse = Ok(sparse(&wide, 3));
    let tables =
        [Table::from_rows(&narrow, 3), Table::from_rows(&wide, 3), Table::from_columns(columns.collect()), sparse];
    let datasets = tables.map(|table| values(table.unwrap(), &uniform(1000, 1)));
    for settings in [Settings::default().trees(4), Settings::new(Algorithm::ExtraTrees).trees(4)] {
        let first = fit(&settings, &datasets[0]);
        for data in &datasets {
            assert!(
                fit(&settings, data) == first && predict(&first, data.table()) == predict(&first, datasets[0].table())
            );
        }
    }
}

#[test]
fn a_very_sparse_table_gives_the_model_and_the_scores_of_its_dense_twin() {
    let cell = |value: f64| {
        if value < 0.98 {
            0.0
        } else if value < 0.981 {
            f64::NAN
        } else {
            value - 0.99
        }
    };
    let dense: Vec<f64> = uniform(400 * 1000, 0).into_iter().map(cell).collect();
    let sums: Vec<f64> =
        dense.chunks(1000).map(|row| row[..300].iter().filter(|value| value.is_finite()).sum()).collect();
    let labels: Vec<i64> = sums.iter().map(|sum| i64::from(*sum > 0.0) + i64::from(*sum > 0.01)).collect();
    let tables = [Table::from_rows(&dense, 1000).unwrap(), sparse(&dense, 1000)];
    for datasets in [tables.clone().map(|table| values(table, &sums)), tables.map(|table| classes(table, &labels))] {
        for settings in [Settings::default().trees(3), Settings::default().trees(3).min_leaf(3).max_bins(None)] {
            let model = fit(&settings, &datasets[0]);
            assert!(fit(&settings, &datasets[1]) == model);
            assert_eq!(predict(&model, datasets[1].table()), predict(&model, datasets[0].table()));
            assert_eq!(out_of_bag_score(&model, &datasets[1]), out_of_bag_score(&model, &datasets[0]));
        }
    }
}

#[test]
fn a_tall_sparse_table_gives_the_model_of_its_dense_twin() {
    // Columns from rare to full, and so many rows that sums are wide.
    let cell = |(at, value): (usize, f64)| if value < 0.3f64.powi(at as i32 % 8) { value + 0.5 } else { 0.0 };
    let dense: Vec<f64> = uniform(40_000 * 8, 0).into_iter().enumerate().map(cell).collect();
    let sums: Vec<f64> = dense.chunks(8).map(|row| row[0] + 3.0 * row[3] + 9.0 * row[5] + 30.0 * row[7]).collect();
    let labels: Vec<i64> = sums.iter().map(|&sum| (sum * 2.0) as i64 % 3).collect();
    let weights: Vec<f64> = uniform(40_000, 1).iter().map(|weight| weight + 0.1).collect();
    let tables = [Table::from_rows(&dense, 8).unwrap(), sparse(&dense, 8)];
    let weighted = |table| classes(table, &labels).weighted(weights.clone()).unwrap();
    for datasets in [tables.clone().map(|table| values(table, &sums)), tables.map(weighted)] {
        let settings = Settings::default().trees(1).bootstrap(false).max_depth(6).min_leaf(2);
        assert!(fit(&settings, &datasets[1]) == fit(&settings, &datasets[0]));
    }
}

fn sparse(dense: &[f64], width: usize) -> Table<'static> {
    let stored: Vec<usize> = (0..dense.len()).filter(|&at| dense[at] != 0.0).collect();
    let starts: Vec<usize> =
        (0..=dense.len() / width).map(|row| stored.partition_point(|&at| at < width * row)).collect();
    let columns: Vec<u32> = stored.iter().map(|at| (at % width) as u32).collect();
    Table::from_sparse_rows(starts, columns, stored.iter().map(|&at| dense[at]).collect::<Vec<_>>(), width).unwrap()
}
