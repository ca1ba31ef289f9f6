//! `silvan report`: one HTML page on a model and a table, to be sent on.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};
use silvan::explain::Shift;
use silvan::{Model, Table};
use silvan_io::{Destination, Examples, Kept, Lines, Queries, printable};
use silvan_report::{Basis, Findings, Interface, LeftOut, Page, PageOptions, describe};

use crate::console::{self, Summary};
use crate::failure::{Failure, Result};
use crate::options::{AnswerColumns, Common, Data, ModelFile, NewThreshold, Rows};
use crate::report::{held_out, intervals, scores};

#[derive(Args)]
#[command(mut_arg("target", |target| target.help("The column with the true values [default: the model's target; without it, the page shows predictions and drift]")))]
pub struct Report {
    /// Where to write the page: .html
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The heading of the page [default: the names of the target and the table]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Columns to show beside the rows that the page lists, such as an id, separated by commas
    #[arg(long, value_name = "COLUMNS")]
    keep: Vec<String>,
    #[command(flatten)]
    answers: AnswerColumns,
    #[command(flatten)]
    threshold: NewThreshold,
    #[command(flatten)]
    model: ModelFile,
    #[command(flatten)]
    data: Data,
}

impl Report {
    pub fn run(&self, common: &Common) -> Result {
        let destination = self.destination()?;
        let model = self.threshold.apply(self.model.load(common)?)?;
        Findings::check(&model)?;
        match self.data.examples_or_queries(&model, &self.answers.roles(&model)?, &self.keep)? {
            Rows::Answered(examples) => self.with_answers(&model, &examples, destination, common),
            Rows::Unanswered(queries) => self.without_answers(&model, &queries, destination, common),
        }
    }

    fn without_answers(&self, model: &Model, queries: &Queries, destination: Destination, common: &Common) -> Result {
        let summary = Summary::beside(&destination);
        let options = self.page_options(&queries.notes, &queries.kept, &queries.lines);
        let page = common.watched("steps", |run| Page::without_answers(model, &queries.table, &options, run))?;
        console::warnings(page.warnings());
        destination.write(|file| page.write(file))?;

        if !common.json {
            let saved = console::output_name(&self.output);
            return summary.print(&format!("{}\n\nSaved the report to {saved}.", page.summary()));
        }
        summary.print_json(&json!({
            "file": self.output.display().to_string(),
            "task": scores::task_name(model),
            "summary": page.summary(),
            "basis": "unanswered",
            "drift": drift_as_json(model, &queries.table, common)?,
            "warnings": queries.notes.iter().chain(page.warnings()).collect::<Vec<_>>(),
        }))
    }

    fn with_answers(&self, model: &Model, examples: &Examples, destination: Destination, common: &Common) -> Result {
        let summary = Summary::beside(&destination);
        let findings = common.watched("steps", |run| Findings::of(model, &examples.dataset, run))?;
        let options = self.page_options(&examples.notes, &examples.kept, &examples.lines);
        let page = common.watched("steps", |run| Page::new(&findings, &options, run))?;
        console::warnings(page.warnings());
        destination.write(|file| page.write(file))?;

        if !common.json {
            let scores = scores::as_text(model, &findings.evaluation, findings.basis.score_name());
            let statement = printable(&findings.basis.statement());
            let kept = findings.held_out.map_or(String::new(), |kept| held_out::as_text(kept) + "\n\n");
            return summary.print(&format!(
                "{kept}{statement}\n\n{scores}\n\nSaved the report to {}.",
                console::output_name(&self.output)
            ));
        }
        summary.print_json(&json!({
            "file": self.output.display().to_string(),
            "task": scores::task_name(model),
            "summary": page.summary(),
            "basis": basis_key(&findings.basis),
            "scores": scores::as_json(&findings.evaluation),
            "held_out": findings.held_out.map(held_out::as_json),
            "training": findings.training.as_ref().map(scores::as_json),
            "interval": findings.intervals.as_ref().map(intervals::as_json),
            "drift": drift_as_json(model, examples.dataset.table(), common)?,
            "warnings": examples.notes.iter().chain(page.warnings()).collect::<Vec<_>>(),
        }))
    }

    fn page_options<'a>(&self, notes: &[String], kept: &'a [Kept], lines: &Lines) -> PageOptions<'a> {
        let table_name = file_name(&self.data.path);
        let path = self.data.path.display().to_string();
        let without_folders =
            |note: &String| note.strip_prefix(&path).map_or(note.clone(), |rest| table_name.clone() + rest);
        PageOptions {
            interface: Interface::Command,
            title: self.title.clone(),
            model_name: Some(file_name(&self.model.path)),
            notes: notes.iter().map(without_folders).collect(),
            table_name: Some(table_name),
            kept: kept.iter().map(|kept| (kept.name.clone(), kept.column())).collect(),
            lines: (0..lines.rows()).map(|row| lines.of(row)).collect(),
        }
    }

    fn destination(&self) -> Result<Destination> {
        let is_html = |ending: &std::ffi::OsStr| ["html", "htm"].iter().any(|own| ending.eq_ignore_ascii_case(own));
        if !self.output.extension().is_none_or(is_html) {
            return Err(Failure::WrongCall(format!("{}: the page's name must end in .html", self.output.display())));
        }
        Ok(Destination::new(&self.output, &[&self.model.path, &self.data.path])?)
    }
}

fn basis_key(basis: &Basis) -> &'static str {
    match basis {
        Basis::OutOfBag => LeftOut::OfBag.key(),
        Basis::OutOfFold => LeftOut::OfFold.key(),
        Basis::Training(_) => "training",
        Basis::New => "new",
        Basis::Overlapping => "overlapping",
        Basis::Unknown => "unknown",
    }
}

/// The page leaves the machine, where its folders mean nothing.
fn file_name(path: &Path) -> String {
    match path.file_name() {
        Some(name) if name != "-" => name.to_string_lossy().into_owned(),
        _ => "standard input".into(),
    }
}

/// Null for a model that cannot find drift.
fn drift_as_json(model: &Model, table: &Table, common: &Common) -> Result<Value> {
    let entry = |shift: &Shift| {
        let feature = &model.schema().features()[shift.feature];
        json!({
            "column": feature.name,
            "values": describe::portion(feature, &shift.portion),
            "training_share": shift.trained_share,
            "share": shift.share,
        })
    };
    let drift: Value = model.drift(table, common.run())?.iter().map(entry).collect();
    Ok(model.can_find_drift().then_some(drift).into())
}
