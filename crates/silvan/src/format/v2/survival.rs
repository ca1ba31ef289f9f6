//! The stored forms of what only a survival model has: its training times, and the events in its leaves.

use serde::{Deserialize, Serialize};

use crate::data::{EventLabel, KaplanMeier};
use crate::format::check;
use crate::format::encoding::{Integers, Reals};
use crate::model::{Combiner, LeafEvents, Model, Profile, Survival, Tree};
use crate::settings::Vote;
use crate::{Criterion, Error, Result};

const MALFORMED: &str = "its times and events are malformed";

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSurvival {
    /// The fields of the [`EventLabel`], in their order.
    label: (String, Vec<String>, Vec<String>, bool),
    times: Reals,
    is_event_time: Integers,
    /// The Kaplan–Meier curve at each time.
    survival: Reals,
}

impl StoredSurvival {
    pub fn new(survival: &Survival) -> Result<Self> {
        let EventLabel { name, events, censored, is_duration } = survival.event_label().clone();
        Ok(Self {
            label: (name, events, censored, is_duration),
            times: Reals::new(survival.times())?,
            is_event_time: Integers::new(survival.is_event_time())?,
            survival: Reals::new(survival.kaplan_meier().survival())?,
        })
    }

    pub fn checked(self) -> Result<Survival> {
        let times = self.times.unpack()?;
        let flags: Vec<u8> = self.is_event_time.unpack()?;
        let survival = self.survival.unpack()?;
        let times_fit =
            times.is_sorted_by(|a, b| a < b) && times.iter().all(|time| (0.0..f64::INFINITY).contains(time));
        let flags_fit = flags.len() == times.len() && flags.iter().max() == Some(&1);
        let curve_fits = survival.len() == times.len()
            && survival.is_sorted_by(|a, b| a >= b)
            && survival.iter().all(|chance| (0.0..=1.0).contains(chance));
        check(times_fit && flags_fit && curve_fits, MALFORMED)?;
        let (name, events, censored, is_duration) = self.label;
        let label = EventLabel { name, events, censored, is_duration };
        Ok(Survival::new(label, KaplanMeier { times, survival }, flags.into_iter().map(|flag| flag == 1).collect()))
    }
}

/// The events of all leaves, tree after tree.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredEvents {
    /// How many each leaf has.
    counts: Integers,
    /// For each event, the training times between it and the leaf's previous one.
    gaps: Integers,
    hazards: Reals,
}

impl StoredEvents {
    pub fn new(model: &Model) -> Result<Self> {
        let mut counts = Vec::new();
        let mut gaps = Vec::new();
        let mut hazards = Vec::new();
        for events in model.trees().filter_map(|tree| tree.leaves.events.as_ref()).flat_map(LeafEvents::iter) {
            counts.push(events.len() as u32);
            let mut next = 0;
            gaps.extend(events.iter().map(|&(time, _)| time - std::mem::replace(&mut next, time + 1)));
            hazards.extend(events.iter().map(|event| event.1));
        }
        Ok(Self { counts: Integers::new(&counts)?, gaps: Integers::new(&gaps)?, hazards: Reals::new(&hazards)? })
    }

    fn restore(&self, survival: &Survival, trees: &mut [Tree]) -> Result<()> {
        let counts: Vec<u32> = self.counts.unpack()?;
        let gaps: Vec<u32> = self.gaps.unpack()?;
        let hazards = self.hazards.unpack()?;
        let events: u64 = counts.iter().map(|&count| u64::from(count)).sum();
        let lengths_fit = counts.len() == trees.iter().map(Tree::leaves).sum::<usize>()
            && [gaps.len(), hazards.len()].iter().all(|&len| len as u64 == events);
        check(lengths_fit && hazards.iter().all(|hazard| (0.0..=1.0).contains(hazard)), MALFORMED)?;
        let mut counts = counts.into_iter();
        let mut stored = gaps.into_iter().zip(hazards);
        let mut own = Vec::new();
        for tree in trees {
            let mut all = LeafEvents::default();
            for (&rows, count) in tree.leaves.rows.iter().zip(&mut counts) {
                check(count <= rows, MALFORMED)?;
                let mut next = 0u32;
                for (gap, hazard) in stored.by_ref().take(count as usize) {
                    let time = next.saturating_add(gap);
                    check(survival.is_event_time().get(time as usize) == Some(&true), MALFORMED)?;
                    own.push((time, hazard));
                    next = time + 1;
                }
                all.push(own.drain(..));
            }
            tree.leaves.events = Some(all);
        }
        Ok(())
    }
}

/// Gives the leaves their events, and checks that a model has all parts of survival or none.
pub(super) fn restore_events(
    stored: Option<StoredEvents>,
    profile: &Profile,
    trees: &mut [Tree],
    is_tuned: bool,
) -> Result<()> {
    match (stored, &profile.survival, profile.criterion == Criterion::LogRank) {
        (None, None, false) => Ok(()),
        (Some(stored), Some(survival), true) => {
            let has_one_value = matches!(&profile.outputs[..], [output] if output.classes.is_none());
            let are_plain = !is_tuned && trees.iter().all(|tree| tree.leaves.targets.is_none());
            let averages = profile.combiner == Combiner::Mean(Vote::Soft);
            check(has_one_value && averages && are_plain, MALFORMED)?;
            stored.restore(survival, trees)
        }
        _ => Err(Error::DamagedModel(MALFORMED)),
    }
}
