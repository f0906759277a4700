//! Refuses work that would not fit in memory, since a failed allocation aborts the program.

use super::options::Options;
use super::run::UNWATCHED_MOMENTS;
use crate::experiment::Plan;
use crate::history::Record;
use rbmscope_platform::ABILITIES;

/// Model-sized copies per training run: its state, two snapshots, a copy being saved, and weight tables in both
/// orientations for training and for measuring.
const COPIES_IN_TRAINING: usize = 8;
/// Bytes per batch row and unit: the unit's input and probability in both phases, and the gradient's terms.
const BYTES_FOR_A_STATE: usize = 20;

#[derive(Debug, thiserror::Error)]
#[error(
    "this experiment needs about {:.1} GB of memory, which is more than there is; {advice}",
    *bytes as f64 / 1e9
)]
pub struct OutOfMemory {
    bytes: usize,
    advice: &'static str,
}

struct Needs {
    batches: usize,
    training: usize,
    /// The memory for the final model of each unfinished run.
    results: usize,
}

impl Needs {
    fn of(record: &Record, options: Options) -> Self {
        let (inputs, visible) = (&record.inputs, record.inputs.data.visible());
        let model = |plan: &Plan| size_of::<f32>() * inputs.hidden(&plan.start) * visible;
        let batch = |plan: &Plan| {
            BYTES_FOR_A_STATE * plan.largest_batch() * (inputs.hidden(&plan.start) + visible)
        };
        let mut arms: Vec<(usize, usize, usize)> = Vec::new();
        for (arm, plan) in record.plans.iter().enumerate() {
            let runs = record
                .runs_of(arm)
                .filter(|&run| record.can_train(run))
                .count();
            arms.extend((runs > 0).then(|| (batch(plan), model(plan), runs)));
        }
        arms.sort_by_key(|&(batch, model, _)| {
            std::cmp::Reverse(batch + COPIES_IN_TRAINING * model)
        });
        let at_once = if options.watched {
            options.threads.max(arms.len())
        } else {
            options.threads
        };
        let each = if options.watched {
            at_once.div_ceil(arms.len().max(1))
        } else {
            at_once
        };
        let open = || {
            arms.iter()
                .flat_map(|arm| std::iter::repeat_n(arm, arm.2.min(each)))
                .take(at_once)
        };
        let models: usize = open().map(|(_, model, _)| model).sum();
        Self {
            batches: open().map(|(batch, ..)| batch).sum(),
            training: COPIES_IN_TRAINING * models
                + options
                    .history_bytes
                    .min(UNWATCHED_MOMENTS.0 as usize * models),
            results: arms
                .iter()
                .filter(|_| !options.releases_models)
                .map(|(_, model, runs)| model * runs)
                .sum(),
        }
    }

    fn total(&self) -> usize {
        self.batches + self.training + self.results
    }

    fn check(&self, bytes: usize) -> Result<(), OutOfMemory> {
        if rbmscope_platform::memory::check(bytes).is_ok() {
            return Ok(());
        }
        let (is_results, is_batches) = (
            self.results > self.batches.max(self.training),
            self.batches > self.training,
        );
        let advice = match (is_results, is_batches, ABILITIES.has_commands) {
            (true, _, true) => {
                "use fewer seeds, or `rbmscope run`, which keeps finished models on the disk"
            }
            (true, _, false) => "use fewer seeds",
            (_, true, true) => "lower `train.batch`, `model.hidden` or --threads",
            (_, true, false) => "lower `train.batch` or `model.hidden`",
            (_, _, true) => "lower `model.hidden` or --threads",
            (_, _, false) => "lower `model.hidden`",
        };
        Err(OutOfMemory {
            bytes: self.total(),
            advice,
        })
    }
}

pub fn check(record: &Record, options: Options) -> Result<(), OutOfMemory> {
    let needs = Needs::of(record, options);
    needs.check(needs.total())
}

/// Checks only the additional memory that `revised` needs beyond `present`.
pub(super) fn check_growth(
    present: &Record,
    revised: &Record,
    options: Options,
) -> Result<(), OutOfMemory> {
    let unstarted = Record {
        runs: vec![Default::default(); present.runs.len()],
        ..present.clone()
    };
    let needs = Needs::of(revised, options);
    needs.check(
        needs
            .total()
            .saturating_sub(Needs::of(&unstarted, options).total()),
    )
}
