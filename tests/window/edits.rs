//! After an edit, an undo or a link, the window's numbers are those of the models that it shows.

use std::path::Path;

use egui::{Key, Role};
use egui_kittest::kittest::Queryable;
use rbmscope_core::measure::Metric;
use rbmscope_lab::history::Record;

use crate::driver::Window;
use crate::sharing::have_same_models;
use crate::{BARS, finished};

fn nll(record: &Record, arm: usize) -> f64 {
    record
        .current_point(arm, Metric::Nll, u64::MAX)
        .unwrap()
        .spread
        .mean
}

#[test]
fn a_stencil_that_is_used_here_is_measured_and_can_be_undone() {
    let place = tempfile::tempdir().unwrap();
    // With two seeds, the interval of a difference is too wide for any verdict.
    let mut window = Window::on(place.path(), &BARS.replace("seeds = 2", "seeds = 8"));
    let before = window.rest();
    window.click("Lines");
    window.open_tab("Paint");
    window.click("Clear");
    window.drag(Role::Image, "Stencil sheet", &[[0.6, 0.6]]);
    window.click("Use here");
    let edited = window.rest();
    assert!(nll(&edited, 0) > nll(&before, 0) + 3.0);
    window.choose_from("Rival", "Learned");
    window.wait_for_text("“Lines” loses to “Learned”");
    let of_seeds = edited
        .runs_of(1)
        .flat_map(|run| edited.runs[run].latest.as_ref().unwrap().rbm.degrees());
    let degrees: Vec<f64> = of_seeds.map(f64::from).collect();
    let mean = (10.0 * degrees.iter().sum::<f64>() / degrees.len() as f64).round() / 10.0;
    assert!(window.shows(&format!("1 link for each unit, and the rival has {mean}.")));
    window.click("Undo");
    let undone = window.rest();
    assert!(have_same_models(&before, &undone) && nll(&undone, 0) == nll(&before, 0));
    assert!(!window.0.state().has_unsaved_work());
}

#[test]
fn undoing_a_stroke_in_the_past_removes_its_arm_and_alters_no_other() {
    let (_place, mut window) = finished();
    window.open_tab("Paint");
    window.drag(Role::Image, "Unit sheet", &[[0.1, 0.9], [0.9, 0.9]]);
    let painted = window.rest();
    window.drag(Role::Slider, "Timeline", &[[0.3, 0.5]]);
    window.drag(Role::Image, "Unit sheet", &[[0.1, 0.1], [0.9, 0.1]]);
    assert_eq!(window.rest().plans.len(), 3);
    window.click("Undo");
    let undone = window.rest();
    assert!(undone.experiment == painted.experiment && have_same_models(&painted, &undone));
}

#[test]
fn undo_takes_back_a_loaded_mask_and_leaves_the_stroke_before_it() {
    let (place, mut window) = finished();
    window.open_tab("Paint");
    window.drag(Role::Image, "Unit sheet", &[[0.1, 0.9], [0.9, 0.9]]);
    let (painted, mask) = (window.rest(), place.path().join("mask.csv"));
    let hidden = painted.runs[0].latest.as_ref().unwrap().rbm.hidden();
    std::fs::write(&mask, "1000000000000001\n".repeat(hidden)).unwrap();
    window.click("Load a mask…");
    window.enter(Role::TextInput, "Path", mask.to_str().unwrap());
    window.wait("the mask is used", |window| {
        window
            .0
            .state()
            .update()
            .is_some_and(|now| now.record.experiment.changes.len() == 2)
    });
    assert!(!have_same_models(&painted, &window.rest()));
    window.click("Undo");
    assert!(have_same_models(&painted, &window.rest()));
}

#[test]
fn a_fork_does_not_inherit_later_changes() {
    let place = tempfile::tempdir().unwrap();
    let later = "[[change]]\nepoch = 150\narm = 'learned'\ntrain.steps = 2";
    let mut window = Window::on(place.path(), &format!("{BARS}\n{later}"));
    window.rest();
    window.drag(Role::Slider, "Timeline", &[[0.3, 0.5]]);
    window.click("Fork…");
    window.click("Fork and train");
    assert!(window.rest().plans[2].steps.is_empty());
}

impl Window {
    /// For a list whose choices are also shown elsewhere.
    pub fn choose_from(&mut self, list: &str, choice: &str) {
        self.click_role(Role::ComboBox, list);
        let list = self.0.get_by_role_and_label(Role::ComboBox, list).rect();
        let is_in_list =
            |choice: &egui_kittest::Node<'_>| (choice.rect().left() - list.left()).abs() < 20.0;
        self.0
            .get_all_by_label(choice)
            .rfind(is_in_list)
            .unwrap()
            .click();
        self.0.run_steps(4);
    }
}

#[test]
fn the_reader_of_a_link_gets_the_sender_s_baseline_and_stops_where_the_sender_paused() {
    let place = tempfile::tempdir().unwrap();
    let arms = format!("pace = 5\nview = 'table'\n{BARS}\n[[arm]]\nname = 'Dense'");
    let mut window = Window::on(place.path(), &arms);
    window.train_to(2.0);
    window.press(Key::Space);
    window.choose_from("The arm that differences are from", "Learned");
    let (sent, link) = (window.rest(), window.copy_link());
    assert!(!sent.is_done());

    let mut reader = Window::open(Path::new(&link), None);
    let read = reader.rest();
    assert!(have_same_models(&sent, &read));
    assert!(
        sent.runs
            .iter()
            .zip(&read.runs)
            .all(|(a, b)| a.points == b.points)
    );
    let list = reader
        .0
        .get_by_role_and_label(Role::ComboBox, "The arm that differences are from");
    assert_eq!(list.value().unwrap(), "Learned");
}

#[test]
fn other_data_of_the_same_name_is_trained_on() {
    let place = tempfile::tempdir().unwrap();
    let data = place.path().join("data.csv");
    std::fs::write(&data, "0,1,1,0\n1,0,0,1\n".repeat(9)).unwrap();
    let mut window = Window::on(
        place.path(),
        "epochs = 3\ndata = { source = 'data.csv', labels = false }",
    );
    window.rest();
    std::fs::write(&data, "1,1,1,0\n0,0,0,1\n".repeat(11)).unwrap();
    window.click("Data settings");
    window.choose("Source", "Other…");
    window.enter(Role::TextInput, "Path", data.to_str().unwrap());
    window.wait_for_text("22 rows of 4 values");
    window.click("Restart every arm");
    assert_eq!(window.rest().inputs.data.rows_per_epoch, 22);
}
