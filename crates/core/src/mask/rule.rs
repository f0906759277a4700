//! What a mask rule is. The rest of the program knows a rule only by this.

use super::wiring::Wiring;
use super::words::Words;
use crate::kernel::{Grid, LinkUpdate, Mask, NamedArrays, Phases, StateSource, Switches};
use crate::settings::{Key, Overrides, Settings};

/// A way of deciding which links are present, with the state that it needs. The defaults leave the mask alone.
pub trait Rule {
    /// Takes over a run, at its start or at a change. `inherited` is from the model that the run starts from.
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

    /// If absent links learn too: the share of its weight that each loses in a batch, for each unit of learning rate.
    fn fade(&self) -> Option<f64> {
        None
    }

    /// Applies a batch's gradient. A rule that needs each link's gradient does its work here, in the same pass.
    /// `progress` is the share of the epochs that is done.
    fn update(&mut self, update: LinkUpdate<'_>, _settings: &Settings, _progress: f64) -> Switches {
        update.apply()
    }

    /// The clock already counts the batch.
    fn after_batch(&mut self, _wiring: &mut Wiring<'_>, _batch: &Phases) {}

    /// The settings are already the new ones.
    fn after_change(&mut self, _wiring: &mut Wiring<'_>, _change: &Change<'_>) {}

    /// Keeps the next batch from undoing a link that someone is painting or cutting.
    fn paint(&mut self, _wiring: &mut Wiring<'_>, _link: [usize; 2], _present: bool) {}

    /// How near each link is to switching.
    fn scores(&self, _settings: &Settings) -> Option<LinkScores<'_>> {
        None
    }

    /// What a run that starts from this model takes over, if it has the same rule.
    fn heritable(&self) -> Option<&Grid> {
        None
    }
}

pub struct Change<'a> {
    pub set: &'a Overrides,
    /// Whether the mask has just been laid anew.
    pub has_new_pattern: bool,
    /// The rows at which the run was to end before.
    pub earlier_end: u64,
}

/// A value for each link, and the line at which a link switches.
#[derive(Clone, Copy)]
pub struct LinkScores<'a> {
    pub values: &'a Grid,
    /// Links from this value up are present.
    pub line: f32,
    /// The gap about the line within which a link stays as it is.
    pub hysteresis: f64,
    /// The end of a scale that shows both sides of the line.
    pub top: f32,
    pub moved_by: LineSetting,
    pub words: &'static Words,
}

/// The setting that moves the line.
#[derive(Clone, Copy)]
pub enum LineSetting {
    /// It is the line itself.
    Line(Key),
    /// It is the share of all links that lie above the line.
    Share(Key),
}

impl<'a> LinkScores<'a> {
    /// For a rule whose line follows from `mask.budget`.
    pub fn under_budget(values: &'a Grid, cut_off: f32, words: &'static Words) -> Self {
        Self {
            values,
            line: cut_off,
            hysteresis: 0.0,
            top: (4.0 * cut_off).max(0.05),
            moved_by: LineSetting::Share(Key::Budget),
            words,
        }
    }

    /// The mask that a line here would make of `mask`. Links to labels, which come after the `pixels`, always stay.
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
    /// Its name in the window. In files, its name is that of its source file.
    pub label: &'static str,
    /// The place of its colour in the palette of arms. With `None`, an arm has the colour of its pattern.
    pub colour: Option<usize>,
    /// The settings that it reads. The window shows a setting only while a rule that lists it is chosen.
    pub keys: &'static [Key],
    /// A rule that scores its links has words for the scores.
    pub words: Option<&'static Words>,
}
