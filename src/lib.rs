//! Watch a Restricted Boltzmann Machine learn, and see what its wiring does.
//!
//! This library trains the same experiments as the `rbmscope` program, with the same results. An [`Experiment`] is
//! read from the text of an experiment file, and training it gives [`Results`], which hold a [`Model`] for each run.
//! The settings that it leaves out are chosen from the data.
//!
//! ```
//! let mut experiment: rbmscope::Experiment = "format = 2\nmodel.hidden = 16\nmask.pattern = 'spiral'".parse()?;
//! experiment.set("epochs=100")?;
//! let results = experiment.train()?;
//! let nll = results.metric("main", 0, "nll")?;
//! assert!(nll[nll.len() - 1].1 < nll[0].1);
//! assert_eq!(results.model("main", 0)?.links(), 16 * 8);
//! # Ok::<(), rbmscope::Error>(())
//! ```
//!
//! It also trains on arrays, and a model samples, classifies and scores rows:
//!
//! ```
//! use rbmscope::ndarray::array;
//!
//! let rows = array![[1., 1., 0., 0.], [0., 0., 1., 1.]];
//! let experiment: rbmscope::Experiment = "format = 2".parse()?;
//! let model = experiment.train_on(rows.view(), Some(&[0, 1]))?.model("main", 0)?;
//! assert_eq!(model.predict(rows.view())?, array![0, 1]);
//! assert_eq!(model.draw(10, 0)?.dim(), (10, 4));
//! assert!(model.score(rows.view())?.iter().all(|&score| score > -2.0));
//! let error = model.score(array![[0.5, 0., 0., 0.]].view()).unwrap_err();
//! assert_eq!(error.kind(), rbmscope::ErrorKind::Data);
//! # Ok::<(), rbmscope::Error>(())
//! ```

#![cfg_attr(not(feature = "internals"), warn(missing_docs))]

#[cfg(not(target_family = "wasm"))]
mod cli;
mod estimators;
#[cfg(feature = "gui")]
mod gui;
#[cfg(feature = "gui")]
mod lesson;
mod library;

#[cfg(not(target_family = "wasm"))]
#[doc(hidden)]
pub use cli::{main, plot, table};
#[cfg(all(feature = "gui", not(target_family = "wasm")))]
#[doc(hidden)]
pub use gui::check_display;
pub use library::{Error, ErrorKind, Experiment, Model, Results};
/// The version of `ndarray` that the library's arrays are of.
pub use ndarray;
#[cfg(target_family = "wasm")]
#[doc(hidden)]
pub use rbmscope_platform::main;

/// The private modules, for this package's own tests and benchmarks.
#[cfg(all(feature = "internals", feature = "gui"))]
#[doc(hidden)]
pub mod internals {
    pub mod gui {
        pub use crate::gui::*;
    }
    pub mod lesson {
        pub use crate::lesson::*;
    }
}

/// Benchmarks use the program's allocator. Other users of the library choose their own.
#[cfg(feature = "internals")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
