//! What panels ask for through the scene. Each request is carried out once the frame is drawn.

use std::sync::Arc;

use rbmscope_core::kernel::Mask;
use rbmscope_core::settings::{CORRECTIONS, Edit, Key, Overrides, SourceName, Value};
use rbmscope_figures::{Content, Exhibit};
use rbmscope_lab::experiment::{Experiment, ExperimentError, Revision};
use rbmscope_lab::runner::Command;

use super::Scene;
use crate::gui::action::{Action, Departure, Dialog, DisplayChange, Notice};

impl Scene {
    pub fn display(&self, change: DisplayChange) {
        self.actions.push(Action::Display(change));
    }

    pub fn send(&self, command: Command) {
        self.actions.push(Action::Send(command));
    }

    pub fn set_seed_count(&self, count: usize) {
        let seeds = &self.record.experiment.seeds;
        let unused = seeds.iter().max().map_or(0, |last| last + 1)..;
        self.revise(Revision::SetSeeds(
            seeds.iter().copied().chain(unused).take(count).collect(),
        ));
    }

    /// Adds seeds for the sake of an interval, and trains them at full speed.
    pub fn train_seeds(&self, count: usize) {
        self.set_seed_count(count);
        self.display(DisplayChange::Pace(None));
        self.send(Command::Pace(None));
        self.send(Command::Play);
    }

    pub fn revise(&self, revision: Revision) {
        self.send(Command::Revise(revision));
    }

    pub fn show(&self, dialog: Dialog) {
        self.actions.push(Action::Show(dialog));
    }

    /// Offers something for export. `content` is called only when the view is being exported.
    pub fn offer(&self, name: &str, content: impl FnOnce() -> Content) {
        self.offers
            .add(name, || Exhibit::new(&self.record, content()));
    }

    pub fn trouble(&self, message: impl ToString) {
        self.actions
            .push(Action::Tell(Notice::Trouble(message.to_string())));
    }

    /// Cuts a link of the moment shown, or restores it.
    pub fn toggle_link(&self, unit: usize, pixel: usize) {
        let Some(rbm) = self
            .snapshot()
            .map(|snapshot| &snapshot.rbm)
            .filter(|rbm| unit < rbm.hidden())
        else {
            return;
        };
        let mut edit = Edit::default();
        if rbm.mask.get(unit, pixel) {
            &mut edit.remove
        } else {
            &mut edit.add
        }
        .push([unit, pixel]);
        self.actions.push(Action::UndoableChange(edit));
    }

    /// Returns the experiment with a new data source. Settings that were specific to the old data are removed.
    pub fn with_source(&self, source: &str) -> Result<Experiment, ExperimentError> {
        let mut experiment = self.record.experiment.as_ref().clone();
        experiment.give(&Overrides::of(Key::Source, source)?);
        let of_old_data = [
            Key::Rows,
            Key::TestRows,
            Key::ValidationRows,
            Key::Test,
            Key::Drawings,
        ];
        for key in CORRECTIONS.into_iter().chain(of_old_data) {
            experiment.shared.remove(key.setting());
        }
        let settings = experiment.shared_settings();
        if !settings.labels || SourceName::of(&settings.source).lacks_labels() {
            experiment.shared.remove(Key::Labels.setting());
            if experiment.shared.get(Key::Objective).is_some() {
                experiment.give(&Overrides::of(Key::Objective, "generative")?);
            }
        }
        (experiment.about, experiment.caveat) = Default::default();
        Ok(experiment)
    }

    /// Trains every arm again with other shared settings.
    pub fn restart_with(&self, overrides: Overrides) {
        let source = overrides
            .get(Key::Source)
            .and_then(|source| source.as_str());
        let experiment = source.map_or_else(
            || Ok(self.record.experiment.as_ref().clone()),
            |source| self.with_source(source),
        );
        match experiment.and_then(|mut experiment| {
            experiment
                .revise(Revision::SetStart {
                    arm: None,
                    overrides,
                })
                .map(|()| experiment)
        }) {
            Ok(experiment) => self
                .actions
                .push(Action::Leave(Departure::Restart(Box::new(experiment)))),
            Err(error) => self.trouble(error),
        }
    }

    /// Gives the selected arm a mask that was read from a file.
    pub fn use_mask(&self, path: &str, mask: Arc<Mask>) {
        // The file may have changed since it was last loaded. Earlier moments must keep the old mask, so the new one
        // gets a new name.
        let taken = |name: &String| {
            self.record
                .inputs
                .attachments
                .masks
                .get(name)
                .is_some_and(|earlier| *earlier != mask)
        };
        let name = std::iter::once(path.to_owned())
            .chain((2..).map(|version| format!("{path} ({version})")))
            .find(|name| !taken(name))
            .unwrap_or_default();
        self.send(Command::AddMask {
            path: name.clone(),
            mask,
        });
        let mut set = Overrides::default();
        for (key, value) in [
            (Key::Pattern, Value::from("file")),
            (Key::MaskPath, name.into()),
        ] {
            Overrides::of(key, value)
                .iter()
                .for_each(|one| set.merge(one));
        }
        self.actions.push(Action::UndoableChange(set.into()));
    }
}
