//! Writes a Silvan model as an ONNX model, in which every float32 input reaches the model's own leaves.
//!
//! ```
//! # use silvan::{Dataset, Run, Settings, Table, Target};
//! # let data = Dataset::new(Table::from_rows(vec![0.0, 1.0], 1)?, Target::text(["no", "yes"])?)?;
//! let model = Settings::default().fit(&data, Run::new())?;
//! let onnx = silvan_onnx::export(&model)?;
//! assert_eq!(onnx.inputs, ["X"]);
//! assert_eq!(onnx.outputs, ["label", "probabilities"]);
//! # Ok::<(), silvan::Error>(())
//! ```
//!
//! The graph has three stages, each a module: `inputs` makes one matrix of numbers, `trees` sends it through a
//! `TreeEnsembleRegressor`, and `outputs` names the answers. For gradient boosting, `sum` adds the base and undoes the
//! link before that, and `isolation` turns path lengths into scores.
//! The classifier operator is not used, because runtimes give it rules of their own for two classes.

mod graph;
mod inputs;
mod isolation;
mod nodes;
mod orders;
mod outputs;
mod proto;
mod sum;
mod trees;

use prost::Message;
use silvan::{Error, Model, Result};

use crate::graph::Graph;
use crate::inputs::Matrix;
use crate::orders::Orders;
use crate::outputs::Outputs;
use crate::proto::DataType;

/// An ONNX model, and how to call it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Onnx {
    /// The contents of an `.onnx` file.
    pub bytes: Vec<u8>,
    /// `X`, a float32 matrix, if all features are numeric. Otherwise one column for each feature, under its name:
    /// float32 or strings, in which NaN or the empty string is a missing value. So it is too if the trees read parts of
    /// a date, which is then float64.
    pub inputs: Vec<String>,
    /// `label` and `probabilities`, or `value`. An isolation forest has `score`, and `outlier` if it has a threshold.
    /// A survival model has `risk`. A name that an input has gains an underscore.
    pub outputs: Vec<String>,
    /// One for each column that float32 is too coarse for, and for each thing that is left out, such as intervals.
    pub warnings: Vec<String>,
}

/// Writes a tree, or an ensemble that averages or adds up its trees. A model that ONNX cannot express gives
/// [`Error::Incompatible`] with the reason.
pub fn export(model: &Model) -> Result<Onnx> {
    let sum = model.combiner().as_sum();
    let isolation = model.combiner().as_isolation();
    if let Some(reason) = model.combiner().why_not_mean().filter(|_| sum.is_none() && isolation.is_none()) {
        return Err(refusal(format!("{reason}, which ONNX's tree operator cannot")));
    }
    let mut graph = Graph::default();
    let inputs = inputs::declare(model, &mut graph)?;
    let outputs = Outputs::declare(model, &mut graph)?;
    trees::check_size(model)?;
    let orders = Orders::of(model)?;
    let matrix = Matrix::build(model, &orders, &inputs, &mut graph);
    let unrounded = match (sum, isolation) {
        (Some(sum), _) => Some(sum::predictions(model, sum, &matrix, &mut graph)?),
        (_, Some(isolation)) => Some(isolation::scores(model, isolation, &matrix, &mut graph)?),
        (None, None) => None,
    };
    match &unrounded {
        Some(unrounded) => graph.cast_into(outputs.numbers(), unrounded, DataType::Float),
        None => trees::average(model, &matrix, outputs.numbers(), &mut graph)?,
    }
    let outputs = outputs.finish(unrounded.as_deref(), &mut graph);

    let message = graph.into_model();
    if message.encoded_len() > proto::MOST_BYTES {
        return Err(too_large());
    }
    let warning = |feature: &silvan::data::Feature| {
        format!(
            "float32 is not precise enough for column `{}`, so rounding it for ONNX changes predictions",
            feature.name
        )
    };
    let in_float64 = model.features_with_parts();
    let rounded = model.features_finer_than_float32().into_iter().filter(|feature| !in_float64.contains(feature));
    let warnings = rounded.map(warning).chain(model.left_out_of_exports()).collect();
    Ok(Onnx { bytes: message.encode_to_vec(), inputs, outputs, warnings })
}

fn refusal(reason: impl std::fmt::Display) -> Error {
    Error::Incompatible(format!("the model cannot be exported to ONNX, because {reason}"))
}

fn too_large() -> Error {
    refusal("it would exceed the format's 2 GiB; grow fewer or smaller trees")
}
