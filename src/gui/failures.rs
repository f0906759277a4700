//! Collects failures of background work, and shows each only once.

use std::collections::HashMap;
use std::time::Duration;

use web_time::Instant;

use crossbeam_channel::{Receiver, Sender, unbounded};

/// A failure that recurs within this time is treated as a retry, and is not shown again.
const QUIET: Duration = Duration::from_secs(5);
const MOST_SHOWN: usize = 4;

pub struct Failures {
    reports: Receiver<String>,
    last_heard: HashMap<String, Instant>,
    shown: Vec<String>,
}

impl Failures {
    /// Returns the sender for failure reports, and the collector.
    pub fn new() -> (Sender<String>, Self) {
        let (sender, reports) = unbounded();
        (
            sender,
            Self {
                reports,
                last_heard: HashMap::new(),
                shown: Vec::new(),
            },
        )
    }

    pub fn listen(&mut self) {
        while let Ok(failure) = self.reports.try_recv() {
            self.hear(failure, Instant::now());
        }
    }

    fn hear(&mut self, failure: String, now: Instant) {
        self.last_heard.retain(|_, heard| now - *heard < QUIET);
        let is_repeat = self.last_heard.insert(failure.clone(), now).is_some();
        if is_repeat || self.shown.contains(&failure) {
            return;
        }
        if self.shown.len() == MOST_SHOWN {
            self.shown.remove(0);
        }
        self.shown.push(failure);
    }

    /// The failures on screen. They stay until the user dismisses them, and other notices do not replace them.
    pub fn shown(&self) -> &[String] {
        &self.shown
    }

    pub fn is_showing(&mut self, failure: &str) -> bool {
        self.listen();
        self.shown.iter().any(|shown| shown == failure)
    }

    pub fn dismiss(&mut self) {
        self.shown.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_that_keeps_coming_is_told_once_and_again_only_after_a_quiet_time() {
        let (_, mut failures) = Failures::new();
        let mut now = Instant::now();
        let mut times_told = 0;
        for _ in 0..100 {
            now += QUIET / 10;
            failures.hear("no room".to_owned(), now);
            times_told += failures.shown().len();
            failures.dismiss();
        }
        assert_eq!(times_told, 1);
        failures.hear("another".to_owned(), now);
        failures.hear("no room".to_owned(), now + QUIET);
        assert_eq!(failures.shown(), ["another", "no room"]);
    }
}
