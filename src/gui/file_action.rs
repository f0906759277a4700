//! The actions for which the user is asked for a path.

use std::path::PathBuf;

use rbmscope_platform::ABILITIES;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileAction {
    Open,
    ChooseData,
    SaveFolder,
    SaveArchive,
    SaveExperiment,
    SaveModel,
    SaveMask,
    SaveFeatures,
    LoadMask,
    HandIn,
}

impl FileAction {
    pub fn title(self) -> &'static str {
        match self {
            Self::Open => "Open",
            Self::ChooseData => "Choose data",
            Self::SaveFolder => "Save as a run folder",
            Self::SaveArchive => "Save as an archive",
            Self::SaveExperiment => "Save the experiment file",
            Self::SaveModel => "Save the model",
            Self::SaveMask => "Save the mask",
            Self::SaveFeatures => "Save the hidden features",
            Self::LoadMask => "Load a mask",
            Self::HandIn => "Hand in",
        }
    }

    pub fn tip(self) -> &'static str {
        match self {
            Self::Open => {
                "An experiment, a lesson, saved results, a model (.npz or .rbm), data of your own, or a link. You can also drop or paste one on the window."
            }
            Self::ChooseData => {
                "CSV, NumPy, IDX, LIBSVM or a folder of images. After a preview, every arm starts again on it."
            }
            Self::SaveFolder => "Settings, results and history, to browse or go on from later.",
            Self::SaveArchive => {
                "Settings, results, history and your own data in one .zip file, for the desktop, a browser and the commands."
            }
            Self::SaveExperiment => {
                "Only the settings and the changes, which `rbmscope run` replays exactly."
            }
            Self::SaveModel => "The moment on screen, as an .npz file that NumPy opens.",
            Self::SaveMask => {
                "The moment on screen, as .csv, .png or .npy: a row for each hidden unit."
            }
            Self::SaveFeatures => {
                "What the hidden units make of every row, as an .npz data file that can train the next layer."
            }
            Self::HandIn => {
                "One page with your name, predictions, answers, results and any help used. Give it to your teacher."
            }
            Self::LoadMask => {
                "A .csv, .png or .npy file with a row for each hidden unit, an edge list, or a saved model."
            }
        }
    }

    /// The action that Save uses for results that have not been saved before.
    pub const USUAL_SAVE: Self = if ABILITIES.has_folders {
        Self::SaveFolder
    } else {
        Self::SaveArchive
    };

    pub fn saves_results(self) -> bool {
        matches!(self, Self::SaveFolder | Self::SaveArchive)
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Open | Self::ChooseData | Self::LoadMask)
    }
}

/// Picks the file to open among several dropped together. It prefers an experiment file or an archive, and then
/// training data.
pub fn main_file(paths: Vec<PathBuf>) -> Option<PathBuf> {
    paths.into_iter().min_by_key(|path| {
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        (
            !has(&[".toml", ".zip"]),
            has(&["label", "target", "y_"]),
            !has(&["train"]),
            has(&["test", "t10k"]),
        )
    })
}
