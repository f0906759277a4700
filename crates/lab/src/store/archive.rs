//! A run folder and the user's own data in one zip file.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::disk::{self, Scratch};
use super::own_data::{self, OwnData};
use super::run_folder::layout::{DATA, LOCK, MANIFEST};
use super::staging::write_whole;
use super::{At, RunFolder, StoreError, extension, unpacked};
use crate::experiment::Experiment;
use crate::history::Record;
use rbmscope_platform::fs::{self, File};

const MOST_BYTES: u64 = 16 << 30;
const MOST_FILES: usize = 1_000_000;

type Zip = ZipArchive<BufReader<File>>;

/// The record must come from `Runner::capture`.
pub fn save_archive(path: &Path, record: &Record) -> Result<(), StoreError> {
    super::run_folder::writing::check_whole(path, record)?;
    let data = OwnData::of(&record.experiment, DATA, |_| true);
    let mut files = data.files()?;
    own_data::check_unchanged(record)
        .map_err(|cause| format!("{cause}, so an archive cannot hold the data that was trained on; save a run folder instead"))
        .at(path)?;
    let record = Record {
        experiment: data.experiment.into(),
        ..record.clone()
    };
    let scratch = Scratch::new()?;
    RunFolder::create(&scratch.0, &record)?.save(&record)?;
    for part in fs::entries(&scratch.0).at(&scratch.0)? {
        own_data::list(&part, "", 0, &mut files)?;
    }
    files.remove(LOCK);
    let bytes = files
        .values()
        .filter_map(|file| fs::length(file).ok())
        .sum();
    check_size(files.len(), bytes).at(path)?;
    write_whole(path, |output| {
        let mut zip = ZipWriter::new(output);
        for (name, file) in &files {
            // Weights and already compressed files hardly shrink, so they are stored uncompressed.
            let options = match extension(file).as_str() {
                "npz" | "gz" | "png" | "jpg" | "jpeg" => {
                    SimpleFileOptions::default().compression_method(CompressionMethod::Stored)
                }
                _ => SimpleFileOptions::default(),
            };
            zip.start_file(
                name,
                options.large_file(fs::length(file)? >= u32::MAX.into()),
            )?;
            std::io::copy(&mut File::open(file)?, &mut zip)?;
        }
        zip.finish()?;
        Ok(())
    })
}

fn check_size(files: usize, bytes: u64) -> Result<(), String> {
    (files <= MOST_FILES && bytes <= MOST_BYTES)
        .then_some(())
        .ok_or_else(|| {
            format!(
                "an archive holds at most {} GB in {MOST_FILES} files",
                MOST_BYTES >> 30
            )
        })
}

fn open_zip(path: &Path) -> Result<Zip, StoreError> {
    const DAMAGED: &str = "the archive is damaged, or was not copied to its end";
    let zip = ZipArchive::new(BufReader::new(File::open(path).at(path)?));
    let zip = zip
        .map_err(|cause| format!("{DAMAGED} ({cause})"))
        .at(path)?;
    // In a truncated archive, the reader may find an embedded checkpoint, which is also a zip file. A non-zero offset
    // reveals this.
    (zip.offset() == 0).then_some(zip).ok_or(DAMAGED).at(path)
}

/// Finds the run folder inside the zip. Zipping a run folder by hand usually nests it under its own name.
fn root_in(zip: &Zip) -> Option<PathBuf> {
    let manifests = zip
        .file_names()
        .flatten()
        .map(|name| PathBuf::from(&*name))
        .filter(|name| name.ends_with(MANIFEST));
    manifests
        .filter_map(|name| Some(name.parent()?.to_owned()))
        .min_by_key(|root| root.iter().count())
}

/// An unreadable `.zip` file counts as an archive, so that opening it reports the damage.
pub fn is_archive(path: &Path) -> bool {
    extension(path) == "zip"
        && fs::is_file(path)
        && open_zip(path).map_or(true, |zip| root_in(&zip).is_some())
}

/// A run folder that has been taken out of an archive.
struct Unpacked {
    scratch: Scratch,
    data: Option<PathBuf>,
}

impl Unpacked {
    fn of(path: &Path, on_progress: &dyn Fn(f64) -> bool) -> Result<Self, StoreError> {
        let mut zip = open_zip(path)?;
        let root = root_in(&zip)
            .ok_or("the archive holds no run folder")
            .at(path)?;
        let (mut results, mut data, mut identity, mut bytes) =
            (Vec::new(), Vec::new(), String::new(), 0_u64);
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).at(path)?;
            let name = entry.enclosed_name().filter(|_| entry.is_file());
            let Some(name) = name.as_ref().and_then(|name| name.strip_prefix(&root).ok()) else {
                continue;
            };
            bytes = bytes.saturating_add(entry.size());
            match name.strip_prefix(DATA) {
                Ok(name) => {
                    identity += &format!("{} {} {}\n", name.display(), entry.size(), entry.crc32());
                    data.push((index, name.to_owned()));
                }
                Err(_) => results.push((index, name.to_owned())),
            }
        }
        check_size(zip.len(), bytes).at(path)?;
        let mut extract = |entries: &[(usize, PathBuf)], folder: &Path| {
            for (done, (index, name)) in entries.iter().enumerate() {
                if !on_progress(done as f64 / entries.len() as f64) {
                    return Err("opening was cancelled").at(path);
                }
                let (entry, out) = (zip.by_index(*index).at(path)?, folder.join(name));
                disk::create_folder(disk::folder_of(&out))?;
                // Reading one byte more reaches the end of the entry, which makes the zip reader verify its checksum.
                let most = entry.size() + 1;
                std::io::copy(&mut entry.take(most), &mut File::create(&out).at(&out)?)
                    .map_err(|cause| format!("{} cannot be unpacked ({cause})", name.display()))
                    .at(path)?;
            }
            Ok(())
        };
        let scratch = Scratch::new()?;
        extract(&results, &scratch.0)?;
        let data = (!data.is_empty()).then(|| {
            unpacked::keep_while_needed(identity.as_bytes(), |folder| extract(&data, folder))
        });
        Ok(Self {
            scratch,
            data: data.transpose()?,
        })
    }

    fn relocate(&self, experiment: &mut Experiment) {
        let inside = self.scratch.0.join(DATA);
        experiment.map_paths(
            |_, path| match (Path::new(path).strip_prefix(&inside), &self.data) {
                (Ok(name), Some(data)) => data.join(name).to_string_lossy().into_owned(),
                _ => path.to_owned(),
            },
        );
    }
}

pub(super) fn open(path: &Path, on_progress: &dyn Fn(f64) -> bool) -> Result<Record, StoreError> {
    let unpacked = Unpacked::of(path, &|share| on_progress(0.5 * share))?;
    let relocate = |experiment: &mut Experiment| unpacked.relocate(experiment);
    let folder = &unpacked.scratch.0;
    let opened = RunFolder::open_with(folder, Some(path), relocate, &|share| {
        on_progress(0.5 + 0.5 * share)
    });
    opened
        .map(|(_, record)| record)
        .map_err(|error| StoreError::InArchive {
            archive: path.to_owned(),
            folder: folder.clone(),
            error: error.into(),
        })
}
