//! A node of a sparse table, as one feature sees it: the rows that store a value, and one row for all the zeros.
//!
//! Its sums to the left of any cut equal the whole node's, so a search costs only as much as the stored values.

use super::node_sums::{Form, NodeSums, Plane};
use crate::grow::training::Training;
use crate::kernels::vector::PADDING;

pub(crate) struct Condensed {
    /// The index within the node and the rank of each stored value.
    pub stored: Vec<(usize, i32)>,
    sums: NodeSums,
    ranks: Vec<i32>,
}

impl Condensed {
    pub(in crate::grow) fn new(training: &Training) -> Self {
        Self { stored: Vec::new(), sums: NodeSums::new(training), ranks: Vec::new() }
    }

    /// The sums and ranks to search instead of the node's, unless they would be no smaller.
    #[inline(always)]
    pub fn condense(&mut self, whole: &NodeSums, zero: i32) -> Option<(&NodeSums, &[i32])> {
        if whole.form != Form::Narrow || whole.planes.len() * (self.stored.len() + 1) > whole.len {
            return None;
        }
        let Self { stored, sums, ranks } = self;
        ranks.clear();
        sums.narrow.clear();
        sums.planes.clear();
        for plane in &whole.planes {
            let (start, mut rest) = (ranks.len(), plane.total);
            for &(row, rank) in stored.iter().filter(|(row, _)| plane.rows.contains(row)) {
                let value = whole.narrow[plane.start + row - plane.rows.start];
                ranks.push(rank);
                sums.narrow.push(value);
                rest -= value;
            }
            if ranks.len() - start < plane.rows.len() {
                ranks.push(zero);
                sums.narrow.push(rest);
            }
            sums.planes.push(Plane { rows: start..ranks.len(), start, ..*plane });
        }
        (sums.len, sums.node_len, sums.weight) = (ranks.len(), whole.len, whole.weight);
        ranks.extend([0; PADDING]);
        sums.narrow.extend([0; PADDING]);
        Some((sums, ranks))
    }
}
