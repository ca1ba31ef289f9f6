//! The messages of `onnx.proto`, with only the fields that are written.

use prost::Message;

/// The limit of a protobuf message.
pub const MOST_BYTES: usize = i32::MAX as usize;

/// `TensorProto.DataType`
#[derive(Clone, Copy)]
pub enum DataType {
    Float = 1,
    Int64 = 7,
    String = 8,
    Bool = 9,
    Double = 11,
}

/// `AttributeProto.AttributeType`
pub enum AttributeType {
    Int = 2,
    String = 3,
    Tensor = 4,
    Ints = 7,
    Strings = 8,
}

#[derive(Message)]
pub struct ModelProto {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(string, tag = "3")]
    pub producer_version: String,
    #[prost(message, required, tag = "7")]
    pub graph: GraphProto,
    #[prost(message, repeated, tag = "8")]
    pub opset_import: Vec<OperatorSetIdProto>,
}

#[derive(Message)]
pub struct OperatorSetIdProto {
    #[prost(string, required, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Message)]
pub struct GraphProto {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<NodeProto>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "5")]
    pub initializer: Vec<TensorProto>,
    #[prost(message, repeated, tag = "11")]
    pub input: Vec<ValueInfoProto>,
    #[prost(message, repeated, tag = "12")]
    pub output: Vec<ValueInfoProto>,
}

#[derive(Message)]
pub struct NodeProto {
    #[prost(string, repeated, tag = "1")]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub output: Vec<String>,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attribute: Vec<AttributeProto>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Message)]
pub struct AttributeProto {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(int64, optional, tag = "3")]
    pub i: Option<i64>,
    #[prost(string, optional, tag = "4")]
    pub s: Option<String>,
    #[prost(message, optional, tag = "5")]
    pub t: Option<TensorProto>,
    #[prost(int64, repeated, tag = "8")]
    pub ints: Vec<i64>,
    #[prost(string, repeated, tag = "9")]
    pub strings: Vec<String>,
    #[prost(int32, tag = "20")]
    pub r#type: i32,
}

#[derive(Message)]
pub struct TensorProto {
    #[prost(int64, repeated, tag = "1")]
    pub dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub data_type: i32,
    #[prost(float, repeated, tag = "4")]
    pub float_data: Vec<f32>,
    /// Booleans are kept here too.
    #[prost(int32, repeated, tag = "5")]
    pub int32_data: Vec<i32>,
    #[prost(string, repeated, tag = "6")]
    pub string_data: Vec<String>,
    #[prost(int64, repeated, tag = "7")]
    pub int64_data: Vec<i64>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(double, repeated, tag = "10")]
    pub double_data: Vec<f64>,
}

#[derive(Message)]
pub struct ValueInfoProto {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, required, tag = "2")]
    pub r#type: TypeProto,
}

#[derive(Message)]
pub struct TypeProto {
    #[prost(message, required, tag = "1")]
    pub tensor_type: TensorType,
}

#[derive(Message)]
pub struct TensorType {
    #[prost(int32, tag = "1")]
    pub elem_type: i32,
    #[prost(message, required, tag = "2")]
    pub shape: TensorShapeProto,
}

#[derive(Message)]
pub struct TensorShapeProto {
    #[prost(message, repeated, tag = "1")]
    pub dim: Vec<Dimension>,
}

/// Exactly one field is set.
#[derive(Message)]
pub struct Dimension {
    #[prost(int64, optional, tag = "1")]
    pub dim_value: Option<i64>,
    #[prost(string, optional, tag = "2")]
    pub dim_param: Option<String>,
}

impl TensorProto {
    /// A tensor that is yet to be given its data.
    pub fn shaped(data_type: DataType, dims: &[usize]) -> Self {
        Self { dims: dims.iter().map(|&dim| dim as i64).collect(), data_type: data_type as i32, ..Self::default() }
    }
}

impl AttributeProto {
    fn empty(name: &str, kind: AttributeType) -> Self {
        Self { name: name.into(), r#type: kind as i32, ..Self::default() }
    }

    pub fn int(name: &str, value: i64) -> Self {
        Self { i: Some(value), ..Self::empty(name, AttributeType::Int) }
    }

    pub fn string(name: &str, value: &str) -> Self {
        Self { s: Some(value.into()), ..Self::empty(name, AttributeType::String) }
    }

    pub fn ints(name: &str, ints: Vec<i64>) -> Self {
        Self { ints, ..Self::empty(name, AttributeType::Ints) }
    }

    pub fn strings(name: &str, strings: Vec<String>) -> Self {
        Self { strings, ..Self::empty(name, AttributeType::Strings) }
    }

    pub fn doubles(name: &str, double_data: Vec<f64>) -> Self {
        let shaped = TensorProto::shaped(DataType::Double, &[double_data.len()]);
        Self { t: Some(TensorProto { double_data, ..shaped }), ..Self::empty(name, AttributeType::Tensor) }
    }
}

impl ValueInfoProto {
    /// A tensor of any number of rows, each of `width` elements or else a scalar.
    pub fn rows(name: &str, elem_type: i32, width: Option<usize>) -> Self {
        let rows = Dimension { dim_value: None, dim_param: Some("rows".into()) };
        let width = width.map(|width| Dimension { dim_value: Some(width as i64), dim_param: None });
        let shape = TensorShapeProto { dim: [rows].into_iter().chain(width).collect() };
        Self { name: name.into(), r#type: TypeProto { tensor_type: TensorType { elem_type, shape } } }
    }
}
