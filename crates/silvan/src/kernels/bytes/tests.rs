//! Holds each kernel of the byte walk to its plain twin.

use fearless_simd::dispatch;

use super::*;
use crate::kernels::supported_levels;
use crate::sample::Random;

#[test]
fn a_search_of_any_depth_finds_the_plain_keys() {
    let random = &mut Random::new(0);
    for count in 0..=MOST_THRESHOLDS {
        let thresholds = Thresholds::new(&Vec::from_iter((0..count).map(|index| index as f64 / 3.0 - 1.0)));
        let mut values: [f32; STRIP] = std::array::from_fn(|_| random.below(count + 2) as f32 / 3.0 - 1.0);
        values[..4].copy_from_slice(&[f32::NAN, f32::MIN, f32::INFINITY, -0.0]);
        for level in supported_levels() {
            let mut keys = [0; STRIP];
            dispatch!(level, simd => thresholds.set_keys(simd, &values, &mut keys));
            assert_eq!(keys, values.map(|value| thresholds.key(value.into())), "{count} thresholds");
        }
    }
}

#[test]
fn a_turned_tile_holds_the_columns_of_its_rows() {
    for (width, rows) in [(1, 128), (7, 100), (16, 128), (40, 17)] {
        let values = Vec::from_iter((0..width * rows).map(|at| at as f32));
        for level in supported_levels() {
            let mut tile = [[f32::NAN; STRIP]; TILE];
            dispatch!(level, simd => transpose(simd, &values, width, |value| value, &mut tile));
            for (column, found) in tile.iter().enumerate().take(width) {
                assert!(found[..rows].iter().eq(values[column..].iter().step_by(width)), "{width} wide");
            }
        }
    }
}

#[test]
fn a_table_of_any_length_gives_each_code_its_key() {
    for (level, codes) in supported_levels().into_iter().flat_map(|level| [2, 16, 65, 256].map(|codes| (level, codes)))
    {
        let key = |code: usize| (code * 7 + 3) as u8;
        let mut keys = BlockKeys::new(2, BLOCK);
        keys.slot_mut(0).iter_mut().enumerate().for_each(|(row, code)| *code = (row % codes) as u8);
        dispatch!(level, simd => keys.look_up(simd, &KeyTable::new((0..codes).map(key)), 0, 1));
        assert_eq!(keys.slot_mut(1), Vec::from_iter((0..BLOCK).map(|row| key(row % codes))));
    }
}

#[test]
fn blocks_and_single_rows_end_where_a_plain_walk_does() {
    const COLUMNS: usize = 5;
    let random = &mut Random::new(0);
    let cells: [[u8; COLUMNS]; BLOCK] =
        std::array::from_fn(|_| [(); COLUMNS].map(|()| random.below(290).min(255) as u8));
    for leaves in [1, 2, 8, 9, 16, 17, 32, 33, 64, 65, MOST_LEAVES] {
        let mut open = vec![0];
        let splits = Vec::from_iter((1..2 * leaves - 1).step_by(2).map(|first_child| {
            let node = open.swap_remove(random.below(open.len()));
            open.extend([first_child, first_child + 1]);
            let column = random.below(COLUMNS) as u32;
            let threshold = random.below(MOST_THRESHOLDS + 1) as u8;
            ByteSplit { node, first_child, column, slot: column, threshold, missing_left: random.below(2) == 0 }
        }));
        let value = |node: usize| 1.0 / (node as f64 + 3.0);
        let plain = cells.map(|row| {
            let step = |node: usize, split: &ByteSplit| match row[split.column as usize] {
                _ if split.node != node => node,
                MISSING_KEY => split.first_child + usize::from(!split.missing_left),
                key => split.first_child + usize::from(key > split.threshold),
            };
            value(splits.iter().fold(0, step))
        });
        let mut trees = ByteTrees::new(2, splits.len());
        trees.push(&[], |_| -1.0);
        trees.push(&splits, value);
        for (row, plain) in cells.iter().zip(plain) {
            let mut found = Vec::new();
            trees.walk_row(&row.map(row_keys), |tree, value| found.push((tree, value)));
            assert_eq!(found, [(0, -1.0), (1, plain)]);
        }
        for (level, rows) in
            supported_levels().into_iter().flat_map(|level| [5, 100, 129, 300, BLOCK].map(|rows| (level, rows)))
        {
            let mut keys = BlockKeys::new(COLUMNS, rows);
            let mut totals = vec![2.0; BlockKeys::room_for(rows)];
            keys.expect_missing(true);
            for column in 0..COLUMNS {
                keys.slot_mut(column).iter_mut().zip(cells).for_each(|(key, row)| *key = row[column]);
                dispatch!(level, simd => keys.set_second_keys(simd, column));
            }
            dispatch!(level, simd => trees.add_to_block(simd, 1, &keys, rows, &mut totals));
            assert_eq!(totals[..rows], plain.map(|value| 2.0 + value)[..rows], "{leaves} leaves");
        }
    }
}
