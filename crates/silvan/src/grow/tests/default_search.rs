//! Holds every node of a forest with the default settings, and with a few near them, to the brute-force twin.

use proptest::prelude::*;
use proptest::sample::select;

use super::brute_force::{Seen, check_every_node};
use crate::kernels::supported_levels;
use crate::sample::Random;
use crate::testing::{on_level, seeded};
use crate::{Criterion, Dataset, Run, Settings, Table, Target};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Numbers,
    /// Every third column is categorical.
    Categories,
    Sparse,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Weights {
    Equal,
    Whole,
    Real,
}

#[derive(Clone, Copy, Debug)]
struct Case {
    rows: usize,
    width: usize,
    /// Zero for regression.
    classes: usize,
    layout: Layout,
    missing: bool,
    weights: Weights,
    seed: u64,
}

impl Case {
    const PLAIN: Self = Self {
        rows: 3000,
        width: 6,
        classes: 0,
        layout: Layout::Numbers,
        missing: true,
        weights: Weights::Equal,
        seed: 1,
    };

    /// Columns have from two values to nearly all distinct. A missing value acts like a low one in some columns, like a
    /// high one in others, and like neither in the rest.
    fn dataset(self) -> Dataset<'static> {
        let Self { rows, width, layout, .. } = self;
        let random = &mut Random::new(self.seed);
        let mut cells = vec![0.0; rows * width];
        let mut signal = vec![0.0; rows];
        for column in 0..width {
            let distinct = [100_000, 400, 100_000, 40, 5, 100_000, 2][column % 7];
            for row in 0..rows {
                let is_zero = layout == Layout::Sparse && random.below(5) > 0;
                let step = if is_zero { 0.0 } else { random.below(distinct) as f64 - (distinct / 3) as f64 };
                let is_missing = self.missing && column % 4 != 3 && random.below(8) == 0;
                cells[row * width + column] = if is_missing { f64::NAN } else { step * 0.1 };
                let effect = if is_missing { [-0.4, 0.7, 2.0][column % 3] } else { step / distinct as f64 };
                signal[row] += if column < 8 { effect } else { 0.0 };
            }
        }
        let values = signal.iter().map(|signal| signal + random.fraction() / 2.0);
        let target = match self.classes {
            0 => Target::values(values.collect::<Vec<_>>()),
            classes => {
                Target::integers(values.map(|value| ((value * classes as f64 / 2.0) as i64).rem_euclid(classes as i64)))
            }
        };
        let table = match layout {
            Layout::Numbers => Table::from_rows(cells, width),
            Layout::Categories => {
                Table::from_rows(cells, width).unwrap().with_categories(&Vec::from_iter((1..width).step_by(3)))
            }
            Layout::Sparse => {
                let stored = Vec::from_iter((0..cells.len()).filter(|&at| cells[at] != 0.0));
                let starts = Vec::from_iter((0..=rows).map(|row| stored.partition_point(|&at| at < row * width)));
                let columns = Vec::from_iter(stored.iter().map(|at| (at % width) as u32));
                Table::from_sparse_rows(starts, columns, Vec::from_iter(stored.iter().map(|&at| cells[at])), width)
            }
        };
        let data = Dataset::new(table.unwrap(), target.unwrap()).unwrap();
        let weight =
            |_| if self.weights == Weights::Whole { (1 + random.below(9)) as f64 } else { 0.1 + random.fraction() };
        if self.weights == Weights::Equal {
            data
        } else {
            data.weighted(Vec::from_iter((0..rows).map(weight))).unwrap()
        }
    }
}

fn cases() -> impl Strategy<Value = Case> {
    let rows = prop_oneof![10..200usize, 200..3000usize];
    let width = select(&[1, 2, 4, 7, 12, 40][..]);
    let classes = select(&[0, 0, 2, 2, 3, 9][..]);
    let layout = select(&[Layout::Numbers, Layout::Categories, Layout::Sparse][..]);
    let weights = select(&[Weights::Equal, Weights::Whole, Weights::Real][..]);
    (rows, width, classes, layout, prop::bool::weighted(0.7), weights, any::<u64>()).prop_map(
        |(rows, width, classes, layout, missing, weights, seed)| Case {
            rows,
            width,
            classes,
            layout,
            missing,
            weights,
            seed,
        },
    )
}

fn check_at_some_level(settings: Settings, case: Case) {
    let levels = supported_levels();
    let run = on_level(levels[case.seed as usize % levels.len()]).threads(1);
    check_every_node(&settings.trees(2).seed(case.seed), &case.dataset(), run);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn every_node_of_a_default_forest_takes_its_best_cut(case in cases()) {
        check_at_some_level(Settings::default(), case);
    }

    /// Without a bootstrap, weights multiply the rows.
    #[test]
    fn every_node_takes_its_best_cut_under_other_settings(
        case in cases(), bootstrap: bool, entropy: bool, min_leaf in select(&[1usize, 1, 2, 5, 40][..]),
        max_bins in select(&[Some(2), Some(7), Some(64), Some(256), Some(1000), None][..]),
    ) {
        let settings = Settings::default().bootstrap(bootstrap).min_leaf(min_leaf).max_bins(max_bins);
        let is_entropy = entropy && case.classes > 0;
        check_at_some_level(if is_entropy { settings.criterion(Criterion::Entropy) } else { settings }, case);
    }
}

#[test]
fn coarse_bins_send_missing_values_every_way() {
    for classes in [0, 2, 3] {
        let data = Case { classes, ..Case::PLAIN }.dataset();
        let seen = check_every_node(&Settings::default().trees(4), &data, Run::new());
        let Seen { in_small_nodes, in_coarse_bins, missing_left, missing_alone } = seen;
        assert!(in_small_nodes > 500 && in_coarse_bins > 50 && missing_left > 5 && missing_alone > 0, "{seen:?}");
    }
}

/// These reach sums of 64 bits, nodes and subtrees that threads share, and columns whose values go unlisted.
#[test]
fn every_node_of_a_large_tree_takes_its_best_cut() {
    let one_tree = Settings::default().trees(1);
    let tall = Case { rows: 40_000, ..Case::PLAIN };
    check_every_node(&one_tree, &tall.dataset(), Run::new().threads(2));
    let weighted = Case { classes: 3, weights: Weights::Real, ..tall };
    check_every_node(&one_tree.clone().bootstrap(false), &weighted.dataset(), Run::new().threads(1));
    let wide = Case { width: 400, classes: 2, ..Case::PLAIN };
    check_every_node(&one_tree, &wide.dataset(), Run::new().threads(1));
}
