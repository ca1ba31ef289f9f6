//! How a long call runs: on which threads, and who watches it.

mod pools;
mod watching;

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use fearless_simd::Level;
use rayon::prelude::*;

use crate::{Error, Result};

/// How far a call has come: trees when fitting, rows when predicting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The steps finished.
    pub done: usize,
    /// The steps in all, as far as they are known.
    pub total: usize,
}

/// Watches a long call. It is only ever called on the caller's own thread: about 20 times a second, and at the end.
///
/// Within a rayon pool that thread shares in the work, and reports only while it has some.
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
/// A call from within a rayon pool, as in `ThreadPool::install` or a parallel iterator, runs on that pool. Any other
/// call gets a pool of its own, and so does one that asks for another number of [threads](Self::threads).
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
    /// The caller's rayon pool or else every core, and no observer.
    pub fn new() -> Self {
        Self { threads: 0, observer: None, level: Level::new(), is_nested: false }
    }

    /// Uses this many threads; zero means the caller's rayon pool or else every core.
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
        let report = || {
            let progress = Progress { done: job.done.load(Relaxed), total: job.total.load(Relaxed) };
            if !job.cancelled.load(Relaxed) && self.report(progress).is_err() {
                job.cancelled.store(true, Relaxed);
            }
        };
        // Boxing it keeps one copy of the code that follows for each type of result, and not for each call.
        let work: Box<dyn FnOnce() -> Result<T> + Send> = Box::new(|| work(job));
        let is_in_pool = rayon::current_thread_index().is_some();
        let stays = self.is_nested || is_in_pool && [0, rayon::current_num_threads()].contains(&self.threads);
        let result = match self.observer {
            None if stays => work(),
            Some(_) if stays => watching::while_working(&report, work),
            // A thread of another pool would start that pool's tasks while it waited here, each with one more pool.
            None if !is_in_pool => pools::lend(self.threads)?.install(work),
            _ => watching::while_waiting(&*pools::lend(self.threads)?, &report, work),
        }?;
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
        watching::report_if_due();
    }

    /// Fails once the call is cancelled. The observer may be called from here, so hold no lock across it.
    #[inline]
    pub fn check(&self) -> Result<()> {
        watching::report_if_due();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_stays_in_its_callers_pool_unless_it_asks_for_other_threads() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).thread_name(|_| "caller".into()).build().unwrap();
        let place = |_: &Job| Ok((std::thread::current().name() == Some("caller"), rayon::current_num_threads()));
        for (threads, expected) in [(0, (true, 3)), (3, (true, 3)), (1, (false, 1)), (4, (false, 4))] {
            pool.install(|| {
                let run = Run::new().threads(threads);
                assert_eq!(run.execute(0, place).unwrap(), expected);
                assert_eq!(run.observer(&|_| ControlFlow::Continue(())).execute(0, place).unwrap(), expected);
            });
        }
    }
}
