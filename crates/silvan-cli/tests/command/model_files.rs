//! Models from earlier releases still load, and damaged ones never do.
//!
//! Each format version N keeps two files in `models`, made there with:
//!
//! ```sh
//! silvan train pets.csv --trees 9 --balanced -o vN-forest.silvan
//! silvan train pets.csv --algorithm cart --target kilos -o vN-tree.silvan
//! ```

use std::fs;
use std::path::Path;

use silvan::{Model, Run};

use crate::support::Desk;

fn kept(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/command/models").join(name)).unwrap()
}

fn small_model() -> (Desk, Vec<u8>) {
    let desk = Desk::new();
    desk.succeeds("train loans.csv --trees 2 --max-depth 2 -o small.silvan");
    let file = desk.read("small.silvan");
    (desk, file)
}

#[test]
fn every_format_version_still_predicts() {
    let desk = Desk::new();
    desk.write("pets.csv", kept("pets.csv"));
    let predicted = |name: String| {
        desk.write("model", kept(&name));
        desk.succeeds("predict model pets.csv").out.lines().skip(1).collect::<Vec<_>>().join(" ")
    };
    for version in 1..=Model::FORMAT_VERSION {
        assert_eq!(predicted(format!("v{version}-forest.silvan")), "cat cat cat dog dog dog bird bird");
        assert_eq!(predicted(format!("v{version}-tree.silvan")), "4.5 4.5 3 21 30 9 0.1 0.2");
    }
}

#[test]
fn any_truncation_or_changed_byte_is_an_error() {
    let (_, file) = small_model();
    for position in 0..file.len() {
        assert!(Model::from_bytes(&file[..position], Run::new()).is_err(), "cut at {position}");
        for bit in 0..8 {
            let mut changed = file.clone();
            changed[position] ^= 1 << bit;
            assert!(Model::from_bytes(&changed, Run::new()).is_err(), "bit {bit} of byte {position}");
        }
    }
}

#[test]
fn the_message_names_the_file_and_the_remedy() {
    const VERSION_AT: usize = 8;
    let (desk, mut file) = small_model();
    desk.write("short.silvan", &file[..file.len() / 2]);
    desk.fails("predict short.silvan loans.csv", 1, &["short.silvan", "damaged", "again"]);
    file[VERSION_AT..][..4].copy_from_slice(&(Model::FORMAT_VERSION + 1).to_le_bytes());
    desk.write("newer.silvan", file);
    desk.fails("evaluate newer.silvan loans.csv", 1, &["newer.silvan", "version", "upgrade"]);
}
