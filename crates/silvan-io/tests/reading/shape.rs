//! Delimiters, quotes, headers, and the rows that are no samples.

use silvan_io::{Delimiter, ReadOptions};

use crate::support::{assert_mentions, notes, read_all, refusal, table, table_with};

const CLEAN: &str = "x: 1.5 2 4 | kind: 'a' 'b' 'a' | y: 7 8 9";

#[test]
fn every_shape_gives_the_clean_table() {
    let files = [
        "x,kind,y\n1.5,a,7\n2,b,8\n4,a,9",
        "x;kind;y\r\n1,5;a;7\r\n2;b;8\r\n4;a;9\r\n",
        "x\tkind\ty\r1.5\ta\t7\r2\tb\t8\r4\ta\t9\r",
        "x|kind|y\n1.5|a|7\r\n2|b|8\r4|a|9\n",
        "| x | kind | y |\n| 1.5 | a | 7 |\n| 2 | b | 8 |\n| 4 | a | 9 |\n",
        "  x   kind  y\n1.5   a     7 \n  2\tb     8\n  4   \"a\"   9\n",
        "x kind y\n1,5 a 7\n2,0 b 8\n4,0 a 9\n",
        "\"x\", \"kind\" , \"y\"\n\"1.5\", \"a\", 7\n 2 , b , 8\n4,\" a \",9\n",
        "\u{feff}sep=;\nx;kind;y\n1.5;a;7\n2;b;8\n4;a;9\n",
        "Sales report\n\nx,kind,y\n1.5,a,7\n2,b,8\n4,a,9\n",
        "Sales report,,\nExported,2024-01-31,\n,,\nx,kind,y\n1.5,a,7\n2,b,8\n4,a,9\n",
        "# one\n# two, three, four\n# 5\" nails\n# six\nx,kind,y\n1.5,a,7\n2,b,8\n4,a,9\n",
        "Inputs,Inputs,Output\nx,kind,y\n1.5,a,7\n2,b,8\n4,a,9\n",
        "# x,kind,y\n1.5,a,7\n2,b,8\n4,a,9\n",
        "# x kind y\n1.5 a 7\n2 b 8\n4 a 9\n",
        "\n\nx,kind,y\n\n1.5,a,7\n,,\n   \n2,b,8\n4,a,9\n,,,,\n\n",
        "x,kind,y,\n1.5,a,7,\n2,b,8,\n4,a,9,\n",
        "x,kind,y\n1.5,a,7,\n2,b,8,\n4,a,9,\n",
        "x,kind,y,,\n1.5,a,7\n2,b,8\n4,a,9\n",
        "x,kind,y\n1.5,a,7\nx,kind,y\n2,b,8\n4,a,9\n",
        "x,kind,y\n1.5,a,7\n2,b,8\n4,a,9\nTotal,,24\n",
        "x,kind,y\n1.5,a,7\n2,b,8\n4,a,9\n7.5,Sum:,24\n",
        "x,kind,y\n1.5,a,7\n2,b,8\n4,a,9\n7.5,,24\n,,\n",
        "x,kind,y\n1.5,a,7\n2,b,8\n4,a,9\n7.5,Yhteensä,24\n",
        "```\n| x | kind | y |\n|---|:--|---|\n| 1.5 | a | 7 |\n| 2 | b | 8 |\n| 4 | a | 9 |\n```\n",
        "x,kind,y\n1.5,a,7\n# checked\n2,b,8\n4,a,9\n\u{1a}",
    ];
    for file in files {
        assert_eq!(table(file), CLEAN, "{file:?}");
    }
}

#[test]
fn what_is_left_out_is_noted() {
    assert_mentions(&notes("Title\nx,y\n1,2\n3,4\n"), &["line 2", "starts here"]);
    assert_mentions(&notes("n,x\na,1\nb,2\nTotal,3\n"), &["line 4", "totals"]);
    assert_eq!(notes("x,y\n1,a\n3,b\n"), "");
}

#[test]
fn a_sample_is_not_taken_for_totals() {
    assert_eq!(table("firm,x\nShell,1\nBP,2\nTotal,7\n"), "firm: 'Shell' 'BP' 'Total' | x: 1 2 7");
    assert_eq!(table("cover,x\ntotal,1\npart,2\ntotal,3\n"), "cover: 'total' 'part' 'total' | x: 1 2 3");
    assert_eq!(table("rank,x\nGood,1\nAverage,\n"), "rank: 'Good' 'Average' | x: 1 _");
    assert_eq!(table("a,b\n1,0\n1,0\n2,1\n"), "a: 1 1 2 | b: 0 0 1");
}

#[test]
fn quotes_hold_delimiters_line_ends_and_quotes() {
    let file = "t,x\n\"a,b\",1\n\"two\r\nlines\",2\n\"say \"\"hi\"\"\",3\n5\" nail,4\n\"Big\" Joe,5\n";
    assert_eq!(table(file), "t: 'a,b' 'two\nlines' 'say \"hi\"' '5\" nail' '\"Big\" Joe' | x: 1 2 3 4 5");
    let lines = read_all(file, &ReadOptions::default()).unwrap().1.lines;
    assert_eq!([0, 1, 2, 5].map(|row| lines.of(row)), [Some(2), Some(3), Some(5), None]);
}

#[test]
fn an_open_quote_swallows_no_rows() {
    assert_eq!(table("t,x\na,1\n\"b,2\nc,3\n"), "t: 'a' '\"b' 'c' | x: 1 2 3");
    assert_mentions(&notes("t,x\na,1\n\"b,2\n\"c,3\nd,4\n"), &["line 3", "stray quotes"]);
}

#[test]
fn rows_of_another_length_are_refused() {
    assert_mentions(&refusal("a,b,c\n1,2,3\n4,5\n6,7,8\n"), &["line 3", "2 cells", "has 3"]);
    assert_mentions(&refusal("a,b,c\n1,2,3\n4,5,5,5\n6,7,8\n"), &["line 3", "4 cells"]);
    assert_mentions(&refusal("a,b,c\n1,2,3\n6,7,8\n9,1"), &["line 4", "2 cells"]);
    assert_mentions(&refusal("a,b\n1.5,2,3,4\n2.5,7,8,9\n"), &["line 1", "--skip 1"]);
    assert_mentions(&refusal("name,x\nAnn,1,5\nBob,2,5\n"), &["line 1", "2 names", "1,5"]);
    assert_mentions(&refusal("a,b\n1.5,2,3\n2.5,7,8\n"), &["line 1", "missing name"]);
}

#[test]
fn a_first_row_of_data_is_no_header() {
    assert_eq!(table("1.5\t2\t-1\n3\t4\t1\n"), "column 1: 1.5 3 | column 2: 2 4 | column 3: -1 1");
    assert_eq!(table("?,b\n3,c\n"), "column 1: _ 3 | column 2: 'b' 'c'");
    assert_eq!(table("1,5;2,5\n3,5;4\n"), "column 1: 1.5 3.5 | column 2: 2.5 4");
    assert_eq!(table("1,a|b\n2,c|d\n"), "column 1: 1 2 | column 2: 'a|b' 'c|d'");
    assert_eq!(table("0,1,2\n1,1,0\n"), "column 1: 0 1 | column 2: 1 1 | column 3: 2 0");
}

#[test]
fn in_text_the_header_is_the_row_that_does_not_recur() {
    assert_eq!(table("sky,play\nsun,no\nrain,yes\n"), "sky: 'sun' 'rain' | play: 'no' 'yes'");
    assert_eq!(table("a,\na,b\nc,b\n"), "column 1: 'a' 'a' 'c' | column 2: _ 'b' 'b'");
    assert_eq!(table("Golf,\nsky,play\nsun,no\n"), "sky: 'sun' | play: 'no'");
    assert_eq!(table("sun,no\nrain,no\nsun,yes\n"), "column 1: 'sun' 'rain' 'sun' | column 2: 'no' 'no' 'yes'");
}

#[test]
fn numbers_can_name_columns() {
    assert_eq!(table("id,2019,2020\n1,5,6\n2,7,9\n"), "id: 1 2 | 2019: 5 7 | 2020: 6 9");
    assert_eq!(table("0,1,2\n0.5,0.25,1\n"), "0: 0.5 | 1: 0.25 | 2: 1");
    assert_eq!(table("land,2019,2020\nA,1.5,2\nB,4,5\n"), "land: 'A' 'B' | 2019: 1.5 4 | 2020: 2 5");
    assert_eq!(table("land,2024-01\nA,1.5\nB,4\n"), "land: 'A' 'B' | 2024-01: 1.5 4");
    let rows = "5,6,a\n7,9,b\n".repeat(20);
    assert!(table(format!("2019,2020,label\n{rows}")).starts_with("2019: 5 7"));
}

#[test]
fn a_doubtful_first_row_is_settled_by_an_option() {
    let file = "5,oops,1\n2,3,4\n6,7,8\n";
    assert_mentions(&refusal(file), &["line 1", "--header", "--no-header"]);
    assert_eq!(
        table_with(file, &ReadOptions { header: Some(true), ..Default::default() }),
        "5: 2 6 | oops: 3 7 | 1: 4 8"
    );
    let no_header = ReadOptions { header: Some(false), ..Default::default() };
    assert_eq!(table_with("a,b\nc,d\n", &no_header), "column 1: 'a' 'c' | column 2: 'b' 'd'");
}

#[test]
fn skip_and_delimiter_override() {
    let options = ReadOptions { skip: Some(2), delimiter: Some(Delimiter::Byte(b':')), ..Default::default() };
    assert_eq!(table_with("\"open\np:q\na:b\n1:2\n", &options), "a: 1 | b: 2");
    assert_mentions(&read_all("a,b\n", &options).unwrap_err().to_string(), &["no rows"]);
}

#[test]
fn repeated_and_empty_names_become_distinct() {
    assert_eq!(table("a,a,,a.1,a\n1,2,3,4,5\n"), "a: 1 | a.2: 2 | column 3: 3 | a.1: 4 | a.3: 5");
}

#[test]
fn a_file_without_rows_is_refused() {
    for file in ["", "\n\n", "a,b\n", ",,\n"] {
        assert_mentions(&refusal(file), &["no rows"]);
    }
}

#[test]
fn a_long_file_is_the_same_on_any_number_of_threads() {
    let row = |index: usize| {
        format!("{index},\"line\n{}\r\n,end\",{}\r\n", index % 7, if index == 59_000 { "007" } else { "1" })
    };
    let file = format!("n,text,code\r\n{}", (0..60_000).map(row).collect::<String>());
    let expected = format!(
        "n: {} | text: {} | code: {}",
        (0..60_000).map(|index| index.to_string()).collect::<Vec<_>>().join(" "),
        (0..60_000).map(|index| format!("'line\n{}\n,end'", index % 7)).collect::<Vec<_>>().join(" "),
        (0..60_000).map(|index| if index == 59_000 { "'007'" } else { "'1'" }).collect::<Vec<_>>().join(" "),
    );
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| table(&file)) == expected);
        assert_mentions(&pool.install(|| refusal(format!("{file}1,2\n"))), &["line 180002"]);
    }
}

#[test]
fn averages_beside_or_in_place_of_totals_are_no_samples() {
    let body = "name,x\na,1\nb,2\nc,6\n";
    for end in ["Total,9\nAverage,3\n", "Max,6\nSum,9\n", "Mean,3\n", "Total (3 rows),9\n"] {
        assert_eq!(table(format!("{body}{end}")), table(body), "{end:?}");
    }
    assert_eq!(table(format!("{body}Max,6\nAverage,5\n")), "name: 'a' 'b' 'c' 'Max' 'Average' | x: 1 2 6 6 5");
}

#[test]
fn a_first_row_of_text_that_recurs_whole_is_data() {
    assert_eq!(table("r,a\nr,a\nb,c\n"), "column 1: 'r' 'r' 'b' | column 2: 'a' 'a' 'c'");
    assert_eq!(table("r,a\nb,c\nr,a\nb,c\n"), "column 1: 'r' 'b' 'r' 'b' | column 2: 'a' 'c' 'a' 'c'");
    assert_eq!(table("p,q\nr,a\nb,c\np,q\nr,a\n"), "p: 'r' 'b' 'r' | q: 'a' 'c' 'a'");
}
