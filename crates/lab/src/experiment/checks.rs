//! Checks that an arm suits the data and stays within the size limits.

use crate::experiment::Experiment;
use rbmscope_core::mask::PatternError;
use rbmscope_core::settings::{Edit, Key, MOST_LINKS, Objective, SEED, Settings};
use rbmscope_core::train::Inputs;

/// The limit on plan steps over all arms. A change counts once for every arm and fork that it applies to.
pub(super) const MOST_STEPS: usize = 20_000_000;
/// The limit on a batch's rows (or its chains with their replicas) times the units of both layers. Training holds about
/// 20 bytes for each such state.
const MOST_BATCH_STATES: usize = 1 << 29;

#[derive(Debug, thiserror::Error)]
pub(super) enum PlanError {
    #[error("`from.arm` must be an arm above it")]
    NoParent,
    #[error("`from.epoch` must be at most the parent's {epochs} epochs")]
    ForkAfterEnd { epochs: f64 },
    #[error("a change at `epoch` {epoch} lies before the fork")]
    ChangeBeforeFork { epoch: f64 },
    #[error("the arms up to this one follow more than the limit of {MOST_STEPS} changes and forks")]
    TooManySteps,
    #[error("there is nothing to train on; choose a source under Data (`data.source`) first")]
    NoData,
    #[error("`model.from` has {of_model} visible units, but the data has {visible}")]
    OtherModel { of_model: usize, visible: usize },
    #[error(
        "`model.hidden` must be at most {most} for this data, not {hidden}: a model has at most {MOST_LINKS} links"
    )]
    TooManyLinks { most: usize, hidden: usize },
    #[error(
        "`train.batch` must be at most {most} with {hidden} hidden and {visible} visible units, not {batch}: \
         a larger batch would take over 10 GB of memory"
    )]
    BatchTooLarge {
        most: usize,
        batch: usize,
        hidden: usize,
        visible: usize,
    },
    #[error(
        "`train.chains` and `train.replicas` may make at most {most} chains with {hidden} hidden and {visible} \
         visible units, not {chains}: more would take over 10 GB of memory"
    )]
    TooManyChains {
        most: usize,
        chains: usize,
        hidden: usize,
        visible: usize,
    },
    #[error("a discriminative or hybrid `train.objective` needs labels; set `data.labels = true`")]
    NoLabels,
    #[error(
        "`regularize.beta = \"auto\"` serves the likelihood, so it needs the generative `train.objective`; give β a number"
    )]
    BetaNeedsLikelihood,
    #[error("`links` has {link:?}, but units go up to {} and pixels up to {}", hidden - 1, pixels - 1)]
    NoSuchLink {
        link: [usize; 2],
        hidden: usize,
        pixels: usize,
    },
    #[error("{file} has not been read; save the experiment with its new seeds, and open it again")]
    SeedUnread { file: String },
    #[error("{file} is of another size than {first}, and all seeds of an arm need one size")]
    SeedsDiffer { file: String, first: String },
    #[error(transparent)]
    Pattern(#[from] PatternError),
}

/// Where a path has `{seed}`, checks that every seed's file is loaded and that all have the same size, so that later
/// checks need only look at one.
pub(super) fn check_seeds(experiment: &Experiment, inputs: &Inputs) -> Result<(), PlanError> {
    let paths = experiment.written_paths().into_iter();
    let is_seeded = |path: &str| path.contains(SEED) && inputs.missing.is_none();
    for (setting, path) in paths.filter(|(setting, path)| is_seeded(path) && !setting.is_of_data())
    {
        let size = |file: &String| {
            let mask = match setting.key {
                Key::From => inputs
                    .attachments
                    .models
                    .get(file)
                    .map(|model| &model.rbm.mask),
                _ => inputs.attachments.masks.get(file).map(|mask| mask.as_ref()),
            };
            mask.map(|mask| [mask.hidden(), mask.visible()])
                .ok_or_else(|| PlanError::SeedUnread { file: file.clone() })
        };
        let files = experiment.files_of(setting, &path);
        for file in &files {
            if size(file)? != size(&files[0])? {
                return Err(PlanError::SeedsDiffer {
                    file: file.clone(),
                    first: files[0].clone(),
                });
            }
        }
    }
    Ok(())
}

/// Checks an edit, and the settings that it has led to.
pub(super) fn check(settings: &Settings, edit: &Edit, inputs: &Inputs) -> Result<(), PlanError> {
    if inputs.missing.is_some() {
        return Ok(());
    }
    let (hidden, visible) = (inputs.hidden(settings), inputs.data.visible());
    if let Some(saved) = inputs
        .model(settings, None)
        .filter(|saved| saved.rbm.visible() != visible)
    {
        return Err(PlanError::OtherModel {
            of_model: saved.rbm.visible(),
            visible,
        });
    }
    if hidden * visible > MOST_LINKS {
        return Err(PlanError::TooManyLinks {
            most: MOST_LINKS / visible,
            hidden,
        });
    }
    let most = MOST_BATCH_STATES / (hidden + visible);
    if settings.batch.min(inputs.data.rows_per_epoch) > most {
        return Err(PlanError::BatchTooLarge {
            most,
            batch: settings.batch,
            hidden,
            visible,
        });
    }
    let chains = settings.replicas_for(settings.batch.min(inputs.data.rows_per_epoch));
    if chains > most {
        return Err(PlanError::TooManyChains {
            most,
            chains,
            hidden,
            visible,
        });
    }
    if settings.objective != Objective::Generative {
        if inputs.data.classes == 0 {
            return Err(PlanError::NoLabels);
        }
        settings.beta.ok_or(PlanError::BetaNeedsLikelihood)?;
    }
    inputs.pattern(settings, inputs.layout(settings).canvas(hidden), None)?;

    let pixels = inputs.data.pixels();
    let mut links = edit.add.iter().chain(&edit.remove);
    match links.find(|&&[unit, pixel]| unit >= hidden || pixel >= pixels) {
        Some(&link) => Err(PlanError::NoSuchLink {
            link,
            hidden,
            pixels,
        }),
        None => Ok(()),
    }
}
