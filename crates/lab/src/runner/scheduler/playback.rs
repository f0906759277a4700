//! Playing, pausing, stepping and pacing, and the estimate of the time left.

use std::collections::VecDeque;
use std::time::Duration;

use super::runs::Runs;

/// The time between updates, and between steps of a limited pace.
pub(super) const TICK: Duration = Duration::from_millis(40);
/// The time left is estimated from the progress over this period.
const RECENT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Paused,
    Playing {
        until: f64,
    },
    /// Trains up to the epoch `until`, or to the end of the wave if that comes first.
    Stepping {
        until: f64,
        wave: usize,
    },
}

#[derive(Default)]
pub(super) struct Playback {
    state: State,
    /// The speed limit, in epochs per second.
    pace: Option<f64>,
    /// The epoch that the pace allows by now.
    paced_epoch: f64,
    pub last_tick: Duration,
    /// Recent times, each with the progress at that time.
    recent: VecDeque<(Duration, f64)>,
}

impl Playback {
    pub fn play(&mut self, until: f64, runs: &Runs) {
        self.state = State::Playing { until };
        self.set_pace(self.pace, runs);
    }

    pub fn pause(&mut self) {
        self.state = State::Paused;
    }

    pub fn step_epoch(&mut self, runs: &Runs) {
        let from = match self.state {
            State::Stepping { until, .. } => until,
            _ => runs.slowest_epoch(),
        };
        self.state = State::Stepping {
            until: from.floor() + 1.0,
            wave: runs.wave().start,
        };
    }

    pub fn set_pace(&mut self, pace: Option<f64>, runs: &Runs) {
        self.pace = pace;
        self.paced_epoch = runs.slowest_epoch();
        self.recent.clear();
    }

    pub fn is_paused(&self) -> bool {
        self.state == State::Paused
    }

    pub fn is_playing(&self) -> bool {
        matches!(self.state, State::Playing { .. })
    }

    /// Whether playback should continue while all workers are idle, because only the pace holds the runs back.
    pub fn waits_for_pace(&self, runs: &Runs) -> bool {
        matches!(self.state, State::Playing { until } if !runs.active().is_empty() && runs.slowest_epoch() < until)
    }

    /// The epoch up to which runs may train by now.
    pub fn limit(&self, runs: &Runs) -> Option<f64> {
        match self.state {
            State::Paused => None,
            State::Playing { until } if self.pace.is_some() => Some(until.min(self.paced_epoch)),
            State::Playing { until } => Some(until),
            State::Stepping { until, wave } => (wave == runs.wave().start).then_some(until),
        }
    }

    /// Returns whether a tick has passed.
    pub fn tick(&mut self, now: Duration, slowest_epoch: impl FnOnce() -> f64) -> bool {
        let elapsed = now - self.last_tick;
        if elapsed < TICK {
            return false;
        }
        self.last_tick = now;
        if let Some(pace) = self.pace {
            // If the machine falls behind the pace, it must not catch up in a burst later.
            let allowed = self.paced_epoch + pace * elapsed.min(2 * TICK).as_secs_f64();
            self.paced_epoch = allowed.min(slowest_epoch() + pace * 0.2);
        }
        true
    }

    pub fn seconds_left(&mut self, now: Duration, progress: f64) -> Option<f64> {
        self.recent.push_back((now, progress));
        while self
            .recent
            .front()
            .is_some_and(|&(time, earlier)| now - time > RECENT || earlier > progress)
        {
            self.recent.pop_front();
        }
        let &(time, earlier) = self.recent.front()?;
        let seconds = (now - time).as_secs_f64();
        let is_known = self.is_playing() && seconds >= 2.0 && progress > earlier;
        is_known.then(|| (1.0 - progress) * seconds / (progress - earlier))
    }
}
