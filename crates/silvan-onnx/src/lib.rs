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
//! `TreeEnsembleRegressor`, and `outputs` names the answers. The classifier operator is not used, because runtimes
//! give it rules of their own for two classes.

mod graph;
mod inputs;
mod nodes;
mod outputs;
mod proto;
mod trees;

use prost::Message;
use silvan::{Error, Model, Result};

use crate::graph::Graph;
use crate::inputs::Matrix;
use crate::outputs::Outputs;

/// An ONNX model, and how to call it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Onnx {
    /// The contents of an `.onnx` file.
    pub bytes: Vec<u8>,
    /// `X`, a float32 matrix, if all features are numeric. Otherwise one column for each feature, under its name:
    /// float32 or strings, in which NaN or the empty string is a missing value. So it is too if the trees read parts of
    /// a date, which is then float64.
    pub inputs: Vec<String>,
    /// `label` and `probabilities`, or `value`. A name that an input has gains an underscore.
    pub outputs: Vec<String>,
    /// One for each column that float32 is too coarse for, and for each thing that is left out, such as intervals.
    pub warnings: Vec<String>,
}

/// Writes a tree, or an ensemble that averages its trees. A model that ONNX cannot express gives
/// [`Error::Incompatible`] with the reason.
pub fn export(model: &Model) -> Result<Onnx> {
    if let Some(reason) = model.combiner().why_not_mean() {
        return Err(refusal(format!("{reason}, which ONNX's tree operator cannot")));
    }
    let mut graph = Graph::default();
    let inputs = inputs::declare(model, &mut graph)?;
    let outputs = Outputs::declare(model, &mut graph)?;
    let matrix = Matrix::build(model, &inputs, &mut graph)?;
    trees::average(model, &matrix, outputs.means(), &mut graph)?;
    let outputs = outputs.finish(&mut graph);

    let message = graph.into_model();
    if message.encoded_len() > proto::MOST_BYTES {
        return Err(too_large());
    }
    let warning = |feature: &silvan::data::Feature| {
        format!("float32 is too coarse for column `{}`, so rounding it for ONNX changes predictions", feature.name)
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
