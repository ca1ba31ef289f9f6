//! What a survival model keeps beyond its leaves' risks: the training times, and the events in each leaf.
//!
//! A leaf's *risk* is its Nelson–Aalen cumulative hazard, summed over the distinct event times of all training rows.
//! That is the leaf's ordinary value, so whatever serves a regression serves the risk.

use super::{Model, Profile};
use crate::Result;
use crate::data::{Dataset, EventLabel, KaplanMeier, RiskSet};
use crate::error::ensure_data;

/// What a model of a survival target knows of its training rows' times.
#[derive(Clone, Debug, PartialEq)]
pub struct Survival {
    event_label: EventLabel,
    kaplan_meier: KaplanMeier,
    is_event_time: Vec<bool>,
    /// For each time, the number of event times from it on.
    event_times_left: Vec<u32>,
}

impl Survival {
    pub(crate) fn new(event_label: EventLabel, kaplan_meier: KaplanMeier, is_event_time: Vec<bool>) -> Self {
        let mut event_times_left: Vec<u32> = is_event_time.iter().map(|&is_event| is_event.into()).collect();
        (1..event_times_left.len()).rev().for_each(|time| event_times_left[time - 1] += event_times_left[time]);
        Self { event_label, kaplan_meier, is_event_time, event_times_left }
    }

    /// That of the rows that a fit learns from, if their target is of survival.
    pub(crate) fn of(data: &Dataset) -> Result<Option<Self>> {
        let target = data.targets().first();
        let Some((outcomes, label)) = target.and_then(|target| target.as_survival().zip(target.event_label())) else {
            return Ok(None);
        };
        let sets = RiskSet::all(outcomes.iter().copied().zip(data.relative_weights()))?;
        let is_event_time: Vec<bool> = sets.iter().map(|set| set.has_event).collect();
        ensure_data!(is_event_time.contains(&true), "no row has an event, so there is no risk to learn");
        Ok(Some(Self::new(label.clone(), KaplanMeier::of_sets(&sets), is_event_time)))
    }

    /// Where the training table held its events.
    pub fn event_label(&self) -> &EventLabel {
        &self.event_label
    }

    /// The distinct times of the training rows, rising.
    pub fn times(&self) -> &[f64] {
        self.kaplan_meier.times()
    }

    /// Whether some training row had its event at each of those times.
    pub fn is_event_time(&self) -> &[bool] {
        &self.is_event_time
    }

    /// The curve of all training rows, which is what guessing answers.
    pub fn kaplan_meier(&self) -> &KaplanMeier {
        &self.kaplan_meier
    }

    /// The risk of a leaf with these events. Each hazard counts at every event time from its own on.
    pub(crate) fn risk(&self, events: &[(u32, f64)]) -> f64 {
        events.iter().fold(0.0, |risk, &(time, hazard)| risk + hazard * f64::from(self.event_times_left[time as usize]))
    }
}

impl Profile {
    /// Refuses censored times for a plain model, and a plain target for a survival model.
    pub fn check_survival(&self, data: &Dataset) -> Result<()> {
        let is_survival = self.survival.is_some();
        ensure_data!(data.is_survival() || !is_survival, "the model is of survival, but the target has no events");
        ensure_data!(is_survival || !data.is_survival(), "the target has events, but the model is not of survival");
        Ok(())
    }

    /// Whether neither is of survival, or both have the same times, so that their risks and leaves mean the same.
    pub fn has_times_of(&self, other: &Self) -> bool {
        let [own, other] = [self, other]
            .map(|profile| profile.survival.as_ref().map(|survival| (survival.times(), survival.is_event_time())));
        own == other
    }
}

impl Model {
    /// `None` unless the model was fitted on a [survival target](crate::Target::survival). Its predictions are then
    /// risks: the higher, the earlier the event.
    pub fn survival(&self) -> Option<&Survival> {
        self.profile.survival.as_deref()
    }
}

/// For each leaf, the times at which its rows had events, rising, as indices into [`Survival::times`]. Beside each is
/// its *hazard*: the share of the leaf's rows at risk that had their event then. Both curves follow from those.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LeafEvents {
    ends: Vec<u32>,
    events: Vec<(u32, f64)>,
}

impl LeafEvents {
    pub fn with_capacity(leaves: usize, events: usize) -> Self {
        Self { ends: Vec::with_capacity(leaves), events: Vec::with_capacity(events) }
    }

    pub fn push(&mut self, events: impl IntoIterator<Item = (u32, f64)>) {
        self.events.extend(events);
        self.ends.push(self.events.len() as u32);
    }

    /// Those of all leaves together.
    pub fn count(&self) -> usize {
        self.events.len()
    }

    #[inline]
    pub fn of(&self, leaf: usize) -> &[(u32, f64)] {
        &self.events[leaf.checked_sub(1).map_or(0, |before| self.ends[before]) as usize..self.ends[leaf] as usize]
    }

    /// Leaf after leaf.
    pub fn iter(&self) -> impl Iterator<Item = &[(u32, f64)]> {
        (0..self.ends.len()).map(|leaf| self.of(leaf))
    }
}
