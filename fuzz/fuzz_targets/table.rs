//! No file makes the reader panic, and no row is lost or moved.

#![no_main]

use std::io::Write;

use silvan::{Run, Settings};
use silvan_io::{Lines, ReadOptions, Reading, Roles, TableFile};
use tempfile::NamedTempFile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The reader catches the Parquet library's panics, but the fuzzer would stop at them.
    if !bytes.starts_with(b"PAR1") {
        read_as_file(bytes);
    }
    if let Ok(text) = str::from_utf8(bytes) {
        read_as_cells(text);
    }
});

/// Whatever can be learnt from can be predicted too, with all the rows that training had.
fn read_as_file(bytes: &[u8]) {
    let file = saved(bytes);
    let roles = Roles::default();
    let read =
        TableFile::read_or_diagnose(file.path(), &ReadOptions::default(), Some(&roles), TableFile::read_for_training);
    let examples = match read {
        Ok(examples) => examples,
        Err(diagnosis) => return assert!(!diagnosis.errors.is_empty()),
    };
    let learnt = all(&examples.lines);
    assert_eq!(learnt.len(), examples.dataset.rows());
    assert!(learnt.is_sorted());

    let Ok(model) = Settings::default().trees(1).fit(&examples.dataset, Run::new()) else { return };
    let table = TableFile::open(file.path(), &ReadOptions::default()).unwrap();
    let Ok(queries) = table.read_for_prediction(&model, &[]) else { return };
    let asked = all(&queries.lines);
    assert_eq!(asked.len(), queries.table.rows());
    assert!(asked.is_sorted());
    // Totals are judged by the columns that are read, and here the target is not among them.
    let has_totals = queries.notes.iter().any(|note| note.contains("totals"));
    assert!(has_totals || learnt.iter().all(|line| asked.binary_search(line).is_ok()));
}

/// A file that is quoted as the standard says has the rows that were written, unless a note tells of stray quotes.
fn read_as_cells(text: &str) {
    let rows: Vec<String> = text.split('~').map(|cell| format!("1,\"{}\"\n", cell.replace('"', "\"\""))).collect();
    let file = saved(format!("id,text\n{}", rows.concat()).as_bytes());
    let table = TableFile::open(file.path(), &ReadOptions::default()).unwrap();
    let read = table.read(&[(0, Reading::Verbatim)]).unwrap();
    let is_doubted = read.notes.iter().any(|note| note.contains("stray quotes"));
    assert!(is_doubted || table.names() == ["id", "text"] && read.lines.rows() == rows.len());
}

fn saved(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file
}

fn all(lines: &Lines) -> Vec<u64> {
    (0..lines.rows()).map(|row| lines.of(row).unwrap()).collect()
}
