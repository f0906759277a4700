//! The files that an experiment names.

use std::path::{Path, PathBuf};

use rbmscope_core::settings::{Key, SEED, Setting, path_for_seed};

use super::Experiment;

impl Experiment {
    /// Every path as it is written, with the setting that names it.
    pub fn written_paths(&self) -> Vec<(&'static Setting, String)> {
        let mut paths = Vec::new();
        self.clone().map_paths(|setting, path| {
            paths.push((setting, path.to_owned()));
            String::new()
        });
        paths
    }

    pub fn starts_from_a_model(&self) -> bool {
        let paths = self.written_paths();
        paths.iter().any(|(setting, _)| setting.key == Key::From)
    }

    /// Expands `{seed}` in a path to one file per seed, the lowest seed first. Data paths are not expanded.
    pub fn files_of(&self, setting: &Setting, path: &str) -> Vec<String> {
        if setting.is_of_data() || !path.contains(SEED) {
            return vec![path.to_owned()];
        }
        let mut seeds = self.seeds.clone();
        seeds.sort_unstable();
        seeds
            .into_iter()
            .map(|seed| path_for_seed(path, seed))
            .collect()
    }

    /// Every file and folder that the experiment names, with the setting that names it.
    pub fn paths(&self) -> Vec<(&'static Setting, PathBuf)> {
        let files = |(setting, path): (&'static Setting, String)| {
            self.files_of(setting, &path)
                .into_iter()
                .map(move |file| (setting, file.into()))
        };
        self.written_paths().into_iter().flat_map(files).collect()
    }

    /// Calls `rewrite` on every setting that names a file or a folder.
    pub fn map_paths(&mut self, mut rewrite: impl FnMut(&'static Setting, &str) -> String) {
        let of_arms = self.arms.iter_mut().map(|arm| &mut arm.overrides);
        let of_changes = self.changes.iter_mut().map(|change| &mut change.edit.set);
        for overrides in std::iter::once(&mut self.shared)
            .chain(of_arms)
            .chain(of_changes)
        {
            overrides.map_paths(&mut rewrite);
        }
    }

    /// Resolves relative paths against `folder`.
    pub fn anchor_paths(&mut self, folder: &Path) {
        self.map_paths(|_, path| {
            folder
                .join(from_windows(path))
                .to_string_lossy()
                .into_owned()
        });
    }
}

/// Converts a path written with backslashes into one that any system reads. This also undoes TOML's escapes, which turn
/// the `\t` of `".\train.csv"` into a tab.
fn from_windows(path: &str) -> String {
    const ESCAPES: [(char, &str); 6] = [
        ('\t', "\\t"),
        ('\n', "\\n"),
        ('\r', "\\r"),
        ('\x08', "\\b"),
        ('\x0c', "\\f"),
        ('\x1b', "\\e"),
    ];
    if path.contains('/') {
        return path.to_owned();
    }
    let typed = ESCAPES
        .iter()
        .fold(path.to_owned(), |path, (letter, typed)| {
            path.replace(*letter, typed)
        });
    if Path::new(&typed).is_absolute() {
        typed
    } else {
        typed.replace('\\', "/")
    }
}
