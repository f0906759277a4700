//! The formula editor, the agreement of seeds, and the list of a link's switches.

use egui::Role;
use rbmscope_core::mask::RuleName;

use crate::driver::Window;

const RACE: &str = "epochs = 20\nseeds = 3\ntrain.rate = 0.1\n[[arm]]\nname = 'Dense'\n[[arm]]\nname = 'Budget'\nmask.rule = 'budget'";

#[test]
fn a_rule_is_edited_as_a_formula_and_raced() {
    let place = tempfile::tempdir().unwrap();
    let mut window = Window::on(place.path(), RACE);
    window.rest();
    window.click("Edit as formula");
    window.wait_for_text("the rule would keep 25.0 % of all links");
    window.click("Race it as a new arm");
    window.wait_for_text("is level with “Budget”: 0.00");
    window.enter(Role::TextInput, "The formula", "abs(w) * sdd");
    window.wait_for_text("At character 10, `sdd` is not a known name; the nearest is `sd`.");
    assert_eq!(
        window.rest().plans.len(),
        3,
        "a formula with a mistake is not raced"
    );
    window.enter(Role::TextInput, "The formula", "-abs(w) * sd");
    window.wait_for_text("“-abs(w) * sd” loses to “Budget” by");
    window.press(egui::Key::Enter);
    let record = window.rest();
    assert_eq!(record.plans.len(), 4, "one formula is raced once");
    assert!(record.plans[3].start.rule == RuleName::Formula && window.shows(" ± "));
}

#[test]
fn a_pattern_is_previewed_as_it_is_typed_and_used_mid_run() {
    let place = tempfile::tempdir().unwrap();
    let mut window = Window::on(
        place.path(),
        "epochs = 5000\npace = 1\nmask.pattern = 'cross'",
    );
    window.click("Edit as formula");
    window.wait_for_text("7 links for each unit. Every unit and pixel has a link.");
    window.focus(Role::TextInput, "The formula");
    window
        .0
        .key_press_modifiers(egui::Modifiers::COMMAND, egui::Key::A);
    window
        .0
        .event(egui::Event::Text("dist == 0 and unit > 0".to_owned()));
    window.wait_for_text(
        "0 to 1 link for each unit. 1 unit has no link (0). 1 pixel has no link (0).",
    );
    window.click("unit_row");
    window.wait_for_text("1 unit has no link");
    window.click("Pause");
    window.click("Use in the selected arm");
    window.wait_for_text("dist == 0 and unit > 0 * unit_row");
    assert_eq!(
        window.rest().runs[0]
            .latest
            .as_ref()
            .unwrap()
            .rbm
            .mask
            .count(16),
        15
    );
}

#[test]
fn seeds_are_matched_and_a_link_lists_every_switch() {
    let place = tempfile::tempdir().unwrap();
    // Pixel 0 is linked in the second and the fourth fifth of the run, and pixel 1 at other times.
    let mask = "rule = 'formula', score = 'pixel == (floor(4.9 * progress) + 1) % 2', budget = 0.0625, thin_until = 0";
    let mut window = Window::on(
        place.path(),
        &format!("epochs = 10\nseeds = 3\nmask = {{ {mask} }}"),
    );
    window.rest();
    window.drag(Role::Image, "Mask matrix", &[[0.5 / 16.0, 0.5 / 16.0]]);
    for switch in [
        "▲ Added at epoch 6.",
        "▼ Cut at epoch 4.",
        "▲ Added at epoch 2.",
        "The formula gave it a score of 0, below",
    ] {
        window.wait_for_text(switch);
    }
    window.open_tab("Side by side");
    window.click("All seeds");
    window
        .wait_for_text("100.0 % of a seed's links are in all 3 seeds. Chance would give 100.0 %.");
}
