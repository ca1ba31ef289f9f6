//! Reads a table as `silvan train` does, and prints its rows, its features and the seconds that it took.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use silvan_io::{ReadOptions, Roles, TableFile};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: read FILE")?;
    let start = Instant::now();
    let examples = TableFile::open(Path::new(&path), &ReadOptions::default())?.read_for_training(&Roles::default())?;
    let table = examples.dataset.table();
    println!("{} {} {}", table.rows(), table.width(), start.elapsed().as_secs_f64());
    Ok(())
}
