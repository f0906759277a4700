//! A run folder: its files, and how it is written, read, resumed and merged.

pub(crate) mod checksum;
pub(super) mod contents;
pub(super) mod layout;
pub(crate) mod manifest;
pub(super) mod merge;
pub(super) mod metrics_file;
mod moved_data;
pub(super) mod reading;
pub(super) mod resume;
pub(super) mod shard;
pub(super) mod transaction;
pub(super) mod writing;
