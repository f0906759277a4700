//! Notes for the user about how a data file was read.

use serde::{Deserialize, Serialize};

use crate::settings::Key;

/// Something that was guessed or done while reading.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The setting that corrects the guess, if there is one.
    pub key: Option<Key>,
    pub text: String,
    /// True if the finding is also reported for a test file. Most are not, since they would only repeat the findings
    /// for the training file.
    pub holds_for_test: bool,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", self.text)?;
        self.key.map_or(Ok(()), |key| write!(out, "  [{key}]"))
    }
}

impl Finding {
    pub fn new(key: Key, text: impl Into<String>) -> Self {
        Self {
            key: Some(key),
            ..Self::remark(text)
        }
    }

    pub fn remark(text: impl Into<String>) -> Self {
        Self {
            key: None,
            text: text.into(),
            holds_for_test: false,
        }
    }
}
