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
        let (values, plane_of) = (sums.narrow.grown(whole.len + PADDING), sums.plane_of.grown(whole.len + PADDING));
        ranks.clear();
        sums.planes.clear();
        for (index, plane) in (0..).zip(&whole.planes) {
            let (start, mut rest) = (ranks.len(), plane.total);
            for &(row, rank) in stored.iter().filter(|(row, _)| plane.rows.contains(row)) {
                values[ranks.len()] = whole.narrow[plane.start + row - plane.rows.start];
                rest -= values[ranks.len()];
                ranks.push(rank);
            }
            if ranks.len() - start < plane.rows.len() {
                values[ranks.len()] = rest;
                ranks.push(zero);
            }
            plane_of[start..ranks.len()].fill(index);
            sums.planes.push(Plane { rows: start..ranks.len(), start, ..*plane });
        }
        (sums.len, sums.node_len, sums.weight, sums.runs) = (ranks.len(), whole.len, whole.weight, whole.planes.len());
        ranks.extend([0; PADDING]);
        Some((sums, ranks))
    }
}
