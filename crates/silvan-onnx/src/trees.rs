//! The trees, as the attributes of one `TreeEnsembleRegressor`.

use silvan::{Ballots, Branching, LevelSplit, Model, Output, Result, Rule, Tree};

use crate::graph::{Graph, ML};
use crate::inputs::{Matrix, tag};
use crate::proto::{AttributeProto, MOST_BYTES};
use crate::too_large;

/// A node's threshold, mode and six integers take at least this much of the file.
const LEAST_NODE_BYTES: usize = 20;

/// Adds the operator that writes the mean of the trees' answers to `result`.
pub fn average(model: &Model, matrix: &Matrix, result: &str, graph: &mut Graph) -> Result<()> {
    if model.trees().map(Tree::nodes).sum::<usize>() > MOST_BYTES / LEAST_NODE_BYTES {
        return Err(too_large());
    }
    let mut arrays = Arrays::default();
    for (index, tree) in model.trees().enumerate() {
        let ballots = model.ballots(index)?;
        for (id, node) in nodes(tree, index, matrix).into_iter().enumerate() {
            arrays.push(index, id, node, &ballots);
        }
    }
    let width = model.outputs().iter().map(Output::width).sum();
    graph.apply_into(result, (ML, "TreeEnsembleRegressor"), &[&matrix.name], arrays.into_attributes(width));
    Ok(())
}

#[derive(Clone, Copy)]
enum Node {
    /// Gives the answer of this node of the model's tree.
    Leaf(usize),
    Test(Test),
}

#[derive(Clone, Copy, Default)]
struct Test {
    mode: &'static str,
    column: usize,
    value: f64,
    is_true_for_gaps: bool,
    if_true: usize,
    if_false: usize,
}

/// A tree's nodes under their own numbers, and then those that its splits by level add.
fn nodes(tree: &Tree, index: usize, matrix: &Matrix) -> Vec<Node> {
    let mut nodes: Vec<Node> = (0..tree.nodes()).map(Node::Leaf).collect();
    for branching in (0..tree.nodes()).filter_map(|node| tree.branching(node)) {
        nodes[branching.node] = Node::Test(match branching.rule {
            Rule::Levels(levels) => chain(&branching, levels, matrix.tags(branching.feature), &mut nodes),
            Rule::Threshold { threshold, gaps_left } => Test {
                mode: "BRANCH_LEQ",
                column: matrix.compared(branching.feature, index),
                value: threshold,
                is_true_for_gaps: gaps_left,
                if_true: branching.children.start,
                if_false: branching.children.start + 1,
            },
        });
    }
    nodes
}

/// Spells out a split by level as one test after another, adds all but the first to `nodes`, and returns that.
///
/// Tests may share their true branch, but onnxruntime needs a false branch to be a node's own.
fn chain(branching: &Branching, levels: &LevelSplit, column: usize, nodes: &mut Vec<Node>) -> Test {
    let mut add = |node| {
        nodes.push(node);
        nodes.len() - 1
    };
    let child = |code| levels.branch(code).map(|branch| branching.children.start + branch);
    let (unseen, routed) = (Some(u32::MAX), levels.routes().iter().map(|route| Some(route.0)));
    let rest = child(unseen).unwrap_or_else(|| add(Node::Leaf(branching.node)));
    let mut exits = routed.chain([None]).filter_map(|code| Some((code, child(code)?))).filter(|exit| exit.1 != rest);
    let test = |(code, if_true), if_false| Test {
        mode: "BRANCH_EQ",
        column,
        value: tag(code),
        is_true_for_gaps: false,
        if_true,
        if_false,
    };
    let last = test(exits.next().unwrap_or((None, rest)), rest);
    exits.fold(last, |next, exit| test(exit, add(Node::Test(next))))
}

#[derive(Default)]
struct Arrays {
    trees: Vec<i64>,
    ids: Vec<i64>,
    modes: Vec<String>,
    columns: Vec<i64>,
    values: Vec<f64>,
    true_for_gaps: Vec<i64>,
    if_true: Vec<i64>,
    if_false: Vec<i64>,
    answer_trees: Vec<i64>,
    answer_ids: Vec<i64>,
    answer_slots: Vec<i64>,
    answers: Vec<f64>,
}

impl Arrays {
    fn push(&mut self, tree: usize, id: usize, node: Node, ballots: &Ballots) {
        let test = match node {
            Node::Test(test) => test,
            Node::Leaf(own) => {
                ballots.for_each(own, |slot, answer| {
                    self.answer_trees.push(tree as i64);
                    self.answer_ids.push(id as i64);
                    self.answer_slots.push(slot as i64);
                    self.answers.push(answer);
                });
                Test { mode: "LEAF", ..Test::default() }
            }
        };
        self.trees.push(tree as i64);
        self.ids.push(id as i64);
        self.modes.push(test.mode.into());
        self.columns.push(test.column as i64);
        self.values.push(test.value);
        self.true_for_gaps.push(test.is_true_for_gaps.into());
        self.if_true.push(test.if_true as i64);
        self.if_false.push(test.if_false as i64);
    }

    fn into_attributes(self, width: usize) -> Vec<AttributeProto> {
        vec![
            AttributeProto::int("n_targets", width as i64),
            AttributeProto::string("aggregate_function", "AVERAGE"),
            AttributeProto::ints("nodes_treeids", self.trees),
            AttributeProto::ints("nodes_nodeids", self.ids),
            AttributeProto::strings("nodes_modes", self.modes),
            AttributeProto::ints("nodes_featureids", self.columns),
            AttributeProto::doubles("nodes_values_as_tensor", self.values),
            AttributeProto::ints("nodes_missing_value_tracks_true", self.true_for_gaps),
            AttributeProto::ints("nodes_truenodeids", self.if_true),
            AttributeProto::ints("nodes_falsenodeids", self.if_false),
            AttributeProto::ints("target_treeids", self.answer_trees),
            AttributeProto::ints("target_nodeids", self.answer_ids),
            AttributeProto::ints("target_ids", self.answer_slots),
            AttributeProto::doubles("target_weights_as_tensor", self.answers),
        ]
    }
}
