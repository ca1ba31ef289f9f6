use crate::support::{Desk, assert_mentions};

const OTHERS: &str = "opened,region,years_employed,late_payments,owns_home";

fn with_two_features() -> Desk {
    let desk = Desk::new();
    desk.succeeds(&format!("train loans.csv --ignore {OTHERS},amount --trees 5 -o two.silvan"));
    desk
}

#[test]
fn a_boundary_is_saved_as_svg_or_png() {
    let desk = with_two_features();
    desk.succeeds("show two.silvan --boundary loans.csv -o map.svg");
    let parts = ["Predicted outcome by purpose and income", ">travel<", ">missing<", ">defaulted<", "1,000 rows"];
    assert_mentions(&desk.text("map.svg"), &parts);
    desk.succeeds("show two.silvan --boundary new-loans.csv -o map.png");
    assert!(desk.read("map.png").starts_with(b"\x89PNG"));
}

#[test]
fn the_table_takes_reading_options_and_may_lack_the_target() {
    let desk = with_two_features();
    desk.write("other.csv", "income;purpose;result\n-1;car;repaid\n30000;home;defaulted\n");
    let outcome = desk.succeeds("show two.silvan --boundary other.csv -o map.svg");
    assert!(outcome.err.contains("--target") && !desk.text("map.svg").contains("true class"), "{}", outcome.err);
    desk.succeeds("show two.silvan --boundary other.csv --target result --missing -1 -o map.svg");
    assert_mentions(&desk.text("map.svg"), &["true class", ">missing<"]);
}

#[test]
fn wrong_calls_are_refused() {
    let desk = with_two_features();
    desk.succeeds("train loans.csv --trees 2 -o all.silvan");
    let parts = ["two features", "has 8 (opened, region", "--ignore"];
    desk.fails("show all.silvan --boundary loans.csv -o map.svg", 1, &parts);
    desk.fails("show two.silvan --boundary loans.csv -o map.pdf", 2, &[".svg or .png"]);
    desk.fails("show two.silvan --boundary loans.csv -o map.svg --json", 2, &["--json"]);
    desk.write("table.svg", desk.read("loans.csv"));
    desk.fails("show two.silvan --boundary table.svg -o table.svg", 1, &["input"]);
    for (arguments, part) in [
        ("--boundary loans.csv", "--output"),
        ("--boundary loans.csv -o map.svg --tree 0", "--tree"),
        ("--delimiter tab", "--boundary"),
        ("--target outcome", "--boundary"),
    ] {
        let outcome = crate::support::run(&mut desk.command(&format!("show two.silvan {arguments}")));
        assert!(outcome.status == Some(2) && outcome.err.contains(part), "{arguments}: {}", outcome.err);
    }
    assert!(!desk.path("map.svg").exists());
}
