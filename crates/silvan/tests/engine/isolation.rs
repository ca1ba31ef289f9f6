use silvan::data::Unit;
use silvan::model::{Rule, Tree};
use silvan::{Algorithm, Amount, Column, Dataset, MaxFeatures, Model, Run, Settings, Table, Threshold};

use crate::support::*;

const WIDTH: usize = 4;
const DAY: f64 = 86_400.0;

fn isolation() -> Settings {
    Settings::new(Algorithm::Isolation)
}

fn grow(settings: &Settings, table: &Table) -> Model {
    fit(settings, &Dataset::without_target(table.borrowed()).unwrap())
}

/// Rows of a skewed feature, a constant one, one of three values and a uniform one.
fn cells(rows: usize, seed: u64) -> Vec<f64> {
    let row = |draws: &[f64]| [draws[0].powi(6), 7.0, (3.0 * draws[2]).floor(), draws[3]];
    uniform(WIDTH * rows, seed).chunks(WIDTH).flat_map(row).collect()
}

fn with_missing(mut cells: Vec<f64>) -> Vec<f64> {
    cells.iter_mut().step_by(101).for_each(|cell| *cell = f64::NAN);
    cells
}

fn matrix(cells: &[f64]) -> Table<'static> {
    Table::from_rows(cells.to_vec(), WIDTH).unwrap()
}

/// Numbers, towns, ids and Mondays. Row 0 has a rare town, row 1 lacks its number, and row 2 is on a Thursday.
fn mixed(rows: usize) -> Table<'static> {
    let mut numbers = uniform(rows, 1);
    numbers[..3].copy_from_slice(&[0.5, f64::NAN, 0.5]);
    let towns = (0..rows).map(|row| Some(if row == 0 { "Nuuk" } else { ["Lima", "Oslo", "Pune"][row % 3] }));
    let ids = Vec::from_iter((0..rows).map(|row| format!("id{row}")));
    let mut days = Vec::from_iter(uniform(rows, 2).iter().map(|draw| 4.0 + 7.0 * (draw * 150.0).floor()));
    days[..3].copy_from_slice(&[4.0 + 7.0 * 75.0, 4.0 + 7.0 * 75.0, 7.0 * 75.0]);
    let dates = Column::Numeric { values: Vec::from_iter(days.iter().map(|day| day * DAY)).into(), unit: Unit::Time };
    let ids = Column::text(ids.iter().map(|id| Some(id.as_str())));
    Table::from_columns(vec![Column::numbers(numbers), Column::text(towns), ids, dates]).unwrap()
}

/// `c(n)` of the paper.
fn usual_length(rows: usize) -> f64 {
    match rows as f64 {
        ..=1.0 => 0.0,
        2.0 => 1.0,
        rows => 2.0 * ((rows - 1.0).ln() + 0.577_215_664_9) - 2.0 * (rows - 1.0) / rows,
    }
}

/// Sends a tree's sample down beside a row, and checks each split on the way. It reads nothing from the leaves.
fn plain_path_length(tree: &Tree, mut sample: Vec<&[f64]>, row: &[f64]) -> f64 {
    let most_splits = (sample.len() as f64).log2().ceil();
    let (mut node, mut splits) = (0, 0.0);
    while let Some(branching) = tree.branching(node) {
        let child = |row: &[f64]| tree.child(&branching, row[branching.feature]);
        node = child(row);
        let before = sample.len();
        sample.retain(|other| child(other) == node);
        if sample.is_empty() || sample.len() == before {
            let is_for_missing = matches!(branching.rule, Rule::Threshold { threshold: f64::INFINITY, .. });
            assert!(is_for_missing, "only a split for missing values may leave one side empty");
        }
        splits += f64::from(sample.len() < before);
    }
    let are_equal = |a: &[f64], b: &[f64]| a.iter().zip(b).all(|(a, b)| a.to_bits() == b.to_bits());
    let is_inseparable = sample.iter().all(|other| are_equal(other, sample[0]));
    assert!(splits == most_splits || (splits < most_splits && is_inseparable));
    splits + usual_length(sample.len())
}

#[test]
fn scores_are_those_of_the_papers_path_lengths() {
    let few_values = cells(600, 1).iter().map(|cell| cell.round()).collect();
    // Trees of the larger sample are too large for the byte walk.
    let cases = [(cells(600, 1), 256), (with_missing(cells(600, 1)), 256), (few_values, 256), (cells(3000, 1), 2500)];
    for (training, samples) in cases {
        let model = grow(&isolation().trees(12).max_samples(Amount::Count(samples)), &matrix(&training));
        let new = with_missing(cells(150, 2));
        let bags = Vec::from_iter(model.bags().unwrap());
        assert!(bags.iter().all(|bag| bag.len() == samples && bag.is_sorted_by(|a, b| a < b)));
        let mean_length = |row: &[f64]| {
            let sample = |bag: &[u32]| bag.iter().map(|&at| &training[at as usize * WIDTH..][..WIDTH]).collect();
            model.trees().zip(&bags).map(|(tree, bag)| plain_path_length(tree, sample(bag), row)).sum::<f64>() / 12.0
        };
        let lengths = Vec::from_iter(new.chunks(WIDTH).map(mean_length));
        let scores = Vec::from_iter(lengths.iter().map(|length| 0.5f64.powf(length / usual_length(samples))));
        assert_close(&model.path_lengths(&matrix(&new), Run::new()).unwrap(), &lengths, 1e-7);
        assert_close(&predict(&model, &matrix(&new)), &scores, 1e-8);
        assert_close(&predict(&model, &matrix(&new[..WIDTH])), &scores[..1], 1e-8);
    }
}

#[test]
fn a_split_draws_any_varying_feature_and_any_point_of_its_range() {
    // So many constant features make most nodes search for one that varies.
    let mut cells = vec![0.0; 3 * 40];
    (cells[3], cells[30], cells[40 + 3], cells[40 + 30]) = (10.0, 10.0, 1.0, 1.0);
    let model = grow(&isolation().trees(4000), &Table::from_rows(cells, 40).unwrap());
    let mut counts = [[0.0; 5]; 2];
    for root in model.trees().map(|tree| tree.branching(0).unwrap()) {
        let Rule::Threshold { threshold, .. } = root.rule else { panic!("{root:?}") };
        let feature = [3, 30].iter().position(|&feature| feature == root.feature).unwrap();
        counts[feature][(threshold / 2.0) as usize] += 1.0;
    }
    assert_close(counts.as_flattened(), &[400.0; 10], 70.0);
}

#[test]
fn a_rare_category_missing_value_or_weekday_is_strange_and_is_named() {
    let table = mixed(5000);
    let model = grow(&isolation(), &table);
    let scores = predict(&model, &table);
    let reasons = model.outlier_reasons(&table, 1, Run::new()).unwrap();
    for (row, feature) in [(0, 1), (1, 0)] {
        assert!(scores[3..].iter().all(|&score| score < scores[row]), "row {row} has {}", scores[row]);
        assert_eq!(reasons[row].unwrap().feature, feature);
    }
    assert!(reasons.iter().flatten().all(|reason| reason.feature != 2), "an id sets no row apart");

    let small = mixed(250);
    let model = grow(&isolation(), &small);
    let scores = predict(&model, &small);
    assert!(scores[3..].iter().filter(|&&score| score > scores[2]).count() < 10);
    assert_eq!(model.outlier_reasons(&small, 1, Run::new()).unwrap()[2].unwrap().feature, 3);
}

#[test]
fn an_unseen_category_is_strange_and_an_often_missing_value_is_not() {
    let model = grow(&isolation(), &text_table(&["a", "a", "b", "", "a", "b", ""].repeat(100)));
    let [common, missing, unseen] = predict(&model, &text_table(&["a", "", "z"]))[..] else { panic!() };
    assert!(common < 0.55 && missing < 0.55 && unseen > 0.8, "{common} {missing} {unseen}");
}

#[test]
fn equal_rows_have_exactly_the_usual_score() {
    for rows in (1..40).chain([256, 1000]) {
        let model = grow(&isolation().trees(rows + 6), &column(&vec![3.0; rows]));
        assert_eq!(predict(&model, &column(&[3.0, 9.0, f64::NAN, 3.0])), [0.5; 4], "{rows} rows");
    }
}

#[test]
fn shap_values_add_up_to_the_path_length_and_reasons_to_the_score() {
    let table = mixed(300);
    let model = grow(&isolation().trees(20), &table);
    let expected = model.expected_value(Run::new()).unwrap()[0];
    let values = model.shap_values(&table, Run::new()).unwrap();
    let sums = Vec::from_iter(values.chunks(4).map(|row| expected + row.iter().sum::<f64>()));
    assert_close(&sums, &model.path_lengths(&table, Run::new()).unwrap(), 1e-9);

    // One feature is the whole reason.
    let table = column(&uniform(300, 1).iter().map(|draw| draw.powi(4)).collect::<Vec<_>>());
    let model = grow(&isolation(), &table);
    let usual = model.combiner().as_isolation().unwrap().score(model.expected_value(Run::new()).unwrap()[0]);
    let rises = Vec::from_iter(predict(&model, &table).iter().map(|score| (score - usual).max(0.0)));
    let reasons = model.outlier_reasons(&table, 1, Run::new()).unwrap();
    assert_close(&Vec::from_iter(reasons.iter().map(|reason| reason.map_or(0.0, |it| it.effect))), &rises, 1e-5);
}

#[test]
fn threads_layouts_files_and_warm_starts_change_nothing() {
    let data = Dataset::without_target(mixed(3000)).unwrap();
    for settings in [isolation().contamination(0.1), isolation().bootstrap(true).max_features(MaxFeatures::Count(2))] {
        let model = settings.fit(&data, Run::new().threads(1)).unwrap();
        assert_eq!(settings.fit(&data, Run::new().threads(5)).unwrap(), model);
        assert_eq!(reloaded(&model), model);
        assert_eq!(settings.fit_more(&fit(&settings.clone().trees(30), &data), &data, Run::new()).unwrap(), model);
        let on_threads = |threads| model.predict(data.table(), Run::new().threads(threads)).unwrap().into_values();
        assert_eq!(on_threads(1), on_threads(5));
        assert_ne!(predict(&fit(&settings.seed(1), &data), data.table()), on_threads(1));
    }

    let cells = Vec::from_iter(with_missing(uniform(400 * 30, 1)).iter().map(|&x| if x > 0.05 { 0.0 } else { x }));
    let stored = || (0..cells.len()).filter(|&at| cells[at] != 0.0);
    let starts = Vec::from_iter((0..=400).map(|row| stored().take_while(|&at| at < row * 30).count()));
    let places = Vec::from_iter(stored().map(|at| at as u32 % 30));
    let sparse = Table::from_sparse_rows(starts, places, Vec::from_iter(stored().map(|at| cells[at])), 30).unwrap();
    let columns = (0..30).map(|first| Column::numbers(Vec::from_iter(cells[first..].iter().step_by(30).copied())));
    let layouts = [Table::from_columns(columns.collect()).unwrap(), Table::from_rows(cells, 30).unwrap(), sparse];
    let [first, others @ ..] = layouts.map(|table| predict(&grow(&isolation(), &table), &table));
    assert!(others.iter().all(|scores| *scores == first));
}

#[test]
fn contamination_is_the_share_above_the_threshold() {
    let table = matrix(&cells(1000, 1));
    let model = grow(&isolation().contamination(0.03), &table);
    let threshold = |model: &Model| model.combiner().as_isolation().unwrap().threshold;
    let scores = predict(&model, &table);
    assert_eq!(scores.iter().filter(|&&score| Some(score) > threshold(&model)).count(), 30);
    assert_eq!(scores, predict(&grow(&isolation(), &table), &table));
    assert_eq!(threshold(&reloaded(&model.with_threshold(0.7).unwrap())), Some(0.7));
}

#[test]
fn a_row_without_weight_is_never_drawn() {
    let weights = Vec::from_iter((0..1000).map(|row| f64::from(row % 10 == 0)));
    let data = Dataset::without_target(matrix(&cells(1000, 1))).unwrap().weighted(weights).unwrap();
    let mut bags = Vec::from_iter(reloaded(&fit(&isolation(), &data)).bags().unwrap());
    bags.dedup();
    assert_eq!(bags, [Vec::from_iter((0..1000).step_by(10))]);
}

#[test]
fn some_of_the_trees_are_a_forest_too() {
    let table = mixed(300);
    let model = grow(&isolation().trees(5), &table);
    let mut stages = Vec::new();
    model.stages(&table, Run::new(), |stage| stages.push(stage.values().to_vec())).unwrap();
    for count in 1..=5 {
        let expected = predict(&grow(&isolation().trees(count), &table), &table);
        assert_eq!(predict(&model.select_trees(0..count, Run::new()).unwrap(), &table), expected);
        assert_close(&stages[count - 1], &expected, 1e-15);
    }
}

#[test]
fn drift_is_found_in_any_feature() {
    let model = grow(&isolation(), &matrix(&cells(1000, 1)));
    let mut new = cells(1000, 2);
    assert_eq!(model.drift(&matrix(&new), Run::new()).unwrap(), []);
    new[3..].iter_mut().step_by(WIDTH).for_each(|cell| *cell += 0.6);
    assert_eq!(model.drift(&matrix(&new), Run::new()).unwrap()[0].feature, 3);
}

#[test]
fn what_does_not_apply_is_refused_with_the_reason() {
    let labelled = noisy_values(100, 1);
    let table = labelled.table();
    let data = Dataset::without_target(table.borrowed()).unwrap();
    let model = fit(&isolation().trees(3), &data);
    let forest = fit(&Settings::default().tune(false).trees(3), &labelled);
    let run = Run::new();

    assert_refused(isolation().fit(&labelled, run), "where there is a target");
    for algorithm in ALGORITHMS.into_iter().chain([Algorithm::Boosting]) {
        assert_refused(Settings::new(algorithm).fit(&data, run), "there is no target");
    }
    assert_refused(isolation().min_leaf(3).fit(&data, run), "does not apply to an isolation forest");
    assert_refused(isolation().threshold(Threshold::Auto).fit(&data, run), "does not apply to an isolation forest");
    assert_refused(isolation().contamination(0.6).fit(&data, run), "at most 0.5");
    assert_refused(Settings::default().contamination(0.1).fit(&labelled, run), "contamination");
    assert_refused(isolation().fit(&Dataset::without_target(column(&[f64::INFINITY])).unwrap(), run), "infinity");
    assert_refused(isolation().fit_more(&forest, &data, run), "isolation forest");
    assert_refused(Settings::default().fit_more(&model, &labelled, run), "isolation forest");

    assert_refused(model.evaluate(&labelled, run), "without a target");
    assert_refused(model.out_of_bag(&data, run).map(drop), "without a target");
    assert_refused(model.oob_importance(&labelled, run), "without a target");
    assert_refused(model.rank_features(&labelled, run).map(drop), "isolation forest");
    assert_refused(model.scores_by_trees(&labelled, false, run), "without a target");
    assert_refused(model.importances(run), "splits at random");
    assert_refused(model.pruning_path(0), "splits at random");
    assert_refused(model.predict_interval(table, 0.9, run), "no target");
    assert_refused(model.predict_quantiles(table, &[0.5], run), "no target");
    assert_refused(model.neighbors(table, None, 1, run), "isolation forest");
    assert_refused(model.with_members(&forest.members(run).unwrap(), run), "cannot");
    assert_refused(Model::merge(&[forest.clone(), model], run), "isolation forest");
    assert_refused(forest.path_lengths(table, run), "only an isolation forest");
    assert_refused(forest.outlier_reasons(table, 1, run), "only an isolation forest");
}

#[cfg(feature = "serde")]
#[test]
fn serde_takes_the_settings_and_the_model() {
    use serde_json::{from_value, json, to_value};
    let settings = isolation().trees(3).max_samples(Amount::Count(64)).bootstrap(true).contamination(0.1);
    let form =
        json!({ "algorithm": "isolation", "trees": 3, "max_samples": 64, "bootstrap": true, "contamination": 0.1 });
    assert_eq!(to_value(&settings).unwrap(), form);
    assert_eq!(from_value::<Settings>(form).unwrap(), settings);
    let model = grow(&settings, &mixed(100));
    assert_eq!(from_value::<Model>(to_value(&model).unwrap()).unwrap(), model);
}
