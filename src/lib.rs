//! rbmscope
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
