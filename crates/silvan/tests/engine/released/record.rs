//! What a model says about itself and about rows, as lines of `name: value`.
//!
//! The saved records hold these lines, so their spelling is fixed even where the API's changes.

use silvan::model::Rule;
use silvan::{Dataset, Model, Run, Table};

use super::tables::{new_rows, training_data};

/// The numbers that a line shows. Its hash covers the rest.
const SHOWN: usize = 4;

#[derive(Default)]
struct Record(Vec<String>);

pub fn describe(model: &Model, recipe: &str) -> Vec<String> {
    let mut record = Record::default();
    record.line("data", recipe);
    record.kind(model);
    record.trees(model);
    record.predictions(model, &new_rows(recipe));
    record.training(model, &training_data(recipe));
    record.0
}

impl Record {
    fn line(&mut self, name: &str, value: impl std::fmt::Display) {
        self.0.push(format!("{name}: {value}"));
    }

    /// Their count, the first few, and the FNV-1a hash of the bits of all.
    fn numbers(&mut self, name: &str, numbers: impl IntoIterator<Item = impl Into<f64>>) {
        let numbers: Vec<f64> = numbers.into_iter().map(Into::into).collect();
        // The bits of a NaN differ between CPUs.
        let bits = numbers.iter().map(|number| if number.is_nan() { u64::MAX } else { number.to_bits() });
        let add = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let hash = bits.flat_map(u64::to_le_bytes).fold(0xcbf2_9ce4_8422_2325, add);
        let first = &numbers[..numbers.len().min(SHOWN)];
        self.line(name, format!("{} numbers from {first:?}, hash {hash:016x}", numbers.len()));
    }

    fn kind(&mut self, model: &Model) {
        let (algorithm, base, criterion, vote) = (model.algorithm(), model.base(), model.criterion(), model.vote());
        self.line("kind", format!("{algorithm:?} {base:?} {criterion:?} {vote:?}"));
        let features = model.schema().features().iter().map(|feature| format!("{} {:?}", feature.name, feature.kind));
        self.line("features", features.collect::<Vec<_>>().join(", "));
        self.line("named", model.schema().is_named());
        for output in model.outputs() {
            let classes = output.classes.as_ref().map(|classes| (classes.kind(), classes.labels()));
            self.line("output", format!("{} {classes:?}", output.name));
        }
        if let Some(decision) = model.decision() {
            self.line("decision", format!("class {} from {:?}", decision.positive, decision.threshold));
        }
        if let Some(members) = model.boosting() {
            self.numbers("weights and errors", members.iter().flat_map(|member| [member.weight, member.error]));
        }
    }

    fn trees(&mut self, model: &Model) {
        self.line("nodes", format!("{:?}", model.trees().map(|tree| tree.nodes()).collect::<Vec<_>>()));
        self.numbers("seeds", model.trees().flat_map(|tree| [(tree.seed() >> 32) as u32, tree.seed() as u32]));
        if model.trees().any(|tree| tree.features().is_some()) {
            self.numbers("tree features", model.trees().flat_map(|tree| tree.features().unwrap().to_vec()));
        }
        let mut splits = Vec::new();
        for tree in model.trees() {
            for split in (0..tree.nodes()).filter_map(|node| tree.branching(node)) {
                splits.extend([split.node, split.feature, tree.child(&split, f64::NAN)].map(|index| index as f64));
                if let Rule::Threshold { threshold, .. } = split.rule {
                    splits.push(threshold);
                }
                // The code after the last level stands for all unseen ones.
                let codes = model.schema().features()[split.feature].levels().map_or(0, |levels| levels.len() + 1);
                splits.extend((0..codes).map(|code| tree.child(&split, code as f64) as f64));
            }
        }
        self.numbers("splits", splits);
        let trees = || 0..model.trees().len();
        self.numbers("node rows", trees().flat_map(|tree| model.node_stats(tree).unwrap().rows));
        self.numbers("node weights", trees().flat_map(|tree| model.node_stats(tree).unwrap().weights));
        self.numbers("node impurities", trees().flat_map(|tree| model.node_stats(tree).unwrap().impurities));
        self.numbers("node values", trees().flat_map(|tree| model.node_values(tree).unwrap()));
    }

    fn predictions(&mut self, model: &Model, table: &Table) {
        let run = Run::new();
        let predictions = model.predict(table, run).unwrap();
        self.numbers("predictions", predictions.values().to_vec());
        if model.classes().is_some() {
            self.numbers("classes", (0..model.outputs().len()).flat_map(|output| predictions.classes(output)));
        }
        if model.training_rows().is_some() {
            let outside = model.out_of_range(table, run).unwrap();
            self.numbers("exceeded ranges", outside.iter().flat_map(|feature| feature.range));
        }
        self.numbers("leaves", model.leaves(table, run).unwrap());
        if let Ok(quantiles) = model.predict_quantiles(table, &[0.0, 0.1, 0.5, 0.9], run) {
            self.numbers("quantiles", quantiles);
        }
        for coverage in [0.5, 0.9] {
            if let Ok(intervals) = model.predict_interval(table, coverage, run) {
                self.numbers(&format!("intervals of {coverage}"), intervals.into_flattened());
            }
        }
    }

    fn training(&mut self, model: &Model, data: &Dataset) {
        let run = Run::new();
        self.line("training rows", format!("{:?}", model.training_rows()));
        if model.training_rows().is_none() {
            return;
        }
        self.line("familiarity", format!("{:?}", model.familiarity(data, run).unwrap()));
        let some = data.select(&Vec::from_iter(10..110)).unwrap();
        self.line("familiarity of some rows", format!("{:?}", model.familiarity(&some, run).unwrap()));
        if !model.has_bags() {
            return;
        }
        self.line("balanced bags", model.has_balanced_bags());
        self.numbers("bags", model.bags().unwrap().flatten());
        let out_of_bag = model.out_of_bag(data, run).unwrap();
        self.numbers("out-of-bag predictions", out_of_bag.predictions().values().to_vec());
        self.numbers("out-of-bag scores", out_of_bag.evaluate().unwrap().iter().map(|output| output.score()));
    }
}
