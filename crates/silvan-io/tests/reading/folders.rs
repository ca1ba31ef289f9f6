//! A folder of Parquet parts is one table.

use std::fs;

use silvan_io::{CellKind, Destination, Error, Heading, OutputCell, ReadOptions, Reading, TableDestination, TableFile};
use tempfile::TempDir;

use crate::support::{assert_mentions, shown};

/// Each part has one row, given as `name=value` for each column.
fn folder(parts: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, row) in parts {
        let cells = || row.split(' ').map(|cell| cell.split_once('=').unwrap());
        let heading = |(name, cell): (&str, _)| Heading { name: name.into(), kind: CellKind::of([cell].into_iter()) };
        let written = folder.path().join("new.parquet");
        let destination = TableDestination::new(&written, &[], false).unwrap();
        let row = Vec::from_iter(cells().map(|(_, cell)| OutputCell::Text(cell)));
        destination.write(&Vec::from_iter(cells().map(heading)), |out| out.push(&row)).unwrap();
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::rename(written, path)).unwrap();
    }
    folder
}

/// The table and the notes.
fn read(folder: &TempDir, reading: Reading) -> Result<(String, String), Error> {
    let file = TableFile::open(folder.path(), &ReadOptions::default())?;
    let read = file.read(&Vec::from_iter((0..file.names().len()).map(|column| (column, reading))))?;
    let columns = file.names().iter().zip(&read.columns).map(|(name, column)| format!("{name}: {}", shown(column)));
    Ok((columns.collect::<Vec<_>>().join(" | "), read.notes.join("\n")))
}

#[test]
fn parts_come_in_the_order_of_their_numbers_and_markers_are_passed_over() {
    let folder = folder(&[
        ("part.10.parquet", "x=3"),
        ("part.2.parquet", "x=2.5"),
        ("000000_0", "x=1"),
        ("_temporary/0.parquet", "x=9"),
    ]);
    for marker in ["_SUCCESS", "_metadata", ".part.2.parquet.crc"] {
        fs::write(folder.path().join(marker), "PAR1").unwrap();
    }
    assert_eq!(read(&folder, Reading::Inferred).unwrap(), ("x: 1 2.5 3".into(), String::new()));
    fs::write(folder.path().join("more.csv"), "x\n4\n").unwrap();
    assert_mentions(&read(&folder, Reading::Inferred).unwrap().1, &["not \"more.csv\""]);
}

#[test]
fn partitions_are_the_first_columns() {
    let folder = folder(&[
        ("_year=2023/city=S%C3%A3o%20Paulo/a.parquet", "y=1"),
        ("_year=2024/city=__HIVE_DEFAULT_PARTITION__/a.parquet", "y=2"),
    ]);
    assert_eq!(read(&folder, Reading::Inferred).unwrap().0, "_year: 2023 2024 | city: 'São Paulo' _ | y: 1 2");
    let repeated = self::folder(&[("k=1/a.parquet", "x=5 k=1"), ("k=2/a.parquet", "x=6 k=2")]);
    assert_eq!(read(&repeated, Reading::Inferred).unwrap().0, "x: 5 6 | k: 1 2");
    let cut = self::folder(&[("k=a/b/part.0.parquet", "x=5")]);
    assert_mentions(&read(&cut, Reading::Inferred).unwrap().1, &["a folder name without ="]);
}

#[test]
fn columns_match_by_name_and_a_lacking_one_is_named() {
    let folder = folder(&[("a.parquet", "x=1 y=2"), ("b.parquet", "y=4 x=3"), ("c.parquet", "x=5")]);
    let (table, notes) = read(&folder, Reading::Inferred).unwrap();
    assert_eq!(table, "x: 1 3 5 | y: 2 4 _");
    assert_mentions(&notes, &["\"c.parquet\" lacks \"y\""]);
}

#[test]
fn a_refusal_names_the_part() {
    let refusal =
        |folder: &TempDir| read(folder, Reading::Numeric(silvan::data::Unit::Number)).unwrap_err().to_string();
    let parts = folder(&[("a.parquet", "x=1"), ("b.parquet", "x=many")]);
    assert_mentions(&refusal(&parts), &["part \"b.parquet\", row 1", "\"many\""]);
    fs::write(parts.path().join("c.parquet"), "").unwrap();
    assert_mentions(&refusal(&parts), &["\"c.parquet\"", "cannot be read as Parquet"]);
    fs::create_dir(parts.path().join("_delta_log")).unwrap();
    assert_mentions(&refusal(&parts), &["Delta"]);
    assert_mentions(&refusal(&folder(&[])), &["without Parquet files"]);
}

#[test]
fn an_output_neither_replaces_nor_adds_a_part() {
    let folder = folder(&[("k=1/000000_0", "x=1")]);
    let check = |name| Destination::new(&folder.path().join(name), &[folder.path()]);
    for name in ["k=1/000000_0", "predictions.parquet"] {
        assert_mentions(&check(name).unwrap_err().to_string(), &["also an input"]);
    }
    assert!(check("model.silvan").is_ok());
}
