use crate::support::*;

#[test]
fn a_training_row_is_its_own_nearest_and_is_shown_as_it_is_written() {
    let desk = desk_with("id,x,y", 30, |row| format!("r{row},{row}.50,{}", row * row));
    desk.succeeds("train t.csv --ignore id --task regress -o m.silvan");
    desk.write("new.csv", "name,x\nAda,7.5\nBo,20.5\n");
    let out = desk.succeeds("neighbors m.silvan t.csv new.csv -k 2 --keep name").out;
    let lines: Vec<_> = out.lines().collect();
    assert_eq!(lines[0], "name,row,rank,proximity,neighbor,neighbor_id,neighbor_x,neighbor_y");
    assert_eq!([lines[1], lines[3]], ["Ada,1,1,1,8,r7,7.50,49", "Bo,2,1,1,21,r20,20.50,400"]);
    assert!(lines.len() == 5 && lines[4].starts_with("Bo,2,2,0."), "{out}");

    let rows = desk.json("neighbors m.silvan t.csv new.csv --show id");
    assert_eq!(rows.as_array().unwrap().len(), 10);
    assert_eq!(rows[0], serde_json::json!({"row": 1, "rank": 1, "proximity": 1.0, "neighbor": 8, "neighbor_id": "r7"}));
}

#[test]
fn what_cannot_be_done_is_refused_with_the_reason() {
    let desk = Desk::with_model();
    desk.fails("neighbors loans.silvan loans.csv new-loans.csv -k 1001", 2, &["--k must be from 1 to the 1000 rows"]);
    desk.fails("neighbors loans.silvan loans.csv new-loans.csv -o loans.csv", 1, &["loans.csv"]);
    desk.succeeds("train loans.csv --algorithm boosting --no-tune --trees 3 -o b.silvan");
    desk.fails("neighbors b.silvan loans.csv new-loans.csv", 1, &["need a forest", "gradient boosting"]);
}
