//! The curves of a survival model: for each row, the mean over the trees of its leaf's curve.
//!
//! A curve moves only at its leaf's events. So each tree adds those *steps* to the first of the wanted times that they
//! affect, and one running sum over the wanted times then serves all trees.

use rayon::prelude::*;

use super::Skips;
use crate::data::Table;
use crate::error::require;
use crate::memory::ensure_room;
use crate::model::{LeafEvents, Model, Tree};
use crate::{Error, Result, Run};

/// From this many events in an average leaf, it pays to work out each leaf's steps once, and not for each row.
const EVENTS_WORTH_KEEPING: usize = 8;

#[derive(Clone, Copy)]
pub(crate) enum CurveKind {
    /// Kaplan–Meier's.
    Survival,
    /// Nelson–Aalen's.
    CumulativeHazard,
}

/// A kind of curve at some times.
pub(crate) struct Curves<'m> {
    model: &'m Model,
    kind: CurveKind,
    /// The number of wanted times.
    count: usize,
    /// For each training time, the first wanted time that is not before it, or `count`.
    slots: Vec<u32>,
}

impl<'m> Curves<'m> {
    pub fn new(model: &'m Model, kind: CurveKind, rising_times: &[f64]) -> Result<Self> {
        let no_events = || Error::Incompatible("only a model of times and events has survival curves".into());
        let known = model.survival().ok_or_else(no_events)?.times();
        let slots = known.iter().map(|&time| rising_times.partition_point(|&wanted| wanted < time) as u32).collect();
        Ok(Self { model, kind, count: rising_times.len(), slots })
    }

    /// Calls `read` with each row of an aligned table, its curve, and its part of a result that is `width` wide.
    /// A row that every tree skips has NaN for a curve.
    pub fn read(
        &self,
        table: &Table,
        skips: Option<&Skips>,
        width: usize,
        run: Run,
        read: impl Fn(usize, &[f64], &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let events: Vec<&LeafEvents> = self.model.trees().filter_map(|tree| tree.leaves.events.as_ref()).collect();
        let kept = self.kept_steps(&events, table.rows(), run)?;
        self.model.for_each_task(table, skips, width, run, |task, result| {
            let mut curve = vec![0.0; self.count];
            task.for_each_row_of_codes(|row, leaves| {
                curve.fill(0.0);
                let mut voters = 0.0;
                for (tree, &leaf) in leaves.iter().enumerate().filter(|&(tree, _)| !task.skips(tree, row)) {
                    let add = |(slot, step): (u32, f64)| curve[slot as usize] += step;
                    match &kept[tree] {
                        Some(steps) => steps.of(leaf as usize).iter().copied().for_each(add),
                        None => self.steps(events[tree].of(leaf as usize)).for_each(add),
                    }
                    voters += 1.0;
                }
                self.add_up(&mut curve, voters);
                read(row, &curve, &mut result[(row - task.rows.start) * width..][..width]);
                Ok(())
            })
        })
    }

    /// The steps of every leaf, for the trees whose leaves have many events and will each be read several times.
    fn kept_steps(&self, events: &[&LeafEvents], rows: usize, run: Run) -> Result<Vec<Option<LeafEvents>>> {
        let pays = |(tree, events): &(&Tree, &LeafEvents)| {
            rows > tree.leaves() && events.count() >= EVENTS_WORTH_KEEPING * tree.leaves()
        };
        let trees: Vec<_> =
            self.model.trees().zip(events.iter().copied()).map(|tree| Some(tree).filter(pays)).collect();
        if trees.iter().all(Option::is_none) {
            return Ok(vec![None; trees.len()]);
        }
        ensure_room(trees.iter().flatten().map(|(_, events)| events.count()).sum(), size_of::<(u32, f64)>())?;
        let steps_of = |(_, events): (_, &LeafEvents)| {
            let mut steps = LeafEvents::default();
            events.iter().for_each(|events| steps.push(self.steps(events)));
            steps
        };
        run.execute(0, |_| Ok(trees.par_iter().map(|tree| tree.map(steps_of)).collect()))
    }

    /// The slots at which a leaf's curve has moved since the one before, and how far.
    #[inline(always)]
    fn steps(&self, events: &[(u32, f64)]) -> impl Iterator<Item = (u32, f64)> {
        let slot_of = |event: &(u32, f64)| self.slots[event.0 as usize];
        let runs = events.chunk_by(move |a, b| slot_of(a) == slot_of(b)).map(move |run| (slot_of(&run[0]), run));
        let mut surviving = 1.0;
        runs.take_while(|&(slot, _)| (slot as usize) < self.count).map(move |(slot, run)| match self.kind {
            CurveKind::CumulativeHazard => (slot, run.iter().map(|event| event.1).sum()),
            CurveKind::Survival => {
                let before = surviving;
                run.iter().for_each(|event| surviving *= 1.0 - event.1);
                (slot, before - surviving)
            }
        })
    }

    /// Turns the summed steps of so many trees into their mean curve.
    fn add_up(&self, curve: &mut [f64], voters: f64) {
        let mut moved = 0.0;
        for point in curve {
            moved += *point;
            *point = match self.kind {
                CurveKind::CumulativeHazard => moved / voters,
                CurveKind::Survival => (1.0 - moved / voters).clamp(0.0, 1.0),
            };
        }
    }
}

impl Model {
    /// For each row, the chance that its event comes after each of the `times`: the mean of its leaves' Kaplan–Meier
    /// curves. The times may come in any order. A curve stays level after the last training time.
    ///
    /// ```
    /// use silvan::{Dataset, Run, Settings, Table, Target};
    ///
    /// let ages: Vec<f64> = (40..90).map(f64::from).collect();
    /// let years: Vec<f64> = ages.iter().map(|age| (95.0 - age).min(40.0)).collect();
    /// let died: Vec<bool> = years.iter().map(|&years| years < 40.0).collect();
    /// let data = Dataset::new(Table::from_rows(ages, 1)?, Target::survival(&years, &died)?)?;
    /// let model = Settings::default().fit(&data, Run::new())?;
    ///
    /// let chances = model.survival_at(&Table::from_rows(vec![45.0, 85.0], 1)?, &[1.0, 25.0], Run::new())?;
    /// assert!(chances[1] > 0.9 && chances[3] < 0.1);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn survival_at(&self, table: &Table, times: &[f64], run: Run) -> Result<Vec<f64>> {
        self.curves_at(CurveKind::Survival, &self.schema().align(table)?, None, times, run)
    }

    /// Like [`Self::survival_at`], for the mean of the leaves' Nelson–Aalen cumulative hazards. A row's risk is the sum
    /// of this curve over the [event times](crate::model::Survival::is_event_time).
    pub fn cumulative_hazard_at(&self, table: &Table, times: &[f64], run: Run) -> Result<Vec<f64>> {
        self.curves_at(CurveKind::CumulativeHazard, &self.schema().align(table)?, None, times, run)
    }

    pub(crate) fn curves_at(
        &self,
        kind: CurveKind,
        table: &Table,
        skips: Option<&Skips>,
        times: &[f64],
        run: Run,
    ) -> Result<Vec<f64>> {
        let are_times = !times.is_empty() && times.iter().all(|time| (0.0..f64::INFINITY).contains(time));
        require(are_times, "times", "must be one or more numbers that are finite and not negative")?;
        let mut order: Vec<usize> = (0..times.len()).collect();
        order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        let curves = Curves::new(self, kind, &Vec::from_iter(order.iter().map(|&place| times[place])))?;
        curves.read(table, skips, times.len(), run, |_, curve, result| {
            order.iter().zip(curve).for_each(|(&place, &point)| result[place] = point);
        })
    }
}
