//! Watch a Restricted Boltzmann Machine learn, and see what its wiring does.
//!
//! This library is the inside of the `rbmscope` program. What is stable is the command line, the
//! experiment file and the run folder. The modules are open only to the program's own tests and
//! benchmarks, and may change in any release; `docs/architecture.md` describes them.

#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod data;
#[doc(hidden)]
pub mod experiment;
#[cfg(feature = "gui")]
#[doc(hidden)]
pub mod gui;
#[doc(hidden)]
pub mod history;
#[doc(hidden)]
pub mod kernel;
#[doc(hidden)]
pub mod mask;
#[doc(hidden)]
pub mod measure;
#[doc(hidden)]
pub mod picture;
#[doc(hidden)]
pub mod rbm;
#[doc(hidden)]
pub mod runner;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod train;

/// Snapshots are large, aligned and freed on other threads, which fragments glibc's heap by hundreds of megabytes.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
