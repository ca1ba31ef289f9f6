//! Opens a model file, whatever it holds.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use silvan::Error;

use crate::call::call;
use crate::imputer::Imputer;
use crate::model::Model;

#[derive(IntoPyObject)]
pub enum Loaded {
    Model(Model),
    Imputer(Imputer),
}

#[pyfunction]
pub fn load(py: Python, path: PathBuf) -> PyResult<Loaded> {
    call(py, None, |run| {
        let loaded = match silvan::Model::load(&path, run) {
            Err(Error::HoldsImputer) => silvan::Imputer::load(&path, run).map(Imputer).map(Loaded::Imputer),
            model => model.map(Model::from).map(Loaded::Model),
        };
        loaded.map_err(naming(&path))
    })
}

/// Puts the path into an error of the operating system.
pub fn naming(path: &Path) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Io(error) => std::io::Error::new(error.kind(), format!("{}: {error}", path.display())).into(),
        error => error,
    }
}
