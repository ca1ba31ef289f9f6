//! The report: one HTML page that needs no script and no network.
//!
//! [`Findings`] scores a model, `sections` turns that into grids and plots, and the templates escape all text.

mod basis;
mod blocks;
mod cells;
mod findings;
mod options;
mod sections;

use std::io;

use askama::Template;
use silvan::{Dataset, Model, Result, Run};
use silvan_io::printable;

pub use self::basis::Basis;
use self::blocks::{Block, Drawing, Section, Tile};
pub use self::findings::Findings;
pub use self::options::PageOptions;
use crate::spelling::{counted, name};
use crate::wording::describe;
use crate::wording::grids::Rows;

/// A finished report, whose size does not grow with the table's rows.
///
/// ```
/// use silvan::{Dataset, Run, Settings, Table, Target};
/// use silvan_report::{Page, PageOptions};
///
/// let table = Table::from_rows(vec![1.0, 2.0, 8.0, 9.0], 1)?.named(["size"])?;
/// let data = Dataset::new(table, Target::text(["small", "small", "large", "large"])?)?;
/// let model = Settings::default().fit(&data, Run::new())?;
///
/// let options = PageOptions { title: Some("Sizes".into()), ..PageOptions::default() };
/// assert!(Page::with_answers(&model, &data, &options, Run::new())?.html().contains("<h1>Sizes"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Template)]
#[template(path = "page.html")]
pub struct Page {
    title: String,
    /// The fainter end of the heading.
    subtitle: Option<String>,
    facts: Vec<String>,
    basis: Basis,
    statement: String,
    explanation: String,
    is_doubtful: bool,
    warnings: Vec<String>,
    tiles: Vec<Tile>,
    sections: Vec<Section>,
}

impl Page {
    /// Scores a model on rows with their right answers. The table has the model's columns, in its order.
    pub fn with_answers(model: &Model, data: &Dataset, options: &PageOptions, run: Run) -> Result<Self> {
        Self::new(&Findings::of(model, data, run)?, options, run)
    }

    /// Draws the plots, for which it asks the model about samples of the rows.
    pub fn new(findings: &Findings, options: &PageOptions, run: Run) -> Result<Self> {
        options.check(findings.data().rows())?;
        let shown = |lines: &[String]| lines.iter().map(|line| printable(line)).collect();
        Ok(Self {
            title: options
                .title
                .as_deref()
                .map_or(format!("Predicting {}", name(&findings.model.outputs()[0].name)), printable),
            subtitle: options
                .table_name
                .as_deref()
                .filter(|_| options.title.is_none())
                .map(|table| format!("in {}", name(table))),
            facts: shown(&facts(findings.model, options)),
            basis: findings.basis.clone(),
            statement: findings
                .held_out
                .map_or(findings.basis.statement(), |_| "The first scores are on held-out rows.".into()),
            explanation: match findings.held_out {
                Some(held_out) => findings.basis.explanation_after(held_out.division),
                None => findings.basis.explanation(),
            },
            is_doubtful: findings.held_out.is_none() && !findings.basis.holds_for_new_rows(),
            warnings: shown(&findings.warnings(options.interface, run)?),
            tiles: sections::headline(findings),
            sections: sections::all(findings, options, run)?,
        })
    }

    /// The reasons for doubt that head the page.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The page as one HTML document.
    pub fn html(&self) -> String {
        self.to_string()
    }

    /// Writes the page as HTML.
    pub fn write(&self, out: &mut dyn io::Write) -> io::Result<()> {
        self.write_into(out)
    }
}

fn facts(model: &Model, options: &PageOptions) -> Vec<String> {
    let fitted = model.training_rows().map(|rows| format!("fitted on {}", counted(rows, "row")));
    let method: Vec<String> =
        [options.model_name.clone(), Some(describe::method(model)), fitted].into_iter().flatten().collect();
    let facts = [format!("model: {}", method.join(", ")), describe::target(&model.outputs()[0])];
    facts.into_iter().chain(describe::answer(model)).collect()
}
