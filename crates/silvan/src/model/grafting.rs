//! Puts trees in the place of another tree's leaves.

use super::{Answers, ClassShares, Leaves, Tree};

/// A node of the top, or of the subtree that replaces one of its leaves.
#[derive(Clone, Copy)]
struct Source<'t> {
    tree: &'t Tree,
    node: usize,
}

impl Tree {
    /// This tree, the *top*, with each leaf replaced by its subtree. Where a leaf has none, its sibling takes the place
    /// of their parent. The result is `None` if there is no subtree at all.
    ///
    /// All trees split by threshold, and order the levels as the top does. They answer with `width` slots.
    pub(crate) fn grafted(&self, subtrees: &[Option<Self>], width: usize) -> Option<Self> {
        let replacements = self.replacements(subtrees);
        let mut sources = vec![replacements[0]?];
        let mut pending = vec![0];
        let (mut splits, mut split_nodes) = (Vec::new(), Vec::new());
        while let Some(node) = pending.pop() {
            let Source { tree, node: source } = sources[node as usize];
            let Some(split) = tree.splits.get(tree.links[source] as usize) else { continue };
            let first_child = sources.len() as u32;
            splits.push(split.with_first_child(first_child));
            split_nodes.push(node);
            let is_top = std::ptr::eq(tree, self);
            let replaced = |node| if is_top { replacements[node] } else { Some(Source { tree, node }) };
            sources.extend(tree.children(source).filter_map(replaced));
            pending.extend([first_child + 1, first_child]);
        }
        sources.retain(|source| source.tree.children(source.node).is_empty());

        let mut is_used = vec![false; self.orders.len()];
        for split in splits.iter().filter(|_| !self.orders.is_empty()) {
            if let Ok(index) = self.orders.binary_search_by_key(&split.feature(), |order| order.0 as usize) {
                is_used[index] = true;
            }
        }
        Some(Self {
            seed: self.seed,
            links: Self::link(splits.len() + sources.len(), split_nodes.into_iter()),
            splits,
            level_splits: Vec::new(),
            leaves: copied_leaves(&sources, width),
            orders: self.orders.iter().zip(is_used).filter(|pair| pair.1).map(|pair| pair.0.clone()).collect(),
            features: None,
            recorded: None,
            tuning: None,
        })
    }

    /// For each node of the top, the node that stands in its place.
    fn replacements<'t>(&'t self, subtrees: &'t [Option<Self>]) -> Vec<Option<Source<'t>>> {
        let mut replacements = vec![None; self.nodes()];
        for node in (0..self.nodes()).rev() {
            replacements[node] = match replacements[self.children(node)] {
                [Some(_), Some(_)] => Some(Source { tree: self, node }),
                [left, right] => left.or(right),
                _ => subtrees[self.leaf_index(node)].as_ref().map(|tree| Source { tree, node: 0 }),
            };
        }
        replacements
    }
}

fn copied_leaves(sources: &[Source], width: usize) -> Leaves {
    let leaves = || sources.iter().map(|source| (&source.tree.leaves, source.tree.leaf_index(source.node)));
    let mut classes = ClassShares::new(width, sources.len());
    let (mut shares, mut all_values, mut all_impurities) = (Vec::new(), Vec::new(), Vec::new());
    for (of_tree, leaf) in leaves() {
        match &of_tree.answers {
            Answers::Classes(own) => {
                shares.clear();
                own.for_each_share(own.codes[leaf], |slot, share| shares.push((slot as u32, share)));
                classes.push(&shares);
            }
            Answers::Values { values, impurities } => {
                all_values.extend(&values[leaf * width..][..width]);
                all_impurities.push(impurities.get(leaf).copied().unwrap_or(0.0));
            }
        }
    }
    all_impurities.truncate(all_impurities.iter().rposition(|&impurity| impurity > 0.0).map_or(0, |last| last + 1));
    Leaves {
        weights: leaves().map(|(of_tree, leaf)| of_tree.weights[leaf]).collect(),
        rows: leaves().map(|(of_tree, leaf)| of_tree.rows[leaf]).collect(),
        answers: match all_values.is_empty() {
            true => Answers::Classes(classes),
            false => Answers::Values { values: all_values, impurities: all_impurities },
        },
        targets: None,
        events: None,
    }
}
