//! The work of saving.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::gui::file_action::FileAction;
use crate::lesson::{Lesson, Work, hand_in};
use rbmscope_core::train::Snapshot;
use rbmscope_lab::history::Record;
use rbmscope_lab::store::{self, RunFolder, StoreError};
use rbmscope_lab::transfer::ByIdentity;
use rbmscope_platform::{ABILITIES, fs};

/// The run folders that this experiment has claimed for saving. Only background threads lock the mutex.
pub type Claimed = Arc<Mutex<Vec<RunFolder>>>;

#[derive(Serialize, Deserialize)]
pub struct Saving {
    pub file_action: FileAction,
    pub path: PathBuf,
    pub record: Arc<Record>,
    /// The moment on screen.
    pub snapshot: Option<ByIdentity<Snapshot>>,
    /// For a hand-in: the lesson, the student's work and the base URL for links.
    pub work: Option<(Arc<Lesson>, Arc<Work>, String)>,
    #[serde(skip)]
    pub claimed: Claimed,
}

impl Saving {
    pub fn run(self) -> Result<()> {
        let Self {
            file_action,
            path,
            record,
            ..
        } = &self;
        let snapshot = self
            .snapshot
            .clone()
            .map(|ByIdentity(snapshot)| snapshot)
            .context("This run has not begun.");
        let (inputs, named) = (&record.inputs, record.experiment.paths());
        // Input files are protected, except that a mask may be saved back to the file that it was loaded from.
        if *file_action != FileAction::SaveMask
            || !inputs
                .attachments
                .masks
                .contains_key(path.to_string_lossy().as_ref())
        {
            store::protect_inputs(path, named.iter().map(|(_, input)| input))?;
        }
        match file_action {
            FileAction::SaveFolder => save_folder(&self.claimed, &fs::absolute(path)?, record)?,
            FileAction::SaveArchive => store::save_archive(path, record)?,
            FileAction::SaveExperiment => {
                ensure!(
                    ABILITIES.has_folders || named.iter().all(|(setting, _)| setting.is_of_data()),
                    "This experiment has masks or models of its own, which one file cannot hold. Save an archive, or copy its link."
                );
                store::save_experiment(path, &record.experiment, inputs)?
            }
            FileAction::HandIn => {
                let (lesson, work, site) = self.work.as_ref().context("No lesson is open.")?;
                store::save_text(path, &hand_in::page(lesson, work, site)?)?
            }
            FileAction::SaveModel => store::save_model(path, snapshot?.as_ref())?,
            FileAction::SaveFeatures => {
                let undrawn = store::undrawn_rows(record)?;
                let data = undrawn.as_ref().unwrap_or(&inputs.data);
                store::save_features(path, &snapshot?.rbm, data)?
            }
            FileAction::SaveMask => {
                store::save_mask(path, &snapshot?.rbm.mask, inputs.data.pixels())?
            }
            FileAction::Open | FileAction::ChooseData | FileAction::LoadMask => {
                bail!("{file_action:?} saves nothing.")
            }
        }
        Ok(())
    }
}

/// Saves to a run folder. The previous folder stays claimed until a save succeeds, so that either folder
/// can be tried again.
fn save_folder(claimed: &Claimed, path: &Path, record: &Record) -> Result<(), StoreError> {
    let mut claimed = claimed.lock().unwrap_or_else(PoisonError::into_inner);
    let known = claimed
        .iter()
        .rposition(|folder| folder.path() == path && RunFolder::is_run_folder(path));
    let place = known.unwrap_or(claimed.len());
    if known.is_none() {
        claimed.push(RunFolder::create(path, record)?);
    }
    claimed[place].save(record)?;
    *claimed = vec![claimed.swap_remove(place)];
    Ok(())
}
