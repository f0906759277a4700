//! Runs experiments, for the window and the command line alike.
//!
//! ```text
//! commands, finished tasks, the time  →  scheduler  →  tasks, events, the newest record
//! ```
//!
//! The scheduler is a plain state machine. `threads` drives it, and owns the threads, the channels and the clock.

mod background;
pub mod memory;
mod messages;
mod options;
pub mod repair;
pub mod replay;
mod run;
mod scheduler;
mod side_threads;
pub mod switches;
mod task;
#[cfg(test)]
mod tests;
mod threads;

pub use background::{Background, Control, Latest, Listener, Wake};
pub use messages::{Command, Event, Update};
pub use options::{DEFAULT_HISTORY_BYTES, Options};
pub use threads::{Runner, finish};
