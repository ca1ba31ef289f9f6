//! The report: one HTML page that needs no script and no network.
//!
//! [`Findings`] scores a model, `sections` turns that into grids and plots, and the templates escape all text.

mod basis;
mod blocks;
mod cells;
mod findings;
mod sections;

use std::io;

use askama::Template;
use silvan::{Result, Run};
use silvan_io::printable;

pub use self::basis::Basis;
use self::blocks::{Block, Drawing, Section, Tile};
pub use self::findings::Findings;
use crate::spelling::name;

/// The cells of a grid of text. The first row is its heading.
pub type Rows = Vec<Vec<String>>;

/// What a page says in the words of the program that writes it. All of it is plain text.
#[derive(Clone, Debug, Default)]
pub struct Wording {
    /// What to call the table.
    pub table_name: String,
    /// Lines that describe the model.
    pub facts: Vec<String>,
    /// Reasons to doubt the scores.
    pub warnings: Vec<String>,
    /// What the reader noted about the file.
    pub notes: Vec<String>,
    /// The scores, beside those of guessing.
    pub scores: Rows,
    /// Likewise, the held-out scores that the model kept.
    pub held_out: Option<Rows>,
    /// The precision and recall of each class.
    pub class_scores: Option<Rows>,
    /// The coverage and width of prediction intervals.
    pub intervals: Option<Rows>,
}

/// A finished report, whose size does not grow with the table's rows.
///
/// ```no_run
/// use silvan::{Model, Run};
/// use silvan_io::{ReadOptions, TableFile};
/// use silvan_report::{Findings, Page, Wording};
///
/// let model = Model::load("loans.silvan", Run::new())?;
/// let examples = TableFile::open("loans.csv".as_ref(), &ReadOptions::default())?.read_for_scoring(&model, None, None)?;
/// let wording = Wording { table_name: "loans.csv".into(), ..Wording::default() };
/// let page = Page::new(&Findings::of(&model, &examples, Run::new())?, wording, Run::new())?;
/// page.write(&mut std::fs::File::create("loans.html")?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Template)]
#[template(path = "page.html")]
pub struct Page {
    target: String,
    table_name: String,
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
    /// Draws the plots, for which it asks the model about samples of the rows.
    pub fn new(findings: &Findings, wording: Wording, run: Run) -> Result<Self> {
        let shown = |lines: &[String]| lines.iter().map(|line| printable(line)).collect();
        Ok(Self {
            target: name(&findings.model.outputs()[0].name),
            table_name: name(&wording.table_name),
            facts: shown(&wording.facts),
            basis: findings.basis.clone(),
            statement: findings
                .held_out
                .map_or(findings.basis.statement(), |_| "The first scores are on held-out rows.".into()),
            explanation: match findings.held_out {
                Some(held_out) => findings.basis.explanation_after(held_out.division),
                None => findings.basis.explanation(),
            },
            is_doubtful: findings.held_out.is_none() && !findings.basis.holds_for_new_rows(),
            warnings: shown(&wording.warnings),
            tiles: sections::headline(findings),
            sections: sections::all(findings, wording, run)?,
        })
    }

    /// Writes the page as HTML.
    pub fn write(&self, out: &mut dyn io::Write) -> io::Result<()> {
        self.write_into(out)
    }
}
