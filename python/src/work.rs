//! Runs work on other threads, so that Python keeps running, shows the progress and can interrupt it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, bounded};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rbmscope_lab::runner::Options;

/// How often Python gets to handle Ctrl-C, and to show the progress.
const LOOK_EVERY: Duration = Duration::from_millis(50);

pub fn value_error(cause: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("{cause:#}"))
}

/// What the Python side passes with each call that can take long.
#[derive(FromPyObject)]
pub struct Watch {
    /// It is called with the name of the stage, and the share of that stage which is done.
    report: Py<PyAny>,
    threads: Option<usize>,
}

/// The work's end of a [`Watch`].
pub struct Progress {
    pub threads: usize,
    stage: Mutex<(&'static str, f64)>,
    is_stopped: AtomicBool,
}

impl Progress {
    /// A callback for one stage of the work. It returns false once the work should stop.
    pub fn of(&self, stage: &'static str) -> impl Fn(f64) -> bool + Sync {
        move |share| {
            *self.stage.lock().expect("no holder of the lock can panic") = (stage, share);
            !self.is_stopped.load(Ordering::Relaxed)
        }
    }
}

impl Watch {
    /// Runs `work`. If Python raises an exception meanwhile, as on Ctrl-C, the work is stopped and that is the error.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Progress) -> anyhow::Result<T> + Send,
    ) -> PyResult<T> {
        let (outcome, interruption) = self.run_until_interrupted(py, work);
        interruption.map_or(outcome, Err)
    }

    /// Like `run`, but it returns what the stopped work gave, beside the exception that stopped it.
    pub fn run_until_interrupted<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Progress) -> anyhow::Result<T> + Send,
    ) -> (PyResult<T>, Option<PyErr>) {
        let all = Options::all_threads();
        let progress = Progress {
            threads: self.threads.unwrap_or(all).clamp(1, all),
            stage: Mutex::new(("", 0.0)),
            is_stopped: AtomicBool::new(false),
        };
        let pool = match rayon::ThreadPoolBuilder::new()
            .num_threads(progress.threads)
            .build()
        {
            Ok(pool) => pool,
            Err(error) => return (Err(PyRuntimeError::new_err(error.to_string())), None),
        };
        let ((sender, done), mut interruption) = (bounded(1), None);
        let outcome = pool.in_place_scope(|scope| {
            let progress = &progress;
            scope
                .spawn(move |_| _ = sender.send(catch_unwind(AssertUnwindSafe(|| work(progress)))));
            loop {
                match py.detach(|| done.recv_timeout(LOOK_EVERY)) {
                    Err(RecvTimeoutError::Timeout) if interruption.is_none() => {
                        let stage = *progress
                            .stage
                            .lock()
                            .expect("no holder of the lock can panic");
                        interruption = py
                            .check_signals()
                            .and_then(|()| self.report.call1(py, stage))
                            .err();
                        progress
                            .is_stopped
                            .store(interruption.is_some(), Ordering::Relaxed);
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    outcome => return outcome.ok().and_then(Result::ok),
                }
            }
        });
        let outcome = outcome.ok_or_else(|| {
            PyRuntimeError::new_err("rbmscope made a mistake, which is described on standard error")
        });
        (
            outcome.and_then(|outcome| outcome.map_err(value_error)),
            interruption,
        )
    }
}
