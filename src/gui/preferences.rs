//! What the window remembers, besides its size and theme.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::runner::DEFAULT_HISTORY_BYTES;

#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub recent: Vec<PathBuf>,
    pub history_megabytes: usize,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            recent: Vec::new(),
            history_megabytes: DEFAULT_HISTORY_BYTES >> 20,
        }
    }
}
