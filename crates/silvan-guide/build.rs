//! Joins the Rust blocks of the guide into one block, which the test includes.

use std::{env, fs, path::Path};

const GUIDE: &str = "../../docs/rust.md";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={GUIDE}");
    let guide = fs::read_to_string(GUIDE)?;
    let code: String = guide.split("```rust").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("guide.rs"), format!("{{{code}}}"))?)
}
