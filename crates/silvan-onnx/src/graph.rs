//! A graph under construction, in which every value has a name of its own.

use std::collections::HashSet;

use crate::proto::{
    AttributeProto, DataType, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, TensorProto, ValueInfoProto,
};

const IR_VERSION: i64 = 8;
pub const STANDARD: &str = "";
pub const ML: &str = "ai.onnx.ml";
/// Version 3 of the ML operators is the first in which trees hold float64.
const OPERATOR_SETS: [(&str, i64); 2] = [(STANDARD, 15), (ML, 3)];

#[derive(Default)]
pub struct Graph {
    graph: GraphProto,
    names: HashSet<String>,
}

impl Graph {
    /// The wanted name, with underscores after it if it is taken.
    fn reserve(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while name.is_empty() || !self.names.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    /// A new name for an inner value.
    fn temporary(&mut self, stem: &str) -> String {
        self.reserve(&format!("{stem}_{}", self.names.len()))
    }

    pub fn input(&mut self, wanted: &str, data_type: DataType, width: usize) -> String {
        let name = self.reserve(wanted);
        self.graph.input.push(ValueInfoProto::rows(&name, data_type as i32, Some(width)));
        name
    }

    pub fn output(&mut self, wanted: &str, data_type: i32, width: Option<usize>) -> String {
        let name = self.reserve(wanted);
        self.graph.output.push(ValueInfoProto::rows(&name, data_type, width));
        name
    }

    pub fn constant(&mut self, tensor: TensorProto) -> String {
        let name = self.temporary("constant");
        self.graph.initializer.push(TensorProto { name: name.clone(), ..tensor });
        name
    }

    /// Adds an operator, given by its domain and name, and returns the name of its result.
    pub fn apply(&mut self, operator: (&str, &str), inputs: &[&str], attributes: Vec<AttributeProto>) -> String {
        let result = self.temporary(operator.1);
        self.apply_into(&result, operator, inputs, attributes);
        result
    }

    pub fn cast(&mut self, value: &str, to: DataType) -> String {
        let result = self.temporary("Cast");
        self.cast_into(&result, value, to);
        result
    }

    pub fn cast_into(&mut self, result: &str, value: &str, to: DataType) {
        self.apply_into(result, (STANDARD, "Cast"), &[value], vec![AttributeProto::int("to", to as i64)]);
    }

    pub fn apply_into(
        &mut self,
        result: &str,
        operator: (&str, &str),
        inputs: &[&str],
        attribute: Vec<AttributeProto>,
    ) {
        let domain = operator.0.into();
        let op_type = operator.1.into();
        let input = inputs.iter().map(|&name| name.into()).collect();
        self.graph.node.push(NodeProto { input, output: vec![result.into()], op_type, attribute, domain });
    }

    pub fn into_model(self) -> ModelProto {
        ModelProto {
            ir_version: IR_VERSION,
            producer_name: "silvan".into(),
            producer_version: env!("CARGO_PKG_VERSION").into(),
            graph: GraphProto { name: "silvan".into(), ..self.graph },
            opset_import: OPERATOR_SETS
                .map(|(domain, version)| OperatorSetIdProto { domain: domain.into(), version })
                .into(),
        }
    }
}
