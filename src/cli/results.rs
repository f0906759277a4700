//! What the commands that read a run folder have in common.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Progress;
use rbmscope_core::measure::Metric;
use rbmscope_lab::history::Record;
use rbmscope_lab::store::{self, RunFolder};

/// It also refuses an output that is one of the experiment's inputs.
pub(super) fn open_results(
    folder: &Path,
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<Record> {
    ensure!(
        RunFolder::is_run_folder(folder) || store::is_archive(folder),
        "{} is not a run folder or an archive of one",
        folder.display()
    );
    let bar = Progress::new("Reading results");
    let record = store::open_results(folder, &|share| bar.show(share))?.record;
    drop(bar);
    record.notices.iter().for_each(super::warn);
    for out in outputs {
        let inputs = record
            .experiment
            .paths()
            .into_iter()
            .map(|(_, input)| input)
            .chain(folder.is_file().then(|| folder.to_owned()));
        store::protect_inputs(out.as_ref(), inputs)?;
    }
    Ok(record)
}

pub(super) fn metric() -> impl TypedValueParser<Value = Metric> {
    let names = PossibleValuesParser::new(Metric::ALL.iter().map(|metric| metric.name()));
    names.try_map(|name| Metric::from_name(&name.to_lowercase()).ok_or("there is no such metric"))
}

pub(super) fn ensure_measured(record: &Record, metric: Metric, folder: &Path) -> Result<()> {
    if record.has_measured(metric) {
        return Ok(());
    }
    let measured = Metric::ALL
        .iter()
        .filter(|&&metric| record.has_measured(metric));
    let measured: Vec<&str> = measured.map(|metric| metric.name()).collect();
    let measured = if measured.is_empty() {
        "nothing yet".to_owned()
    } else {
        measured.join(", ")
    };
    bail!(
        "{} has no `{}`; it has {measured}",
        folder.display(),
        metric.name()
    )
}

/// The place of the arm whose `id` was given to `flag`.
pub(super) fn arm_named(record: &Record, flag: &str, id: &str) -> Result<usize> {
    record
        .experiment
        .arm_index(&id.to_lowercase())
        .with_context(|| {
            let ids: Vec<&str> = record
                .experiment
                .arms
                .iter()
                .map(|arm| arm.id.as_str())
                .collect();
            format!("{flag} must be one of {}", ids.join(", "))
        })
}

/// The run of `--arm` and `--seed`: by default the last arm's first seed.
pub(super) fn run_named(record: &Record, arm: Option<&str>, seed: Option<u64>) -> Result<usize> {
    let (last, seeds) = (record.plans.len() - 1, &record.experiment.seeds);
    let arm = arm.map_or(Ok(last), |id| arm_named(record, "--arm", id))?;
    let place = seed.map_or(Some(0), |wanted| {
        seeds.iter().position(|&seed| seed == wanted)
    });
    Ok(record.runs_of(arm).start
        + place.with_context(|| format!("--seed must be one of {seeds:?}"))?)
}
