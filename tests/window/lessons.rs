//! Lessons, slow motion and presenter mode.

use std::path::Path;

use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};
use rbmscope::internals::lesson::{BUILT_IN, Lesson, Step, StepText};

use crate::driver::Window;
use rbmscope_lab::history::Record;

impl Window {
    fn step_text(&self) -> Option<&StepText> {
        self.0
            .state()
            .lesson_text()
            .map(|step_text| step_text.as_ref().unwrap())
    }

    pub fn settle(&mut self) {
        self.wait("the step is read", |window| {
            window.step_text().is_some()
                && window
                    .0
                    .state()
                    .update()
                    .is_some_and(|update| !update.working && !update.playing)
        });
    }

    fn task_is_done(&self) -> bool {
        self.step_text()
            .is_some_and(|step_text| step_text.task.as_ref().is_none_or(|(_, done)| *done))
    }
}

/// What a step said once it was done, and whether that is what the lesson is written for.
#[derive(Debug, PartialEq)]
struct Said {
    words: String,
    is_expected: bool,
}

impl Window {
    /// Presses what a restless student might, and comes back to the step.
    fn fidget(&mut self, place: usize, rng: &mut Random) {
        for _ in 0..3 {
            match rng.random_range(0..6) {
                0 | 1 => self.press(Key::Space),
                2 => (0..rng.random_range(1..9)).for_each(|_| self.press(Key::ArrowLeft)),
                3 => self
                    .0
                    .key_press_modifiers(Modifiers::SHIFT, Key::ArrowRight),
                4 => self.press(Key::ArrowDown),
                _ if place > 0 => {
                    self.turn("Previous", place - 1);
                    self.press(Key::Space);
                    self.turn("Next", place);
                }
                _ => {}
            }
        }
    }

    /// Changes what a result was about: cuts a link, drags the step's sliders, clicks the images and rewinds.
    fn meddle(&mut self) {
        ["]", ".", "x"]
            .map(|name| Key::from_name(name).unwrap())
            .into_iter()
            .for_each(|key| self.press(key));
        for slider in [
            "Threshold γ slider",
            "Weight decay λ slider",
            "Temperature of the chains",
        ] {
            if self.has(Role::Slider, slider) {
                self.drag(Role::Slider, slider, &[[0.5, 0.5], [0.3, 0.5]]);
            }
        }
        for image in ["Image on the visible units", "Map of the landscape"] {
            if self.has(Role::Image, image) {
                self.drag(Role::Image, image, &[[0.2, 0.2]]);
            }
        }
        (0..3).for_each(|_| self.press(Key::ArrowLeft));
        if self.shows("Estimate the moment shown") {
            self.click("Estimate the moment shown");
        }
        self.settle();
    }

    pub fn turn(&mut self, button: &str, to: usize) {
        self.click(button);
        if self.shows("Don't save") {
            self.click("Don't save");
        }
        self.wait_for_text(&format!("Step {} of", to + 1));
        self.settle();
        self.drag(Role::Slider, "Speed", &[[0.5, 0.5], [1.2, 0.5]]);
    }

    /// Does a step as a student who asks to be shown.
    fn do_step(&mut self, step: &Step) -> Said {
        let can_be_shown = step
            .task
            .as_ref()
            .is_some_and(|task| task.show_me.is_some());
        for _ in 0..3 {
            self.settle();
            if can_be_shown && !self.task_is_done() {
                self.click("Show me");
            }
        }
        self.settle();
        if can_be_shown && !self.task_is_done() {
            return Said {
                words: "The task was not done.".to_owned(),
                is_expected: false,
            };
        }
        let is_told = |window: &Self| {
            window
                .step_text()
                .is_some_and(|step_text| step_text.outcome.is_some() || step.outcomes.is_empty())
        };
        let train = step.train_to.map(|epoch| format!("Train to epoch {epoch}"));
        if let Some(train) = train.filter(|train| self.shows(train)) {
            if let Some(choice) = step.choices.first() {
                self.click_role(Role::RadioButton, choice);
            }
            self.click(&train);
        }
        self.wait(&step.title, is_told);
        self.settle();
        let StepText { say, outcome, .. } = self.step_text().unwrap();
        let words = outcome.as_ref().map_or(say, |told| &told.say);
        let is_whole = !words.contains('…') && !say.contains('…');
        Said {
            words: words.clone(),
            is_expected: is_whole && outcome.as_ref().is_none_or(|told| told.is_expected),
        }
    }
}

fn walk(name: &str, round: u64, mut restless: Option<Random>) -> Vec<Said> {
    let lesson = Lesson::built_in(name).unwrap();
    let mut window = Window::open(
        Path::new(&format!("#{}", lesson.link(0, round).unwrap())),
        None,
    );
    window.settle();
    window.drag(Role::Slider, "Speed", &[[0.5, 0.5], [1.2, 0.5]]);
    let mut said = Vec::new();
    for (place, step) in lesson.steps.iter().enumerate() {
        assert!(window.shows(&step.title));
        restless
            .iter_mut()
            .for_each(|rng| window.fidget(place, rng));
        said.push(window.do_step(step));
        println!(
            "{name}, round {round}: {:.300}",
            said[place].words.replace('\n', " ")
        );
        if restless.is_some() {
            window.press(Key::Space);
            assert_eq!(window.do_step(step), said[place]);
        }
        if place + 1 < lesson.steps.len() {
            window.turn("Next", place + 1);
        }
    }
    assert!(window.shows("Next lesson") || window.shows("Finish"));
    said
}

/// The homework shows nobody how, so it has a test of its own.
fn course() -> impl Iterator<Item = &'static str> {
    BUILT_IN
        .iter()
        .map(|(name, _)| *name)
        .filter(|name| *name != "homework")
}

/// The other lessons' outcomes are checked without a window, in `src/lesson/outcome_tests.rs`.
#[test]
fn lessons_go_as_they_say_even_for_a_restless_student() {
    for (seed, name) in [
        (0, "lesson-1"),
        (1, "lesson-2"),
        (4, "lesson-5"),
        (5, "lesson-10"),
    ] {
        let said = walk(name, 0, Some(Random::seed_from_u64(seed)));
        assert!(said.iter().all(|said| said.is_expected), "{name}: {said:?}");
    }
}

#[test]
fn nothing_that_is_pressed_afterwards_changes_a_result() {
    for (name, step) in [
        ("lesson-1", 3),
        ("lesson-1", 4),
        ("lesson-1", 5),
        ("lesson-2", 2),
        ("lesson-3", 1),
        ("lesson-4", 1),
        ("lesson-5", 4),
        ("lesson-6", 1),
        ("lesson-7", 4),
        ("lesson-8", 1),
        ("lesson-9", 2),
        ("lesson-10", 2),
    ] {
        let mut window = Window::open(Path::new(&format!("#{name}/{step}")), None);
        let lesson = Lesson::built_in(name).unwrap();
        window.settle();
        window.drag(Role::Slider, "Speed", &[[0.5, 0.5], [1.2, 0.5]]);
        let said = window.do_step(&lesson.steps[step - 1]);
        let changes = window.rest().experiment.changes.len();
        window.meddle();
        assert!(
            window.rest().experiment.changes.len() > changes,
            "{name}/{step}"
        );
        assert_eq!(
            window.step_text().unwrap().outcome.as_ref().unwrap().say,
            said.words
        );
        assert!(window.shows("You have changed the model since this result"));
    }
}

#[test]
fn playing_out_of_turn_alters_no_word() {
    let calm = walk("lesson-1", 0, None);
    for seed in 10..12 {
        assert_eq!(walk("lesson-1", 0, Some(Random::seed_from_u64(seed))), calm);
    }
}

#[test]
#[ignore = "it trains every lesson ten times"]
fn every_step_goes_as_it_says_on_nine_seeds_in_ten() {
    let tally = |name: &str| {
        let restless = |round: u64| (round % 2 == 1).then(|| Random::seed_from_u64(round));
        let rounds: Vec<Vec<Said>> = (0..10)
            .map(|round| walk(name, round, restless(round)))
            .collect();
        let counts: Vec<usize> = (0..rounds[0].len())
            .map(|step| {
                rounds
                    .iter()
                    .filter(|round| round[step].is_expected)
                    .count()
            })
            .collect();
        println!("{name}: {counts:?} of 10");
        counts
    };
    let wanted = std::env::var("RBMSCOPE_LESSONS").ok();
    let counts: Vec<usize> = match &wanted {
        Some(names) => names.split(',').flat_map(tally).collect(),
        None => course().flat_map(tally).collect(),
    };
    assert!(counts.iter().all(|&count| count >= 9));
}

#[test]
fn a_newcomer_is_invited_a_term_is_defined_and_a_finished_lesson_is_ticked() {
    let mut window = Window::open(Path::new("opening"), None);
    window.click("Take a lesson");
    window.wait_for_text("Restricted Boltzmann Machine (RBM) looks at");
    let words = window
        .0
        .get_by_label_contains("Restricted Boltzmann Machine (RBM) looks at")
        .rect();
    let term = words.min + egui::vec2(60.0, 9.0);
    window.0.hover_at(term);
    [true, false]
        .into_iter()
        .for_each(|pressed| window.button(term, pressed));
    window.0.run_steps(3);
    assert_eq!(
        window
            .0
            .get_all_by_label_contains("a network of two layers")
            .count(),
        2
    );
    window.enter(Role::TextInput, "Search the glossary", "thesis");
    assert!(window.shows("left undecided") && !window.shows("One pass of training"));
    window.click("Close");

    let lesson = Lesson::built_in("lesson-1").unwrap();
    for (place, step) in lesson.steps.iter().enumerate().skip(1) {
        window.click("Lessons");
        assert!(!window.shows("RBM is, finished"));
        window.press(Key::Escape);
        window.turn("Next", place);
        window.do_step(step);
    }
    window.click("Lessons");
    assert!(window.shows("RBM is, finished"));
    window.press(Key::Escape);
    assert!(window.shows("take “2. How it learns” before") && !window.shows("Not yet done"));
    window.click("Next lesson");
    window.wait_for_text("Which pixels go together?");
}

#[test]
fn a_saved_lesson_opens_at_its_step_with_the_same_words() {
    let place = tempfile::tempdir().unwrap();
    let mut window = Window::open(Path::new("#lesson-1/3"), None);
    let step = &Lesson::built_in("lesson-1").unwrap().steps[2];
    window.settle();
    window.drag(Role::Slider, "Speed", &[[0.5, 0.5], [1.2, 0.5]]);
    let said = window.do_step(step);
    for (item, name) in [
        ("Save as a run folder…", "folder"),
        ("Save as an archive…", "all.zip"),
    ] {
        window.save(item, &place.path().join(name));
        let mut opened = Window::open(&place.path().join(name), None);
        assert!(opened.shows("Step 3 of") && opened.do_step(step) == said);
    }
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
    assert!(window.shows("Edit ▾") && window.rest().runs[0].rows == 7 * 32);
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
    for button in ["Next", "Show me", "Run again"] {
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
    let fresh = Record::new(watched.experiment.as_ref().clone(), watched.inputs.clone()).unwrap();
    assert!(
        rbmscope_lab::runner::finish(fresh, 1).unwrap().runs[0].latest == watched.runs[0].latest
    );
}

#[test]
fn one_key_gives_large_type_and_only_the_chosen_views() {
    let (_place, mut window) = crate::finished();
    window.press(Key::P);
    assert!(
        window.0.ctx.zoom_factor() >= 1.4
            && window.shows("Filters")
            && !window.shows("Edit ▾")
            && !window.shows("Samples")
    );
    window.click("Views ▾");
    window.click("Samples");
    window.press(Key::Escape);
    assert!(window.shows("Enlarge: Samples"));
    window.click("Stop presenting");
    assert!(window.0.ctx.zoom_factor() == 1.0 && window.shows("Edit ▾"));
}

#[test]
fn a_second_press_of_space_undoes_the_first_however_soon_it_comes() {
    let place = tempfile::tempdir().unwrap();
    let mut window = Window::on(place.path(), "epochs = 100000\npace = 1");
    window.press(Key::Space);
    window.rest();
    // Both actions are taken in one frame, so the runner cannot have answered the first.
    window.0.state_mut().toggle_play_twice();
    window.wait("the runner has answered", |window| {
        window.0.state().update().is_some()
    });
    assert!(!window.0.state().update().unwrap().playing);
}
