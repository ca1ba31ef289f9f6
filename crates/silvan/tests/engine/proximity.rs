use std::cmp::Reverse;

use silvan::{Algorithm, Model, Run, Settings, Table};

use crate::support::*;

/// For each row of `table`, the trees in which it meets each row of `others`.
fn meetings(model: &Model, table: &Table, others: &Table) -> Vec<Vec<usize>> {
    let trees = model.trees().len();
    let [own, others] = [table, others].map(|table| model.leaves(table, Run::new()).unwrap());
    let count = |a: &[u32], b: &[u32]| a.iter().zip(b).filter(|(a, b)| a == b).count();
    own.chunks(trees).map(|row| others.chunks(trees).map(|other| count(row, other)).collect()).collect()
}

/// Leaves of one row, of a few, of hundreds, and of so many that rows have the same leaves in all trees.
fn forests() -> Vec<(Model, Table<'static>)> {
    let forest = Settings::default().tune(false).trees(40);
    let all = [tree(), forest.clone(), forest.clone().min_leaf(10), forest.clone().max_depth(3), forest.max_depth(1)];
    let of =
        |settings: Settings| [noisy_values, noisy_classes].map(|data| (fit(&settings, &data(900, 1)), noisy(900, 1).0));
    all.into_iter().flat_map(of).collect()
}

#[test]
fn neighbors_are_those_of_comparing_all_pairs() {
    let new = noisy(150, 2).0;
    for (model, training) in forests() {
        for table in [Some(&new), None] {
            let all = meetings(&model, table.unwrap_or(&training), &training);
            let by_nearness = |(row, counts): (usize, &Vec<usize>)| {
                let mut others: Vec<_> = (0..counts.len()).filter(|&other| table.is_some() || other != row).collect();
                others.sort_by_key(|&other| Reverse(counts[other]));
                others.iter().map(|&other| (other as u32, counts[other] as f64 / model.trees().len() as f64)).collect()
            };
            let expected: Vec<Vec<_>> = all.iter().enumerate().map(by_nearness).collect();
            for k in [1, 5, 60] {
                let found = model.neighbors(&training, table, k, Run::new()).unwrap();
                let found = found.rows.into_iter().zip(found.proximities);
                assert!(found.eq(expected.iter().flat_map(|row| row[..k].iter().copied())), "k = {k}");
            }
        }
    }
}

#[test]
fn the_matrix_has_every_pair_that_meets_and_no_other() {
    let new = noisy(40, 2).0;
    for (model, training) in forests() {
        for others in [Some(&training), None] {
            let matrix = model.proximities(&new, others, Run::new()).unwrap();
            for (ends, counts) in matrix.starts.windows(2).zip(meetings(&model, &new, others.unwrap_or(&new))) {
                let found = (ends[0]..ends[1]).map(|entry| (matrix.columns[entry], matrix.values[entry]));
                let met = (0..).zip(counts).filter(|&(_, count)| count > 0);
                assert!(found.eq(met.map(|(row, count)| (row, count as f64 / model.trees().len() as f64))));
            }
            assert_eq!(matrix.starts.len(), 41);
        }
    }
}

#[test]
fn a_matrix_that_no_machine_holds_is_refused_at_once_and_its_neighbors_are_not() {
    let model = fit(&tree().max_depth(1), &values(column(&[0.0, 1.0]), &[0.0, 1.0]));
    let rows = column(&vec![0.0; 1_000_000]);
    assert_refused(model.proximities(&rows, None, Run::new()), "not enough memory");
    assert_eq!(model.neighbors(&rows, None, 2, Run::new()).unwrap().rows[..8], [1, 2, 0, 2, 0, 1, 0, 1]);
}

#[test]
fn boosters_and_impossible_counts_are_refused() {
    let data = noisy_values(50, 1);
    let booster = fit(&Settings::new(Algorithm::Boosting).tune(false), &data);
    assert_refused(booster.neighbors(data.table(), None, 1, Run::new()), "gradient boosting adds up");
    assert_refused(booster.proximities(data.table(), None, Run::new()), "proximities need a forest");
    let model = fit(&tree(), &data);
    assert_refused(model.neighbors(data.table(), None, 50, Run::new()), "from 1 to the 49 rows");
    assert_refused(model.neighbors(data.table(), Some(data.table()), 0, Run::new()), "from 1 to the 50 rows");
}
