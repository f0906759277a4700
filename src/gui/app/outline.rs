//! What a page tells its browser of the window.

use super::App;
use crate::gui::action::Notice;
use crate::gui::guide::Guide;
use crate::gui::panels::status;
use crate::store::link;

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

    pub fn has_unsaved_work(&self) -> bool {
        self.files.is_saving()
            || self
                .session
                .as_ref()
                .is_some_and(|session| session.unsaved().any())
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
            .chain(lesson)
            .collect::<Vec<_>>()
            .join("\n")
    }
}
