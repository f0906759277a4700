//! The opening screen, the five places, and what they export.

use egui::Role;
use egui_kittest::kittest::Queryable;
use rbmscope_lab::experiment::{Place, View};

use crate::driver::Window;
use crate::{BARS, finished};

fn controls(window: &Window) -> usize {
    let roles = [
        Role::Button,
        Role::CheckBox,
        Role::ComboBox,
        Role::Link,
        Role::RadioButton,
        Role::Slider,
        Role::SpinButton,
        Role::TextInput,
    ];
    roles
        .into_iter()
        .map(|role| window.0.query_all_by_role(role).count())
        .sum()
}

#[test]
fn the_opening_screen_has_few_controls_and_three_next_steps() {
    let mut window = Window::open("opening".as_ref(), None);
    window.wait_for_text("Take a lesson");
    assert_eq!(controls(&window), 24);
    window.click("Pause");
    window.click("Try your own wiring");
    window.0.event(egui::Event::Text("abs(w)".to_owned()));
    window.0.run_steps(2);
    assert_eq!(
        window
            .0
            .get_by_role_and_label(Role::TextInput, "The formula")
            .value()
            .unwrap(),
        "abs(w)"
    );
    assert!(window.has(Role::Button, "Mask settings"));
    window.open_tab("Overview");
    window.click("Bring your own data");
    assert!(window.has(Role::TextInput, "Path"));
    window.click("Cancel");
    window.click("Take a lesson");
    window.click("Don't save");
    window.wait_for_text("Step 1 of");
}

#[test]
fn every_released_view_opens_and_the_places_stay_put() {
    let (folder, mut rects) = (tempfile::tempdir().unwrap(), Vec::new());
    for (word, sign) in [
        ("overview", "Every wiring"),
        ("watch", "Filter tiles"),
        ("mask-evolution", "Units by epoch"),
        ("network", "Network graph"),
        ("slow-motion", "Take a batch"),
        ("wiring", "Stencil sheet"),
        ("draw", "Drawing pad"),
        ("mistakes", "Choose data with labels"),
        ("table", "Differences are from"),
        ("samples", "Sample tiles"),
        ("side-by-side", "The arm to compare with"),
        ("against-links", "Quality against"),
        ("likelihood", "Estimate the moment shown"),
        ("data", "The data"),
    ] {
        let mut window = Window::on(folder.path(), &format!("view = '{word}'\nepochs = 2"));
        window.wait_for_text(sign);
        rects.push(Place::ALL.map(|(_, question, _)| {
            window
                .0
                .get_by_role_and_label(Role::Button, question)
                .rect()
        }));
    }
    assert!(rects.iter().all(|of| *of == rects[0]));
}

#[test]
fn a_place_returns_to_the_view_that_it_showed() {
    let (_folder, mut window) = finished();
    window.open_tab(View::Landscape.title());
    window.click("Which is better?");
    window.click("What does it generate?");
    assert!(window.shows("The energy landscape"));
}

#[test]
fn one_export_gives_a_figure_and_its_numbers() {
    let (folder, mut window) = finished();
    let read = |name: &str| std::fs::read(folder.path().join(name)).unwrap();
    window.open_tab("Table");
    window.wait_for_text(" ± ");
    for (offer, name) in [
        ("Table of arms", "arms.tex"),
        ("Training NLL", "curves.pdf"),
    ] {
        window.click("Export…");
        window.wait_for_text("What to export");
        window.choose("What to export", offer);
        window.enter(
            Role::TextInput,
            "Path",
            folder.path().join(name).to_str().unwrap(),
        );
        window.wait_for_text("Saved ");
        window.click("Dismiss");
    }
    assert!(
        read("arms.tex").starts_with(b"\\begin{tabular}")
            && read("arms.csv").starts_with(br#""arm","metric""#)
    );
    assert!(
        read("curves.pdf").starts_with(b"%PDF")
            && read("curves.csv").starts_with(br#""series","Epoch""#)
    );

    // Enter must not replace the numbers of another figure.
    window.click("Export…");
    window.wait_for_text("What to export");
    window.enter(
        Role::TextInput,
        "Path",
        folder.path().join("curves.tex").to_str().unwrap(),
    );
    assert!(
        window.shows("There is a file curves.csv already.")
            && !folder.path().join("curves.tex").exists()
    );
}

#[test]
fn a_typed_formula_is_asked_about_and_saved() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::on(folder.path(), &format!("view = 'formula'\n{BARS}"));
    window.rest();
    window.enter(Role::TextInput, "The formula", "abs(w) * (sd");
    window.menu("File", "Quit");
    window.wait_for_text("The formula that you typed is in no arm yet.");
    window.click("Cancel");
    window.save("Save as a run folder…", &folder.path().join("saved"));
    drop(window);

    let window = Window::open(&folder.path().join("saved"), None);
    assert_eq!(
        window
            .0
            .get_by_role_and_label(Role::TextInput, "The formula")
            .value()
            .unwrap(),
        "abs(w) * (sd"
    );
}

#[test]
fn a_model_opens_with_its_own_data_or_with_none() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("mine.csv"),
        "0,1,1,0\n1,1,1,0\n0,0,1,0\n",
    )
    .unwrap();
    let mut window = Window::on(
        folder.path(),
        "epochs = 2\ndata = { source = 'mine.csv', width = 2, height = 2 }",
    );
    window.rest();
    window.save("Save as a run folder…", &folder.path().join("saved"));
    let model = folder.path().join("saved/main/seed-0/model.npz");
    assert_eq!(
        Window::open(&model, None).rest().inputs.data.rows_per_epoch,
        3
    );

    // Bars and stripes has images of this size too.
    std::fs::copy(&model, folder.path().join("alone.npz")).unwrap();
    assert!(
        !Window::open(&folder.path().join("alone.npz"), None)
            .rest()
            .inputs
            .data
            .has_rows()
    );
}
