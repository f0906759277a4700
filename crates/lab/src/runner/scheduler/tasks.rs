//! The tasks that workers have at present.

use std::collections::BTreeMap;

use super::runs::Queued;
use crate::runner::task::TaskId;

pub(super) enum Assignment {
    /// `run` is an index into the record. Indices do not change while any run is training.
    Training {
        run: usize,
        threads: usize,
    },
    Measuring(Queued),
}

#[derive(Default)]
pub(super) struct Tasks {
    started: u64,
    /// Each running task, and whether it has been cancelled.
    running: BTreeMap<TaskId, (Assignment, bool)>,
}

impl Tasks {
    pub fn start(&mut self, assignment: Assignment) -> TaskId {
        self.started += 1;
        self.running
            .insert(TaskId(self.started), (assignment, false));
        TaskId(self.started)
    }

    pub fn finish(&mut self, id: TaskId) -> Option<Assignment> {
        self.running.remove(&id).map(|(assignment, _)| assignment)
    }

    /// Marks the matching tasks as cancelled, and returns the ids of those that were not cancelled already.
    pub fn cancel(&mut self, is_unwanted: impl Fn(&Assignment) -> bool) -> Vec<TaskId> {
        let mut ids = Vec::new();
        for (id, (assignment, is_cancelled)) in &mut self.running {
            if !*is_cancelled && is_unwanted(assignment) {
                *is_cancelled = true;
                ids.push(*id);
            }
        }
        ids
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    /// The run index and the thread count of each running slice.
    fn training(&self) -> impl Iterator<Item = (usize, usize)> {
        self.running
            .values()
            .filter_map(|(assignment, _)| match *assignment {
                Assignment::Training { run, threads } => Some((run, threads)),
                Assignment::Measuring(_) => None,
            })
    }

    pub fn is_training(&self, run: usize) -> bool {
        self.training().any(|(other, _)| other == run)
    }

    pub fn slices(&self) -> usize {
        self.training().count()
    }

    pub fn training_threads(&self) -> usize {
        self.training().map(|(_, threads)| threads).sum()
    }

    pub fn measuring_threads(&self) -> usize {
        self.running.len() - self.slices()
    }
}
