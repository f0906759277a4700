//! The Landscape view, and the layout of a phone.

use std::path::Path;

use egui::{Role, vec2};
use egui_kittest::kittest::Queryable;
use rbmscope_core::measure::Metric;

use crate::driver::Window;

#[test]
fn chains_are_heated_stepped_and_started_from_a_drawing_without_touching_training() {
    let place = tempfile::tempdir().unwrap();
    let mut window = Window::on(
        place.path(),
        "view = 'landscape'\nepochs = 200\ndata.source = 'bas3'\ntrain.rate = 0.1",
    );
    let before = window.rest();
    window.wait_for_text("Each of the 512 possible states");
    window.wait_for_text("Gibbs steps to forget where it was");
    window.drag(
        Role::Slider,
        "Temperature of the chains",
        &[[0.3, 0.5], [0.9, 0.5]],
    );
    for name in ["Tempered", "Noise", "One step", "A drawing"] {
        window.click(name);
    }
    window.wait("the pad is shown", |window| {
        window.has(Role::Image, "Start of the chains")
    });
    window.drag(
        Role::Image,
        "Start of the chains",
        &[[0.1, 0.1], [0.9, 0.1]],
    );
    window.click("Run chains");
    window.wait_for_text("Run chains");
    assert!(
        !window.shows("made a mistake") && window.rest().runs[0].latest == before.runs[0].latest
    );

    window.click("Train again, and measure every arm's mixing");
    window.wait("mixing is measured", |window| {
        window.0.state().update().is_some_and(|update| {
            update.record.is_done() && update.record.has_measured(Metric::MixingTime)
        })
    });
    assert!(
        window.rest().runs[0].latest.as_ref().unwrap().rbm
            == before.runs[0].latest.as_ref().unwrap().rbm
    );
    window.click("Compare the arms' mixing");
    window.wait_for_text("Mixing time, in Gibbs steps");
    window.click("Time");
    window.wait_for_text("Mixing time, in Gibbs steps");
}

#[test]
fn a_lattice_is_compared_at_the_chains_temperature() {
    let place = tempfile::tempdir().unwrap();
    let ising = "view = 'landscape'\nepochs = 0.1\nmodel.hidden = 9\nmeasure.nll = 'off'\ndata = { source = 'ising', temperature = 2 }";
    let mut window = Window::on(place.path(), ising);
    window.wait_for_text("2.00, the real lattice has −1.7");
    window.wait_for_text("% of how the data varies");
    window.drag(
        Role::Slider,
        "Temperature of the chains",
        &[[0.3, 0.5], [1.5, 0.5]],
    );
    window.wait_for_text("20.00, the real lattice has −0.1");
}

#[test]
fn a_phone_has_every_control_of_the_top_bar_and_the_settings_in_a_drawer() {
    let mut window = Window::open(Path::new("see-network"), None);
    window.0.set_size(vec2(390.0, 844.0));
    window.0.run_steps(4);
    for name in [
        "File",
        "Help",
        "Presets",
        "Restart",
        "Speed",
        "Settings",
        "Place",
        "Export…",
        "Network",
    ] {
        let rect = window.0.get_all_by_label(name).last().unwrap().rect();
        assert!(
            rect.left() >= 0.0 && rect.right() <= 390.0,
            "{name}: {rect:?}"
        );
    }
    assert!(window.shows("Negative log-likelihood") && !window.shows("Edit ▾"));
    window.click("Settings");
    assert!(window.shows("Edit ▾"));
}
