use serde_json::json;

use crate::support::{Desk, assert_mentions};

fn with_tree() -> Desk {
    let desk = Desk::new();
    desk.write(
        "瓜.csv",
        "纹理,密度,好瓜\n清晰,0.7,是\n清晰,0.6,是\n清晰,0.2,否\n模糊,0.7,否\n模糊,0.8,否\n稍糊,0.6,否\n",
    );
    desk.succeeds("train 瓜.csv --algorithm id3 -o tree.silvan");
    desk
}

#[test]
fn a_summary_says_what_the_model_is() {
    let desk = Desk::with_model();
    let text = desk.succeeds("show loans.silvan").out;
    assert_mentions(&text, &["forest of 20 cart trees, split by gini, with a soft vote", "and 10 more"]);
    let summary = desk.json("show loans.silvan");
    assert_eq!((&summary["algorithm"], &summary["trees"]), (&json!("forest"), &json!(20)));
    assert_mentions(&with_tree().succeeds("show tree.silvan").out, &["one id3 tree", "纹理 = 模糊 → 否"]);
}

#[test]
fn a_summary_stays_short_where_a_split_has_many_branches() {
    let desk = Desk::new();
    desk.write(
        "ids.csv",
        "id,y\n".to_owned() + &(0..300).map(|row| format!("k{row},{}\n", row % 2)).collect::<String>(),
    );
    desk.succeeds("train ids.csv --algorithm id3 -o ids.silvan");
    let text = desk.succeeds("show ids.silvan").out;
    assert!(text.lines().count() < 20 && text.contains("cut at depth 0 of 1"), "{text}");
}

#[test]
fn features_drawn_once_for_a_tree_are_listed() {
    let desk = Desk::new();
    desk.succeeds("train loans.csv --trees 12 --feature-sampling tree --max-features 2 -o m.silvan");
    let (summary, text) = (desk.json("show m.silvan"), desk.succeeds("show m.silvan").out);
    let drawn: Vec<String> = serde_json::from_value(summary["members"][11]["features"].clone()).unwrap();
    assert_eq!(drawn.len(), 2);
    assert!(text.lines().any(|line| line.starts_with("11 ") && line.ends_with(&drawn.join(", "))), "{text}");
}

#[test]
fn json_of_a_tree_is_its_root() {
    let desk = with_tree();
    let root = desk.json("show tree.silvan --tree 0");
    assert_eq!((&root["feature"], &root["threshold"], &root["rows"]), (&json!("纹理"), &json!(null), &json!(6)));
    assert!((root["gain"].as_f64().unwrap() - 0.4591).abs() < 1e-4);
    let clear = root["children"].as_array().unwrap().iter().find(|child| child["levels"] == json!(["清晰"])).unwrap();
    assert!((clear["threshold"].as_f64().unwrap() - 0.4).abs() < 1e-6);
    assert_eq!(clear["children"][1]["prediction"], "是");
    let top = desk.json("show tree.silvan --depth 0");
    assert_eq!((&top["cut"], &top["children"]), (&json!(true), &json!([])));
}

#[test]
fn drawings_are_cut_at_depth_four_unless_told_otherwise() {
    let desk = Desk::with_model();
    assert_mentions(&desk.succeeds("show loans.silvan --format dot").out, &["digraph", "cut at depth 4"]);
    assert!(!desk.succeeds("show loans.silvan --tree 3").out.contains("cut at"));
    desk.succeeds("show loans.silvan --tree 3 --depth 1 -o tree.svg");
    assert!(desk.text("tree.svg").starts_with("<svg") && desk.text("tree.svg").matches("<title>").count() == 3);
}

#[test]
fn wrong_calls_are_refused() {
    let desk = Desk::with_model();
    desk.fails("show loans.silvan --tree 20", 2, &["no tree 20", "has 20, numbered from 0"]);
    desk.fails("show loans.silvan --format svg --json", 2, &["--json"]);
    desk.fails("show loans.silvan -o tree.png", 2, &[".svg"]);
    desk.fails("show loans.silvan --format svg -o loans.silvan", 1, &["input"]);
}

#[test]
fn the_summary_has_the_settings_of_the_fit() {
    let desk = Desk::new();
    desk.succeeds("train loans.csv --trees 3 --min-leaf 7 --max-features log2 --balanced -o model.silvan");
    let text = desk.succeeds("show model.silvan").out;
    for setting in ["trees=3", "min-leaf=7", "max-features=log2", "class-weights=balanced-draws", "max-depth=none"] {
        assert!(text.contains(setting), "{text}");
    }
    let shown: serde_json::Value = serde_json::from_str(&desk.succeeds("show model.silvan --json").out).unwrap();
    assert_eq!((&shown["settings"]["min_leaf"], &shown["settings"]["criterion"]), (&7.into(), &"gini".into()));
}
