use fearless_simd::{Level, dispatch};

use super::*;
use crate::kernels::supported_levels;
use crate::kernels::vector::splat;
use crate::sample::Random;

const ROWS: usize = 1000;

/// Ranks of every width.
fn columns() -> [Vec<u32>; 5] {
    let mut random = Random::new(0);
    [30, 1, 17, 8, 9].map(|bits| (0..ROWS).map(|_| random.below(1 << bits) as u32).collect())
}

fn dense(columns: &[Vec<u32>], tries: usize) -> DenseRanks {
    DenseRanks::new(columns.iter().map(|ranks| PackedColumn::new(ranks)).collect(), ROWS, tries)
}

/// The last id comes first.
fn reversed_rows(len: usize) -> Rows {
    let mut rows = Rows::new(len, 0, false);
    let ids = Vec::from_iter((0..len as i32).rev());
    dispatch!(Level::baseline(), simd => rows.fill(simd, &ids, &ids, &[], &vec![1; len]));
    rows
}

fn gather(
    level: Level,
    ranks: &DenseRanks,
    features: &[usize],
    rows: &Rows,
    node: Range<usize>,
    stride: usize,
) -> Vec<i32> {
    let mut out = vec![0; features.len() * ROWS];
    dispatch!(level, simd => ranks.gather(simd, features, rows, node, &mut out, stride));
    out
}

#[test]
fn reads_back_ranks_of_every_width_by_row_and_by_column() {
    let columns = columns();
    let ranks = dense(&columns, 2);
    let rows = reversed_rows(ROWS);
    assert!(ranks.reads_by_row(45) && !ranks.reads_by_row(301));
    for level in supported_levels() {
        for node in [0..ROWS, 0..3, 993..ROWS, 100..401, 5..50] {
            let out = gather(level, &ranks, &[0, 1, 2, 3, 4], &rows, node.clone(), ROWS);
            for (column, found) in columns.iter().zip(out.chunks(ROWS)) {
                let plain: Vec<_> = node.clone().map(|place| column[ROWS - 1 - place] as i32).collect();
                assert_eq!(found[..plain.len()], plain);
            }
        }
    }
}

#[test]
fn each_node_of_a_cohort_reads_its_own_feature_by_row_and_by_column() {
    fn check<S: Simd>(simd: S, ranks: &DenseRanks, columns: &[Vec<u32>]) {
        let cohort = Cohort::new(simd, |lane| 60 * lane..61 * lane + 2);
        let mut ids = Ids::new(simd);
        ids.read(&reversed_rows(ROWS), &cohort);
        let features = S::i32s::from_fn(simd, |lane| (lane % columns.len()) as i32);
        let mut out = [splat(simd, 0); SMALL];
        ranks.gather_cohort(features, &ids, &cohort, &mut out);
        for (row, ranks) in out[..cohort.longest()].iter().enumerate() {
            for lane in 0..lanes::<S>() {
                let place = 60 * lane + if row < lane + 2 { row } else { 0 };
                assert_eq!(ranks[lane], columns[lane % columns.len()][ROWS - 1 - place] as i32);
            }
        }
    }
    let columns = columns();
    for (tries, is_by_row) in [(2, true), (0, false)] {
        let ranks = dense(&columns, tries);
        assert_eq!(ranks.reads_by_row(SMALL), is_by_row);
        for level in supported_levels() {
            dispatch!(level, simd => check(simd, &ranks, &columns));
        }
    }
}

#[test]
#[should_panic(expected = "the output is too short")]
fn a_stride_that_would_wrap_is_refused() {
    gather(Level::baseline(), &dense(&columns(), 2), &[0, 1], &reversed_rows(ROWS), 0..4, usize::MAX / 2 + 1);
}

#[test]
#[should_panic(expected = "the rows are those of a longer table")]
fn ids_beyond_the_table_are_refused() {
    gather(Level::baseline(), &dense(&columns(), 2), &[0], &reversed_rows(ROWS + 1), 0..4, ROWS);
}

#[test]
#[should_panic(expected = "a column has the wrong length")]
fn a_row_count_that_would_wrap_is_refused() {
    // At two bytes a rank, this many rows wrap to the length of one.
    DenseRanks::new(vec![PackedColumn::new(&[300])], usize::MAX / 2 + 2, 0);
}
