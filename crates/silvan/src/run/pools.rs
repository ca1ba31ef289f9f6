//! Lends each call a thread pool of its own, so that a short call never waits behind another thread's long one.

use std::sync::{Arc, Mutex};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Result;
use crate::error::within_limit;
use crate::limits::MAX_THREADS;

/// So many pools are kept for later calls. Callers beyond that many at once get a pool that ends with their call.
const MOST_KEPT: usize = 8;

struct KeptPool {
    process: u32,
    threads: usize,
    pool: Arc<ThreadPool>,
}

impl KeptPool {
    /// A call holds a reference for as long as it runs.
    fn is_idle(&self) -> bool {
        Arc::strong_count(&self.pool) == 1
    }
}

/// An idle pool of this many threads; zero means one for each core.
pub(super) fn lend(threads: usize) -> Result<Arc<ThreadPool>> {
    static KEPT: Mutex<Vec<KeptPool>> = Mutex::new(Vec::new());
    within_limit(threads, MAX_THREADS, "threads")?;
    let build = || {
        let builder = ThreadPoolBuilder::new().num_threads(threads).thread_name(|index| format!("silvan-{index}"));
        builder.build().map(Arc::new).map_err(std::io::Error::other)
    };
    // Waiting could last for ever in a child that was forked while the lock was held.
    let Ok(mut kept) = KEPT.try_lock() else {
        return Ok(build()?);
    };
    let process = std::process::id();
    // A `fork` leaves the threads behind, and dropping a parent's pool would signal them.
    kept.extract_if(.., |kept| kept.process != process).for_each(std::mem::forget);
    if let Some(idle) = kept.iter().find(|kept| kept.threads == threads && kept.is_idle()) {
        return Ok(idle.pool.clone());
    }
    kept.retain(|kept| !kept.is_idle());
    let pool = build()?;
    if kept.len() < MOST_KEPT {
        kept.push(KeptPool { process, threads, pool: pool.clone() });
    }
    Ok(pool)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_that_overlap_never_share_a_pool() {
        let pools: Vec<_> = (0..MOST_KEPT + 2).map(|_| lend(1).unwrap()).collect();
        for (index, pool) in pools.iter().enumerate() {
            assert!(!pools[..index].iter().any(|earlier| Arc::ptr_eq(earlier, pool)));
        }
    }
}
