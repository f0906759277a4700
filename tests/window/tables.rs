//! The views of a table and of an alignment.

use super::*;

const TABS: [&str; 13] = [
    "Your own wiring",
    "Couplings",
    "Mask evolution",
    "Paint",
    "What if",
    "Table",
    "Samples",
    "Side by side",
    "Trade-offs",
    "Landscape",
    "Estimators",
    "Data",
    "Overview",
];
const ARMS: &str = "epochs = 10\nmodel.hidden = 4\ntrain.batch = 40\n[[arm]]\nmask = { rule = 'budget', budget = 0.5 }\n[[arm]]\nmask.rule = 'ncg'";

fn open_every_tab(window: &mut Window) {
    for tab in TABS {
        window.open_tab(tab);
        window.0.run_steps(20);
        assert!(!window.shows("made a mistake"), "{tab}");
    }
}

#[test]
fn a_table_is_shown_by_name_in_every_tab() {
    let place = tempfile::tempdir().unwrap();
    let data = "data = { source = 'penguins', labels = true }\nmodel.label_units = 'softmax'";
    let mut window = Window::on(place.path(), &format!("view = 'overview'\n{data}\n{ARMS}"));
    assert!(window.rest().is_done());
    window.wait_for_text("flipper_length_mm");
    assert!(!window.has(Role::Button, "Slow motion"));
    open_every_tab(&mut window);
    window.open_tab("Mistakes");
    window.wait_for_text("mistake");
    window.open_tab("What if");
    window.wait_for_text("Click a bar to fix its column");
}

#[test]
fn an_alignment_can_be_looked_at_with_and_without_its_file() {
    let place = tempfile::tempdir().unwrap();
    let letters = |number: usize| {
        String::from_iter(
            (0..6).map(|site| ['D', 'K', '-'][number / [1, 3, 9, 27, 2, 5][site] % 3]),
        )
    };
    let family: String = (0..80)
        .map(|number| format!(">s{number}\n{}\n", letters(number)))
        .collect();
    std::fs::write(place.path().join("family.fasta"), family).unwrap();
    let mut window = Window::on(
        place.path(),
        &format!("data.source = 'family.fasta'\n{ARMS}"),
    );
    assert!(window.rest().is_done());
    open_every_tab(&mut window);
    let folder = place.path().join("results");
    window.save("Save as a run folder…", &folder);

    std::fs::remove_file(place.path().join("family.fasta")).unwrap();
    let mut window = Window::open(&folder, None);
    window.wait_for_text("can be looked at, but not trained further");
    open_every_tab(&mut window);
}
