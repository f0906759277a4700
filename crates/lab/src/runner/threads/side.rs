//! Threads for the window's background work. They are reused, because starting one for every picture would take a large
//! part of a frame.

use std::sync::LazyLock;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};
use thread_priority::ThreadPriority;

use crate::runner::Listed;
use crate::runner::background::Control;

/// A thread without work ends after this long.
const PATIENCE: Duration = Duration::from_secs(2);

/// The argument is an error if no thread could be started. The job is then called on the caller's thread.
type Job = Box<dyn FnOnce(std::io::Result<()>) + Send>;

/// Threads of one priority. The channel has no capacity, so a job goes only to an idle thread and never queues behind a
/// long job.
struct Threads {
    idle: (Sender<Job>, Receiver<Job>),
    gives_way: bool,
}

/// Quick work, such as a picture, comes before training, since the user is waiting for it.
static QUICK: LazyLock<Threads> = LazyLock::new(|| Threads::new(false));
static LONG: LazyLock<Threads> = LazyLock::new(|| Threads::new(true));

pub(in crate::runner) fn run_in_worker<J: Listed>(input: J::Input, control: Control<J::Output>) {
    LONG.run(Box::new(move |thread| {
        control.run(thread, |control| J::run(input, control))
    }));
}

/// `then` is given `None` if the sender is dropped first.
pub(in crate::runner) fn when_ready<A: Send + 'static>(
    awaited: Receiver<A>,
    then: impl FnOnce(Option<A>) + Send + 'static,
) {
    LONG.run(Box::new(move |_| then(awaited.recv().ok())));
}

/// Runs work that takes a few milliseconds.
pub(in crate::runner) fn run(job: Job) {
    QUICK.run(job);
}

impl Threads {
    fn new(gives_way: bool) -> Self {
        Self {
            idle: bounded(0),
            gives_way,
        }
    }

    fn run(&'static self, job: Job) {
        let Err(refused) = self.idle.0.try_send(job) else {
            return;
        };
        let (hand_over, handed) = bounded::<Job>(1);
        let thread = std::thread::Builder::new().spawn(move || {
            if self.gives_way {
                give_way_to_the_window();
            }
            let later = std::iter::from_fn(|| self.idle.1.recv_timeout(PATIENCE).ok());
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
}

/// Lowers this thread's priority somewhat, so that a frame does not wait while every core is busy. Where the system
/// refuses, frames are only a little slower.
pub(super) fn give_way_to_the_window() {
    const BELOW_NORMAL: u8 = 25;
    let Ok(priority) = BELOW_NORMAL.try_into().map(ThreadPriority::Crossplatform) else {
        return;
    };
    // On Linux a waking thread can pre-empt the window whatever its priority, unless it has the batch policy.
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
