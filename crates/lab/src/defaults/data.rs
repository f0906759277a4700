//! The defaults for preparing data, which must be settled before the rows become a data set.

use rbmscope_core::dataset::Dataset;
use rbmscope_core::settings::{Binarize, Key, Settings, SourceName};
use rbmscope_data::{Schema, Source};

use crate::experiment::Experiment;

/// With fewer rows than this and no test rows, none can be spared, and a model is judged on its training rows.
const FEWEST_ROWS_TO_HOLD_OUT: usize = 30;
/// Data that has test rows and fewer training rows than this gets no validation rows. Trials then hold out parts of the
/// training rows in turn.
const FEWEST_ROWS_BESIDE_A_TEST: usize = 1000;

/// How many of `rows` to hold out: a tenth, but at least 100 (or a fifth, if that is fewer) and at most 2,000.
pub fn rows_to_hold_out(rows: usize) -> usize {
    (rows / 10).clamp((rows / 5).clamp(1, 100), 2000)
}

/// Whether the source contains every pattern to be learned, so that holding rows out would test nothing.
pub fn is_complete(source: &str) -> bool {
    matches!(
        SourceName::of(source),
        SourceName::Bars(_) | SourceName::Drawn
    )
}

/// Returns `settings` with defaults for the data settings that the experiment leaves out.
pub fn with_defaults(source: &Source, experiment: &Experiment, mut settings: Settings) -> Settings {
    let leaves_out = |key: Key| experiment.shared.get(key).is_none();
    if leaves_out(Key::Binarize) && !experiment.starts_from_a_model() && source.train.is_grey() {
        // Binarising a grey value by sampling loses information that the classifier needs.
        settings.binarize = if settings.labels {
            Binarize::None
        } else {
            Binarize::Fresh
        };
    }
    if leaves_out(Key::ValidationRows) && experiment.needs_trials() {
        settings.validation_rows = usual_validation_rows(source, &settings);
    }
    settings
}

fn usual_validation_rows(source: &Source, settings: &Settings) -> usize {
    let all = source.train.rows();
    let trained = settings.rows.unwrap_or(all).min(all);
    let fewest = match source.test {
        Some(_) => FEWEST_ROWS_BESIDE_A_TEST,
        None => FEWEST_ROWS_TO_HOLD_OUT,
    };
    if trained < fewest || is_complete(&settings.source) {
        return 0;
    }
    // If the user asked for a number of training rows, only the rows beyond that number can be held out.
    let spare = settings.rows.map_or(all, |_| all - trained);
    rows_to_hold_out(trained).min(spare)
}

/// Writes into the experiment the defaults that this data was prepared with.
pub fn note_defaults(data: &Dataset, experiment: &mut Experiment) {
    if let Some(rows) = &data.validation {
        experiment.choose(Key::ValidationRows, rows.len() as i64);
    }
    let Some(schema) = Schema::of(&data.schema) else {
        return;
    };
    let used = Settings {
        binarize: schema.binarize,

        ..Settings::default()
    };
    // A starting model's schema is not marked as chosen, because it must still apply if the data is changed.
    if experiment.starts_from_a_model() {
        return schema.complete(&mut experiment.shared);
    }
    for (setting, value) in used.differences_from(&Settings::default()).iter() {
        experiment.choose(setting.key, value.clone());
    }
}
