//! One trial: training with some settings, and scoring the model on rows that it has not seen.

use std::sync::Arc;

use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Progress;
use crate::defaults::data::{is_complete, rows_to_hold_out};
use crate::experiment::Experiment;
use crate::history::sizes;
use rbmscope_core::dataset::{Dataset, Part};
use rbmscope_core::kernel::Precision;
use rbmscope_core::measure::{self, Doubt, EstimateRequest};
use rbmscope_core::settings::{Key, Objective, Settings, show_number};
use rbmscope_core::train::{Inputs, Purpose, Snapshot, Trainer};
use rbmscope_platform::memory::OutOfMemory;

/// Folds are added until about this many rows have been held out in total.
const ROWS_TO_JUDGE_BY: usize = 100;
const MOST_FOLDS: usize = 5;
/// Progress is reported this many times during each fold's training.
const REPORTS: u64 = 100;

/// A trial's settings and outcome, for display.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub arm: String,
    /// A description of the settings that vary between trials.
    pub settings: String,
    /// `None` if the trial diverged.
    pub training_nll: Option<f64>,
    /// `None` if the trial diverged or no rows were held out. Without held-out rows, the training NLL decides.
    pub held_out_nll: Option<f64>,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    BestSoFar,
    NoBetter,
    /// The trial fits the training rows better than the best trial does, and the held-out rows worse.
    Overfits,
    /// The trial trained more than the best trial did, and yet fits even the training rows worse.
    PoorMixing,
    Diverged,
}

impl Outcome {
    pub fn words(self) -> &'static str {
        match self {
            Self::BestSoFar => "best so far",
            Self::NoBetter => "no clear gain",
            Self::Overfits => "overfits",
            Self::PoorMixing => "chains mix too slowly",
            Self::Diverged => "diverged",
        }
    }
}

pub(super) fn describe(settings: &Settings) -> String {
    let [epochs, rate, decay, start] = [
        settings.epochs,
        settings.rate,
        settings.decay,
        settings.init_scale,
    ]
    .map(show_number);
    let method = settings.method_name();
    format!("epochs {epochs}, {method}, rate {rate}, decay {decay}, starting weights {start}")
}

/// A trial's scores, averaged over the folds, in nats per row.
#[derive(Clone, Copy, Default)]
pub(super) struct Score {
    pub training_nll: f64,
    pub held_out_nll: f64,
    /// The value that trials are compared by: the objective on the held-out rows, plus a penalty for the uncertainty of
    /// the NLL estimate.
    pub loss: f64,
}

/// The splits of the data into training rows and held-out rows.
pub(super) struct Folds {
    /// The full inputs, which the real runs will train on.
    pub whole: Inputs,
    folds: Vec<Inputs>,
    seed: u64,
    is_batch_chosen: bool,
}

impl Folds {
    /// If there are test rows and enough validation rows, there is one fold, so a trial is identical to a real run
    /// with its settings. Without test rows the validation rows give the verdict, so they must not choose the settings.
    /// Parts of the training rows are then held out in turn, unless there are too few rows for that.
    pub fn of(inputs: &Inputs, experiment: &Experiment) -> Result<Self, OutOfMemory> {
        let (data, seed) = (&inputs.data, experiment.seeds[0]);
        let rows = data.rows_per_epoch;
        let has_enough = |part: Part| {
            data.split(part)
                .is_some_and(|of| of.len() >= ROWS_TO_JUDGE_BY)
        };
        let can_spare_rows = rows > 1
            && (data.parts().count() > 1 || rows >= ROWS_TO_JUDGE_BY)
            && !is_complete(&experiment.shared_settings().source);
        let mut folds = vec![inputs.clone()];
        if can_spare_rows && !(has_enough(Part::Validation) && data.test.is_some()) {
            let mut order: Vec<u32> = (0..rows as u32).collect();
            order.shuffle(&mut Purpose::HoldingOut.stream(0, 0).rng());
            let held = rows_to_hold_out(rows);
            let fold = |held: &[u32]| {
                rbmscope_platform::memory::check(data.training_rows().bytes())?;
                Ok(Inputs {
                    data: Arc::new(data.holding_out(held)),
                    ..inputs.clone()
                })
            };
            let count = ROWS_TO_JUDGE_BY.div_ceil(held).min(MOST_FOLDS);
            folds = order
                .chunks(held)
                .take(count)
                .map(fold)
                .collect::<Result<_, _>>()?;
        }
        Ok(Self {
            whole: inputs.clone(),
            folds,
            seed,
            is_batch_chosen: experiment.shared.is_chosen(Key::Batch),
        })
    }

    pub fn holds_rows_out(&self) -> bool {
        self.folds[0].data.validation.is_some()
    }

    /// The NLL of a model of independent columns on the rows that trials are scored on, averaged over the folds.
    pub fn independent_nll(&self) -> f64 {
        let of_fold = |fold: &Inputs| fold.data.independent_nll(judged_part(&fold.data));
        let all = self.folds.iter().filter_map(of_fold);
        all.sum::<f64>() / self.folds.len() as f64
    }

    pub fn size_of_nll(&self, nll: f64) -> f64 {
        self.whole.data.size_of_nll(nll)
    }

    /// The cost of a trial, in nominal seconds.
    pub fn seconds(&self, settings: &Settings) -> f64 {
        let of_fold = |fold: &Inputs| {
            training_seconds(settings, fold) + sizes(settings, fold).cheapest_estimator().1
        };
        self.folds.iter().map(of_fold).sum()
    }

    /// Returns `None` if the trial was cancelled, and `Some(None)` if it diverged or gave no usable score.
    pub fn score(&self, settings: &Settings, progress: &Progress<'_>) -> Option<Option<Score>> {
        let of_fold = |fold: &Inputs| self.score_on(fold, settings, progress);
        let scores: Vec<Option<Score>> =
            self.folds.par_iter().map(of_fold).collect::<Option<_>>()?;
        let count = scores.len() as f64;
        let add = |sum: Score, score: Option<Score>| {
            let score = score.filter(|score| score.loss.is_finite())?;
            Some(Score {
                training_nll: sum.training_nll + score.training_nll / count,
                held_out_nll: sum.held_out_nll + score.held_out_nll / count,
                loss: sum.loss + score.loss / count,
            })
        };
        Some(scores.into_iter().try_fold(Score::default(), add))
    }

    fn score_on(
        &self,
        fold: &Inputs,
        settings: &Settings,
        progress: &Progress<'_>,
    ) -> Option<Option<Score>> {
        let (mut settings, rows) = (settings.clone(), fold.data.rows_per_epoch);
        if self.is_batch_chosen && rows < self.whole.data.rows_per_epoch {
            // Shrink the batch so that the fold has as many updates per epoch as the real run.
            settings.batch = rows.div_ceil(self.whole.data.rows_per_epoch.div_ceil(settings.batch));
        }
        let (end, sizes) = (fold.rows_at(settings.epochs), sizes(&settings, fold));
        let seconds = training_seconds(&settings, fold);
        let mut trainer = Trainer::new(Snapshot::start(&settings, fold, self.seed), fold.clone());
        for report in 1..=REPORTS {
            while trainer.state().rows < (end * report).div_ceil(REPORTS) {
                if trainer.step().is_err() {
                    return Some(None);
                }
            }
            progress.advance(seconds / REPORTS as f64).then_some(())?;
        }
        let (estimator, seconds) = sizes.cheapest_estimator();
        let job = EstimateRequest {
            rbm: &trainer.state().rbm,
            rows: fold.data.training_bits(),
            stream: Purpose::Measuring.stream(self.seed, trainer.state().rows),
            parallel: false,
            on_progress: &|_| progress.advance(0.0),
        };
        let estimate = job.estimate(estimator)?;
        progress.advance(seconds);
        Some(judge(trainer.state(), &fold.data, &estimate))
    }
}

fn training_seconds(settings: &Settings, fold: &Inputs) -> f64 {
    // The schedule's cost estimates suit large models. In a small model, the overhead per chain dominates.
    const SECONDS_A_CHAIN_STEP: f64 = 6e-8;
    let rows = fold.data.rows_per_epoch;
    let batch = settings.batch.min(rows);
    let chain_steps = rows.div_ceil(batch) * settings.replicas_for(batch) * (settings.steps + 2);
    let overhead = SECONDS_A_CHAIN_STEP * chain_steps as f64;
    settings.epochs * (sizes(settings, fold).epoch_seconds(settings) + overhead)
}

fn judged_part(data: &Dataset) -> Part {
    match data.validation {
        Some(_) => Part::Validation,
        None => Part::Training,
    }
}

fn judge(model: &Snapshot, data: &Dataset, estimate: &measure::Estimate) -> Option<Score> {
    let (rbm, part) = (&model.rbm, judged_part(data));
    let mean_free_energy = if rbm.layout.has_reals() {
        measure::capped_mean_free_energy
    } else {
        measure::mean_free_energy
    };
    let nll = |part: Part| Some(mean_free_energy(rbm, data.split(part)?) + estimate.log_z);
    let held_out_nll = nll(part)?;
    // AIS tends to underestimate the NLL, so a doubtful estimate is penalised by its suspected error.
    let hidden_nats = match estimate.doubt {
        Some(Doubt::TooLarge) => return None,
        Some(Doubt::Disproved(nats) | Doubt::Contradicted(nats)) => nats,
        _ => 0.0,
    };
    let generative = held_out_nll + hidden_nats + estimate.error.unwrap_or(0.0);
    let discriminative = || {
        let tables = rbm.tables(Precision::Full);
        Some(measure::classification_loss(
            rbm.gibbs(&tables),
            data.split(part)?,
        ))
    };
    let loss = match model.settings.objective {
        Objective::Generative => generative,
        Objective::Discriminative => discriminative()?,
        Objective::Hybrid => discriminative()? + model.settings.generative_share * generative,
    };
    Some(Score {
        training_nll: nll(Part::Training)?,
        held_out_nll,
        loss,
    })
}
