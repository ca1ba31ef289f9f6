//! The sections of the page, one to a file.

pub(super) mod columns;
mod confusion;
mod dependence;
pub(super) mod drift;
mod headline;
mod held_out;
mod importances;
mod lift;
mod opening;
mod probabilities;
mod residuals;
mod risk_groups;
mod scores;
mod selection;
mod shap;
mod time;
mod trees;
mod worst;

pub use headline::headline;
pub use opening::opening;
use silvan::{Result, Run};

use super::blocks::Section;
use super::doubts::Doubts;
use super::{Findings, PageOptions};

/// In the order of a reader's questions: how good, why, where it fails, and from what data.
pub fn all(findings: &Findings, options: &PageOptions, doubts: &Doubts, run: Run) -> Result<Vec<Section>> {
    let data = findings.data();
    let target = &data.targets()[0].output().name;
    let notes = [&options.notes[..], &doubts.notes].concat();
    let sections = [
        held_out::section(findings),
        Some(scores::section(findings)),
        lift::section(findings),
        risk_groups::section(findings, run)?,
        time::section(findings)?,
        selection::section(findings),
        trees::section(findings, run)?,
        Some(importances::section(findings)),
        dependence::section(findings, run)?,
        Some(shap::section(findings, run)?),
        // The error of a censored row is not known.
        (!data.is_survival()).then(|| worst::section(findings, options)),
        (!doubts.drifted().is_empty()).then(|| drift::section(findings.model, &doubts.shifts)),
        Some(columns::section(findings.model, data.table(), Some(target), &findings.ranking.order, &notes)),
    ];
    Ok(sections.into_iter().flatten().collect())
}
