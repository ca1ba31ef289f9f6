//! Appends trees to the arrays.

use super::header::StoredOrder;
use super::*;
use crate::model::ClassShares;

pub(super) type Writer = Arrays<Vec<u32>, Vec<f64>>;

impl Writer {
    pub fn write(&mut self, tree: &Tree, shared: &SharedOrders) -> Header {
        for node in tree.preorder() {
            let Some(split) = tree.splits.get(tree.links[node] as usize) else {
                self.integers[KINDS].push(LEAF);
                continue;
            };
            self.integers[FEATURES].push(split.feature() as u32);
            if split.level_split().is_some() {
                self.integers[KINDS].push(BY_LEVEL);
            } else {
                self.integers[KINDS].push(match PARTS.iter().position(|&part| split.part() == Some(part)) {
                    Some(index) => FIRST_BY_PART + 2 * index as u32 + u32::from(split.missing_left()),
                    None if split.missing_left() => MISSING_LEFT,
                    None => MISSING_RIGHT,
                });
                self.thresholds(split.feature()).push(split.threshold);
            }
        }
        tree.leaves.rows.iter().zip(&tree.leaves.weights).for_each(|(&rows, &weight)| self.write_size(rows, weight));
        let impurities = match &tree.leaves.answers {
            Answers::Values { values, impurities } => {
                self.reals[VALUES].extend(values);
                &impurities[..]
            }
            Answers::Classes(shares) => {
                shares.codes.iter().for_each(|&code| self.write_shares(shares, code));
                &[]
            }
        };
        self.reals[IMPURITIES].extend(impurities);
        self.reals[RECORDED].extend(tree.recorded.iter().flat_map(|all| all.impurities.iter().chain(&all.values)));
        for targets in tree.leaves.targets.iter().flat_map(|all| (0..tree.leaves()).map(|leaf| all.of(leaf))) {
            self.integers[TARGET_COUNTS].push(targets.len() as u32);
            self.reals[TARGETS].extend(targets.iter().map(|target| target.0));
            self.reals[TARGET_WEIGHTS].extend(targets.iter().map(|target| target.1));
        }
        Header {
            seed: tree.seed,
            level_splits: tree.level_splits.iter().map(Into::into).collect(),
            orders: tree.orders.iter().map(|(feature, order)| (*feature, StoredOrder::new(order, shared))).collect(),
            features: tree.features.clone(),
            impurities: impurities.len(),
            recorded: tree.recorded.is_some(),
            has_targets: tree.leaves.targets.is_some(),
        }
    }

    /// Each half of the size is zero where its value is stored apart.
    fn write_size(&mut self, rows: u32, weight: f64) {
        let excess = weight - f64::from(rows);
        let is_small = excess.fract() == 0.0 && (0.0..15.0).contains(&excess) && f64::from(rows) + excess == weight;
        let small_rows = if rows < SMALL_ROWS { rows } else { 0 };
        self.integers[SIZES].push(small_rows + if is_small { (excess as u32 + 1) * SMALL_ROWS } else { 0 });
        self.integers[LARGE_ROWS].extend((small_rows == 0).then_some(rows));
        self.reals[OTHER_WEIGHTS].extend((!is_small).then_some(weight));
    }

    fn write_shares(&mut self, shares: &ClassShares, code: u32) {
        let mut count = 0;
        shares.for_each_share(code, |slot, share| {
            self.integers[SLOTS].push(slot as u32);
            self.reals[VALUES].push(share);
            count += 1;
        });
        self.reals[VALUES].pop_if(|_| count == 1);
        self.integers[CLASS_COUNTS].push(count);
    }
}
