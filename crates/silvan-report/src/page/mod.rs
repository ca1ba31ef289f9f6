//! The report: one HTML page that needs no script and no network.
//!
//! [`Findings`] scores a model, `sections` turns that into grids and plots, and the templates escape all text.

mod basis;
mod blocks;
mod cells;
mod doubts;
mod findings;
mod options;
mod sections;
mod unanswered;

use std::io;

use askama::Template;
use silvan::{Dataset, Model, Result, Run};
use silvan_io::printable;

pub use self::basis::Basis;
use self::blocks::{Block, Drawing, Section, Tile};
use self::doubts::Doubts;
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
    opening: Vec<String>,
    /// Where the scores come from, and what that means.
    basis: Option<(String, String)>,
    /// The label of each scored section.
    tag: &'static str,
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
        let model = findings.model;
        options.check(model, findings.data().table())?;
        let doubts = Doubts::of(model, findings.data().table(), run)?;
        let warnings = [findings.warnings(options.interface), doubts.warnings.clone()].concat();
        let basis = &findings.basis;
        Ok(Self {
            opening: sections::opening(findings),
            basis: Some(match findings.held_out {
                Some(held_out) => {
                    ("The first scores are on held-out rows.".into(), basis.explanation_after(held_out.division))
                }
                None => (basis.statement(), basis.explanation()),
            }),
            tag: basis.tag(),
            is_doubtful: findings.held_out.is_none() && !basis.holds_for_new_rows(),
            tiles: sections::headline(findings),
            sections: sections::all(findings, options, &doubts, run)?,
            ..Self::headed(model, options, "Predicting", &warnings)
        })
    }

    /// A page with only its heading and warnings. By default the heading is the `lead` and the target's name.
    fn headed(model: &Model, options: &PageOptions, lead: &str, warnings: &[String]) -> Self {
        let shown = |lines: &[String]| lines.iter().map(|line| printable(line)).collect();
        let table = options.table_name.as_deref().map(name);
        let mut facts = facts(model, options);
        let subject = match model.survival() {
            Some(survival) => format!("the risk of “{}”", name(&survival.event_label().name)),
            None => name(&model.outputs()[0].name),
        };
        let (title, subtitle) = match &options.title {
            Some(title) => {
                facts.extend(table.map(|table| format!("table: {table}")));
                (printable(title), None)
            }
            None => (format!("{lead} {subject}"), table.map(|table| format!("in {table}"))),
        };
        Self {
            title,
            subtitle,
            facts: shown(&facts),
            warnings: shown(warnings),
            opening: Vec::new(),
            basis: None,
            tag: "",
            is_doubtful: false,
            tiles: Vec::new(),
            sections: Vec::new(),
        }
    }

    /// The two or three sentences that open the page.
    pub fn summary(&self) -> String {
        self.opening.join(" ")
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
    let method = format!("model: {}", method.join(", "));
    [method].into_iter().chain(describe::targets(model)).chain(describe::answer(model)).collect()
}
