//! Background work in a browser. Quick work runs between frames, and the rest runs in a worker.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use crossbeam_channel::{Receiver, TryRecvError, unbounded};

use super::messages::Work;
use super::pool::{self, Report};
use super::worker;
use crate::runner::background::{Control, Listener};
use crate::runner::{Job, Listed};
use crate::transfer::{Transfer, encode};
use rbmscope_platform::later;

pub(in crate::runner) fn run(job: Box<dyn FnOnce(std::io::Result<()>) + Send>) {
    later(Duration::ZERO, || job(Ok(())));
}

pub(in crate::runner) fn run_in_worker<J: Listed>(input: J::Input, control: Control<J::Output>) {
    let is_cancelled = control.cancellation();
    let mut control = Some(control);
    let hear = move |report: Report<Result<J::Output, String>>| {
        let outcome = match report {
            Report::Progress(share) => {
                return control
                    .iter()
                    .for_each(|control| _ = control.on_progress(share));
            }
            Report::Result(Ok(result)) => {
                return control
                    .iter()
                    .zip([result])
                    .for_each(|(to, result)| to.give(result));
            }
            Report::Result(Err(cause)) | Report::Crashed(cause) => Err(anyhow!(cause)),
            Report::Over => Ok(()),
        };
        if let Some(control) = control.take() {
            control.finish(outcome);
        }
    };
    pool::start(Work::Side(encode(&J::NAME)), input, is_cancelled, hear);
}

/// Runs a job in a worker.
pub(super) fn serve<J: Job>(input: J::Input) {
    let (sender, results) = unbounded();
    Control::new(sender, Arc::new(Relay(results)), false)
        .run(Ok(()), |control| J::run(input, control));
}

/// Forwards a job's results and progress from the worker to the page.
struct Relay<T>(Receiver<anyhow::Result<T>>);

impl<T: Transfer> Listener for Relay<T> {
    fn wake(&self) {
        for result in self.0.try_iter() {
            worker::give(&result.map_err(|cause| cause.to_string()));
        }
    }

    fn progress(&self, share: f64) {
        worker::report_progress(share);
    }
}

pub(in crate::runner) fn when_ready<A: Send + 'static>(
    awaited: Receiver<A>,
    then: impl FnOnce(Option<A>) + Send + 'static,
) {
    match awaited.try_recv() {
        Err(TryRecvError::Empty) => later(Duration::from_millis(10), || when_ready(awaited, then)),
        arrived => then(arrived.ok()),
    }
}
