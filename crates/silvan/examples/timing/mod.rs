//! The timer of the benchmarks' examples, here and in `silvan-cli`.

use std::time::Instant;

/// Runs `work` so many times, and at least once. Returns the least seconds that it took, and its last result.
pub fn fastest<T, E>(repeats: usize, work: impl Fn() -> Result<T, E>) -> Result<(f64, T), E> {
    let timed = || {
        let start = Instant::now();
        let result = work()?;
        Ok((start.elapsed().as_secs_f64(), result))
    };
    let best = (1..repeats).try_fold(f64::INFINITY, |best, _| timed().map(|(seconds, _)| best.min(seconds)))?;
    timed().map(|(seconds, result)| (best.min(seconds), result))
}
