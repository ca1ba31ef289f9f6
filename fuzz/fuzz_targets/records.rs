//! No ARFF, JSON or libsvm file makes the reader panic, and a model can be asked about the file that it learnt from.

#![no_main]

use std::io::Write;

use silvan::{Run, Settings};
use silvan_io::{ReadOptions, Roles, TableFile};

/// Starts that lead into each grammar, which random bytes would seldom find.
const STARTS: [&str; 8] = [
    "@relation r\n",
    "@relation r\n@attribute a numeric\n@attribute b string\n@attribute y {p,q}\n@data\n1,s,p\n",
    "@relation r\n@attribute a real\n@attribute b real\n@attribute y {p,q}\n@data\n{}\n{2 q}\n",
    "@relation r\n@attribute a date ",
    "{\"a\":1,\"y\":0}\n",
    "[{\"a\":",
    "[[",
    "0 30:1\n",
];
/// Wider tables are read rightly, but too slowly to fuzz.
const MOST_DIGITS_IN_AN_INDEX: usize = 4;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, rest)) = bytes.split_first() else { return };
    let is_long_index = |word: &[u8]| word.ends_with(b":") && word.len() > MOST_DIGITS_IN_AN_INDEX + 1;
    if rest.split_inclusive(|byte| !byte.is_ascii_digit()).any(is_long_index) {
        return;
    }
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&[STARTS[usize::from(choice) % STARTS.len()].as_bytes(), rest].concat()).unwrap();
    let Ok(table) = TableFile::open(file.path(), &ReadOptions::default()) else { return };
    let Ok(examples) = table.read_for_training(&Roles::default()) else { return };
    assert_eq!(examples.lines.rows(), examples.dataset.rows());

    let Ok(model) = Settings::default().trees(1).fit(&examples.dataset, Run::new()) else { return };
    let options = ReadOptions { expected: Some(model.schema().clone()), ..ReadOptions::default() };
    let queries = TableFile::open(file.path(), &options).and_then(|table| table.read_for_prediction(&model, &[]));
    if let Ok(queries) = queries {
        assert_eq!(model.predict(&queries.table, Run::new()).unwrap().rows(), queries.lines.rows());
    }
});
