//! Threads for work beside the window. Starting one for every picture would take a good part of a frame, so they are reused.

use std::sync::LazyLock;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};
use thread_priority::ThreadPriority;

use crate::runner::Listed;
use crate::runner::background::Control;

/// A thread without work ends after this long.
const PATIENCE: Duration = Duration::from_secs(2);

/// It is told whether it got a thread. If not, it runs on the caller's.
type Job = Box<dyn FnOnce(std::io::Result<()>) + Send>;

/// It holds nothing, so a job passes only to a thread that is waiting, and never queues behind a long one.
static IDLE: LazyLock<(Sender<Job>, Receiver<Job>)> = LazyLock::new(|| bounded(0));

pub(in crate::runner) fn run_in_worker<J: Listed>(input: J::Input, control: Control<J::Output>) {
    run(Box::new(move |thread| {
        control.run(thread, |control| J::run(input, control))
    }));
}

/// `then` is given `None` if the sender is dropped first.
pub(in crate::runner) fn when_ready<A: Send + 'static>(
    awaited: Receiver<A>,
    then: impl FnOnce(Option<A>) + Send + 'static,
) {
    run(Box::new(move |_| then(awaited.recv().ok())));
}

pub(in crate::runner) fn run(job: Job) {
    let Err(refused) = IDLE.0.try_send(job) else {
        return;
    };
    let (hand_over, handed) = bounded::<Job>(1);
    let thread = std::thread::Builder::new().spawn(move || {
        give_way_to_the_window();
        let later = std::iter::from_fn(|| IDLE.1.recv_timeout(PATIENCE).ok());
        handed
            .recv()
            .into_iter()
            .chain(later)
            .for_each(|job| job(Ok(())));
    });
    match thread {
        Ok(_) => _ = hand_over.send(refused.into_inner()),
        Err(error) => refused.into_inner()(Err(error)),
    }
}

/// Lowers this thread's priority somewhat, so that a frame does not wait while every core is busy. Where the system
/// refuses, frames are only a little slower.
pub(super) fn give_way_to_the_window() {
    const BELOW_NORMAL: u8 = 25;
    let Ok(priority) = BELOW_NORMAL.try_into().map(ThreadPriority::Crossplatform) else {
        return;
    };
    // Linux lets a thread that wakes take the core at once, whatever its priority, unless it is a batch thread.
    #[cfg(target_os = "linux")]
    {
        use thread_priority::NormalThreadSchedulePolicy::Batch;
        use thread_priority::ThreadSchedulePolicy::Normal;
        thread_priority::set_thread_priority_and_policy(
            thread_priority::thread_native_id(),
            priority,
            Normal(Batch),
        )
        .ok();
    }
    #[cfg(not(target_os = "linux"))]
    priority.set_for_current().ok();
}
