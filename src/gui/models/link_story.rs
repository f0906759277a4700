//! The history of one link, and the cause of each of its switches. It is read from the kept moments, and replays fill the gaps.

use std::collections::BTreeMap;
use std::sync::Arc;

use rbmscope_core::mask::words::{Switch, Words};
use rbmscope_core::settings::{Edit, show_number};
use rbmscope_core::train::Snapshot;
use rbmscope_lab::history::Record;
use rbmscope_lab::runner::replay::ReplayError;
use rbmscope_lab::runner::tracing::{LinkState, trace_link};
use rbmscope_lab::runner::{Background, Control, Job, Wake};
use rbmscope_lab::transfer::ByIdentity;

/// With fewer kept moments than this, even intervals without a switch are replayed, to give a smooth curve.
const SMOOTH_FROM: usize = 60;

pub struct LinkStory {
    link: [usize; 2],
    /// The link's known states, keyed by the rows seen and the number of changes applied.
    states: BTreeMap<(u64, usize), LinkState>,
    task: Option<Background<Result<Vec<LinkState>, ReplayError>>>,
    smoothed: bool,
    /// The error that stopped replays from filling the gaps between kept moments.
    failure: Option<String>,
}

impl LinkStory {
    pub fn new(link: [usize; 2]) -> Self {
        Self {
            link,
            states: BTreeMap::new(),
            task: None,
            smoothed: false,
            failure: None,
        }
    }

    /// Adds new moments and replay results. Then replays, newest first, the intervals in which a switch has
    /// not been located.
    pub fn update(
        &mut self,
        record: &Arc<Record>,
        run: usize,
        timeline: &[Arc<Snapshot>],
        wake: &Wake,
    ) {
        let link @ [unit, pixel] = self.link;
        let mut found: Vec<LinkState> = timeline
            .iter()
            .map(|moment| LinkState::of(moment, unit, pixel))
            .collect();
        while let Some(outcome) = self.task.as_mut().and_then(Background::poll) {
            match outcome.and_then(|traced| Ok(traced?)) {
                Ok(states) => found.extend(states),
                Err(cause) => self.failure = Some(cause.to_string()),
            }
        }
        self.states.extend(
            found
                .into_iter()
                .map(|state| ((state.rows, state.steps_applied), state)),
        );
        if self.task.as_ref().is_some_and(|task| !task.is_over()) {
            return;
        }
        if self.failure.is_some() {
            self.task = None;
            return;
        }
        let smooth = !std::mem::replace(&mut self.smoothed, true) && timeline.len() < SMOOTH_FROM;
        let stretches = timeline
            .array_windows::<2>()
            .rev()
            .filter(|ends| smooth || self.hides_switch(record, run, ends));
        let stretches: Vec<[ByIdentity<Snapshot>; 2]> =
            stretches.map(|ends| ends.clone().map(ByIdentity)).collect();
        let detail = (300 / timeline.len().max(1)) as u64 + 2;
        self.task = (!stretches.is_empty()).then(|| {
            let input = (record.with_only([]), run, stretches, link, detail);
            Background::spawn(wake, input, TraceLink)
        });
    }

    fn hides_switch(&self, record: &Record, run: usize, [from, to]: &[Arc<Snapshot>; 2]) -> bool {
        let states = self
            .states
            .range((from.rows, from.steps_applied)..=(to.rows, to.steps_applied))
            .map(|(_, state)| state);
        let batch = |state: &LinkState| record.plan_of(run).settings_at(state.rows).batch as u64;
        states
            .clone()
            .zip(states.skip(1))
            .any(|(a, b)| a.flips != b.flips && b.rows - a.rows > batch(a))
    }

    /// The fraction of the current replay that is done.
    pub fn replaying(&self) -> Option<f32> {
        self.task.as_ref().map(Background::progress)
    }

    pub fn states(&self) -> impl DoubleEndedIterator<Item = &LinkState> + Clone {
        self.states.values()
    }

    /// The states before and after each switch.
    pub fn switches(&self) -> impl Iterator<Item = (&LinkState, &LinkState)> {
        self.states()
            .zip(self.states().skip(1))
            .filter(|(before, after)| before.present != after.present)
    }

    /// True if these two states are at most one batch apart, so that the batch of the switch is known.
    fn is_located(record: &Record, run: usize, (before, after): (&LinkState, &LinkState)) -> bool {
        after.rows - before.rows <= record.plan_of(run).settings_at(before.rows).batch as u64
    }

    /// The switches up to `rows` rows whose batch is known, newest first.
    pub fn located_switches(
        &self,
        record: &Record,
        run: usize,
        rows: u64,
    ) -> Vec<(&LinkState, &LinkState)> {
        let switches = self.switches().take_while(|(_, after)| after.rows <= rows);
        let mut located =
            Vec::from_iter(switches.filter(|&switch| Self::is_located(record, run, switch)));
        located.reverse();
        located
    }

    /// Says why no switches are listed up to `rows` rows, or why some are not. `listed` is the length of
    /// the list. Returns `None` if the list is whole.
    pub fn remark(&self, record: &Record, run: usize, rows: u64, listed: usize) -> Option<String> {
        let now = self.states().rfind(|state| state.rows <= rows)?;
        let unlisted = usize::from(now.flips).saturating_sub(listed);
        let switches = if unlisted == 1 {
            "1 switch".to_owned()
        } else {
            format!("{unlisted} switches")
        };
        if unlisted > 0 {
            return Some(match &self.failure {
                Some(cause) => format!(
                    "Only the kept moments are known, so the list lacks {switches}: {cause}."
                ),
                None if self.task.is_some() => format!("A replay is finding {switches}."),
                None => format!(
                    "The list lacks {switches} that came before the timeline begins, or that were undone at the same moment."
                ),
            });
        }
        let words = record
            .plan_of(run)
            .settings_after(now.steps_applied)
            .rule
            .about()
            .words;
        (now.flips == 0).then(|| match (now.present, words) {
            (true, Some(Words { score, line, .. })) => {
                format!("It has been present from the start: its {score} has never fallen below the {line}.")
            }
            (false, Some(Words { score, line, .. })) => {
                format!("It has been absent from the start: its {score} has never reached the {line}.")
            }
            (_, None) => "It has never switched: only a mask rule, a new pattern or painting can switch a link.".to_owned(),
        })
    }

    /// Says when the link switched between these two states, and why.
    pub fn describe(
        &self,
        record: &Record,
        run: usize,
        (before, after): (&LinkState, &LinkState),
    ) -> String {
        let words_at = |state: &LinkState| {
            record
                .plan_of(run)
                .settings_after(state.steps_applied)
                .rule
                .about()
                .words
        };
        let (plan, epoch) = (
            record.plan_of(run),
            show_number(record.inputs.epoch_at(after.rows)),
        );
        let what = format!(
            "{} at epoch {epoch}",
            if after.present {
                "▲ Added"
            } else {
                "▼ Cut"
            }
        );
        if before.rows == after.rows {
            let could_switch = |edit: &Edit| {
                edit.add
                    .iter()
                    .chain(&edit.remove)
                    .any(|link| *link == self.link)
                    || edit
                        .set
                        .iter()
                        .any(|(setting, _)| setting.section() == "mask")
            };
            let steps = plan
                .steps
                .iter()
                .enumerate()
                .take(after.steps_applied)
                .skip(before.steps_applied);
            let edits: Vec<String> = steps
                .filter(|(_, step)| could_switch(&step.edit))
                .map(|(index, step)| step.edit.describe(&plan.settings_after(index)))
                .collect();
            return format!("{what} by a change: {}.", edits.join(", or "));
        }
        let Some((words, (score, line))) = words_at(after).zip(after.score) else {
            return format!("{what}.");
        };
        let switch = Switch {
            added: after.present,
            weight_before: before.weight,
            weight: after.weight,
            score,
            line,
        };
        format!("{what}. {}", (words.why_switched)(&switch))
    }
}

/// Replays intervals of a run, and records the state of one link through them.
pub struct TraceLink;

impl Job for TraceLink {
    type Input = (
        Record,
        usize,
        Vec<[ByIdentity<Snapshot>; 2]>,
        [usize; 2],
        u64,
    );
    type Output = Result<Vec<LinkState>, ReplayError>;

    fn run(
        (record, run, stretches, link, detail): Self::Input,
        control: &Control<Self::Output>,
    ) -> anyhow::Result<()> {
        for (index, ends) in stretches.iter().enumerate() {
            let on_progress = || control.on_progress(index as f64 / stretches.len() as f64);
            let ends = ends.clone().map(|ByIdentity(end)| end);
            let traced = trace_link(&record, run, &ends, link, detail, on_progress);
            let has_failed = traced.is_err();
            control.give(traced);
            if has_failed {
                break;
            }
        }
        Ok(())
    }
}
