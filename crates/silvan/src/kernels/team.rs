//! Shares steps of a few microseconds among threads, which is too fine for a pool that lets its threads sleep.
//!
//! A *member* is a task of the pool that watches one slot for work, and leaves once none has come for a while. The
//! leader takes back whatever no member has begun, so a busy pool or machine delays nothing but work under way.

#![allow(unsafe_code)]

use std::hint::spin_loop;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::time::{Duration, Instant};

use super::memory::prefetch_bytes;

/// How long a member waits for work.
const PATIENCE: Duration = Duration::from_micros(200);
/// The looks at a slot between two looks at the clock, or before the leader lets other threads run.
const SPINS: usize = 1 << 8;

/// In a slot, it says that the member has begun.
const BEGUN: *mut () = ptr::dangling_mut();

pub(crate) struct Team {
    slots: Vec<Arc<Slot>>,
}

/// It has cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Slot {
    /// Null, the address of a [`Step`] on the leader's stack, or [`BEGUN`]. Only the leader stores an address, and
    /// whoever swaps that out does the work.
    step: AtomicPtr<()>,
    is_watched: AtomicBool,
    /// Whether a part of the member's ever panicked. The panic's own message is printed where it happens.
    has_failed: AtomicBool,
}

/// All that a member reads to do its part, in one place, since each further cache line that it has to follow from the
/// leader's core costs as much as a small part.
#[repr(C)]
struct Step<T, W> {
    /// It comes first, so that a member finds it without knowing the types.
    work_on: WorkOn,
    items: *mut T,
    work: W,
}

type WorkOn = unsafe fn(*const (), usize);

impl<T: Send, W: Fn(usize, &mut T) + Sync> Step<T, W> {
    /// # Safety
    /// `step` is the address of a live step of this type, and no one else works on this part of its items.
    unsafe fn work_on(step: *const (), part: usize) {
        prefetch_bytes(step.cast(), size_of::<Self>());
        // SAFETY: as the caller promises. The bounds on the types let any thread use the work and the item.
        let (step, item) = unsafe { (&*step.cast::<Self>(), &mut *(*step.cast::<Self>()).items.add(part)) };
        (step.work)(part, item);
    }
}

impl Team {
    /// Of so many threads, the leader included.
    pub fn new(threads: usize) -> Self {
        Self { slots: (1..threads).map(|_| Arc::default()).collect() }
    }

    /// Does the work for each item, of which there is at most one for each thread. An item goes to the same thread
    /// each time, if that is free, so its data stays in one cache.
    pub fn for_each<T: Send, W: Fn(usize, &mut T) + Sync>(&mut self, items: &mut [T], work: W) {
        let Some(others) = items.len().checked_sub(1) else { return };
        let slots = &self.slots[..others];
        let step = Step { work_on: Step::<T, W>::work_on, items: items.as_mut_ptr(), work };
        let address = ptr::from_ref(&step).cast_mut().cast::<()>();
        // SAFETY: it is called for the first part, and for those that were taken back from their slots.
        let step = |part: usize| unsafe { (step.work_on)(address, part) };

        // Nothing may unwind from here on until every slot is null again, since members may be reading this stack.
        let mut outcome = catch_unwind(AssertUnwindSafe(|| {
            for (part, slot) in (1..).zip(slots) {
                slot.step.store(address, Release);
                if !slot.is_watched.load(Relaxed) {
                    slot.is_watched.store(true, Relaxed);
                    let slot = slot.clone();
                    let leader = rayon::current_thread_index();
                    rayon::spawn(move || slot.watch(part, leader));
                }
            }
            step(0);
        }));
        for (part, slot) in (1..).zip(slots) {
            if slot.step.load(Relaxed) == address
                && slot.step.compare_exchange(address, ptr::null_mut(), Relaxed, Relaxed).is_ok()
            {
                outcome = outcome.and(catch_unwind(AssertUnwindSafe(|| step(part))));
            }
        }
        for slot in slots {
            outcome = outcome.and(slot.wait());
        }
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
    }
}

impl Slot {
    fn watch(self: Arc<Self>, part: usize, leader: Option<usize>) {
        // In a busy pool no other thread takes this task, and the leader comes to it later. It would wait for itself.
        let is_member = rayon::current_thread_index() != leader;
        let mut idle_since = None;
        // The other reference is the team's.
        while is_member
            && Arc::strong_count(&self) > 1
            && idle_since.is_none_or(|since: Instant| since.elapsed() < PATIENCE)
        {
            let has_worked = (0..SPINS).any(|_| self.try_work(part));
            idle_since = if has_worked { None } else { idle_since.or_else(|| Some(Instant::now())) };
        }
        self.is_watched.store(false, Relaxed);
    }

    fn try_work(&self, part: usize) -> bool {
        // The address that is swapped out may be a later step's than the one that was first seen.
        let begin = |address: *mut ()| (!address.is_null() && address != BEGUN).then_some(BEGUN);
        let Ok(address) = self.step.fetch_update(Acquire, Relaxed, begin) else {
            spin_loop();
            return false;
        };
        // SAFETY: this thread swapped the address out, so the part is its own, and the leader keeps the step alive until
        // the slot is null. A step begins with its own `work_on`.
        let work = || unsafe { (*address.cast::<WorkOn>())(address, part) };
        if catch_unwind(AssertUnwindSafe(work)).is_err() {
            self.has_failed.store(true, Relaxed);
        }
        self.step.store(ptr::null_mut(), Release);
        true
    }

    /// Until the member is done. It passes on the member's panic.
    fn wait(&self) -> std::thread::Result<()> {
        for spins in 0.. {
            if self.step.load(Acquire).is_null() {
                break;
            }
            if spins < 16 * SPINS { spin_loop() } else { std::thread::yield_now() }
        }
        if self.has_failed.load(Relaxed) { Err(Box::new("a thread of the team panicked")) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_threads(threads: usize, work: impl FnOnce() + Send) {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work);
    }

    #[test]
    fn every_part_is_done_once_however_many_threads_are_free() {
        for threads in [1, 2, 5] {
            on_threads(threads, || {
                let (mut team, mut sums) = (Team::new(4), [0; 4]);
                for step in 0..2000 {
                    team.for_each(&mut sums[..1 + step % 4], |part, sum| *sum += part + 1);
                }
                assert_eq!(sums, [2000, 3000, 3000, 2000]);
            });
        }
    }

    #[test]
    fn a_leader_does_not_serve_as_its_own_member() {
        on_threads(1, || {
            let (slot, mut done) = (Arc::<Slot>::default(), [false; 2]);
            let work = |_, done: &mut bool| *done = true;
            fn step_of<T: Send, W: Fn(usize, &mut T) + Sync>(items: &mut [T], work: W) -> Step<T, W> {
                Step { work_on: Step::<T, W>::work_on, items: items.as_mut_ptr(), work }
            }
            let step = step_of(&mut done, work);
            slot.step.store(ptr::from_ref(&step).cast_mut().cast(), Release);
            slot.clone().watch(1, rayon::current_thread_index());
            assert!(!slot.step.load(Acquire).is_null(), "it looked for work");
            slot.clone().watch(1, None);
            assert_eq!(done, [false, true]);
        });
    }

    #[test]
    fn a_panic_reaches_the_leader_once_all_parts_are_done() {
        on_threads(2, || {
            for failing in [0, 1] {
                // Neither part goes on until both have begun, so a member has the second.
                let (both, mut done) = (std::sync::Barrier::new(2), [false; 2]);
                let work = |part, done: &mut bool| {
                    both.wait();
                    assert_ne!(part, failing);
                    *done = true;
                };
                let mut team = Team::new(2);
                assert!(catch_unwind(AssertUnwindSafe(|| team.for_each(&mut done, work))).is_err());
                assert!(done[1 - failing]);
            }
        });
    }
}
