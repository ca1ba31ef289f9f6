use serde_json::Value;

use crate::support::{Desk, assert_mentions, scatter};

/// The JSON and the page.
#[track_caller]
pub fn report(desk: &Desk, arguments: &str) -> (Value, String) {
    let (result, page) = (desk.json(&format!("report {arguments} -o page.html")), desk.text("page.html"));
    for broken in ["NaN", "inf%", ">inf<", "=\"-0"] {
        assert!(!page.contains(broken), "{arguments}: {broken} in\n{page}");
    }
    (result, page)
}

pub fn section<'p>(page: &'p str, id: &str) -> &'p str {
    page.split_once(&format!("<section id=\"{id}\">")).unwrap().1.split_once("</section>").unwrap().0
}

fn table(header: &str, rows: usize, line: impl Fn(usize) -> String) -> String {
    [header.into()].into_iter().chain((0..rows).map(line)).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_training_table_is_scored_out_of_bag_beside_its_training_score() {
    let desk = Desk::with_model();
    let ((result, page), evaluated) =
        (report(&desk, "loans.silvan loans.csv"), desk.json("evaluate loans.silvan loans.csv"));
    assert_eq!(result["basis"], "oob");
    let [honest, training] = [&evaluated["oob"], &evaluated["training"]].map(|of| of["accuracy"].as_f64().unwrap());
    assert_eq!([&result["scores"]["accuracy"], &result["training"]["accuracy"]], [honest, training]);
    let majority = result["scores"]["majority_accuracy"].as_f64().unwrap();
    let row = format!("accuracy</th><td>{honest:.4}</td><td>{majority:.4}</td><td>{training:.4}</td>");
    let misses = format!(">{}</td>", evaluated["oob"]["confusion"][0][1]);
    assert_mentions(
        &page,
        &["These are out-of-bag scores.", ">training score<", &row, &misses, "ROC curve", "Calibration"],
    );
    assert_mentions(section(&page, "importances"), &["when shuffled", "Whiskers"]);
    let along_strips = section(&page, "importances").matches("y1=\"50%\"").count();
    assert_eq!(along_strips, 2 * 8, "each feature has a bar and a whisker");
    assert_mentions(section(&page, "shap"), &["a random sample of 256 rows (seed 0)", "late_payments"]);
    assert_mentions(section(&page, "data"), &["1,000 rows and 8 features", "dates", "booleans", "categories"]);
    assert_eq!(report(&desk, "loans.silvan loans.csv --threads 1").1, page);
}

#[test]
fn other_tables_are_called_what_they_are() {
    let desk = Desk::with_model();
    desk.write("some.csv", desk.text("loans.csv").lines().take(600).collect::<Vec<_>>().join("\n"));
    desk.succeeds("train new-loans.csv --ignore id --trees 5 -o new.silvan");
    desk.succeeds("merge loans.silvan new.silvan -o both.silvan");
    for (arguments, basis, statement) in [
        ("loans.silvan new-loans.csv", "new", "These are scores on new rows."),
        ("loans.silvan some.csv", "overlapping", "of these rows equal a training row"),
        ("both.silvan loans.csv", "unknown", "relation to the training table is unknown"),
    ] {
        let (result, page) = report(&desk, arguments);
        assert_eq!((&result["basis"], &result["training"]), (&basis.into(), &Value::Null));
        assert!(page.contains(statement) && !page.contains("out-of-bag") && !page.contains("out of bag"), "{page}");
    }
}

#[test]
fn every_algorithm_gets_a_page_and_none_passes_training_scores_off() {
    let desk = Desk::new();
    for (algorithm, target) in
        ["bagging", "extra-trees", "adaboost"].into_iter().flat_map(|name| [(name, "outcome"), (name, "amount")])
    {
        desk.succeeds(&format!(
            "train new-loans.csv --ignore id --target {target} --algorithm {algorithm} --trees 5 -o m"
        ));
        let page = report(&desk, "m new-loans.csv").1;
        assert_eq!(page.contains("These are training scores"), algorithm != "bagging");
        assert_eq!(section(&page, "shap").contains("<circle"), algorithm != "adaboost");
        assert!(section(&page, "trees").contains("<polyline"));
    }
    for algorithm in ["cart", "id3", "c45"] {
        desk.succeeds(&format!("train new-loans.csv --ignore id --algorithm {algorithm} -o m"));
        let page = report(&desk, "m new-loans.csv").1;
        assert!(page.contains("These are training scores") && !page.contains("Score against trees"));
    }
}

#[test]
fn the_worst_row_is_found_out_of_bag_and_named_by_its_line() {
    let desk = Desk::new();
    let target = |row: usize| match row {
        5 => String::new(),
        70 => "1000".into(),
        _ => format!("{row}.5"),
    };
    desk.write("t.csv", table("x,y", 200, |row| format!("{row},{}", target(row))));
    desk.succeeds("train t.csv --quantiles -o m");
    let path = desk.path("t.csv").display().to_string();
    desk.command("report m -o far.html").arg(&path).output().unwrap();
    let page = desk.text("far.html");
    assert_mentions(section(&page, "worst"), &["<tbody>\n<tr><th scope=\"row\">72</th><td>1000</td>"]);
    assert_mentions(&page, &["Residuals", "0.9 out-of-bag intervals", "skipped for lack of a target"]);
    assert!(!page.contains(&path));
}

#[test]
fn a_rare_class_comes_first_and_a_leak_is_named() {
    let desk = Desk::new();
    let line = |row: usize| format!("{},{},{}", row % 7, u8::from(row < 30), if row < 30 { "yes" } else { "no" });
    desk.write("t.csv", table("day,refund,fraud", 1000, line));
    desk.succeeds("train t.csv --trees 20 -o m");
    let page = report(&desk, "m t.csv").1;
    let order = ["--ignore refund", ">Precision<", ">Recall<", ">Average precision<", ">Calibration<", ">accuracy<"];
    assert!(order.map(|part| page.find(part).unwrap()).is_sorted());
}

#[test]
fn names_stay_text() {
    let desk = Desk::new();
    let line = |row: usize| format!("{row},<script>{},</svg><script>{}", row % 3, row % 2);
    desk.write("t.csv", table("<script>a,<script>密度,<script>y", 60, line));
    desk.succeeds("train t.csv --trees 10 -o m");
    let page = report(&desk, "m t.csv").1;
    assert!(!page.contains("<script") && page.contains("&#60;script&#62;密度"));
}

#[test]
fn odd_tables_get_a_page() {
    let desk = Desk::new();
    let many = table("x,y", 400, |row| format!("{},c{}", row % 23, row % 40));
    for (training, options, scored, expected) in [
        (many.as_str(), "", many.as_str(), "Commonest confusions"),
        ("x,y\n1,2.5\n2,2.5\n3,2.5", "--quantiles", "x,y\n1,2.5\n2,2.5\n3,2.5", "No row was predicted wrongly."),
        ("x,y\n1,2.5", "", "x,y\n1,2.5", "These are training scores"),
        ("x,y\n1,1e300\n2,-1e300\n3,0.5", "", "x,y\n1,1e300\n2,-1e300\n3,0.5", "1e300"),
        ("x,y\n1,a\n2,a\n3,b\n4,b", "", "x,y\n0,a\n9,a", "Confusion matrix"),
        ("x,y\n1,a\n2,a\n3,b\n4,b", "", "x,y\n,z", "the model has no class"),
    ] {
        desk.write("training.csv", training);
        desk.write("scored.csv", scored);
        desk.succeeds(&format!("train training.csv --trees 20 {options} -o m"));
        assert_mentions(&report(&desk, "m scored.csv").1, &[expected]);
    }
}

#[test]
fn the_target_and_the_weights_may_be_named() {
    let desk = Desk::new();
    desk.write("t.csv", "x,y\n1,a\n2,a\n3,b\n4,b");
    desk.write("new.csv", "x,answer,w\n1.1,a,3\n1.2,b,1\n3.9,a,0");
    desk.succeeds("train t.csv --algorithm cart -o m");
    let (result, page) = report(&desk, "m new.csv --target answer --weight w");
    assert_eq!(result["scores"]["accuracy"], 0.75);
    assert_mentions(&page, &["leave out 1 row without weight", "column “answer”"]);
    assert_eq!(section(&page, "worst").matches("scope=\"row\"").count(), 1);
}

#[test]
fn the_page_does_not_grow_with_the_rows() {
    let desk = Desk::new();
    let [small, large] = [2000, 20_000].map(|rows| {
        desk.succeeds(&format!("generate regression --rows {rows} --features 5 -o t.csv"));
        desk.succeeds("train t.csv --trees 20 --max-depth 4 -o m");
        report(&desk, "m t.csv").1.len()
    });
    assert!(large < small + small / 20, "{small} and {large} bytes");
}

#[test]
fn a_failure_leaves_the_file_as_it_was() {
    let desk = Desk::with_model();
    desk.write("page.html", "earlier");
    desk.fails("report loans.silvan loans.csv --target nothing -o page.html", 1, &["nothing"]);
    desk.fails("report loans.silvan loans.csv -o page.pdf", 2, &[".html"]);
    desk.fails("report loans.silvan page.html -o page.html", 1, &["input"]);
    assert_eq!(desk.text("page.html"), "earlier");
}

#[test]
fn the_opening_says_how_good_the_model_is_and_what_drives_it() {
    let desk = Desk::new();
    let line = |row: usize| {
        let [x, noise, coin] = [0, 1, 2].map(|salt| scatter(row, salt));
        format!("{x},{noise},{},{}", x + coin / 2 > 750, scatter(row, 3) < 500)
    };
    desk.write("t.csv", table("x,noise,y,coin", 600, line));
    let summary = |options: &str| {
        desk.succeeds(&format!("train t.csv {options} -o m"));
        report(&desk, "m t.csv").0
    };
    let forest = summary("--target y --ignore coin");
    let right = format!("is right {:.0}% of the time", 100.0 * forest["scores"]["accuracy"].as_f64().unwrap());
    assert_mentions(forest["summary"].as_str().unwrap(), &["had not seen", &right, "It relies most on “x”."]);
    for (options, expected) in [
        ("--target coin", "does not clearly beat guessing"),
        ("--target coin --algorithm cart", "says little about new rows"),
        ("--target x --test-size 0.3", "Tested on held-out rows, the model has a typical error"),
    ] {
        assert_mentions(summary(options)["summary"].as_str().unwrap(), &[expected]);
    }
}

#[test]
fn lift_counts_weights_and_shares_out_ties() {
    let desk = Desk::new();
    desk.write("t.csv", table("x,y", 40, |row| format!("{},{}", row % 2, row % 2)));
    desk.succeeds("train t.csv --algorithm cart -o m");
    // A quarter of the weight is ranked first, and 60% of that is positive. Of the rest, 20% is.
    let kinds = ["1,1,3", "1,0,2", "0,1,3", "0,0,12"];
    desk.write("new.csv", table("x,y,w", 200, |row| kinds[row / 50].into()));
    let page = report(&desk, "m new.csv --weight w").1;
    let lines = [
        "top 10%</th><td>1.000</td><td>60.0%</td><td>2.00</td><td>20.0%",
        "top 50%</th><td>0.000</td><td>40.0%</td><td>1.33</td><td>66.7%",
        "all</th><td>0.000</td><td>30.0%</td><td>1.00</td><td>100.0%",
    ];
    assert_mentions(section(&page, "lift"), &lines);
    assert!(!page.contains("top 1%"));
}

#[test]
fn only_many_rows_beyond_the_range_get_a_warning() {
    let desk = Desk::new();
    desk.write("t.csv", table("x,y", 300, |row| format!("{0}.5,{0}", scatter(row, 0))));
    desk.succeeds("train t.csv --trees 20 -o m");
    for (beyond, is_warned) in [(1, false), (30, true)] {
        let x = |row: usize| if row < beyond { 5000 } else { scatter(row, 1) };
        desk.write("new.csv", table("x,y", 300, |row| format!("{0}.25,{0}", x(row))));
        let page = report(&desk, "m new.csv").1;
        assert_eq!(page.contains("class=\"warnings\""), is_warned);
        assert_eq!(section(&page, "data").contains("outside its training range"), !is_warned);
    }
}

#[test]
fn kept_columns_stay_with_their_rows_and_the_title_is_text() {
    let desk = Desk::new();
    let target = |row: usize| match row {
        5 => String::new(),
        70 => "1000".into(),
        _ => format!("{row}.5"),
    };
    desk.write("t.csv", table("code,x,y", 200, |row| format!("{row:04},{row},{}", target(row))));
    desk.succeeds("train t.csv --ignore code -o m");
    let page = report(&desk, "m t.csv --keep code --title <Q3>").1;
    assert_mentions(&page, &["<h1>&#60;Q3&#62;</h1>", "72</th><td>0070</td><td>1000</td>"]);
    desk.fails("report m t.csv --keep nothing -o page.html", 1, &["nothing"]);
}
