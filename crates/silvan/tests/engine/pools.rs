//! Calls from within the caller's own rayon pool.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::sync::Barrier;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use silvan::{Algorithm, Error, Progress, Run, Settings, Synthetic};

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

fn booster(seed: u64) -> Settings {
    Settings::new(Algorithm::Boosting).tune(false).trees(8).seed(seed)
}

#[test]
fn many_boosters_fit_side_by_side_and_are_the_same_models() {
    // The table is large enough for threads to share a tree.
    let data = Synthetic::regression().rows(6000).dataset().unwrap();
    let alone = Vec::from_iter((0..12).map(|seed| booster(seed).fit(&data, Run::new().threads(1)).unwrap()));
    for threads in [1, 2, 5] {
        let fit = |seed: u64| {
            let last = Cell::new(None);
            let watch = |progress: Progress| {
                last.set(Some(progress));
                ControlFlow::Continue(())
            };
            let run = [Run::new(), Run::new().observer(&watch), Run::new().threads(3)][seed as usize % 3];
            let model = booster(seed).fit(&data, run).unwrap();
            assert_eq!(last.get().is_some_and(|last| last.done == last.total), seed % 3 == 1);
            model
        };
        assert!(pool(threads).install(|| (0..12).into_par_iter().map(fit).collect::<Vec<_>>()) == alone);
    }
}

#[test]
fn a_fit_ends_while_every_other_thread_of_the_pool_is_taken() {
    let data = Synthetic::regression().rows(6000).dataset().unwrap();
    let all = Barrier::new(3);
    let trees = pool(3).broadcast(|thread| {
        all.wait();
        let run = Run::new().observer(&|_| ControlFlow::Continue(()));
        let fit = |settings: Settings| settings.fit(&data, run).unwrap().trees().len();
        let trees = (thread.index() == 0).then(|| [booster(0), Settings::default().trees(2).max_depth(4)].map(fit));
        all.wait();
        trees
    });
    assert_eq!(trees[0], Some([8, 2]));
}

#[test]
fn an_observer_in_a_pool_sees_progress_on_its_own_thread_and_can_cancel() {
    let data = Synthetic::classification().rows(2000).dataset().unwrap();
    for threads in [1, 3] {
        pool(threads).install(|| {
            let caller = std::thread::current().id();
            let seen = RefCell::new(Vec::new());
            let watch = |progress: Progress| {
                assert_eq!(std::thread::current().id(), caller);
                seen.borrow_mut().push(progress);
                if progress.done > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let result = Settings::default().trees(1_000_000).fit(&data, Run::new().observer(&watch));
            assert!(matches!(result, Err(Error::Cancelled)));
            assert!(seen.take().last().is_some_and(|last| (1..last.total).contains(&last.done)));
        });
    }
}
