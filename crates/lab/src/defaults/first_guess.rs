//! Settings that follow from the size of the data, before anything has been tried.

use crate::experiment::Experiment;
use crate::history::sizes;
use rbmscope_core::settings::{Key, PatternName, Settings};
use rbmscope_core::train::Inputs;

const USUAL_BATCH: usize = 100;
const FEWEST_CHAINS: usize = 32;
/// A run of the usual length has this many updates or this many epochs, whichever is more.
const USUAL_UPDATES: f64 = 4000.0;
const USUAL_EPOCHS: f64 = 20.0;
/// A run is capped at this many updates, or at this many nominal (estimated) seconds.
const MOST_UPDATES: f64 = 20_000.0;
const MOST_SECONDS: f64 = 30.0;
/// No run is cut to fewer updates than this.
const FEWEST_UPDATES: f64 = 200.0;
/// Training diverges once the rate times `Dataset::leading_variance` reaches about 3.
const RATE_TIMES_LEADING_VARIANCE: f64 = 1.5;

pub(super) fn fill_in(experiment: &mut Experiment, inputs: &Inputs) {
    let (rows, pixels) = (inputs.data.rows_per_epoch, inputs.data.pixels());
    let suits_rules = experiment.leaves_out(Key::InitScale);
    experiment.choose_method();
    if !has_mask_file(experiment) {
        // Data with few columns needs more hidden units than columns.
        let hidden = pixels.clamp((4 * pixels).min(100), 500);
        experiment.choose(Key::Hidden, hidden as i64);
    } else if let Some(mask) = inputs.attachments.masks.values().next() {
        experiment.choose(Key::Hidden, mask.hidden() as i64);
    }
    if inputs.data.classes > 0 {
        experiment.choose(Key::LabelUnits, "softmax");
        if experiment.leaves_out(Key::Objective) && !chooses_beta(experiment) {
            experiment.choose(Key::Objective, "hybrid");
            experiment.choose(Key::GenerativeShare, 1.0);
        }
    }
    experiment.choose(Key::Sampler, "pcd");
    experiment.choose(Key::Steps, 5);
    if experiment.leaves_out(Key::Batch) && rows < FEWEST_CHAINS {
        experiment.choose(Key::Chains, FEWEST_CHAINS as i64);
    }
    experiment.choose(Key::Batch, even_batch(rows) as i64);
    // The fewer the rows, the more a prior on the weights should count.
    // Most letters of an alignment are rare, so their weights need a stronger one.
    let is_alignment = inputs
        .data
        .mixed_columns()
        .is_some_and(|columns| columns.is_alignment);
    let prior = if is_alignment { 10.0 } else { 2.0 };
    experiment.choose(Key::Decay, rounded((prior / rows as f64).min(0.003)));

    let first = experiment
        .shared_settings()
        .with(&experiment.arms[0].overrides);
    experiment.choose(Key::Rate, rounded(usual_rate(&first, inputs)));
    let epochs = usual_epochs(&first, inputs).max(2.0 * experiment.last_epoch_named());
    experiment.choose(Key::Epochs, epochs.min(1e9));

    if suits_rules {
        (0..experiment.arms.len()).for_each(|arm| experiment.suit_arm(arm, &inputs.data));
    }
}

/// A mask file fixes the number of hidden units.
fn has_mask_file(experiment: &Experiment) -> bool {
    let shared = experiment.shared_settings();
    let mut of_arms = experiment.arms.iter();
    of_arms.any(|arm| shared.clone().with(&arm.overrides).pattern == PatternName::File)
}

/// Whether β is set to "auto" anywhere, which requires the generative objective.
fn chooses_beta(experiment: &Experiment) -> bool {
    let mut all = experiment.all_overrides();
    all.any(|overrides| overrides.get(Key::Beta).is_some_and(|beta| beta.is_str()))
}

/// The batch size nearest `USUAL_BATCH` that leaves an epoch's last batch nearly full. A last batch of a few rows would
/// get the full learning rate, and make a noisy update.
fn even_batch(rows: usize) -> usize {
    let is_nearly_full = |batch: &usize| 10 * (rows.next_multiple_of(*batch) - rows) <= *batch;
    let sizes = (2 * USUAL_BATCH / 3..=3 * USUAL_BATCH / 2).filter(is_nearly_full);
    let nearest = sizes.min_by_key(|batch| batch.abs_diff(USUAL_BATCH));
    nearest.unwrap_or(USUAL_BATCH).min(rows)
}

fn usual_rate(settings: &Settings, inputs: &Inputs) -> f64 {
    let (rows, links) = (
        inputs.data.rows_per_epoch,
        inputs.hidden(settings) * inputs.data.visible(),
    );
    // The gradient's noise grows as batches shrink, and its effect grows with the size of the model.
    let for_batch = (settings.batch as f64 / USUAL_BATCH.min(rows) as f64).min(1.0);
    let for_size = (200_000.0 / links as f64).min(1.0);
    let for_centering = if settings.centering { 1.0 } else { 0.2 };
    let stable = inputs
        .data
        .leading_variance()
        .map_or(f64::INFINITY, |variance| {
            RATE_TIMES_LEADING_VARIANCE / variance
        });
    (0.5 * (for_batch * for_size).sqrt()).min(stable) * for_centering * (1.0 - settings.momentum)
}

/// The number of epochs in a run of the usual length with these settings.
pub(super) fn usual_epochs(settings: &Settings, inputs: &Inputs) -> f64 {
    let updates_an_epoch = inputs.data.rows_per_epoch.div_ceil(settings.batch) as f64;
    let affordable = MOST_SECONDS / sizes(settings, inputs).epoch_seconds(settings);
    let epochs = (USUAL_UPDATES / updates_an_epoch)
        .max(USUAL_EPOCHS)
        .min(MOST_UPDATES / updates_an_epoch)
        .min(affordable);
    rounded(epochs.max(FEWEST_UPDATES / updates_an_epoch))
}

/// Rounds to two significant digits, so that chosen values are easy to read.
pub(super) fn rounded(value: f64) -> f64 {
    format!("{value:.1e}").parse().unwrap_or(value)
}
