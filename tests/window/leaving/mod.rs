//! Every way of leaving work, against every kind of work.

mod kinds;
mod ways;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Key, Role};
use rbmscope_lab::history::Record;
use rbmscope_lab::store::{self, RunFolder};

use crate::driver::Window;
use kinds::{AtStake, KINDS, Kind};
use ways::{Effect, WAYS, Way};

const QUESTION: &str = "Save this experiment first?";
const EXPERIMENT: &str = "format = 1\ndata.source = 'bas2'\nmeasure.nll_points = 1\n\
    [[arm]]\nname = 'One'\n[[arm]]\nname = 'Two'\n";
/// The copy that an earlier window left.
const EARLIER_COPY: &str = "copy-earlier";

/// A window, and a folder with something of each kind to open.
pub struct Desk {
    window: Window,
    opened: &'static str,
    place: tempfile::TempDir,
}

impl Desk {
    fn new(opened: &'static str) -> Self {
        let place = tempfile::tempdir().unwrap();
        let write = |file: &str, text: &str| std::fs::write(place.path().join(file), text).unwrap();
        let experiment = format!("epochs = 1\n{EXPERIMENT}");
        let step = format!(
            "[[step]]\ntitle = 'Paint'\nsay = ''\nviews = ['wiring']\nexperiment = \"\"\"{experiment}\"\"\"\n"
        );
        write("start.toml", &experiment);
        write(
            "estimated.toml",
            &format!("measure.nll = 'ais'\n{experiment}"),
        );
        write("untrained.toml", &format!("epochs = 0\n{EXPERIMENT}"));
        write(
            "lesson.toml",
            &format!("format = 1\ntitle = 'Mine'\n{}", step.repeat(3)),
        );
        write("table.csv", "a,b,c,d,e,f\n0,1,0,1,0,1\n1,0,1,0,1,0\n");
        for folder in [
            place.path().join("folder"),
            place.path().join("recovery").join(EARLIER_COPY),
        ] {
            let record =
                rbmscope_lab::runner::finish(read(&place.path().join("start.toml")), 1).unwrap();
            RunFolder::create(&folder, &record)
                .unwrap()
                .save(&record)
                .unwrap();
        }
        let mut window = Window::open(
            &place.path().join(opened),
            Some(place.path().join("recovery")),
        );
        window.rest();
        if opened == "lesson.toml" {
            window.click("Next");
            window.rest();
        }
        Self {
            window,
            opened,
            place,
        }
    }

    fn path(&self, file: &str) -> PathBuf {
        self.place.path().join(file)
    }

    fn type_path(&mut self, file: &str) {
        let path = self.path(file);
        self.window
            .enter(Role::TextInput, "Path", path.to_str().unwrap());
    }

    fn terminate(&mut self) {
        self.window.0.state().terminator()();
        self.window
            .wait("it closes", |window| window.0.state().is_closed());
    }

    /// The window that closed must have let go of its copy before the next one looks for it.
    fn launch_again(&mut self) {
        self.window = Window::open(&self.path(self.opened), None);
        let home = self.path("recovery");
        let is_own_copy = |copy: PathBuf| !copy.ends_with(EARLIER_COPY);
        self.window.wait("the copy is let go", |_| {
            store::recovery::abandoned(&home).is_some_and(is_own_copy)
        });
        self.window = Window::open(&self.path(self.opened), Some(home));
    }

    /// The recovery copies of this window.
    fn copies(&self) -> Vec<PathBuf> {
        let all = self
            .path("recovery")
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path());
        all.filter(|copy| !copy.ends_with(EARLIER_COPY)).collect()
    }

    /// Once nothing is being opened or written.
    fn record(&mut self) -> Arc<Record> {
        self.window
            .wait("it settles", |window| window.0.state().update().is_some());
        self.window.rest()
    }

    fn close_dialog(&mut self) {
        if self.window.has(Role::Button, "Cancel") {
            self.window.click("Cancel");
        }
    }

    #[track_caller]
    fn assert_has_stayed(&mut self, before: &Arc<Record>, copy: &[PathBuf]) {
        assert!(is_same_session(&self.record(), before), "the work was left");
        assert!(!self.window.0.state().is_closed(), "the window closed");
        assert_eq!(self.copies(), copy, "the recovery copy went");
    }

    fn wait_until_left(&mut self, way: &Way, before: &Arc<Record>) {
        if way.name == "dropped data" {
            self.window.wait_for_text("rows of 6 values");
            self.window.click("Start training");
        }
        self.window.wait("the work is left", |window| {
            assert!(!window.shows(QUESTION), "there is a needless question");
            let app = window.0.state();
            match way.effect {
                Effect::Closes | Effect::Terminates => app.is_closed(),
                Effect::Replaces | Effect::Restarts => app
                    .update()
                    .is_some_and(|update| !is_same_session(&update.record, before)),
            }
        });
    }

    /// Answers the question with Save, to a folder that cannot be written.
    fn fail_to_save(&mut self) {
        let (folder, aside) = (self.path("saved"), self.path("aside"));
        let had_folder = std::fs::rename(&folder, &aside).is_ok();
        std::fs::write(&folder, "a file is in the way").unwrap();
        self.save();
        self.window
            .wait_for_text(&format!("{}: ", folder.display()));
        self.close_dialog();
        std::fs::remove_file(&folder).unwrap();
        if had_folder {
            std::fs::rename(&aside, &folder).unwrap();
        }
    }

    fn save(&mut self) {
        self.window.click("Save");
        if self.window.shows("Save as a run folder") {
            self.type_path("saved");
        }
        if self.window.has(Role::Button, "Replace it") {
            self.window.click("Replace it");
        }
    }
}

fn read(path: &Path) -> Record {
    match store::find(path, &|_| true).unwrap() {
        store::Target::Results(opened) => opened.record,
        store::Target::Experiment(experiment) => {
            let inputs = store::load_inputs(&experiment, None, &|_| true).unwrap();
            Record::new(*experiment, inputs).unwrap()
        }
    }
}

/// A session that begins afresh has new runs, even of the same experiment.
fn is_same_session(now: &Record, before: &Record) -> bool {
    let first = |record: &Record| record.runs[0].moments.first().cloned();
    first(now)
        .zip(first(before))
        .is_some_and(|(now, before)| Arc::ptr_eq(&now, &before))
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Case {
    /// The window does not offer this way beside this kind of work.
    Impossible,
    Unasked,
    Recovered,
    Saved,
    Discarded,
}

/// `saves` chooses how a question is answered in the end.
fn try_pair(kind: &Kind, way: &Way, saves: bool) -> Case {
    let mut desk = Desk::new(kind.opens);
    (kind.make)(&mut desk);
    let before = desk.record();
    if !desk.window.shows(way.needs) {
        return Case::Impossible;
    }
    let has_work = kind.at_stake != AtStake::Nothing;
    desk.record();
    let copy = desk.copies();
    assert_eq!(
        copy.len(),
        usize::from(has_work),
        "a copy is kept exactly while there is unsaved work"
    );
    assert!(
        copy.iter().all(|copy| (kind.is_in)(&read(copy))),
        "the recovery copy lacks the work"
    );

    let keeps_work = kind.at_stake == AtStake::Changes && way.effect == Effect::Restarts;
    if !has_work || keeps_work || way.effect == Effect::Terminates {
        (way.take)(&mut desk);
        desk.wait_until_left(way, &before);
        if has_work {
            let copies = desk.copies();
            assert!(
                copies.len() == 1 && (kind.is_in)(&read(&copies[0])),
                "the recovery copy lacks the work"
            );
        }
        return if has_work && !keeps_work {
            Case::Recovered
        } else {
            Case::Unasked
        };
    }

    let ask = |desk: &mut Desk| {
        (way.take)(desk);
        assert!(desk.window.shows(QUESTION), "nothing was asked");
    };
    ask(&mut desk);
    if saves {
        desk.fail_to_save();
    } else if desk.path("saved").exists() {
        desk.window.press(Key::Escape);
    } else {
        desk.window.click("Save");
        desk.window.click("Cancel");
    }
    desk.close_dialog();
    desk.assert_has_stayed(&before, &copy);

    // A failed save has added the stencil as an untrained arm, which a restart keeps.
    if saves && kind.at_stake == AtStake::Stencil {
        desk.window
            .0
            .state_mut()
            .add_training_time(std::time::Duration::from_secs(121));
    }
    ask(&mut desk);
    desk.window.click("Cancel");
    desk.close_dialog();
    desk.assert_has_stayed(&before, &copy);

    ask(&mut desk);
    if saves {
        desk.save();
    } else {
        desk.window.click("Don't save");
    }
    desk.wait_until_left(way, &before);
    assert!(
        copy.iter().all(|copy| !copy.exists()),
        "the recovery copy was left behind"
    );
    assert!(
        !saves || (kind.is_in)(&read(&desk.path("saved"))),
        "the run folder lacks the work"
    );
    if saves { Case::Saved } else { Case::Discarded }
}

/// Tries these pairs of a kind and a way, and counts each outcome. Where a question is due, it is cancelled, and a save
/// fails or is cancelled. Then half of the pairs, in a chequered pattern, save, and the others discard.
fn try_pairs(pairs: impl Iterator<Item = (usize, usize)>) -> [usize; 5] {
    let (mut counts, mut failed) = ([0; 5], Vec::new());
    for (row, column) in pairs {
        let (kind, way) = (&KINDS[row], &WAYS[column]);
        let name = format!("{} / {}", kind.name, way.name);
        let trial = std::thread::Builder::new().name(name.clone());
        let trial = trial.spawn(move || try_pair(kind, way, (row + column) % 2 == 0));
        match trial.unwrap().join() {
            Ok(case) => counts[case as usize] += 1,
            Err(_) => failed.push(name),
        }
    }
    assert!(failed.is_empty(), "{failed:#?}");
    counts
}

/// The counts are pinned, so that a renamed button cannot make its cases count as impossible.
#[test]
fn every_way_of_leaving_and_every_kind_of_work_is_tried_with_a_question() {
    let kind = |name: &str| KINDS.iter().position(|kind| kind.name == name).unwrap();
    let with_work = |way: &Way| {
        kind(if way.needs == "Previous" {
            "a stencil trained in a lesson"
        } else {
            "a trained arm"
        })
    };
    let each_way = WAYS
        .iter()
        .enumerate()
        .map(|(column, way)| (with_work(way), column));
    let ways = ["Quit", "an experiment file", "Restart"]
        .map(|name| WAYS.iter().position(|way| way.name == name).unwrap());
    let each_kind = (0..KINDS.len()).map(|row| (row, ways[row % 3]));
    assert_eq!(try_pairs(each_way.chain(each_kind)), [0, 3, 1, 15, 18]);
}

#[test]
fn a_saved_sketch_and_its_estimates_come_back_and_count_as_saved() {
    let mut desk = Desk::new("start.toml");
    for kind in KINDS
        .iter()
        .filter(|kind| ["a sketch", "estimates"].contains(&kind.name))
    {
        (kind.make)(&mut desk);
    }
    desk.window
        .save("Save as a run folder…", &desk.path("saved"));
    let mut window = Window::open(&desk.path("saved"), None);
    window.open_tab("Estimators");
    assert!(!window.has(Role::Button, "Stop") && !window.0.state().has_unsaved_work());
    window.save("Save as an archive…", &desk.path("again.zip"));
    let [first, second] = ["saved", "again.zip"].map(|name| read(&desk.path(name)).view_work);
    assert!(first.is_some() && first == second);
}

#[test]
fn the_system_may_end_the_program_only_if_nothing_is_unsaved() {
    let mut desk = Desk::new("start.toml");
    assert!(desk.window.0.state().quit_guard()());

    desk = Desk::new("start.toml");
    desk.window.menu("Edit ▾", "Duplicate");
    desk.window.rest();
    assert!(!desk.window.0.state().quit_guard()());
    desk.window.wait_for_text(QUESTION);
}
