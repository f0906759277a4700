//! The interface of a mask rule, which is all that the rest of the program knows of one.

use super::wiring::Wiring;
use super::words::Words;
use crate::kernel::{Grid, LinkUpdate, Mask, NamedArrays, Phases, StateSource, Switches};
use crate::settings::{Key, Overrides, Settings};

/// A way of deciding which links are present, with the state that it needs. The defaults leave the mask alone.
pub trait Rule {
    /// Starts the rule, at the beginning of a run or when an edit selects it. `inherited` is the `heritable` state of
    /// the model that the run starts from.
    fn start(wiring: &mut Wiring<'_>, inherited: Option<&Grid>) -> Self
    where
        Self: Sized;

    /// Reads the arrays that `state` and `scores` gave to a checkpoint. Returns `None` if one is missing.
    fn restore(source: &mut dyn StateSource) -> Option<Self>
    where
        Self: Sized;

    /// What a checkpoint holds besides the scores.
    fn state(&self) -> NamedArrays<'_> {
        Vec::new()
    }

    /// `Some` if absent links learn too. The value is the fraction of its weight that an absent link loses in a batch,
    /// per unit of learning rate.
    fn fade(&self, _settings: &Settings) -> Option<f64> {
        None
    }

    /// Applies a batch's gradient. A rule that needs each link's gradient does its work here, in the same pass.
    /// `progress` is the share of the epochs that is done.
    fn update(&mut self, update: LinkUpdate<'_>, _settings: &Settings, _progress: f64) -> Switches {
        update.apply()
    }

    /// Called after each batch. `Wiring::rows` already includes the batch.
    fn after_batch(&mut self, _wiring: &mut Wiring<'_>, _batch: &Phases) {}

    /// Called after an edit. `Wiring::settings` already holds the new settings.
    fn after_change(&mut self, _wiring: &mut Wiring<'_>, _change: &Change<'_>) {}

    /// Called when the user paints or cuts a link, so that the rule can keep the next batch from undoing that.
    fn paint(&mut self, _wiring: &mut Wiring<'_>, _link: [usize; 2], _present: bool) {}

    /// How near each link is to switching.
    fn scores(&self, _settings: &Settings) -> Option<LinkScores<'_>> {
        None
    }

    /// The state that a run inherits if it starts from this model and has the same rule.
    fn heritable(&self) -> Option<&Grid> {
        None
    }
}

pub struct Change<'a> {
    pub set: &'a Overrides,
    /// True if the mask has just been rebuilt from the pattern.
    pub has_new_pattern: bool,
    /// The row count at which the run would have ended before this change.
    pub earlier_end: u64,
}

/// A score for each link, and the threshold (the "line") at which a link switches.
#[derive(Clone, Copy)]
pub struct LinkScores<'a> {
    pub values: &'a Grid,
    /// A link is present if its score is at least this.
    pub line: f32,
    /// The width of the band around the line within which a link does not switch.
    pub hysteresis: f64,
    /// The ends of a display scale that shows both sides of the line.
    pub bottom: f32,
    pub top: f32,
    pub moved_by: LineSetting,
    pub words: &'static Words,
}

/// The setting that moves the line.
#[derive(Clone, Copy)]
pub enum LineSetting {
    /// The setting is the threshold itself.
    Line(Key),
    /// The setting is the fraction of all links that lie above the threshold.
    Share(Key),
}

impl<'a> LinkScores<'a> {
    /// Scores for a rule whose threshold follows from `mask.budget`.
    pub fn under_budget(values: &'a Grid, cut_off: f32, words: &'static Words) -> Self {
        Self {
            values,
            line: cut_off,
            hysteresis: 0.0,
            bottom: 0.0,
            top: (4.0 * cut_off).max(0.05),
            moved_by: LineSetting::Share(Key::Budget),
            words,
        }
    }

    /// The mask that `mask` would become with the threshold at `line`. Links to labels, which come after the `pixels`,
    /// always stay.
    pub fn mask_at(&self, line: f64, mask: &Mask, pixels: usize) -> Mask {
        let (on_at, off_below) = (
            (line + self.hysteresis / 2.0) as f32,
            (line - self.hysteresis / 2.0) as f32,
        );
        Mask::from_fn(mask.hidden(), mask.visible(), |unit, pixel| {
            let needed = if mask.get(unit, pixel) {
                off_below
            } else {
                on_at
            };
            pixel >= pixels || self.values.get(unit, pixel) >= needed
        })
    }
}

/// What the rest of the program needs to know of a rule. Each rule's file has one, named `ABOUT`.
pub struct About {
    /// The rule's name in the window. Experiment files use the name of its source file instead.
    pub label: &'static str,
    /// The index of the rule's colour in the palette of arms. With `None`, an arm has the colour of its pattern.
    pub colour: Option<usize>,
    /// The settings that the rule reads. The window shows such a setting only while a rule that lists it is chosen.
    pub keys: &'static [Key],
    /// The text that describes the rule's scores, if it scores its links.
    pub words: Option<&'static Words>,
    /// Whether each batch computes the gradient of the absent links too.
    pub needs_all_gradients: fn(&Settings) -> bool,
}
