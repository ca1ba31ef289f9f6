//! One tree as the binary tests on numbers that the tree operator knows.

use silvan::Result;
use silvan::model::{Branching, LevelSplit, Rule, Tree};

use crate::inputs::{MISSING_CODE, Matrix};
use crate::refusal;

/// onnxruntime recurses as it loads a tree, and overflows a stack of 8 MiB at about 20,000 tests.
const MOST_DEPTH: usize = 10_000;
/// The runs of codes that are tried one after another, at the end of a binary search.
const RUNS_IN_A_CHAIN: usize = 8;

#[derive(Clone, Copy)]
pub enum Node {
    /// Gives the answer of this node of the model's tree.
    Leaf(usize),
    /// The false branch of a test that is always true.
    Unreached,
    Test(Test),
}

/// Whether a column's value is at most `bound`.
#[derive(Clone, Copy, Default)]
pub struct Test {
    pub column: usize,
    pub bound: f64,
    pub is_true_if_missing: bool,
    pub if_true: usize,
    pub if_false: usize,
}

/// A tree's nodes under their own numbers, and then those that its splits by level add.
pub fn nodes(tree: &Tree, index: usize, matrix: &Matrix) -> Result<Vec<Node>> {
    let mut nodes: Vec<Node> = (0..tree.nodes()).map(Node::Leaf).collect();
    let mut depths = vec![0; tree.nodes()];
    for branching in (0..tree.nodes()).filter_map(|node| tree.branching(node)) {
        let (test, height) = match branching.rule {
            Rule::Levels(levels) => {
                let runs = runs(&branching, levels, &mut nodes);
                search(&runs, matrix.codes(branching.feature), &mut nodes)
            }
            Rule::Threshold { threshold: bound, missing_left: is_true_if_missing } => {
                let column = matrix.compared(&branching, index);
                let left = branching.children.start;
                (Test { column, bound, is_true_if_missing, if_true: left, if_false: left + 1 }, 1)
            }
        };
        nodes[branching.node] = Node::Test(test);
        let depth = depths[branching.node] + height;
        if depth > MOST_DEPTH {
            return Err(refusal(format!(
                "tree {index} is over {MOST_DEPTH} comparisons deep, which onnxruntime cannot load"
            )));
        }
        depths[branching.children].fill(depth);
    }
    Ok(nodes)
}

fn add(node: Node, nodes: &mut Vec<Node>) -> usize {
    nodes.push(node);
    nodes.len() - 1
}

/// Consecutive codes that go to one node.
struct Run {
    last: u32,
    node: usize,
}

/// All codes up to that of a missing value, in rising runs.
fn runs(branching: &Branching, levels: &LevelSplit, nodes: &mut Vec<Node>) -> Vec<Run> {
    let child = |code| levels.branch(code).map(|branch| branching.children.start + branch);
    let rest = child(Some(u32::MAX)).unwrap_or_else(|| add(Node::Leaf(branching.node), nodes));
    let routed = levels.routes().iter().map(|route| (route.0, child(Some(route.0))));
    let mut runs: Vec<Run> = Vec::new();
    for (code, node) in routed.take_while(|route| route.0 < MISSING_CODE).chain([(MISSING_CODE, child(None))]) {
        let is_after_others = code > runs.last().map_or(0, |run| run.last + 1);
        let others = is_after_others.then(|| Run { last: code - 1, node: rest });
        for run in others.into_iter().chain([Run { last: code, node: node.unwrap_or(rest) }]) {
            runs.pop_if(|earlier| earlier.node == run.node);
            runs.push(run);
        }
    }
    runs
}

/// Builds a binary search for a code's run. Returns its first test, which is not added to `nodes`, and its depth.
///
/// Several runs may lead to one node, and onnxruntime lets only true branches share theirs.
fn search(runs: &[Run], column: usize, nodes: &mut Vec<Node>) -> (Test, usize) {
    let test = |last: u32, if_true, if_false| Test {
        column,
        bound: last.into(),
        is_true_if_missing: false,
        if_true,
        if_false,
    };
    if runs.len() <= RUNS_IN_A_CHAIN {
        let mut next = Node::Unreached;
        let mut first = Test::default();
        for run in runs.iter().rev() {
            first = test(run.last, run.node, add(next, nodes));
            next = Node::Test(first);
        }
        return (first, runs.len());
    }
    let (low, high) = runs.split_at(runs.len() / 2);
    let (below, low_height) = search(low, column, nodes);
    let (above, high_height) = search(high, column, nodes);
    let first = test(low[low.len() - 1].last, add(Node::Test(below), nodes), add(Node::Test(above), nodes));
    (first, 1 + low_height.max(high_height))
}
