//! ARFF, as Weka's documentation describes it.

use silvan_io::{ReadOptions, Roles};

use crate::support::{assert_mentions, open, refusal, table};

fn file(attributes: &[&str], rows: &str) -> String {
    let header: String = attributes.iter().map(|attribute| format!("@attribute {attribute}\n")).collect();
    format!("@relation test\n{header}@data\n{rows}")
}

#[test]
fn comments_case_and_separators_do_not_matter() {
    let text = b"% By Ren\xe9\r\n\r\n@RELATION 'a b'\r\n @Attribute\t\"petal count\"\tINTEGER % whole\r\n\
        @attribute kind{ no , 'yes, 5%' }\r\n@DATA\r\n%\r\n1,\t'yes, 5%' % first\r\n\r\n2 no,\r\n?,?";
    assert_eq!(table(text), "petal count: 1 2 _ | kind: 'yes, 5%' 'no' _");
}

#[test]
fn declared_kinds_hold() {
    let text =
        file(&["a numeric", "b {1,2}", "c {NA,'?',3.0,3}", "d string"], "007,1,NA,'$5'\n1.500,2,'?',$6\n750,?,3.0,?\n");
    assert_eq!(table(text), "a: 7 1.5 750 | b: '1' '2' _ | c: 'NA' '?' '3.0' | d: 5 6 _");
    for (kind, is_classified) in [("numeric", false), ("{0,1}", true)] {
        let file = open(file(&["x real", &format!("y {kind}")], "1,0\n2,1\n"), &ReadOptions::default()).unwrap();
        assert_eq!(file.read_for_training(&Roles::default()).unwrap().dataset.is_classification(), is_classified);
    }
}

#[test]
fn a_backslash_escapes() {
    let text = file(&["s string"], "'it\\'s'\n\"a\\tb \\\"c\\\" \\\\\"\nO'Brien\n'\\é'\n");
    assert_eq!(table(text), "s: 'it's' 'a\tb \"c\" \\' 'O'Brien' 'é'");
}

#[test]
fn dates_follow_their_pattern() {
    for (pattern, cell, seconds) in [
        ("", "1970-01-02T00:00:01", 86_401.0),
        ("yyyy", "1971", 31_536_000.0),
        ("dd/MM/yyyy", "02/01/1970", 86_400.0),
        ("MM/dd/yy", "01/02/70", 86_400.0),
        ("yyyyMMddHH", "1970010201", 90_000.0),
        ("yyyy-DDD", "1970-003", 172_800.0),
        ("\"yyyy-MM-dd'T'HH:mm:ss.SSS\"", "1970-01-01T00:01:00.250", 60.25),
        ("'EEE, d MMM yyyy h:mm a'", "'Thu, 1 Jan 1970 1:30 PM'", 48_600.0),
        ("'yyyy-MM-dd HH:mm Z'", "'1970-01-01 02:00 +0100'", 3600.0),
        ("'yyyy-MM-dd HH:mm z'", "'1970-01-01 02:00 UTC'", 7200.0),
        ("HH:mm", "01:00", 3600.0),
    ] {
        assert_eq!(table(file(&[&format!("d date {pattern}")], &format!("{cell}\n?\n"))), format!("d: @{seconds} _"));
    }
    assert_mentions(&refusal(file(&["d date dd/MM/yyyy"], "01/31/2024\n")), &["line 4", "01/31/2024", "dd/MM/yyyy"]);
}

#[test]
fn a_sparse_row_omits_zeros_and_first_levels() {
    let text = file(&["a numeric", "b {X,Y}", "c numeric"], "{1 Y, 0 2.5}\n{}\n{2 ?}\n1,Y,3\n");
    assert_eq!(table(text), "a: 2.5 0 0 1 | b: 'Y' 'X' 'X' 'Y' | c: 0 0 _ 3");
}

#[test]
fn a_weight_in_braces_weighs_its_row() {
    let text = file(&["x numeric", "y {a,b}"], "1,a\n2,b, {5}\n{0 3}, {0.5}\n");
    let read = |roles| open(&text, &ReadOptions::default()).unwrap().read_for_training(&roles).unwrap().dataset;
    let weighted = read(Roles::default());
    assert_eq!((weighted.table().width(), weighted.weights()), (1, Some(&[1.0, 5.0, 0.5][..])));
    assert_eq!(read(Roles { ignore: vec!["instance weight".into()], ..Roles::default() }).weights(), None);
}

#[test]
fn a_relational_attribute_must_be_left_out() {
    let text =
        file(&["x numeric", "bag relational\n@attribute f numeric\n@end bag", "y {a,b}"], "1,'1\\n2',a\n2,'3',b\n");
    assert_mentions(&refusal(&text), &["\"bag\"", "--ignore"]);
    let roles = Roles { ignore: vec!["bag".into()], ..Roles::default() };
    assert_eq!(open(text, &ReadOptions::default()).unwrap().read_for_training(&roles).unwrap().dataset.rows(), 2);
}

#[test]
fn a_broken_row_or_header_is_named() {
    for (row, part) in [
        ("1", "1 values for 2"),
        ("1,a,b", "3 values for 2"),
        ("1,c", "not one of the categories"),
        ("one,a", "not a number"),
        ("1,'a", "quote does not close"),
        ("{2 1}", "below 2"),
        ("{0 1, 0 2}", "twice"),
        ("{0 1", "does not end"),
    ] {
        assert_mentions(&refusal(file(&["x numeric", "y {a,b}"], &format!("1,a\n{row}\n"))), &["line 6", part]);
    }
    assert_mentions(&refusal(file(&["petal length numeric"], "1\n")), &["line 2", "\"petal\"", "quote a name"]);
    assert_mentions(&refusal("@relation r\n@attribute x real\n1\n"), &["line 3", "@data"]);
    assert_mentions(&refusal(file(&["x real"], "")), &["no rows"]);
}
