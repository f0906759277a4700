//! The window, used as a person uses it. The harness also fails on a missing glyph or an unnamed control.

mod driver;
mod edits;
mod failures;
mod formulas;
mod homework;
mod landscape;
mod leaving;
mod lessons;
mod own_data;
mod pictures;
mod places;
mod sharing;
mod stored;
mod tables;
mod uses;

use std::process::Command;

use driver::Window;
use egui::{Event, Key, Role, pos2};
use rand::{RngExt, SeedableRng};
use rbmscope_core::mask::RuleName;
use rbmscope_core::settings::PatternName;
use rbmscope_lab::history::Record;

const BARS: &str = "seeds = 2\nepochs = 200\ntrain.rate = 0.1\n[[arm]]\nname = 'Lines'\nmask.pattern = 'line'\n\
    [[arm]]\nname = 'Learned'\nmask = { pattern = 'random', rule = 'ncg' }";

fn finished() -> (tempfile::TempDir, Window) {
    let place = tempfile::tempdir().unwrap();
    let mut window = Window::on(place.path(), BARS);
    assert!(window.rest().is_done());
    (place, window)
}

#[test]
fn what_is_done_in_the_window_replays_on_the_command_line() {
    let place = tempfile::tempdir().unwrap();
    let mut window = Window::on(place.path(), &format!("pace = 5\n{BARS}"));
    window.train_to(1.0);
    window.drag(
        Role::Slider,
        "Threshold γ slider",
        &[[0.5, 0.5], [0.4, 0.5], [0.3, 0.5], [0.2, 0.5]],
    );
    window.press(Key::Space);
    assert_eq!(
        window.rest().experiment.changes.len(),
        1,
        "one drag is one change"
    );
    window.click("+ Batch");
    window.click("Lines");
    window.choose("Rule", "NCG");
    window.click("Play");
    window.enter(Role::SpinButton, "Learning rate α", "0,05");
    window.choose("Pattern", "Cross");
    window.drag(Role::Slider, "Speed", &[[0.5, 0.5], [1.2, 0.5]]);
    let record = window.rest();
    let settings = record.plans[0].settings_at(u64::MAX);
    assert_eq!(
        (settings.rule, settings.rate, settings.pattern),
        (RuleName::Ncg, 0.05, PatternName::Cross)
    );
    assert!(record.is_done() && record.plans.iter().all(|plan| plan.steps[0].rows > 0));

    window.save(
        "Save the experiment file…",
        &place.path().join("saved.toml"),
    );
    window.save("Save as a run folder…", &place.path().join("live"));
    let replay = Command::new(env!("CARGO_BIN_EXE_rbmscope"))
        .current_dir(place.path())
        .args(["run", "saved.toml", "--out", "replayed"])
        .output();
    assert!(replay.unwrap().status.success());
    for file in [
        "metrics.csv",
        "lines/seed-0/model.npz",
        "lines/seed-1/model.npz",
        "learned/seed-0/model.npz",
        "learned/seed-1/model.npz",
    ] {
        let read = |folder: &str| std::fs::read(place.path().join(folder).join(file)).unwrap();
        assert!(read("live") == read("replayed"), "{file} differs");
    }
}

#[test]
fn arms_are_added_duplicated_renamed_and_removed() {
    let (_place, mut window) = finished();
    window.menu("Edit ▾", "Duplicate");
    window.rest();
    window.menu("Edit ▾", "Rename");
    window.enter(Role::TextInput, "Name", "Twin");
    window.click("+ Add");
    window.click("Spiral");
    window.rest();
    window.click("Lines");
    window.menu("Edit ▾", "Remove");
    window.click("Remove it");
    let record = window.rest();
    assert_eq!(
        record
            .experiment
            .arms
            .iter()
            .map(|arm| arm.name.as_str())
            .collect::<Vec<_>>(),
        ["Learned", "Twin", "Spiral"]
    );
    assert!(record.runs[0].is_done() && record.plans[1] == record.plans[0]);
    window.choose("The seed on screen", "Train 5 seeds");
    window.wait_for_text("5 seeds");
    let record = window.rest();
    assert!(record.is_done() && record.runs.len() == 15);
    assert!(
        record.runs[14]
            .latest
            .as_ref()
            .unwrap()
            .rbm
            .degrees()
            .iter()
            .all(|&degree| degree == 8)
    );

    window.enter(Role::SpinButton, "Batch size B", "-3");
    window.wait_for_text("Batch size must be a whole number from 1");
}

#[test]
fn scrubbing_shows_the_past_and_a_change_there_forks() {
    let (_place, mut window) = finished();
    window.drag(Role::Slider, "Timeline", &[[0.9, 0.5], [0.5, 0.5]]);
    let rows = window.0.state().rows_on_screen().unwrap();
    assert!(
        (1500..1700).contains(&rows),
        "half way is a quarter of the rows, not {rows}"
    );
    window.press(Key::ArrowLeft);
    let rows_before = window.0.state().rows_on_screen().unwrap();
    assert!(rows_before < rows);
    window.enter(Role::SpinButton, "Gibbs steps k", "2");
    window.wait_for_text("made a new arm");
    let record = window.rest();
    assert_eq!(
        (
            record.plans[2].parent,
            record.plans[2].begins_at,
            record.plans[2].settings_at(u64::MAX).steps
        ),
        (Some(1), rows_before, 2)
    );
    assert!(record.plans[1].steps.is_empty());
}

#[test]
fn a_fork_with_nothing_changed_ends_as_its_parent() {
    let (_place, mut window) = finished();
    window.drag(Role::Slider, "Timeline", &[[0.3, 0.5]]);
    window.click("Fork…");
    window.click("Fork and train");
    let record = window.rest();
    assert!(
        record.plans[2].begins_at > 0
            && (0..2).all(|seed| record.runs[4 + seed].latest == record.runs[2 + seed].latest)
    );
}

#[test]
fn a_pinned_link_says_why_it_switched() {
    let (_place, mut window) = finished();
    let last = window.rest().runs[2].latest.clone().unwrap();
    let link = (0..256)
        .find(|link| {
            last.flips(link / 16, link % 16) > 0 && !last.rbm.mask.get(link / 16, link % 16)
        })
        .unwrap();
    let (unit, pixel) = (link / 16, link % 16);
    window.drag(
        Role::Image,
        "Mask matrix",
        &[[(pixel as f32 + 0.5) / 16.0, (unit as f32 + 0.5) / 16.0]],
    );
    window.wait_for_text(&format!("Link from unit {unit} to pixel {pixel}"));
    window.wait_for_text("strength fell below the threshold");
    window.wait_for_text("▼ Cut at epoch");
    window.click("Whole unit");
    window.wait_for_text(&format!(
        "Its links by epoch: {} now",
        last.rbm.degree(unit)
    ));
    window.click("Unpin");
    assert!(window.shows("Samples"));
}

#[test]
fn the_threshold_changes_only_when_it_is_let_go() {
    let (_place, mut window) = finished();
    window.open_tab("Mask");
    window.choose("What to count", "Strengths");
    window.wait_for_text("Threshold line");
    let end = window.hold(
        Role::Slider,
        "Threshold line",
        &[[0.5, 0.5], [0.7, 0.5], [0.85, 0.5]],
    );
    window.wait_for_text("would be cut");
    let before = window.rest();
    assert!(before.experiment.changes.is_empty());
    window.button(end, false);
    let after = window.rest();
    let links = |record: &Record| {
        record.runs[2]
            .latest
            .as_ref()
            .unwrap()
            .rbm
            .degrees()
            .iter()
            .sum::<u32>()
    };
    assert!(after.plans[1].settings_at(u64::MAX).threshold > 0.8 && links(&after) < links(&before));
}

#[test]
fn painting_changes_masks_and_can_be_undone() {
    let (_place, mut window) = finished();
    window.click("Lines");
    window.open_tab("Paint");
    let degree = |window: &mut Window| window.rest().runs[1].latest.as_ref().unwrap().rbm.degree(0);
    window.drag(Role::Image, "Unit sheet", &[[0.1, 0.9], [0.6, 0.9]]);
    assert_eq!(degree(&mut window), 11);
    window.click("Undo");
    assert_eq!(degree(&mut window), 8);
    assert!(window.rest().plans[0].steps.is_empty());

    window.drag(Role::Image, "Stencil sheet", &[[0.6, 0.6], [0.9, 0.6]]);
    window.click("Train as a new arm");
    let record = window.rest();
    assert_eq!(record.plans[2].start.stencil, Some(vec![[0, 0], [0, 1]]));
    assert_eq!(
        record.runs[4].latest.as_ref().unwrap().rbm.degrees(),
        [2; 16]
    );

    window.click("Learned");
    window.click("Train fresh weights on this mask");
    let record = window.rest();
    let [learned, reused] = [2, 6].map(|run| &record.runs[run].latest.as_ref().unwrap().rbm);
    assert!(reused.mask == learned.mask && reused.weights != learned.weights);
}

#[test]
fn a_stencil_is_painted_by_keyboard() {
    let (_place, mut window) = finished();
    for button in ["How is it wired?", "Your own wiring", "Paint"] {
        window.focus(Role::Button, button);
        window.press(Key::Enter);
    }
    window.focus(Role::Image, "Stencil sheet");
    [Key::Space, Key::ArrowDown, Key::Enter]
        .into_iter()
        .for_each(|key| window.press(key));
    window.click("Train as a new arm");
    assert_eq!(
        window.rest().plans[2].start.stencil,
        Some(vec![[0, 0], [1, 0]])
    );
}

#[test]
fn a_saved_folder_and_its_model_reopen_and_train_further() {
    let (place, mut window) = finished();
    let (before, folder) = (window.rest(), place.path().join("results"));
    window.save("Save as a run folder…", &folder);
    let mut window = Window::open(&folder, None);
    assert!(
        window
            .rest()
            .runs
            .iter()
            .zip(&before.runs)
            .all(|(a, b)| a.moments == b.moments && a.points == b.points)
    );
    window.click("Train more");
    assert_eq!(window.rest().runs[0].rows, 400 * 32);

    let mut window = Window::open(&folder.join("learned/seed-0/model.npz"), None);
    assert!(
        window.rest().runs[0].latest.as_ref().unwrap().rbm
            == before.runs[2].latest.as_ref().unwrap().rbm
    );
    window.click("Train more");
    assert!(window.rest().runs[0].rows > 0);

    std::fs::write(folder.join("run.json"), "{").unwrap();
    assert!(Window::open(&folder, None).shows("run.json"));
}

#[test]
fn unsaved_work_is_asked_about_and_offered_after_a_crash() {
    let place = tempfile::tempdir().unwrap();
    let (start, home) = (place.path().join("e.toml"), place.path().join("recovery"));
    std::fs::write(&start, format!("format = 1\n{BARS}")).unwrap();
    let mut window = Window::open(&start, Some(home.clone()));
    window.rest();
    window.enter(Role::SpinButton, "Gibbs steps k", "3");
    window.click("File");
    window.click("Quit");
    window.wait_for_text("Save this experiment first?");
    let copied = || {
        home.read_dir()
            .into_iter()
            .flatten()
            .any(|copy| copy.unwrap().path().join("metrics.csv").exists())
    };
    window.wait("a copy is kept", |_| copied());
    drop(window);
    let mut probe = Window::open(&start, None);
    probe.wait("the copy is let go", |_| {
        rbmscope_lab::store::recovery::abandoned(&home).is_some()
    });

    let mut window = Window::open(&start, Some(home));
    window.click("Recover it");
    assert_eq!(window.rest().plans[1].settings_at(u64::MAX).steps, 3);
}

#[test]
fn tables_sweeps_estimators_and_refining_give_results() {
    let place = tempfile::tempdir().unwrap();
    let mut window = Window::on(
        place.path(),
        &format!("measure = {{ nll = 'ais', nll_points = 1 }}\n{BARS}"),
    );
    window.rest();
    window.menu(
        "Options: Negative log-likelihood (NLL)",
        "Refine “Learned” at epoch 200",
    );
    window.wait("it is refined", |window| {
        window
            .0
            .state()
            .update()
            .is_some_and(|update| update.record.runs[3].refined.at(6400).is_some())
    });
    window.open_tab("Estimators");
    window.wait_for_text("Truncation ");
    window.open_tab("Side by side");
    window.wait_for_text("Only in A");
    window.open_tab("Table");
    window.wait_for_text(" ± ");
    window.open_tab("Trade-offs");
    window.click("A setting");
    window.enter(Role::TextInput, "The values to sweep", "0.01, 0.3");
    assert_eq!(
        window.rest().plans[2..]
            .iter()
            .map(|plan| plan.start.rate)
            .collect::<Vec<_>>(),
        [0.01, 0.3]
    );
}

#[test]
fn random_clicks_during_training_never_panic_or_hang() {
    const KEYS: [Key; 9] = [
        Key::Space,
        Key::ArrowLeft,
        Key::ArrowRight,
        Key::ArrowDown,
        Key::Escape,
        Key::End,
        Key::CloseBracket,
        Key::Comma,
        Key::X,
    ];
    let place = tempfile::tempdir().unwrap();
    let mut window = Window::on(
        place.path(),
        "seeds = 2\nepochs = 3000\npace = 100\nmeasure.nll_points = 3\n[[arm]]\n[[arm]]\nmask.rule = 'ncg'",
    );
    let mut rng = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..2000 {
        // The menus and the data source stay out of reach, since they lead to other files and to downloads.
        let mut point = || {
            pos2(
                rng.random_range(0.0..1440.0),
                rng.random_range(45.0..1000.0),
            )
        };
        let (from, to) = (point(), point());
        window.0.hover_at(from);
        window.button(from, true);
        let to = if rng.random_bool(0.3) { to } else { from };
        window.0.event(Event::PointerMoved(to));
        window.button(to, false);
        if window.shows("Browse") {
            window.press(Key::Escape);
            window.press(Key::Escape);
        } else if window.shows("Grey pixels") {
            window.click("Data settings");
        } else if rng.random_bool(0.2) {
            window.0.key_press(KEYS[rng.random_range(0..KEYS.len())]);
        }
        assert!(!window.shows("made a mistake"));
    }
    window.wait("it has caught up", |window| {
        window.0.state().update().is_some()
    });
}
