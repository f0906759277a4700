//! The ways of leaving work.

use egui::{Key, Role, ViewportEvent, ViewportId};
use egui_kittest::kittest::Queryable;

use super::Desk;
use rbmscope_lab::experiment::presets::PRESETS;

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Closes,
    Replaces,
    /// It keeps the experiment's changes, and trains it afresh.
    Restarts,
    /// It cannot ask.
    Terminates,
}

pub struct Way {
    pub name: &'static str,
    pub effect: Effect,
    /// The way is open only while the window shows this.
    pub needs: &'static str,
    pub take: fn(&mut Desk),
}

const fn way(name: &'static str, effect: Effect, needs: &'static str, take: fn(&mut Desk)) -> Way {
    Way {
        name,
        effect,
        needs,
        take,
    }
}

pub const WAYS: &[Way] = &[
    way("Ctrl+Q", Effect::Closes, "File", |desk| {
        desk.window.press_with_ctrl(Key::Q)
    }),
    way("Quit", Effect::Closes, "File", |desk| {
        click(desk, &["File", "Quit"])
    }),
    way(
        "the close button",
        Effect::Closes,
        "File",
        press_close_button,
    ),
    way("a signal", Effect::Terminates, "File", Desk::terminate),
    way("a preset", Effect::Replaces, "File", open_preset),
    way("an experiment file", Effect::Replaces, "File", |desk| {
        open(desk, "start.toml")
    }),
    way("a run folder", Effect::Replaces, "File", |desk| {
        open(desk, "folder")
    }),
    way("a dropped model", Effect::Replaces, "File", |desk| {
        drop_file(desk, "folder/one/seed-0/model.npz")
    }),
    way("dropped data", Effect::Replaces, "File", |desk| {
        drop_file(desk, "table.csv")
    }),
    way("a recent file", Effect::Replaces, "File", open_recent),
    way("a lesson", Effect::Replaces, "File", open_lesson),
    way("a recovery copy", Effect::Replaces, "Recover it", |desk| {
        click(desk, &["Recover it"])
    }),
    way("Restart", Effect::Restarts, "File", restart),
    way(
        "built-in data",
        Effect::Restarts,
        "Data settings",
        choose_built_in_data,
    ),
    way(
        "a data file",
        Effect::Restarts,
        "Data settings",
        choose_data_file,
    ),
    way("Previous", Effect::Replaces, "Previous", |desk| {
        click(desk, &["Previous"])
    }),
    way("Next", Effect::Replaces, "Previous", |desk| {
        click(desk, &["Next"])
    }),
    way("Run again", Effect::Restarts, "Previous", |desk| {
        click(desk, &["Run again"])
    }),
];

fn click(desk: &mut Desk, names: &[&str]) {
    names.iter().for_each(|name| desk.window.click(name));
}

fn press_close_button(desk: &mut Desk) {
    let viewport = desk
        .window
        .0
        .input_mut()
        .viewports
        .entry(ViewportId::ROOT)
        .or_default();
    viewport.events.push(ViewportEvent::Close);
    desk.window.0.step();
    desk.window
        .0
        .input_mut()
        .viewports
        .entry(ViewportId::ROOT)
        .or_default()
        .events
        .clear();
    desk.window.0.run_steps(3);
}

fn open_preset(desk: &mut Desk) {
    desk.window.click("Presets");
    let first = PRESETS[0].variants().next().unwrap();
    desk.window
        .click(&format!("Open: {}", first.experiment().name));
}

fn open_lesson(desk: &mut Desk) {
    let first = rbmscope::internals::lesson::Lesson::open("lesson-1".as_ref())
        .unwrap()
        .unwrap();
    click(desk, &["Lessons", &first.title]);
}

fn open(desk: &mut Desk, file: &str) {
    desk.window.press_with_ctrl(Key::O);
    desk.type_path(file);
}

fn open_recent(desk: &mut Desk) {
    let path = desk.path(desk.opened).canonicalize().unwrap();
    desk.window.click("File");
    desk.window.0.get_by_label_contains("Open recent").click();
    desk.window.0.run_steps(4);
    desk.window.click(path.to_str().unwrap());
}

fn drop_file(desk: &mut Desk, file: &str) {
    desk.window.drop_file(&desk.path(file));
}

fn restart(desk: &mut Desk) {
    desk.window.click("Restart");
    let has_changes = desk.window.shows("Replay the changes");
    desk.window.click(if has_changes {
        "Replay the changes"
    } else {
        "Restart now"
    });
}

fn choose_source(desk: &mut Desk, source: &str) {
    if !desk.window.has(Role::ComboBox, "Source") {
        desk.window.click("Data settings");
    }
    desk.window.choose("Source", source);
}

fn choose_built_in_data(desk: &mut Desk) {
    choose_source(desk, "Bars and stripes 3×3");
    if desk.window.shows("Restart every arm") {
        desk.window.click("Restart every arm");
    }
}

fn choose_data_file(desk: &mut Desk) {
    choose_source(desk, "Other…");
    desk.type_path("table.csv");
    desk.window.wait_for_text("rows of 6 values");
    desk.window.click("Restart every arm");
}
