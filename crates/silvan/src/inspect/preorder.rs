//! A model's nodes numbered in preorder, as most other tree libraries have them, and the ways of rows through them.

use crate::{Model, Result, Run, Table, Tree};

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
    /// In preorder. The root is its own parent.
    parents: Vec<u32>,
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
        let (mut numbers, mut parents) = (vec![0; tree.nodes()], vec![0; tree.nodes()]);
        tree.preorder().zip(0..).for_each(|(node, number)| numbers[node] = number);
        for node in 0..tree.nodes() {
            tree.children(node).for_each(|child| parents[numbers[child] as usize] = numbers[node]);
        }
        Self { numbers, parents }
    }

    fn up_from(&self, node: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(node), |&node| (node > 0).then(|| self.parents[node as usize]))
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
        let mut leaves = self.model.leaves(table, run)?;
        let trees = self.trees.iter().cycle();
        leaves.iter_mut().zip(trees).for_each(|(leaf, tree)| *leaf = tree.numbers[*leaf as usize]);
        Ok(leaves)
    }

    /// The nodes that each row passes on its way down every tree.
    pub fn paths(&self, table: &Table, run: Run) -> Result<Paths> {
        let (mut starts, mut nodes) = (vec![0], Vec::new());
        for leaves in self.leaves(table, run)?.chunks_exact(self.trees.len()) {
            for ((&leaf, tree), offset) in leaves.iter().zip(&self.trees).zip(&self.tree_starts) {
                let start = nodes.len();
                nodes.extend(tree.up_from(leaf).map(|node| offset + node as usize));
                nodes[start..].reverse();
            }
            starts.push(nodes.len());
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
