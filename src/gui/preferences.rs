//! What the window remembers, besides its size and theme.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use rbmscope_platform::ABILITIES;

#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub recent: Vec<PathBuf>,
    pub history_megabytes: usize,
    /// The address that copied links begin with.
    pub site: String,
    /// The names of the built-in lessons that have been done.
    pub finished: std::collections::BTreeSet<String>,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            recent: Vec::new(),
            finished: Default::default(),

            history_megabytes: ABILITIES.history_bytes >> 20,
            site: option_env!("RBMSCOPE_SITE").unwrap_or_default().to_owned(),
        }
    }
}
