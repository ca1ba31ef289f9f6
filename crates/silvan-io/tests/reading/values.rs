//! What a column's cells mean.

use silvan_io::{DateOrder, Mark, ReadOptions};

use crate::support::{assert_mentions, notes, read_all, refusal, shown, table, table_with};

/// A tab-separated file with these cells in its column `v`.
fn file(cells: &[&str]) -> String {
    cells.iter().fold("k\tv\n".to_owned(), |file, cell| format!("{file}key\t{cell}\n"))
}

#[track_caller]
fn column_with(cells: &[&str], options: &ReadOptions) -> String {
    table_with(file(cells), options).split_once("| v: ").unwrap().1.to_owned()
}

#[track_caller]
fn column(cells: &[&str]) -> String {
    column_with(cells, &ReadOptions::default())
}

#[test]
fn numbers_as_people_write_them() {
    let columns = [
        ["1234.5", "-12"],
        ["1.2345e3", "-1.2E+01"],
        ["1234,5", "-12"],
        ["1,234.5", "−12"],
        ["1.234,5", "(12)"],
        ["1\u{a0}234,5", "12-"],
        ["1'234.50", "-12.00"],
        ["$1,234.50", "-$12"],
        ["$1234.5", "$-12"],
        ["$ 1,234.50", "($12.00)"],
        ["1.234,50 €", "-12,00 €"],
        ["R$ 1.234,50", "-R$ 12,00"],
        ["1234.5 kg", "-12 kg"],
        ["１２３４．５", "－１２"],
    ];
    for cells in columns {
        assert_eq!(column(&cells), "1234.5 -12", "{cells:?}");
    }
    assert_eq!(column(&["12.3%", "-5 %", "0"]), "0.123 -0.05 0");
    assert_eq!(column(&["12,34,567", "1,000"]), "1234567 1000");
}

#[test]
fn the_column_or_the_file_settles_a_lone_separator() {
    assert_eq!(column(&["1,234", "0,5"]), "1.234 0.5");
    assert_eq!(column(&["1,234", "1,000,000"]), "1234 1000000");
    assert_eq!(column(&["1.234", "5.678"]), "1.234 5.678");
    assert_eq!(table("a;b\n12.000;0,5\n3;1\n"), "a: 12000 3 | b: 0.5 1");
    assert_eq!(table("a;b\n12.000;0.5\n3;1\n"), "a: 12 3 | b: 0.5 1");
    assert_eq!(table("a,b\n\"12,000\",1\n3,1\n"), "a: 12000 3 | b: 1 1");
}

#[test]
fn an_unsettled_separator_needs_the_option() {
    assert_mentions(&refusal("a;b\n3;1\n1.234;1\n"), &["line 3", "\"a\"", "1.234", "--decimal"]);
    assert_mentions(&refusal(file(&["1,234"])), &["line 2", "--decimal"]);
    assert_mentions(&refusal(file(&["1.5", "2,5"])), &["line 3", "another decimal mark"]);
    assert_mentions(&refusal(file(&["750", "1.500"])), &["line 3", "--decimal"]);
    assert_mentions(&notes("a,b\n\"12,000\",1\n"), &["line 2", "thousands", "--decimal"]);
    let with = |mark| column_with(&["1,234"], &ReadOptions { decimal: Some(mark), ..Default::default() });
    assert_eq!([with(Mark::Point), with(Mark::Comma)], ["1234", "1.234"]);
}

#[test]
fn missing_values_in_every_spelling() {
    let missing = ["", "NA", "n/a", "NaN", "null", "?", "#N/A", "NULL", "#DIV/0!"];
    assert_eq!(column(&[&missing[..], &["1", "None", "-"]].concat()), "_ _ _ _ _ _ _ _ _ 1 _ _");
    assert_eq!(column(&[&missing[..], &["red", "None", "-"]].concat()), "_ _ _ _ _ _ _ _ _ 'red' 'None' '-'");
    let options = ReadOptions { missing: vec!["-999".into(), "unknown".into()], ..Default::default() };
    assert_eq!(column_with(&["-999.0", "1"], &options), "_ 1");
    assert_eq!(column_with(&["-999.0", "unknown", "1"], &options), "_ _ 1");
    assert_eq!(column_with(&["unknown", "red"], &options), "_ 'red'");
}

#[test]
fn na_among_codes_is_a_level() {
    assert_eq!(column(&["US", "NA", "", "NO"]), "'US' 'NA' _ 'NO'");
    assert_eq!(column(&["EMEA", "NA", "APAC"]), "'EMEA' 'NA' 'APAC'");
    assert_eq!(column(&["YES", "NA", "NO"]), "'YES' _ 'NO'");
    assert_eq!(column(&["M", "NA", "F"]), "'M' _ 'F'");
    assert_eq!(column(&["10", "NA", "12"]), "10 _ 12");
}

#[test]
fn booleans_and_answers_in_any_case() {
    assert_eq!(column(&["true", "FALSE", "True", "NA"]), "true false true _");
    assert_eq!(column(&["Yes", "no", "YES", "No"]), "'Yes' 'no' 'Yes' 'no'");
}

#[test]
fn dates_in_every_form() {
    let forms = [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/2024",
        "31.01.2024",
        "31-01-24",
        "31 Jan 2024",
        "Wed, 31 Jan 2024 00:00:00 GMT",
        "31-JAN-24",
        "January 31, 2024",
        "2024年1月31日",
        "2024-01-31T00:00:00Z",
        "2024-01-31 02:00+02:00",
        "1/31/2024 12:00:00 AM",
        "2024-01-30 19:00:00.000 -0500",
    ];
    for form in forms {
        assert_eq!(column(&[form]), "@1706659200", "{form}");
    }
    assert_eq!(column(&["1970-02", "1969-12-31 23:59:59.5"]), "@2678400 @-0.5");
    assert_eq!(column(&["09:30", "1:00 pm"]), "@34200 @46800");
    assert_eq!(column(&["1.2.10", "1.3.11"]), "'1.2.10' '1.3.11'");
}

#[test]
fn the_whole_column_settles_day_and_month() {
    assert_eq!(column(&["02/01/1970", "13/01/1970"]), "@86400 @1036800");
    assert_eq!(column(&["02/01/1970", "01/13/1970"]), "@2678400 @1036800");
    assert_mentions(&refusal(file(&["01/01/1970", "02/01/1970"])), &["line 3", "02/01/1970", "--dates"]);
    assert_mentions(&refusal(file(&["13/01/1970", "14/01/1970", "01/15/1970"])), &["line 4", "01/15/1970"]);
    assert_mentions(&refusal(file(&["13/01/1970", "01/15/1970"])), &["line 3", "01/15/1970"]);
    let with = |order| column_with(&["70/01/02"], &ReadOptions { dates: Some(order), ..Default::default() });
    assert_eq!(with(DateOrder::YearFirst), "@86400");
}

#[test]
fn a_stray_word_is_named_wherever_it_stands() {
    let numbers: Vec<String> = (0..3000).map(|number| number.to_string()).collect();
    for (row, stray) in [(5, "oops"), (2500, "inf"), (2999, "5 million"), (1500, "1e999"), (1200, "7%"), (1300, "10²")]
    {
        let mut cells: Vec<&str> = numbers.iter().map(String::as_str).collect();
        cells[row] = stray;
        assert_mentions(&refusal(file(&cells)), &[&format!("line {}", row + 2), "\"v\"", stray, "--categorical"]);
    }
    assert_mentions(&refusal(file(&["$1.5", "$2.5", "€3.5"])), &["line 4", "€3.5"]);
    assert_mentions(&refusal(file(&["kg", "1.5", "2.5"])), &["line 2", "units"]);
}

#[test]
fn words_among_a_few_numbers_are_levels() {
    let cells = ["2", "3", "4", "more", "2", "more"];
    assert_eq!(column(&cells), "'2' '3' '4' 'more' '2' 'more'");
    assert_mentions(&notes(file(&cells)), &["line 5", "more", "categories"]);
}

#[test]
fn codes_with_leading_zeros_are_categories() {
    assert_eq!(column(&["10115", "01067"]), "'10115' '01067'");
    assert_eq!(column(&["0", "0.5", "10"]), "0 0.5 10");
}

#[test]
fn one_level_however_its_accents_and_spaces_are_stored() {
    assert_eq!(column(&["S\u{e3}o Paulo", "Sa\u{303}o\u{a0}Paulo\0"]), "'São Paulo' 'São Paulo'");
    assert_mentions(&notes(file(&["red", "Red."])), &["line 3", "\"red\"", "\"Red.\"", "different"]);
}

#[test]
fn percentages_may_be_mostly_bare_zeros() {
    let options = ReadOptions { missing: vec!["void".into()], ..Default::default() };
    assert_eq!([column(&["0", "0", "5%"]), column_with(&["0", "0", "5%"], &options)], ["0 0 0.05"; 2]);
}

#[test]
fn cells_far_below_the_first_still_decide_a_column_of_amounts() {
    let read = |first: &str, last: &str| {
        let text = format!("k,v\n{}key,\"{last}\"\n", format!("key,\"{first}\"\n").repeat(3000));
        read_all(text, &ReadOptions::default())
            .map(|(_, read)| (shown(&read.columns[1]).split(' ').next().unwrap().to_owned(), read.notes.len()))
            .map_err(|error| error.to_string())
    };
    assert_eq!(read("$1,500", "$7"), Ok(("1500".into(), 1)));
    assert_eq!(read("$1,500", "$7.25"), Ok(("1500".into(), 0)));
    assert_eq!(read("$1,500", "$7,25"), Ok(("1.5".into(), 0)));
    assert_mentions(&read("$1.5", "€2.5").unwrap_err(), &["line 3002", "€2.5"]);
    assert_mentions(&read("1.5%", "2").unwrap_err(), &["line 3002"]);
}

#[test]
fn whole_numbers_that_rounding_would_merge_are_categories() {
    let ids = ["9007199254740992", "9007199254740993"];
    assert_eq!(column(&ids), "'9007199254740992' '9007199254740993'");
    assert_mentions(&notes(file(&ids)), &["line 2", "categories"]);
    assert_eq!(column(&["1700000000000000000", "1800000000000000000"]), "1700000000000000000 1800000000000000000");
}

#[test]
fn many_numbers_never_become_levels_in_silence() {
    let numbers: Vec<String> = (0..1000).map(|number| number.to_string()).collect();
    let followed_by =
        |cells: &[&str]| file(&numbers.iter().map(String::as_str).chain(cells.iter().copied()).collect::<Vec<_>>());
    assert_mentions(&notes(followed_by(&["07"])), &["line 1002", "\"07\"", "categories"]);
    let excuses = ["refused", "unknown", "absent", "later", "unsure"].repeat(100);
    assert_mentions(&refusal(followed_by(&excuses)), &["line 1002", "\"refused\"", "--missing"]);
}

#[test]
fn the_dash_of_an_accounting_format_is_zero() {
    assert_eq!(column(&[" $ -   ", "$ 5.00", "$-", "-"]), "0 5 0 _");
    assert_eq!(column(&["5,50 €", "-   €"]), "5.5 0");
}

#[test]
fn a_day_may_be_an_ordinal() {
    assert_eq!(column(&["January 2nd, 1970", "3rd Jan 1970"]), "@86400 @172800");
}
