//! Records each step's result, for the tick in the Lessons menu and for a hand-in.

use std::sync::{Arc, Weak};

use rbmscope_lab::history::Record;
use rbmscope_lab::runner::{Background, Control, Job};

use super::Guide;
use crate::gui::session::Session;
use crate::lesson::hand_in::Evidence;

#[derive(Default)]
pub struct Reports {
    /// The step, the baseline arm and the record for which evidence was last requested.
    asked: Option<(usize, usize, Weak<Record>)>,
    /// The jobs that are gathering evidence, each with its step's index, since the student may have moved on.
    making: Vec<(usize, Background<Evidence>)>,
}

impl Reports {
    pub fn is_busy(&self) -> bool {
        !self.making.is_empty()
    }
}

impl Guide {
    /// Records the open step's result. The step must be finished, and its text up to date.
    pub(super) fn note_result(&mut self, session: &Session) {
        let outcome = self
            .reading
            .value()
            .and_then(|reading| reading.as_ref().ok()?.outcome.as_ref());
        let (told, borne_out) = outcome
            .map(|told| (told.say.clone(), told.answer))
            .unwrap_or_default();
        let (step, record) = (self.at.step, &session.scene.record);
        let known = &self.at.work.steps[step];
        if !known.is_done || known.told != told {
            let work = self.work();
            (work.is_done, work.told, work.borne_out) = (true, told, borne_out);
        }
        let baseline = session.scene.rival();
        let is_asked = |(of, against, asked): &(usize, usize, Weak<Record>)| {
            (*of, *against) == (step, baseline) && asked.as_ptr() == Arc::as_ptr(record)
        };
        let has_run = self.step().train_to.is_some() || self.step().task.is_some();
        if self.at.lesson.hand_in && has_run && !self.reports.asked.as_ref().is_some_and(is_asked) {
            self.reports.asked = Some((step, baseline, Arc::downgrade(record)));
            let mut record = record.as_ref().clone();
            record
                .runs
                .iter_mut()
                .for_each(|run| Arc::make_mut(run).moments.clear());
            self.reports.making.retain(|(of, _)| *of != step);
            let making = Background::spawn(&session.scene.wake, (record, baseline), GatherEvidence);
            self.reports.making.push((step, making));
        }
    }

    pub(super) fn take_reports(&mut self) {
        self.reports.making.retain_mut(|(step, making)| {
            let made = making.poll();
            let is_waiting = made.is_none();
            if let Some(Ok(evidence)) = made {
                Arc::make_mut(&mut self.at.work).steps[*step].evidence = Some(evidence);
            }
            is_waiting
        });
    }
}

/// Makes a step's figures and table for the hand-in.
pub struct GatherEvidence;

impl Job for GatherEvidence {
    type Input = (Record, usize);
    type Output = Evidence;

    fn run((record, baseline): Self::Input, control: &Control<Self::Output>) -> anyhow::Result<()> {
        control.give(Evidence::of(&record, baseline));
        Ok(())
    }
}
