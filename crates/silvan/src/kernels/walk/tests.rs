//! `predict` tests the walk on fitted models too.

use fearless_simd::{Level, dispatch};

use super::*;
use crate::kernels::supported_levels;
use crate::sample::Random;

const FEATURES: usize = 5;
const DISTINCT_KEYS: usize = 9;

/// The split of each node, if it has one.
fn random_tree(random: &mut Random, depth: usize) -> Vec<Option<Step>> {
    let mut nodes = vec![None];
    let mut pending = vec![(0, depth)];
    while let Some((place, depth)) = pending.pop() {
        if depth > 0 && (place < 3 || random.below(4) > 0) {
            let first_child = nodes.len();
            nodes[place] = Some(Step {
                feature: random.below(FEATURES) as u32,
                missing_goes_right: random.below(2) == 1,
                threshold: random.below(DISTINCT_KEYS) as u32,
                first_child: first_child as u32,
            });
            nodes.extend([None; 2]);
            pending.extend([(first_child + 1, depth - 1), (first_child, depth - 1)]);
        }
    }
    nodes
}

/// A leaf's answer is twice its place.
fn walk_tree(nodes: &[Option<Step>]) -> WalkTree {
    let leaves = (0..nodes.len()).filter(|&place| nodes[place].is_none()).map(|place| (place, 2 * place as u32));
    let weights = Vec::from_iter(leaves.clone().map(|(place, _)| (place % 7) as f64));
    let splits = nodes.iter().enumerate().filter_map(|(place, step)| Some((place, (*step)?)));
    WalkTree::new(nodes.len(), FEATURES, leaves, &weights, splits).unwrap()
}

fn plain_walk(nodes: &[Option<Step>], row: &[u32; FEATURES]) -> u32 {
    let mut place = 0;
    while let Some(step) = nodes[place as usize] {
        let key = row[step.feature as usize];
        let goes_right = if key == Keys::MISSING { step.missing_goes_right } else { key > step.threshold };
        place = step.first_child + u32::from(goes_right);
    }
    place
}

fn walk_rows(level: Level, tree: &WalkTree, keys: &Keys, rows: &[u32]) -> Vec<End> {
    let buffer = &mut WalkBuffer::default();
    dispatch!(level, simd => tree.walk_rows(simd, keys, rows, buffer));
    rows.iter().map(|&row| buffer.leaves[row as usize].end(keys.shape())).collect()
}

#[test]
fn every_walk_ends_where_its_plain_twin_does() {
    let random = &mut Random::new(0);
    let plain_trees = [0, 1, 4, 9, 16].map(|depth| random_tree(random, depth));
    let trees = plain_trees.each_ref().map(|nodes| walk_tree(nodes));
    let walkers = &mut Walkers::default();
    for (has_missing, by_column) in [(false, false), (false, true), (true, false), (true, true)] {
        let shape = RowShape::new(FEATURES, has_missing);
        let mut key = |()| random.below(DISTINCT_KEYS) as u32 + u32::from(!has_missing);
        let rows = [(); 3 * BLOCK + 9].map(|()| [(); FEATURES].map(&mut key));
        let mut keys = Keys::new(shape, rows.len(), by_column);
        for (block, rows) in rows.chunks(BLOCK).enumerate() {
            (0..FEATURES)
                .for_each(|feature| keys.set_column(block * BLOCK, feature, rows.iter().map(|row| row[feature])));
        }
        let assert_end = |end: End, place: u32| assert_eq!((end.node, end.code), (place, 2 * place));

        // All rows, half of them, and too few for sweeps.
        for step in [1, 2, 40] {
            let walked = Vec::from_iter((0..rows.len() as u32).step_by(step));
            for level in supported_levels() {
                for (tree, nodes) in trees.iter().zip(&plain_trees) {
                    for (end, &row) in walk_rows(level, tree, &keys, &walked).into_iter().zip(&walked) {
                        assert_end(end, plain_walk(nodes, &rows[row as usize]));
                    }
                }
            }
        }
        if !by_column {
            WalkTree::walk_trees(&trees, &[], &keys, walkers);
            for (tree, nodes) in (0..).zip(&plain_trees) {
                assert_end(walkers.leaf(tree).end(shape), plain_walk(nodes, &rows[0]));
            }
        }
    }
}

fn bare_tree(len: usize, features: usize) -> Option<WalkTree> {
    WalkTree::new(len, features, std::iter::empty(), &[1.0], std::iter::empty())
}

#[test]
fn a_tree_whose_links_would_wrap_is_refused() {
    assert!(bare_tree(3, 1 << 29).is_some());
    for (len, features) in [(4, 1 << 29), (1, usize::MAX / 4), (2, usize::MAX / 4)] {
        assert!(bare_tree(len, features).is_none());
    }
}

#[test]
fn a_node_that_is_not_described_is_a_leaf() {
    let root = Step { feature: 0, missing_goes_right: false, threshold: 5, first_child: 1 };
    let tree = WalkTree::new(3, 1, std::iter::empty(), &[1.0; 2], [(0, root)].into_iter()).unwrap();
    let keys = Keys::new(RowShape::new(1, false), 1, true);
    assert_eq!(walk_rows(Level::baseline(), &tree, &keys, &[0])[0].node, 1);
}

#[test]
#[should_panic(expected = "there are too many keys")]
fn a_number_of_keys_that_would_wrap_is_refused() {
    Keys::new(RowShape::new(4, false), usize::MAX / 4 + 2, false);
}

#[test]
#[should_panic(expected = "a row has too many features")]
fn a_number_of_features_that_would_wrap_is_refused() {
    RowShape::new(usize::MAX / 2 + 1, true);
}
