//! The options of every verb.

use clap::Args;
use clap::builder::RangedU64ValueParser;
use rayon::{ThreadPool, ThreadPoolBuilder};
use silvan::Run;
use silvan::limits::MAX_THREADS;

use crate::console::Bar;
use crate::failure::{Failure, Result};

#[derive(Args)]
#[command(next_help_heading = "Running", next_display_order = 100)]
pub struct Common {
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The number of threads, which does not change any result [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_THREADS as u64))]
    threads: Option<usize>,
}

impl Common {
    /// The chosen threads, for a short call of the engine.
    pub fn run(&self) -> Run<'static> {
        Run::new().threads(self.threads.unwrap_or(0))
    }

    /// Calls the engine on the chosen threads, with a progress bar that counts `steps`.
    pub fn watched<T>(&self, steps: &str, call: impl FnOnce(Run) -> T) -> T {
        call(self.run().observer(&Bar::new(steps)))
    }

    /// The threads on which tables are read.
    pub fn reading_pool(&self) -> Result<ThreadPool> {
        let pool = ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0)).build();
        pool.map_err(|cause| Failure::Failed(format!("cannot start threads ({cause}); ask for fewer with --threads")))
    }
}
