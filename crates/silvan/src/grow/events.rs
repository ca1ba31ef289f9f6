//! Works out the events in each leaf of a survival tree, and from those its risk.

use super::bag::Bag;
use super::draft::Draft;
use crate::model::{Answers, LeafEvents, Survival};
use crate::prepare::labels::{is_event, time_of};

pub(super) fn leaf_events(draft: &Draft, bag: &Bag, leaf_nodes: &[u32]) -> LeafEvents {
    let labels = &bag.rows.labels()[..bag.rows.len()];
    let mut all = LeafEvents::with_capacity(leaf_nodes.len(), labels.iter().filter(|&&label| is_event(label)).count());
    let mut rows = Vec::new();
    let mut events = Vec::new();
    for &node in leaf_nodes {
        rows.clear();
        rows.extend(draft.rows(node).map(|place| (labels[place], bag.weight_at(place))));
        // A split that was proposed and then turned down has left the rows out of order.
        if !rows.is_sorted_by_key(|row| row.0) {
            rows.sort_by_key(|row| row.0);
        }
        let mut at_risk = 0.0;
        for tied in rows.chunk_by(|a, b| time_of(a.0) == time_of(b.0)).rev() {
            let mut weight_of_events = 0.0;
            for &(label, weight) in tied {
                at_risk += weight;
                weight_of_events += weight * f64::from(is_event(label));
            }
            if weight_of_events > 0.0 {
                events.push((time_of(tied[0].0), weight_of_events / at_risk));
            }
        }
        all.push(events.drain(..).rev());
    }
    all
}

pub(super) fn risks(events: &LeafEvents, survival: &Survival) -> Answers {
    Answers::Values { values: events.iter().map(|events| survival.risk(events)).collect(), impurities: Vec::new() }
}
