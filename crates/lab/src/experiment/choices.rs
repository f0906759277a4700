//! Tracks which settings an experiment leaves to the program, and the values chosen for them. The module `defaults`
//! does the choosing.

use super::{Arm, Experiment};
use rbmscope_core::dataset::Dataset;
use rbmscope_core::mask::RuleName;
use rbmscope_core::settings::{ColumnType, OTHER_COLUMNS};
use rbmscope_core::settings::{Key, Overrides, Setting, Settings, Value};
use std::collections::BTreeMap;

type ChosenValue<'a> = (&'static Setting, &'a Value);

/// If any of these is left out, a few values are tried on held-out rows before training.
const TRIED_KEYS: [Key; 5] = [Key::Epochs, Key::Rate, Key::Sampler, Key::Steps, Key::Decay];

/// The other settings that get a chosen value if they are left out.
const DERIVED_KEYS: [Key; 13] = [
    Key::ValidationRows,
    Key::Binarize,
    Key::Hidden,
    Key::Init,
    Key::InitScale,
    Key::BiasStart,
    Key::LabelUnits,
    Key::Objective,
    Key::GenerativeShare,
    Key::Batch,
    Key::Chains,
    Key::Centering,
    Key::Schedule,
];

/// NCG moves a link's strength in proportion to its weight, so it needs larger starting weights than other rules do.
const NCG_INIT_SCALE: f64 = 0.1;
/// NCG's strengths move five times as fast as the weights, and above this rate noise cuts nearly every link.
const NCG_HIGHEST_RATE: f64 = 0.5;
/// The weights of real columns grow far larger than others, and so does that noise. Their strengths get a rate of their
/// own, which must fall so that the mask has settled by the end.
const NCG_MASK_RATE_WITH_REALS: f64 = 0.1;

impl Experiment {
    /// Whether some arm would start without a value for this setting.
    pub fn leaves_out(&self, key: Key) -> bool {
        let lacks_it = |arm: &Arm| arm.from.is_none() && arm.overrides.get(key).is_none();
        self.shared.get(key).is_none() && self.arms.iter().any(lacks_it)
    }

    pub fn needs_trials(&self) -> bool {
        TRIED_KEYS.into_iter().any(|key| self.leaves_out(key))
    }

    /// The latest epoch of any change or fork, or 0 if there is none.
    pub fn last_epoch_named(&self) -> f64 {
        let forks = self.arms.iter().flat_map(|arm| &arm.from);
        let changes = self.changes.iter().map(|change| change.epoch);
        changes
            .chain(forks.map(|fork| fork.epoch))
            .fold(0.0, f64::max)
    }

    /// Whether the setting has no value yet, and will get one once the data is known.
    pub(super) fn will_choose(&self, key: Key) -> bool {
        self.shared.get(key).is_none() && (TRIED_KEYS.contains(&key) || DERIVED_KEYS.contains(&key))
    }

    /// Gives the settings that are still unset their base defaults, so that a saved experiment leaves nothing to be
    /// chosen, whatever arms are added later.
    pub fn close_choices(&mut self) {
        let (plain, has_choices) = (Settings::default(), self.has_choices());
        for key in TRIED_KEYS.into_iter().chain(DERIVED_KEYS) {
            match plain.get(key.setting()).filter(|_| self.will_choose(key)) {
                Some(value) if has_choices => self.shared.choose(key, value),
                Some(value) => self.shared.insert(key.setting(), value),
                None => {}
            }
        }
    }

    pub fn has_choices(&self) -> bool {
        self.shared.chosen().next().is_some()
    }

    /// The chosen values that have an effect: first the shared ones, then each arm's own.
    pub fn choices(&self) -> Vec<(Option<&Arm>, Vec<ChosenValue<'_>>)> {
        let (shared, plain) = (self.shared_settings(), Settings::default());
        let has_effect = |(setting, value): &ChosenValue<'_>| {
            let is_neutral = setting.is_of_data() || value.as_str() == Some("auto");
            shared.uses(setting) && !(is_neutral && plain.get(setting).as_ref() == Some(value))
        };
        let mut choices = vec![(
            None,
            self.shared.chosen().filter(has_effect).collect::<Vec<_>>(),
        )];
        choices.extend(
            self.arms
                .iter()
                .map(|arm| (Some(arm), arm.overrides.chosen().collect())),
        );
        choices.retain(|(_, values)| !values.is_empty());
        choices
    }

    /// Chooses a shared value for a setting that some arm would otherwise lack.
    pub fn choose(&mut self, key: Key, value: impl Into<Value>) {
        if self.leaves_out(key) {
            self.shared.choose(key, value);
        }
    }

    /// Makes the data be read as pixels, whatever it holds. This is forgotten when other data is given.
    pub fn read_as_pixels(&mut self) {
        let all_grey = BTreeMap::from([(OTHER_COLUMNS, ColumnType::Grey.word())]);
        self.shared.choose(Key::Columns, Value::from(all_grey));
    }

    /// Chooses the settings whose best value does not depend on the data.
    pub fn choose_method(&mut self) {
        self.choose(Key::Init, "normal");
        self.choose(Key::InitScale, 0.01);
        self.choose(Key::BiasStart, "data");
        self.choose(Key::Centering, true);
        self.choose(Key::Schedule, "cosine");
    }

    /// The shared settings as they will most likely be, before the data has been seen.
    pub(super) fn likely_settings(&self) -> Settings {
        let mut likely = self.clone();
        likely.choose_method();
        likely.choose(Key::Sampler, "pcd");
        likely.shared_settings()
    }

    /// Adds to a new arm's overrides the values that its mask rule needs in place of the chosen shared values.
    pub fn suit_rule(&self, own: &mut Overrides, data: &Dataset) {
        let settings = self.shared_settings().with(own);
        if settings.rule != RuleName::Ncg {
            return;
        }
        if self.shared.is_chosen(Key::InitScale) {
            own.choose(Key::InitScale, NCG_INIT_SCALE);
        }
        let has_reals = data
            .mixed_columns()
            .is_some_and(|columns| !columns.reals().is_empty());
        if !self.shared.is_chosen(Key::Rate) {
            return;
        }
        if settings.rate > NCG_HIGHEST_RATE {
            own.choose(Key::Rate, NCG_HIGHEST_RATE);
        }
        if has_reals && settings.mask_rate.is_none() && self.shared.get(Key::MaskSchedule).is_none()
        {
            own.choose(Key::MaskRate, NCG_MASK_RATE_WITH_REALS);
            own.choose(Key::MaskSchedule, "cosine");
        }
    }

    /// Applies `suit_rule` to the arm at index `place`, unless that arm is a fork.
    pub fn suit_arm(&mut self, place: usize, data: &Dataset) {
        let mut own = self.arms[place].overrides.clone();
        if self.arms[place].from.is_none() {
            self.suit_rule(&mut own, data);
        }
        self.arms[place].overrides = own;
    }

    /// Merges the user's values into the shared settings. They replace any value chosen for an arm. If they change the
    /// data or the starting model, all chosen values are forgotten.
    pub fn give(&mut self, given: &Overrides) {
        let alters_data = given
            .iter()
            .any(|(setting, _)| setting.is_of_data() || setting.key == Key::From);
        self.forget_chosen(|key| alters_data || given.get(key).is_some());
        self.shared.merge(given);
    }

    pub fn forget_choices(&mut self) {
        self.forget_chosen(|_| true);
    }

    fn forget_chosen(&mut self, is_outdated: impl Fn(Key) -> bool) {
        self.shared.forget_chosen(&is_outdated);
        for arm in &mut self.arms {
            arm.overrides.forget_chosen(&is_outdated);
        }
    }

    /// Copies the chosen values from the `stored` experiment, so that resuming it needs no new trials.
    /// Returns the arms that `stored` lacks, which still need `suit_arm`.
    pub fn take_choices_of(&mut self, stored: &Self) -> Vec<usize> {
        let mut new_arms = Vec::new();
        for (setting, value) in stored.shared.chosen() {
            self.shared.choose(setting.key, value.clone());
        }
        for place in 0..self.arms.len() {
            let Some(arm) = stored.arm_index(&self.arms[place].id) else {
                new_arms.push(place);
                continue;
            };
            for (setting, value) in stored.arms[arm].overrides.chosen() {
                if self.shared.given(setting.key).is_none() {
                    self.arms[place]
                        .overrides
                        .choose(setting.key, value.clone());
                }
            }
        }
        new_arms
    }
}
