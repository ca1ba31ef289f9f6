//! JSON Lines, and lists of rows.

use silvan_io::{Mark, ReadOptions, Reading};

use crate::support::{assert_mentions, open, refusal, shown, table, table_with};

#[test]
fn rows_come_in_a_list_or_one_after_another() {
    let [first, second] = [r#"{"a": 1.5, "b\u00e9": "x\"}]"}"#, r#"{"bé": null, "a": -2e1}"#];
    for text in [
        format!("{first}\n{second}"),
        format!("\u{feff}{first}\r\n\r\n{second}\r\n"),
        format!("[{first},{second}]"),
        format!("```json\n// a \"remark\n{first}\n# {{}}\n{second}\n```"),
        format!(" [\n  {},\n  {second}\n]\n", first.replace(", ", ",\n")),
        r#"[["a","bé"],[1.5,"x\"}]"],[-20,null]]"#.into(),
        "[\"a\",\"bé\"]\n[1.5,\"x\\\"}]\"]\n[-20,null]\n".into(),
    ] {
        assert_eq!(table(&text), "a: 1.5 -20 | bé: 'x\"}]' _", "{text}");
    }
}

#[test]
fn a_number_stays_a_number_and_text_is_read_like_a_cell() {
    let text = r#"[{"a":1.125,"b":"1,5","c":true,"d":"1970-01-02"},{"a":750,"b":2.125,"c":false,"d":"NA"}]"#;
    let expected = "a: 1.125 750 | b: 1.5 2.125 | c: true false | d: @86400 _";
    assert_eq!(table(text), expected);
    assert_eq!(table_with(text, &ReadOptions { decimal: Some(Mark::Comma), ..Default::default() }), expected);
}

#[test]
fn kept_numbers_keep_their_digits() {
    let file = open("{\"id\":12345678901234567891}\n{\"id\":1.50}", &ReadOptions::default()).unwrap();
    assert_eq!(shown(&file.read(&[(0, Reading::Verbatim)]).unwrap().columns[0]), "'12345678901234567891' '1.50'");
}

#[test]
fn omitted_keys_are_missing_and_keep_the_order_of_columns() {
    assert_eq!(table(r#"[{"a":1,"y":2},{},{"a":3,"b":4,"y":5}]"#), "a: 1 _ 3 | b: _ _ 4 | y: 2 _ 5");
    assert_eq!(table(r#"[{"y":1,"remark":2},{"y":3},{"y":4}]"#), "remark: 2 _ _ | y: 1 3 4");
}

#[test]
fn inner_objects_become_columns_and_lists_do_not() {
    assert_eq!(table(r#"[{"at":null,"y":1},{"at":{"x":2,"in":{"z":3}},"y":4}]"#), "at.x: _ 2 | at.in.z: _ 3 | y: 1 4");
    assert_mentions(
        &refusal(r#"[{"tags":null,"y":[]},{"tags":[1],"y":2}]"#),
        &["\"tags\"", "\"y\"", "lists", "--ignore"],
    );
    let deep = format!("[{}1{}]", "{\"a\":".repeat(10_000), "}".repeat(10_000));
    assert_mentions(&refusal(deep), &["\"a.a.a", "--ignore"]);
}

#[test]
fn the_nan_of_python_is_missing_and_its_infinity_is_named() {
    assert_eq!(table("{\"a\": NaN, \"b\": \"x \\\" NaN\"}\n{\"a\": 1, \"b\": \"y\"}"), "a: _ 1 | b: 'x \" NaN' 'y'");
    assert_mentions(&refusal("{\"a\": 1.5}\n{\"a\": -Infinity}\n{\"a\": 2.5}"), &["line 2", "-inf"]);
}

#[test]
fn a_long_file_is_the_same_across_its_batches() {
    let rows: Vec<_> =
        (0..30_000).map(|row| format!("{{\"é\": \"}}北{}\", \"n\": NaN, \"x\": {row}}}", row % 2)).collect();
    let csv: String = (0..30_000).map(|row| format!("}}北{},,{row}\n", row % 2)).collect();
    let expected = table(format!("é,n,x\n{csv}"));
    assert!(table(format!("[{}]", rows.join(","))) == expected && table(rows.join("\n")) == expected);
    assert_mentions(&refusal(rows.join("\n") + "\n{\"x\" 1}"), &["line 30001", "expected `:`"]);
}

#[test]
fn lists_without_names_go_by_position() {
    assert_eq!(table("[[1,\"a\"],[2,\"b\"]]"), "column 1: 1 2 | column 2: 'a' 'b'");
    assert_mentions(&refusal(r#"[["a","b"],["c","d"]]"#), &["--header"]);
}

#[test]
fn what_is_no_table_is_named() {
    for (text, parts) in [
        (r#"{"a":{"0":1,"1":2},"b":{"0":3,"1":4}}"#, ["one JSON object", "records"]),
        (r#"{"count":2,"data":[{"a":1},{"a":2}]}"#, ["one JSON object", "records"]),
        (r#"[{"a":1},{"a":2}"#, ["no ]", "cut short"]),
        ("{\"a\":1}\n{\"a\":", ["line 2", "cut short"]),
        (r#"[{"a":1},{"a":2,"a":3}]"#, ["row 2", "\"a\" twice"]),
        (r#"[{"a":1},7]"#, ["row 2", "object or a list"]),
        (r#"[{"a":1},[7]]"#, ["row 2", "others are lists"]),
        ("[[1,2],[3]]", ["row 2", "the first has 2"]),
        ("[]", ["no rows", "of data"]),
    ] {
        assert_mentions(&refusal(text), &parts);
    }
}

#[test]
fn a_header_in_brackets_is_no_json() {
    assert_eq!(table("[id],{name}\n1,2\n"), "[id]: 1 | {name}: 2");
}
