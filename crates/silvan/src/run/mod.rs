//! How a long call runs: on which threads, and who watches it.

mod pools;

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use fearless_simd::Level;
use rayon::prelude::*;

use crate::{Error, Result};

const REPORT_INTERVAL: Duration = Duration::from_millis(50);

/// How far a call has come: trees when fitting, rows when predicting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The steps finished.
    pub done: usize,
    /// The steps in all, as far as they are known.
    pub total: usize,
}

/// Watches a long call. It is only ever called on the caller's own thread: about 20 times a second, and at the end.
pub trait Observer {
    /// Returning `Break` ends the call with [`Error::Cancelled`].
    fn observe(&self, progress: Progress) -> ControlFlow<()>;
}

impl<F: Fn(Progress) -> ControlFlow<()>> Observer for F {
    fn observe(&self, progress: Progress) -> ControlFlow<()> {
        self(progress)
    }
}

/// The threads and the observer of a call. Neither changes its result.
///
/// ```
/// use silvan::{Progress, Run};
/// use std::ops::ControlFlow;
///
/// let report = |progress: Progress| {
///     eprintln!("{} of {}", progress.done, progress.total);
///     ControlFlow::Continue(())
/// };
/// let run = Run::new().threads(2).observer(&report);
/// ```
#[derive(Clone, Copy)]
pub struct Run<'a> {
    threads: usize,
    observer: Option<&'a dyn Observer>,
    pub(crate) level: Level,
    is_nested: bool,
}

/// A [`Run`] without its observer, which a result can keep for work that it does later.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unobserved {
    threads: usize,
    level: Level,
    is_nested: bool,
}

impl Unobserved {
    pub fn of(Run { threads, level, is_nested, .. }: Run) -> Self {
        Self { threads, level, is_nested }
    }

    pub fn run(self) -> Run<'static> {
        Run { threads: self.threads, observer: None, level: self.level, is_nested: self.is_nested }
    }
}

impl Default for Run<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Run<'a> {
    /// Every core, and no observer.
    pub fn new() -> Self {
        Self { threads: 0, observer: None, level: Level::new(), is_nested: false }
    }

    /// Uses this many threads; zero means every core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Reports progress to an observer, which may cancel the call.
    pub fn observer(self, observer: &'a dyn Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Tells the observer of work that is done on the caller's own thread, and fails if it cancels.
    pub(crate) fn report(self, progress: Progress) -> Result<()> {
        let is_cancelled = self.observer.is_some_and(|observer| observer.observe(progress).is_break());
        if is_cancelled { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Runs `work` in a thread pool, while this thread serves the observer.
    pub(crate) fn execute<T: Send>(self, total: usize, work: impl FnOnce(&Job) -> Result<T> + Send) -> Result<T> {
        let job = &Job::new(self.level);
        job.expect(total);
        if self.is_nested {
            return work(job);
        }
        let pool = pools::lend(self.threads)?;
        let Some(observer) = self.observer else {
            return pool.install(|| work(job));
        };
        let report = || {
            let progress = Progress { done: job.done.load(Relaxed), total: job.total.load(Relaxed) };
            if job.check().is_ok() && observer.observe(progress).is_break() {
                job.cancelled.store(true, Relaxed);
            }
        };
        let (sender, receiver) = channel();
        let result = pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(job))));
            loop {
                match receiver.recv_timeout(REPORT_INTERVAL) {
                    Err(RecvTimeoutError::Timeout) => report(),
                    // The sender only goes away in a panic, which the scope passes on.
                    finished => return finished.unwrap_or(Err(Error::Cancelled)),
                }
            }
        })?;
        report();
        job.check().map(|()| result)
    }
}

/// What the threads of one call share.
pub(crate) struct Job {
    pub level: Level,
    done: AtomicUsize,
    total: AtomicUsize,
    cancelled: AtomicBool,
}

impl Job {
    pub fn new(level: Level) -> Self {
        Self { level, done: AtomicUsize::new(0), total: AtomicUsize::new(0), cancelled: AtomicBool::new(false) }
    }

    /// For a call within this one, which stays on its threads.
    pub fn run(&self) -> Run<'static> {
        Run { threads: 0, observer: None, level: self.level, is_nested: true }
    }

    pub fn expect(&self, steps: usize) {
        self.total.store(steps, Relaxed);
    }

    /// For work whose length shows only as it goes.
    pub fn expect_more(&self, steps: usize) {
        self.total.fetch_add(steps, Relaxed);
    }

    pub fn advance(&self, steps: usize) {
        self.done.fetch_add(steps, Relaxed);
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// Does the `work` for each index, and returns the results in order. Each thread takes the next index when it is free,
/// and keeps one set of `buffers` for all of them.
pub(crate) fn share_out<B, T: Send>(
    indices: Range<usize>,
    buffers: impl Fn() -> B + Sync,
    work: impl Fn(&mut B, usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(indices.start);
    let worker = |_| {
        let (mut own, mut results) = (None, Vec::new());
        while let Some(index) = Some(next.fetch_add(1, Relaxed)).filter(|&index| index < indices.end) {
            results.push((index, work(own.get_or_insert_with(&buffers), index)?));
        }
        Ok(results)
    };
    let workers = (0..rayon::current_num_threads().min(indices.len())).into_par_iter().with_max_len(1);
    let mut results: Vec<_> = workers.map(worker).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
