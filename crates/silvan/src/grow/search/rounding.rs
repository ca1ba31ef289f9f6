//! Fills a node's planes where its counts and labels do not fit 32-bit sums as they are.

use std::ops::Range;

use super::node_sums::{Form, NodeSums, SUM_BITS};
use crate::data::Truth;
use crate::grow::bag::Bag;
use crate::kernels::vector::PADDING;

impl NodeSums {
    /// Fills the wide planes exactly, with `count` and `count · (label − mean)`.
    #[inline(always)]
    pub(super) fn widen_counts(&mut self, counts: &[i32], labels: &[i32]) {
        let rows = || counts.iter().zip(labels).map(|(&count, &label)| (i64::from(count), label));
        let mean = (rows().map(|(count, label)| count * i64::from(label)).sum::<i64>() / i64::from(self.weight)) as i32;
        let (weights, targets) = self.wide.split_at_mut(self.len + PADDING);
        for ((weight, target), (count, label)) in weights.iter_mut().zip(targets).zip(rows()) {
            *weight = count;
            *target = count * i64::from(label - mean);
        }
    }

    /// Fills the planes from any weights and targets, scaled so that their sums just fit.
    ///
    /// With `s` a row's share of the weight, its planes hold `s · full` and `s·(y − mean) / spread · full`, where the
    /// spread is `Σ |s·(y − mean)|`. No weight rounds to zero. Where leaves must be positive, no positive target does
    /// either.
    #[inline(always)]
    pub(super) fn round_reals(&mut self, bag: &Bag, node: Range<usize>) {
        let len = self.len;
        let stride = self.len + PADDING;
        let total = bag.weight(node.clone());
        let full = (1u64 << if self.form == Form::Wide { 60 } else { SUM_BITS - 1 }) as f64;
        self.reals.clear();
        match bag.real_weights() {
            Some(weights) => self.reals.extend(bag.rows.ids()[node.clone()].iter().map(|&id| weights[id as usize])),
            None => self.reals.extend(bag.rows.counts()[node.clone()].iter().map(|&count| f64::from(count))),
        }
        if !self.classify {
            self.append_targets(bag, node);
        }
        let (shares, targets) = self.reals.split_at_mut(len);
        shares.iter_mut().for_each(|weight| *weight /= total);
        self.wide.iter_mut().zip(&*shares).for_each(|(weight, share)| *weight = ((share * full) as i64).max(1));
        let mut spread = f64::MIN_POSITIVE;
        let keeps_positive = self.needs_positive_leaves;
        for targets in targets.chunks_exact_mut(len) {
            let terms = targets.iter().zip(&*shares).map(|(target, share)| share * target);
            let mean: f64 = if self.centres_targets { terms.sum() } else { 0.0 };
            targets.iter_mut().zip(&*shares).for_each(|(target, share)| *target = share * (*target - mean));
            self.offset += mean;
            spread += targets.iter().map(|target| target.abs()).sum::<f64>();
        }
        self.unit = spread;
        for (plane, targets) in self.wide[stride..].chunks_mut(stride).zip(targets.chunks_exact(len)) {
            for (out, &target) in plane.iter_mut().zip(targets) {
                let rounded = (target / spread * full) as i64;
                *out = rounded + i64::from(keeps_positive & (rounded == 0) & (target > 0.0));
            }
        }
        if self.form == Form::Narrow {
            for (narrow, wide) in
                self.narrow.chunks_mut(stride).zip(self.wide.chunks(stride)).take(self.target_planes + 1)
            {
                narrow.iter_mut().zip(&wide[..len]).for_each(|(narrow, &wide)| *narrow = wide as i32);
            }
        }
    }

    /// Appends each plane's targets to `reals`. Gini impurity is the variance of the one-hot classes, so several
    /// outputs of either task are treated alike.
    #[inline(always)]
    fn append_targets(&mut self, bag: &Bag, node: Range<usize>) {
        if self.target_planes == 1 && !self.needs_targets(bag) {
            return self.reals.extend(bag.rows.labels()[node].iter().map(|&label| f64::from(label)));
        }
        let ids = || bag.rows.ids()[node.clone()].iter().map(|&id| id as usize);
        for (truth, output) in bag.training.truths.iter().zip(&bag.training.profile.outputs) {
            match truth {
                Truth::Values(values) => {
                    let first = if self.centres_targets { values[bag.rows.ids()[node.start] as usize] } else { 0.0 };
                    self.offset = first;
                    self.reals.extend(ids().map(|id| values[id] - first));
                }
                Truth::Survival(_) => unreachable!("survival has a search of its own"),
                Truth::Classes(classes) => {
                    for class in 0..output.width() as u32 {
                        self.reals.extend(ids().map(|id| f64::from(classes[id] == class)));
                    }
                }
            }
        }
    }
}
