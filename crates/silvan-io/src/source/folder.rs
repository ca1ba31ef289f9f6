//! Finds the Parquet parts in a folder, as Spark, Dask, pyarrow and polars write them.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::error::Problem;

/// Hive's name for the partition of missing values.
const MISSING_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// A folder's files, as paths within it.
#[derive(Default)]
pub(super) struct Listing {
    pub parts: Vec<PathBuf>,
    /// Files that are neither parts nor the writer's own markers.
    pub strays: Vec<PathBuf>,
}

impl Listing {
    pub fn of(folder: &Path) -> Result<Self, Problem> {
        // Its log says which parts still count, and the others hold deleted or outdated rows.
        if folder.join("_delta_log").is_dir() {
            return Err(Problem::OtherFormat("a Delta table"));
        }
        let mut listing = Self::default();
        listing.add(folder, Path::new(""))?;
        Ok(listing)
    }

    fn add(&mut self, folder: &Path, within: &Path) -> Result<(), Problem> {
        let entries = fs::read_dir(folder.join(within))?.map(|entry| Ok(entry?.file_name()));
        let mut names = entries.collect::<Result<Vec<_>, Problem>>()?;
        names.sort_by_cached_key(|name| (natural_order(&name.to_string_lossy()), name.clone()));
        for name in names.into_iter().filter(|name| !is_marker(&name.to_string_lossy())) {
            let relative = within.join(name);
            let path = folder.join(&relative);
            if fs::metadata(&path)?.is_dir() {
                self.add(folder, &relative)?;
            } else if is_part(&path) {
                self.parts.push(relative);
            } else {
                self.strays.push(relative);
            }
        }
        Ok(())
    }
}

/// Whether a file would be read as a part of its folder. Hive's parts have no ending, and a damaged one has no mark.
pub(crate) fn is_part(path: &Path) -> bool {
    let is_named = |own| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(own));
    let mut start = [0; 4];
    let is_marked = path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    let is_parquet = ["parquet", "parq", "pq"].into_iter().any(is_named) || is_marked && start == *b"PAR1";
    is_parquet && !is_marker(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// Such as `_SUCCESS`, `_metadata` and `.part-0.crc`, but not the partition `_year=2024`.
fn is_marker(name: &str) -> bool {
    name.starts_with('.') || name.starts_with('_') && !name.contains('=')
}

/// A key by which `part.2` comes before `part.10`: each run of digits is led by its length.
fn natural_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run.to_vec())).collect()
}

/// The name and value of each `key=value` folder above a part. A missing value is empty.
pub(super) fn partitions(part: &Path) -> Vec<(String, String)> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let folders = part.parent().into_iter().flatten().filter_map(|folder| folder.to_str()?.split_once('='));
    folders.map(|(key, value)| (decoded(key), decoded(if value == MISSING_PARTITION { "" } else { value }))).collect()
}

/// Whether a plain folder lies within a `key=value` one. Dask writes a value with a slash so.
pub(super) fn may_cut_a_value(part: &Path) -> bool {
    let is_partition = |folder: &OsStr| folder.as_encoded_bytes().contains(&b'=');
    !part.parent().into_iter().flatten().skip_while(|folder| !is_partition(folder)).all(is_partition)
}
