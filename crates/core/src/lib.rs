//! The numeric core of rbmscope: a Restricted Boltzmann Machine whose links can be switched off, how it learns, and how
//! it is measured. It opens no file, starts no thread and reads no clock.
//!
//! | Type | What it is |
//! |---|---|
//! | [`rbm::Rbm`] | Weights, biases, and the mask that says which links are present |
//! | [`dataset::Dataset`] | Rows of bits, with their labels |
//! | [`settings::Settings`] | The value of every setting at one moment |
//! | [`train::Snapshot`] | Everything that the future of a run depends on |
//! | [`train::Trainer`] | A snapshot with caches. Its `step` trains one batch |
//! | [`mask::MaskRule`] | What adds and cuts links during training |
//! | [`formula::Formula`] | A pattern or a rule's score, as a user typed it |
//! | [`measure::Estimator`] | A way to compute or estimate ln Z, and so the likelihood |

pub mod dataset;
// Training must give the same bits on every processor. `clippy.toml` lists the methods that would not.
#[deny(clippy::disallowed_methods)]
pub mod formula;
#[deny(clippy::disallowed_methods)]
pub mod kernel;
#[deny(clippy::disallowed_methods)]
pub mod mask;
pub mod measure;
#[deny(clippy::disallowed_methods)]
pub mod rbm;
pub mod serde_fields;
#[deny(clippy::disallowed_methods)]
pub mod settings;
#[deny(clippy::disallowed_methods)]
pub mod train;
