//! What a tuned booster or `auto` tried, as plain Python values.

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use silvan::model::{Candidate, Judging, Selection};
use silvan::settings::Named;

use crate::settings::spelled;

pub fn describe<'py>(py: Python<'py>, selection: &Selection) -> PyResult<Bound<'py, PyDict>> {
    let (judged_on, why_fixed) = match &selection.judged_on {
        Judging::Folds(folds) => (Some(format!("{folds} folds")), None),
        Judging::LatestRows(rows) => (Some(format!("the latest {rows} rows")), None),
        Judging::TooFewRows(reason) => (None, Some(reason)),
    };
    let sample = selection.sample_rows.map(|rows| format!("; ranked on a sample of {rows} rows")).unwrap_or_default();
    let candidates: PyResult<Vec<_>> = selection.candidates.iter().map(|tried| candidate(py, tried)).collect();
    let scores = selection.scores.iter().map(|score| (score.metric.key(), score.model));

    let described = PyDict::new(py);
    described.set_item("judged_on", judged_on.map(|rows| rows + &sample))?;
    described.set_item("why_fixed", why_fixed)?;
    described.set_item("candidates", candidates?)?;
    described.set_item("scores", scores.into_py_dict(py)?)?;
    Ok(described)
}

fn candidate<'py>(py: Python<'py>, candidate: &Candidate) -> PyResult<Bound<'py, PyDict>> {
    let described = PyDict::new(py);
    described.set_item("name", &candidate.name)?;
    described.set_item("algorithm", spelled(candidate.algorithm.name()))?;
    described.set_item("trees", candidate.trees)?;
    described.set_item("loss", candidate.loss)?;
    described.set_item("share", candidate.share)?;
    Ok(described)
}
