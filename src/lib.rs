//! Watch a Restricted Boltzmann Machine learn, and see what its wiring does.
//!
//! This library trains the same experiments as the `rbmscope` program, with the same results. An [`Experiment`] is
//! read from the text of an experiment file, and training it gives [`Results`], which hold a [`Model`] for each run.
//!
//! ```
//! let mut experiment: rbmscope::Experiment = "format = 1\nmask.pattern = 'spiral'".parse()?;
//! experiment.set("epochs=100")?;
//! let results = experiment.train()?;
//! let nll = results.metric("main", 0, "nll")?;
//! assert!(nll[nll.len() - 1].1 < nll[0].1);
//! assert_eq!(results.model("main", 0)?.links(), 16 * 8);
//! # Ok::<(), rbmscope::Error>(())
//! ```

mod cli;
mod library;

#[doc(hidden)]
pub use cli::main;
pub use library::{Error, Experiment, Model, Results};

// The modules are open only to this package's own tests and benchmarks.
std::cfg_select! {
    feature = "internals" => {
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
        #[cfg(feature = "gui")]
        #[doc(hidden)]
        pub mod lesson;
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
    }
    _ => {
        mod data;
        mod experiment;
        #[cfg(feature = "gui")]
        mod gui;
        mod history;
        mod kernel;
        #[cfg(feature = "gui")]
        mod lesson;
        mod mask;
        mod measure;
        mod picture;
        mod rbm;
        mod runner;
        mod store;
        mod train;
    }
}

/// Benchmarks use the program's allocator. Other users of the library choose their own.
#[cfg(feature = "internals")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
