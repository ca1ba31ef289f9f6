//! Past each limit comes a refusal.

use std::io::Write;

use rust_xlsxwriter::Workbook;
use silvan_io::limits::{FREELY_UNPACKED_BYTES, MAX_CELL_BYTES, MAX_COLUMNS, MAX_PACKING_RATIO, MAX_ROW_BYTES};
use silvan_io::{ReadOptions, Reading};

use crate::support::{assert_mentions, gzip, open, refusal, table};

fn tightly_packed(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn columns() {
    assert_mentions(&refusal("a,".repeat(MAX_COLUMNS + 1)), &["line 1", "columns", "limit"]);
}

#[test]
fn cell_size() {
    let cell = "x".repeat(MAX_CELL_BYTES + 1);
    assert_mentions(&refusal(format!("a,b\n1,2\n3,{cell}\n")), &["line 3", "cell", "limit"]);
}

#[test]
fn row_size() {
    assert_mentions(&refusal("x".repeat(MAX_ROW_BYTES + 2)), &["line 1", "row", "limit"]);
    assert_mentions(&refusal(format!("a,b\n{}", "x".repeat(MAX_ROW_BYTES + 2))), &["line 2", "row", "limit"]);
}

#[test]
fn unpacked_size_of_gzip() {
    let megabyte = gzip(format!("{},0\n", "x".repeat(1021)).repeat(1024));
    let file = megabyte.repeat(2 + (FREELY_UNPACKED_BYTES >> 20) as usize);
    assert_mentions(&refusal(file), &["unpacks", "limit"]);
}

#[test]
fn short_rows_or_one_endless_row_that_pack_well_are_refused() {
    for (start, unit) in [("", "1,a\n2,b\n"), ("[", "{\"a\":1},")] {
        let megabyte = tightly_packed(&unit.repeat((1 << 20) / unit.len()));
        let file = [gzip(start.to_owned() + unit), megabyte.repeat(2 + (FREELY_UNPACKED_BYTES >> 20) as usize)];
        assert_mentions(&refusal(file.concat()), &["unpacks", "limit"]);
    }
}

#[test]
fn a_gzipped_one_hot_table_is_read() {
    let width = 4000;
    let row = |hot: usize| format!("{}1{}\n", "0,".repeat(hot), ",0".repeat(width - 1 - hot));
    let text: String = (0..125).map(|index| row(index * 7919 % width)).collect();
    let file = tightly_packed(&text).repeat(40);
    let unpacked = 40 * text.len() as u64;
    assert!(unpacked > FREELY_UNPACKED_BYTES.max(MAX_PACKING_RATIO * file.len() as u64));
    let read = open(file, &ReadOptions::default()).unwrap().read(&[(0, Reading::Inferred)]).unwrap();
    assert_eq!(read.lines.rows(), 5000);
}

#[test]
fn json_rows_that_each_have_their_own_key() {
    let text: String = (0..6000).map(|row| format!("{{\"k{row}\":1}}\n")).collect();
    assert_mentions(&refusal(text), &["omits nearly all of its 36000000 cells"]);
}

#[test]
fn unpacked_size_of_a_sheet() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write(0, 16_383, "far").unwrap().write_column(1, 0, 0..3000).unwrap();
    assert_mentions(&refusal(workbook.save_to_buffer().unwrap()), &["unpacks", "limit"]);
}

#[test]
fn a_long_first_cell_below_the_limit_is_read() {
    let cell = "line\n".repeat(MAX_CELL_BYTES / 10);
    assert!(table(format!("a,b\n1,\"{cell}\"\n2,x\n")).starts_with("a: 1 2 | b: 'line\nline"));
    assert_mentions(&refusal(format!("a,b\n1,\"{}", cell.repeat(5))), &["line 2", "cell", "limit"]);
}
