//! How a runner uses the machine.

use rbmscope_platform::ABILITIES;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub threads: usize,
    /// True if the runs are being displayed. Arms then advance together, and more moments are kept.
    pub watched: bool,
    pub history_bytes: usize,
    /// Whether finished runs' models leave memory once they are saved.
    pub releases_models: bool,
}

impl Options {
    pub fn all_threads() -> usize {
        rbmscope_platform::cores()
    }

    /// A watched runner has one extra thread, so that a change can be applied while all the others are measuring.
    pub(super) fn most_threads(&self) -> usize {
        self.threads + usize::from(self.watched)
    }

    pub fn watched(threads: usize) -> Self {
        Self {
            threads,
            watched: true,
            history_bytes: ABILITIES.history_bytes,
            releases_models: false,
        }
    }

    pub fn unwatched(threads: usize) -> Self {
        Self {
            threads,
            watched: false,
            history_bytes: ABILITIES.history_bytes / 2,
            releases_models: false,
        }
    }
}
