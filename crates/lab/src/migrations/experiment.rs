//! Migrates an experiment of format 1. Files, run folders, archives, links and lessons all hold an experiment as
//! text, so all of them pass through here as they are parsed.

use rbmscope_core::settings::{Filled, Key, Overrides, Value};

use crate::experiment::Experiment;

/// Format 1's defaults for the settings that are now chosen from the data. These values must never change.
const DEFAULTS: [(Key, &str); 17] = [
    (Key::Epochs, "1000"),
    (Key::ValidationRows, "0"),
    (Key::Hidden, "'auto'"),
    (Key::Init, "'uniform'"),
    (Key::InitScale, "1"),
    (Key::BiasStart, "'zero'"),
    (Key::LabelUnits, "'binary'"),
    (Key::Objective, "'generative'"),
    (Key::GenerativeShare, "0.01"),
    (Key::Rate, "0.01"),
    (Key::Steps, "10"),
    (Key::Batch, "5"),
    (Key::Sampler, "'cd'"),
    (Key::Chains, "'auto'"),
    (Key::Centering, "false"),
    (Key::Decay, "0"),
    (Key::Schedule, "'constant'"),
];

/// `measure.refine` is left to its present default. It does not affect training, and without it a quick estimate
/// could name the wrong winner.
pub fn from_format_1(experiment: &mut Experiment) {
    for (key, text) in DEFAULTS {
        let value = text.parse().expect("the table holds TOML values");
        state(&mut experiment.shared, key, value);
    }
    // A starting model's schema overrides these two settings, so they must not count as given by the user.
    for (key, value) in [
        (Key::Binarize, Value::from("sample")),
        (Key::PerColumn, false.into()),
    ] {
        experiment.shared.fill(key, value, Filled::FormerDefault);
    }
    let rule = if showed_exact_accuracy(experiment) {
        "exact"
    } else {
        "thesis"
    };
    state(&mut experiment.shared, Key::Accuracy, rule.into());
}

fn state(shared: &mut Overrides, key: Key, value: Value) {
    if shared.get(key).is_none() {
        let outcome = shared.set(key.setting(), &value);
        outcome.expect("a former default is allowed");
    }
}

/// Format 1 showed accuracy by the thesis's rule, unless softmax labels or a non-generative objective required the
/// exact rule.
fn showed_exact_accuracy(experiment: &Experiment) -> bool {
    let calls_for_it = |overrides: &Overrides| {
        let word = |key: Key| overrides.get(key).and_then(Value::as_str);
        word(Key::LabelUnits) == Some("softmax")
            || word(Key::Objective).is_some_and(|objective| objective != "generative")
    };
    experiment.all_overrides().any(calls_for_it)
}
