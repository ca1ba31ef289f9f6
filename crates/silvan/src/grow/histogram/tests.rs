//! Holds the grower to a float64 oracle, which tries every cut of every leaf on the rows themselves.

use fearless_simd::Level;
use proptest::prelude::*;

use super::{Features, Gradients, Grower, Rules};
use crate::data::{Dataset, RowReader, Table};
use crate::kernels::boosting::chunks::RowSet;
use crate::kernels::supported_levels;
use crate::model::{Answers, Tree};
use crate::prepare::TrainingRows;
use crate::prepare::binned::{BinPlan, Binned, BinnedColumn, BinnedTable, Binning};
use crate::run::Job;
use crate::sample::Random;
use crate::settings::Monotonic;
use crate::testing::{Recipe, recipes, seeded};
use crate::{Run, Target};

struct Case<'d> {
    kept: TrainingRows<'d>,
    gradients: Vec<f32>,
    hessians: Vec<f32>,
    offered: RowSet,
    rules: Rules,
}

fn rules(width: usize, max_leaves: usize, min_leaf: usize) -> Rules {
    Rules {
        max_leaves,
        max_depth: usize::MAX,
        min_leaf,
        min_hessian: 1e-3,
        penalty: 0.0,
        row_share: 1.0,
        features: Features::new((0..width).collect(), Vec::new(), 1.0),
        random_cuts: false,
        monotonic: Vec::new(),
    }
}

impl<'d> Case<'d> {
    /// Every fifth row is only a passenger.
    fn new(data: &'d Dataset, max_leaves: usize, min_leaf: usize) -> Self {
        let (rows, random) = (data.rows(), &mut Random::new(7));
        let hessians: Vec<f32> = (0..rows).map(|_| 0.05 + random.fraction() as f32).collect();
        let values = data.targets()[0].as_values().unwrap();
        Self {
            gradients: values.iter().zip(&hessians).map(|(&value, hessian)| -(value as f32) * hessian).collect(),
            offered: RowSet::new(rows, (0..rows).filter(|row| row % 5 != 4)),
            rules: rules(data.table().width(), max_leaves, min_leaf),
            kept: TrainingRows::new(data, None, None).unwrap(),
            hessians,
        }
    }

    fn table(&self, threads: usize, job: &Job) -> BinnedTable {
        let plan = BinPlan { max_bins: 255, min_leaf: 1, most_levels: 254, parts: &[], threads };
        Binned::new(&[self.kept.data.table()], &self.kept.schema, plan, job).unwrap().table
    }

    /// The tree, and the value that it added to each row's score.
    fn grow(&self, threads: usize, level: Level) -> (Tree, Vec<f64>) {
        let write = |rows: std::ops::Range<usize>, gradients: &mut [f32], hessians: &mut [f32]| {
            gradients[..rows.len()].copy_from_slice(&self.gradients[rows.clone()]);
            hessians[..rows.len()].copy_from_slice(&self.hessians[rows]);
        };
        let from = Gradients { write: &write, offered: self.offered.chunks(), weights: None };
        let grown = Run::new().threads(threads).execute(0, |job| {
            let table = self.table(threads, job);
            let mut grower = Grower::new(table.rows, threads, level)?;
            let sapling = grower.grow(&table, &self.rules, &from, 3, job)?;
            let step = |leaf: &super::sapling::LeafSums| -leaf.gradient / (leaf.hessian + self.rules.penalty);
            let mut values: Vec<f64> = sapling.leaves.iter().map(step).collect();
            sapling.make_monotonic(&mut values, &self.rules);
            let mut scores = vec![0.0; table.rows];
            grower.add_values(&values, &mut scores);
            Ok((sapling.into_tree(&values, 1.0), scores))
        });
        grown.unwrap()
    }

    fn sums(&self, rows: &[usize]) -> (f64, f64) {
        let sum = |values: &[f32]| rows.iter().map(|&row| f64::from(values[row])).sum::<f64>();
        (sum(&self.gradients), sum(&self.hessians) + self.rules.penalty)
    }

    fn gain(&self, left: &[usize], right: &[usize]) -> f64 {
        let term =
            |rows: &[usize]| Some(self.sums(rows)).map_or(0.0, |(gradient, hessian)| gradient * gradient / hessian);
        term(left) + term(right) - term(&[left, right].concat())
    }

    /// The greatest gain of any cut of these rows. Levels go by the tree's order, and are left out if it has none.
    fn best_gain(&self, table: &BinnedTable, tree: &Tree, rows: &[usize]) -> f64 {
        let of_column = |column: &BinnedColumn| {
            let (bins, feature) = (column.row_bins(table.rows), column.source.feature);
            let is_levels = matches!(column.binning, Binning::Levels);
            let place =
                |row: usize| if is_levels { tree.position(feature, bins[row].into()) } else { bins[row].into() };
            let has_order = !is_levels || tree.orders.iter().any(|order| order.0 as usize == feature);
            let cuts = (0..column.bins).filter(|_| has_order).flat_map(|bin| [(bin, false), (bin, true)]);
            let gains = cuts.filter_map(|(bin, missing_left)| {
                let is_left = |&row: &usize| {
                    if usize::from(bins[row]) == column.bins { missing_left } else { place(row) <= bin as f64 }
                };
                let (left, right): (Vec<_>, Vec<_>) = rows.iter().copied().partition(is_left);
                (left.len().min(right.len()) >= self.rules.min_leaf).then(|| self.gain(&left, &right))
            });
            gains.fold(0.0, f64::max)
        };
        table.blocks.iter().flat_map(|block| &block.columns).map(of_column).fold(0.0, f64::max)
    }

    /// The offered rows that pass each node, by the model's own walk on the values themselves.
    fn rows_by_node(&self, tree: &Tree, scores: &[f64]) -> Vec<Vec<usize>> {
        let Answers::Values { values, .. } = &tree.leaves.answers else { unreachable!() };
        let (mut reader, mut by_node) = (RowReader::new(self.kept.data.table()), vec![Vec::new(); tree.nodes()]);
        for (row, &score) in scores.iter().enumerate() {
            assert_eq!(values[tree.leaf_index(tree.walk(reader.read(row)))], score, "row {row}");
        }
        self.offered.rows().for_each(|row| by_node[tree.walk(reader.read(row))].push(row));
        for node in (0..tree.nodes()).rev().filter(|&node| !tree.children(node).is_empty()) {
            by_node[node] = by_node[tree.children(node)].concat();
        }
        by_node
    }

    /// Each split is its node's best, no leaf has a better one than a split that was made, and leaves are exact.
    fn check(&self) {
        let (tree, scores) = self.grow(1, Level::new());
        let (table, by_node) = (self.table(1, &Job::new(Level::new())), self.rows_by_node(&tree, &scores));
        let made =
            |node: usize| self.gain(&by_node[tree.children(node).start], &by_node[tree.children(node).start + 1]);
        let (splits, leaves): (Vec<_>, Vec<_>) = (0..tree.nodes()).partition(|&node| !tree.children(node).is_empty());
        let nearly = |gain: f64| 0.98 * gain - 1e-6;
        for &node in &splits {
            let best = self.best_gain(&table, &tree, &by_node[node]);
            assert!(made(node) >= nearly(best) && made(node) > 0.0, "node {node} gains {} of {best}", made(node));
        }
        // The last split to be made has two leaves, and was then the best.
        let is_low = |node: &&usize| tree.children(**node).all(|child| tree.children(child).is_empty());
        let last = splits.iter().filter(is_low).map(|&node| made(node)).fold(0.0, f64::max);
        let is_young = |leaf: usize| splits.iter().filter(is_low).any(|&node| tree.children(node).contains(&leaf));
        for &leaf in &leaves {
            let (rows, best) = (&by_node[leaf], self.best_gain(&table, &tree, &by_node[leaf]));
            let is_full = leaves.len() == self.rules.max_leaves;
            assert!(
                nearly(best) <= if is_full { last } else { 0.0 } || (is_full && is_young(leaf)),
                "leaf {leaf} could gain {best}"
            );
            assert!(rows.len() >= self.rules.min_leaf || leaves.len() == 1);
            assert_eq!(tree.leaves.rows[tree.leaf_index(leaf)] as usize, rows.len());
            let (gradient, hessian) = self.sums(rows);
            let size = rows.iter().map(|&row| f64::from(self.gradients[row].abs())).sum::<f64>() / hessian;
            assert!((scores[rows[0]] + gradient / hessian).abs() <= 1e-5 * size);
        }
    }
}

fn regression(rows: usize, distinct: usize) -> Recipe {
    Recipe { rows, classes: 0, distinct, levels: 40, missing: true, weighted: false, seed: 1 }
}

/// Hundreds of columns that are nearly all zero, and a target that the first few bear on.
fn rare_values(rows: usize) -> (Vec<f64>, Target<'static>) {
    let random = &mut Random::new(2);
    let mut cell = |_| if random.below(60) > 0 { 0.0 } else { [-1.0, 2.0, 3.0, f64::NAN][random.below(4)] };
    let cells: Vec<f64> = (0..rows * 300).map(&mut cell).collect();
    let effect = |row: &[f64]| row[..9].iter().map(|cell| cell.min(5.0)).sum::<f64>() + random.fraction();
    let target = Target::values(Vec::from_iter(cells.chunks(300).map(effect))).unwrap();
    (cells, target)
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_node_agrees_with_the_oracle(recipe in recipes(400), leaves in 2..12usize, min_leaf in 1..9usize, penalty in 0..3u8) {
        let data = Recipe { classes: 0, ..recipe }.dataset();
        let mut case = Case::new(&data, leaves, min_leaf);
        case.rules.penalty = f64::from(penalty) / 4.0;
        case.check();
    }
}

#[test]
fn several_batches_agree_with_the_oracle() {
    Case::new(&regression(22_000, 12).dataset(), 5, 20).check();
}

#[test]
fn sparse_blocks_agree_with_the_oracle() {
    let (cells, target) = rare_values(1500);
    let data = Dataset::new(Table::from_rows(cells, 300).unwrap(), target).unwrap();
    let case = Case::new(&data, 5, 2);
    assert!(case.table(1, &Job::new(Level::new())).blocks[0].columns[0].usual_bin().is_some());
    case.check();
}

#[test]
fn an_outlier_does_not_round_the_other_rows_away() {
    let data = regression(600, 90).dataset();
    let mut case = Case::new(&data, 12, 1);
    case.gradients[0] = 1e12;
    case.check();
}

#[test]
fn threads_and_simd_levels_give_one_tree() {
    let (cells, target) = rare_values(9000);
    let wide = Dataset::new(Table::from_rows(cells, 300).unwrap(), target).unwrap();
    for (index, data) in
        [regression(70_000, 90).dataset(), regression(9000, 100_000).dataset(), wide].into_iter().enumerate()
    {
        let width = data.table().width();
        let mut case = Case::new(&data, 20, 5);
        if index == 1 {
            case.rules.monotonic = vec![Monotonic::Increasing, Monotonic::Decreasing, Monotonic::Free, Monotonic::Free];
            case.rules.features = Features::new((0..width).collect(), Vec::new(), 0.5);
            case.rules.row_share = 0.6;
        }
        let expected = case.grow(1, Level::new());
        assert_eq!(expected.0.leaves(), 20);
        for (threads, level) in [2, 3, 5, 1].into_iter().zip(supported_levels()) {
            assert!(case.grow(threads, level) == expected, "table {index} on {threads} threads");
        }
    }
}
