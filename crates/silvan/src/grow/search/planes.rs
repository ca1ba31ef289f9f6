//! Lays out the planes of a node whose sums do not fit one word.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::SMALL;
use super::node_sums::{Form, NARROW_ROWS, NARROW_WEIGHT, NodeSums, Plane, SUM_BITS};
use crate::grow::bag::Bag;
use crate::kernels::sums::{RunningSum, sum_up_to};
use crate::kernels::vector::{PADDING, load, set_bits, splat, steps, store, within};

impl NodeSums {
    /// Where regression labels serve as they are, they are measured from `low` and drop `shift` low bits.
    #[simd]
    pub(super) fn make_planes<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>, low: i32, shift: u32) {
        let len = self.len;
        let counts = &bag.rows.counts()[node.start..];
        let labels = &bag.rows.labels()[node.start..];
        let stride = len + PADDING;
        if self.classify {
            self.find_runs(simd, counts, labels);
        } else {
            self.planes.extend((0..=self.target_planes).map(|index| Plane {
                rows: 0..len,
                start: index * stride,
                total: 0,
                shift: 0,
            }));
        }
        self.runs = if self.classify { self.planes.len() } else { 0 };
        // The weights, the targets, and the ones that count rows.
        let room = (self.target_planes + 2) * stride;
        self.narrow.grown(room);

        let has_counts = self.has_counts(bag);
        let is_exact = has_counts && (self.classify || self.weight < NARROW_WEIGHT);
        let narrow_rows = if self.classify { 4 * NARROW_ROWS } else { NARROW_ROWS };
        self.form = if is_exact || len <= narrow_rows { Form::Narrow } else { Form::Wide };
        self.is_rounded = !(is_exact || (has_counts && self.form == Form::Wide));
        if is_exact {
            for at in steps::<S>(len) {
                store::<S>(load(simd, counts, at), &mut self.narrow, at);
            }
            for at in steps::<S>(if self.classify { 0 } else { len }) {
                let weighted = ((load(simd, labels, at) - low) >> shift) * load(simd, counts, at);
                store::<S>(weighted, &mut self.narrow, stride + at);
            }
        } else {
            self.wide.resize(self.wide.len().max(room), 0);
            if self.is_rounded { self.round_reals(bag, node) } else { self.widen_counts(&counts[..len], labels) }
        }
        self.total_planes(simd, is_exact && self.classify);
        self.is_paired = !self.classify && self.form == Form::Narrow && len > SMALL;
        if self.is_paired {
            let (weights, targets) = self.narrow.split_at(stride);
            let pairs =
                weights.iter().zip(targets).map(|(&weight, &target)| i64::from(target) << 32 | i64::from(weight));
            self.paired.grown(stride).iter_mut().zip(pairs).for_each(|(paired, pair)| *paired = pair);
        }
        if self.min_leaf > 1 {
            let ones = Plane { rows: 0..len, start: room - stride, total: len as i32, shift: 0 };
            if self.form == Form::Wide {
                self.wide[ones.values()].fill(1)
            } else {
                self.narrow[ones.values()].fill(1)
            }
            self.planes.push(ones);
        }
    }

    /// Gives each class a plane, whose total is that of its counts.
    #[inline(always)]
    fn find_runs<S: Simd>(&mut self, simd: S, counts: &[i32], labels: &[i32]) {
        let len = self.len;
        let plane_of = self.plane_of.grown(self.len + PADDING);
        let [mut ends, mut weights] = [RunningSum::new(simd); 2];
        let mut start = 0;
        let mut before = 0;
        for at in steps::<S>(len) {
            let differs = load(simd, labels, at).simd_ne(load(simd, labels, at + 1));
            let is_last = (differs | !within(simd, at, len - 1)) & within(simd, at, len);
            let so_far = weights.add(load(simd, counts, at));
            // A row's plane is the number of runs that end before it.
            let ones = is_last.select(splat(simd, 1), splat(simd, 0));
            store::<S>(ends.add(ones) - ones, plane_of, at);
            for last in set_bits(is_last.to_bitmask()) {
                self.planes.push(Plane { rows: start..at + last + 1, start, total: so_far[last] - before, shift: 0 });
                start = at + last + 1;
                before = so_far[last];
            }
        }
    }

    /// Works out each plane's total unless those `are_known`, and moves the heaviest class to the front.
    #[inline(always)]
    fn total_planes<S: Simd>(&mut self, simd: S, are_known: bool) {
        for plane in self.planes.iter_mut().filter(|_| !are_known) {
            plane.total = if self.form == Form::Wide {
                // Classes share one shift, since their sums add up to the weight. So do several targets, to be
                // comparable.
                let spread = if self.classify || self.target_planes > 1 {
                    1 << 60
                } else {
                    self.wide[plane.values()].iter().map(|v| v.abs()).sum::<i64>()
                };
                plane.shift = (i64::BITS - spread.leading_zeros()).saturating_sub(SUM_BITS - 1);
                plane.narrow(self.wide[plane.values()].iter().sum())
            } else {
                let values = &self.narrow[plane.start..];
                sum_up_to(simd, values, values, plane.rows.len(), i32::MAX)
            };
        }
        let weight_planes = if self.classify { &mut self.planes[..] } else { &mut self.planes[..1] };
        self.weight = weight_planes.iter().map(|plane| plane.total).sum();
        let heaviest =
            weight_planes.iter().enumerate().max_by_key(|(_, plane)| plane.total).map_or(0, |(index, _)| index);
        weight_planes.swap(0, heaviest);
        for at in steps::<S>(if self.classify { self.len } else { 0 }) {
            let planes = load(simd, &self.plane_of, at);
            // XOR with `heaviest` exchanges that number and zero.
            let is_swapped = planes.simd_eq(0) | planes.simd_eq(heaviest as i32);
            store::<S>(is_swapped.select(planes ^ heaviest as i32, planes), &mut self.plane_of, at);
        }
    }
}
