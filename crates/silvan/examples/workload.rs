//! Times one workload: `workload FILE TREES [SEED] [REPEATS] [THREADS] [forest|extra-trees|bagging|tree|adaboost]`.
//!
//! The file holds four little-endian `u32` (training rows, test rows, features, classes or zero), and then the training
//! features, training targets, test features and test targets as `f32`. It prints the best fit and predict times in
//! seconds, the test score, and the size of the model file in bytes.

mod timing;

use std::error::Error;

use silvan::{Algorithm, Dataset, Run, Settings, Table, Target};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let number = |index: usize, default: usize| arguments.get(index).map_or(Ok(default), |text| text.parse());
    let bytes = std::fs::read(arguments.get(1).ok_or("name a workload file")?)?;
    let numbers: Vec<f32> = bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect();
    let [rows, _, features, classes] = [0, 1, 2, 3].map(|index| numbers[index].to_bits() as usize);
    let (training, test) = numbers[4..].split_at(rows * (features + 1));
    let dataset = |part| {
        let (x, y) = <[f32]>::split_at(part, part.len() / (features + 1) * features);
        let target = match classes {
            0 => Target::values(y.iter().map(|&value| value.into()).collect::<Vec<f64>>()),
            _ => Target::integers(y.iter().map(|&label| label as i64)),
        };
        Dataset::new(Table::from_rows(x, features)?, target?)
    };

    let algorithm = match arguments.get(6).map(String::as_str) {
        None | Some("forest") => Algorithm::Forest,
        Some("extra-trees") => Algorithm::ExtraTrees,
        Some("bagging") => Algorithm::Bagging,
        Some("tree") => Algorithm::Tree,
        Some("adaboost") => Algorithm::AdaBoost,
        Some(other) => return Err(format!("`{other}` is no algorithm").into()),
    };
    let settings = Settings::new(algorithm).tune(false).trees(number(2, 100)?).seed(number(3, 0)? as u64);
    let (repeats, run, test) = (number(4, 3)?, Run::new().threads(number(5, 0)?), dataset(test)?);
    let (fit, model) = timing::fastest(repeats, || settings.fit(&dataset(training)?, run))?;
    let (predict, _) = timing::fastest(repeats, || {
        model.predict(test.table(), run).map(|predictions| predictions.try_classes(0).ok())
    })?;
    let (score, size) = (model.evaluate(&test, run)?[0].score(), model.to_bytes(run)?.len());
    println!("{fit:.4} {predict:.5} {score:.4} {size}");
    Ok(())
}
