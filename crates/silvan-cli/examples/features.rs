//! Times each feature of the crates: `features CLASSES.csv VALUES.csv TREES EXPLAINED_ROWS REPEATS`.
//!
//! It prints a line for each, with its best time in seconds and its name.

#[path = "../../silvan/examples/timing/mod.rs"]
mod timing;

use std::error::Error;
use std::path::Path;

use silvan::{Algorithm, Base, Baseline, Model, Run, Settings};
use silvan_io::{ReadOptions, Roles, TableFile};

struct Stopwatch {
    repeats: usize,
}

impl Stopwatch {
    fn time<T, E>(&self, name: &str, work: impl Fn() -> Result<T, E>) -> Result<T, E> {
        let (seconds, result) = timing::fastest(self.repeats, work)?;
        println!("{seconds} {name}");
        Ok(result)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [classes, values, trees, explained, repeats] = &arguments[..] else { return Err("give five arguments".into()) };
    let (watch, run, forest) =
        (Stopwatch { repeats: repeats.parse()? }, Run::new(), Settings::default().tune(false).trees(trees.parse()?));
    let read =
        |path: &str| TableFile::open(Path::new(path), &ReadOptions::default())?.read_for_training(&Roles::default());

    let data = watch.time("read the table", || read(classes))?.dataset;
    let (table, model) = (data.table(), watch.time("fit a forest", || forest.fit(&data, run))?);
    let others = [
        ("fit extra trees", Settings::new(Algorithm::ExtraTrees).trees(model.trees().len())),
        ("fit AdaBoost", Settings::new(Algorithm::AdaBoost).trees(model.trees().len())),
        ("fit one tree", Settings::new(Algorithm::Tree)),
        ("fit C4.5", Settings::new(Algorithm::Tree).base(Base::C45)),
    ];
    for (name, settings) in others {
        watch.time(name, || settings.fit(&data, run))?;
    }
    watch.time("predict", || model.predict(table, run))?;
    watch.time("score", || model.evaluate(&data, run))?;
    watch.time("score out of bag", || model.out_of_bag(&data, run)?.evaluate())?;
    watch.time("permutation importance", || model.oob_importance(&data, run))?;
    let (few, split) = (table.select(&Vec::from_iter(0..explained.parse()?))?, data.hold_out(0.25, 0)?);
    watch.time("SHAP values", || model.shap_values(&few, run))?;
    watch.time("partial dependence", || model.partial_dependence(table, 0, 20, run))?;
    watch.time("gains", || silvan::gains(&data, run))?;
    watch.time("curve", || forest.curve(&data, &split, run))?;
    watch.time("compare", || {
        let (train, test) = split.divide(&data)?;
        for baseline in [Baseline::Logistic, Baseline::LinearSvm] {
            baseline.fit(&train, run)?.score(&test, run)?;
        }
        forest.fit(&train, run)?.evaluate(&test, run)
    })?;
    let bytes = watch.time("save", || model.to_bytes(run))?;
    watch.time("load", || Model::from_bytes(&bytes, run))?;
    let pair = [forest.clone().seed(1).fit(&data, run)?, model];
    watch.time("merge", || Model::merge(&pair, run))?;
    watch.time("export to ONNX", || silvan_onnx::export(&pair[1]))?;

    let (data, forest) = (read(values)?.dataset, forest.quantiles(true));
    let model = watch.time("fit for quantiles", || forest.fit(&data, run))?;
    watch.time("predict intervals", || model.predict_interval(data.table(), 0.9, run))?;
    Ok(())
}
