//! The trees, as the attributes of a `TreeEnsembleRegressor`.

use std::ops::Range;

use silvan::data::Output;
use silvan::memory::ensure_room;
use silvan::model::{LeafOutputs, Tree};
use silvan::{Model, Result};

use crate::graph::{Graph, ML};
use crate::inputs::Matrix;
use crate::nodes::{Node, Test, nodes};
use crate::proto::{AttributeProto, MOST_BYTES};
use crate::too_large;

/// A node's threshold, mode and six integers take at least this much of the file.
const LEAST_NODE_BYTES: usize = 20;
/// What a node takes at most while the file is put together.
const WORKING_NODE_BYTES: usize = 320;

const OPERATOR: (&str, &str) = (ML, "TreeEnsembleRegressor");

/// Refuses a model whose nodes do not fit the file, or the memory.
pub fn check_size(model: &Model) -> Result<()> {
    let node_count = model.trees().map(Tree::nodes).sum();
    if node_count > MOST_BYTES / LEAST_NODE_BYTES {
        return Err(too_large());
    }
    ensure_room(node_count, WORKING_NODE_BYTES)
}

/// Adds the operator that adds some trees up to so many scores, and returns the name of those.
pub fn add_up(model: &Model, trees: Range<usize>, scores: usize, matrix: &Matrix, graph: &mut Graph) -> Result<String> {
    let attributes = Arrays::of(model, trees, scores, matrix)?.into_attributes(scores, "SUM");
    Ok(graph.apply(OPERATOR, &[&matrix.name], attributes))
}

/// Adds the operator that writes the mean of the trees' answers to `result`.
pub fn average(model: &Model, matrix: &Matrix, result: &str, graph: &mut Graph) -> Result<()> {
    let width = model.outputs().iter().map(Output::width).sum();
    let mut attributes = Arrays::of(model, 0..model.trees().len(), 1, matrix)?.into_attributes(width, "AVERAGE");
    if !model.offset().is_empty() {
        attributes.push(AttributeProto::doubles("base_values_as_tensor", model.offset().to_vec()));
    }
    graph.apply_into(result, OPERATOR, &[&matrix.name], attributes);
    Ok(())
}

#[derive(Default)]
struct Arrays {
    trees: Vec<i64>,
    ids: Vec<i64>,
    modes: Vec<String>,
    columns: Vec<i64>,
    values: Vec<f64>,
    true_if_missing: Vec<i64>,
    if_true: Vec<i64>,
    if_false: Vec<i64>,
    answer_trees: Vec<i64>,
    answer_ids: Vec<i64>,
    answer_columns: Vec<i64>,
    answers: Vec<f64>,
}

impl Arrays {
    /// The trees take turns among so many scores.
    fn of(model: &Model, trees: Range<usize>, scores: usize, matrix: &Matrix) -> Result<Self> {
        let mut arrays = Self::default();
        for (number, index) in trees.enumerate() {
            let leaf_outputs = model.leaf_outputs(index)?;
            for (id, node) in nodes(model.tree(index)?, index, matrix)?.into_iter().enumerate() {
                arrays.push(number, id, node, &leaf_outputs, index % scores);
            }
        }
        Ok(arrays)
    }

    fn push(&mut self, tree: usize, id: usize, node: Node, leaf_outputs: &LeafOutputs, score: usize) {
        let (mode, test) = match node {
            Node::Test(test) => ("BRANCH_LEQ", test),
            Node::Unreached => ("LEAF", Test::default()),
            Node::Leaf(own) => {
                leaf_outputs.for_each(own, |column, answer| {
                    self.answer_trees.push(tree as i64);
                    self.answer_ids.push(id as i64);
                    self.answer_columns.push((score + column) as i64);
                    self.answers.push(answer);
                });
                ("LEAF", Test::default())
            }
        };
        self.trees.push(tree as i64);
        self.ids.push(id as i64);
        self.modes.push(mode.into());
        self.columns.push(test.column as i64);
        self.values.push(test.bound);
        self.true_if_missing.push(test.is_true_if_missing.into());
        self.if_true.push(test.if_true as i64);
        self.if_false.push(test.if_false as i64);
    }

    fn into_attributes(self, width: usize, aggregate: &str) -> Vec<AttributeProto> {
        vec![
            AttributeProto::int("n_targets", width as i64),
            AttributeProto::string("aggregate_function", aggregate),
            AttributeProto::ints("nodes_treeids", self.trees),
            AttributeProto::ints("nodes_nodeids", self.ids),
            AttributeProto::strings("nodes_modes", self.modes),
            AttributeProto::ints("nodes_featureids", self.columns),
            AttributeProto::doubles("nodes_values_as_tensor", self.values),
            AttributeProto::ints("nodes_missing_value_tracks_true", self.true_if_missing),
            AttributeProto::ints("nodes_truenodeids", self.if_true),
            AttributeProto::ints("nodes_falsenodeids", self.if_false),
            AttributeProto::ints("target_treeids", self.answer_trees),
            AttributeProto::ints("target_nodeids", self.answer_ids),
            AttributeProto::ints("target_ids", self.answer_columns),
            AttributeProto::doubles("target_weights_as_tensor", self.answers),
        ]
    }
}
