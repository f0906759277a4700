//! What counts as unsaved work: whatever the record has that its files do not.

use std::sync::Arc;
use std::time::Duration;

use rbmscope_lab::experiment::Experiment;
use rbmscope_lab::history::Record;

/// The user is not asked to save the results of an unaltered experiment that took less than this to train.
const WORTH_KEEPING: Duration = Duration::from_secs(120);

/// Flags for the kinds of work that have not been saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Unsaved {
    /// Arms, settings, seeds and changes, which an experiment file would hold.
    pub changes: bool,
    /// Training results, which only a run folder or an archive would hold.
    pub results: bool,
    /// A stencil that was painted and not yet used.
    pub stencil: bool,
    /// Answers written in a lesson.
    pub answers: bool,
    /// A sketch on the drawing pad.
    pub sketch: bool,
    /// Estimates in the Likelihood view that the user requested or that took a long time.
    pub estimates: bool,
}

impl Unsaved {
    pub fn any(self) -> bool {
        self != Self::default()
    }
}

/// The parts of the open experiment that are already stored or reproducible. The default has none.
#[derive(Default)]
pub struct Baseline {
    /// The experiment before anyone altered it.
    given: Option<Arc<Experiment>>,
    /// The experiment as it was last opened or saved.
    stored: Option<Arc<Experiment>>,
    folder: Option<FolderContents>,
    /// The time spent training and measuring since the results were last saved.
    worked: Duration,
}

struct FolderContents {
    experiment: Arc<Experiment>,
    rows: Vec<u64>,
    refinements: usize,
}

impl Baseline {
    /// The baseline for a preset, a lesson step or an experiment file, none of which has results.
    pub fn of(experiment: Arc<Experiment>) -> Self {
        Self {
            given: Some(experiment.clone()),
            stored: Some(experiment),
            ..Self::default()
        }
    }

    pub fn of_folder(record: &Record) -> Self {
        let mut baseline = Self::default();
        baseline.saved_as_folder(record);
        baseline
    }

    /// A restart keeps the user's changes, so they stay as saved or unsaved as they were.
    pub fn after_restart(&self) -> Self {
        Self {
            given: self.given.clone(),
            stored: self.stored.clone(),
            ..Self::default()
        }
    }

    pub fn saved_as_experiment_file(&mut self, record: &Record) {
        self.stored = Some(record.experiment.clone());
    }

    pub fn saved_as_folder(&mut self, record: &Record) {
        self.stored = Some(record.experiment.clone());
        self.worked = Duration::ZERO;
        self.folder = Some(FolderContents {
            experiment: record.experiment.clone(),
            rows: rows(record).collect(),
            refinements: refinements(record),
        });
    }

    pub fn has_worked_long(&self) -> bool {
        self.worked > WORTH_KEEPING
    }

    pub fn add_training_time(&mut self, time: Duration) {
        self.worked += time;
    }

    pub fn lacks_changes(&self, record: &Record, in_lesson: bool) -> bool {
        is_altered(&record.experiment, self.stored.as_ref(), in_lesson)
    }

    pub fn lacks_results(&self, record: &Record, in_lesson: bool) -> bool {
        let has_trained = rows(record).any(|rows| rows > 0);
        let is_new = match &self.folder {
            Some(folder) => {
                !rows(record).eq(folder.rows.iter().copied())
                    || refinements(record) != folder.refinements
                    || has_trained && !is_same(&record.experiment, &folder.experiment)
            }
            None => {
                refinements(record) > 0
                    || has_trained && is_altered(&record.experiment, self.given.as_ref(), in_lesson)
            }
        };
        is_new || self.has_worked_long()
    }
}

/// True if the user has altered the experiment. In a lesson only new arms count, since changes to settings and links
/// are set tasks.
fn is_altered(now: &Arc<Experiment>, before: Option<&Arc<Experiment>>, in_lesson: bool) -> bool {
    match before {
        None => true,
        Some(before) if in_lesson => now
            .arms
            .iter()
            .any(|arm| before.arm_index(&arm.id).is_none()),
        Some(before) => !is_same(now, before),
    }
}

fn is_same(a: &Arc<Experiment>, b: &Arc<Experiment>) -> bool {
    Arc::ptr_eq(a, b) || a == b
}

fn rows(record: &Record) -> impl Iterator<Item = u64> {
    record.runs.iter().map(|run| run.rows)
}

fn refinements(record: &Record) -> usize {
    record.runs.iter().map(|run| run.refined.additions()).sum()
}
