//! The user's data files: which ones an experiment reads, whether they have changed, and copies of them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::model_data::load_data;
use super::{At, StoreError, disk};
use crate::experiment::Experiment;
use crate::history::Record;
use rbmscope_core::settings::Setting;
use rbmscope_platform::{ABILITIES, fs};

/// The limit on folder depth. It is deeper than any data that is read, and ends cycles of symbolic links.
const MOST_DEPTH: usize = 8;

/// The paths of the data files and folders that an experiment names.
pub(super) fn data_paths(experiment: &Experiment) -> Vec<(&'static Setting, PathBuf)> {
    let mut paths = experiment.paths();
    paths.retain(|(setting, _)| setting.is_of_data());
    paths
}

/// Whether the experiment's data comes from the user's files, and all of those files exist.
pub fn has_data_files(experiment: &Experiment) -> bool {
    let paths = data_paths(experiment);
    !paths.is_empty() && paths.iter().all(|(_, path)| fs::exists(path))
}

/// Returns an error if reading the data again would not give the rows that the record was trained on.
pub(super) fn check_unchanged(record: &Record) -> Result<(), String> {
    // In a browser, a dropped file never changes.
    if !ABILITIES.has_folders || data_paths(&record.experiment).is_empty() {
        return Ok(());
    }
    match load_data(&record.experiment, Some(&record.inputs), &|_| true) {
        Ok(data) if data.checksum() == record.inputs.data.checksum() => Ok(()),
        Ok(_) => Err(format!(
            "{} has changed since it was read",
            record.experiment.shared_settings().source
        )),
        Err(error) => Err(format!("the data can no longer be read ({error})")),
    }
}

/// An experiment whose data paths point at copies, and the originals of those copies.
pub(super) struct OwnData {
    pub experiment: Experiment,
    /// Each file or folder of data, with the folder of its copy.
    sources: Vec<(PathBuf, String)>,
}

impl OwnData {
    /// Rewrites the data paths for which `needs_copy` is true to lie under `folder`.
    pub fn of(experiment: &Experiment, folder: &str, needs_copy: impl Fn(&Path) -> bool) -> Self {
        let (mut inside, mut folders, mut sources) = (experiment.clone(), Vec::new(), Vec::new());
        inside.map_paths(|setting, written| {
            if !setting.is_of_data() || !needs_copy(Path::new(written)) {
                return written.to_owned();
            }
            // Labels are looked for beside the name that was given, even if that is a symbolic link.
            let source = match Path::new(written).file_name() {
                Some(_) => fs::absolute(written),
                None => fs::canonicalize(written),
            };
            let source = source.unwrap_or_else(|_| written.into());
            // Files from different folders may have the same name, so each folder gets a numbered subfolder.
            let own_folder = disk::folder_of(&source).to_owned();
            let place = folders.iter().position(|known| *known == own_folder);
            let within = format!("{folder}/{}/", place.unwrap_or(folders.len()) + 1);
            folders.push(own_folder);
            let name = format!("{within}{}", name_of(&source));
            sources.push((source, within));
            name
        });
        Self {
            experiment: inside,
            sources,
        }
    }

    /// Every file to copy, including label files, keyed by the path of its copy.
    pub fn files(&self) -> Result<BTreeMap<String, PathBuf>, StoreError> {
        let mut files = BTreeMap::new();
        for (source, within) in &self.sources {
            super::present(source)?;
            for path in rbmscope_data::companions(source).iter().chain([source]) {
                list(path, within, 0, &mut files)?;
            }
        }
        Ok(files)
    }
}

fn name_of(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Adds a file, or the files of a folder, under names that begin with `within`.
pub(super) fn list(
    path: &Path,
    within: &str,
    depth: usize,
    files: &mut BTreeMap<String, PathBuf>,
) -> Result<(), StoreError> {
    let name = format!("{within}{}", name_of(path));
    if fs::is_file(path) {
        files.insert(name, path.to_owned());
    } else if fs::is_dir(path) && depth < MOST_DEPTH {
        for entry in fs::entries(path).at(path)? {
            // Skip hidden files: the data readers ignore them, and they may be private.
            if !name_of(&entry).starts_with('.') {
                list(&entry, &format!("{name}/"), depth + 1, files)?;
            }
        }
    }
    Ok(())
}
