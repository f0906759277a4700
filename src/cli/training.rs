//! Trains a record without a window, saving as it goes and when it is told to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::{Progress, warn};
use rbmscope_lab::history::Record;
use rbmscope_lab::runner::{Command, Options, Runner, repair};
use rbmscope_lab::store::{RunFolder, StoreError};
use rbmscope_platform::signals;

const SAVE_EVERY: Duration = Duration::from_secs(3);
/// The pauses before a save that nothing follows is tried again.
const PAUSES: [Duration; 4] = [
    Duration::from_millis(200),
    Duration::from_secs(1),
    Duration::from_secs(3),
    Duration::from_secs(10),
];
const INTERRUPTED: &str = "interrupted; the same command with --resume continues from here";

pub(super) fn train(
    mut record: Record,
    folder: &mut RunFolder,
    options: Options,
) -> Result<Arc<Record>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    let flag = interrupted.clone();
    signals::on_termination(move || flag.store(true, Ordering::Relaxed))?;
    let is_interrupted = || interrupted.load(Ordering::Relaxed);

    let bar = Progress::new("Mending");
    let warnings = repair::repair(&mut record, &|share| bar.show(share) && !is_interrupted());
    drop(bar);
    warnings.iter().for_each(warn);
    if record.is_done() || is_interrupted() {
        save_for_good(folder, &record)?;
        ensure!(!is_interrupted(), INTERRUPTED);
        return Ok(Arc::new(record));
    }

    let mut saver = Saver::default();
    // A folder that takes no save at all should not cost a whole run first.
    match folder.save(&record) {
        Err(error) if !RunFolder::is_run_folder(folder.path()) => {
            return Err(error).context("cannot save");
        }
        outcome => _ = saver.note(outcome),
    }
    let runner = Runner::start(record, options, Arc::new(|| {}))?;
    runner.send(Command::Play);
    let bar = Progress::new("Training");
    let mut next_save = Instant::now() + SAVE_EVERY;
    for update in &runner.updates {
        bar.show(update.progress);
        let is_last = is_interrupted() || update.record.is_done();
        if !is_last && Instant::now() < next_save {
            continue;
        }
        let began = Instant::now();
        let record = runner.capture().recv()?;
        if is_last || record.is_done() {
            drop(runner);
            save_for_good(folder, &record)?;
            ensure!(record.is_done(), INTERRUPTED);
            return Ok(record);
        }
        if saver.note(folder.save(&record)) {
            let is_kept = |&run: &usize| {
                record.runs[run].latest.is_some() && record.runs[run].lost.is_empty()
            };
            let on_disk = (0..record.runs.len())
                .filter(|&run| record.runs[run].is_done())
                .filter(is_kept);
            runner.send(Command::Release(
                on_disk.map(|run| record.key(run)).collect(),
            ));
        }
        // A slow disk or a huge experiment must not turn the run into saving.
        next_save = Instant::now() + SAVE_EVERY.max(10 * began.elapsed());
    }
    bail!("the training threads stopped")
}

/// Warns once of saves that fail in a row.
#[derive(Default)]
struct Saver {
    is_failing: bool,
}

impl Saver {
    /// Returns whether the save succeeded.
    fn note(&mut self, outcome: Result<(), StoreError>) -> bool {
        if let (Err(error), false) = (&outcome, self.is_failing) {
            warn(format!("a save failed and will be tried again: {error}"));
        }
        self.is_failing = outcome.is_err();
        outcome.is_ok()
    }
}

fn save_for_good(folder: &mut RunFolder, record: &Record) -> Result<()> {
    let mut saver = Saver::default();
    for pause in PAUSES {
        if saver.note(folder.save(record)) {
            return Ok(());
        }
        std::thread::sleep(pause);
    }
    folder.save(record).context(
        "cannot save; the folder holds its last whole save, and --resume continues from it",
    )
}
