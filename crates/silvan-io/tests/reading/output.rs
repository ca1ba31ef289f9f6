//! Writing loses nothing, and runs nothing.

use std::{fs, io};

use calamine::{Data, Reader, Xlsx};
use parquet::file::reader::{FileReader, SerializedFileReader};
use silvan_io::{CellKind, CsvWriter, Destination, Error, Heading, OutputCell, TableDestination};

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

/// A file of this name, with a column for each list of texts and then one of halves.
fn saved(name: &str, columns: &[[&str; 2]]) -> Result<Vec<u8>, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let kinds = columns.iter().map(|texts| CellKind::of(texts.iter().copied())).chain([CellKind::Float]);
    let headings: Vec<_> = kinds.zip('a'..).map(|(kind, name)| Heading { name: name.into(), kind }).collect();
    TableDestination::new(&path, &[], false)?.write(&headings, |out| {
        [0.5, f64::NAN].into_iter().enumerate().try_for_each(|(row, number)| {
            out.push(&Vec::from_iter(
                columns.iter().map(|texts| OutputCell::Text(texts[row])).chain([OutputCell::Number(number)]),
            ))
        })
    })?;
    Ok(fs::read(path).unwrap())
}

const COLUMNS: [[&str; 2]; 5] =
    [["=1+1", "<r>x</r>"], ["007", "8"], ["-1", "1234567890123456789"], ["True", ""], ["2.0", "0.25"]];

#[test]
fn text_becomes_a_number_only_if_no_digit_is_lost() {
    for (texts, kind) in [
        (["1", "-20", ""], CellKind::Integer),
        (["1", "2.5", "3.0"], CellKind::Float),
        (["TRUE", "false", ""], CellKind::Boolean),
        (["", "", ""], CellKind::Text),
    ] {
        assert_eq!(CellKind::of(texts.into_iter()), kind, "{texts:?}");
    }
    for text in ["007", "+1", "3.10", "1e3", "inf", "NaN", "100000000000000000000", "1,5"] {
        assert_eq!(CellKind::of(["1.5", text].into_iter()), CellKind::Text, "{text}");
    }
}

#[test]
fn a_sheet_holds_text_as_text() {
    let mut workbook = Xlsx::new(io::Cursor::new(saved("out.xlsx", &COLUMNS).unwrap())).unwrap();
    let sheet = workbook.worksheet_range("Sheet1").unwrap();
    let text = |text: &str| Data::String(text.into());
    let expected = [
        ["a", "b", "c", "d", "e", "f"].map(text),
        [text("=1+1"), text("007"), Data::Float(-1.0), Data::Bool(true), Data::Float(2.0), Data::Float(0.5)],
        [text("<r>x</r>"), text("8"), text("1234567890123456789"), Data::Empty, Data::Float(0.25), Data::Empty],
    ];
    assert_eq!(sheet.rows().collect::<Vec<_>>(), expected);
    assert!(workbook.worksheet_formula("Sheet1").unwrap().is_empty());

    let refusal = saved("out.xlsx", &[["short", &"x".repeat(32_768)]]).unwrap_err();
    assert_mentions(&refusal.to_string(), &["\"a\"", "row 2", "32767 characters"]);
}

#[test]
fn parquet_has_a_type_for_each_column() {
    let file = SerializedFileReader::new(bytes::Bytes::from(saved("out.parquet", &COLUMNS).unwrap())).unwrap();
    let rows: Vec<String> = file.get_row_iter(None).unwrap().map(|row| row.unwrap().to_string()).collect();
    assert_eq!(rows[0], r#"{a: "=1+1", b: "007", c: -1, d: true, e: 2.0, f: 0.5}"#);
    assert_eq!(rows[1], r#"{a: "<r>x</r>", b: "8", c: 1234567890123456789, d: null, e: 0.25, f: null}"#);
}

#[test]
fn json_is_a_list_or_a_row_on_each_line() {
    let text = |name| String::from_utf8(saved(name, &[["\"", "1"]]).unwrap()).unwrap();
    let rows = [r#"{"a":"\"","b":0.5}"#, r#"{"a":"1","b":null}"#];
    assert_eq!(text("out.json"), format!("[\n  {}\n]\n", rows.join(",\n  ")));
    assert_eq!(text("out.ndjson"), rows.join("\n") + "\n");
}
