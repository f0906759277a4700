//! Runs experiments, for the window and the command line alike.
//!
//! ```text
//! commands, finished tasks, the time  →  scheduler  →  tasks, events, the newest record
//! ```
//!
//! The scheduler is a plain state machine. `threads` drives it, and owns the threads, the channels and the clock.

pub mod link_story;
pub mod memory;
mod messages;
mod options;
pub mod repair;
pub mod replay;
mod run;
mod scheduler;
mod task;
#[cfg(test)]
mod tests;
mod threads;
pub mod trials;
mod work;

pub use messages::{Command, Event, Update};
pub use options::{DEFAULT_HISTORY_BYTES, Options};
pub use task::{Control, Latest, Listener, Task, Wake};
pub use threads::{Runner, finish};
