//! Cuts a tree back to the one that a larger `min_split` would have grown.
//!
//! No draw depends on what was grown before, so the splits that remain are the same.

use std::ops::Range;

use super::{Answers, ClassShares, LeafTargets, Leaves, Profile, Recorded, Split, Tree, sum_up};

impl Tree {
    /// The tree in which every node of fewer than `min_split` rows is a leaf.
    pub(crate) fn cut_back(&self, min_split: usize, profile: &Profile) -> Self {
        let rows = sum_up(self, &self.leaves.rows);
        // For each node of the new tree, its number in this one.
        let mut sources = Vec::with_capacity(self.nodes());
        sources.push(0);
        let mut pending = vec![0];
        let (mut splits, mut split_nodes, mut kept_level_splits) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(node) = pending.pop() {
            let source = sources[node as usize];
            let Some(&split) = self.splits.get(self.links[source] as usize) else { continue };
            if (rows[source] as usize) < min_split {
                continue;
            }
            let first_child = sources.len() as u32;
            splits.push(match split.level_split() {
                Some(index) => {
                    kept_level_splits.push(index);
                    Split::by_level(split.feature() as u32, kept_level_splits.len() - 1, first_child)
                }
                None => split.with_first_child(first_child),
            });
            split_nodes.push(node);
            sources.extend(self.children(source));
            pending.extend((first_child..sources.len() as u32).rev());
        }

        let links = Self::link(sources.len(), split_nodes.into_iter());
        let ends = sources.iter().zip(&links).filter(|&(_, &link)| link as usize >= splits.len());
        let groups = LeafGroups::new(self, ends.map(|(&source, _)| source).collect());
        let mut is_used = vec![false; self.orders.len()];
        for split in splits.iter().filter(|_| !self.orders.is_empty()) {
            if let Ok(index) = self.orders.binary_search_by_key(&split.feature(), |order| order.0 as usize) {
                is_used[index] = true;
            }
        }
        let width = profile.width();
        Self {
            seed: self.seed,
            links,
            splits,
            level_splits: kept_level_splits.iter().map(|&index| self.level_splits[index].clone()).collect(),
            leaves: groups.pooled(&rows, &kept_level_splits, profile),
            orders: self.orders.iter().zip(is_used).filter(|pair| pair.1).map(|pair| pair.0.clone()).collect(),
            features: self.features.clone(),
            recorded: self.recorded.as_ref().map(|all| Recorded {
                impurities: sources.iter().map(|&source| all.impurities[source]).collect(),
                values: sources.iter().flat_map(|&source| &all.values[source * width..][..width]).copied().collect(),
            }),
            tuning: self.tuning.clone(),
        }
    }
}

/// The nodes of a tree that become leaves, each with the old leaves below it.
struct LeafGroups<'t> {
    tree: &'t Tree,
    nodes: Vec<usize>,
    spans: Vec<Range<usize>>,
    /// Indices of old leaves, group after group.
    members: Vec<usize>,
}

impl<'t> LeafGroups<'t> {
    fn new(tree: &'t Tree, nodes: Vec<usize>) -> Self {
        // In preorder, the leaves below any node are neighbours. A node's span begins where its elder sibling's ends.
        let places = tree.places();
        let (splits, leaves) = places.split_at(tree.splits.len());
        let counts = sum_up(tree, &vec![1; leaves.len()]);
        let mut starts = vec![0; tree.nodes()];
        for &node in splits {
            let mut start = starts[node as usize];
            for child in tree.children(node as usize) {
                starts[child] = start;
                start += counts[child];
            }
        }
        let mut members = vec![0; leaves.len()];
        leaves.iter().enumerate().for_each(|(leaf, &node)| members[starts[node as usize]] = leaf);
        let spans = nodes.iter().map(|&node| starts[node]..starts[node] + counts[node]).collect();
        Self { tree, nodes, spans, members }
    }

    /// Each group's node and old leaves.
    fn iter(&self) -> impl Iterator<Item = (usize, &[usize])> {
        self.nodes.iter().zip(&self.spans).map(|(&node, span)| (node, &self.members[span.clone()]))
    }

    fn pooled(&self, rows: &[u32], kept_level_splits: &[usize], profile: &Profile) -> Leaves {
        let old = &self.tree.leaves;
        let weights: Vec<f64> =
            self.iter().map(|(_, leaves)| leaves.iter().map(|&leaf| old.weights[leaf]).sum()).collect();
        let answers = match &old.answers {
            Answers::Classes(shares) => {
                Answers::Classes(self.shares(shares, &weights, kept_level_splits, profile.width()))
            }
            Answers::Values { values, impurities } => self.values(values, impurities, &weights, profile.width()),
        };
        let targets = old.targets.as_ref().map(|targets| self.targets(targets, &answers));
        Leaves { weights, rows: self.nodes.iter().map(|&node| rows[node]).collect(), answers, targets, events: None }
    }

    fn shares(&self, old: &ClassShares, weights: &[f64], kept_level_splits: &[usize], width: usize) -> ClassShares {
        let mut pooled = ClassShares::new(width, self.nodes.len());
        let mut sums = vec![0.0; width];
        let mut shares = Vec::new();
        for ((node, leaves), weight) in self.iter().zip(weights) {
            shares.clear();
            if let Some(recorded) = &self.tree.recorded {
                shares.extend((0..).zip(&recorded.values[node * width..][..width]).map(|(slot, &share)| (slot, share)));
                shares.retain(|share| share.1 > 0.0);
            } else if let &[leaf] = leaves {
                old.for_each_share(old.codes[leaf], |slot, share| shares.push((slot as u32, share)));
            } else {
                for &leaf in leaves {
                    old.for_each_share(old.codes[leaf], |slot, share| {
                        shares.extend((sums[slot] == 0.0).then_some((slot as u32, 0.0)));
                        sums[slot] += share * self.tree.leaves.weights[leaf];
                    });
                }
                shares.sort_unstable_by_key(|share| share.0);
                shares.dedup_by_key(|share| share.0);
                for (slot, share) in &mut shares {
                    *share = (std::mem::take(&mut sums[*slot as usize]) / weight).min(1.0);
                }
            }
            pooled.push(&shares);
        }
        // ID3 and C4.5 also answer at their splits by level.
        for code in kept_level_splits.iter().filter_map(|index| old.codes.get(self.tree.leaves() + index)) {
            shares.clear();
            old.for_each_share(*code, |slot, share| shares.push((slot as u32, share)));
            pooled.push(&shares);
        }
        pooled
    }

    fn values(&self, old: &[f64], old_impurities: &[f64], weights: &[f64], width: usize) -> Answers {
        let mut values = Vec::with_capacity(self.nodes.len() * width);
        let mut impurities = Vec::with_capacity(self.nodes.len());
        for ((node, leaves), weight) in self.iter().zip(weights) {
            if let Some(recorded) = &self.tree.recorded {
                values.extend(&recorded.values[node * width..][..width]);
                impurities.push(recorded.impurities[node]);
                continue;
            }
            let shares = || leaves.iter().map(|&leaf| (leaf, self.tree.leaves.weights[leaf] / weight));
            // The variance is that within the old leaves, plus that between them.
            let mut variance: f64 =
                shares().map(|(leaf, share)| share * old_impurities.get(leaf).unwrap_or(&0.0)).sum();
            for slot in 0..width {
                let value = |leaf: usize| old[leaf * width + slot];
                // Distances from the first leaf keep an offset from costing digits, and a lone leaf exact.
                let first = value(leaves[0]);
                let mean = first + shares().map(|(leaf, share)| share * (value(leaf) - first)).sum::<f64>();
                let between = shares().map(|(leaf, share)| share * (value(leaf) - mean) * (value(leaf) - mean));
                variance += between.sum::<f64>() / width as f64;
                values.push(mean);
            }
            impurities.push(variance);
        }
        impurities.truncate(impurities.iter().rposition(|&impurity| impurity > 0.0).map_or(0, |last| last + 1));
        Answers::Values { values, impurities }
    }

    fn targets(&self, old: &LeafTargets, answers: &Answers) -> LeafTargets {
        let old_leaves = &self.tree.leaves;
        let value = |answers: &Answers, leaf: usize| answers.get(leaf as u32, 0, 1);
        let mut pooled = LeafTargets::default();
        let mut own = Vec::new();
        for (index, (_, leaves)) in self.iter().enumerate() {
            own.clear();
            for &leaf in leaves {
                match old.of(leaf) {
                    [] => own.push((value(&old_leaves.answers, leaf), old_leaves.weights[leaf])),
                    targets => own.extend(targets),
                }
            }
            pooled.push(if own.iter().all(|target| target.0 == value(answers, index)) { &[] } else { &own });
        }
        pooled
    }
}
