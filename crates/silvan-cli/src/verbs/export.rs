//! `silvan export`: writes a model as ONNX.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use silvan_io::{Destination, quoted_list};
use silvan_onnx::Onnx;

use crate::console::{self, Summary};
use crate::failure::{Failure, Result};
use crate::options::{Common, ModelFile};

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    model: ModelFile,
    /// Where to write the ONNX model
    #[arg(short, long, value_name = "FILE.onnx")]
    output: PathBuf,
}

impl Export {
    pub fn run(&self, common: &Common) -> Result {
        let destination = Destination::new(&self.output, &[&self.model.path])?.for_binary()?;
        let summary = Summary::beside(&destination);
        let exported = silvan_onnx::export(&self.model.load(common)?);
        let Onnx { bytes, inputs, outputs, warnings } =
            exported.map_err(|error| Failure::in_file(&self.model.path, error))?;
        destination.write(|file| file.write_all(&bytes))?;

        console::notes(&warnings);
        if common.json {
            return summary.print_json(&json!({ "inputs": inputs, "outputs": outputs, "warnings": warnings }));
        }
        let path = console::output_name(&self.output);
        summary.print(&format!("Wrote {path}.\ninputs: {}\noutputs: {}", quoted_list(&inputs), quoted_list(&outputs)))
    }
}
