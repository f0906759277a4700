//! What a reader tells the user about the data.

use serde::{Deserialize, Serialize};

use crate::settings::Key;

/// Something that was guessed or done while reading.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The setting that corrects it, if one does.
    pub key: Option<Key>,
    pub text: String,
    /// Whether it is told of a test file too. Most only repeat what was found in the training file.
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
