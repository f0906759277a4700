//! Reads the intact parts of a run folder, and notes the damaged ones. It does not need the training data.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rbmscope_core::dataset::{Dataset, Outline};
use rbmscope_core::measure::{Metric, Values};
use rbmscope_core::rbm::VisibleLayer;
use rbmscope_core::train::Snapshot;
use rbmscope_data::{READING, Schema};
use rbmscope_platform::fs;

use super::layout::{self, EXPERIMENT, HISTORY, MANIFEST, MANIFEST_COPY, MODEL, TABLES};
use super::manifest::{Manifest, RunEntry};
use super::metrics_file::{self, Rows};
use super::{checksum, transaction};
use crate::experiment::Experiment;
use crate::history::{MeasurementKind, Pending, Place, Points, RunKey, RunRecord, Status};
use crate::store::experiment_file::{name_of_copies, name_of_copy, parse_experiment};
use crate::store::{At, StoreError, model_file, present, read_experiment, read_model};

/// A file that does not hold what it should.
#[derive(Debug)]
pub struct Damage {
    pub path: PathBuf,
    /// The error's message includes the file's path.
    pub error: StoreError,
}

pub struct Contents {
    pub root: PathBuf,
    /// The folder that notices name. It differs from `root` for a folder that was unpacked from an archive.
    pub shown_root: PathBuf,
    pub manifest: Manifest,
    pub damage: Vec<Damage>,
    /// Files whose replacements a save has written and not yet renamed.
    pub behind: HashSet<PathBuf>,
    tables: [HashMap<RunKey, Rows>; 2],
}

/// A run with its intact checkpoints, keyed by file name.
pub struct ReadRun {
    pub run: RunRecord,
    pub checkpoints: HashMap<String, Arc<Snapshot>>,
}

/// Restores a checkpoint's settings. Returns false if the checkpoint does not belong to the run.
pub type Adopt<'a> = &'a dyn Fn(&mut Snapshot) -> bool;

const OTHER_SETTINGS: &str = "its settings are not those that the results beside it were made with";

impl Contents {
    pub fn open(root: &Path) -> Result<Self, StoreError> {
        let (manifest, fault) = Manifest::read_or_copy(root)?;
        let mut contents = Self {
            root: root.to_owned(),
            shown_root: root.to_owned(),
            manifest,
            damage: Vec::new(),
            behind: HashSet::new(),
            tables: Default::default(),
        };
        if let Some(error) = fault {
            contents.note(root.join(MANIFEST), error);
        } else if contents.manifest.experiment.is_some() {
            let copy = contents.current(&root.join(MANIFEST_COPY));
            if fs::read(copy).ok() != fs::read(root.join(MANIFEST)).ok() {
                contents.behind.insert(root.join(MANIFEST_COPY));
            }
        }
        for (kind, name) in TABLES.into_iter().enumerate() {
            let is_used = contents
                .manifest
                .runs
                .iter()
                .any(|entry| entry.values[kind] > 0);
            if is_used || kind == 0 && contents.manifest.experiment.is_some() {
                contents.tables[kind] = contents
                    .read(&root.join(name), metrics_file::read)
                    .unwrap_or_default();
            }
        }
        Ok(contents)
    }

    pub fn note(&mut self, path: PathBuf, error: StoreError) {
        if self.damage.iter().all(|damage| damage.path != path) {
            self.damage.push(Damage { path, error });
        }
    }

    /// The path of the last save's version of a file, which may still have its temporary name.
    pub fn current(&mut self, path: &Path) -> PathBuf {
        let current = transaction::current(path, self.manifest.saves);
        if current != path {
            self.behind.insert(path.to_owned());
        }
        current
    }

    fn read<T>(
        &mut self,
        path: &Path,
        read: impl FnOnce(&Path) -> Result<T, StoreError>,
    ) -> Option<T> {
        let current = self.current(path);
        present(&current)
            .and_then(|()| read(&current))
            .map_err(|error| self.note(path.to_owned(), error))
            .ok()
    }

    /// Reads the experiment from `experiment.toml`, in which the user may have renamed arms or moved the data. If that
    /// file is damaged or does not match the checksum, the manifest's copy is used.
    pub fn experiment(&mut self) -> Result<Experiment, StoreError> {
        let mut experiment = self.experiment_as_stored()?;
        crate::migrations::reading::keep_pixels(&mut experiment, self.manifest.reading);
        Ok(experiment)
    }

    fn experiment_as_stored(&mut self) -> Result<Experiment, StoreError> {
        let (path, expected) = (
            self.root.join(EXPERIMENT),
            self.manifest.experiment_checksum.clone(),
        );
        let of_file = self.read(&path, |file| {
            let experiment = read_experiment(file)?;
            checksum::matches(&experiment, &expected)
                .then_some(experiment)
                .ok_or(OTHER_SETTINGS)
                .at(&path)
        });
        match (of_file, &self.manifest.experiment) {
            (Some(experiment), _) => Ok(experiment),
            (None, Some(text)) => parse_experiment(text, &self.root.join(MANIFEST)),
            (None, None) => {
                let noted = self.damage.iter().position(|damage| damage.path == path);
                let damage = self.damage.remove(noted.expect("a failed read is noted"));
                Err(damage
                    .error
                    .with_advice("`run --resume` with the same experiment writes it again"))
            }
        }
    }

    /// Checks the copies of the masks and models that `experiment` names, and returns the intact ones.
    pub fn copies(&mut self, experiment: &Experiment) -> Vec<PathBuf> {
        let mut whole = Vec::new();
        let (mut seen, paths) = (HashSet::new(), experiment.written_paths().into_iter());
        for (setting, path) in paths.filter(|(setting, _)| !setting.is_of_data()) {
            let name = Path::new(&path)
                .file_name()
                .unwrap_or_default()
                .to_string_lossy();
            if !seen.insert(name.to_string()) {
                continue;
            }
            let (folder, files) = (
                self.root.join(layout::INPUTS),
                experiment.files_of(setting, &name),
            );
            let copies: Vec<PathBuf> = files.iter().map(|file| folder.join(file)).collect();
            let read = |copy: &PathBuf| self.read(copy, |copy| name_of_copy(setting, copy));
            let names: Vec<String> = copies.iter().filter_map(read).collect();
            if names.len() < copies.len() {
                continue;
            }
            if name_of_copies(&name, &names) == name {
                whole.extend(copies);
                continue;
            }
            for copy in copies {
                let error =
                    StoreError::new(&copy, "it is not the file that the results were made with");
                self.note(copy, error);
            }
        }
        whole
    }

    /// Any intact checkpoint of the runs that `is_wanted` accepts.
    pub fn any_checkpoint(&self, is_wanted: impl Fn(&RunEntry) -> bool) -> Option<Snapshot> {
        let mut entries = self.manifest.runs.iter().filter(|entry| is_wanted(entry));
        entries.find_map(|entry| {
            entry.files().find_map(|name| {
                read_model(&entry.folder(&self.root).join(HISTORY).join(name)).ok()
            })
        })
    }

    /// The outline of the data. The first release did not store one, so for its folders the outline is inferred from a
    /// checkpoint and the epoch of its last measurement.
    pub fn outline(&self) -> Option<Outline> {
        let of_run = |entry: &RunEntry| {
            let latest = read_model(
                &entry
                    .folder(&self.root)
                    .join(HISTORY)
                    .join(entry.latest.as_ref()?),
            )
            .ok()?;
            let table = self.tables[0].get(&entry.key())?;
            let measured = table
                .iter()
                .filter(|(_, metric, _)| *metric == Metric::DegreeMean);
            let epoch = measured.map(|(epoch, ..)| *epoch).fold(0.0, f64::max);
            let is_due = entry
                .pending
                .iter()
                .any(|(_, wanted)| *wanted != MeasurementKind::Likelihood);
            let is_last = epoch > 0.0 && table.len() == entry.values[0] && !is_due;
            let rows = if latest.rows == 0 {
                1.0
            } else {
                is_last.then(|| latest.measured_at as f64 / epoch)?
            };
            let VisibleLayer {
                width,
                height,
                classes,
                ..
            } = latest.rbm.layout;
            Some(Outline {
                rows: rows.round() as usize,
                has_test: table
                    .iter()
                    .any(|(_, metric, _)| metric.name().ends_with("_test")),
                ..Dataset::without_rows(width, height, classes).outline()
            })
        };
        let furthest_first = || {
            let mut entries: Vec<&RunEntry> = self.manifest.runs.iter().collect();
            entries.sort_by_key(|entry| std::cmp::Reverse(entry.rows));
            let has_trained = entries.first().is_some_and(|entry| entry.rows > 0);
            entries
                .into_iter()
                .filter(move |entry| entry.rows > 0 || !has_trained)
        };
        self.manifest
            .data
            .clone()
            .or_else(|| furthest_first().find_map(of_run))
    }

    /// Gives `data` the image shape that the stored models were trained with, even if it is now read with another.
    pub fn restore_shape(&self, data: &mut Dataset) {
        if let Some(stored) = self
            .outline()
            .filter(|stored| stored.width * stored.height == data.pixels())
        {
            Schema::reshape(data, stored.width, stored.height);
        }
    }

    /// A hint to append when the data differs from the stored checksum, if an older reader may be the cause.
    pub fn hint_on_misreading(&self) -> &'static str {
        if self.manifest.reading < READING {
            "; if the file has not changed, the version that made them misread it"
        } else {
            ""
        }
    }

    pub fn run(
        &mut self,
        entry: &RunEntry,
        rows_per_epoch: usize,
        adopt: Adopt<'_>,
    ) -> Result<ReadRun, StoreError> {
        let place_of = |name: &String| {
            layout::checkpoint_place(name)
                .ok_or("it names a file that is no checkpoint")
                .at(&self.root.join(MANIFEST))
        };
        let places: HashMap<&String, Place> = entry
            .files()
            .map(|name| Ok((name, place_of(name)?)))
            .collect::<Result<_, StoreError>>()?;
        let latest_place = entry
            .latest
            .as_ref()
            .map(|name| places[name])
            .or(entry.lost.latest);
        if latest_place.map_or(!matches!(entry.status, Status::Stopped(_)), |place| {
            place.rows != entry.rows
        }) {
            let cause = format!("it does not fit the checkpoints of `{}`", entry.arm);
            return Err(StoreError::new(&self.root.join(MANIFEST), cause));
        }

        let mut checkpoints = HashMap::new();
        for name in entry.files() {
            if !checkpoints.contains_key(name)
                && let Some(snapshot) = self.checkpoint(entry, name, places[name], adopt)
            {
                checkpoints.insert(name.clone(), Arc::new(snapshot));
            }
        }
        let mut run = RunRecord {
            rows: entry.rows,
            status: entry.status.clone(),
            latest: entry
                .latest
                .as_ref()
                .and_then(|name| checkpoints.get(name).cloned()),
            lost: entry.lost.clone(),
            times: entry.times.clone(),
            ..RunRecord::default()
        };
        for name in &entry.moments {
            match checkpoints.get(name) {
                Some(moment) => run.moments.push(moment.clone()),
                None => run.lost.moments.push(places[name]),
            }
        }
        for (name, wanted) in &entry.pending {
            match checkpoints.get(name) {
                Some(snapshot) => run.pending.push(Pending {
                    snapshot: snapshot.clone(),
                    wanted: *wanted,
                }),
                None => run.lost.values = true,
            }
        }
        if let Some(place) = latest_place {
            self.check_model(entry, place, &mut run, adopt);
        }
        let (points, are_whole) = self.points(entry, 0, rows_per_epoch);
        run.points = points;
        run.lost.values |= !are_whole;
        match self.points(entry, 1, rows_per_epoch) {
            (refined, true) => run.refined = refined,
            (refined, false) if entry.refined.is_empty() => run.refined = refined,
            (_, false) => run.lost.refined.extend(&entry.refined),
        }
        Ok(ReadRun { run, checkpoints })
    }

    fn checkpoint(
        &mut self,
        entry: &RunEntry,
        name: &str,
        place: Place,
        adopt: Adopt<'_>,
    ) -> Option<Snapshot> {
        self.read(&entry.folder(&self.root).join(HISTORY).join(name), |path| {
            let mut snapshot = read_model(path)?;
            let belongs = Place::of(&snapshot) == place
                && snapshot.seed == entry.seed
                && adopt(&mut snapshot);
            belongs
                .then_some(snapshot)
                .ok_or("this checkpoint belongs to another run")
                .at(path)
        })
    }

    /// Checks `model.npz`, which duplicates the latest checkpoint's model, and uses it if that checkpoint is lost.
    fn check_model(
        &mut self,
        entry: &RunEntry,
        place: Place,
        run: &mut RunRecord,
        adopt: Adopt<'_>,
    ) {
        let model = self.read(&entry.folder(&self.root).join(MODEL), |path| {
            let model = model_file::read_model(path)?;
            let is_latest = run
                .latest
                .as_ref()
                .is_none_or(|latest| latest.rbm == model.rbm);
            is_latest
                .then_some(model)
                .ok_or("it is not the run's latest model")
                .at(path)
        });
        if run.latest.is_none() {
            run.lost.latest = Some(place);
            let Some(model) = model else { return };
            let mut model = Snapshot {
                seed: entry.seed,
                rows: place.rows,
                steps_applied: place.steps_applied,
                ..model
            };
            run.latest = adopt(&mut model).then(|| Arc::new(model));
        }
    }

    /// Returns a run's rows of one table, and whether they are complete and unaltered.
    fn points(&mut self, entry: &RunEntry, kind: usize, rows_per_epoch: usize) -> (Points, bool) {
        let table = self.tables[kind].remove(&entry.key()).unwrap_or_default();
        let mut points = Points::default();
        // The first release could leave a table ahead of its manifest; those rows are measured again.
        let read = metrics_file::to_points(&table, rows_per_epoch);
        for (rows, values) in read.iter().filter(|(rows, _)| *rows <= entry.rows) {
            let doubt = entry.doubts[kind]
                .iter()
                .find(|(at, _)| *at == rows)
                .map(|(_, doubt)| *doubt);
            let mut values: Values = *values;
            values.doubt = doubt.filter(|_| values.get(Metric::NllReliable).is_some());
            points.add(rows, &values);
        }
        let is_other = entry
            .checksums
            .as_ref()
            .is_some_and(|sums| sums[kind] != metrics_file::checksum(&points));
        let (fault, points) = if points.count_values() < entry.values[kind] {
            ("are missing", points)
        } else if is_other {
            ("are not those that were saved", Points::default())
        } else {
            return (points, true);
        };
        let path = self.root.join(TABLES[kind]);
        let error = StoreError::new(
            &path,
            format!("rows of `{}`, seed {}, {fault}", entry.arm, entry.seed),
        );
        self.note(path, error);
        (points, false)
    }

    /// Describes the damage in a few sentences.
    pub fn faults(&self) -> Vec<String> {
        const MOST_NAMED: usize = 5;
        let mut faults: Vec<String> = self
            .damage
            .iter()
            .map(|damage| damage.error.describe_as_if(&self.root, &self.shown_root))
            .collect();
        for entry in self
            .manifest
            .runs
            .iter()
            .filter(|entry| !entry.lost.is_empty())
        {
            faults.push(format!(
                "{}: parts of this run were lost earlier",
                entry.folder(&self.shown_root).display()
            ));
        }
        if faults.len() > MOST_NAMED + 1 {
            let more = faults.split_off(MOST_NAMED).len();
            faults.push(format!("{more} more files are damaged"));
        }
        faults
    }
}
