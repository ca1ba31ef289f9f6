//! The rows to be predicted line up with those of the table.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rust_xlsxwriter::Workbook;
use silvan::{Model, Run, Settings};
use silvan_io::{Queries, ReadOptions, Roles};

use crate::support::{assert_mentions, open, shown};

fn model(training: &str) -> Model {
    let examples = open(training, &ReadOptions::default()).unwrap().read_for_training(&Roles::default()).unwrap();
    Settings::default().fit(&examples.dataset, Run::new()).unwrap()
}

fn two_features() -> Model {
    model("x,z,y\n1,1,a\n2,3,b\n3,2,a\n4,4,b\n")
}

#[track_caller]
fn queries(model: &Model, file: impl AsRef<[u8]>, options: ReadOptions) -> Queries {
    let options = ReadOptions { expected: Some(model.schema().clone()), ..options };
    open(file, &options).and_then(|file| file.read_for_prediction(model, &[])).unwrap_or_else(|error| panic!("{error}"))
}

/// The first feature, and the notes.
#[track_caller]
fn asked(model: &Model, file: impl AsRef<[u8]>) -> (String, String) {
    let queries = queries(model, file, ReadOptions::default());
    (shown(&queries.table.column(0).unwrap()), queries.notes.join("\n"))
}

#[test]
fn bare_separators_are_rows_unless_they_follow_the_last_row() {
    let (cells, notes) = asked(&two_features(), "x,z\n,\n1,1\n,\n\"\",\"\"\n\n9,2\n,\n,\nSource: ours\n");
    assert_eq!(cells, "_ 1 _ _ 9");
    assert_mentions(
        &notes,
        &[
            "line 2: is empty, and is read as a row of missing values (also lines 4-5)",
            "line 6: is not a row of data, so it gets no prediction",
            "line 8: is empty and below the last row, so it gets no prediction (also line 9)",
            "line 10: is a note",
        ],
    );
    assert_eq!(asked(&two_features(), ",\n1,1\n,\n2,2\n").0, "_ 1 _ 2");
}

#[test]
fn a_blank_line_is_a_missing_value_in_a_single_column() {
    let model = model("x,y\n1,a\n2,b\n");
    for (file, cells) in [
        ("x\n1\n\n2\n\n", "1 _ 2"),
        ("x\n\"\"\n1\n\"\"\n2\n", "_ 1 _ 2"),
        ("x\n---\n1\n2\n", "1 2"),
        ("x\r\r\n1\r\r\n2\r\r\n", "1 2"),
    ] {
        assert_eq!(asked(&model, file).0, cells, "{file:?}");
    }
}

#[test]
fn the_values_of_a_single_column_may_hold_delimiters() {
    let model = model("city,y\nSan Jose,a\nRome,b\n");
    for file in ["Cities\ncity\nSan Jose\nSan Jose\nRome\n", "San Jose\nSan Jose\nRome\n"] {
        assert_eq!(asked(&model, file).0, "'San Jose' 'San Jose' 'Rome'", "{file:?}");
    }
}

#[test]
fn an_empty_row_of_a_sheet_is_a_row() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(2, 0, ["x", "z"]).unwrap();
    sheet.write_row(3, 0, [1, 1]).unwrap().write_row(6, 0, [2, 2]).unwrap();
    assert_eq!(asked(&two_features(), workbook.save_to_buffer().unwrap()).0, "1 _ _ 2");
}

#[test]
fn totals_are_left_out_only_if_they_cannot_be_data() {
    let model = two_features();
    for file in ["x,z\n1,1\n2,1\n3,1\n6,3\n", "firm,x,z\nA,1,1\nB,2,1\nC,3,1\nTotal,6,\n"] {
        let (cells, notes) = asked(&model, file);
        assert_eq!(cells, "1 2 3 6");
        assert_mentions(&notes, &["line 5", "looks like totals"]);
    }
    assert_eq!(asked(&model, "x,z\n1,1\n2,1\n3,1\n,\nTotal,3\n").0, "1 2 3");
}

#[test]
fn a_bad_row_that_is_skipped_keeps_its_place() {
    let skip = ReadOptions { skip_bad_rows: true, ..Default::default() };
    let queries = queries(&two_features(), "x,z\n1,1\n2,2,2\n3\n4,4\n,\n5,\"5", skip);
    assert_eq!(shown(&queries.table.column(0).unwrap()), "1 _ _ 4 _ _");
}

#[test]
fn a_model_that_learnt_apostrophes_gets_them() {
    let standard = ReadOptions { quoting: Some(silvan_io::Quoting::Double), ..Default::default() };
    let file = "k,x,y\n'p',1,a\n'q',2,b\n";
    let examples = open(file, &standard).unwrap().read_for_training(&Roles::default()).unwrap();
    let model = Settings::default().fit(&examples.dataset, Run::new()).unwrap();
    assert_eq!(asked(&model, file).0, "''p'' ''q''");
}

#[test]
fn empty_rows_keep_their_place_in_a_long_file_on_any_number_of_threads() {
    let is_empty = |row: usize| row % 1000 < 700 || (100_000..400_000).contains(&row);
    let line = |row| if is_empty(row) { ",\n".to_owned() } else { format!("{row},1\n") };
    let file = format!("x,z\n{}", (0..420_000).map(line).collect::<String>());
    let cells = (0..420_000).map(|row| if is_empty(row) { "_".into() } else { row.to_string() });
    let expected = cells.collect::<Vec<_>>().join(" ");
    let model = two_features();
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| asked(&model, &file).0) == expected);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Few and small values make many rows that are empty, or that equal the sum of those above.
    #[test]
    fn every_row_is_read_from_its_own_line(
        rows in prop::collection::vec(prop::array::uniform2(select(&["", "NA", "0", "1", "1", "3", "4"][..])), 0..8),
        last in select(&["3", "4", "5"][..]),
        delimiter in select(&[",", ";", "\t", "|"][..]),
        trailing in 0..3_usize,
    ) {
        static MODEL: std::sync::LazyLock<Model> = std::sync::LazyLock::new(two_features);
        let rows = [rows, vec![[last; 2]]].concat();
        let all = [&[["x", "z"]], &rows[..], &vec![[""; 2]; trailing]].concat();
        let file: String = all.iter().map(|row| row.join(delimiter) + "\n").collect();
        let queries = queries(&MODEL, file, ReadOptions::default());
        let expected: Vec<_> = rows.iter().map(|row| if matches!(row[0], "" | "NA") { "_" } else { row[0] }).collect();
        prop_assert_eq!(shown(&queries.table.column(0).unwrap()), expected.join(" "));
        prop_assert!((0..rows.len()).all(|row| queries.lines.of(row) == Some(row as u64 + 2)));
    }
}
