//! Homework, painted attempts and drawings of one's own.

use std::path::Path;

use egui::{Event, Key, Role};
use egui_kittest::kittest::Queryable;

use crate::driver::Window;
use crate::sharing::have_same_models;

const MISCHIEF: &str = "<script>alert('x')</script> & {{ 7 * 7 }}";

impl Window {
    fn write(&mut self, text: &str) {
        self.focus(Role::MultilineTextInput, "Your answer");
        self.0.event(Event::Text(text.to_owned()));
        self.0.run_steps(3);
    }

    /// On a sheet of 4×4, each as `[row, column]`.
    fn paint_and_train(&mut self, pixels: &[[u8; 2]]) {
        self.click("Clear");
        for [row, column] in pixels
            .iter()
            .map(|pixel| pixel.map(|place| (f32::from(place) + 0.5) / 4.0))
        {
            self.drag(Role::Image, "Stencil sheet", &[[column, row]]);
        }
        self.click("Train as a new arm");
    }
}

fn begin_homework(name: &str) -> Window {
    let mut window = Window::open(Path::new("homework"), None);
    assert!(!window.shows("Next"));
    window.enter(Role::TextInput, "Your name", name);
    window.wait_for_text("Step 1 of");
    window.settle();
    window
}

#[test]
fn seeds_follow_the_name_however_it_is_typed() {
    let seeds = |name: &str| begin_homework(name).rest().experiment.seeds.clone();
    let own = seeds("Stüdent One");
    assert!(seeds(" stu\u{308}dent  ONE") == own && seeds("Student Two") != own);
}

#[test]
fn a_hand_in_has_the_work_as_text_and_its_link_gives_the_same_models() {
    let place = tempfile::tempdir().unwrap();
    let mut window = begin_homework("<b>Student</b>");
    assert!(!window.shows("Run again"));
    window.write(MISCHIEF);
    window.click("Leave the lesson");
    assert!(window.shows("written answers have been neither"));
    window.click("Cancel");

    window.turn("Next", 1);
    window.click_role(Role::RadioButton, "They tie");
    window.click("Train to epoch 1000");
    window.settle();
    window.save("Save as an archive…", &place.path().join("so-far.zip"));
    let mut window = Window::open(&place.path().join("so-far.zip"), None);
    window.turn("Next", 2);
    assert!(!window.shows("Show me"));
    window.paint_and_train(&[[2, 0], [2, 1], [2, 2], [2, 3], [1, 2], [3, 2]]);
    window.wait_for_text("Your best stencil of 6 links");
    window.write("Rows, mostly.");
    window.turn("Previous", 1);
    assert!(!window.has(Role::RadioButton, "They tie"));
    window.turn("Next", 2);
    window.wait_for_text("Your best stencil of 6 links");
    window.settle();
    assert!(window.shows("Not yet done or answered: step 2."));
    let (record, path) = (window.rest(), place.path().join("mine.html"));
    window.click_when_enabled("Hand in…");
    window.enter(Role::TextInput, "Path", path.to_str().unwrap());
    window.wait_for_text("Saved");
    assert!(!window.0.state().has_unsaved_work());

    let page = std::fs::read_to_string(&path).unwrap();
    for words in [
        "&lt;b&gt;Student",
        "&lt;script&gt;",
        "{{ 7 * 7 }}",
        "Predicted: <strong>They tie",
        "No answer.",
        "Rows, mostly.",
        "Attempt 1",
    ] {
        assert!(page.contains(words), "{words}");
    }
    assert!(!page.contains("<script") && !page.contains("://"));
    assert!(page.len() < 200_000, "{} bytes", page.len());
    assert_eq!(
        [
            page.matches("<img").count(),
            page.matches("src=\"data:").count()
        ],
        [4, 4]
    );
    let link = page
        .rsplit_once("</textarea>")
        .unwrap()
        .0
        .rsplit_once('>')
        .unwrap()
        .1;
    assert!(have_same_models(
        &record,
        &Window::open(Path::new(link), None).rest()
    ));
}

#[test]
fn the_link_of_a_hand_in_with_a_paused_attempt_gives_the_table_of_the_page() {
    let place = tempfile::tempdir().unwrap();
    let experiment = "format = 1\nepochs = 100000\npace = 20\n[[arm]]\nname = 'Line'\nmask.pattern = 'line'\n[[arm]]\nname = 'Other'";
    let step = format!(
        "[[step]]\ntitle = 'Race'\nsay = ''\nviews = ['wiring']\nrival = 'other'\ntrain_to = 3\nwrite = 'Why?'\nexperiment = \"\"\"{experiment}\"\"\""
    );
    let mut window = Window::on(place.path(), &format!("title = 'Mine'\n{step}"));
    window.settle();
    window.click("Train to epoch 3");
    window.settle();
    window.paint_and_train(&[[1, 1], [2, 2]]);
    window.train_to(4.0);
    window.click("Pause");
    window.enter(Role::TextInput, "Your name", "A student");
    window.settle();
    let (record, path) = (window.rest(), place.path().join("mine.html"));
    window.click_when_enabled("Hand in…");
    window.enter(Role::TextInput, "Path", path.to_str().unwrap());
    window.wait_for_text("Saved");

    let page = std::fs::read_to_string(&path).unwrap();
    assert!(page.contains("A difference is from “Other”"));
    let link = page
        .rsplit_once("</textarea>")
        .unwrap()
        .0
        .rsplit_once('>')
        .unwrap()
        .1;
    let read = Window::open(Path::new(link), None).rest();
    assert!(!read.is_done() && have_same_models(&record, &read));
}

#[test]
fn the_name_field_keeps_the_focus_when_the_lines_above_it_change() {
    let place = tempfile::tempdir().unwrap();
    let step = "[[step]]\ntitle = 'Train'\nsay = ''\ntrain_to = 3\nexperiment = 'format = 1'";
    let mut window = Window::on(
        place.path(),
        &format!("title = 'Mine'\nhand_in = true\n{step}"),
    );
    window.settle();
    window.focus(Role::TextInput, "Your name");
    window.0.get_by_label("Train to epoch 3").click_accesskit();
    window.train_to(3.0);
    window.settle();
    window.0.event(Event::Text("A student".to_owned()));
    window.0.run_steps(2);
    let field = window.0.get_by_role_and_label(Role::TextInput, "Your name");
    assert_eq!(field.value().as_deref(), Some("A student"));
}

#[test]
fn painting_gives_a_verdict_that_needs_seeds_and_ranks_the_attempts() {
    let place = tempfile::tempdir().unwrap();
    let spiral = "view = 'wiring'\nepochs = 500\ntrain = { rate = 0.1, batch = 4 }\n[[arm]]\nname = 'Spiral'\nmask.pattern = 'spiral'";
    let mut window = Window::on(place.path(), spiral);
    window.rest();
    window.click("Train as a new arm");
    window.wait_for_text("On one seed, “Attempt 1”");
    window.click("Train 3 seeds for an interval");
    window.wait_for_text("“Attempt 1” is level with “Spiral”");
    window.paint_and_train(&[[2, 2], [1, 1]]);
    window.wait_for_text("“Attempt 2” loses to “Spiral”");
    assert!(window.shows("It has 2 links for each unit, and the rival has 8"));
    window.choose_from("Rival", "Attempt 2");
    window.wait_for_text("“Attempt 1” beats “Attempt 2”");
}

#[test]
fn a_drawing_is_learned_recalled_from_a_part_and_travels_in_the_link() {
    use rbmscope_core::kernel::Precision;
    use rbmscope_core::train::Purpose;

    let mut window = Window::open(Path::new("own-drawings"), None);
    for (count, stroke) in [
        (4, [[0.06, 0.06], [0.94, 0.94]]),
        (5, [[0.2, 0.06], [0.2, 0.94]]),
    ] {
        window.rest();
        window.click("Clear");
        window.drag(Role::Image, "Drawing pad", &stroke);
        window.click("Add my drawing");
        window.wait_for_text(&format!("Drawing {count}"));
    }
    let record = window.rest();
    let (rbm, rows) = (
        &record.runs[0].latest.as_ref().unwrap().rbm,
        &record.inputs.data.training_rows().bits,
    );
    for row in 0..rows.len() {
        let top: Vec<Option<bool>> = (0..64)
            .map(|pixel| (pixel < 32).then(|| rows.get(row, pixel)))
            .collect();
        let recalled = rbm
            .gibbs(&rbm.tables(Precision::Sampling))
            .complete(&top, Purpose::Display.stream(0, 0));
        assert!(
            (0..64).all(|pixel| (recalled.pixels[pixel] > 0.5) == rows.get(row, pixel)),
            "drawing {row}"
        );
    }
    window.press(Key::Escape);
    let link = window.copy_link();
    assert!(have_same_models(
        &record,
        &Window::open(Path::new(&link), None).rest()
    ));
}
