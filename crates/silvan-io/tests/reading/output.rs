//! Writing loses nothing, and runs nothing.

use std::{fs, io};

use silvan_io::{CsvWriter, Destination};

use crate::support::assert_mentions;

fn written(text: &str) -> String {
    let mut bytes = Vec::new();
    let mut csv = CsvWriter::new(&mut bytes);
    csv.text(text).and_then(|()| csv.finish()).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn formulas_stay_text_and_numbers_stay_numbers() {
    for formula in ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =A1", "-1 x"] {
        assert_eq!(written(formula), format!("'{formula}"));
    }
    for plain in ["-1", "+1", "-1.5e-3", "-5%", "+", "-", "<=50K", "a=b"] {
        assert_eq!(written(plain), plain);
    }
}

#[test]
fn a_failed_write_leaves_the_old_file_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    fs::write(&path, "old").unwrap();
    let destination = Destination::new(&path, &[]).unwrap();
    let full = destination.write(|out| out.write_all(&[b'x'; 100_000]).and(Err(io::ErrorKind::StorageFull.into())));
    assert_mentions(&full.unwrap_err().to_string(), &["out.csv", "cannot be written"]);
    assert_eq!((fs::read_to_string(&path).unwrap().as_str(), fs::read_dir(folder.path()).unwrap().count()), ("old", 1));
    destination.write(|out| out.write_all(b"new")).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "new");
}

#[test]
fn an_input_is_no_destination_under_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let (input, link) = (folder.path().join("data.csv"), folder.path().join("link.csv"));
    fs::write(&input, "x").and_then(|()| fs::hard_link(&input, &link)).unwrap();
    for path in [folder.path().join("./data.csv"), link] {
        assert_mentions(&Destination::new(&path, &[&input]).unwrap_err().to_string(), &["also an input"]);
    }
}
