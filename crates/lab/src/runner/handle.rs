//! The two ends of a runner: the handle that the caller holds, and the channels that the driver writes to.

use std::collections::VecDeque;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use super::background::Wake;
use super::driver::Driver;
use super::memory;
use super::messages::{Command, Event, Update};
use super::options::Options;
use super::scheduler::{Input, Output};
use super::task::{Task, TaskId};
use crate::history::Record;

/// A command and, for `Command::Capture`, the channel for the reply.
pub(super) type Request = (Command, Option<Sender<Arc<Record>>>);

/// The handle of an experiment that trains in the background. Training stops when the handle is dropped.
pub struct Runner {
    driver: Driver,
    sent: std::cell::Cell<u64>,
    pub updates: Receiver<Update>,
    pub events: Receiver<Event>,
}

impl Runner {
    /// Starts paused.
    pub fn start(record: Record, options: Options, wake: Wake) -> std::io::Result<Self> {
        memory::check(&record, options).map_err(std::io::Error::other)?;
        let (updates_out, updates) = bounded(1);
        let (events_out, events) = unbounded();
        let outlets = Outlets {
            captures: VecDeque::new(),
            updates: (updates_out, updates.clone()),
            events: events_out,
            wake,
        };
        Ok(Self {
            driver: Driver::start(record, options, outlets)?,
            sent: 0.into(),
            updates,
            events,
        })
    }

    pub fn send(&self, command: Command) {
        self.request((command, None));
    }

    /// Asks for an up-to-date record to save. It arrives within about one batch.
    pub fn capture(&self) -> Receiver<Arc<Record>> {
        let (reply, record) = bounded(1);
        self.request((Command::Capture, Some(reply)));
        record
    }

    fn request(&self, request: Request) {
        self.sent.set(self.sent.get() + 1);
        self.driver.send(request);
    }

    /// Whether an update shows the effect of every command sent.
    pub fn is_current(&self, update: &Update) -> bool {
        update.commands_done == self.sent.get()
    }

    /// Blocks until an update that shows every command sent satisfies `wanted`.
    pub fn wait_for(&self, wanted: impl Fn(&Update) -> bool) -> Option<Update> {
        self.updates
            .iter()
            .find(|update| self.is_current(update) && wanted(update))
    }
}

/// Trains an experiment to its end in unwatched mode, and blocks until it is done.
pub fn finish(record: Record, threads: usize) -> std::io::Result<Arc<Record>> {
    let runner = Runner::start(record, Options::unwatched(threads), Arc::new(|| {}))?;
    runner.send(Command::Play);
    let last = runner.wait_for(|update| !update.playing && !update.working);
    last.map(|update| update.record)
        .ok_or_else(|| std::io::Error::other("the training threads stopped"))
}

pub(super) struct Outlets {
    /// Captures are answered in the order in which they were asked for.
    captures: VecDeque<Option<Sender<Arc<Record>>>>,
    /// The receiver is kept so that an unread update can be replaced by a newer one.
    updates: (Sender<Update>, Receiver<Update>),
    events: Sender<Event>,
    wake: Wake,
}

/// The outputs that each driver carries out in its own way.
pub(super) enum Order {
    Start(TaskId, Task),
    Cancel(TaskId),
}

impl Outlets {
    pub fn admit(&mut self, (command, reply): Request) -> Input {
        if matches!(command, Command::Capture) {
            self.captures.push_back(reply);
        }
        Input::Command(command)
    }

    /// Whether a capture is still unanswered. It must be answered even if the runner has been dropped.
    pub fn owes_a_record(&self) -> bool {
        !self.captures.is_empty()
    }

    pub fn pass_on(&mut self, output: Output) -> Option<Order> {
        match output {
            Output::Start(id, task) => return Some(Order::Start(id, task)),
            Output::Cancel(id) => return Some(Order::Cancel(id)),
            Output::Captured(record) => {
                if let Some(reply) = self.captures.pop_front().flatten() {
                    reply.send(record).ok();
                }
            }
            Output::Event(event) => _ = self.events.send(event),
            Output::Update(update) => {
                self.updates.1.try_recv().ok();
                self.updates.0.try_send(update).ok();
                self.wake.wake();
            }
        }
        None
    }
}
