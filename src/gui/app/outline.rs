//! The state of the window that the web page reports to the browser.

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
    /// The fragment for the page's URL, so that a reload returns to this experiment or lesson step.
    pub fn fragment(&self) -> Option<String> {
        let step = self.guide.as_ref().and_then(Guide::built_in_step);
        let fragment = step.map_or_else(
            || self.fragment.clone(),
            |(name, step)| link::of_name(name, step),
        );
        self.session.as_ref().map(|_| fragment)
    }

    /// Reports that the browser could not store the recovery copy. A page stores the copy after the write has finished,
    /// so this failure arrives separately.
    #[cfg(target_family = "wasm")]
    pub fn report_storage_failure(&self, cause: &str) {
        self.wake
            .report(&crate::gui::recovery::failure_to_keep(cause));
    }

    /// Describes the state of training, any notices and the lesson's text, for a screen reader. It is empty until
    /// something is open.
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
