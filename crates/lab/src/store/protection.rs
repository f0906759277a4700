//! Keeps an output from replacing a result or an input.

use std::path::{Path, PathBuf};

use super::run_folder::layout;
use super::{StoreError, disk};
use crate::experiment::Experiment;
use rbmscope_platform::fs;

/// The path that writing to `path` would create, with its folder made canonical.
fn destination(path: &Path) -> Option<PathBuf> {
    Some(
        fs::canonicalize(disk::folder_of(path))
            .ok()?
            .join(path.file_name()?),
    )
}

pub(super) fn protect_run_folders(out: &Path) -> Result<(), StoreError> {
    let has_manifest = |root: &Path| {
        [layout::MANIFEST, layout::MANIFEST_COPY]
            .iter()
            .any(|name| fs::exists(root.join(name)))
    };
    if destination(out)
        .as_deref()
        .and_then(layout::root_of)
        .is_some_and(has_manifest)
    {
        return Err(StoreError::new(
            out,
            "this file belongs to a run folder's results; choose another name",
        ));
    }
    Ok(())
}

/// Refuses an output that would overwrite one of the `inputs`, a file inside an input folder, or a label file beside an
/// input.
pub fn protect_inputs(
    out: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), StoreError> {
    let Ok(existing) = fs::canonicalize(out) else {
        return Ok(());
    };
    let named: Vec<PathBuf> = inputs
        .into_iter()
        .map(|input| input.as_ref().to_owned())
        .collect();
    let labels = named
        .iter()
        .flat_map(|input| rbmscope_data::companions(input));
    // Downloaded data sets are always protected, whatever name the experiment uses for them.
    let downloaded = rbmscope_data::downloaded_folders();
    for input in named.iter().cloned().chain(labels).chain(downloaded) {
        if fs::canonicalize(&input).is_ok_and(|input| existing.starts_with(input)) {
            let cause = format!(
                "writing this would replace the input {}; choose another name",
                input.display()
            );
            return Err(StoreError::new(out, cause));
        }
    }
    Ok(())
}

/// Refuses a folder in which a save would replace something that the experiment reads.
pub(super) fn protect_from_saves(root: &Path, experiment: &Experiment) -> Result<(), StoreError> {
    let Ok(root) = fs::canonicalize(root) else {
        return Ok(());
    };
    for (_, input) in experiment.paths() {
        if fs::canonicalize(&input).is_ok_and(|input| layout::root_of(&input) == Some(&root)) {
            return Err(StoreError::new(
                &input,
                "the results would replace this input; choose another folder",
            ));
        }
    }
    Ok(())
}
