//! Trees in each format, checked against what the model predicts.

use std::io::{self, Write};

use serde_json::Value;
use silvan::data::Unit;
use silvan::{Algorithm, Base, Column, Criterion, Dataset, Model, Monotonic, Run, Settings, Synthetic, Table, Target};
use silvan_report::TreeView;

fn dataset<'a>(columns: Vec<(&str, Column<'a>)>, target: silvan::Result<Target<'a>>) -> Dataset<'a> {
    let (names, columns): (Vec<_>, _) = columns.into_iter().unzip();
    Dataset::new(Table::from_columns(columns).unwrap().named(names).unwrap(), target.unwrap()).unwrap()
}

fn written(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn rules(data: &Dataset, base: Base) -> String {
    let model = Settings::new(Algorithm::Tree).base(base).fit(data, Run::new()).unwrap();
    written(|out| TreeView::new(&model, 0).unwrap().write_text(out))
}

#[test]
fn rules_give_each_nodes_condition_counts_impurity_and_gain() {
    let sky = Column::text(["sun", "sun", "sun", "rain", "rain", "fog", "fog"].map(Some));
    let wind = Column::numbers(vec![0.1, 0.1, 0.5, 0.1, 0.5, 0.1, 0.5]);
    let play = Target::text(["yes", "yes", "no", "no", "no", "yes", "yes"]);
    let expected = "\
all rows  (7 rows; yes: 4, no: 3; entropy 0.9852 bits)  split on sky, gain 0.5917 bits
├─ sky = fog → yes  (2 rows; yes: 2; entropy 0 bits)
├─ sky = rain → no  (2 rows; no: 2; entropy 0 bits)
└─ sky = sun *  (3 rows; yes: 2, no: 1; entropy 0.9183 bits)  split on wind, gain 0.9183 bits
   ├─ wind ≤ 0.3 * → yes  (2 rows; yes: 2; entropy 0 bits)
   └─ wind > 0.3 → no  (1 row; no: 1; entropy 0 bits)

* A missing value goes this way too.
A category without a branch gets the most common class of the rows that are split.
";
    assert_eq!(rules(&dataset(vec![("sky", sky), ("wind", wind)], play), Base::Id3), expected);
}

fn root_of(model: &Model) -> Value {
    serde_json::from_str(&written(|out| TreeView::new(model, 0).unwrap().write_json(out))).unwrap()
}

#[test]
fn every_format_has_weighted_counts_the_impurity_and_the_unit() {
    let sizes = || vec![("x", Column::numbers(vec![1.0, 2.0, 3.0, 4.0]))];
    let classes = dataset(sizes(), Target::text(["a", "a", "b", "b"])).weighted(vec![1.0, 0.5, 2.0, 2.5]).unwrap();
    let values = dataset(sizes(), Target::values(vec![0.0, 2.0, 10.0, 12.0]));
    for (data, criterion, parts) in [
        (&classes, Criterion::Gini, ["4 rows, weight 6; b: 4.5, a: 1.5", "Gini 0.375", "gain 0.375 Gini"]),
        (&classes, Criterion::Entropy, ["2 rows, weight 1.5; a: 1.5", "entropy 0.8113 bits", "gain 0.8113 bits"]),
        (&values, Criterion::SquaredError, ["4 rows; value 6", "squared error 26", "gain 25 squared target units"]),
        (&values, Criterion::AbsoluteError, ["4 rows; value 6", "absolute error 5", "gain 4 target units"]),
    ] {
        let model = Settings::new(Algorithm::Tree).criterion(criterion).max_depth(1).fit(data, Run::new()).unwrap();
        let view = TreeView::new(&model, 0).unwrap();
        for text in [written(|out| view.write_text(out)), written(|out| view.write_dot(out)), view.to_svg().unwrap()] {
            assert!(parts.iter().all(|part| text.contains(part)), "{text}");
            assert_eq!(text.contains("count by their weight"), data.weights().is_some());
        }
        assert_eq!(root_of(&model)["gain_unit"], criterion.unit());
    }
}

#[test]
fn counts_are_those_of_the_bag_even_in_a_tuned_forest() {
    let data = Synthetic::classification().rows(300).noise(0.5).dataset().unwrap();
    let model = Settings::default().fit(&data, Run::new()).unwrap();
    assert!(model.tuning().unwrap().factor() < 1.0);
    let root = root_of(&model);
    let feature = data.table().names().unwrap().iter().position(|name| root["feature"] == **name).unwrap();
    let Some(Column::Numeric { values, .. }) = data.table().column(feature) else { panic!("it holds numbers") };
    let sides = Vec::from_iter(values.iter().map(|value| usize::from(value > root["threshold"].as_f64().unwrap())));
    let mut counts = [[0.0; 2]; 2];
    for row in model.bags().unwrap().next().unwrap().into_iter().map(|row| row as usize) {
        counts[sides[row]][data.targets()[0].as_classes().unwrap()[row] as usize] += 1.0;
    }
    for (child, counts) in root["children"].as_array().unwrap().iter().zip(counts) {
        assert_eq!(["0", "1"].map(|label| child["counts"][label].as_f64().unwrap_or(0.0)), counts);
        let share = counts[0] / (counts[0] + counts[1]);
        assert!((child["impurity"].as_f64().unwrap() - 2.0 * share * (1.0 - share)).abs() < 1e-12);
    }
}

#[test]
fn shares_that_a_constraint_moved_are_not_passed_off_as_counts() {
    let data = Synthetic::classification().rows(300).features(2).noise(0.3).dataset().unwrap();
    let settings = Settings::new(Algorithm::Tree).monotonic(vec![Monotonic::Increasing, Monotonic::Free]);
    let model = settings.fit(&data, Run::new()).unwrap();
    assert!(root_of(&model)["counts"].is_null());
    let text = written(|out| TreeView::new(&model, 0).unwrap().write_text(out));
    assert!(text.contains("%; Gini") && text.contains("monotonic constraint"), "{text}");
    // Nothing above a stump's leaves bounds them.
    assert!(root_of(&settings.max_depth(1).fit(&data, Run::new()).unwrap())["counts"].is_object());
}

#[test]
fn conditions_are_worded_for_the_kind_of_column() {
    for (values, unit, conditions) in [
        ([5.0, f64::NAN], Unit::Number, ["x is present →", "x is missing →"]),
        ([0.0, 1.0], Unit::Boolean, ["x is false", "x is true"]),
        ([0.0, 86_400.0], Unit::Time, ["x ≤ 1970-01-01 12:00:00", "x > 1970-01-01 12:00:00"]),
        ([1.7e9 + 2.0, 1.7e9 + 3.0], Unit::Number, ["x ≤ 1700000002.5", "x > 1700000002.5"]),
        ([1e-9, 2e-9], Unit::Number, ["x ≤ 1.5e-9", "x > 1.5e-9"]),
    ] {
        let column = Column::Numeric { values: values.to_vec().into(), unit };
        let rules = rules(&dataset(vec![("x", column)], Target::integers([0, 1])), Base::Cart);
        assert!(conditions.iter().all(|condition| rules.contains(condition)), "{rules}");
    }
}

#[test]
fn a_part_of_a_date_is_named_and_its_threshold_spelled() {
    // From Monday, 5 January 1970, in steps of so many hours.
    type IsLate = fn(i64) -> bool;
    let cases: [(i64, IsLate, _, _); 3] = [
        (1, |hour| hour % 24 > 8, "time-of-day", "08:30"),
        (24, |day| day % 7 > 4, "weekday", "Friday"),
        (24, |day| (day + 4) % 365 > 44, "day-of-year", "14 February"),
    ];
    for (hours, is_late, part, bound) in cases {
        let seconds = Vec::from_iter((0..1000).map(|row| 3600.0 * (4 * 24 + row * hours) as f64));
        let column = Column::Numeric { values: seconds.into(), unit: Unit::Time };
        let data = dataset(vec![("at", column)], Target::integers((0..1000).map(|row| is_late(row).into())));
        let model = Settings::default().trees(50).max_bins(None).fit(&data, Run::new()).unwrap();
        let view = TreeView::new(&model, 0).unwrap();
        let rules = written(|out| view.write_text(out));
        assert!(rules.contains(&format!("split on {part}(at)")), "{rules}");
        assert!(["≤", ">"].iter().all(|sign| rules.contains(&format!("{part}(at) {sign} {bound}"))), "{rules}");
        let root: Value = serde_json::from_str(&written(|out| view.write_json(out))).unwrap();
        assert_eq!([&root["feature"], &root["part"], &root["up_to"]], ["at", part, bound]);
    }
}

/// Follows the JSON alone, as another program would.
fn follow(mut node: &Value, level: Option<&str>, size: f64) -> f64 {
    while let Some(feature) = node["feature"].as_str() {
        let children = node["children"].as_array().unwrap();
        let only = |takes: &dyn Fn(&Value) -> bool| match children.iter().filter(|c| takes(c)).collect::<Vec<_>>()[..] {
            [child] => child,
            ref others => panic!("{} children take {level:?}", others.len()),
        };
        node = match (feature, level) {
            ("size", _) => &children[usize::from(size > node["threshold"].as_f64().unwrap())],
            (_, None) => only(&|child| child["takes_missing"] == true),
            (_, Some("new")) => only(&|child| child["takes_unseen"] == true),
            (_, Some(level)) => only(&|child| child["levels"].as_array().unwrap().contains(&level.into())),
        };
    }
    node["prediction"].as_f64().unwrap()
}

#[test]
fn sets_of_levels_lead_to_the_leaf_that_the_model_takes() {
    let pool = [Some("a"), Some("b"), Some("c"), Some("d"), Some("e"), Some("f"), None, Some("new")];
    let rows = |kinds: usize| (0..120).map(move |row| (pool[row % kinds], (row % 11) as f64));
    let examples = |kinds| {
        let (levels, sizes): (Vec<_>, Vec<_>) = rows(kinds).unzip();
        let target = Target::values((0..120).map(|row| (row % 7 * 5 % 7 * 10 + row % 11) as f64).collect::<Vec<_>>());
        dataset(vec![("kind", Column::text(levels)), ("size", Column::numbers(sizes))], target)
    };
    for algorithm in [Algorithm::Forest, Algorithm::ExtraTrees, Algorithm::Tree] {
        let model = Settings::new(algorithm).trees(1).fit(&examples(7), Run::new()).unwrap();
        let root = serde_json::from_str(&written(|out| TreeView::new(&model, 0).unwrap().write_json(out))).unwrap();
        let predictions = model.predict(examples(8).table(), Run::new()).unwrap();
        for ((level, size), predicted) in rows(8).zip(predictions.values()) {
            assert!((follow(&root, level, size) - predicted).abs() < 1e-9, "{algorithm:?}, {level:?}, {size}");
        }
    }
}

#[test]
fn a_deep_chain_is_written_in_every_format_in_linear_room() {
    let column = Column::numbers((0..5000).map(f64::from).collect::<Vec<_>>());
    let data = dataset(vec![("x", column)], Target::integers((0..5000).map(|row| row % 2)));
    let model = Settings::new(Algorithm::Tree).fit(&data, Run::new()).unwrap();
    let view = TreeView::new(&model, 0).unwrap();
    let (text, json) = (written(|out| view.write_text(out)), written(|out| view.write_json(out)));
    assert!(text.contains("[depth 4999]") && text.len() < 300 * 9999);
    assert_eq!((json.matches("\"children\":[").count(), json.matches("]}").count()), (9999, 9999));
    assert_eq!(written(|out| view.write_dot(out)).matches(" -> ").count(), 9998);
    assert_eq!(view.to_svg().unwrap().matches("<title>").count(), 9999);

    let cut = written(|out| view.cut_at(2).write_text(out));
    assert!(cut.matches("─ ").count() == 4 && cut.contains("cut at depth 2 of 4999"), "{cut}");
}

#[test]
fn users_text_stays_text() {
    let (name, label) = ("<b>\"纹理\"&amp;\\N", "\u{1b}[31m\n\u{ffff}");
    let data = dataset(vec![(name, Column::text([Some("a, b"), Some("]]>")]))], Target::text([label, "no"]));
    let model = Settings::new(Algorithm::Tree).fit(&data, Run::new()).unwrap();
    let view = TreeView::new(&model, 0).unwrap();

    let text = written(|out| view.write_text(out));
    assert!(text.contains(r"\u{1b}[31m\n") && text.contains("= \"a, b\"") && !text.contains('\u{1b}'), "{text}");
    assert!(written(|out| view.write_dot(out)).contains(r#"split on <b>\"纹理\"&amp;amp;\\N, gain"#));
    let svg = view.to_svg().unwrap();
    let document = roxmltree::Document::parse(&svg).unwrap();
    assert!(document.descendants().filter_map(|node| node.text()).any(|text| text.contains(&format!("{name} = ]]>"))));
    let root: Value = serde_json::from_str(&written(|out| view.write_json(out))).unwrap();
    assert_eq!((&root["feature"], &root["shares"][label]), (&name.into(), &0.5.into()));
}

#[test]
fn the_levels_of_an_id_column_are_written_once_and_still_route_every_row() {
    let ids: Vec<String> = (0..2000).map(|row| format!("id{row}")).collect();
    let noise: Vec<f64> = (0..2000).map(|row| f64::from(row * 7919 % 2003)).collect();
    let columns = vec![("id", Column::text(ids.iter().map(|id| Some(&**id)))), ("noise", Column::numbers(&noise))];
    let data = dataset(columns, Target::values(Vec::from_iter((0..2000).map(|row| f64::from(row * 31 % 101)))));
    for algorithm in [Algorithm::Forest, Algorithm::Tree] {
        let settings = Settings::new(algorithm).trees(1).max_depth(20).max_features(silvan::MaxFeatures::Count(1));
        let model = settings.fit(&data, Run::new()).unwrap();
        let text = written(|out| TreeView::new(&model, 0).unwrap().write_json(out));
        let most_per_level = if algorithm == Algorithm::Forest { 1 } else { 20 };
        assert!(text.matches("\"id1").count() <= 1111 * most_per_level, "{algorithm:?}");
        let root: Value = serde_json::from_str(&text).unwrap();
        let takes = |child: &Value, id: &str| {
            let order = root["level_orders"]["id"].as_array();
            let bound = |end: usize| child["level_range"][end].as_u64().unwrap() as usize;
            let levels = order.map_or_else(|| &child["levels"].as_array().unwrap()[..], |all| &all[bound(0)..bound(1)]);
            levels.iter().any(|level| level == id)
        };
        for (row, &predicted) in model.predict(data.table(), Run::new()).unwrap().values().iter().enumerate().step_by(9)
        {
            let mut node = &root;
            while let [first, second] = &node["children"].as_array().unwrap()[..] {
                let is_first =
                    node["threshold"].as_f64().map_or_else(|| takes(first, &ids[row]), |at| noise[row] <= at);
                node = if is_first { first } else { second };
            }
            assert!((node["prediction"].as_f64().unwrap() - predicted).abs() < 1e-9);
        }
    }
}

#[test]
fn a_boosted_tree_shows_what_it_adds_to_a_named_score() {
    let size = Column::numbers(vec![1.0, 2.0, 8.0, 9.0]);
    let data = dataset(vec![("size", size)], Target::text(["no", "no", "yes", "yes"]));
    let settings = Settings::new(Algorithm::Boosting).tune(false).trees(1).min_leaf(2);
    let model = settings.fit(&data, Run::new()).unwrap();
    let view = TreeView::new(&model, 0).unwrap();
    // From even odds, a Newton step is ±0.5 / 0.25, and the learning rate is 0.1.
    let rules = written(|out| view.write_text(out));
    for part in ["split on size\n", "→ -0.2  (2 rows)", "→ +0.2  (2 rows)", "to the log-odds of class yes."] {
        assert!(rules.contains(part), "{part} not in:\n{rules}");
    }
    let root: Value = serde_json::from_str(&written(|out| view.write_json(out))).unwrap();
    assert_eq!(root["adds_to"], serde_json::json!({ "scale": "log_odds", "class": "yes" }));
    let score = model.predict_scores(data.table(), Run::new()).unwrap()[3];
    assert!((root["children"][1]["prediction"].as_f64().unwrap() - score).abs() < 1e-12);
}
