//! Cells that a sheet or a Parquet file stores as numbers, dates or durations.

use std::sync::Arc;

use parquet::data_type::{DoubleType, Int32Type, Int64Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};
use silvan::Column;
use silvan::data::Unit;
use silvan_io::{DateOrder, Mark, ReadOptions, Roles};

use crate::formats::{parquet, put};
use crate::support::{assert_mentions, open, read_all, refusal, table, table_with};

/// A workbook with these names in its first row.
fn sheet(names: &[&str], fill: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut workbook = Workbook::new();
    fill(workbook.add_worksheet().write_row(0, 0, names.iter().copied()).unwrap());
    workbook.save_to_buffer().unwrap()
}

/// One column: a number, and then some text.
fn beside_text(number: f64, text: &str) -> Vec<u8> {
    sheet(&["v"], |sheet| _ = sheet.write(1, 0, number).unwrap().write(2, 0, text).unwrap())
}

#[test]
fn a_stored_number_neither_follows_nor_sets_the_decimal_mark_of_text() {
    assert_eq!(table(beside_text(1.125, "1,5")), "v: 1.125 1.5");
    assert_eq!(table(beside_text(0.05, "7%")), "v: 0.05 0.07");
    assert_mentions(&refusal(beside_text(0.5, "1,234")), &["row 3", "--decimal"]);
    let comma = ReadOptions { decimal: Some(Mark::Comma), ..Default::default() };
    assert_eq!(table_with(beside_text(1.125, "1.125"), &comma), "v: 1.125 1125");
}

#[test]
fn stored_dates_and_durations_keep_their_kind() {
    let file = sheet(&["day", "wait", "time"], |sheet| {
        let [date, wait, time] = ["dd/mm/yy", "[h]:mm", "hh:mm"].map(|format| Format::new().set_num_format(format));
        sheet.write_with_format(1, 0, ExcelDateTime::from_ymd(1970, 1, 2).unwrap(), &date).unwrap();
        sheet.write(2, 0, "02/01/1970").unwrap();
        sheet.write_with_format(1, 1, 1.5, &wait).unwrap().write_with_format(2, 1, -0.25, &wait).unwrap();
        sheet.write_with_format(1, 2, 0.5, &time).unwrap().write_with_format(2, 2, 0.25, &time).unwrap();
    });
    let options = ReadOptions { dates: Some(DateOrder::MonthFirst), ..Default::default() };
    assert_eq!(table_with(&file, &options), "day: @86400 @2678400 | wait: 129600 -21600 | time: @43200 @21600");
    assert!(matches!(read_all(&file, &options).unwrap().1.columns[1], Column::Numeric { unit: Unit::Duration, .. }));
}

#[test]
fn parquet_dates_of_any_year_are_dates_and_may_be_declared_missing() {
    let file = parquet("required int32 day (DATE);", |group| put::<Int32Type>(group, &[-800_000, -25_567, 1], None));
    let options = ReadOptions { missing: vec!["1900-01-01".into()], ..Default::default() };
    assert_eq!(table_with(file, &options), "day: @-69120000000 _ @86400");
    let file = parquet("required int32 day (DATE);", |group| put::<Int32Type>(group, &[i32::MAX], None));
    assert_mentions(&refusal(file), &["\"day\"", "9999"]);
}

#[test]
fn cells_merged_down_a_column_hold_for_each_row_that_has_values_of_its_own() {
    let plain = Format::new();
    let file = sheet(&["site", "n", "rate"], |sheet| {
        sheet.merge_range(1, 0, 2, 0, "north", &plain).unwrap().merge_range(3, 0, 5, 0, "south", &plain).unwrap();
        sheet.merge_range(2, 2, 3, 2, "", &plain).unwrap().write(2, 2, 1.125).unwrap();
        sheet.write_column(1, 1, [1, 2, 3, 4]).unwrap().write(1, 2, "0,5").unwrap();
    });
    assert_eq!(table(&file), "site: 'north' 'north' 'south' 'south' | n: 1 2 3 4 | rate: 0.5 1.125 1.125 _");
    let below = ReadOptions { skip: Some(4), header: Some(false), ..Default::default() };
    assert_eq!(table_with(&file, &below), "column 1: 'south' | column 2: 4");
}

#[test]
fn a_pandas_index_has_a_role_only_if_it_is_given_one() {
    let fields =
        "message table { required double x; required double y; required int64 day (TIMESTAMP(MILLIS, true)); }";
    let index = KeyValue::new("pandas".into(), r#"{"index_columns": ["day", {"kind": "range"}]}"#.to_owned());
    let properties = WriterProperties::builder().set_key_value_metadata(Some(vec![index])).build();
    let mut file = Vec::new();
    let schema = Arc::new(parse_message_type(fields).unwrap());
    let mut writer = SerializedFileWriter::new(&mut file, schema, Arc::new(properties)).unwrap();
    let mut group = writer.next_row_group().unwrap();
    put::<DoubleType>(&mut group, &[1.0, 2.0], None);
    put::<DoubleType>(&mut group, &[0.5, 1.5], None);
    put::<Int64Type>(&mut group, &[0, 1000], None);
    group.close().unwrap();
    writer.close().unwrap();

    let roles_of = |roles: Roles| {
        let dataset = open(&file, &ReadOptions::default()).unwrap().read_for_training(&roles).unwrap().dataset;
        format!("{} -> {}", dataset.table().names().unwrap().join(" "), dataset.targets()[0].output().name)
    };
    assert_eq!(roles_of(Roles::default()), "x -> y");
    assert_eq!(roles_of(Roles { time: Some("day".into()), ..Roles::default() }), "x day -> y");
    assert_eq!(roles_of(Roles { categorical: vec!["day".into()], ..Roles::default() }), "x day -> y");
    assert_eq!(roles_of(Roles { target: Some("day".into()), ..Roles::default() }), "x y -> day");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_stored_number_is_itself_beside_any_text(
        thousandths in -9_999_999..9_999_999,
        text in prop::sample::select(vec!["1,5", "1.5", "1.234,5 €", "7%", "2kg", "3万", "n/a"]),
        decimal in prop::sample::select(vec![None, Some(Mark::Point), Some(Mark::Comma)]),
    ) {
        let number = f64::from(thousandths) / 1000.0;
        let options = ReadOptions { decimal, header: Some(true), ..Default::default() };
        match read_all(beside_text(number, text), &options).map(|(_, mut read)| read.columns.remove(0)) {
            Ok(Column::Numeric { values, .. }) => prop_assert_eq!(values.iter().next(), Some(number)),
            Ok(column) => prop_assert!(false, "{column:?}"),
            Err(error) => prop_assert!(decimal.is_some() && error.place.line == Some(3), "{error}"),
        }
    }
}
