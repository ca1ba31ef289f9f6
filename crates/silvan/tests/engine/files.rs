//! The model file.

use silvan::{Algorithm, Base, ClassWeights, Column, Criterion, Error, Model, Run, Settings, Table};

use crate::support::*;

/// Between them, these use every part of the file.
fn models() -> Vec<Model> {
    let levels = Column::text((0..30).map(|row| ["a", "b", "c"].get(row % 4).copied()));
    let table = Table::from_columns(vec![Column::numbers(uniform(30, 0)), levels]).unwrap();
    let y: Vec<f64> = uniform(30, 1).iter().zip(0..).map(|(noise, row)| 2.0 * noise + f64::from(row % 2)).collect();
    let labels = classes(table.clone(), &y.iter().map(|&value| value as i64).collect::<Vec<_>>());
    let weighted = values(table, &y).weighted(uniform(30, 2)).unwrap();
    vec![
        fit(&Settings::default().trees(2).class_weights(ClassWeights::BalancedDraws), &labels),
        fit(&Settings::default().trees(2).max_depth(3), &weighted),
        fit(&tree().base(Base::Id3), &labels),
        fit(&tree().criterion(Criterion::AbsoluteError).max_depth(3), &weighted),
        fit(&Settings::new(Algorithm::AdaBoost).trees(3), &labels),
    ]
}

#[test]
fn a_model_comes_back_whole_and_gives_the_same_bytes() {
    for model in models() {
        assert_eq!(reloaded(&model), model);
        assert_eq!(reloaded(&model).to_bytes(Run::new()).unwrap(), model.to_bytes(Run::new()).unwrap());
    }
}

#[test]
fn any_truncation_or_changed_byte_is_refused() {
    let bytes = models()[0].to_bytes(Run::new()).unwrap();
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        assert!(
            Model::from_bytes(&bytes[..at], Run::new()).is_err() && Model::from_bytes(&changed, Run::new()).is_err()
        );
    }
}

#[test]
fn a_newer_version_is_named() {
    let mut bytes = models()[0].to_bytes(Run::new()).unwrap();
    bytes[8..12].copy_from_slice(&(Model::FORMAT_VERSION + 1).to_le_bytes());
    assert!(matches!(Model::from_bytes(&bytes, Run::new()), Err(Error::NewerFormat { .. })));
}

#[test]
fn damage_behind_the_checksum_is_refused_or_harmless() {
    let (mut refused, table) = (0, Table::from_rows(uniform(60, 3), 2).unwrap());
    for bytes in models().iter().map(|model| model.to_bytes(Run::new()).unwrap()) {
        for (at, bit) in (12..bytes.len() - 4).flat_map(|at| [(at, 1), (at, 0x40)]) {
            let mut changed = bytes[..bytes.len() - 4].to_vec();
            changed[at] ^= bit;
            changed.extend(crc32fast::hash(&changed).to_le_bytes());
            match Model::from_bytes(&changed, Run::new()) {
                Ok(model) => drop((model.predict(&table, Run::new()), model.importances(Run::new()))),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 1000);
}

#[test]
fn a_failed_save_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("taken")).unwrap();
    assert!(models()[0].save(folder.path().join("taken"), Run::new()).is_err());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_large_model_is_read_in_batches_that_its_file_may_leave_out_but_not_misplace() {
    let model = fit(&Settings::default().tune(false).trees(40), &noisy_values(3000, 1));
    let bytes = model.to_bytes(Run::new().threads(3)).unwrap();
    assert_eq!(bytes, model.to_bytes(Run::new().threads(1)).unwrap());
    assert_eq!(Model::from_bytes(&bytes, Run::new().threads(3)).unwrap(), model);

    let tag = bytes.windows(4).position(|window| window == b"btch").unwrap();
    let open_with = |at: usize, change: u8| {
        let mut changed = bytes[..bytes.len() - 4].to_vec();
        changed[at] ^= change;
        changed.extend(crc32fast::hash(&changed).to_le_bytes());
        Model::from_bytes(&changed, Run::new())
    };
    assert_eq!(open_with(tag + 1, 1).unwrap(), model);
    for at in tag + 12..tag + 32 {
        assert_refused(open_with(at, 1), "damaged");
    }
}
