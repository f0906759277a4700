//! Replaces `download` in a browser, where the site makes no requests to other hosts.

use std::path::Path;

use super::{Cause, DataError};
use rbmscope_core::settings::SourceName;

pub(super) fn fetch(
    name: SourceName<'_>,
    _: &Path,
    _: &dyn Fn(f64) -> bool,
) -> Result<(), DataError> {
    Err(DataError::new(name.to_string(), Cause::NotInBrowser))
}
