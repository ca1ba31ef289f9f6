//! The graph's outputs: a label and probabilities, or values.

use silvan::data::{Classes, LabelKind};
use silvan::model::{Decision, Link, Sum};
use silvan::{Model, Result};

use crate::graph::{Graph, STANDARD};
use crate::proto::{AttributeProto, DataType, TensorProto};
use crate::refusal;

/// The share of the range of an output's values that rounding them to float32 may cost.
const TOLERATED_ROUNDING: f64 = 1e-3;

pub enum Outputs {
    Classes {
        label: String,
        probabilities: String,
        labels: Box<TensorProto>,
        decision: Decision,
    },
    Values(String),
    /// The scores of an isolation forest, and if it has a threshold, whether each exceeds that.
    Scores {
        score: String,
        outlier: Option<(String, f64)>,
    },
}

impl Outputs {
    pub fn declare(model: &Model, graph: &mut Graph) -> Result<Self> {
        let float = DataType::Float as i32;
        let count = model.outputs().len();
        if let Some(isolation) = model.combiner().as_isolation() {
            let score = graph.output("score", float, Some(1));
            let outlier = isolation.threshold.map(|at| (graph.output("outlier", DataType::Bool as i32, Some(1)), at));
            return Ok(Self::Scores { score, outlier });
        }
        let Some(classes) = model.classes() else {
            model.combiner().as_sum().map_or_else(|| check_values(model), |sum| check_sum(model, sum))?;
            let name = if model.survival().is_some() { "risk" } else { "value" };
            return Ok(Self::Values(graph.output(name, float, Some(count))));
        };
        if count > 1 {
            return Err(refusal(format!("it predicts {count} labels for a row, and the graph has one")));
        }
        let labels = Box::new(labels(classes)?);
        let label = graph.output("label", labels.data_type, None);
        let probabilities = graph.output("probabilities", float, Some(classes.labels().len()));
        Ok(Self::Classes { label, probabilities, labels, decision: model.decision().unwrap_or_default() })
    }

    /// The output of values or of probabilities.
    pub fn numbers(&self) -> &str {
        let (Self::Classes { probabilities: name, .. } | Self::Values(name) | Self::Scores { score: name, .. }) = self;
        name
    }

    /// Adds what follows from the numbers, and returns the outputs' names. `unrounded` are those in float64, if the
    /// graph has them.
    pub fn finish(self, unrounded: Option<&str>, graph: &mut Graph) -> Vec<String> {
        match self {
            Self::Values(value) | Self::Scores { score: value, outlier: None } => vec![value],
            Self::Scores { score, outlier: Some((outlier, threshold)) } => {
                // Rounding both alike keeps a row that lies on the threshold from passing it.
                let threshold = scalar(threshold, graph);
                let threshold = graph.cast(&threshold, DataType::Float);
                graph.apply_into(&outlier, (STANDARD, "Greater"), &[&score, &threshold], Vec::new());
                vec![score, outlier]
            }
            Self::Classes { label, probabilities, labels, decision } => {
                let class = match unrounded {
                    Some(unrounded) => decide(graph, unrounded, DataType::Double, decision),
                    None => decide(graph, &probabilities, DataType::Float, decision),
                };
                let labels = graph.constant(*labels);
                graph.apply_into(&label, (STANDARD, "Gather"), &[&labels, &class], Vec::new());
                vec![label, probabilities]
            }
        }
    }
}

/// Adds a float64 constant.
pub fn scalar(value: f64, graph: &mut Graph) -> String {
    graph.constant(TensorProto { double_data: vec![value], ..TensorProto::shaped(DataType::Double, &[]) })
}

/// Adds the index of each row's class.
fn decide(
    graph: &mut Graph,
    probabilities: &str,
    data_type: DataType,
    Decision { positive, threshold }: Decision,
) -> String {
    let by_row = AttributeProto::int("axis", 1);
    let Some(threshold) = threshold else {
        return graph.apply((STANDARD, "ArgMax"), &[probabilities], vec![by_row, AttributeProto::int("keepdims", 0)]);
    };
    let column =
        graph.constant(TensorProto { int64_data: vec![positive as i64], ..TensorProto::shaped(DataType::Int64, &[]) });
    let threshold = scalar(threshold, graph);
    let probability = graph.apply((STANDARD, "Gather"), &[probabilities, &column], vec![by_row]);
    let threshold = graph.cast(&threshold, data_type);
    let test = if positive == 1 { "GreaterOrEqual" } else { "Less" };
    let is_second = graph.apply((STANDARD, test), &[&probability, &threshold], Vec::new());
    graph.cast(&is_second, DataType::Int64)
}

fn labels(classes: &Classes) -> Result<TensorProto> {
    let labels = classes.labels();
    let shaped = |data_type| TensorProto::shaped(data_type, &[labels.len()]);
    Ok(match classes.kind() {
        LabelKind::Text => TensorProto { string_data: labels.to_vec(), ..shaped(DataType::String) },
        LabelKind::Integer => TensorProto { int64_data: parsed(labels, integer)?, ..shaped(DataType::Int64) },
        LabelKind::Real => {
            TensorProto { double_data: parsed(labels, |label| label.parse().ok())?, ..shaped(DataType::Double) }
        }
        LabelKind::Boolean => {
            let int32_data = labels.iter().map(|label| label.eq_ignore_ascii_case("true").into()).collect();
            TensorProto { int32_data, ..shaped(DataType::Bool) }
        }
    })
}

fn parsed<T>(labels: &[String], parse: impl Fn(&str) -> Option<T>) -> Result<Vec<T>> {
    let parse = |label: &String| parse(label).ok_or_else(|| refusal(format!("the label {label} does not fit 64 bits")));
    labels.iter().map(parse).collect()
}

/// A whole number may be spelled `3.0` or `1e3`.
fn integer(label: &str) -> Option<i64> {
    label.parse().ok().or_else(|| (label.parse::<f64>().ok()? as i128).try_into().ok())
}

/// The tree operator answers in float32, which some scales and offsets of a target do not survive.
fn check_values(model: &Model) -> Result<()> {
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); model.outputs().len()];
    let mut roundings = vec![0.0f64; ranges.len()];
    for (index, tree) in model.trees().enumerate() {
        let leaf_outputs = model.leaf_outputs(index)?;
        for node in 0..tree.nodes() {
            leaf_outputs.for_each(node, |output, value| {
                ranges[output] = (ranges[output].0.min(value), ranges[output].1.max(value));
                roundings[output] = roundings[output].max((f64::from(value as f32) - value).abs());
            });
        }
    }
    ranges
        .into_iter()
        .zip(roundings)
        .try_for_each(|((least, greatest), rounding)| check_rounding(least, greatest, rounding))
}

/// The values of a sum are not stored, so this judges by the base, and by how far apart each tree's leaves lie.
fn check_sum(model: &Model, sum: &Sum) -> Result<()> {
    let mut reach = 0.0;
    for (index, tree) in model.trees().enumerate() {
        let leaf_outputs = model.leaf_outputs(index)?;
        let mut values = Vec::new();
        (0..tree.nodes()).for_each(|node| leaf_outputs.for_each(node, |_, value| values.push(value)));
        values.sort_by(f64::total_cmp);
        reach += values[values.len() - 1] - values[0];
    }
    let [least, greatest] = [-reach, reach].map(|offset| match sum.link {
        // No row gets the farthest leaf of every tree, and the exponential would blow that error up.
        Link::Log => (sum.base[0] + offset.clamp(-1.0, 1.0)).exp(),
        Link::Identity | Link::Logit | Link::Softmax => sum.base[0] + offset,
    });
    let magnitude = least.abs().max(greatest.abs());
    let step = f64::from((magnitude as f32).next_up()) - f64::from((magnitude as f32).min(f32::MAX));
    check_rounding(least, greatest, magnitude.min(step / 2.0))
}

fn check_rounding(least: f64, greatest: f64, rounding: f64) -> Result<()> {
    let range = if least < greatest { greatest - least } else { greatest.abs() };
    if rounding > range * TOLERATED_ROUNDING {
        let values = format!("its values, from {least:e} to {greatest:e}");
        return Err(refusal(format!("float32 cannot hold {values}; shift or scale the target")));
    }
    Ok(())
}
