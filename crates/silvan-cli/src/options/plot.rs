//! The file that a plot is saved in.

use std::path::Path;

use silvan_io::Destination;
use silvan_report::Picture;

use crate::failure::{Failure, Result};

pub struct PlotFile {
    pub destination: Destination,
    is_png: bool,
}

impl PlotFile {
    pub fn new(path: &Path, inputs: &[&Path]) -> Result<Self> {
        let ends_in = |ending| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
        // A stream such as /dev/stdout has no ending, and gets SVG.
        if path.extension().is_some() && !ends_in("svg") && !ends_in("png") {
            return Err(Failure::WrongCall(format!("{}: the plot's name must end in .svg or .png", path.display())));
        }
        Ok(Self { destination: Destination::new(path, inputs)?, is_png: ends_in("png") })
    }

    pub fn write(&self, picture: &Picture) -> Result {
        Ok(self.destination.write(|file| match self.is_png {
            true => file.write_all(&picture.png()?),
            false => file.write_all(picture.svg().as_bytes()),
        })?)
    }
}
