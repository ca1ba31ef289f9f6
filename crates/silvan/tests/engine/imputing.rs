use silvan::data::Unit;
use silvan::{Column, Error, Imputation, Imputer, Model, Run, Table};

use crate::support::*;

const LEVELS: [&str; 3] = ["low", "middle", "high"];

/// Three noisy copies of one number, and its third as a level.
fn truth(rows: usize, seed: u64) -> [Vec<f64>; 4] {
    let common = uniform(rows, seed);
    let copy = |salt| common.iter().zip(uniform(rows, seed + salt)).map(|(value, noise)| value + 0.3 * noise).collect();
    [copy(10), copy(20), copy(30), common.iter().map(|value| (3.0 * value).floor()).collect()]
}

/// The same, with this share of the cells missing.
fn holed(rows: usize, seed: u64, share: f64) -> Table<'static> {
    let column = |(index, values): (usize, Vec<f64>)| {
        let draws = uniform(rows, seed + 100 + index as u64);
        let cells = values.into_iter().zip(draws).map(|(value, draw)| (draw >= share).then_some(value));
        match index {
            3 => Column::text(cells.map(|cell| Some(LEVELS[cell? as usize]))),
            _ => Column::numbers(cells.map(|cell| cell.unwrap_or(f64::NAN)).collect::<Vec<_>>()),
        }
    };
    Table::from_columns(truth(rows, seed).into_iter().enumerate().map(column).collect()).unwrap()
}

fn quick() -> Imputation {
    Imputation::default().trees(50)
}

fn cells(table: &Table, position: usize) -> Vec<Option<String>> {
    match table.column(position).unwrap() {
        Column::Numeric { values, .. } => {
            values.iter().map(|value| (!value.is_nan()).then(|| value.to_string())).collect()
        }
        Column::Categorical { codes, levels } => codes.iter().map(|&code| levels.get(code as usize).cloned()).collect(),
    }
}

#[test]
fn the_error_out_of_bag_is_that_on_new_rows_even_where_much_is_missing() {
    let imputer = quick().fit(&holed(1500, 1, 0.35), Run::new()).unwrap();
    let fills = imputer.fill(&holed(3000, 2, 0.35), Run::new()).unwrap();
    let levels = imputer.schema().levels(3).unwrap();
    for (column, (fills, truth)) in fills.iter().zip(truth(3000, 2)).enumerate() {
        let loss = |fill: &silvan::Fill| match column {
            3 => f64::from(levels[fill.value as usize] != LEVELS[truth[fill.row] as usize]),
            _ => (fill.value - truth[fill.row]).powi(2),
        };
        let mean = fills.iter().map(loss).sum::<f64>() / fills.len() as f64;
        let actual = if column == 3 { mean } else { mean.sqrt() };
        let error = imputer.error(column).unwrap();
        assert!((error.out_of_bag / actual - 1.0).abs() < 0.15, "{column}: {error:?} {actual}");
        assert!(actual < 0.5 * error.guessing, "{column}: {error:?} {actual}");
    }
}

#[test]
fn known_cells_stay_and_a_row_is_filled_alike_in_any_company() {
    let imputer = quick().fit(&holed(200, 1, 0.2), Run::new()).unwrap();
    let table = holed(60, 2, 0.3);
    let filled = imputer.transform(&table, Run::new()).unwrap();
    let alone = imputer.transform(&table.select(&[7, 3]).unwrap(), Run::new()).unwrap();
    assert_eq!(filled.missing_count(), 0);
    for position in 0..4 {
        let after = cells(&filled, position);
        assert!(cells(&table, position).iter().zip(&after).all(|(before, after)| before.is_none() || before == after));
        assert_eq!(cells(&alone, position), [after[7].clone(), after[3].clone()]);
    }
}

#[test]
fn one_seed_gives_one_imputer_and_its_file_holds_all_of_it() {
    let table = holed(150, 1, 0.2);
    let imputer = quick().fit(&table, Run::new().threads(1)).unwrap();
    assert_eq!(quick().fit(&table, Run::new().threads(3)).unwrap(), imputer);
    assert_ne!(quick().seed(1).fit(&table, Run::new()).unwrap(), imputer);
    let bytes = imputer.to_bytes(Run::new()).unwrap();
    assert_eq!(Imputer::from_bytes(&bytes, Run::new()).unwrap(), imputer);
    assert!(matches!(Model::from_bytes(&bytes, Run::new()), Err(Error::HoldsImputer)));
    let model = fit(&tree(), &noisy_values(20, 1)).to_bytes(Run::new()).unwrap();
    assert!(matches!(Imputer::from_bytes(&model, Run::new()), Err(Error::NotAnImputer)));
}

#[test]
fn ids_and_empty_columns_stay_and_dates_booleans_and_constants_get_known_values() {
    let rows = 40;
    let but_first = |value: &dyn Fn(usize) -> f64| {
        (0..rows).map(|row| if row == 0 { f64::NAN } else { value(row) }).collect::<Vec<_>>()
    };
    let ids: Vec<String> = (0..rows).map(|row| format!("id{row}")).collect();
    let table = Table::from_columns(vec![
        Column::text(ids.iter().enumerate().map(|(row, id)| (row > 0).then_some(id.as_str()))),
        Column::numbers(vec![f64::NAN; rows]),
        Column::numbers(but_first(&|_| 0.1)),
        Column::Numeric { values: but_first(&|row| (row % 2) as f64).into(), unit: Unit::Boolean },
        Column::Numeric {
            values: but_first(&|row| 86_400.0 * (row % 2 * 9 + row % 3) as f64).into(),
            unit: Unit::Time,
        },
        Column::numbers((0..rows).map(|row| (row % 2) as f64).collect::<Vec<_>>()),
    ])
    .unwrap();
    let imputer = quick().fit(&table, Run::new()).unwrap();
    let filled = imputer.transform(&table, Run::new()).unwrap();
    let first: Vec<_> = (0..5).map(|position| cells(&filled, position)[0].clone()).collect();
    assert_eq!(first[..4], [None, None, Some("0.1".into()), Some("0".into())]);
    assert!(["0", "86400", "172800"].contains(&first[4].as_deref().unwrap()), "{first:?}");
    assert_eq!((0..4).map(|column| imputer.fills(column)).collect::<Vec<_>>(), [false, false, true, true]);
}

#[test]
fn an_unseen_level_stays_and_a_skipped_column_gets_its_mean() {
    let table = |numbers: Vec<f64>, text: &[Option<&str>]| {
        Table::from_columns(vec![Column::numbers(numbers), Column::text(text.iter().copied())]).unwrap()
    };
    let training = table(vec![1.0, 2.0, 6.0], &[Some("a"), None, Some("b")]);
    let imputer = quick().skip_complete(true).fit(&training, Run::new()).unwrap();
    let filled = imputer.transform(&table(vec![f64::NAN], &[Some("c")]), Run::new()).unwrap();
    assert_eq!([cells(&filled, 0), cells(&filled, 1)], [[Some("3".into())], [Some("c".into())]]);
    assert_eq!(imputer.error(0), None);
    assert_refused(imputer.fill(&table(vec![f64::INFINITY], &[None]), Run::new()), "infinity");
    assert_refused(quick().rounds(0).fit(&training, Run::new()), "rounds must be from 1");
}

#[test]
fn a_lone_column_gets_its_mean() {
    let table = column(&[1.0, f64::NAN, 4.0]);
    assert_eq!(quick().fit(&table, Run::new()).unwrap().fill(&table, Run::new()).unwrap()[0][0].value, 2.5);
}

/// Two missing copies of a number would otherwise keep each other near their means.
#[test]
fn equal_columns_that_are_missing_together_follow_a_noisy_one() {
    let [noisy, ..] = truth(2000, 1);
    let common = uniform(2000, 1);
    let holed = |seed| {
        let cells = common.iter().zip(uniform(2000, seed));
        Column::numbers(cells.map(|(&value, draw)| if draw < 0.3 { f64::NAN } else { value }).collect::<Vec<_>>())
    };
    let table = Table::from_columns(vec![holed(7), holed(8), Column::numbers(noisy)]).unwrap();
    let fills = Imputation::default().fit(&table, Run::new()).unwrap().fill(&table, Run::new()).unwrap();
    let misses = fills[0].iter().filter(|fill| fills[1].iter().any(|other| other.row == fill.row));
    let squares: Vec<f64> = misses.map(|fill| (fill.value - common[fill.row]).powi(2)).collect();
    // The noise alone leaves 0.08, and the mean 0.29.
    let error = (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
    assert!(error < 0.1, "{error}");
}
