//! The views that explain wiring.

use egui::{Key, Role};
use egui_kittest::kittest::{NodeT, Queryable};
use rbmscope_lab::experiment::View;

use crate::driver::Window;

const PLANTED: &str = "view = 'overview'\nseeds = 2\nepochs = 15\ndata.source = 'planted'\nmeasure.nll = 'off'\n\
    model = { hidden = 16, init = 'normal', init_scale = 0.01 }\ntrain = { batch = 20, rate = 0.1 }\n\
    [[arm]]\nname = 'Scattered'\nmask = { pattern = 'random', density = 0.0625 }\n\
    [[arm]]\nname = 'Learned'\nmask = { rule = 'budget', budget = 0.0625 }";

fn trained(experiment: &str) -> (tempfile::TempDir, Window) {
    let place = tempfile::tempdir().unwrap();
    let mut window = Window::on(place.path(), experiment);
    assert!(window.rest().is_done());
    (place, window)
}

fn text_with(window: &Window, words: &str) -> String {
    window
        .0
        .get_all_by_label_contains(words)
        .find_map(|node| node.value())
        .unwrap()
}

/// The number after `before` in the text that holds it.
fn number_after(window: &mut Window, before: &str) -> f64 {
    window.wait_for_text(before);
    let text = text_with(window, before);
    let rest = text.split_once(before).unwrap().1;
    rest.split_whitespace()
        .next()
        .unwrap()
        .trim_end_matches('.')
        .parse()
        .unwrap()
}

#[test]
fn the_overview_names_the_leader_and_leads_to_a_unit() {
    let (_place, mut window) = trained(PLANTED);
    window.wait_for_text("At the end, “Learned” leads.");
    window.wait("the pictures are there", |window| {
        ["True wiring", "Mask of Scattered", "Samples of Learned"]
            .iter()
            .all(|name| window.has(Role::Image, name))
    });
    window.drag(Role::Image, "Mask of Scattered", &[[0.1, 0.1]]);
    window.wait_for_text("Unpin");
    window.wait_for_text("% of the links. They are scattered");
}

#[test]
fn mask_evolution_follows_the_timeline_and_the_arm() {
    let (_place, mut window) = trained(PLANTED);
    window.open_tab("Mask evolution");
    window.wait_for_text("They form patches");
    assert_eq!(
        number_after(&mut window, " times and cut "),
        3840.0 + number_after(&mut window, "links were added ")
    );
    window.drag(Role::Slider, "Timeline", &[[0.001, 0.5]]);
    window.wait_for_text("No link has been added or cut. The mask is dense");
    window.press(Key::End);
    window.click("Scattered");
    window.wait_for_text("No link has been added or cut. The mask has");
}

#[test]
fn two_seeds_share_their_wiring_only_once_their_units_are_matched() {
    let (_place, mut window) = trained(PLANTED);
    window.open_tab("Side by side");
    window.choose("The arm to compare with", "Learned");
    window.choose("The seed to compare with", "seed 1");
    window.wait("they are matched", |window| {
        let words = window.0.query_by_label_contains("matched, A and B share ");
        let share = words.and_then(|words| {
            words
                .value()?
                .split_once("share ")?
                .1
                .split_once(' ')?
                .0
                .parse::<f64>()
                .ok()
        });
        share.is_some_and(|share| share > 40.0)
    });
    window.click("By number");
    assert!(number_after(&mut window, "Unit by unit, A and B share ") < 20.0);
}

#[test]
fn samples_follow_the_model_and_are_held_against_the_data() {
    let short =
        "view = 'samples'\nepochs = 0.2\nmodel.hidden = 9\nmeasure.nll = 'off'\ntrain.batch = 50\n";
    let (_place, mut window) = trained(&format!("{short}data.source = 'digits'"));
    assert!(number_after(&mut window, "nearest training row in ") > 10.0);
    assert!(window.shows("drawn exactly"));
    window.drag(Role::Image, "Sample tiles", &[[0.5, 0.5]]);

    let (_place, mut window) = trained(&format!(
        "{short}data = {{ source = 'ising', temperature = 2 }}"
    ));
    window.wait_for_text("against the data's −1.7");
}

#[test]
fn every_tab_draws_scrambled_data_either_way() {
    let (_place, mut window) =
        trained(&PLANTED.replace("epochs = 15", "epochs = 1\ndata.shuffle_pixels = true"));
    for tab in View::TABS
        .iter()
        .filter(|tab| ![View::Mistakes, View::Network].contains(tab))
    {
        window.open_tab(tab.title());
        for _ in 0..2 {
            window.click("Unscramble");
            window.0.run_steps(10);
        }
        assert!(!window.shows("made a mistake"), "{}", tab.title());
    }
}

#[test]
fn tab_returns_to_the_field_that_enter_left() {
    let (_place, mut window) = crate::finished();
    let focused = |window: &Window| {
        window
            .0
            .query_all_by(|node| node.is_focused())
            .last()
            .map(|node| node.accesskit_node().id())
    };
    window.focus(Role::SpinButton, "Gibbs steps k");
    let field = focused(&window);
    window.press(Key::Enter);
    assert_ne!(focused(&window), field);
    window.press(Key::Tab);
    assert_eq!(focused(&window), field);
}
