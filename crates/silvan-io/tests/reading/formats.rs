//! One table in every format and encoding.

use std::sync::Arc;

use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use silvan_io::{Mark, ReadOptions, Reading};

use crate::support::{assert_mentions, gzip, notes, open, read_all, refusal, shown, table, table_with};

const TEXT: &str = "size,城市,member,day,seen,price\n\
    1.234,北京,true,1970-01-02,1970-01-02 00:00:01.5,-0.05\n\
    ,NA,false,1970-01-03,1970-01-03 12:00:00,12.50\n";
const TABLE: &str = "size: 1.234 _ | 城市: '北京' _ | member: true false | day: @86400 @172800 | seen: @86401.5 @216000 | price: -0.05 12.5";

pub fn put<T: DataType>(group: &mut SerializedRowGroupWriter<&mut Vec<u8>>, values: &[T::T], levels: Option<&[i16]>) {
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, levels, None).unwrap();
    column.close().unwrap();
}

pub fn parquet(fields: &str, fill: impl Fn(&mut SerializedRowGroupWriter<&mut Vec<u8>>)) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message table {{ {fields} }}")).unwrap());
    let mut bytes = Vec::new();
    let mut writer = SerializedFileWriter::new(&mut bytes, schema, Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    fill(&mut group);
    group.close().unwrap();
    writer.close().unwrap();
    bytes
}

fn table_as_parquet() -> Vec<u8> {
    let fields =
        "optional double size; required binary 城市 (STRING); required boolean member; required int32 day (DATE);
        required int64 seen (TIMESTAMP(MILLIS, true)); required int32 price (DECIMAL(9, 2));";
    parquet(fields, |group| {
        put::<DoubleType>(group, &[1.234], Some(&[1, 0]));
        put::<ByteArrayType>(group, &["北京".into(), "NA".into()], None);
        put::<BoolType>(group, &[true, false], None);
        put::<Int32Type>(group, &[1, 2], None);
        put::<Int64Type>(group, &[86_401_500, 216_000_000], None);
        put::<Int32Type>(group, &[-5, 1250], None);
    })
}

/// The table starts at B3, under a title, on the second of three sheets.
fn table_as_workbook() -> Vec<u8> {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("Cover").unwrap().write_column(0, 0, ["Exported", "by hand"]).unwrap();
    let sheet = workbook.add_worksheet().set_name("Data").unwrap();
    let dated = Format::new().set_num_format("dd/mm/yyyy");
    sheet.write(0, 0, "Members").unwrap();
    sheet.write_row(2, 1, ["size", "城市", "member", "day", "seen", "price"]).unwrap();
    sheet.write(3, 1, 1.234).unwrap().write_column(3, 2, ["北京", "NA"]).unwrap();
    sheet.write_column(3, 3, [true, false]).unwrap().write_column(3, 6, [-0.05, 12.5]).unwrap();
    let moments =
        [(3, 4, "1970-01-02"), (4, 4, "1970-01-03"), (3, 5, "1970-01-02T00:00:01.5"), (4, 5, "1970-01-03T12:00:00")];
    for (row, column, moment) in moments {
        sheet.write_with_format(row, column, ExcelDateTime::parse_from_str(moment).unwrap(), &dated).unwrap();
    }
    workbook
        .add_worksheet()
        .set_name("Other")
        .unwrap()
        .write_row(0, 0, ["a", "b"])
        .unwrap()
        .write_row(1, 0, [1, 2])
        .unwrap();
    workbook.save_to_buffer().unwrap()
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn every_format_gives_one_table() {
    let marked = format!("\u{feff}{TEXT}");
    let (start, end) = TEXT.as_bytes().split_at(40);
    let files = [
        TEXT.into(),
        gzip(TEXT),
        [gzip(start), gzip(end)].concat(),
        utf16(&marked, u16::to_le_bytes),
        gzip(utf16(&marked, u16::to_be_bytes)),
        marked.into(),
        table_as_parquet(),
        table_as_workbook(),
    ];
    for (index, file) in files.iter().enumerate() {
        assert_eq!(table(file), TABLE, "file {index}");
    }
}

#[test]
fn other_encodings_need_their_name() {
    let gbk = encoding_rs::GBK.encode(TEXT).0;
    let named = |encoding| ReadOptions { encoding: Some(encoding), ..Default::default() };
    assert_eq!(table_with(&gbk, &named(encoding_rs::GBK)), TABLE);
    assert_mentions(&refusal(b"a,b\r1,x\r2,\xe9\r"), &["line 3", "--encoding"]);
    assert_mentions(&refusal(utf16("a,b\n1,2\n", u16::to_le_bytes)), &["line 1", "--encoding"]);
    assert_mentions(&read_all(b"a,b\n1,\xff\n", &named(encoding_rs::GBK)).unwrap_err().to_string(), &["line 2", "GBK"]);
}

#[test]
fn a_sheet_is_chosen_by_name_or_number() {
    let workbook = table_as_workbook();
    let sheet = |name: &str| ReadOptions { sheet: Some(name.into()), ..Default::default() };
    assert_mentions(&notes(&workbook), &["\"Data\"", "--sheet", "\"Other\""]);
    assert_eq!(table_with(&workbook, &sheet("other")), "a: 1 | b: 2");
    assert_eq!(table_with(&workbook, &sheet("2")), TABLE);
    assert_mentions(&read_all(&workbook, &sheet("Date")).unwrap_err().to_string(), &["\"Date\"", "\"Data\""]);
}

#[test]
fn parquet_integers_are_kept_digit_for_digit() {
    let file = parquet("required int64 id (INTEGER(64, false));", |group| put::<Int64Type>(group, &[-1, 7], None));
    let read = open(file, &ReadOptions::default()).unwrap().read(&[(0, Reading::Verbatim)]).unwrap();
    assert_eq!(shown(&read.columns[0]), "'18446744073709551615' '7'");
}

#[test]
fn parquet_infinity_is_named() {
    let file = parquet("required double x;", |group| put::<DoubleType>(group, &[1.5, f64::INFINITY, 2.5], None));
    assert_mentions(&refusal(file), &["row 2", "\"x\"", "inf"]);
}

#[test]
fn a_packed_file_that_is_cut_short_is_refused() {
    for file in [gzip(TEXT), table_as_parquet(), table_as_workbook()] {
        for length in (8..file.len()).step_by(7) {
            assert_mentions(&refusal(&file[..length]), &["cannot be read as"]);
        }
    }
}

#[test]
fn a_changed_byte_in_parquet_gives_a_table_or_a_refusal() {
    let file = table_as_parquet();
    let is_refused = |&position: &usize| {
        let mut changed = file.clone();
        changed[position] ^= 0x7f;
        read_all(changed, &ReadOptions::default()).is_err()
    };
    assert!((0..file.len()).filter(is_refused).count() > file.len() / 4);
}

#[test]
fn other_formats_are_named() {
    assert_mentions(&refusal(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), &["xls", "xlsx"]);
    assert_mentions(&refusal("%PDF-1.7\n"), &["is a PDF"]);
}

#[test]
fn text_in_a_typed_file_never_passes_thousands_for_decimals() {
    let comma = ReadOptions { decimal: Some(Mark::Comma), ..Default::default() };
    for (cells, expected) in [
        ([["11.200", "15.700"], ["0,6", "5,9"]], "a: 11200 15700 | b: 0.6 5.9 | c: 1.25 2.5"),
        ([["11.200", "750"], ["1", "2"]], "a: 11200 750 | b: 1 2 | c: 1.25 2.5"),
    ] {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet().write_row(0, 0, ["a", "b", "c"]).unwrap();
        sheet.write_column_matrix(1, 0, cells).unwrap().write_column(1, 2, [1.25, 2.5]).unwrap();
        let columnar = parquet("required binary a (STRING); required binary b (STRING); required double c;", |group| {
            cells.iter().for_each(|column| put::<ByteArrayType>(group, &column.map(Into::into), None));
            put::<DoubleType>(group, &[1.25, 2.5], None);
        });
        for file in [workbook.save_to_buffer().unwrap(), columnar] {
            assert_mentions(&refusal(&file), &["\"11.200\"", "--decimal"]);
            assert_eq!(table_with(&file, &comma), expected);
        }
    }
}
