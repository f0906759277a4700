//! Copies to the clipboard, and learns whether that worked. A browser may refuse.

use std::cell::OnceCell;
use std::rc::Rc;

use egui::Context;

use crate::gui::system::Clipping;

pub struct Copying(Rc<OnceCell<bool>>);

impl Copying {
    pub fn begin(context: &Context, clipping: Clipping) -> Self {
        let outcome = Rc::new(OnceCell::new());
        let (told, window) = (outcome.clone(), context.clone());
        crate::gui::system::copy(context, clipping, move |has_worked| {
            told.set(has_worked).ok();
            window.request_repaint();
        });
        Self(outcome)
    }

    /// Whether the copy succeeded, or `None` until the system has answered.
    pub fn has_worked(&self) -> Option<bool> {
        self.0.get().copied()
    }
}
