//! Lists the rows in each leaf.
//!
//! A row's *signature* is the node that it ends in, for each tree. Rows of one signature are a *group*, and are listed
//! once: shallow trees and repeated rows leave far fewer groups than rows.

use rayon::prelude::*;

use crate::Result;
use crate::data::Table;
use crate::error::within_limit;
use crate::kernels::memory::prefetch_line;
use crate::limits::MAX_ROWS;
use crate::memory::ensure_array;
use crate::model::Model;
use crate::run::Job;

/// The trees whose leaves are listed in one pass, which then uses all of each cache line of a signature.
const TREES_PER_PASS: usize = 16;

pub(super) struct Signatures {
    trees: usize,
    nodes: Vec<u32>,
    order: Vec<u32>,
}

impl Signatures {
    pub fn new(model: &Model, table: &Table, job: &Job) -> Result<Self> {
        within_limit(table.rows(), MAX_ROWS, "rows")?;
        let mut signatures =
            Self { trees: model.trees.len(), nodes: model.leaves(table, job.run())?, order: Vec::new() };
        let mut order: Vec<u32> = (0..table.rows() as u32).collect();
        order.par_sort_by_key(|&row| signatures.of(row));
        signatures.order = order;
        Ok(signatures)
    }

    #[inline]
    pub fn of(&self, row: u32) -> &[u32] {
        &self.nodes[row as usize * self.trees..][..self.trees]
    }

    /// The rows, sorted by signature. Rows that are alike then tend to follow each other, which suits the cache.
    pub fn order(&self) -> &[u32] {
        &self.order
    }
}

pub(super) struct Index<'a> {
    signatures: &'a Signatures,
    /// The rows of each group, rising. The groups are sorted by signature.
    groups: Vec<&'a [u32]>,
    trees: Vec<LeafLists>,
}

/// The groups that end in each node of one tree.
struct LeafLists {
    starts: Vec<u32>,
    groups: Vec<u32>,
}

impl<'a> Index<'a> {
    pub fn new(model: &Model, signatures: &'a Signatures, job: &Job) -> Result<Self> {
        let groups: Vec<_> = signatures.order.chunk_by(|&a, &b| signatures.of(a) == signatures.of(b)).collect();
        ensure_array::<u32>(groups.len() * (signatures.trees + 2 * TREES_PER_PASS) + model.layout.nodes, 1)?;
        let passes = model.trees.par_chunks(TREES_PER_PASS).enumerate().map(|(pass, trees)| {
            job.check()?;
            let mut by_tree = vec![Vec::with_capacity(groups.len()); trees.len()];
            for rows in &groups {
                let nodes = &signatures.of(rows[0])[pass * TREES_PER_PASS..];
                by_tree.iter_mut().zip(nodes).for_each(|(ends, &node)| ends.push(node));
            }
            Ok(trees.iter().zip(by_tree).map(|(tree, ends)| LeafLists::new(tree.nodes(), &ends)).collect())
        });
        let trees = passes.collect::<Result<Vec<Vec<_>>>>()?.into_iter().flatten().collect();
        Ok(Self { signatures, groups, trees })
    }

    pub fn rows(&self) -> usize {
        self.signatures.order.len()
    }

    pub fn groups(&self) -> usize {
        self.groups.len()
    }

    #[inline]
    pub fn rows_of(&self, group: u32) -> &'a [u32] {
        self.groups[group as usize]
    }

    /// The rows that have this very signature.
    pub fn rows_like(&self, signature: &[u32]) -> &'a [u32] {
        let found = self.groups.binary_search_by_key(&signature, |rows| self.signatures.of(rows[0]));
        found.map_or(&[], |group| self.groups[group])
    }

    /// For each tree, the groups in the leaf of a signature.
    pub fn leaves_of(&self, signature: &[u32]) -> impl Iterator<Item = &[u32]> {
        self.trees.iter().zip(signature).map(|(lists, &node)| lists.of(node))
    }

    /// Starts loading where the leaves of a signature lie, since a large index does not fit the cache.
    pub fn prefetch(&self, signature: &[u32]) {
        self.trees.iter().zip(signature).for_each(|(lists, &node)| prefetch_line(&lists.starts[node as usize]));
    }

    /// The number of trees in which a group has the leaf of a signature.
    #[inline]
    pub fn trees_in_common(&self, group: u32, signature: &[u32]) -> u32 {
        self.signatures
            .of(self.rows_of(group)[0])
            .iter()
            .zip(signature)
            .map(|(own, other)| u32::from(own == other))
            .sum()
    }

    /// The pairs of a query and a row that meet in the first tree, which a matrix of proximities has at least.
    pub fn fewest_pairs(&self, queries: &Signatures) -> usize {
        let first_leaf = |row: &u32| queries.of(*row)[0];
        let pairs = |together: &[u32]| {
            let groups = self.trees[0].of(first_leaf(&together[0]));
            together.len() * groups.iter().map(|&group| self.rows_of(group).len()).sum::<usize>()
        };
        queries.order.chunk_by(|a, b| first_leaf(a) == first_leaf(b)).map(pairs).sum()
    }
}

impl LeafLists {
    /// A counting sort of the groups by the nodes that they end in.
    fn new(nodes: usize, ends: &[u32]) -> Self {
        let mut starts = vec![0; nodes + 1];
        ends.iter().for_each(|&node| starts[node as usize] += 1);
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut groups = vec![0; ends.len()];
        for (group, &node) in ends.iter().enumerate().rev() {
            starts[node as usize] -= 1;
            groups[starts[node as usize] as usize] = group as u32;
        }
        Self { starts, groups }
    }

    #[inline]
    fn of(&self, node: u32) -> &[u32] {
        &self.groups[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }
}
