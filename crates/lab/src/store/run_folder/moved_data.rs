//! Finds a run folder's data after the folder has been moved or sent. A file counts only if it holds the same rows.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::manifest::Manifest;
use crate::experiment::Experiment;
use crate::store::disk::folder_of;
use crate::store::model_data::load_data;
use crate::store::own_data::data_paths;
use rbmscope_platform::fs;

/// Data that is not at its stored path is looked for in the run folder, and up to this many folders above it.
const LEVELS_ABOVE: usize = 3;
/// The number of candidates is limited, because each try loads the data.
const MOST_TRIES: usize = 16;

/// The path from a run folder to each of its data files, by the key that names the file.
pub fn relative_paths(root: &Path, experiment: &Experiment) -> BTreeMap<String, String> {
    let relative = |path: &Path| {
        let way = pathdiff::diff_paths(settled(path)?, fs::canonicalize(root).ok()?)?;
        let parts: Option<Vec<&str>> = way.iter().map(|part| part.to_str()).collect();
        // On Windows no relative path leads to another drive.
        Some(parts?.join("/")).filter(|_| way.is_relative())
    };
    let paths = data_paths(experiment).into_iter();
    paths
        .filter(|(_, path)| path.is_absolute())
        .filter_map(|(setting, path)| Some((setting.key.to_string(), relative(&path)?)))
        .collect()
}

/// Points `experiment` at its data, if that is no longer where the experiment says but is found elsewhere.
pub fn relocate(
    experiment: &mut Experiment,
    root: &Path,
    manifest: &Manifest,
    on_progress: &dyn Fn(f64) -> bool,
) {
    let mut candidates = vec![experiment.clone()];
    let mut has_other_places = false;
    for (setting, written) in data_paths(experiment) {
        let relative = manifest.data_paths.get(setting.key.as_str());
        let places = places(&written, relative.map(String::as_str), root);
        has_other_places |= places != [written];
        let with_place = |earlier: &Experiment, place: &Path| {
            let mut candidate = earlier.clone();
            candidate.map_paths(|of, path| match of.key == setting.key {
                true => place.to_string_lossy().into_owned(),
                false => path.to_owned(),
            });
            candidate
        };
        candidates = candidates
            .iter()
            .flat_map(|earlier| places.iter().map(|place| with_place(earlier, place)))
            .take(MOST_TRIES)
            .collect();
    }
    let has_same_rows = |candidate: &Experiment| {
        has_other_places
            && load_data(candidate, None, on_progress)
                .is_ok_and(|data| data.checksum() == manifest.data_checksum)
    };
    if let Some(found) = candidates.into_iter().find(has_same_rows) {
        *experiment = found;
    }
}

/// The existing files that could be the one originally at `written`, the likeliest first.
fn places(written: &Path, relative: Option<&str>, root: &Path) -> Vec<PathBuf> {
    let root = fs::canonicalize(root).unwrap_or_else(|_| root.to_owned());
    // The folder may come from another system, whose separator is not this one's.
    let text = written.to_string_lossy();
    let parts: Vec<&str> = text
        .split(['/', '\\'])
        .filter(|part| !part.is_empty() && *part != ".")
        .collect();
    let endings = || (1..parts.len()).map(|first| parts[first..].join("/"));
    let nearby = root
        .ancestors()
        .take(1 + LEVELS_ABOVE)
        .flat_map(|folder| endings().map(|ending| folder.join(ending)));
    let others = relative
        .map(|relative| root.join(relative))
        .into_iter()
        .chain(nearby);

    let mut places = Vec::from_iter(fs::exists(written).then(|| written.to_owned()));
    for place in others
        .filter(|place| fs::exists(place))
        .filter_map(|place| settled(&place))
    {
        if places
            .iter()
            .all(|known| settled(known).as_ref() != Some(&place))
        {
            places.push(place);
        }
    }
    places
}

/// Makes the folder of `path` canonical. The file name is not resolved, since labels are looked for beside that name.
fn settled(path: &Path) -> Option<PathBuf> {
    Some(
        fs::canonicalize(folder_of(path))
            .ok()?
            .join(path.file_name()?),
    )
}
