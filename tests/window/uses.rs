//! The views that use a trained model, the gallery, and the budget's slider.

use egui::{Key, Role};
use rbmscope_core::measure::Metric;

use crate::driver::Window;
use rbmscope_lab::experiment::presets::Preset;

#[test]
fn mistakes_agree_with_the_curve_and_a_drawn_stroke_is_read() {
    let place = tempfile::tempdir().unwrap();
    let mut window = Window::on(
        place.path(),
        "epochs = 5\ndata = { source = 'digits', labels = true }\nmeasure.nll = 'off'\n\
         model = { hidden = 64, init = 'normal', init_scale = 0.01 }\ntrain = { steps = 1, batch = 20, rate = 0.1 }",
    );
    let accuracy = window
        .rest()
        .point_at(0, Metric::AccuracyTest, u64::MAX)
        .unwrap()
        .spread
        .mean;
    window.open_tab("Mistakes");
    window.wait_for_text(&format!(
        "{:.0} mistakes in 1000 test images",
        1000.0 * (1.0 - accuracy)
    ));
    window.drag(Role::Image, "Confusion matrix", &[[0.95, 0.45]]);
    window.wait_for_text("Show every mistake");
    assert!(window.shows("of class 4 read as 9"));
    window.open_tab("Draw");
    window.click("Clear");
    window.drag(
        Role::Image,
        "Drawing pad",
        &[[0.55, 0.2], [0.52, 0.5], [0.48, 0.8]],
    );
    window.wait_for_text("It reads class 1");
}

#[test]
fn the_budget_slider_works_in_both_directions() {
    let place = tempfile::tempdir().unwrap();
    let mut window = Window::on(
        place.path(),
        "epochs = 50\ntrain.rate = 0.1\nmask.rule = 'budget'",
    );
    let links = |window: &mut Window| {
        window.rest().runs[0]
            .latest
            .as_ref()
            .unwrap()
            .rbm
            .degrees()
            .iter()
            .sum::<u32>()
    };
    assert_eq!(links(&mut window), 64);
    for (budget, expected) in [("0.125", 32), ("0.75", 192)] {
        window.enter(Role::SpinButton, "Budget D", budget);
        assert_eq!(links(&mut window), expected);
    }
}

#[test]
fn the_gallery_opens_a_figure_of_the_thesis() {
    let (_place, mut window) = crate::finished();
    let preset = Preset::find("thesis-table-3-1").unwrap().experiment();
    window.click("Presets");
    assert!(!window.shows("Can the likelihood be measured?"));
    window.menu("The papers' figures ▾", "Can the likelihood be measured?");
    window.click(&format!("Open: {}", preset.name));
    window.wait("it opens", |window| {
        window
            .0
            .state()
            .update()
            .is_some_and(|update| update.record.experiment.name == preset.name)
    });
}

#[test]
fn a_link_is_pinned_and_cut_from_the_keyboard() {
    let (_place, mut window) = crate::finished();
    window.press(Key::ArrowUp);
    [Key::CloseBracket, Key::Period, Key::Period]
        .into_iter()
        .for_each(|key| window.press(key));
    assert!(window.shows("Link from unit 0 to pixel 1"));
    window.press(Key::X);
    assert_eq!(window.rest().experiment.changes[0].edit.remove, [[0, 1]]);
}
