//! A short search for good settings. Each round tries the most promising variations of the best settings so far.

use rayon::prelude::*;

use super::Progress;
use super::first_guess::{rounded, usual_epochs};
use super::trial::{Folds, Outcome, Score, Trial, describe};
use rbmscope_core::mask::RuleName;
use rbmscope_core::settings::{Key, SamplerName, Settings};

/// A round has this many trials on every machine, so that the choice does not depend on the number of cores.
pub(super) const TRIALS_AT_ONCE: usize = 2;
/// Budgets are in the nominal seconds of `measure/schedule.rs`, which are estimated from sizes and not timed.
const SHARED_BUDGET: f64 = 14.0;
/// The shared budget is at most this much per value (rows times pixels), so tiny data gets a shorter search.
const BUDGET_FOR_A_VALUE: f64 = 0.005;
pub(super) const BUDGET_OF_A_KIND: f64 = 4.0;
/// On large data, the shared budget pays for at least this many runs of the usual length.
const FEWEST_LONG_RUNS: f64 = 2.6;
const MOST_TRIALS: usize = 17;
/// A trial must lower the loss by this fraction to replace the best one, so that noise does not decide.
const SMALLEST_GAIN: f64 = 0.001;
const SMALLEST_GAIN_IN_NATS: f64 = 0.005;
/// The search ends after this many trials in a row have gained nothing. A search for one kind of arm ends after half as
/// many.
const PATIENCE: usize = 4;
const MOST_STEPS: usize = 20;

pub(super) struct Search<'a> {
    arm: &'a str,
    folds: &'a Folds,
    given: Settings,
    /// The given settings, cut to the usual length if they are longer.
    start: Settings,
    may_vary: &'a dyn Fn(Key) -> bool,
    /// True if this search chooses the shared settings, and false if it adjusts them for one kind of arm.
    is_shared: bool,
    pub budget: f64,
    tried: Vec<(Settings, Outcome)>,
    first_round_size: usize,
    best: Option<(Settings, Score)>,
}

impl<'a> Search<'a> {
    pub fn of_shared(
        arm: &'a str,
        folds: &'a Folds,
        given: Settings,
        may_vary: &'a dyn Fn(Key) -> bool,
    ) -> Self {
        let search = Self::of_own(arm, folds, given, may_vary);
        let data = &folds.whole.data;
        let values = data.rows_per_epoch as f64 * data.pixels() as f64;
        Self {
            is_shared: true,
            budget: (BUDGET_FOR_A_VALUE * values)
                .min(SHARED_BUDGET)
                .max(FEWEST_LONG_RUNS * folds.seconds(&search.start)),
            ..search
        }
    }

    pub fn of_own(
        arm: &'a str,
        folds: &'a Folds,
        given: Settings,
        may_vary: &'a dyn Fn(Key) -> bool,
    ) -> Self {
        let mut start = given.clone();
        if folds.seconds(&given) > BUDGET_OF_A_KIND {
            start.epochs = given.epochs.min(usual_epochs(&given, &folds.whole));
        }
        Self {
            arm,
            folds,
            given,
            start,
            may_vary,
            is_shared: false,
            budget: BUDGET_OF_A_KIND,
            tried: Vec::new(),
            first_round_size: 0,
            best: None,
        }
    }

    /// Returns the best settings, or `None` if the search was cancelled.
    pub fn run(mut self, progress: &Progress<'_>) -> Option<Settings> {
        let mut round = self.first_round();
        self.first_round_size = round.len();
        while !round.is_empty() {
            let folds = self.folds;
            // The longest trial is listed last. Start it first, so that the shorter ones run in parallel with it.
            let scores = round.par_iter().rev().with_max_len(1);
            let scores = scores.map(|settings| folds.score(settings, progress));
            let scores: Vec<Option<Score>> = scores.collect::<Option<_>>()?;
            for (settings, score) in round.into_iter().zip(scores.into_iter().rev()) {
                (progress.watcher.tried)(&self.note(settings, score));
            }
            round = self.next_round();
        }
        Some(self.conclusion())
    }

    /// The first trials. For the shared settings, they range from almost no training, which gives a model close to
    /// independent columns, to a lot of training.
    fn first_round(&self) -> Vec<Settings> {
        let start = &self.start;
        let candidates = if !self.is_shared {
            // An arm that is too costly to try twice trains with the shared choices.
            if 2.0 * self.folds.seconds(start) > 1.5 * self.budget {
                return Vec::new();
            }
            vec![start.clone(), faster(start, 2.0)]
        } else if (self.may_vary)(Key::Epochs) {
            let hardly = faster(&longer(start, 1.0 / 256.0), 0.1);
            let shorter = [256.0, 64.0, 16.0, 4.0].map(|factor| longer(start, 1.0 / factor));
            std::iter::once(hardly).chain(shorter).collect()
        } else {
            let slower = [200.0, 30.0, 5.0].map(|factor| faster(start, 1.0 / factor));
            slower.into_iter().chain([start.clone()]).collect()
        };
        self.untried(candidates).collect()
    }

    fn next_round(&self) -> Vec<Settings> {
        let patience = if self.is_shared {
            PATIENCE
        } else {
            PATIENCE / 2
        };
        let later = self.tried[self.first_round_size..].iter().rev();
        let in_vain = later.take_while(|(_, outcome)| *outcome != Outcome::BestSoFar);
        if in_vain.count() >= patience {
            return Vec::new();
        }
        let spent = self.tried.iter().map(|(of, _)| self.folds.seconds(of));
        let mut left = self.budget - spent.sum::<f64>();
        let is_affordable = |settings: &Settings| {
            let seconds = self.folds.seconds(settings);
            let fits = seconds <= left;
            left -= if fits { seconds } else { 0.0 };
            fits
        };
        self.untried(self.variations())
            .filter(is_affordable)
            .take(TRIALS_AT_ONCE.min(MOST_TRIALS - self.tried.len()))
            .collect()
    }

    /// Keeps the candidates that have not been tried and that vary only settings which the search may change.
    fn untried(&self, candidates: Vec<Settings>) -> impl Iterator<Item = Settings> {
        let mut seen: Vec<Settings> = self.tried.iter().map(|(of, _)| of.clone()).collect();
        candidates.into_iter().filter(move |settings| {
            let varied = settings.differences_from(&self.start);
            let is_allowed = |key: Key| (self.may_vary)(key) && settings.uses(key.setting());
            let is_wanted =
                varied.iter().all(|(of, _)| is_allowed(of.key)) && !seen.contains(settings);
            seen.push(settings.clone());
            is_wanted
        })
    }

    /// Variations of the best settings so far, the most promising first.
    fn variations(&self) -> Vec<Settings> {
        let Some((best, score)) = &self.best else {
            let slower = |(settings, _): &(Settings, Outcome)| faster(settings, 0.01);
            return self.tried.iter().map(slower).collect();
        };
        let gain = self.folds.independent_nll() - score.held_out_nll;
        if !self.is_shared {
            return own_variations(best, gain > 0.0);
        }
        let mut variations = Vec::new();
        if self
            .tried
            .iter()
            .any(|(of, outcome)| of.rate <= self.start.rate && *outcome == Outcome::Diverged)
        {
            variations.extend([0.3, 0.1].map(|factor| faster(&self.start, factor)));
        }
        if self
            .tried
            .iter()
            .all(|(of, outcome)| of.epochs < self.start.epochs && *outcome != Outcome::Overfits)
        {
            variations.push(self.start.clone());
            variations.push(faster(&self.start, 0.5));
        }
        for (stuck, _) in self
            .tried
            .iter()
            .filter(|(_, of)| *of == Outcome::PoorMixing)
            .take(1)
        {
            variations.extend([with_longer_chains(stuck), with_chains_from_data(stuck)]);
        }
        let [more_decay, less_decay] = [3.0, 1.0 / 3.0].map(|factor| Settings {
            decay: rounded(best.decay * factor),
            ..best.clone()
        });
        let smoother = faster(&longer(best, 2.0), 0.5);
        let fits_training_rows_far_better = score.held_out_nll - score.training_nll > 0.25 * gain;
        variations.extend(if fits_training_rows_far_better {
            [
                longer(best, 2.0),
                longer(best, 0.5),
                more_decay,
                smoother,
                faster(best, 2.0),
                less_decay,
                with_longer_chains(best),
                faster(best, 0.5),
            ]
        } else {
            [
                with_longer_chains(best),
                faster(best, 2.0),
                longer(best, 2.0),
                less_decay,
                more_decay,
                smoother,
                faster(best, 0.5),
                longer(best, 0.5),
            ]
        });
        // Every arm will train this long, so the run must stay affordable.
        let most_seconds = self.folds.seconds(&self.start).max(0.25 * SHARED_BUDGET);
        variations.retain(|settings| self.folds.seconds(settings) <= most_seconds);
        variations
    }

    fn note(&mut self, settings: Settings, score: Option<Score>) -> Trial {
        let amount = |of: &Settings| of.epochs * of.rate;
        let outcome = match (score, &self.best) {
            (None, _) => Outcome::Diverged,
            (Some(_), None) => Outcome::BestSoFar,
            (Some(score), Some((best, least))) => {
                let size = |of: fn(&Score) -> f64| self.folds.size_of_nll(of(least));
                let is_clearly_worse =
                    |of: fn(&Score) -> f64| of(&score) > of(least) + 0.005 * size(of);
                if score.loss
                    < least.loss - (SMALLEST_GAIN * size(|of| of.loss)).max(SMALLEST_GAIN_IN_NATS)
                {
                    Outcome::BestSoFar
                } else if score.training_nll < least.training_nll
                    && is_clearly_worse(|of| of.held_out_nll)
                {
                    Outcome::Overfits
                } else if amount(&settings) > amount(best)
                    && settings.samples()
                    && is_clearly_worse(|of| of.training_nll)
                {
                    Outcome::PoorMixing
                } else {
                    Outcome::NoBetter
                }
            }
        };
        let trial = Trial {
            arm: self.arm.to_owned(),
            settings: describe(&settings),
            training_nll: score.map(|score| score.training_nll),
            held_out_nll: score
                .map(|score| score.held_out_nll)
                .filter(|_| self.folds.holds_rows_out()),
            outcome,
        };
        if outcome == Outcome::BestSoFar {
            self.best = score.map(|score| (settings.clone(), score));
        }
        self.tried.push((settings, outcome));
        trial
    }

    fn conclusion(self) -> Settings {
        let Some((mut best, _)) = self.best else {
            return self.given;
        };
        if self.start.epochs < self.given.epochs {
            // If a higher rate overfitted, scale the rate down so that rate times epochs stays as in the best trial.
            let is_limited = |(of, outcome): &(Settings, Outcome)| {
                of.rate > best.rate && *outcome == Outcome::Overfits
            };
            if self.tried.iter().any(is_limited) {
                best = faster(&best, self.start.epochs / self.given.epochs);
            }
            best.epochs = self.given.epochs;
        }
        best
    }
}

/// All arms train for the same epochs, so one kind of arm varies only its rate and, under NCG, its starting weights.
fn own_variations(best: &Settings, beats_independent_columns: bool) -> Vec<Settings> {
    let starting_sizes: &[f64] = match (best.rule, beats_independent_columns) {
        (RuleName::Ncg, true) => &[0.3, 0.01],
        (RuleName::Ncg, false) => &[0.01],
        _ => &[],
    };
    let resized = starting_sizes.iter().map(|&init_scale| Settings {
        init_scale,
        ..best.clone()
    });
    resized
        .chain([faster(best, 0.5), faster(best, 2.0)])
        .collect()
}

fn longer(settings: &Settings, factor: f64) -> Settings {
    Settings {
        epochs: rounded(settings.epochs * factor),
        ..settings.clone()
    }
}

fn faster(settings: &Settings, factor: f64) -> Settings {
    Settings {
        rate: rounded(settings.rate * factor),
        ..settings.clone()
    }
}

fn with_longer_chains(settings: &Settings) -> Settings {
    Settings {
        steps: settings.steps.max(MOST_STEPS),
        ..settings.clone()
    }
}

/// Contrastive divergence restarts its chains at the data, so they cannot stay stuck.
fn with_chains_from_data(settings: &Settings) -> Settings {
    Settings {
        sampler: SamplerName::Cd,
        steps: 10,
        ..settings.clone()
    }
}
