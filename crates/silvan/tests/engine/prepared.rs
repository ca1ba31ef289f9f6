//! A table that is prepared once serves many fits.

use silvan::{Algorithm, Base, ClassWeights, Column, MaxFeatures, Run, Settings, Table};

use crate::support::*;

#[test]
fn a_prepared_table_gives_each_fit_its_own_model_whatever_prepared_it() {
    let rows = 300;
    let levels = Column::text((0..rows).map(|row| ["a", "b", "c", "d"].get(row % 5).copied()));
    let mut columns: Vec<_> = (0..9).map(|seed| Column::numbers(uniform(rows, seed))).collect();
    columns.push(levels);
    let labels: Vec<i64> =
        uniform(rows, 0).iter().zip(0..).map(|(x, row)| (3.0 * x) as i64 * (row % 5).min(1)).collect();
    let plain = classes(Table::from_columns(columns).unwrap(), &labels);
    // No row of the level `b` has weight.
    let weighted = plain.clone().weighted(Vec::from_iter((0..rows).map(|row| (row % 5).abs_diff(1) as f64))).unwrap();
    let all = [
        Settings::default().trees(3).max_features(MaxFeatures::Count(1)),
        Settings::default().trees(3).class_weights(ClassWeights::Given(vec![vec![1.0, 0.0, 2.0]])),
        Settings::new(Algorithm::ExtraTrees).trees(3),
        Settings::new(Algorithm::AdaBoost).trees(3),
        tree().base(Base::C45),
    ];
    for data in [plain, weighted] {
        for preparing in &all {
            let prepared = preparing.prepare(&data, Run::new()).unwrap();
            all.iter().for_each(|own| assert_eq!(own.fit_prepared(&prepared, Run::new()).unwrap(), fit(own, &data)));
        }
    }
}

#[test]
fn random_cuts_take_a_table_that_was_too_large_to_list_its_values() {
    let data = values(Table::from_rows(uniform(1100 * 1000, 0), 1000).unwrap(), &uniform(1100, 1));
    let prepared = Settings::default().prepare(&data, Run::new()).unwrap();
    let extra = Settings::new(Algorithm::ExtraTrees).trees(1).max_depth(3);
    assert_eq!(extra.fit_prepared(&prepared, Run::new()).unwrap(), fit(&extra, &data));
}
