//! Gives the HTML report the words and tables that the other verbs print.

use std::path::Path;

use silvan::Model;
use silvan_report::{Findings, Rows, Wording};

use super::{counted, held_out, intervals, scores, summary, target};

/// `files` are the model's and the table's.
pub fn wording(
    model: &Model,
    findings: &Findings,
    files: [&Path; 2],
    notes: &[String],
    warnings: &[String],
) -> Wording {
    let ([model_name, table_name], heading) = (files.map(file_name), findings.basis.score_name());
    let fitted = model.training_rows().map(|rows| format!(", fitted on {}", counted(rows, "row")));
    let method = format!("model: {model_name}, {}{}", summary::method(model), fitted.unwrap_or_default());
    let facts = [method, target::as_text(&model.outputs()[0])].into_iter().chain(target::answer(model));
    let path = files[1].display().to_string();
    let without_folders =
        |note: &String| note.strip_prefix(&path).map_or(note.clone(), |rest| table_name.clone() + rest);
    Wording {
        notes: notes.iter().map(without_folders).collect(),
        table_name,
        facts: facts.collect(),
        warnings: warnings.to_vec(),
        scores: overall_scores(findings),
        held_out: findings.held_out.map(|kept| scores::overall(&kept.scores, held_out::HEADING)),
        class_scores: findings.evaluation.as_classes().map(|scores| scores::by_class(scores, heading)),
        intervals: findings.intervals.as_ref().map(|scores| intervals::as_rows(model, scores, Findings::COVERAGE)),
    }
}

/// The page leaves the machine, where its folders mean nothing.
fn file_name(path: &Path) -> String {
    match path.file_name() {
        Some(name) if name != "-" => name.to_string_lossy().into_owned(),
        _ => "standard input".into(),
    }
}

/// Out-of-bag and cross-validated scores get the training scores in a last column.
fn overall_scores(findings: &Findings) -> Rows {
    let mut rows = scores::overall(&findings.evaluation.beside_guessing(), "");
    rows[0][1] = findings.basis.score_name().into();
    if let Some(training) = &findings.training {
        let mut training = scores::overall(&training.beside_guessing(), "");
        training[0][1] = "training score".into();
        for row in &mut rows {
            row.push(training.iter().find(|same| same[0] == row[0]).map_or(String::new(), |same| same[1].clone()));
        }
    }
    rows
}
