//! Runs experiments, for the window and the command line alike.
//!
//! ```text
//! commands, finished tasks, the time  →  scheduler  →  tasks, events, the newest record
//! ```
//!
//! The scheduler is a plain state machine. A driver gives it the time and runs its tasks: `threads` on the desktop, and
//! `workers` in a browser.

mod background;
#[cfg_attr(target_family = "wasm", path = "workers/mod.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "threads/mod.rs")]
mod driver;
mod handle;
mod job;
pub mod memory;
mod messages;
mod options;
pub mod repair;
pub mod replay;
mod run;
mod scheduler;
pub mod switches;
mod task;
#[cfg(test)]
mod tests;
pub mod tracing;

pub use background::{Background, Control, Latest, Listener, Wake};
#[cfg(target_family = "wasm")]
pub use driver::worker::hear_page;
pub use handle::{Runner, finish};
pub use job::{Computation, Job, JobList, JobVisitor, Listed};
pub use messages::{Command, Event, Update};
pub use options::Options;
