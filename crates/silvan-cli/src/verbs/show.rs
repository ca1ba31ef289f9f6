//! `silvan show`: a model's summary, one of its trees as rules, JSON or a drawing, or its decision boundary.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Arg, Args, ValueEnum};
use silvan::Model;
use silvan_io::{Destination, Roles};
use silvan_report::{Boundary, TreeView, USUAL_DRAWN_DEPTH};

use crate::console;
use crate::failure::{Failure, Result};
use crate::options::{Common, Data, ModelFile, PlotFile, Rows};
use crate::report::{held_out, selection, settings, summary};

const NODES_IN_SUMMARY: usize = 50;

#[derive(Args)]
#[command(mut_arg("data", as_boundary_option), mut_group("Data", |options| options.requires("data")))]
pub struct Show {
    /// The tree to show, from 0 [default: a summary of the model]
    #[arg(long, value_name = "N")]
    tree: Option<usize>,
    /// How to write the tree [default: from the extension of -o, or text]
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    /// How many levels of splits to show [default: 4 in a drawing, else all]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFile,
    /// The column that colours the points of --boundary [default: the model's target]
    #[arg(long, value_name = "COLUMN", requires = "data")]
    target: Option<String>,
    #[command(flatten)]
    boundary: Option<Data>,
}

/// Other verbs take their table as an argument.
fn as_boundary_option(table: Arg) -> Arg {
    let help = "Plot what a model of two features predicts, under the points of this table; -o names an .svg or .png";
    table.long("boundary").required(false).help(help).requires("output").conflicts_with_all(["tree", "format", "depth"])
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    #[value(alias = "txt")]
    Text,
    #[value(alias = "gv")]
    Dot,
    Svg,
    Json,
}

impl Show {
    pub fn run(&self, common: &Common) -> Result {
        if let (Some(data), Some(path)) = (&self.boundary, &self.output) {
            return self.plot_boundary(data, path, common);
        }
        let format = self.format(common)?;
        let destination = self.output.as_ref().map(|path| Destination::new(path, &[&self.model.path])).transpose()?;
        let model = self.model.load(common)?;
        let view = self.view(&model, format)?;
        let drawing = view.as_ref().filter(|_| format == Format::Svg).map(TreeView::to_svg).transpose();
        let drawing = drawing.map_err(|cause| Failure::Failed(format!("{cause}; lower --depth")))?;

        let fill = |out: &mut dyn Write| match (&view, &drawing, format) {
            (_, Some(svg), _) => out.write_all(svg.as_bytes()),
            (None, _, Format::Json) => writeln!(out, "{:#}", summary::as_json(&model)),
            (None, _, _) => write_overview(&model, out),
            (Some(view), _, Format::Json) => view.write_json(out),
            (Some(view), _, Format::Dot) => view.write_dot(out),
            (Some(view), _, _) => view.write_text(out),
        };
        match destination {
            Some(destination) => Ok(destination.write(|file| fill(file))?),
            None => console::write(fill),
        }
    }

    fn plot_boundary(&self, data: &Data, path: &Path, common: &Common) -> Result {
        if common.json {
            return Err(Failure::WrongCall("--boundary writes a picture, so it does not take --json".into()));
        }
        let file = PlotFile::new(path, &[&self.model.path, &data.path])?;
        let model = self.model.load(common)?;
        let advice =
            |error| Failure::Failed(format!("{error}; train one on two columns, with --ignore for any others"));
        let boundary = Boundary::of(&model).map_err(advice)?;
        let roles = Roles { target: self.target.clone(), ..Roles::default() };
        let picture = match data.examples_or_queries(&model, &roles, &[])? {
            Rows::Answered(examples) => {
                boundary.plot(examples.dataset.table(), examples.dataset.targets().first(), common.run())
            }
            Rows::Unanswered(queries) => boundary.plot(&queries.table, None, common.run()),
        };
        file.write(&picture?)
    }

    fn format(&self, common: &Common) -> Result<Format> {
        let ending = self.output.as_ref().and_then(|path| path.extension()?.to_str());
        let problem = match self.format {
            Some(format) if common.json && format != Format::Json => "--json and --format contradict each other",
            _ if common.json => return Ok(Format::Json),
            Some(format) => return Ok(format),
            None => match ending.map(|ending| Format::from_str(ending, true)) {
                Some(Err(_)) => "the output's name does not end in .txt, .dot, .svg or .json; give --format",
                known => return Ok(known.and_then(std::result::Result::ok).unwrap_or(Format::Text)),
            },
        };
        Err(Failure::WrongCall(problem.into()))
    }

    /// The tree that is asked for. A drawing or a depth implies the first.
    fn view<'m>(&self, model: &'m Model, format: Format) -> Result<Option<TreeView<'m>>> {
        let is_drawing = matches!(format, Format::Dot | Format::Svg);
        let Some(index) = self.tree.or((is_drawing || self.depth.is_some()).then_some(0)) else { return Ok(None) };
        let view = TreeView::new(model, index).map_err(|error| Failure::WrongCall(error.to_string()))?;
        Ok(Some(view.cut_at(self.depth.or(is_drawing.then_some(USUAL_DRAWN_DEPTH)))))
    }
}

/// Any held-out scores, the summary, any candidates, and the top of the only tree or else a line for each tree.
fn write_overview(model: &Model, out: &mut dyn Write) -> io::Result<()> {
    if let Some(scores) = model.held_out() {
        writeln!(out, "{}\n", held_out::as_text(scores))?;
    }
    writeln!(out, "{}\n{}\n", summary::as_text(model), settings::as_text(model))?;
    if let Some(selection) = selection::as_text(model) {
        writeln!(out, "{selection}\n")?;
    }
    if model.trees().len() == 1 {
        TreeView::new(model, 0).map_err(io::Error::other)?.cut_to_fit(NODES_IN_SUMMARY).write_text(out)?;
    } else {
        writeln!(out, "{}", summary::trees_as_text(model))?;
    }
    writeln!(out, "\n--tree N prints a whole tree, counting from 0; --format svg draws it.")
}
