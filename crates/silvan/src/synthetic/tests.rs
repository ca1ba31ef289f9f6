use super::Synthetic;
use crate::{Baseline, Dataset, Error, Run, Settings, Table, Target};

fn rows(synthetic: &Synthetic) -> Vec<Vec<f64>> {
    synthetic.stream().unwrap().1.collect()
}

/// How much of one column is a linear function of the first two.
fn explained(rows: &[Vec<f64>], column: usize) -> f64 {
    let table = Table::from_rows(rows.iter().flat_map(|row| [row[0], row[1]]).collect::<Vec<_>>(), 2).unwrap();
    let target = Target::values(rows.iter().map(|row| row[column]).collect::<Vec<_>>()).unwrap();
    let data = Dataset::new(table, target).unwrap();
    Baseline::Ridge.fit(&data, Run::new()).unwrap().score(&data, Run::new()).unwrap()
}

#[test]
fn features_are_of_the_kind_that_their_names_say() {
    let synthetic = Synthetic::classification().features(5);
    let names = ["informative_1", "informative_2", "redundant_1", "redundant_2", "noise_1", "y"];
    assert_eq!(synthetic.stream().unwrap().0, names);
    let rows = rows(&synthetic);
    assert!(explained(&rows, 2) > 0.999 && explained(&rows, 3) > 0.999 && explained(&rows, 4) < 0.02);
    let model = Settings::default().trees(20).fit(&synthetic.dataset().unwrap(), Run::new()).unwrap();
    assert!(model.importances(Run::new()).unwrap()[4] < 0.1);
}

#[test]
fn clusters_lie_on_their_own_corners_and_classes_are_equal() {
    let rows = rows(&Synthetic::classification().rows(800).classes(4).features(3).separation(100.0).noise(0.0));
    let mut corners = std::collections::BTreeMap::new();
    for row in &rows {
        assert!(row[..3].iter().all(|value| (value.abs() - 100.0).abs() < 10.0));
        *corners.entry((row[3] as u8, [0, 1, 2].map(|axis| row[axis] > 0.0))).or_insert(0) += 1;
    }
    assert!(corners.len() == 8 && corners.values().all(|&count| count == 100), "{corners:?}");
}

#[test]
fn a_regression_target_has_the_noise_asked_for() {
    let explained = explained(&rows(&Synthetic::regression().rows(4000).features(2).noise(1.0)), 2);
    assert!((explained - 0.5).abs() < 0.03, "{explained}");
}

#[test]
fn a_seed_decides_the_rows_and_more_rows_extend_fewer() {
    let synthetic = Synthetic::classification().rows(10);
    assert_eq!(rows(&synthetic), rows(&synthetic.clone().rows(20))[..10]);
    assert_ne!(rows(&synthetic), rows(&synthetic.seed(1)));
}

#[test]
fn defaults_make_room_and_contradictions_name_their_setting() {
    let classes = Synthetic::classification;
    assert!((1..5).all(|features| classes().features(features).rows(4).dataset().is_ok()));
    for (synthetic, name) in [
        (classes().rows(0), "rows"),
        (classes().features(usize::MAX), "features"),
        (classes().informative(21), "informative"),
        (classes().informative(1).classes(3), "informative"),
        (classes().features(1).classes(3), "features"),
        (classes().redundant(19), "redundant"),
        (classes().noise(f64::NAN), "noise"),
        (classes().classes(usize::MAX), "classes"),
        (classes().clusters(0), "clusters"),
        (Synthetic::regression().classes(3), "classes"),
    ] {
        assert!(matches!(synthetic.dataset(), Err(Error::Setting { setting, .. }) if setting == name), "{name}");
    }
    assert!(matches!(classes().features(50_000).informative(50_000).dataset(), Err(Error::TooLarge { .. })));
}
