//! Runs the guide in a folder that starts with only its example tables.

use std::{env, fs};

#[test]
fn the_guide_saves_a_model_from_each_source() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    fs::create_dir(folder.path().join("examples"))?;
    for table in ["examples/loans.csv", "examples/new-loans.csv"] {
        fs::copy(format!("../../{table}"), folder.path().join(table))?;
    }
    env::set_current_dir(&folder)?;

    include!(concat!(env!("OUT_DIR"), "/guide.rs"));

    for (path, features) in [("loans.silvan", 8), ("array.silvan", 2), ("batch.silvan", 3)] {
        assert_eq!(silvan::Model::load(path, silvan::Run::new())?.schema().width(), features);
    }
    Ok(())
}
