//! A model's nodes numbered in preorder, as most other tree libraries have them, and the ways of rows through them.

use std::sync::OnceLock;

use crate::data::Table;
use crate::memory::ensure_room;
use crate::model::{Model, Tree};
use crate::{Result, Run};

const MOST_EXPECTED_DEPTH: usize = 128;

/// A view of a model in which a node's number is its place in [`Tree::preorder`].
///
/// ```
/// # use silvan::{Algorithm, Dataset, Preorder, Run, Settings, Table, Target};
/// let data = Dataset::new(Table::from_rows(vec![1.0, 2.0, 3.0], 1)?, Target::values(vec![0.0, 1.0, 9.0])?)?;
/// let preorder = Preorder::of(&Settings::new(Algorithm::Tree).fit(&data, Run::new())?);
/// assert_eq!(preorder.leaves(data.table(), Run::new())?, [2, 3, 4]);
/// assert_eq!(preorder.paths(data.table(), Run::new())?.nodes, [0, 1, 2, 0, 1, 3, 0, 4]);
/// # Ok::<(), silvan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Preorder {
    model: Model,
    trees: Vec<Numbering>,
    tree_starts: Vec<usize>,
}

#[derive(Clone, Debug)]
struct Numbering {
    /// By the tree's own numbers.
    numbers: Vec<u32>,
    /// In preorder, once a path needs them. The root is its own parent.
    parents: OnceLock<Vec<u32>>,
}

/// The nodes that each row passes, in compressed sparse row form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Paths {
    /// Row `i` passes `nodes[starts[i]..starts[i + 1]]`.
    pub starts: Vec<usize>,
    /// Rising within a row. Each tree's numbers begin at its place in [`Preorder::tree_starts`].
    pub nodes: Vec<usize>,
}

impl Numbering {
    fn of(tree: &Tree) -> Self {
        // A node's number is its elder sibling's plus the size of that subtree. Parents come before their children.
        let split_nodes = &tree.places()[..tree.splits.len()];
        let mut numbers = vec![1; tree.nodes()];
        for &node in split_nodes.iter().rev() {
            numbers[node as usize] += numbers[tree.children(node as usize)].iter().sum::<u32>();
        }
        numbers[0] = 0;
        for &node in split_nodes {
            let mut next = numbers[node as usize] + 1;
            for size in &mut numbers[tree.children(node as usize)] {
                next += std::mem::replace(size, next);
            }
        }
        Self { numbers, parents: OnceLock::new() }
    }

    /// The numbers from a node's up to the root's.
    fn up_from(&self, tree: &Tree, number: u32) -> impl Iterator<Item = u32> {
        let parents = self.parents.get_or_init(|| {
            let mut parents = vec![0; tree.nodes()];
            for node in 0..tree.nodes() {
                tree.children(node).for_each(|child| parents[self.numbers[child] as usize] = self.numbers[node]);
            }
            parents
        });
        std::iter::successors(Some(number), |&number| (number > 0).then(|| parents[number as usize]))
    }
}

impl Preorder {
    /// Numbers the nodes of every tree.
    pub fn of(model: &Model) -> Self {
        let mut tree_starts = vec![0];
        model.trees().for_each(|tree| tree_starts.push(tree_starts[tree_starts.len() - 1] + tree.nodes()));
        Self { model: model.clone(), trees: model.trees().map(Numbering::of).collect(), tree_starts }
    }

    /// For each tree, the nodes in the trees before it; and last, the nodes in all.
    pub fn tree_starts(&self) -> &[usize] {
        &self.tree_starts
    }

    /// The number in preorder of each node of a tree.
    pub fn numbers(&self, tree: usize) -> Result<&[u32]> {
        self.model.tree(tree).map(|_| self.trees[tree].numbers.as_slice())
    }

    /// Like [`Model::leaves`], with each tree's nodes numbered in preorder from zero.
    pub fn leaves(&self, table: &Table, run: Run) -> Result<Vec<u32>> {
        self.model.renumbered_leaves(table, run, |tree, node| self.trees[tree].numbers[node as usize])
    }

    /// The numbers of [`Self::leaves`], tree after tree, which is faster than row after row.
    pub fn leaves_by_tree(&self, table: &Table, run: Run) -> Result<Vec<usize>> {
        self.model.renumbered_leaves_by_tree(table, run, |tree, node| self.trees[tree].numbers[node as usize])
    }

    /// The nodes that each row passes on its way down every tree.
    pub fn paths(&self, table: &Table, run: Run) -> Result<Paths> {
        let most_per_row = self.tree_starts[self.trees.len()].min(MOST_EXPECTED_DEPTH * self.trees.len());
        ensure_room(table.rows() + self.tree_starts[self.trees.len()], size_of::<usize>())?;
        let mut starts = Vec::with_capacity(table.rows() + 1);
        let mut nodes = Vec::new();
        starts.push(0);
        for leaves in self.leaves(table, run)?.chunks_exact(self.trees.len()) {
            for (index, (&leaf, tree)) in leaves.iter().zip(self.model.trees()).enumerate() {
                let start = nodes.len();
                nodes.extend(self.trees[index].up_from(tree, leaf).map(|node| self.tree_starts[index] + node as usize));
                nodes[start..].reverse();
            }
            starts.push(nodes.len());
            // The vector grows here, where that can fail, and not in the middle of a row.
            if nodes.capacity() - nodes.len() < most_per_row {
                ensure_room(2 * nodes.len() + most_per_row, size_of::<usize>())?;
                nodes.reserve(most_per_row);
            }
        }
        Ok(Paths { starts, nodes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Dataset, Settings, Target};

    #[test]
    fn a_path_holds_the_nodes_of_the_plain_walk() {
        let values: Vec<f64> = (0..40).map(f64::from).collect();
        let target = Target::integers((0..40).map(|row| row * row % 7)).unwrap();
        let data = Dataset::new(Table::from_rows(&values, 1).unwrap(), target).unwrap();
        let model = Settings::default().trees(3).fit(&data, Run::new()).unwrap();
        let preorder = Preorder::of(&model);
        let paths = preorder.paths(data.table(), Run::new()).unwrap();
        for (row, &value) in values.iter().enumerate() {
            let walks = model.trees().zip(preorder.tree_starts()).flat_map(|(tree, offset)| {
                let walk = std::iter::successors(Some(0), move |&node| Some(tree.child(&tree.branching(node)?, value)));
                walk.map(move |node| offset + tree.preorder().position(|other| other == node).unwrap())
            });
            assert_eq!(paths.nodes[paths.starts[row]..paths.starts[row + 1]], walks.collect::<Vec<_>>());
        }
    }
}
