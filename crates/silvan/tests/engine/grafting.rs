//! Forests that are grown on the parts of a table, against counts of the rows and against one machine's forest.

use silvan::learn::grafting::{Budget, Census, Top};
use silvan::settings::Value;
use silvan::{
    Algorithm, Amount, ClassWeights, Column, Criterion, Dataset, FeatureSampling, Model, Run, Settings, Table, Target,
};

use crate::support::*;

const ROWS: usize = 4000;
const REGION_ROWS: usize = 800;

struct Grafted {
    model: Model,
    tops: Vec<Top>,
    /// The size of each lot of each top.
    lot_bytes: Vec<usize>,
}

/// The parts are consecutive rows, and everything goes through its bytes.
fn graft_within(settings: &Settings, data: &Dataset, budget: Budget, run: Run) -> Grafted {
    let all = Vec::from_iter(0..data.rows());
    let parts: Vec<_> = all.chunks(700).map(|rows| data.select(rows).unwrap()).collect();
    let share = budget.region_rows as f64 / data.rows() as f64;
    let sampled: Vec<_> = (0..).zip(uniform(data.rows(), 99)).filter(|row| row.1 < share).map(|row| row.0).collect();
    let mut census = Census::default();
    for part in &parts {
        census.add(Census::from_bytes(&Census::of(settings, part).unwrap().to_bytes().unwrap()).unwrap()).unwrap();
    }
    let tops = settings.grow_tops(&census, &data.select(&sampled).unwrap(), budget, run).unwrap();
    let (mut groups, mut lot_bytes) = (Vec::new(), Vec::new());
    for top in &tops {
        let top = Top::from_bytes(&top.to_bytes(run).unwrap(), run).unwrap();
        let mut lots = vec![Vec::new(); top.lots()];
        for (number, part) in parts.iter().enumerate() {
            top.route(settings, part, number, run).unwrap().into_iter().for_each(|(lot, piece)| lots[lot].push(piece));
        }
        lot_bytes.extend(lots.iter().map(|pieces| pieces.concat().len()));
        let grown: Vec<_> = lots.iter().rev().map(|pieces| top.grow(settings, pieces, run).unwrap()).collect();
        groups.push(top.graft(settings, &grown, run).unwrap());
    }
    let model = groups[0].with_members(&groups, run).unwrap();
    assert_eq!(reloaded(&model), model);
    Grafted { model, tops, lot_bytes }
}

fn budget() -> Budget {
    let mut budget = Budget::new(REGION_ROWS);
    budget.tops = 2;
    budget
}

fn graft(settings: &Settings, data: &Dataset) -> Model {
    graft_within(settings, data, budget(), Run::new()).model
}

/// A rising number, a number with missing values, and towns of which many are too rare for a sample. The score depends
/// on all of them.
fn mixed(seed: u64) -> (Table<'static>, Vec<f64>) {
    let x = uniform(4 * ROWS, seed);
    let rows = || x.chunks(4).enumerate();
    let town = |row: &[f64]| (row[1].powi(4) * 400.0) as usize;
    let rising: Vec<_> = rows().map(|(index, _)| index as f64 / ROWS as f64).collect();
    let sizes: Vec<_> = rows().map(|(_, row)| if row[2] < 0.1 { f64::NAN } else { row[0] }).collect();
    let towns: Vec<_> = rows().map(|(_, row)| (row[2] < 0.95).then(|| format!("town {}", town(row)))).collect();
    let scores = rows().map(|(index, row)| rising[index] + row[0] + (town(row) % 2) as f64 + row[3] / 2.0).collect();
    let towns = Column::text(towns.iter().map(Option::as_deref));
    (Table::from_columns(vec![Column::numbers(rising), Column::numbers(sizes), towns]).unwrap(), scores)
}

/// Three classes, and a fourth that one row has.
fn mixed_classes(seed: u64) -> Dataset<'static> {
    let (table, scores) = mixed(seed);
    let mut labels: Vec<_> = scores.iter().map(|score| (score / 1.2) as i64).collect();
    labels[ROWS - 1] = 7;
    classes(table, &labels)
}

fn mixed_values(seed: u64) -> Dataset<'static> {
    let (table, scores) = mixed(seed);
    values(table, &scores)
}

fn sparse_values() -> Dataset<'static> {
    let (mut starts, mut columns, mut cells, mut targets) = (vec![0], Vec::new(), Vec::new(), Vec::new());
    for row in uniform(12 * ROWS, 5).chunks(12) {
        let stored = || (0..).zip(row.iter().copied()).filter(|cell| cell.1 > 0.7);
        columns.extend(stored().map(|cell| cell.0));
        cells.extend(stored().map(|cell| cell.1 as f32));
        starts.push(cells.len());
        targets.push(stored().map(|cell| f64::from(cell.0) * cell.1).sum());
    }
    values(Table::from_sparse_rows(starts, columns, cells, 12).unwrap(), &targets)
}

/// Each leaf must hold just what the rows that reach it add up to.
#[track_caller]
fn assert_leaves_count_every_row(model: &Model, data: &Dataset) {
    let (trees, ends) = (model.trees().len(), model.leaves(data.table(), Run::new()).unwrap());
    let width: usize = model.outputs().iter().map(|output| output.width()).sum();
    for (index, tree) in model.trees().enumerate() {
        let (mut rows, mut weights) = (vec![0; tree.nodes()], vec![0.0; tree.nodes()]);
        let mut sums = vec![0.0; tree.nodes() * width];
        for row in 0..data.rows() {
            let (node, weight) = (ends[row * trees + index] as usize, data.weights().map_or(1.0, |all| all[row]));
            rows[node] += u32::from(weight > 0.0);
            weights[node] += weight;
            let mut slot = node * width;
            for target in data.targets() {
                match target.as_classes() {
                    Some(classes) => sums[slot + classes[row] as usize] += weight,
                    None => sums[slot] += weight * target.as_values().unwrap()[row],
                }
                slot += target.output().width();
            }
        }
        let (stats, answers) = (model.node_stats(index).unwrap(), model.node_values(index).unwrap());
        for node in (0..tree.nodes()).filter(|&node| tree.children(node).is_empty()) {
            let means: Vec<_> = sums[node * width..][..width].iter().map(|sum| sum / weights[node]).collect();
            assert_eq!(stats.rows[node], rows[node]);
            assert_close(&[stats.weights[node]], &[weights[node]], 1e-9);
            assert_close(&answers[node * width..][..width], &means, 1e-9);
        }
    }
}

#[test]
fn without_a_bootstrap_every_leaf_holds_exactly_the_rows_that_reach_it() {
    let weights: Vec<_> = uniform(ROWS, 3).into_iter().map(|weight| (weight - 0.2).max(0.0)).collect();
    let (table, scores) = mixed(1);
    let outputs = [0.8, 1.7].map(|step| Target::integers(scores.iter().map(|score| (score / step) as i64)).unwrap());
    let tables = [
        mixed_classes(1),
        mixed_values(1),
        mixed_classes(2).weighted(&weights[..]).unwrap(),
        sparse_values().weighted(&weights[..]).unwrap(),
        Dataset::with_targets(table, outputs.into()).unwrap(),
    ];
    for data in &tables {
        for settings in [Settings::default().bootstrap(false).min_split(5), Settings::new(Algorithm::ExtraTrees)] {
            let settings = settings.trees(3);
            let (model, alone) = (graft(&settings, data), fit(&settings, data));
            assert_leaves_count_every_row(&model, data);
            assert_eq!((model.schema(), model.outputs()), (alone.schema(), alone.outputs()));
            assert_eq!(model.settings(), alone.settings());
            let root = |model: &Model| model.node_stats(2).unwrap().impurities[0];
            assert_close(&[root(&model)], &[root(&alone)], 1e-9);
        }
    }
}

#[test]
fn it_scores_as_well_as_one_machine_and_no_two_trees_are_equal() {
    for table in [mixed_classes, mixed_values] {
        let (settings, train, test) = (Settings::default().trees(24).tune(false), table(1), table(2));
        let model = graft_within(&settings, &train, Budget::new(REGION_ROWS), Run::new()).model;
        let (grafted, alone) = (score(&model, &test), score(&fit(&settings, &train), &test));
        assert!(grafted > alone - 0.02, "{grafted} against {alone}");
        let answers = |member: &Model| predict(member, test.table());
        let members: Vec<_> = model.members(Run::new()).unwrap().iter().map(answers).collect();
        assert!((1..24).all(|index| !members[..index].contains(&members[index])));
    }
}

#[test]
fn bags_weigh_the_classes_as_on_one_machine() {
    let (table, scores) = mixed(1);
    let plain = classes(table, &scores.iter().map(|&score| i64::from(score > 2.3)).collect::<Vec<_>>());
    let heavy = plain.clone().weighted(scores.iter().map(|score| score * score * 1e300).collect::<Vec<_>>()).unwrap();
    let forest = Settings::default().trees(6).tune(false);
    let weighed = |class_weights| forest.clone().class_weights(class_weights);
    for settings in [
        forest.clone(),
        forest.clone().max_samples(Amount::Fraction(0.5)),
        forest.clone().max_samples(Amount::Count(2500)).bootstrap(false),
        weighed(ClassWeights::Balanced),
        weighed(ClassWeights::BalancedDraws),
        weighed(ClassWeights::BalancedPerBag),
        weighed(ClassWeights::Given(vec![vec![1.0, 3.0]])),
    ] {
        for data in [&plain, &heavy] {
            let roots = |model: Model| {
                let mean = |of: &dyn Fn(usize) -> f64| (0..6).map(of).sum::<f64>() / 6.0;
                let rows = mean(&|tree| model.node_stats(tree).unwrap().rows[0].into());
                [rows / ROWS as f64, mean(&|tree| model.node_values(tree).unwrap()[1])]
            };
            assert_close(&roots(graft(&settings, data)), &roots(fit(&settings, data)), 0.025);
        }
    }
}

#[test]
fn limits_hold_for_whole_trees() {
    let (data, forest) = (mixed_values(1), Settings::default().trees(4));
    assert!(graft(&forest.clone().max_depth(7), &data).trees().all(|tree| tree.depth() == 7));
    for min_leaf in [Amount::Count(20), Amount::Fraction(0.005)] {
        let model = graft(&forest.clone().min_leaf(min_leaf), &data);
        assert!((0..4).all(|tree| model.node_stats(tree).unwrap().rows.into_iter().min() == Some(20)));
    }
}

#[test]
fn a_top_whose_lopsided_splits_use_up_the_depth_says_so() {
    let check = |data: &Dataset, depth| {
        let settings = Settings::default().trees(2).max_depth(depth);
        graft_within(&settings, data, budget(), Run::new()).tops.iter().try_for_each(Top::check_depth)
    };
    let flags: Vec<_> = uniform(60 * ROWS, 1).into_iter().map(|draw| f64::from(draw < 0.03)).collect();
    let counts: Vec<_> = flags.chunks(60).map(|row| row.iter().sum()).collect();
    let rare_flags = values(Table::from_rows(&flags, 60).unwrap(), &counts);
    assert_refused(check(&rare_flags, 8), "max_depth");
    assert!(check(&rare_flags, 200).is_ok() && check(&mixed_values(1), 8).is_ok());
}

/// Two columns of float64, and a byte for the class.
const ROW_BYTES: usize = 17;

#[test]
fn regions_are_small_even_if_the_sample_is_pure_or_most_rows_are_equal() {
    let x = uniform(2 * ROWS, 1);
    let is_odd = |row: usize| row.is_multiple_of(40);
    let tied: Vec<_> =
        (0..2 * ROWS).map(|cell| if is_odd(cell / 2) { x[cell] } else { [0.5, f64::NAN][cell % 2] }).collect();
    let labels: Vec<_> = (0..ROWS).map(|row| if is_odd(row) { 2 } else { i64::from(row % 4 == 1) }).collect();
    let settings = Settings::default().trees(2).bootstrap(false);
    let small = |settings: &Settings, data: &Dataset| {
        let Grafted { model, lot_bytes, .. } = graft_within(settings, data, budget(), Run::new());
        // A thinned row also carries its weight.
        assert!(lot_bytes.iter().all(|&bytes| bytes < REGION_ROWS * (ROW_BYTES + 8)), "{lot_bytes:?}");
        model
    };

    let one_of_a_kind = classes(Table::from_rows(&x, 2).unwrap(), &Vec::from_iter((0..4000).map(|row| row / 3999)));
    assert_leaves_count_every_row(&small(&settings, &one_of_a_kind), &one_of_a_kind);

    let crowded = classes(Table::from_rows(&tied, 2).unwrap(), &labels);
    let model = small(&settings, &crowded);
    assert_close(&predict(&model, crowded.table())[3..6], &[0.744, 0.256, 0.0], 0.07);
    let root = model.node_class_weights(0).unwrap().unwrap();
    assert_eq!(root[2], 100.0);
    assert_close(&[root[0] + root[1]], &[3900.0], 700.0);

    let stumps = small(&settings.max_depth(1), &one_of_a_kind);
    assert_close(&[stumps.node_stats(0).unwrap().weights[0]], &[4000.0], 400.0);
}

#[test]
fn leaves_grow_until_the_forest_fits_unless_the_trees_are_limited() {
    let (data, forest) = (noisy_values(ROWS, 1), Settings::default().trees(4));
    let within = |settings: &Settings, bytes| {
        let mut budget = budget();
        budget.forest_bytes = Some(bytes);
        graft_within(settings, &data, budget, Run::new())
    };
    let Grafted { model, tops, .. } = within(&forest, 200_000);
    let min_leaf = tops[0].raised_min_leaf().unwrap();
    let leaves: usize = model.trees().map(|tree| tree.leaves()).sum();
    assert!((1000..1600).contains(&leaves) && !tops[0].exceeds_budget(), "{leaves}");
    assert_eq!(model.settings().get("min_leaf"), Some(&Value::Count(min_leaf as u64)));
    assert_eq!(model, graft(&forest.clone().min_leaf(min_leaf), &data));

    let mut of_file = budget();
    of_file.compressed_bytes = Some(50_000);
    let parts = graft_within(&forest, &data, of_file, Run::new()).model.to_parts(Run::new()).unwrap();
    assert!((35_000..55_000).contains(&parts.concat().len()), "{}", parts.concat().len());

    assert!(within(&forest, 100).tops[0].exceeds_budget());
    assert_eq!(within(&forest, 1 << 30).tops[0].raised_min_leaf(), None);
    assert_eq!(within(&forest.max_depth(99), 100).tops[0].raised_min_leaf(), None);
}

#[test]
fn threads_change_nothing_and_the_rarer_text_is_that_of_the_table() {
    let labels = uniform(ROWS, 99).into_iter().map(|draw| if draw < 0.3 { "sampled" } else { "other" });
    let data = Dataset::new(mixed(1).0, Target::text(labels).unwrap()).unwrap();
    let on = |threads| graft_within(&Settings::default().trees(7), &data, budget(), Run::new().threads(threads)).model;
    assert_eq!(on(1), on(3));
    assert_eq!(on(1).decision().unwrap().positive, 1);
}

#[test]
fn what_needs_a_whole_tree_or_more_room_is_refused() {
    let forest = Settings::default;
    let check = |settings: Settings| settings.check_grafting(ROWS, 1, budget());
    assert!(check(forest().min_leaf(20).max_depth(7)).is_ok());
    for (settings, words) in [
        (forest().max_leaves(50), "max_leaves"),
        (forest().ccp_alpha(0.1), "ccp_alpha"),
        (forest().criterion(Criterion::AbsoluteError), "criterion"),
        (forest().feature_sampling(FeatureSampling::Tree), "feature_sampling"),
        (forest().quantiles(true), "quantiles"),
        (forest().max_depth(6), "max_depth"),
        (forest().min_leaf(50), "min_leaf"),
        (Settings::new(Algorithm::AdaBoost), "algorithm"),
    ] {
        assert_refused(check(settings), words);
    }
    assert_refused(forest().check_grafting(ROWS, 1, Budget::new(300)), "at least 358 rows");

    let (data, other) = (mixed_classes(1), noisy_classes(50, 1));
    let mut census = Census::of(&forest(), &data).unwrap();
    assert_refused(forest().max_leaves(9).grow_tops(&census, &data, budget(), Run::new()), "max_leaves");
    let top = &forest().grow_tops(&census, &data, budget(), Run::new()).unwrap()[0];
    assert_refused(census.add(Census::of(&forest(), &other).unwrap()), "differ");
    assert_refused(top.route(&forest(), &other, 0, Run::new()), "other classes");
    assert_refused(top.grow(&forest(), &[b"junk"], Run::new()), "not from this fit");
}
