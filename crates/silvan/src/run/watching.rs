//! The two ways in which the caller's thread serves an observer, which no other thread may call.
//!
//! A thread from outside the pool waits for the work, and reports at intervals. A thread of the pool must not wait:
//! the pool would lose it, and a pool whose threads all waited would never finish. So it works, and reports whenever
//! it passes a point of the work at which a report is due.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use rayon::ThreadPool;
use scoped_tls_hkt::scoped_thread_local;

use crate::{Error, Result};

const REPORT_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
struct Reporter<'a> {
    is_due: &'a AtomicBool,
    report: &'a dyn Fn(),
}

scoped_thread_local!(static REPORTER: for<'a> Reporter<'a>);

/// Runs `work` on a pool that this thread is no part of.
pub(super) fn while_waiting<T: Send>(
    pool: &ThreadPool,
    report: &dyn Fn(),
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let (sender, receiver) = channel();
    pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(work())));
        loop {
            match receiver.recv_timeout(REPORT_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => report(),
                // The sender only goes away in a panic, which the scope passes on.
                finished => return finished.unwrap_or(Err(Error::Cancelled)),
            }
        }
    })
}

/// Runs `work` on this thread, which reports from within [`report_if_due`].
pub(super) fn while_working<T>(report: &dyn Fn(), work: impl FnOnce() -> Result<T>) -> Result<T> {
    let is_due = &AtomicBool::new(false);
    thread::scope(|scope| {
        // The work asks too often to read a clock each time, so a sleeping thread keeps the time until this is dropped.
        let (_running, ended) = channel::<()>();
        thread::Builder::new().name("silvan-timer".into()).spawn_scoped(scope, move || {
            while ended.recv_timeout(REPORT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                is_due.store(true, Relaxed);
            }
        })?;
        REPORTER.set(Reporter { is_due, report }, work)
    })
}

/// It does nothing on a thread that is not within [`while_working`].
#[inline]
pub(super) fn report_if_due() {
    if REPORTER.is_set() {
        REPORTER.with(|reporter| {
            if reporter.is_due.load(Relaxed) {
                report_now(reporter);
            }
        });
    }
}

#[cold]
fn report_now(reporter: Reporter) {
    // An observer may call the engine, and must not be called again from within itself.
    REPORTER.set(Reporter { is_due: &AtomicBool::new(false), ..reporter }, reporter.report);
    reporter.is_due.store(false, Relaxed);
}
