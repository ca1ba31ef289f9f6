//! Only Python and Rust train such models, but the command uses them.

use silvan::{Algorithm, Dataset, Run, Settings, Table, Target};

use crate::support::{Desk, assert_mentions};

fn desk_with_tree(targets: Vec<Target>) -> Desk {
    let table = Table::from_rows(vec![1.0, 2.0], 1).unwrap().named(["x"]).unwrap();
    let dataset = Dataset::with_targets(table, targets).unwrap();
    let desk = Desk::new();
    let model = Settings::new(Algorithm::Tree).fit(&dataset, Run::new()).unwrap();
    model.save(desk.path("tree"), Run::new()).unwrap();
    desk
}

#[test]
fn each_target_of_classes_has_its_columns_and_scores() {
    let target = |name: &str, labels: [&str; 2]| Target::text(labels).unwrap().named(name);
    let desk = desk_with_tree(vec![target("p", ["a", "b"]), target("q", ["d", "c"])]);
    desk.write("new.csv", "q,x,p\nd,1,a\nd,2,b\n,2,a\n");
    let heading = "prediction_p,probability_p_a,probability_p_b,prediction_q,probability_q_c,probability_q_d";
    let rows = "a,1,0,d,0,1\nb,0,1,c,1,0\nb,0,1,c,1,0";
    assert_eq!(desk.succeeds("predict tree new.csv --proba").out, format!("{heading}\n{rows}\n"));
    let scores = desk.json("evaluate tree new.csv");
    let accuracies = [&scores["targets"]["p"], &scores["targets"]["q"], &scores].map(|scores| &scores["accuracy"]);
    assert_eq!(accuracies, [1.0, 0.5, 0.75]);
    assert_mentions(&desk.succeeds("evaluate tree new.csv").out, &["target: \"p\"", "target: \"q\""]);
    desk.fails("evaluate tree new.csv --target p", 1, &["2 targets", "--target names 1"]);
    desk.fails("report tree new.csv -o page.html", 1, &["several targets"]);
}

#[test]
fn targets_of_one_name_are_numbered() {
    let desk = desk_with_tree([[0.5, 1.5], [10.0, 20.0]].map(|values| Target::values(values.to_vec()).unwrap()).into());
    desk.write("bare.csv", "1,0.5,10\n2,1.5,20\n");
    desk.write("named.csv", "v,y,x\n10,0.5,1\n20,1.5,2\n");
    assert_eq!(desk.succeeds("predict tree bare.csv").out, "prediction_1,prediction_2\n0.5,10\n1.5,20\n");
    assert_eq!(desk.json("evaluate tree bare.csv")["r2"], 1.0);
    assert_eq!(desk.json("evaluate tree named.csv --target y,v")["r2"], 1.0);
    desk.fails("evaluate tree named.csv", 1, &["--target"]);
}
