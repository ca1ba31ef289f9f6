use crate::support::*;

const ROWS: usize = 5000;

/// Orders, of which row 7 has a huge amount, row 8 a rare town, and row 4500 no amount.
fn orders() -> Desk {
    desk_with("id,amount,town,day,version,remark", ROWS, |row| {
        let amount = match row {
            7 => "9000".into(),
            4500 => String::new(),
            _ => (scatter(row, 1) / 10 + scatter(row, 2) / 10).to_string(),
        };
        let town = if row == 8 { "Nuuk" } else { ["Lima", "Oslo", "Pune"][scatter(row, 3) % 3] };
        format!("A{row},{amount},{town},2024-03-{:02},1,", 1 + scatter(row, 4) % 28)
    })
}

fn column(text: &str, index: usize) -> Vec<&str> {
    text.lines().skip(1).map(|line| line.split(',').nth(index).unwrap()).collect()
}

#[test]
fn the_strange_rows_are_flagged_with_their_reasons() {
    let desk = orders();
    let out = desk.succeeds("outliers t.csv --keep id --ignore id --contamination 0.01 --max-samples 2000").out;
    assert_eq!(out.lines().next(), Some("id,score,outlier,reason_1,reason_2,reason_3"));
    assert_eq!(out.lines().count(), 1 + ROWS);
    let [ids, flags, reasons] = [0, 2, 3].map(|index| column(&out, index));
    assert_eq!(flags.iter().filter(|&&flag| flag == "true").count(), 50);
    for (row, reason) in [(7, "amount = 9000 (+0."), (8, "town = Nuuk (+0."), (4500, "amount is missing (+0.")] {
        assert_eq!((ids[row], flags[row]), (&*format!("A{row}"), "true"));
        assert_mentions(reasons[row], &[reason]);
    }
    assert!(!out.contains("version") && !out.contains("remark"));
}

#[test]
fn a_saved_forest_scores_explains_and_exports() {
    let desk = Desk::new();
    let out = desk.succeeds("outliers loans.csv --top 0 --contamination 0.1 --trees 20 --save m.silvan").out;
    assert_eq!(desk.succeeds("predict m.silvan loans.csv --threads 3").out, out);
    let moved = desk.succeeds("predict m.silvan loans.csv --threshold 0.5").out;
    let expected = column(&out, 0).into_iter().map(|score| (score.parse::<f64>().unwrap() > 0.5).to_string());
    assert!(expected.eq(column(&moved, 1)));

    for row in desk.json("explain m.silvan new-loans.csv").as_array().unwrap() {
        let parts = row.as_object().unwrap().iter().filter(|(name, _)| name.starts_with("shap_"));
        let sum: f64 = parts.map(|(_, value)| value).chain([&row["expected_value"]]).flat_map(|it| it.as_f64()).sum();
        assert!((sum - row["path_length"].as_f64().unwrap()).abs() < 1e-9);
    }
    assert_eq!(desk.json("export m.silvan -o m.onnx")["outputs"], serde_json::json!(["score", "outlier"]));
    assert_mentions(&desk.succeeds("show m.silvan").out, &["isolation forest of 20 trees, each on 256 rows"]);
    assert_mentions(&desk.succeeds("show m.silvan --tree 0").out, &["path length"]);
    assert_eq!(desk.json("show m.silvan")["task"], "outliers");
}

#[test]
fn a_boundary_shows_the_scores_even_if_a_column_has_their_name() {
    let desk = desk_with("score,age", 100, |row| format!("{},{}", scatter(row, 1), scatter(row, 2)));
    desk.succeeds("outliers t.csv --save m.silvan");
    assert_eq!(desk.succeeds("show m.silvan --boundary t.csv -o b.svg").err, "");
    assert_mentions(&desk.text("b.svg"), &["Predicted score by score and age"]);
    desk.fails("show m.silvan --boundary t.csv --target age -o b.svg", 1, &["without a target"]);
}

#[test]
fn one_row_and_equal_rows_are_not_strange() {
    for rows in [1, 4] {
        let out = desk_with("a,b", rows, |_| "1,x".into()).succeeds("outliers t.csv --contamination 0.5").out;
        assert_eq!(out, format!("score,outlier,reason_1,reason_2\n{}", "0.5,false,,\n".repeat(rows)));
    }
}

#[test]
fn what_does_not_apply_is_refused_with_the_reason() {
    let desk = Desk::with_model();
    desk.succeeds("outliers loans.csv --trees 3 --save m.silvan");
    let files = desk.file_count();
    for (arguments, status, reason) in [
        ("evaluate m.silvan loans.csv", 1, "without a target"),
        ("evaluate m.silvan loans.csv --threshold 0.6", 1, "without a target"),
        ("report m.silvan loans.csv -o r.html", 1, "without a target"),
        ("neighbors m.silvan loans.csv new-loans.csv", 1, "isolation forest"),
        ("merge loans.silvan m.silvan -o both.silvan", 1, "isolation forest"),
        ("predict m.silvan loans.csv --interval", 1, "an isolation forest has none"),
        ("predict m.silvan loans.csv --quantiles 0.5", 1, "an isolation forest has none"),
        ("predict m.silvan loans.csv --proba", 2, "needs a classification model"),
        ("outliers loans.csv --contamination 0.7", 2, "at most 0.5"),
        ("outliers loans.csv --save o.csv -o o.csv", 2, "--save needs another place"),
        ("outliers loans.csv --save loans.csv", 1, "also an input"),
    ] {
        desk.fails(arguments, status, &[reason]);
    }
    assert_eq!(desk.file_count(), files);
}
