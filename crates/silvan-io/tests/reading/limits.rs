//! Past each limit comes a refusal.

use rust_xlsxwriter::Workbook;
use silvan_io::limits::{FREELY_UNPACKED_BYTES, MAX_CELL_BYTES, MAX_COLUMNS, MAX_ROW_BYTES};

use crate::support::{assert_mentions, gzip, refusal, table};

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
