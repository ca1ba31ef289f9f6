//! Decides whether threads share the steps of a tree.
//!
//! Handing a step to another core takes from half a microsecond to several, depending on the machine, its load, and where
//! its threads happen to run. So the crew times small trees, and now and then tries the other way. No tree depends on it.

use std::time::{Duration, Instant};

use crate::kernels::team::Team;

/// The least work, counted in additions to bins, that a step is shared for.
const LEAST_SHARED_WORK: usize = 3000;
/// Sharing always pays where a leaf takes this long.
const SLOW_PACE: Duration = Duration::from_micros(25);
/// The last two of so many trees try the other way. The first of those moves data between caches, and is not timed.
const TREES_PER_TRIAL: usize = 32;
const TREES_BEFORE_FIRST_TRIAL: usize = 3;

pub(super) struct Crew {
    team: Team,
    is_sharing: bool,
    /// The place of the next tree between two trials.
    tree: usize,
    began: Instant,
    /// During a trial, the time for each leaf in the tree before it.
    usual_pace: Option<Duration>,
}

impl Crew {
    pub fn new(threads: usize) -> Self {
        let tree = TREES_PER_TRIAL - 2 - TREES_BEFORE_FIRST_TRIAL;
        Self { team: Team::new(threads), is_sharing: true, tree, began: Instant::now(), usual_pace: None }
    }

    pub fn shares(&self, work: usize) -> bool {
        self.is_sharing && work >= LEAST_SHARED_WORK
    }

    /// Does the work for each item, on a thread each if its `amount` is enough.
    pub fn for_each<T: Send>(&mut self, items: &mut [T], amount: usize, work: impl Fn(usize, &mut T) + Sync) {
        if items.len() > 1 && self.shares(amount) {
            self.team.for_each(items, work);
        } else {
            items.iter_mut().enumerate().for_each(|(index, item)| work(index, item));
        }
    }

    pub fn begin_tree(&mut self) {
        self.began = Instant::now();
    }

    pub fn end_tree(&mut self, leaves: usize) {
        let pace = self.began.elapsed() / leaves as u32;
        self.tree = (self.tree + 1) % TREES_PER_TRIAL;
        if self.tree == TREES_PER_TRIAL - 2 && (pace < SLOW_PACE || !self.is_sharing) {
            self.usual_pace = Some(pace);
            self.is_sharing = !self.is_sharing;
        } else if self.tree == 0 && self.usual_pace.take().is_some_and(|usual| usual < pace) {
            self.is_sharing = !self.is_sharing;
        }
    }
}
