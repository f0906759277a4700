//! Gives this package's tests and benchmarks access to window state that the widgets do not show.

use std::time::Duration;

use super::App;
use crate::lesson::StepText;
use rbmscope_lab::runner::{Update, Wake};

impl App {
    /// The latest training update, or `None` until it reflects every action requested so far.
    pub fn update(&self) -> Option<&Update> {
        let session = self.session.as_ref()?;
        let is_settled =
            session.scene.actions.is_empty() && !self.files.is_busy() && !self.recovery.is_busy();
        Some(&session.scene.update).filter(|update| is_settled && session.runner.is_current(update))
    }

    /// The text of the open lesson step, or `None` until it is up to date.
    pub fn lesson_text(&self) -> Option<&Result<StepText, crate::lesson::LessonError>> {
        let is_still = !self.session.as_ref()?.panels.panes.landscape.is_working;
        self.update()
            .filter(|_| is_still)
            .and(self.guide.as_ref()?.reading())
    }

    /// The rows seen by the snapshot on screen.
    pub fn rows_on_screen(&self) -> Option<u64> {
        Some(self.session.as_ref()?.scene.snapshot()?.rows)
    }

    pub fn is_closed(&self) -> bool {
        self.gate.is_closed()
    }

    /// The handle that views pass to their background work.
    pub fn wake(&self) -> &Wake {
        &self.wake
    }

    pub fn toggle_play_twice(&mut self) {
        if let Some(session) = &mut self.session {
            session.toggle_play(None);
            session.toggle_play(None);
        }
    }

    /// Pretends that training has taken `time` longer, so that a test need not wait.
    pub fn add_training_time(&mut self, time: Duration) {
        self.session
            .iter_mut()
            .for_each(|session| session.baseline.add_training_time(time));
    }
}
