//! `silvan curve`: the score against the number of trees, or boosting's loss against its rounds, from one fit.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use silvan_report::{LeftOut, is_of_any_size, plot_curve};

use crate::console::{self, Summary};
use crate::failure::{Failure, Result};
use crate::options::{ColumnRoles, Common, Data, Learning, PlotFile, TestSize, Trees};
use crate::report::{counted, grid, measure, target};

/// Also for AdaBoost, so that the curves of all ensembles can be laid side by side.
const USUAL_TREES: usize = 100;

#[derive(Args)]
#[command(mut_arg("trees", |trees| trees.help(format!("The maximum number of trees or boosting rounds [default: {USUAL_TREES}; tuned for boosting]"))))]
pub struct Curve {
    /// Where to save the plot, as .svg or .png
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    test_size: TestSize,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    roles: ColumnRoles,
    #[command(flatten)]
    learning: Learning,
}

impl Curve {
    pub fn run(&self, common: &Common) -> Result {
        let algorithm = self.learning.family.algorithm;
        let trees = self.learning.trees.or((!self.learning.tunes_booster()).then_some(Trees::Count(USUAL_TREES)));
        if algorithm.single_tree().is_some() {
            let name = algorithm.name();
            let problem = format!("a curve needs more than one tree; try --algorithm bagging --base {name}");
            return Err(Failure::WrongCall(problem));
        }
        let settings = self.learning.settings_with(trees)?;
        let plot = self.output.as_ref().map(|path| PlotFile::new(path, &[&self.data.path])).transpose()?;
        let summary = Summary::beside(plot.as_ref().map(|plot| &plot.destination));
        let examples = self.roles.read(&self.data)?;
        let dataset = &examples.dataset;
        let output = examples.dataset.targets()[0].output();
        let split = self.test_size.split(dataset, &self.learning)?;
        let curve = common.watched("steps", |run| settings.curve(dataset, &split, run))?;
        if let Some(plot) = &plot {
            plot.write(&plot_curve(&curve))?;
        }
        let count = trees.and_then(Trees::count);
        let notes = notes_on(&curve, count.unwrap_or(0));
        console::notes(&notes);
        let doubts = Vec::from_iter(self.roles.doubt_of_task(dataset));
        console::warnings(&doubts);

        let step = curve.step();
        let left_out = |kind: LeftOut| if left_out_of(&curve) == kind { curve.out_of_bag() } else { &[] };
        if common.json {
            return summary.print_json(&json!({
                "target": output.name,
                "metric": curve.measure().key(),
                "train_rows": split.train.len(),
                "test_rows": split.test.len(),
                "scores": curve.held_out(),
                "oob_scores": left_out(LeftOut::OfBag),
                "cross_validated_scores": left_out(LeftOut::OfFold),
                "step": step,
                "enough_trees": curve.enough_trees(),
                "warnings": ([examples.notes, notes, doubts].concat()),
            }));
        }
        let all = counted(curve.held_out().len(), step);
        let verdict = match curve.enough_trees() {
            Some(enough) => format!("More {step}s stop helping beyond {enough}."),
            None if count.is_none() && curve.measure().is_loss() => {
                format!("The fit stopped after {all}; --trees sets another number.")
            }
            None => format!("After {all}, the score has not clearly levelled off."),
        };
        let saved = match &self.output {
            Some(path) => format!("Saved the plot to {}.", console::output_name(path)),
            None => "-o FILE.svg or -o FILE.png saves a plot.".into(),
        };
        let target = target::as_text(dataset);
        let rows = TestSize::describe(dataset, &split);
        summary.print(&format!("{target}\n{rows}\n\n{}\n\n{verdict}\n{saved}", milestones(&curve)))
    }
}

fn left_out_of(curve: &silvan::learn::Curve) -> LeftOut {
    if curve.measure().is_loss() { LeftOut::OfFold } else { LeftOut::OfBag }
}

/// Why the curve lacks its second line, or ends early.
fn notes_on(curve: &silvan::learn::Curve, trees_asked_for: usize) -> Vec<String> {
    let lacking = left_out_of(curve).score_name();
    let absence = curve.why_no_out_of_bag().map(|why| format!("there is no {lacking}, because {why}"));
    let stop = (curve.held_out().len() < trees_asked_for).then(|| {
        let grown = counted(curve.held_out().len(), curve.step());
        format!("boosting stopped after {grown}, as it does when a tree is perfect or no better than a guess")
    });
    absence.into_iter().chain(stop).collect()
}

/// The scores of 1, 2, 5, 10, 20 trees or rounds and so on, and of all.
fn milestones(curve: &silvan::learn::Curve) -> String {
    let all = curve.held_out().len();
    let metric = curve.measure().metric();
    let counts = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10usize.pow(power)));
    let columns = [("held-out", curve.held_out()), (left_out_of(curve).adjective(), curve.out_of_bag())];
    let columns = || columns.iter().filter(|(_, scores)| !scores.is_empty());
    let names = columns().map(|(rows, _)| format!("{rows} {}", metric.name()));
    let heading = [format!("{}s", curve.step())].into_iter().chain(names);
    let cell = |score: f64| match score {
        _ if !score.is_finite() => "none".into(),
        _ if is_of_any_size(metric) => measure(score),
        _ => format!("{score:.4}"),
    };
    let lines = counts.take_while(|&count| count < all).chain([all]).map(|count| {
        [count.to_string()].into_iter().chain(columns().map(|(_, scores)| cell(scores[count - 1]))).collect()
    });
    grid([heading.collect()].into_iter().chain(lines))
}
