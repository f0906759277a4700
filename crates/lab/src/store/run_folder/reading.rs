//! Reads the intact parts of a run folder back into a record. Nothing here writes.

use std::cell::Cell;
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::contents::{Contents, ReadRun};
use super::layout::{self, EXPERIMENT, MANIFEST, MODEL};
use super::moved_data;
use crate::experiment::Experiment;
use crate::history::{Build, Record, Status};
use crate::store::experiment_file::load_named;
use crate::store::model_data::load_data;
use crate::store::own_data::data_paths;
use crate::store::{At, RunFolder, Shard, StoreError, unpacked};
use rbmscope_core::dataset::Dataset;
use rbmscope_core::rbm::VisibleLayer;
use rbmscope_core::settings::is_path_of;
use rbmscope_core::train::{Inputs, Snapshot};
use rbmscope_platform::fs;

/// Which runs keep their latest models in memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Models {
    All,
    /// Only the runs that still need training or repair. All the models of a sweep may not fit in memory.
    Needed,
}

impl RunFolder {
    /// `on_progress` is called with the fraction read, and returns false to cancel. The record's notices describe any
    /// damage.
    pub fn open(
        root: &Path,
        on_progress: &dyn Fn(f64) -> bool,
    ) -> Result<(Self, Record), StoreError> {
        Self::open_with(root, None, |_| {}, on_progress)
    }

    /// Like `open`, but `relocate` may rewrite the experiment's paths before its data is read. `archive` is the file
    /// that the folder was unpacked from, if any.
    pub fn open_with(
        root: &Path,
        archive: Option<&Path>,
        relocate: impl FnOnce(&mut Experiment),
        on_progress: &dyn Fn(f64) -> bool,
    ) -> Result<(Self, Record), StoreError> {
        let mut contents = Contents::open(root)?;
        let shown_root = archive.map_or(root.to_owned(), |archive| archive.with_extension(""));
        contents.shown_root = shown_root.clone();
        let mut experiment = contents.experiment()?;
        relocate(&mut experiment);
        moved_data::relocate(&mut experiment, root, &contents.manifest, on_progress);
        data_paths(&experiment)
            .iter()
            .for_each(|(_, path)| unpacked::hold(path));
        let inputs = stored_inputs(&mut contents, &experiment, on_progress)?;
        let fresh = Record::new(experiment, inputs).at(&root.join(EXPERIMENT))?;
        let (folder, mut record) = Self::read(contents, fresh, Models::All, on_progress)?;
        if !record.notices.is_empty() {
            let (root, first) = (
                shown_root.display(),
                archive.map_or("", |_| "Once it is unzipped, "),
            );
            let is_stuck = record.runs.iter().any(|run| run.lost.latest.is_some());
            let until_then = if is_stuck {
                " Until then, a seed without its latest checkpoint cannot train further."
            } else {
                ""
            };
            record.notices.push(format!(
                "The rest is whole. {first}`rbmscope run {root} --out {root} --resume` mends it.{until_then}"
            ));
        }
        if let Some(cause) = &record.inputs.missing {
            record.notices.push(format!(
                "These results can be looked at, but not trained further, while {cause}."
            ));
        }
        Ok((folder, record))
    }

    /// The experiment of a run folder, and the shard of it that the folder holds.
    pub fn experiment_of(root: &Path) -> Result<(Experiment, Option<Shard>), StoreError> {
        let mut contents = Contents::open(root)?;
        let mut experiment = contents.experiment()?;
        moved_data::relocate(&mut experiment, root, &contents.manifest, &|_| true);
        Ok((experiment, contents.manifest.shard))
    }

    /// Claims a folder for `fresh`'s experiment or a shard of it. With `resume`, continues from the folder's results.
    pub fn begin(
        root: &Path,
        fresh: Record,
        shard: Option<Shard>,
        resume: bool,
    ) -> Result<(Self, Record), StoreError> {
        let (folder, mut record) = if resume && Self::holds_results(root) {
            super::resume::resume(root, fresh, shard)?
        } else {
            (Self::create_for(root, &fresh, shard)?, fresh)
        };
        shard
            .into_iter()
            .for_each(|shard| shard.leave_out_others(&mut record));
        Ok((folder, record))
    }

    pub fn read(
        mut contents: Contents,
        mut record: Record,
        models: Models,
        on_progress: &dyn Fn(f64) -> bool,
    ) -> Result<(Self, Record), StoreError> {
        let root = contents.root.clone();
        let mut folder = Self::of(&root, contents.manifest.clone())?;
        let entries = &folder.manifest.runs;
        for (done, entry) in entries.iter().enumerate() {
            if !on_progress(done as f64 / entries.len() as f64) {
                return Err(StoreError::new(&root, "opening was cancelled"));
            }
            let unknown = || {
                format!(
                    "the experiment has no run of `{}` with seed {}",
                    entry.arm, entry.seed
                )
            };
            let index = record
                .find(&entry.key())
                .ok_or_else(unknown)
                .at(&root.join(MANIFEST))?;
            let adopt = |snapshot: &mut Snapshot| adopt(snapshot, &record, index);
            let ReadRun {
                mut run,
                checkpoints,
            } = contents.run(entry, record.inputs.data.rows_per_epoch, &adopt)?;
            for (name, snapshot) in checkpoints {
                let address = (entry.key(), Arc::as_ptr(&snapshot).addr());
                folder
                    .on_disk
                    .insert(address, (Arc::downgrade(&snapshot), name));
            }
            let (plan, latest) = (record.plan_of(index), run.latest.as_ref());
            let has_changes_left =
                latest.is_some_and(|latest| latest.steps_applied < plan.steps.len());
            if run.status == Status::Finished && has_changes_left && run.rows < plan.end() {
                run.status = Status::Unfinished;
            }
            if folder.manifest.format == 1 {
                let has_nll = record.schedule(record.arm_of(index)).estimator.is_some();
                crate::migrations::results::request_measurements_of_edits(&mut run, plan, has_nll);
            }
            let model = entry.folder(&root).join(MODEL);
            let has_model = !contents.behind.contains(&model)
                && contents.damage.iter().all(|of| of.path != model);
            if models == Models::Needed && run.is_done() && run.lost.is_empty() && has_model {
                run.latest = None;
            }
            record.runs[index] = Arc::new(run);
        }
        if folder.manifest.format == 1 {
            let stored = contents.experiment().ok();
            let stored = stored.as_ref().unwrap_or(&record.experiment).clone();
            crate::migrations::results::mark_quick_estimates(
                &mut record,
                &stored,
                &folder.manifest,
            );
        }
        crate::migrations::arithmetic::update(&mut folder.manifest.build, &record.experiment);
        record.bookmark = folder.manifest.bookmark.clone();
        record.view_work = folder.manifest.view_work.clone();
        record.other_build =
            Some(folder.manifest.build.clone()).filter(|build| !build.trains_like(&Build::this()));
        record.notices = contents
            .faults()
            .into_iter()
            .map(|fault| format!("{fault}."))
            .collect();
        let outdated = contents
            .damage
            .into_iter()
            .map(|damage| damage.path)
            .chain(contents.behind);
        folder.outdated = outdated
            .map(|path| fs::absolute(&path).at(&path))
            .collect::<Result<_, _>>()?;
        let mended_runs: HashSet<&Path> = folder
            .outdated
            .iter()
            .filter_map(|path| path.parent())
            .collect();
        let folders = folder
            .manifest
            .runs
            .iter()
            .map(|entry| entry.folder(&folder.root));
        folder.untidy = folders
            .filter(|run| mended_runs.contains(run.as_path()))
            .collect();
        Ok((folder, record))
    }
}

fn adopt(snapshot: &mut Snapshot, record: &Record, run: usize) -> bool {
    let (plan, inputs) = (record.plan_of(run), &record.inputs);
    snapshot.restore_settings(plan.settings_after(snapshot.steps_applied));
    // The first release stored no schema.
    snapshot.schema = snapshot
        .schema
        .take()
        .or_else(|| inputs.data.schema.clone());
    // Columns may have been renamed in the file since, which leaves the data the same.
    let layout = inputs.layout(&plan.start);
    let is_alike = VisibleLayer {
        columns: layout.columns.clone(),
        ..snapshot.rbm.layout.clone()
    } == layout;
    is_alike
        && snapshot.rbm.layout.groups() == layout.groups()
        && snapshot.rbm.hidden() == inputs.hidden(&plan.start)
        && snapshot.steps_applied <= plan.steps.len()
}

/// Loads the data, masks and models of a stored experiment, with substitutes for any that are missing or changed.
fn stored_inputs(
    contents: &mut Contents,
    experiment: &Experiment,
    on_progress: &dyn Fn(f64) -> bool,
) -> Result<Inputs, StoreError> {
    let is_cancelled = Cell::new(false);
    let watched = |share: f64| {
        is_cancelled.set(!on_progress(share));
        !is_cancelled.get()
    };
    let source = experiment.shared_settings().source;
    let data = match load_data(experiment, None, &watched) {
        Ok(mut data) if data.checksum() == contents.manifest.data_checksum => {
            contents.restore_shape(&mut data);
            Ok(data)
        }
        Ok(_) => Err(format!(
            "{source} holds other data than they were made with{}",
            contents.hint_on_misreading()
        )),
        Err(error) if is_cancelled.get() => return Err(error),
        Err(error) => Err(format!(
            "their data cannot be read ({error}){}",
            if matches!(&error, StoreError::Data(error) if error.cause.asks_for_a_setting()) {
                contents.hint_on_misreading()
            } else {
                ""
            }
        )),
    };
    let mut inputs = match data {
        Ok(data) => Inputs::new(Arc::new(data)),
        Err(cause) => {
            let no_outline = || {
                StoreError::new(
                    &contents.root,
                    format!("the results cannot be opened while {cause}"),
                )
            };
            let mut inputs = Inputs::new(Arc::new(Dataset::outlined(
                contents.outline().ok_or_else(no_outline)?,
            )));
            inputs.missing = Some(cause);
            inputs
        }
    };

    let whole = contents.copies(experiment);
    for (setting, path) in experiment
        .paths()
        .into_iter()
        .filter(|(setting, _)| !setting.is_of_data())
    {
        let name = path.to_string_lossy().into_owned();
        if whole
            .iter()
            .any(|copy| copy.file_name() == path.file_name())
        {
            load_named(&mut inputs, experiment, setting, &name)?;
            continue;
        }
        let copy = Path::new(layout::INPUTS).join(path.file_name().unwrap_or_default());
        inputs
            .missing
            .get_or_insert_with(|| format!("{} is missing or damaged", copy.display()));
        // The lost starting model decided the size of its arms. One of their checkpoints gives the same size.
        let shared = experiment.shared_settings();
        let starts_from_it = |arm: &str| {
            let arm = experiment
                .arm_index(arm)
                .map(|arm| &experiment.arms[arm])
                .filter(|arm| arm.from.is_none());
            let from = arm.and_then(|arm| shared.clone().with(&arm.overrides).from);
            from.is_some_and(|from| from == name || is_path_of(&from, &name))
        };
        if let Some(model) = contents.any_checkpoint(|entry| starts_from_it(&entry.arm)) {
            inputs.attachments.models.insert(name, Arc::new(model));
        }
    }
    Ok(inputs)
}
