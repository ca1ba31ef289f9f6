//! Delimiters, quotes, headers, and the rows that are no samples.

use silvan_io::{Delimiter, Quoting, ReadOptions};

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
    assert_eq!(table("2018,2019,2020\n5,1900,6\n"), "2018: 5 | 2019: 1900 | 2020: 6");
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

/// A header and some rows, each on a line.
fn lines(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |file, index| file + &row(index) + "\n")
}

#[track_caller]
fn names_and_rows(file: &str) -> (String, usize) {
    let (names, read) = read_all(file, &ReadOptions::default()).unwrap_or_else(|error| panic!("{error}"));
    (names.join("/"), read.lines.rows())
}

#[test]
fn the_delimiter_that_explains_the_header_and_every_row_wins() {
    let tables = [
        ("Storage size,ok", "128 GB,yes", "Storage size/ok"),
        ("Storage size\tok", "128 GB\tyes", "Storage size/ok"),
        ("time,load,ok", "2024-01-31 10:00:00 XYZ,5,yes", "time/load/ok"),
        ("name,tags", "Ann,a|b", "name/tags"),
        ("id,scores", "1,2|3|4|5", "id/scores"),
        ("id,2019", "1,2|3|4|5", "id/2019"),
        ("id,path", "1,2;3;4", "id/path"),
        ("id,vector,y", "1,0.5 0.25 1 2 3,7", "id/vector/y"),
        ("Weight, kg;name", "1,5;Ann", "Weight, kg/name"),
        ("name tags n", "Ann a,b 3", "name/tags/n"),
    ];
    for (header, row, names) in tables {
        for (title, footer) in [("", ""), ("Sales report\nJanuary figures\n", ""), ("", "Source: ours\n")] {
            // Between spaces, titles and notes have several cells, like rows.
            if header == "name tags n" && !footer.is_empty() {
                continue;
            }
            let file = format!("{title}{}{footer}", lines(header, 12, |_| row.into()));
            assert_eq!(names_and_rows(&file), (names.into(), 12), "{file}");
        }
    }
    assert_eq!(names_and_rows("id,text\n1,\"Title\nx\ty\n1\ta\n2\tb\nend\"\n"), ("id/text".into(), 1));
    assert_eq!(names_and_rows(&"128 GB,yes\n".repeat(5)), ("column 1/column 2".into(), 5));
    assert_mentions(&refusal("Storage size,ok\n1 GB,yes\n2 GB,no\n4 GB,no\n8 GB"), &["line 5", "1 cell"]);
}

#[test]
fn every_style_of_quoting_is_found() {
    let files = [r#""a,""b""",1"#, r#""a,\"b\"",1"#, r#"'a,"b"',1"#, r#""a,"b"",1"#];
    for row in files {
        assert_eq!(table(format!("t,x\n{row}\nc,2\n")), r#"t: 'a,"b"' 'c' | x: 1 2"#, "{row}");
    }
    assert_eq!(table("'t','x'\n'it''s','1.5'\n'it\\'s','2'\n"), "t: 'it's' 'it's' | x: 1.5 2");
    assert_eq!(table("t,x\n'90s',1\nb,2\nc,3\n"), "t: ''90s'' 'b' 'c' | x: 1 2 3");
    assert_eq!(table("t,x\n\"C:\\\",1\n\"a\\\\b\",2\n"), r"t: 'C:\' 'a\\b' | x: 1 2");
    let literal = ReadOptions { quoting: Some(Quoting::None), ..Default::default() };
    assert_eq!(table_with("t,x\n\"a\",1\n", &literal), "t: '\"a\"' | x: 1");
}

#[test]
fn no_style_of_quoting_wins_by_cutting_a_quoted_cell() {
    let row = |index| if index == 3 { "\"O'Neil, Inc.\",3".into() } else { format!("firm,{index},late") };
    assert_mentions(&refusal(lines("firm,x,remark", 20, row)), &["line 5", "2 cells"]);
}

#[test]
fn stray_quotes_swallow_no_rows_wherever_they_stand() {
    for (rows, opens, closes) in [(60, 10, 30), (60, 10, 11), (60, 10, 60), (90_000, 2000, 80_000), (3000, 2500, 3000)]
    {
        for closing in ["pipe 12\"\t1\tno", "pipe\t1\tno\"", "12\" pipe\t1\tno"] {
            let row = |index| match index {
                _ if index == opens => "\"Odd start\t1\tyes".into(),
                _ if index == closes => closing.into(),
                _ => format!("plain\t{}\tyes", index % 11),
            };
            let (_, read) = read_all(lines("title\tsize\ty", rows, row), &ReadOptions::default()).unwrap();
            assert_eq!(read.lines.rows(), rows, "{opens} {closes} {closing}");
            assert_mentions(&read.notes.concat(), &["stray quotes", &format!("line {}", opens + 2)]);
        }
    }
}

#[test]
fn a_cell_that_spans_what_look_like_rows_is_named() {
    let file = "t,x\n\"two\nlines\",1\n\"odd,2\nc,3\nend\",4\ne,5\n";
    assert_eq!(names_and_rows(file).1, 3);
    assert_mentions(&notes(file), &["line 4", "runs to line 6", "--quote loose"]);
    for file in ["id,text\n1,\"Hello\nworld, again\"\n2,b\n", "q,a\nhi,\"one\ntwo, three\"\nho,b\n"] {
        assert_eq!((names_and_rows(file).1, notes(file).as_str()), (2, ""), "{file}");
    }
}

#[test]
fn a_file_that_ends_inside_quotes_was_cut_off() {
    let file = "\"x\",\"y\"\n1,\"yes\"\n2,\"no\"\n3,\"ye";
    assert_mentions(&refusal(file), &["line 4", "cut off", "--skip-bad-rows"]);
    assert_eq!(table_with(file, &ReadOptions { skip_bad_rows: true, ..Default::default() }), "x: 1 2 | y: 'yes' 'no'");
}

#[test]
fn notes_subtitles_and_repeats_are_left_out_with_their_lines() {
    let file = "Report\nx,kind,y\nNorth\n1.5,a,7\n,see below,\n2,b,8\nReport\nX,Kind,Y\nSouth,,\n4,a,9\n\
        Total,,24\n\n(3 rows)\n2024 figures are provisional,,\n";
    // "see below" could be a level of its column, so its row is data.
    assert_eq!(table(file.replace(",see below,", ",,see below")), CLEAN);
    assert_eq!(names_and_rows(file).1, 4);
    let notes = notes(file);
    assert_mentions(&notes, &["line 3: is a note or subtitle, so it is left out (also lines 9, 13-14)"]);
    assert_mentions(&notes, &["line 7: repeats the header or a title, so it is left out (also line 8)"]);

    let lands = "land,x\nPeru,1\nChile,2\nNew Zealand,3\n";
    for note in ["Source: an office", "* estimated", "All figures were rounded to the nearest ton", "注：估计"] {
        assert_eq!(table(format!("{lands}{note}\n")), table(lands), "{note}");
    }
}

#[test]
fn a_note_may_stand_beside_the_columns_or_be_cut_by_spaces() {
    let boxed = "| x | kind | y |\n+---+------+---+\n| 1.5 | a | 7 |\n| 2 | b | 8 |\n| 4 | a | 9 |\n3 rows in set\n";
    let spaced = "x kind y\n1.5 a 7\n2 b 8\n4 a 9\nSource: the office of statistics\n(all three rows)\n";
    for file in [boxed, spaced] {
        assert_eq!(table(file), CLEAN, "{file}");
        assert_mentions(&notes(file), &["is a note"]);
    }
}

#[test]
fn a_truncated_record_is_no_note() {
    for (value, rest) in [("Côte d'Ivoire", "Côte d'Iv"), ("2024-01-31T09:30", "2024-01-31T0"), ("1e3", "1e")] {
        let file = format!("{}{rest}", lines("a,b", 9, |index| format!("{value},{index}")));
        assert_mentions(&refusal(file), &["line 11", "1 cell"]);
    }
    assert_mentions(&refusal("a,b\nMay 1 2024,1\nMay 2 2024,2\nMay"), &["line 4", "1 cell"]);
}

#[test]
fn a_row_of_units_is_left_out() {
    let file = "x,kind,y\ncm,,kg\n1.5,a,7\n2,b,8\n4,a,9\n";
    assert_eq!(table(file), CLEAN);
    assert_mentions(&notes(file), &["line 2", "units"]);
    assert_eq!(table(file.replace("cm,,kg", "$,,-")), CLEAN);
    assert_mentions(&refusal(file.replace("cm,,kg", "lots,a,few")), &["line 2", "lots"]);
}

#[test]
fn joined_files_must_have_one_order_of_columns() {
    assert_mentions(&refusal("a,b\n1,2\n3,4\nb,a\n5,6\n"), &["line 4", "another order"]);
    assert_eq!(names_and_rows("home,away\nx,y\naway,home\n").1, 2);
}

#[test]
fn rows_may_omit_their_last_cells_by_habit() {
    for (rows, every) in [(60, 5), (60, 2), (3000, 2500)] {
        let row = |index| format!("{},{index}{}", index % 3, if index % every == every - 1 { ",late" } else { "" });
        let file = lines("y,size,remark", rows, row);
        assert_eq!(
            table(&file),
            table(file.replace("\n", ",\n").replace("late,", "late").replace("remark,", "remark"))
        );
        assert_mentions(&notes(&file), &["line 2", "too few cells"]);
    }
    let slipped = |index| if index % 4 == 3 { format!("{index},yes") } else { format!("{index},7,yes") };
    assert_mentions(&refusal(lines("a,b,y", 20, slipped)), &["line 5", "(also lines 9, 13, 17, 21)"]);
}

#[test]
fn options_get_past_rows_of_another_length() {
    let file = "a,b,c\n1,2,3\n4,5\n6,7,8,9\n1,1,1\n2,2,2\n";
    assert_mentions(&refusal(file), &["line 3: has 2 cells", "line 4: has 4 cells"]);
    let skip = ReadOptions { skip_bad_rows: true, ..Default::default() };
    assert_eq!(table_with(file, &skip), "a: 1 1 2 | b: 2 1 2 | c: 3 1 2");
    assert_eq!(table_with(file, &ReadOptions { pad_short_rows: true, ..skip }), "a: 1 4 1 2 | b: 2 5 1 2 | c: 3 _ 1 2");
}

#[test]
fn the_header_is_blamed_only_if_no_row_agrees_with_it() {
    let rows_are_blamed = [
        ("name,x\nAnn,1,5\nBob,2\nCy,3,5\nDi,4\nEd,5,5\n", "line 2: has 3 cells where the table has 2"),
        ("1,2\n3,4,5\n6,7,8\n", "line 1: has 2 cells where the table has 3"),
        ("a,b,c\n1,2\n3,4,5\n6,7,8\n", "line 2: has 2 cells where the table has 3"),
    ];
    for (file, message) in rows_are_blamed {
        assert_mentions(&refusal(file), &[message]);
        assert!(!refusal(file).contains("--skip "), "{file}");
    }
    assert_mentions(&refusal("a,b,c\n1,2\n3,4\n5,6\n"), &["line 1: has 3 names", "--pad-short-rows"]);
    assert_mentions(&refusal("x,y\nAnn,1.5,a\nBob,2.5,b\n"), &["line 1: has 2 names", "--header"]);
    assert_mentions(&refusal("Exported,2024-01-31\n1,2,3\n4,5,6\n"), &["line 1", "--skip 1"]);
}

#[test]
fn a_header_may_lack_the_name_of_the_row_names() {
    assert_eq!(table("x,2019\n0,5,6\n1,7,9\n"), "column 1: 0 1 | x: 5 7 | 2019: 6 9");
    assert_mentions(&refusal("id,x\n0,5,6\n1,7,9\n"), &["1,5"]);
    let header = ReadOptions { header: Some(true), ..Default::default() };
    assert_eq!(table_with("x,y\nAnn,1.5,a\nBob,2,b\n", &header), "column 1: 'Ann' 'Bob' | x: 1.5 2 | y: 'a' 'b'");
}

#[test]
fn a_word_in_the_first_row_does_not_make_it_the_header() {
    assert_eq!(names_and_rows(",a,b,c\n0,1,few,5\n1,1,2,3\n2,1,3,3\n3,2,4,8\n"), ("column 1/a/b/c".into(), 4));
}

#[test]
fn short_rows_make_no_huge_table_of_a_small_file() {
    let header = (0..20_000).map(|index| format!("c{index}")).collect::<Vec<_>>().join(",");
    assert_mentions(&refusal(lines(&header, 5000, |index| format!("{index},1"))), &["omits", "limit"]);
}
