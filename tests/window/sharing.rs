//! Links and archives.

use std::path::Path;

use egui::{Event, Key, OutputCommand, Role};
use rbmscope_lab::experiment::View;
use rbmscope_lab::history::Record;
use rbmscope_lab::store::link::{Content, Link};

use crate::driver::Window;
use crate::{BARS, finished};

impl Window {
    pub fn copy_link(&mut self) -> String {
        self.0.key_press(Key::L);
        let copied = std::cell::RefCell::new(String::new());
        self.wait("a link is copied", |window| {
            for command in &window.0.output().platform_output.commands {
                if let OutputCommand::CopyText(text) = command {
                    copied.replace(text.clone());
                }
            }
            !copied.borrow().is_empty()
        });
        copied.into_inner()
    }

    fn paste(&mut self, text: &str) {
        self.0.event(Event::Paste(text.to_owned()));
        self.0.run_steps(3);
    }
}

pub fn have_same_models(a: &Record, b: &Record) -> bool {
    let models = |record: &Record| -> Vec<_> {
        record
            .runs
            .iter()
            .map(|run| run.latest.as_ref().unwrap().rbm.clone())
            .collect()
    };
    models(a) == models(b)
}

#[test]
fn a_link_carries_changes_painted_links_masks_and_the_view() {
    let place = tempfile::tempdir().unwrap();
    std::fs::write(
        place.path().join("mask.csv"),
        "1,0,1,1,0,0,1,0,1,1,0,1,0,0,1,1\n".repeat(16),
    )
    .unwrap();
    let given = "[[arm]]\nname = 'Given'\nmask = { pattern = 'file', path = 'mask.csv' }";
    let mut window = Window::on(place.path(), &format!("pace = 5\n{BARS}\n{given}"));
    window.train_to(1.0);
    [Key::ArrowUp, Key::CloseBracket, Key::Period, Key::X]
        .into_iter()
        .for_each(|key| window.press(key));
    window.drag(Role::Slider, "Speed", &[[0.5, 0.5], [1.2, 0.5]]);
    let record = window.rest();
    window.open_tab("Table");
    let link = window.copy_link();
    assert_eq!(record.experiment.changes.len(), 1);
    assert_eq!(
        Link::read(&link[1..]).unwrap().showing.arm.unwrap(),
        "learned"
    );
    drop(place);

    let mut other = Window::open(Path::new("see-network"), None);
    let (first, rest) = link.split_at(70);
    other.paste(&format!("<https://example.org/rbm/{first}\r\n{rest}>."));
    other.wait_for_text("Given");
    let opened = other.rest();
    assert!(have_same_models(&record, &opened) && opened.experiment.view == View::Table);
}

#[test]
fn a_damaged_or_huge_link_is_refused_and_the_open_experiment_stays() {
    let (_place, mut window) = finished();
    let link = window.copy_link();
    window.click("Close");
    let flipped = format!(
        "{}{}{}",
        &link[..90],
        if &link[90..91] == "A" { "B" } else { "A" },
        &link[91..]
    );
    for (text, words) in [
        (link[..link.len() - 9].to_owned(), "cut short"),
        (flipped, "damaged"),
        (link.replace("#v1.", "#v2."), "newer rbmscope"),
        (
            format!("#v1.{}", "A".repeat(1_000_001)),
            "at most 1000000 letters",
        ),
        (
            "https://example.org/#lesson-99".to_owned(),
            "no lesson or preset",
        ),
        ("#lesson-1/99".to_owned(), "has only"),
    ] {
        window.paste(&text);
        window.wait_for_text(words);
        window.click("Dismiss");
        assert!(window.shows("Learned"));
    }
}

#[test]
fn a_link_to_a_lesson_opens_at_its_step() {
    let mut window = Window::open(Path::new("#lesson-1/3"), None);
    window.wait_for_text("Step 3 of");
    assert_eq!(window.copy_link(), "#lesson-1/3");

    let place = tempfile::tempdir().unwrap();
    let steps = "[[step]]\ntitle = 'First'\nsay = ''\nexperiment = 'format = 1'\ntrain_to = 7\n\
        [[step]]\ntitle = 'Second'\nsay = 'At epoch {{ main.epoch | digits(0) }}'";
    let mut window = Window::on(place.path(), &format!("title = 'Mine'\n{steps}"));
    window.press(Key::PageDown);
    let link = window.copy_link();
    drop(place);
    Window::open(Path::new(&link), None).wait_for_text("At epoch 7");
}

#[test]
fn a_link_leaves_data_behind_and_asks_for_it() {
    let place = tempfile::tempdir().unwrap();
    let data = place.path().join("private.csv");
    std::fs::write(&data, "0,1,1,0\n1,0,0,1\n".repeat(9)).unwrap();
    let mut window = Window::on(place.path(), "epochs = 3\ndata.source = 'private.csv'");
    let (record, link) = (window.rest(), window.copy_link());
    assert!(window.shows("Your data is not in it"));
    let Content::Text(text, _) = Link::read(&link[1..]).unwrap().content else {
        panic!()
    };
    assert!(text.contains("./private.csv") && !text.contains(place.path().to_str().unwrap()));

    let mut other = Window::open(Path::new(&link), None);
    assert!(other.shows("needs private.csv"));
    other.drop_file(&data);
    assert!(have_same_models(&record, &other.rest()));
}

#[test]
fn an_archive_saves_the_work_and_opens_as_it_was() {
    let (place, mut window) = finished();
    window.menu("Edit ▾", "Duplicate");
    window.click("Play");
    let (record, path) = (window.rest(), place.path().join("all.zip"));
    assert!(window.0.state().has_unsaved_work());
    window.save("Save as an archive…", &path);
    assert!(!window.0.state().has_unsaved_work());

    let mut other = Window::open(&path, None);
    let opened = other.rest();
    assert!(have_same_models(&record, &opened) && !other.0.state().has_unsaved_work());
    assert!(
        record
            .runs
            .iter()
            .zip(&opened.runs)
            .all(|(a, b)| a.points == b.points && a.moments.len() == b.moments.len())
    );
}
