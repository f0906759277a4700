//! Background work, so that the caller never blocks.
//!
//! In a browser the work goes to a worker that shares no memory, so it must be a listed [`Job`](super::Job) and not a
//! closure. Only work that takes a few milliseconds may be a closure, which a browser runs between frames.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use anyhow::anyhow;
use crossbeam_channel::{Receiver, Sender, TryRecvError, unbounded};

use super::driver::side;
use super::job::Listed;
use super::task::guarded;

/// The listener that a background thread notifies when it has a new result.
pub type Wake = Arc<dyn Listener>;

/// Receives notifications from background work. Its methods are called on the work's own thread.
pub trait Listener: Send + Sync {
    /// Called when there is a new result to show.
    fn wake(&self);

    /// Called when a task has failed and the user should be told.
    fn report(&self, _failure: &str) {}

    fn progress(&self, _share: f64) {}
}

impl<F: Fn() + Send + Sync> Listener for F {
    fn wake(&self) {
        self();
    }
}

#[derive(Default)]
struct Shared {
    cancelled: AtomicBool,
    progress: AtomicU64,
}

/// The task's end of a `Background` handle, through which it sends progress and results.
pub struct Control<T> {
    shared: Arc<Shared>,
    results: Sender<anyhow::Result<T>>,
    wake: Wake,
    reports: bool,
}

impl<T> Control<T> {
    pub(super) fn new(results: Sender<anyhow::Result<T>>, wake: Wake, reports: bool) -> Self {
        Self {
            shared: Arc::default(),
            results,
            wake,
            reports,
        }
    }

    /// Returns a function that tells whether the handle has been dropped.
    pub(super) fn cancellation(&self) -> impl Fn() -> bool + use<T> {
        let shared = self.shared.clone();
        move || shared.cancelled.load(Ordering::Relaxed)
    }

    /// Reports the fraction done. Returns false if the task has been cancelled.
    pub fn on_progress(&self, progress: f64) -> bool {
        self.shared
            .progress
            .store(progress.to_bits(), Ordering::Relaxed);
        self.wake.progress(progress);
        !self.shared.cancelled.load(Ordering::Relaxed)
    }

    pub fn give(&self, result: T) {
        self.results.send(Ok(result)).ok();
        self.wake.wake();
    }

    pub(super) fn run(
        self,
        thread: std::io::Result<()>,
        work: impl FnOnce(&Self) -> anyhow::Result<()>,
    ) {
        let outcome = match thread {
            Ok(()) => guarded(|| work(&self)).unwrap_or_else(|panic| Err(panic.into())),
            Err(error) => Err(anyhow!("no thread could be started ({error})")),
        };
        self.finish(outcome);
    }

    pub(super) fn finish(self, outcome: anyhow::Result<()>) {
        let reports = self.reports && !self.cancellation()();
        let Self { results, wake, .. } = self;
        if let Err(failure) = outcome {
            if reports {
                wake.report(&failure.to_string());
            }
            results.send(Err(failure)).ok();
        }
        // Close the channel first, so that the woken handle sees that the task is over.
        drop(results);
        wake.wake();
    }
}

/// Work that gives any number of results. Dropping the handle cancels it.
pub struct Background<T> {
    shared: Arc<Shared>,
    results: Receiver<anyhow::Result<T>>,
    over: bool,
}

impl<T: Send + 'static> Background<T> {
    /// Starts a job. A failure is reported to the listener, unless the task was cancelled. `poll` also returns it.
    pub fn spawn<J: Listed<Output = T>>(wake: &Wake, input: J::Input, _job: J) -> Self {
        let (task, control) = Self::new(wake, true);
        side::run_in_worker::<J>(input, control);
        task
    }

    /// Like `spawn`, but a failure is only returned by `poll`, for a caller that displays the failure itself.
    pub fn spawn_unreported<J: Listed<Output = T>>(wake: &Wake, input: J::Input, _job: J) -> Self {
        let (task, control) = Self::new(wake, false);
        side::run_in_worker::<J>(input, control);
        task
    }

    /// Like `spawn_unreported`, but it waits for a value from a runner, and makes the job's input from that value.
    pub fn spawn_after<A: Send + 'static, J: Listed<Output = T>>(
        wake: &Wake,
        awaited: Receiver<A>,
        input: impl FnOnce(A) -> J::Input + Send + 'static,
        _job: J,
    ) -> Self {
        let (task, control) = Self::new(wake, false);
        side::when_ready(awaited, move |arrived| match arrived {
            Some(arrived) => side::run_in_worker::<J>(input(arrived), control),
            None => control.finish(Err(anyhow!(
                "Nothing was saved, since training has stopped."
            ))),
        });
        task
    }
}

impl<T> Background<T> {
    fn new(wake: &Wake, reports: bool) -> (Self, Control<T>) {
        let (sender, results) = unbounded();
        let control = Control::new(sender, wake.clone(), reports);
        (
            Self {
                shared: control.shared.clone(),
                results,
                over: false,
            },
            control,
        )
    }

    /// The next result or failure, if one has come.
    pub fn poll(&mut self) -> Option<anyhow::Result<T>> {
        self.results
            .try_recv()
            .inspect_err(|error| self.over = *error == TryRecvError::Disconnected)
            .ok()
    }

    /// Whether the work has ended and `poll` has given all its results.
    pub fn is_over(&self) -> bool {
        self.over
    }

    pub fn progress(&self) -> f32 {
        f64::from_bits(self.shared.progress.load(Ordering::Relaxed)) as f32
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.shared.cancelled.store(true, Ordering::Relaxed);
    }
}

/// A value that is recomputed in the background whenever its key changes. The previous value stays available until the
/// new one is ready. Keys that are superseded in the meantime are skipped.
pub struct Latest<K, T> {
    asked: Option<K>,
    task: Option<Background<T>>,
    value: Option<T>,
    /// Failures in a row are reported once, since the key may change with every frame.
    is_failing: bool,
}

impl<K, T> Default for Latest<K, T> {
    fn default() -> Self {
        Self {
            asked: None,
            task: None,
            value: None,
            is_failing: false,
        }
    }
}

impl<K: Clone + PartialEq + Send + 'static, T: Send + 'static> Latest<K, T> {
    /// Recomputes the value if the key has changed. `compute` must be quick. Returns true if a new result has arrived.
    pub fn update(
        &mut self,
        key: K,
        wake: &Wake,
        compute: impl FnOnce(K) -> T + Send + 'static,
    ) -> bool {
        let fresh = self.poll(wake);
        self.ask(key, wake, compute);
        fresh
    }

    /// The second half of `update`: starts the work, unless the key is the same or earlier work has not been polled.
    pub fn ask(&mut self, key: K, wake: &Wake, compute: impl FnOnce(K) -> T + Send + 'static) {
        self.start(key, wake, |key, control| {
            let work = move |control: &Control<T>| {
                control.give(compute(key));
                Ok(())
            };
            side::run(Box::new(move |thread| control.run(thread, work)));
        });
    }

    /// Like `update`, for work that may take longer than a frame. `input` makes the job's input from the key.
    pub fn update_in_worker<J: Listed<Output = T>>(
        &mut self,
        key: K,
        wake: &Wake,
        input: impl FnOnce(K) -> J::Input,
        _job: J,
    ) -> bool {
        let fresh = self.poll(wake);
        self.start(key, wake, |key, control| {
            side::run_in_worker::<J>(input(key), control)
        });
        fresh
    }

    /// The first half of `update`: takes a result that has arrived, and returns true if there was one.
    pub fn poll(&mut self, wake: &Wake) -> bool {
        let outcome = self.task.as_mut().and_then(Background::poll);
        let fresh = outcome.is_some();
        if let Some(outcome) = outcome {
            if let Err(failure) = &outcome
                && !self.is_failing
            {
                wake.report(&failure.to_string());
            }
            self.is_failing = outcome.is_err();
            self.task = None;
            self.value = outcome.ok();
        }
        fresh
    }

    fn start(&mut self, key: K, wake: &Wake, start: impl FnOnce(K, Control<T>)) {
        if self.task.is_none() && self.asked.as_ref() != Some(&key) {
            self.asked = Some(key.clone());
            let (task, control) = Background::new(wake, false);
            start(key, control);
            self.task = Some(task);
        }
    }

    pub fn value(&self) -> Option<&T> {
        self.value.as_ref()
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_some()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crate::runner::{Job, JobList, JobVisitor};

    #[derive(Default)]
    struct Reports(Mutex<Vec<String>>);

    impl Listener for Reports {
        fn wake(&self) {}

        fn report(&self, failure: &str) {
            self.0.lock().unwrap().push(failure.to_owned());
        }
    }

    /// Fails with its input as the cause, or panics without one.
    #[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
    struct Failing;

    impl Job for Failing {
        type Input = Option<String>;
        type Output = ();

        fn run(cause: Self::Input, control: &Control<()>) -> anyhow::Result<()> {
            let Some(cause) = cause else { panic!("a bug") };
            while cause == "cancelled" && control.on_progress(0.0) {
                std::thread::yield_now();
            }
            Err(anyhow!(cause))
        }
    }

    impl JobList for Failing {
        fn visit(self, visitor: impl JobVisitor) {
            visitor.visit::<Self>();
        }
    }

    impl Listed for Failing {
        type List = Self;
        const NAME: Self = Self;
    }

    fn listener() -> (Arc<Reports>, Wake) {
        let reports = Arc::new(Reports::default());
        (reports.clone(), reports)
    }

    fn wait_for(task: &Background<()>) -> Vec<String> {
        task.results
            .iter()
            .map(|result| result.unwrap_err().to_string())
            .collect()
    }

    #[test]
    fn errors_and_panics_are_reported_unless_the_caller_shows_them_or_has_cancelled() {
        let (reports, wake) = listener();
        wait_for(&Background::spawn(&wake, Some("no room".into()), Failing));
        wait_for(&Background::spawn(&wake, None, Failing));
        let unreported =
            Background::spawn_unreported(&wake, Some("shown elsewhere".into()), Failing);
        assert_eq!(wait_for(&unreported), ["shown elsewhere"]);

        let cancelled = Background::spawn(&wake, Some("cancelled".into()), Failing);
        let results = cancelled.results.clone();
        drop(cancelled);
        assert_eq!(results.iter().count(), 1);
        assert_eq!(
            *reports.0.lock().unwrap(),
            ["no room", "rbmscope made a mistake (a bug)"]
        );
    }

    #[test]
    fn a_value_that_fails_for_key_after_key_is_reported_once_until_it_has_worked_again() {
        let (reports, wake) = listener();
        let mut latest = Latest::default();
        for key in [1, 3, 5, 6, 7] {
            while !latest.update(key, &wake, |key| assert!(key % 2 == 0, "{key} is odd")) {
                std::thread::yield_now();
            }
        }
        let expected = [
            "rbmscope made a mistake (1 is odd)",
            "rbmscope made a mistake (7 is odd)",
        ];
        assert_eq!(*reports.0.lock().unwrap(), expected);
    }
}
