//! Bags, out-of-bag results, warm starts, threads and cancelling.

use std::cell::Cell;
use std::collections::HashSet;
use std::ops::ControlFlow;

use silvan::{Algorithm, Amount, ClassWeights, Dataset, Error, Evaluation, Progress, Run, Settings};

use crate::support::*;

fn rare_positives(rows: usize) -> Dataset<'static> {
    let (table, y) = noisy(rows, 0);
    let mut sorted = y.clone();
    sorted.sort_by(f64::total_cmp);
    classes(table, &y.iter().map(|&value| i64::from(value >= sorted[rows * 97 / 100])).collect::<Vec<_>>())
}

#[test]
fn out_of_bag_predictions_are_the_mean_of_the_trees_that_left_a_row_out() {
    let data = noisy_values(700, 0);
    let model = fit(&Settings::default().trees(4), &data);
    let bags: Vec<HashSet<u32>> = model.bags().unwrap().map(HashSet::from_iter).collect();
    let each: Vec<_> =
        (0..4).map(|tree| predict(&model.select_trees([tree], Run::new()).unwrap(), data.table())).collect();
    let out_of_bag = model.out_of_bag(&data, Run::new()).unwrap();
    for (row, found) in out_of_bag.predictions().values().iter().enumerate() {
        let voters: Vec<f64> =
            (0..4).filter(|&tree| !bags[tree].contains(&(row as u32))).map(|tree| each[tree][row]).collect();
        let expected = voters.iter().sum::<f64>() / voters.len() as f64;
        assert!(*found == expected || (found.is_nan() && voters.is_empty()), "row {row}");
    }
    assert_eq!(model.node_stats(0).unwrap().rows[0] as usize, bags[0].len());
}

#[test]
fn rows_that_were_never_out_of_bag_are_not_scored() {
    let data =
        classes(noisy(300, 0).0, &uniform(300, 5).iter().map(|&value| i64::from(value < 0.5)).collect::<Vec<_>>());
    let model = fit(&Settings::default().trees(1), &data);
    let Evaluation::Classes(scores) = &model.out_of_bag(&data, Run::new()).unwrap().evaluate().unwrap()[0] else {
        panic!()
    };
    assert!((85..135).contains(&scores.rows) && (scores.accuracy - 0.5).abs() < 0.12, "{scores:?}");
}

#[test]
fn a_class_that_is_never_out_of_bag_gives_no_score() {
    let data = rare_positives(300);
    let model = fit(&Settings::default().trees(20).class_weights(ClassWeights::Balanced), &data);
    assert_refused(model.out_of_bag(&data, Run::new()).unwrap().evaluate(), "every row of class `1`");
}

#[test]
fn balanced_draws_keep_a_rare_class_out_of_bag_and_find_it() {
    let data = rare_positives(2000);
    let balanced_accuracy = |settings: Settings| {
        let model = fit(&settings, &data);
        let Evaluation::Classes(scores) = &model.out_of_bag(&data, Run::new()).unwrap().evaluate().unwrap()[0] else {
            panic!()
        };
        (scores.balanced_accuracy, model.node_values(0).unwrap()[..2].to_vec())
    };
    let (balanced, root) = balanced_accuracy(Settings::default().class_weights(ClassWeights::BalancedDraws));
    assert_close(&root, &[0.5, 0.5], 1e-12);
    assert!(balanced > balanced_accuracy(Settings::default()).0 + 0.08);
    assert_close(
        &balanced_accuracy(Settings::default().class_weights(ClassWeights::BalancedPerBag)).1,
        &[0.5, 0.5],
        1e-12,
    );
}

#[test]
fn subsamples_have_the_size_asked_for() {
    let data = noisy_values(200, 0);
    for (bootstrap, amount) in [(true, Amount::Fraction(0.5)), (false, Amount::Count(100))] {
        let model = reloaded(&fit(&Settings::default().trees(2).bootstrap(bootstrap).max_samples(amount), &data));
        let stats = model.node_stats(1).unwrap();
        assert_eq!((stats.weights[0], stats.rows[0] == 100), (100.0, !bootstrap));
        assert_eq!(
            model.bags().unwrap().nth(1).unwrap().into_iter().collect::<HashSet<_>>().len(),
            stats.rows[0] as usize
        );
    }
}

#[test]
fn out_of_bag_results_refuse_other_rows_and_models_without_bags() {
    let data = noisy_values(50, 0);
    let model = reloaded(&fit(&Settings::default(), &data));
    assert!(out_of_bag_score(&model, &data) > 0.3);
    let reversed = data.select(&(0..50).rev().collect::<Vec<_>>()).unwrap();
    for other in [noisy_values(50, 1), reversed, values(data.table().clone(), &range(50))] {
        assert_refused(model.out_of_bag(&other, Run::new()), "not the rows");
    }
    assert_refused(
        fit(&Settings::new(Algorithm::ExtraTrees), &data).out_of_bag(&data, Run::new()),
        "without a bootstrap",
    );
}

#[test]
fn neighbouring_seeds_share_no_tree_and_bags_overlap_by_chance() {
    let data = noisy_values(1000, 0);
    let models = [0, 1, 2].map(|seed| fit(&Settings::default().trees(50).max_depth(1).seed(seed), &data));
    let bags: Vec<HashSet<u32>> =
        models.iter().flat_map(|model| model.bags().unwrap()).map(HashSet::from_iter).collect();
    for (index, bag) in bags.iter().enumerate() {
        assert!(bags[..index].iter().all(|other| (330..470).contains(&bag.intersection(other).count())));
    }
}

#[test]
fn the_thread_count_changes_no_result() {
    let data = noisy_classes(3000, 0);
    let results = [1, 2, 3].map(|threads| {
        let run = Run::new().threads(threads);
        let model = Settings::default().trees(20).fit(&data, run).unwrap();
        let scores = model.out_of_bag(&data, run).unwrap().evaluate().unwrap();
        (
            model.to_bytes(run).unwrap(),
            model.predict(data.table(), run).unwrap(),
            scores,
            model.importances(run).unwrap(),
        )
    });
    assert!(results[0] == results[1] && results[0] == results[2]);
}

#[test]
fn a_warm_start_equals_one_fit_and_refuses_other_columns() {
    let (data, settings) = (noisy_classes(200, 0), Settings::default().trees(12));
    let start = fit(&Settings::default().trees(5), &data);
    assert_eq!(settings.fit_more(&start, &data, Run::new()).unwrap(), fit(&settings, &data));
    assert_refused(settings.fit_more(&start, &classes(column(&range(3)), &[0, 1, 2]), Run::new()), "columns");
    let mixed = settings.fit_more(&start, &noisy_classes(200, 1), Run::new()).unwrap();
    assert_refused(mixed.out_of_bag(&data, Run::new()), "different rows");
}

#[test]
fn an_observer_sees_the_end_and_can_cancel() {
    let (data, last) = (noisy_values(2000, 0), Cell::new(None));
    let watch = |progress: Progress| {
        last.set(Some(progress));
        ControlFlow::Continue(())
    };
    Settings::default().trees(7).fit(&data, Run::new().observer(&watch)).unwrap();
    assert_eq!(last.get(), Some(Progress { done: 7, total: 7 }));
    // Without the cancellation, this would run for hours.
    let result = Settings::default().trees(1_000_000).fit(&data, Run::new().observer(&|_| ControlFlow::Break(())));
    assert!(matches!(result, Err(Error::Cancelled)));
}
