//! Trains each step of the course without a window, and checks that it ends as its author expects. Lessons 1, 2, 5 and 10
//! are walked through the window instead, in `tests/window/lessons.rs`.

use std::sync::Arc;

use rbmscope_core::measure::{self, Effort, EstimateRequest, Estimator, Metric};
use rbmscope_core::settings::{Key, Overrides, Value};
use rbmscope_core::train::Purpose;
use rbmscope_figures::ViewOptions;
use rbmscope_lab::experiment::Revision;
use rbmscope_lab::history::Record;
use rbmscope_lab::runner::{Command, Options, Runner};
use rbmscope_lab::store;

use super::{Facts, HintAction, Lesson, StudentActivity};

fn start(lesson: &Lesson, step: usize) -> Runner {
    let experiment = lesson.experiment_of(step, 0).unwrap();
    let inputs = store::load_inputs(&experiment, None, &|_| true).unwrap();
    let record = Record::new(experiment, inputs).unwrap();
    Runner::start(record, Options::watched(2), Arc::new(|| {})).unwrap()
}

fn carry_out(runner: &Runner, command: Command) -> Arc<Record> {
    runner.send(command);
    runner
        .wait_for(|update| !update.playing && !update.working)
        .unwrap()
        .record
}

/// Does the task as “Show me” does.
fn follow(hint: &HintAction, runner: &Runner, record: &Record, activity: &mut StudentActivity) {
    match hint {
        HintAction::PinPixel => {
            activity.pinned_pixel = Some(ViewOptions::of(&record.inputs.data).busiest_pixel())
        }
        HintAction::Set(overrides) => {
            let arm = record.experiment.arms[0].id.clone();
            runner.send(Command::Change {
                arm,
                edit: overrides.clone().into(),
            });
        }
        HintAction::Stencil(offsets) => {
            let mut overrides = Overrides::of(Key::Pattern, "stencil").unwrap();
            overrides
                .merge(&Overrides::of(Key::Stencil, Value::try_from(offsets).unwrap()).unwrap());
            let name = format!("Attempt {}", record.plans.len());
            runner.send(Command::Revise(Revision::Add { name, overrides }));
            carry_out(runner, Command::Play);
        }
        other => panic!("{other:?} needs the window"),
    }
}

/// Makes the estimates that the Likelihood view ends with.
fn estimate(record: &Record, activity: &mut StudentActivity) {
    let (snapshot, data) = (record.runs[0].latest.as_ref().unwrap(), &record.inputs.data);
    for estimator in [
        Estimator::Ais(Effort::Quick),
        Estimator::MonteCarlo { samples: 100_000 },
        Estimator::Truncation,
    ] {
        let request = EstimateRequest {
            rbm: &snapshot.rbm,
            rows: data.training_bits(),
            stream: Purpose::Measuring.stream(snapshot.seed, snapshot.rows),
            parallel: false,
            on_progress: &|_| true,
        };
        let values =
            measure::likelihood(&snapshot.rbm, data, &request.estimate(estimator).unwrap());
        activity.estimates.insert(
            estimator.name().replace('-', "_"),
            values.get(Metric::Nll).unwrap(),
        );
    }
}

fn assert_goes_as_it_says(name: &str) {
    let lesson = Lesson::built_in(name).unwrap();
    let mut runner = start(&lesson, 0);
    for (place, step) in lesson.steps.iter().enumerate() {
        if place > 0 && step.experiment.is_some() {
            runner = start(&lesson, place);
        }
        let began_with = carry_out(&runner, Command::Pause);
        let mut activity = StudentActivity::default();
        match step.task.as_ref().map(|task| &task.show_me) {
            Some(Some(hint)) => follow(hint, &runner, &began_with, &mut activity),
            Some(None) => estimate(&began_with, &mut activity),
            None => {}
        }
        let record = carry_out(
            &runner,
            step.train_to.map_or(Command::Pause, Command::PlayUntil),
        );
        let text = step
            .read(
                &Facts::of(&record, &Facts::of_arms(&began_with), &activity),
                true,
                None,
            )
            .unwrap();
        let is_done = text.task.as_ref().is_none_or(|(_, done)| *done);
        let is_expected = text
            .outcome
            .as_ref()
            .map_or(step.outcomes.is_empty(), |outcome| {
                outcome.is_expected && !outcome.say.contains('…')
            });
        assert!(
            is_done && is_expected && !text.say.contains('…'),
            "step {}: {text:?}",
            place + 1
        );
        // The result stands even if every fact changes: here, to those from before the step.
        let earlier = Facts::of(
            &began_with,
            &Facts::of_arms(&began_with),
            &StudentActivity::default(),
        );
        assert_eq!(
            step.read(&earlier, false, text.outcome.as_ref())
                .unwrap()
                .outcome,
            text.outcome
        );
    }
}

macro_rules! a_test_for_each {
    ($($test:ident)*) => {$(
        #[test]
        fn $test() {
            assert_goes_as_it_says(&stringify!($test).replace('_', "-"));
        }
    )*};
}

a_test_for_each!(lesson_3 lesson_4 lesson_6 lesson_7 lesson_8 lesson_9 challenge);
