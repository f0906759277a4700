//! What a page tells its browser of the window.

use super::App;
use crate::gui::action::Notice;
use crate::gui::dialogs::OpenDialog;
use crate::gui::guide::Guide;
use crate::gui::panels::status;
use rbmscope_lab::store::link;

#[cfg_attr(
    not(any(target_family = "wasm", feature = "internals")),
    expect(dead_code)
)]
impl App {
    /// What the address is to end in, so that a reload returns here.
    pub fn fragment(&self) -> Option<String> {
        let step = self.guide.as_ref().and_then(Guide::built_in_step);
        let fragment = step.map_or_else(
            || self.fragment.clone(),
            |(name, step)| link::of_name(name, step),
        );
        self.session.as_ref().map(|_| fragment)
    }

    /// A page stores its recovery copy after the copy has been made, so it learns of a failure later.
    #[cfg(target_family = "wasm")]
    pub fn report_storage_failure(&self, cause: &str) {
        self.wake
            .report(&crate::gui::recovery::failure_to_keep(cause));
    }

    /// The state of training, any notice and the lesson's words, for a screen reader. It is empty until something is open.
    pub fn summary(&self) -> String {
        let training = self.session.as_ref().map(|session| status(&session.scene));
        let notice = self
            .notice
            .iter()
            .map(|(Notice::News(text) | Notice::Trouble(text))| text.clone());
        let offer = self
            .recovery
            .offer()
            .map(|_| "Unsaved work can be recovered.".to_owned());
        let lesson = self.guide.as_ref().map(Guide::words);
        training
            .into_iter()
            .chain(notice)
            .chain(offer)
            .chain(self.dialog.as_ref().and_then(OpenDialog::summary))
            .chain(self.failures.shown().iter().cloned())
            .chain(lesson)
            .collect::<Vec<_>>()
            .join("\n")
    }
}
