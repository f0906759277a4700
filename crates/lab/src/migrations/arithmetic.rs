//! Recognises stored results that a change of the training arithmetic did not affect.

use rbmscope_core::settings::{Key, Overrides, Value};

use crate::experiment::Experiment;
use crate::history::Build;

/// Arithmetic 3 changed only SET and RigL, so any other experiment that was stored with 2 counts as trained by 3.
pub fn update(build: &mut Build, experiment: &Experiment) {
    let has_changed_rule = |overrides: &Overrides| {
        let rule = overrides.get(Key::Rule).and_then(Value::as_str);
        matches!(rule, Some("set" | "rigl"))
    };
    if build.arithmetic == 2 && !experiment.all_overrides().any(has_changed_rule) {
        build.arithmetic = 3;
    }
}
