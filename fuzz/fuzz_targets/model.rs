//! No model file makes the loader panic, even with a right checksum, and a model that loads can be used.

#![no_main]

use silvan::data::{Kind, NO_LEVEL};
use silvan::{Column, Model, Run, Table};

const CHECKSUM_BYTES: usize = 4;
const VALUES: [f64; 5] = [f64::NAN, f64::MIN, 0.0, 2.5, f64::MAX];

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let mut file = file[..file.len().saturating_sub(CHECKSUM_BYTES)].to_vec();
    file.extend(crc32fast::hash(&file).to_le_bytes());
    let run = Run::new().threads(1);
    let Ok(model) = Model::from_bytes(&file, run) else { return };

    // One row and many rows take different walks.
    for rows in [1, 100] {
        let table = table_for(&model, rows);
        let classes = model.predict(&table, run).unwrap().try_classes(0);
        assert_eq!(classes.ok().map(|classes| classes.len()), model.classes().map(|_| rows));
        model.leaves(&table, run).unwrap();
    }
    // These refuse some models, but must not panic.
    let table = table_for(&model, 3);
    drop((model.shap_values(&table, run), model.out_of_range(&table, run)));
    drop((model.predict_quantiles(&table, &[0.0, 0.5, 1.0], run), model.predict_interval(&table, 0.5, run)));
    drop(model.predict_scores(&table, run));
    let mut stages = 0;
    model.stages(&table, run, |_| stages += 1).unwrap();
    assert_eq!(stages, model.rounds());
    model.first_rounds(1, run).unwrap();
    model.node_values(0).unwrap();
    model.importances(run).unwrap();
    model.to_bytes(run).unwrap();
});

/// Rows with missing values, extremes, known levels and an unseen one.
fn table_for(model: &Model, rows: usize) -> Table<'static> {
    let columns = model.schema().features().iter().enumerate().map(|(index, feature)| {
        let choices = (0..rows).map(move |row| (row / (index + 1) + row) % VALUES.len());
        match &feature.kind {
            Kind::Numeric(unit) => {
                Column::Numeric { values: choices.map(|choice| VALUES[choice]).collect::<Vec<_>>().into(), unit: *unit }
            }
            Kind::Categorical(known) => {
                let levels: Vec<String> = known.iter().take(3).cloned().chain(["unseen".to_owned()]).collect();
                let codes = choices.map(|choice| if choice < levels.len() { choice as u32 } else { NO_LEVEL });
                Column::Categorical { codes: codes.collect(), levels: levels.into() }
            }
        }
    });
    Table::from_columns(columns.collect()).unwrap()
}
