//! Side work on a thread of its own, so that whoever asks never waits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crossbeam_channel::{Receiver, Sender, TryRecvError, unbounded};

use super::Wake;
use super::jobs::guarded;

/// Lowers this thread's priority somewhat, so that a frame does not wait while every core is busy.
pub(super) fn give_way_to_the_window() {
    const BELOW_NORMAL: u8 = 25;
    if let Ok(priority) = BELOW_NORMAL.try_into() {
        // Where the system refuses, frames are only a little slower.
        thread_priority::ThreadPriority::Crossplatform(priority).set_for_current().ok();
    }
}

#[derive(Default)]
struct Shared {
    cancelled: AtomicBool,
    progress: AtomicU64,
}

/// A task's side of its handle.
pub struct Control<T> {
    shared: Arc<Shared>,
    results: Sender<Result<T, String>>,
    wake: Wake,
}

impl<T> Control<T> {
    /// Reports the share done, and answers whether to go on.
    pub fn go_on(&self, progress: f64) -> bool {
        self.shared.progress.store(progress.to_bits(), Ordering::Relaxed);
        !self.shared.cancelled.load(Ordering::Relaxed)
    }

    pub fn give(&self, result: T) {
        self.results.send(Ok(result)).ok();
        (self.wake)();
    }
}

/// Work that gives any number of results. Dropping the handle cancels it.
pub struct Task<T> {
    shared: Arc<Shared>,
    results: Receiver<Result<T, String>>,
    over: bool,
}

impl<T: Send + 'static> Task<T> {
    pub fn spawn(wake: &Wake, work: impl FnOnce(&Control<T>) -> Result<(), String> + Send + 'static) -> Self {
        let (sender, results) = unbounded();
        let (shared, wake) = (Arc::<Shared>::default(), wake.clone());
        let control = Control { shared: shared.clone(), results: sender, wake: wake.clone() };
        std::thread::spawn(move || {
            give_way_to_the_window();
            if let Err(message) = guarded(|| work(&control)).flatten() {
                control.results.send(Err(message)).ok();
            }
            drop(control);
            wake();
        });
        Self { shared, results, over: false }
    }

    /// The next result or failure, if one has come.
    pub fn poll(&mut self) -> Option<Result<T, String>> {
        self.results.try_recv().inspect_err(|error| self.over = *error == TryRecvError::Disconnected).ok()
    }

    /// Whether the work has ended and `poll` has given all its results.
    pub fn is_over(&self) -> bool {
        self.over
    }

    pub fn progress(&self) -> f32 {
        f64::from_bits(self.shared.progress.load(Ordering::Relaxed)) as f32
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.shared.cancelled.store(true, Ordering::Relaxed);
    }
}

/// A value that is computed in the background whenever its key changes. Until the new one is
/// ready, the one before stays on show; keys that come and go meanwhile are skipped.
pub struct Latest<K, T> {
    asked: Option<K>,
    task: Option<Task<T>>,
    value: Option<T>,
}

impl<K, T> Default for Latest<K, T> {
    fn default() -> Self {
        Self { asked: None, task: None, value: None }
    }
}

impl<K: Clone + PartialEq + Send + 'static, T: Send + 'static> Latest<K, T> {
    /// Returns whether the value is new.
    pub fn update(&mut self, key: K, wake: &Wake, compute: impl FnOnce(K) -> T + Send + 'static) -> bool {
        let outcome = self.task.as_mut().and_then(Task::poll);
        let fresh = outcome.is_some();
        if let Some(outcome) = outcome {
            (self.task, self.value) = (None, outcome.ok());
        }
        if self.task.is_none() && self.asked.as_ref() != Some(&key) {
            self.asked = Some(key.clone());
            self.task = Some(Task::spawn(wake, move |control| {
                control.give(compute(key));
                Ok(())
            }));
        }
        fresh
    }

    pub fn value(&self) -> Option<&T> {
        self.value.as_ref()
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_some()
    }
}
