//! What a path is asked for.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileAction {
    Open,
    ChooseData,
    SaveFolder,
    SaveExperiment,
    SaveModel,
    SaveMask,
    SaveFeatures,
    LoadMask,
}

impl FileAction {
    pub fn title(self) -> &'static str {
        match self {
            Self::Open => "Open",
            Self::ChooseData => "Choose data",
            Self::SaveFolder => "Save as a run folder",
            Self::SaveExperiment => "Save the experiment file",
            Self::SaveModel => "Save the model",
            Self::SaveMask => "Save the mask",
            Self::SaveFeatures => "Save the hidden features",
            Self::LoadMask => "Load a mask",
        }
    }

    pub fn tip(self) -> &'static str {
        match self {
            Self::Open => {
                "An experiment file, a run folder, a model (.npz or .rbm) or data of your own. You can also drop one on the window."
            }
            Self::ChooseData => {
                "CSV, NumPy, IDX, LIBSVM or a folder of images. After a preview, every arm starts again on it."
            }
            Self::SaveFolder => "Settings, results and history, to browse or go on from later.",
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
            Self::LoadMask => {
                "A .csv, .png or .npy file with a row for each hidden unit, or a saved model."
            }
        }
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Open | Self::ChooseData | Self::LoadMask)
    }
}
