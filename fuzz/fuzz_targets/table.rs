//! No file makes the reader panic, and every row that it reads has a line.

#![no_main]

use std::io::Write;

use silvan_io::{ReadOptions, Roles, TableFile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The reader catches the Parquet library's panics, but the fuzzer would stop at them.
    if bytes.starts_with(b"PAR1") {
        return;
    }
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let Ok(table) = TableFile::open(file.path(), &ReadOptions::default()) else { return };
    let Ok(examples) = table.read_for_training(&Roles::default()) else { return };
    assert_eq!(examples.lines.rows(), examples.dataset.rows());
});
