//! Lessons, slow motion and presenter mode.

use std::path::Path;

use egui::{Key, Role};
use rbmscope::internals::lesson::{BUILT_IN, Lesson, Reading};

use crate::driver::Window;

impl Window {
    fn reading(&self) -> Option<&Reading> {
        self.0
            .state()
            .lesson_reading()
            .map(|reading| reading.as_ref().unwrap())
    }

    fn settle(&mut self) {
        self.wait("the step is read", |window| {
            window.reading().is_some()
                && window
                    .0
                    .state()
                    .update()
                    .is_some_and(|update| !update.working && !update.playing)
        });
    }

    fn task_is_done(&self) -> bool {
        self.reading()
            .is_some_and(|reading| reading.task.as_ref().is_none_or(|(_, done)| *done))
    }
}

/// Does every step as a student who asks to be shown. Returns whether each went as the lesson expects.
fn walk(name: &str, round: usize) -> Vec<bool> {
    let lesson = Lesson::open(Path::new(name)).unwrap().unwrap();
    let mut window = Window::open(Path::new(name), None);
    for _ in 0..round {
        window.settle();
        window.click("Other seeds");
    }
    let mut expected = Vec::new();
    for (place, step) in lesson.steps.iter().enumerate() {
        window.settle();
        assert!(window.shows(&step.title));
        window.drag(Role::Slider, "Speed", &[[0.5, 0.5], [1.2, 0.5]]);
        let can_be_shown = step
            .task
            .as_ref()
            .is_some_and(|task| task.show_me.is_some());
        for _ in 0..3 {
            window.settle();
            if can_be_shown && !window.task_is_done() {
                window.click("Show me");
            }
        }
        window.settle();
        if can_be_shown && !window.task_is_done() {
            expected.push(false);
        } else {
            step.choices
                .iter()
                .take(1)
                .for_each(|choice| window.click_role(Role::RadioButton, choice));
            step.train_to
                .into_iter()
                .for_each(|epoch| window.click(&format!("Train to epoch {epoch}")));
            window.wait(&step.title, |window| {
                window
                    .reading()
                    .is_some_and(|reading| reading.outcome.is_some() || step.outcomes.is_empty())
            });
            window.settle();
            let told = window
                .reading()
                .and_then(|reading| reading.outcome.as_ref());
            told.inspect(|told| println!("{name}, round {round}: {}", told.say));
            expected.push(told.is_none_or(|told| told.is_expected && !told.say.contains('…')));
        }
        if place + 1 < lesson.steps.len() {
            window.click("Next");
        }
    }
    assert!(window.shows("Next lesson") || window.shows("Finish"));
    expected
}

#[test]
fn every_lesson_goes_as_it_says() {
    for (name, _) in BUILT_IN {
        let expected = walk(name, 0);
        assert!(!expected.contains(&false), "{name}: {expected:?}");
    }
}

#[test]
#[ignore = "it trains every lesson ten times"]
fn every_step_goes_as_it_says_on_nine_seeds_in_ten() {
    let tally = |(name, _): &(&str, &str)| {
        let rounds: Vec<Vec<bool>> = (0..10).map(|round| walk(name, round)).collect();
        let counts: Vec<usize> = (0..rounds[0].len())
            .map(|step| rounds.iter().filter(|round| round[step]).count())
            .collect();
        println!("{name}: {counts:?} of 10");
        counts
    };
    let counts: Vec<usize> = BUILT_IN.iter().flat_map(tally).collect();
    assert!(counts.iter().all(|&count| count >= 9));
}

#[test]
fn a_teachers_lesson_opens_goes_back_and_is_left_with_its_run() {
    let place = tempfile::tempdir().unwrap();
    let step = |title: &str, rest: &str| {
        format!(
            "[[step]]\ntitle = '{title}'\nsay = 'At epoch {{{{ main.epoch | digits(0) }}}}'\n{rest}\n"
        )
    };
    let steps = [
        step("First", "experiment = 'format = 1'\ntrain_to = 7"),
        step("Second", "train_to = 9"),
        step("Third", ""),
    ];
    let mut window = Window::on(place.path(), &format!("title = 'Mine'\n{}", steps.concat()));
    window.wait_for_text("At epoch 0");
    window.press(Key::Space);
    window.wait_for_text("At epoch 7");
    window.click("Next");
    window.settle();
    window.click("Next");
    window.wait_for_text("At epoch 9");
    window.click("Previous");
    window.wait_for_text("At epoch 7");
    window.click("Leave the lesson");
    assert!(window.shows("Duplicate") && window.rest().runs[0].rows == 7 * 32);
    assert!(
        Window::on(
            place.path(),
            "title = 'Mine'\n[[step]]\ntitle = ''\nsay = ''"
        )
        .shows("step 1: the first step needs")
    );
}

#[test]
fn other_seeds_keep_the_arms_that_a_student_added() {
    let mut window = Window::open(Path::new("challenge"), None);
    for button in ["Next", "Show me", "Other seeds"] {
        window.settle();
        window.click(button);
    }
    window.click("Don't save");
    window.settle();
    let record = window.rest();
    assert!(
        record.experiment.seeds[0] == 10
            && record.plans[2].start.stencil.is_some()
            && record.is_done()
    );
}

#[test]
fn slow_motion_leaves_the_run_as_it_would_have_been() {
    let place = tempfile::tempdir().unwrap();
    let mut window = Window::on(
        place.path(),
        "epochs = 30\npace = 2\ntrain.steps = 2\nmask.rule = 'ncg'",
    );
    window.open_tab("Slow motion");
    window.rest();
    window.wait_for_text("Take a batch");
    (0..9).for_each(|_| window.click("Forward"));
    assert!(window.shows("Links that switch"));
    window.click("Next batch");
    window.click("Play");
    window.drag(Role::Slider, "Speed", &[[0.5, 0.5], [1.2, 0.5]]);
    let watched = window.rest();
    let fresh = rbmscope::internals::history::Record::new(
        watched.experiment.as_ref().clone(),
        watched.inputs.clone(),
    )
    .unwrap();
    assert!(
        rbmscope::internals::runner::finish(fresh, 1).unwrap().runs[0].latest
            == watched.runs[0].latest
    );
}

#[test]
fn one_key_gives_large_type_and_only_the_chosen_views() {
    let (_place, mut window) = crate::finished();
    window.press(Key::P);
    assert!(
        window.0.ctx.zoom_factor() >= 1.4
            && window.shows("Filters")
            && !window.shows("Duplicate")
            && !window.shows("Samples")
    );
    window.click("Views ▾");
    window.click("Samples");
    window.press(Key::Escape);
    assert!(window.shows("Enlarge: Samples"));
    window.click("Stop presenting");
    assert!(window.0.ctx.zoom_factor() == 1.0 && window.shows("Duplicate"));
}
