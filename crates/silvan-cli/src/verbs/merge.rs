//! `silvan merge`: joins forests into one.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use silvan::Model;
use silvan_io::Destination;

use crate::console::{self, Summary};
use crate::failure::{Failure, Result};
use crate::options::Common;
use crate::report::counted;

#[derive(Args)]
pub struct Merge {
    /// Forests with the same columns and classes, trained on different rows or with different seeds
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// Where to save the merged forest
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
}

impl Merge {
    pub fn run(&self, common: &Common) -> Result {
        let paths: Vec<&Path> = self.models.iter().map(PathBuf::as_path).collect();
        let destination = Destination::new(&self.output, &paths)?.for_binary()?;
        let summary = Summary::beside(&destination);
        let load = |path: &&Path| Model::load(path, common.run()).map_err(|error| Failure::in_file(path, error));
        let merged = Model::merge(&paths.iter().map(load).collect::<Result<Vec<_>>>()?, common.run())?;
        let bytes = merged.to_bytes(common.run())?;
        destination.write(|file| file.write_all(&bytes))?;

        if common.json {
            return summary.print_json(&json!({ "models": paths.len(), "trees": merged.trees().len() }));
        }
        let (trees, models) = (counted(merged.trees().len(), "tree"), counted(paths.len(), "model"));
        summary.print(&format!("Saved {trees} from {models} to {}.", console::output_name(&self.output)))
    }
}
