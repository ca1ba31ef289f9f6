use silvan::Synthetic;

use crate::support::Desk;

#[test]
fn the_file_holds_the_engines_very_numbers() {
    let desk = Desk::new();
    let result = desk.json("generate regression --rows 30 --features 4 --informative 1 --seed 5 -o made.csv");
    assert_eq!((result["rows"].as_u64(), result["features"][3].as_str()), (Some(30), Some("noise_1")));
    let (names, rows) = Synthetic::regression().rows(30).features(4).informative(1).seed(5).stream().unwrap();
    let text = desk.text("made.csv");
    assert_eq!(text.lines().next(), Some(&*names.join(",")));
    let numbers = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>();
    assert!(text.lines().skip(1).map(numbers).eq(rows));
}

#[test]
fn labels_name_the_classes() {
    let out = Desk::new().succeeds("generate classification --rows 12 --noise 0 --labels -1,1,other").out;
    assert!([",-1\n", ",1\n", ",other\n"].iter().all(|label| out.matches(label).count() == 4), "{out}");
}

#[test]
fn contradictions_are_refused_and_write_nothing() {
    let desk = Desk::new();
    let files = desk.file_count();
    desk.fails("generate classification --features 3 --informative 2 --redundant 2 -o a.csv", 2, &["--redundant"]);
    desk.fails("generate classification --rows 0 -o a.csv", 2, &["--rows"]);
    desk.fails("generate classification --labels a,a -o a.csv", 2, &["--labels"]);
    desk.fails("generate regression --classes 3 -o a.csv", 2, &["--classes is for classification"]);
    assert_eq!(desk.file_count(), files);
}

#[test]
fn a_file_holds_what_its_name_says() {
    let desk = Desk::new();
    for name in ["a.csv", "a.TSV", "a.tsv.gz"] {
        desk.succeeds(&format!("generate classification --rows 30 -o {name}"));
    }
    assert_eq!(desk.text("a.TSV"), desk.text("a.csv").replace(',', "\t"));
    assert!(desk.read("a.tsv.gz").starts_with(b"\x1f\x8b"));
    assert_eq!(desk.json("gains a.tsv.gz --delimiter tab"), desk.json("gains a.csv"));
    for name in ["a.parquet", "a.xlsx"] {
        desk.succeeds(&format!("generate classification --rows 30 -o {name}"));
        assert_eq!(desk.json(&format!("gains {name}")), desk.json("gains a.csv"), "{name}");
    }
    for name in ["a.parquet.gz", "a.xls", "a.csv.zip"] {
        desk.fails(&format!("generate classification -o {name}"), 1, &[name, "cannot write that format"]);
        assert!(!desk.path(name).exists());
    }
}
