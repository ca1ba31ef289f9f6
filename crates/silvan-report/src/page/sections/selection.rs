//! What a tuned booster or `auto` tried.

use silvan_io::printable;

use crate::page::Findings;
use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::selection::{describe_selection, rank_candidates};

/// Other models have none.
pub fn section(findings: &Findings) -> Option<Section> {
    let text = format!("The model was {}.", printable(&describe_selection(findings.model)?));
    let caption = "The losses are from training, on rows that a candidate had not learnt from. Lower is better. \
        The last column is each one's share of the model.";
    let ranking = rank_candidates(findings.model).map(|rows| Figure::new("", Drawing::grid("numbers", rows), caption));
    let blocks = [Block::Text(text)].into_iter().chain(ranking.map(|figure| Block::Figures(vec![figure]))).collect();
    Some(Section { id: "selection", title: "How the model was chosen", is_scored: false, blocks })
}
