//! The sections of the page, one to a file.

mod columns;
mod confusion;
mod dependence;
mod headline;
mod held_out;
mod importances;
mod probabilities;
mod residuals;
mod scores;
mod selection;
mod shap;
mod time;
mod trees;
mod worst;

pub use headline::headline;
use silvan::{Result, Run};

use super::blocks::Section;
use super::{Findings, PageOptions};

/// In the order of a reader's questions: how good, why, where it fails, and from what data.
pub fn all(findings: &Findings, options: &PageOptions, run: Run) -> Result<Vec<Section>> {
    let sections = [
        held_out::section(findings),
        Some(scores::section(findings)),
        time::section(findings)?,
        selection::section(findings),
        trees::section(findings, run)?,
        Some(importances::section(findings)),
        dependence::section(findings, run)?,
        Some(shap::section(findings, run)?),
        Some(worst::section(findings, options)),
        Some(columns::section(findings, &options.notes)),
    ];
    Ok(sections.into_iter().flatten().collect())
}
