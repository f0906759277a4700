//! How soon the window is drawn again when background work has something new to show.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossbeam_channel::Sender;
use egui::{Context, Event};
use rbmscope_lab::runner::{Listener, Wake};

/// The delay while nothing trains, or while the user waits for the result of a press.
const PROMPT_FRAME: Duration = Duration::from_millis(5);
/// The delay during training.
const FRAME: Duration = Duration::from_millis(80);
/// A longer delay for software rendering, where each frame takes processor time from training.
const SOFTWARE_FRAME: Duration = Duration::from_millis(220);
/// The user is taken to wait for this long after a press.
const WAITING_SECONDS: f64 = 0.25;

pub struct Pace {
    handle: Arc<WindowHandle>,
    /// When a key or a button was last down, by the context's clock.
    last_press: f64,
}

impl Pace {
    pub fn new(context: &Context, has_graphics_card: bool, failures: Sender<String>) -> Self {
        let handle = WindowHandle {
            context: context.clone(),
            frame: if has_graphics_card {
                FRAME
            } else {
                SOFTWARE_FRAME
            },
            can_wait: AtomicBool::new(false),
            failures,
        };
        Self {
            handle: Arc::new(handle),
            last_press: f64::NEG_INFINITY,
        }
    }

    pub fn wake(&self) -> Wake {
        self.handle.clone()
    }

    /// Must be called in every frame.
    pub fn follow(&mut self, is_training: bool) {
        let since_press = self.handle.context.input(|input| {
            let is_press = |event: &Event| {
                matches!(
                    event,
                    Event::Key { pressed: true, .. } | Event::PointerButton { .. }
                )
            };
            if input.pointer.any_down() || input.events.iter().any(is_press) {
                self.last_press = input.time;
            }
            input.time - self.last_press
        });
        self.handle.can_wait.store(
            is_training && since_press > WAITING_SECONDS,
            Ordering::Relaxed,
        );
    }
}

/// Lets background threads request a repaint and report failures.
struct WindowHandle {
    context: Context,
    frame: Duration,
    can_wait: AtomicBool,
    failures: Sender<String>,
}

impl WindowHandle {
    fn delay(&self) -> Duration {
        if self.can_wait.load(Ordering::Relaxed) {
            self.frame
        } else {
            PROMPT_FRAME
        }
    }
}

impl Listener for WindowHandle {
    fn wake(&self) {
        self.context.request_repaint_after(self.delay());
    }

    fn report(&self, failure: &str) {
        self.failures.send(failure.to_owned()).ok();
        self.wake();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_far_apart_during_training_except_just_after_a_press() {
        let context = Context::default();
        let mut pace = Pace::new(&context, true, crossbeam_channel::unbounded().0);
        let press = Event::Key {
            key: egui::Key::ArrowLeft,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers: egui::Modifiers::NONE,
        };
        for (time, event, is_training, delay) in [
            (1.0, None, true, FRAME),
            (2.0, Some(press), true, PROMPT_FRAME),
            (2.1, None, true, PROMPT_FRAME),
            (
                3.0,
                Some(Event::PointerMoved(egui::Pos2::ZERO)),
                true,
                FRAME,
            ),
            (4.0, None, false, PROMPT_FRAME),
        ] {
            let input = egui::RawInput {
                time: Some(time),
                events: Vec::from_iter(event),
                ..Default::default()
            };
            context
                .run_ui(input, |_| pace.follow(is_training))
                .textures_delta
                .clear();
            assert_eq!(pace.handle.delay(), delay, "at {time}");
        }
    }
}
