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
        ["1234.5kg", "-12 Kgs"],
        ["1,234.5 sq. ft.", "-12 sq ft"],
        ["1234.5㎡", "-12m2"],
        ["1234.5元/平", "-12元/平"],
        ["1234,5°C", "-12°C"],
        ["Rs 1,234.50", "-₹12"],
        ["1.2345K", "-12"],
        ["$0.0012345m", "-$0.012k"],
        ["0.12345万元", "-12元"],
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
    assert_mentions(&refusal(file(&["1.5", "2,5"])), &["line 3", "a different decimal mark"]);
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
        "2024-01-30 19:00 EST",
        "31Jan2024",
        "31JAN24:00:00:00",
        "31/Jan/2024:01:00:00 +0100",
        "Wed Jan 31 00:00:00 2024",
        "Tue Jan 30 16:00:00 PST 2024",
        "Wed Jan 31 00:00:00 +0000 2024",
        "January 31, 2024 at 12:00 AM",
        "2024년 1월 31일",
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
    for (row, stray) in [(5, "oops"), (2500, "inf"), (2999, "5 approx"), (1500, "1e999"), (1200, "7%"), (1300, "10²")]
    {
        let mut cells: Vec<&str> = numbers.iter().map(String::as_str).collect();
        cells[row] = stray;
        assert_mentions(&refusal(file(&cells)), &[&format!("line {}", row + 2), "\"v\"", stray, "--categorical"]);
    }
    assert_mentions(&refusal(file(&["$1.5", "$2.5", "€3.5"])), &["line 4", "€3.5"]);
    assert_mentions(&refusal(file(&["kg", "1.5", "2.5"])), &["line 2", "kg", "--missing"]);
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

#[test]
fn a_month_quarter_or_week_is_its_first_day() {
    let forms = [
        "Apr-24", "Apr'24", "APR2024", "2024-Apr", "4/2024", "04-2024", "04.2024", "2024/04", "2024M04", "2024Q2",
        "Q2 2024", "2024-W14",
    ];
    for form in forms {
        assert_eq!(column(&[form]), "@1711929600", "{form}");
    }
    assert_eq!(column(&["12.1970", "02.1971"]), "@28857600 @34214400");
    assert_eq!(column(&["12.1970", "11.1971"]), "12.197 11.1971");
    for other in ["1/1000", "Oct4", "SEPT2", "Q5 2024", "2024-W60", "2019/20"] {
        assert_eq!(column(&[other]), format!("'{other}'"));
    }
}

#[test]
fn the_number_beside_a_month_is_settled_by_its_column_or_named() {
    assert_eq!(column(&["Jan-70", "Feb-01"]), "@0 @980985600");
    assert_eq!(notes(file(&["Jan-70", "Feb-01"])), "");
    assert_eq!(column(&["Jan-2", "Feb-29"]), "@946771200 @951782400");
    assert_mentions(&notes(file(&["Jan-19", "Feb-18"])), &["line 2", "a month and a year", "--dates no-year"]);
    assert_mentions(&notes(file(&["19 Jan", "18 Feb"])), &["line 2", "a day", "--dates ymd"]);
    let with = |order, cell| column_with(&[cell], &ReadOptions { dates: Some(order), ..Default::default() });
    assert_eq!(
        [with(DateOrder::NoYear, "Jan-02"), with(DateOrder::YearFirst, "02-Jan")],
        ["@946771200", "@1009843200"]
    );
    assert_eq!(with(DateOrder::MonthFirst, "Jan-02"), "@1009843200");
    let days: Vec<String> = (1..=31).map(|day| format!("Jan-{day:02}")).collect();
    assert!(column(&days.iter().map(String::as_str).collect::<Vec<_>>()).starts_with("@946684800 @946771200"));
}

#[test]
fn a_short_year_comes_first_where_nothing_else_fits() {
    assert_eq!(column(&["70/01/02", "01/02/03"]), "@86400 @981158400");
    assert_mentions(&notes(file(&["70/01/02"])), &["year first"]);
    let mut slipped: Vec<String> = (13..28).map(|day| format!("{day}/02/19")).collect();
    slipped.push("31/02/19".into());
    assert_mentions(&refusal(file(&slipped.iter().map(String::as_str).collect::<Vec<_>>())), &["31/02/19"]);
}

#[test]
fn times_of_two_parts_keep_their_order_beside_longer_ones() {
    assert_eq!(column(&["59:30", "1:02:03"]), "@3570 @3723");
    assert_mentions(&notes(file(&["3:45", "1:02:03"])), &["line 2", "minutes and seconds"]);
    assert_eq!(column(&["1:23.5", "2:00"]), "@83.5 @120");
    assert_eq!(column(&["9:30", "14:00:30"]), "@34200 @50430");
    assert_eq!(column(&["9am", "12 PM", "9:30 pm"]), "@32400 @43200 @77400");
}

#[test]
fn multipliers_keep_the_order_of_rows() {
    assert_eq!(column(&["950", "1.2K", "3M", "1.1B"]), "950 1200 3000000 1100000000");
    assert_eq!(column(&["9000", "650万", "1.2亿"]), "9000 6500000 120000000");
    assert_eq!(column(&["5.5 Lakh", "1.2 Crores"]), "550000 12000000");
    assert_eq!(column(&["5m", "1.5m"]), "5 1.5");
    assert_mentions(&notes(file(&["650万"])), &["\"650万\" is read as 6500000"]);
    assert_eq!(column(&["12", "12B", "14", "14B"]), "'12' '12B' '14' '14B'");
    assert_mentions(&refusal(file(&["1.5mW", "2.5mW", "3.5MW"])), &["3.5MW"]);
}

#[test]
fn numbered_labels_are_categories_without_a_note() {
    let columns = [
        ["2. Married", "2. Married", "2. Married", "1. Never Married"],
        ["1. Yes", "1. Yes", "1. Yes", "1. Yes"],
        ["1 low", "1 low", "1 low", "2 high"],
        ["4WD", "4WD", "4WD", "FWD"],
        ["12years", "16years", "13-15years", "<12years"],
        ["01A", "02A", "03A", "04A"],
    ];
    for cells in columns {
        let cells = [&[cells[0]; 200][..], &cells].concat();
        assert!(column(&cells).starts_with('\''), "{cells:?}");
        assert_eq!(notes(file(&cells)), "");
    }
    assert_mentions(&notes(file(&["256 GB", "512 GB", "1 TB"])), &["1 TB", "categories"]);
    assert_eq!(column(&["1st", "2nd", "3rd", "4th"]), "1 2 3 4");
}

#[test]
fn many_cells_of_one_unknown_pattern_are_named() {
    let notes_on = |rows: usize, spell: fn(usize) -> String| {
        let cells: Vec<String> = (0..rows).map(spell).collect();
        notes(file(&cells.iter().map(String::as_str).collect::<Vec<_>>()))
    };
    assert_mentions(
        &notes_on(30, |row| format!("{}ft {}in", 4 + row / 12, row % 12)),
        &["\"v\"", "30", "4ft 0in", "categories"],
    );
    assert_mentions(&notes_on(900, |row| format!("{}.{}/5", row % 4, row / 4 % 10)), &["0.0/5", "categories"]);
    assert_mentions(&notes_on(40, |row| format!("janv. {}", 2000 + row % 25)), &["janv. 2000"]);
    assert_mentions(&notes_on(90, |row| format!("{}{}", 10 + row, ["kg", "g", "lb"][row % 3])), &["10kg"]);
    assert_eq!(notes_on(900, |row| format!("site {}", row % 40)), "");
    assert_eq!(notes_on(900, |row| format!("{:05}", row % 40)), "");
    assert_eq!(notes_on(900, |row| format!("{}. Job {}", row % 26, char::from(b'a' + (row % 26) as u8))), "");
}

#[test]
fn a_common_second_pattern_is_no_stray() {
    let cells: Vec<String> = (0..120)
        .map(|row| format!("{:02}:{:02}{}", row % 24, row % 11, if row % 3 == 0 { " 04 Mar" } else { "" }))
        .collect();
    assert_mentions(&notes(file(&cells.iter().map(String::as_str).collect::<Vec<_>>())), &["04 Mar", "categories"]);
}

#[test]
fn versions_are_not_read_as_numbers_in_silence() {
    let late = [&["3.9"; 2000][..], &["3.10", "3.11"]].concat();
    assert_mentions(&notes(file(&late)), &["line 2002", "\"3.10\"", "3.1;", "--categorical"]);
    let options = ReadOptions { decimal: Some(Mark::Comma), ..Default::default() };
    assert_eq!(column_with(&["3,1", "3,10"], &options), "3.1 3.1");
    for numbers in [["3.10", "3.90", "3.11"], ["3.1", "3.9", "3.11"], ["3.5", "3.10", "3.05"]] {
        assert_eq!(notes(file(&numbers)), "", "{numbers:?}");
    }
}
