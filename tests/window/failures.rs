//! Background work that fails, and saves that overlap.

use egui::{Key, Modifiers, Role};
use rbmscope_lab::runner::{Background, Control, Job, JobList, JobVisitor, Latest, Listed};
use rbmscope_lab::store;

use crate::driver::Window;
use crate::{BARS, finished};

#[derive(serde::Serialize, serde::Deserialize)]
struct Failing;

impl Job for Failing {
    type Input = ();
    type Output = ();

    fn run((): (), _: &Control<()>) -> anyhow::Result<()> {
        Err(anyhow::anyhow!("the job has no room"))
    }
}

impl JobList for Failing {
    fn visit(self, visitor: impl JobVisitor) {
        visitor.visit::<Self>();
    }
}

impl Listed for Failing {
    type List = Self;
    const NAME: Self = Self;
}

#[test]
fn failed_pictures_and_jobs_are_told_once() {
    let (_place, mut window) = finished();
    let wake = window.0.state().wake().clone();
    let mut picture = Latest::<u32, ()>::default();
    let mut fail_again = |window: &mut Window, key: u32| {
        while !picture.update(key, &wake, |key| panic!("picture {key}")) {
            window.0.step();
        }
        let mut job = Background::spawn(&wake, (), Failing);
        while job.poll().is_none() {
            window.0.step();
        }
        window.0.run_steps(2);
    };
    fail_again(&mut window, 0);
    assert!(window.shows("made a mistake (picture 0)") && window.shows("the job has no room"));
    window.click("Dismiss");
    for key in 1..5 {
        fail_again(&mut window, key);
        assert!(!window.shows("⚠"));
    }
}

#[test]
fn a_recovery_copy_that_cannot_be_kept_is_told_once() {
    let place = tempfile::tempdir().unwrap();
    let start = place.path().join("start.toml");
    std::fs::write(&start, format!("format = 1\n{BARS}")).unwrap();
    let mut window = Window::open(&start, Some(start.join("not a folder")));
    window.rest();
    window.enter(Role::SpinButton, "Gibbs steps k", "3");
    window.wait_for_text("no recovery copy could be kept");
    assert!(window.shows("not a folder"));
    window.click("Dismiss");
    window.enter(Role::SpinButton, "Gibbs steps k", "4");
    window.rest();
    assert!(!window.shows("⚠"));
}

#[test]
fn saving_during_a_save_saves_again_and_quitting_waits_for_both() {
    let (place, mut window) = finished();
    let folder = place.path().join("results");
    window.save("Save as a run folder…", &folder);
    let saves = || {
        let manifest: serde_json::Value =
            serde_json::from_slice(&std::fs::read(folder.join("run.json")).unwrap()).unwrap();
        manifest["saves"].as_u64().unwrap()
    };
    window.enter(Role::SpinButton, "Gibbs steps k", "3");
    window.rest();
    let before = saves();

    // A save of some hundred checkpoints is asked for again in the very next frames.
    for run in ["lines", "learned"] {
        std::fs::remove_dir_all(folder.join(run)).unwrap();
    }
    for key in [Key::S, Key::S, Key::Q] {
        window.0.key_press_modifiers(Modifiers::COMMAND, key);
    }
    window.wait("it closes", |window| window.0.state().is_closed());
    assert_eq!(saves(), before + 2);
    let saved = store::open_results(&folder, &|_| true).unwrap().record;
    assert_eq!(saved.plans[1].settings_at(u64::MAX).steps, 3);
}

#[test]
fn a_run_that_is_playing_can_be_saved_and_left() {
    let place = tempfile::tempdir().unwrap();
    let mut window = Window::on(
        place.path(),
        "epochs = 100000\npace = 50\nmeasure.nll = 'off'",
    );
    window.train_to(1.0);
    window.enter(Role::SpinButton, "Gibbs steps k", "3");
    window.press_with_ctrl(Key::Q);
    window.click("Save");
    window.enter(
        Role::TextInput,
        "Path",
        place.path().join("results").to_str().unwrap(),
    );
    window.wait("it closes", |window| window.0.state().is_closed());
    assert!(
        store::open_results(&place.path().join("results"), &|_| true)
            .unwrap()
            .record
            .runs[0]
            .rows
            > 0
    );
}
