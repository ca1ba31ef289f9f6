use crate::support::*;

const HEADER: &str = "id;size;price;sold;kind;share;code";

/// Small things in even rows, and large ones in odd rows.
fn line(row: usize) -> String {
    let cells = ["1,50;1.200,00 €;31/01/2024;small;5%;007", "9,250;8.000,50 €;15/06/2024;large;12,5%;012"];
    format!("n{row};{}", cells[row % 2])
}

/// Each of the first rows lacks another cell.
fn holed(row: usize) -> String {
    let line = line(row);
    let cells = line.split(';').enumerate().map(|(column, cell)| if column == row && row > 0 { "n/a" } else { cell });
    cells.collect::<Vec<_>>().join(";")
}

#[test]
fn known_cells_keep_every_digit_and_filled_ones_are_written_like_them() {
    let desk = desk_with(HEADER, 40, holed);
    let outcome = desk.succeeds("impute t.csv --trees 20 -o filled.csv");
    assert!(
        desk.text("filled.csv").lines().eq([HEADER.to_owned()].into_iter().chain((0..40).map(line))),
        "{}",
        desk.text("filled.csv")
    );
    assert_mentions(&outcome.out, &["out-of-bag error", "RMSE in days", "share wrong", "Filled 6 cells."]);
    assert_mentions(&outcome.err, &["\"id\"", "neither filled nor learnt from"]);

    let summary = desk.json("impute t.csv --trees 20 --ignore kind -o filled.csv");
    assert_eq!((&summary["filled"], &summary["columns"][0]["name"]), (&5.into(), &"size".into()));
    assert_eq!(desk.text("filled.csv").lines().nth(5), Some(holed(4).as_str()));
}

#[test]
fn saved_forests_fill_a_table_that_has_no_cell_to_copy() {
    let desk = desk_with(HEADER, 40, line);
    desk.succeeds("impute t.csv --trees 20 --ignore id --save m.silvan -o same.csv");
    desk.write("new.csv", "note;code;kind;size;price;sold;share\nx;012;large;9,25;;;\n");
    let outcome = desk.succeeds("impute new.csv --model m.silvan");
    assert_eq!(outcome.out.lines().nth(1), Some("x;012;large;9,25;€ 8000,5;15/06/2024;12,5%"));
    assert_mentions(&outcome.err, &["Filled 3 cells"]);
    desk.fails("predict m.silvan new.csv", 1, &["holds an imputer", "silvan impute"]);
    desk.fails("impute t.csv --save a.csv -o a.csv", 2, &["--save needs a file of its own"]);
    desk.fails("impute t.csv -o t.csv", 1, &["t.csv"]);
    desk.succeeds("train loans.csv --trees 2 -o loans.silvan");
    desk.fails("impute t.csv --model loans.silvan", 1, &["not an imputer"]);
}

#[test]
fn no_row_is_made_up_and_json_keeps_numbers_as_they_are_written() {
    let desk = Desk::new();
    desk.write("t.csv", "a,b\n1.10,x\n,\n1.10,\n,x\n");
    let outcome = desk.succeeds("impute t.csv -o t.jsonl");
    let known = "{\"a\":1.10,\"b\":\"x\"}\n";
    assert_eq!(desk.text("t.jsonl"), [known, "{\"a\":null,\"b\":\"\"}\n", known, known].concat());
    assert_mentions(&outcome.err, &["nothing is filled in 1 row without any value to predict from"]);
}

/// Twenty complete rows of a name, a count and a price.
fn parts() -> String {
    (1..=20).map(|count| format!("{},{count},{}\n", ["Bolt", "Nut"][count % 2], 2 * count)).collect()
}

#[test]
fn a_csv_copy_has_the_header_of_its_original_or_none() {
    let desk = Desk::new();
    for header in ["", ",count,price\n", "a,a,\n"] {
        let table = format!("{header}{}", parts());
        desk.write("t.csv", &table);
        assert_eq!(desk.succeeds("impute t.csv --trees 2").out, table);
    }
    desk.succeeds("impute t.csv --trees 2 -o t.jsonl");
    assert_eq!(desk.text("t.jsonl").lines().next(), Some(r#"{"a":"Nut","a.1":1,"column 3":2}"#));
}

#[test]
fn a_row_of_one_long_text_is_filled_and_notes_and_totals_are_not() {
    let desk = Desk::new();
    let rows = format!("name,count,price\n{}", parts());
    desk.write("t.csv", format!("{rows}Stainless steel hex bolt M8,,\nSource: stock,,\nNut,3,6\nTotal,,426\n"));
    for learning in ["--trees 5 --save m.silvan", "--model m.silvan"] {
        let outcome = desk.succeeds(&format!("impute t.csv {learning}"));
        let added: Vec<_> = outcome.out.strip_prefix(&rows).unwrap().lines().collect();
        assert!(matches!(added[..], [long, "Nut,3,6"] if long.starts_with("Stainless") && !long.ends_with(',')));
        let notes = [
            "line 22: could be a note",
            "line 23: is a note or subtitle, so it is left out",
            "line 25: is a row of totals",
        ];
        assert_mentions(&outcome.err, &notes);
    }
}

#[test]
fn it_names_the_columns_that_stay_empty_or_are_escaped() {
    let desk = desk_with("test,age,empty", 20, |row| format!("{},{row},", ["+ve", "-ve"][row % 2]));
    let outcome = desk.succeeds("impute t.csv --trees 2");
    assert_eq!(outcome.out.lines().nth(1), Some("'+ve,0,"));
    assert_mentions(
        &outcome.err,
        &["\"empty\" has no value to learn from", "\"test\", text such as \"+ve\" gets an apostrophe"],
    );
    assert!(!desk.succeeds("impute t.csv --trees 2 -o t.jsonl").err.contains("apostrophe"));
    assert_mentions(&desk.text("t.jsonl"), &["\"test\":\"+ve\""]);
}
