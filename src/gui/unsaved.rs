//! What counts as unsaved work: whatever the record has that its files do not.

use std::sync::Arc;
use std::time::Duration;

use super::action::Departure;
use rbmscope_core::settings::Key;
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
    /// A formula that was typed and not yet given to an arm.
    pub formula: bool,
}

impl Unsaved {
    pub fn any(self) -> bool {
        self != Self::default()
    }

    /// The part of this work that leaving the experiment `present` in this way would lose.
    pub fn lost_by(
        self,
        departure: &Departure,
        present: &Experiment,
        has_worked_long: bool,
    ) -> Self {
        let keeps_changes = match departure {
            Departure::Restart(next)
            | Departure::Step {
                experiment: next, ..
            } => next.arms == present.arms && next.changes == present.changes,
            Departure::LeaveLesson => {
                return Self {
                    answers: self.answers,
                    ..Self::default()
                };
            }
            Departure::Open(_) | Departure::Data { .. } | Departure::Quit => false,
        };
        let stays_in_lesson = matches!(departure, Departure::Restart(_) | Departure::Step { .. });
        // Each new drawing restarts training, which is quick, so the results count only if they took long to make.
        let redraws = matches!(departure, Departure::Restart(next) if next.shared.get(Key::Drawings) != present.shared.get(Key::Drawings));
        Self {
            changes: self.changes && !keeps_changes,
            results: self.results && (!redraws || has_worked_long),
            answers: self.answers && !stays_in_lesson,
            // The sketch becomes one of the drawings, or stays on the pad.
            sketch: self.sketch && !redraws,
            ..self
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    const KINDS: [&str; 7] = [
        "changes",
        "results",
        "stencil",
        "answers",
        "sketch",
        "estimates",
        "formula",
    ];

    fn work(has: impl Fn(usize) -> bool) -> Unsaved {
        let [
            changes,
            results,
            stencil,
            answers,
            sketch,
            estimates,
            formula,
        ] = std::array::from_fn(has);
        Unsaved {
            changes,
            results,
            stencil,
            answers,
            sketch,
            estimates,
            formula,
        }
    }

    #[test]
    fn every_way_of_leaving_loses_all_the_work_that_it_does_not_carry_along() {
        let parse =
            |text: &str| Box::new(Experiment::parse(&format!("format = 1\n{text}")).unwrap());
        let (present, other_arms) = (parse(""), parse("[[arm]]\nid = 'x'\n[[arm]]\nid = 'y'"));
        let step = |experiment| Departure::Step {
            place: 0,
            round: 0,
            experiment,
        };
        let redrawn = Departure::Restart(parse("data.drawings = '#.'"));
        let data = Departure::Data {
            experiment: present.clone(),
            path: "rows.csv".into(),
        };
        // Each way, whether training took long, and the work that is carried along.
        let ways = [
            (Departure::Quit, false, ""),
            (Departure::Open("race".into()), false, ""),
            (data, false, ""),
            (
                Departure::Restart(present.clone()),
                false,
                "changes answers",
            ),
            (Departure::Restart(other_arms.clone()), false, "answers"),
            (step(present.clone()), false, "changes answers"),
            (step(other_arms), false, "answers"),
            (redrawn.clone(), false, "changes results answers sketch"),
            (redrawn, true, "changes answers sketch"),
            (
                Departure::LeaveLesson,
                true,
                "changes results stencil sketch estimates formula",
            ),
        ];
        for (number, (departure, took_long, carried)) in ways.iter().enumerate() {
            for kinds in 0..1 << KINDS.len() {
                let has = |kind: usize| kinds >> kind & 1 == 1;
                let lost = work(has).lost_by(departure, &present, *took_long);
                assert_eq!(
                    lost,
                    work(|kind| has(kind) && !carried.contains(KINDS[kind])),
                    "way {number}"
                );
            }
        }
    }
}
