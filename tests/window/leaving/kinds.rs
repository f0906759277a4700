//! The kinds of work that a user can have.

use std::time::Duration;

use egui::Role;
use rbmscope_lab::history::Record;

use super::Desk;

/// What is unsaved.
#[derive(Clone, Copy, PartialEq)]
pub enum AtStake {
    Nothing,
    /// Changes that a restart keeps, with nothing trained.
    Changes,
    Results,
    Stencil,
}

pub struct Kind {
    pub name: &'static str,
    pub opens: &'static str,
    pub at_stake: AtStake,
    pub make: fn(&mut Desk),
    /// Whether a record that was read from disk holds the work.
    pub is_in: fn(&Record) -> bool,
}

const fn kind(
    name: &'static str,
    opens: &'static str,
    at_stake: AtStake,
    make: fn(&mut Desk),
    is_in: fn(&Record) -> bool,
) -> Kind {
    Kind {
        name,
        opens,
        at_stake,
        make,
        is_in,
    }
}

pub const KINDS: &[Kind] = &[
    kind(
        "an untouched experiment",
        "start.toml",
        AtStake::Nothing,
        |_| {},
        |_| false,
    ),
    kind(
        "an arm saved in a run folder",
        "start.toml",
        AtStake::Nothing,
        add_arm_and_save_folder,
        |_| false,
    ),
    kind(
        "an untouched lesson",
        "lesson.toml",
        AtStake::Nothing,
        |_| {},
        |_| false,
    ),
    kind(
        "a setting before training",
        "untrained.toml",
        AtStake::Changes,
        change_setting,
        has_changed_setting,
    ),
    kind(
        "a setting after training",
        "start.toml",
        AtStake::Results,
        change_setting,
        has_changed_setting,
    ),
    kind(
        "a trained arm",
        "start.toml",
        AtStake::Results,
        add_arm,
        has_trained_new_arm,
    ),
    kind(
        "results beside an experiment file",
        "start.toml",
        AtStake::Results,
        add_arm_and_save_file,
        has_trained_new_arm,
    ),
    kind(
        "training past a run folder",
        "start.toml",
        AtStake::Results,
        train_past_folder,
        has_trained_further,
    ),
    kind(
        "long training",
        "start.toml",
        AtStake::Results,
        train_long,
        |record| record.is_done(),
    ),
    kind(
        "a refined point",
        "estimated.toml",
        AtStake::Results,
        refine,
        has_refined,
    ),
    kind(
        "a sketch",
        "start.toml",
        AtStake::Results,
        sketch,
        |record| has_view_work(record, "\"sketch\":["),
    ),
    kind(
        "estimates",
        "start.toml",
        AtStake::Results,
        estimate,
        |record| has_view_work(record, "\"log_z\""),
    ),
    kind(
        "painted links",
        "start.toml",
        AtStake::Results,
        paint_links,
        |record| record.experiment.changes.len() == 1,
    ),
    kind(
        "corrected data",
        "start.toml",
        AtStake::Results,
        correct_data,
        |record| record.inputs.data.width == 3,
    ),
    kind(
        "a recovered copy",
        "start.toml",
        AtStake::Results,
        recover,
        has_trained_new_arm,
    ),
    kind(
        "a stencil on the sheet",
        "start.toml",
        AtStake::Stencil,
        open_sheet_and_paint,
        has_stencil,
    ),
    kind(
        "a stencil on a lesson's sheet",
        "lesson.toml",
        AtStake::Stencil,
        paint_stencil,
        has_stencil,
    ),
    kind(
        "a stencil trained in a lesson",
        "lesson.toml",
        AtStake::Results,
        train_stencil,
        has_trained_stencil,
    ),
    kind(
        "a stencil from a lesson that was left",
        "lesson.toml",
        AtStake::Results,
        leave_with_stencil,
        has_trained_stencil,
    ),
];

fn change_setting(desk: &mut Desk) {
    desk.window.enter(Role::SpinButton, "Gibbs steps k", "3");
}

fn has_changed_setting(record: &Record) -> bool {
    record.plans.last().unwrap().settings_at(u64::MAX).steps == 3
}

fn add_arm(desk: &mut Desk) {
    desk.window.menu("Edit ▾", "Duplicate");
    desk.window.rest();
    desk.window.click("Play");
    desk.window.rest();
}

fn has_trained_new_arm(record: &Record) -> bool {
    record.plans.len() == 3 && record.runs[2].rows > 0
}

fn add_arm_and_save_file(desk: &mut Desk) {
    add_arm(desk);
    desk.window
        .save("Save the experiment file…", &desk.path("saved.toml"));
}

fn add_arm_and_save_folder(desk: &mut Desk) {
    add_arm(desk);
    desk.window
        .save("Save as a run folder…", &desk.path("saved"));
}

fn train_past_folder(desk: &mut Desk) {
    desk.window.menu("Edit ▾", "Duplicate");
    desk.window.rest();
    desk.window
        .save("Save as a run folder…", &desk.path("saved"));
    desk.window.click("+ Batch");
}

fn has_trained_further(record: &Record) -> bool {
    has_trained_new_arm(record) && !record.is_done()
}

fn train_long(desk: &mut Desk) {
    desk.window
        .0
        .state_mut()
        .add_training_time(Duration::from_secs(121));
}

fn refine(desk: &mut Desk) {
    desk.window.menu(
        "Options: Negative log-likelihood (NLL)",
        "Refine “Two” at epoch 1",
    );
    desk.window.wait("it is refined", |window| {
        window
            .0
            .state()
            .update()
            .is_some_and(|now| has_refined(&now.record))
    });
}

fn has_refined(record: &Record) -> bool {
    record.runs[1].refined.iter().count() == 1
}

fn sketch(desk: &mut Desk) {
    desk.window.open_tab("Draw");
    desk.window.drag(Role::Image, "Drawing pad", &[[0.1, 0.9]]);
}

fn estimate(desk: &mut Desk) {
    desk.window.open_tab("Estimators");
    desk.window.click("Estimate the moment shown");
    desk.window.wait("the estimates are made", |window| {
        !window.has(Role::Button, "Stop")
    });
}

fn has_view_work(record: &Record, text: &str) -> bool {
    record
        .view_work
        .as_ref()
        .is_some_and(|work| work.contains(text))
}

fn paint_links(desk: &mut Desk) {
    desk.window.open_tab("Paint");
    desk.window.drag(Role::Image, "Unit sheet", &[[0.1, 0.1]]);
}

fn correct_data(desk: &mut Desk) {
    desk.window.drop_file(&desk.path("table.csv"));
    desk.window.wait_for_text("rows of 6 values");
    desk.window.enter(Role::TextInput, "Image width", "3");
    desk.window.wait_for_text("Images are 3×2");
    desk.window.click("Start training");
    desk.window.train_to(1.0);
    if desk
        .window
        .0
        .state()
        .update()
        .is_some_and(|update| update.playing)
    {
        desk.window.press(egui::Key::Space);
    }
}

fn recover(desk: &mut Desk) {
    add_arm(desk);
    desk.terminate();
    desk.launch_again();
    desk.window.click("Recover it");
}

fn paint_stencil(desk: &mut Desk) {
    desk.window.wait_for_text("Stencil sheet");
    desk.window
        .drag(Role::Image, "Stencil sheet", &[[0.1, 0.1]]);
}

fn open_sheet_and_paint(desk: &mut Desk) {
    desk.window.open_tab("Paint");
    paint_stencil(desk);
}

fn train_stencil(desk: &mut Desk) {
    paint_stencil(desk);
    desk.window.click("Train as a new arm");
    desk.window.rest();
}

fn leave_with_stencil(desk: &mut Desk) {
    train_stencil(desk);
    desk.window.click("Leave the lesson");
}

fn has_stencil(record: &Record) -> bool {
    record.plans.last().unwrap().start.stencil == Some(vec![[-1, -1]])
}

fn has_trained_stencil(record: &Record) -> bool {
    has_stencil(record) && record.runs.last().unwrap().rows > 0
}
