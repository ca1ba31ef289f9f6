//! Any table gives the same columns as CSV, JSON, ARFF and libsvm, and no damage to those files causes a panic.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use silvan_io::{ReadOptions, Roles};

use crate::support::{gzip, open, read_all, shown, table};

const WORDS: [&str; 6] = ["plain", "two words", "it's", "a,b {c} 5%", "say \"北京\"", "back\\slash"];

/// Mostly zeros, as in a sparse table.
fn number() -> impl Strategy<Value = Option<f64>> {
    prop_oneof![12 => Just(Some(0.0)), 1 => Just(None), 1 => prop::num::f64::NORMAL.prop_map(Some), 1 => (-9..9).prop_map(|n| Some(f64::from(n)))]
}

fn rows() -> impl Strategy<Value = Vec<(Vec<Option<f64>>, &'static str)>> {
    (1..8_usize).prop_flat_map(|width| {
        prop::collection::vec((prop::collection::vec(number(), width), select(&WORDS[..])), 2..8)
    })
}

fn joined(cells: impl Iterator<Item = String>, separator: &str) -> String {
    cells.collect::<Vec<_>>().join(separator)
}

fn spelled(number: &Option<f64>, missing: &str) -> String {
    number.map_or(missing.into(), |value| format!("{value:e}"))
}

/// The table in each format that has names and text.
fn files(rows: &[(Vec<Option<f64>>, &str)]) -> [String; 4] {
    let width = rows[0].0.len();
    let objects = || {
        rows.iter().map(|(numbers, word)| {
            let members =
                numbers.iter().enumerate().map(|(at, number)| format!("\"x{at}\": {}, ", spelled(number, "null")));
            format!("{{{}\"y\": {word:?}}}", joined(members, ""))
        })
    };
    let attributes = joined((0..width).map(|at| format!("@attribute x{at} numeric\n")), "");
    let levels = joined(WORDS.iter().map(|word| format!("{word:?}")), ",");
    let arff = |row: fn(&[Option<f64>], &str) -> String| {
        let rows = joined(rows.iter().map(|(numbers, word)| row(numbers, word)), "\n");
        format!("@relation r\n{attributes}@attribute y {{{levels}}}\n@data\n{rows}")
    };
    [
        joined(objects(), "\n"),
        format!("[{}]", joined(objects(), ",")),
        arff(|numbers, word| format!("{},{word:?}", joined(numbers.iter().map(|number| spelled(number, "?")), ","))),
        arff(|numbers, word| {
            let stored = numbers.iter().enumerate().filter(|(_, number)| **number != Some(0.0));
            let pairs = stored.map(|(at, number)| format!("{at} {}", spelled(number, "?")));
            format!(
                "{{{}}}",
                joined(pairs.chain((word != WORDS[0]).then(|| format!("{} {word:?}", numbers.len()))), ", ")
            )
        }),
    ]
}

/// The last feature is always written, so that the file shows the table's width.
fn libsvm(rows: &[(Vec<Option<f64>>, &str)]) -> String {
    let line = |(label, (numbers, _)): (usize, &(Vec<Option<f64>>, &str))| {
        let stored =
            numbers.iter().zip(1..).filter(|&(number, at)| *number != Some(0.0) || label == 0 && at == numbers.len());
        format!("{label} {}\n", joined(stored.map(|(number, at)| format!("{at}:{}", spelled(number, "nan"))), " "))
    };
    rows.iter().enumerate().map(line).collect()
}

fn expected_numbers(rows: &[(Vec<Option<f64>>, &str)]) -> Vec<String> {
    let show = |number: Option<f64>| number.map_or("_".into(), |value| value.to_string());
    (0..rows[0].0.len()).map(|at| joined(rows.iter().map(|(numbers, _)| show(numbers[at])), " ")).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn json_and_arff_give_the_table_back(rows in rows(), is_gzipped: bool) {
        let numbers = expected_numbers(&rows).into_iter().enumerate().map(|(at, cells)| format!("x{at}: {cells} | "));
        let expected = format!("{}y: {}", joined(numbers, ""), joined(rows.iter().map(|(_, word)| format!("'{word}'")), " "));
        for file in files(&rows) {
            prop_assert_eq!(&table(if is_gzipped { gzip(&file) } else { file.clone().into() }), &expected, "{}", file);
        }
    }

    #[test]
    fn libsvm_gives_the_features_back_whether_sparse_or_whole(rows in rows()) {
        let file = open(libsvm(&rows), &ReadOptions::default()).unwrap();
        let dataset = file.read_for_training(&Roles::default()).unwrap().dataset;
        let features = (0..dataset.table().width()).map(|at| shown(&dataset.table().column(at).unwrap()));
        prop_assert_eq!(features.collect::<Vec<_>>(), expected_numbers(&rows));
    }

    #[test]
    fn a_damaged_file_gives_whole_columns_or_a_refusal(rows in rows(), at: Index, byte in select(&b"{}[]\"',:\\%#?\n 7\xff"[..]), is_cut: bool) {
        for file in files(&rows).into_iter().chain([libsvm(&rows)]) {
            let mut bytes = file.into_bytes();
            let at = at.index(bytes.len());
            bytes[at] = byte;
            bytes.truncate(if is_cut { at } else { bytes.len() });
            if let Ok((_, read)) = read_all(bytes, &ReadOptions::default()) {
                prop_assert!(read.columns.iter().all(|column| column.len() == read.lines.rows()));
            }
        }
    }
}
