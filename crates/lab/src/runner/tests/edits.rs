//! A number belongs to the model beside it, whatever is edited, undone, rewound or forked.

use rand::RngExt;

use super::*;
use crate::history::ranking::Ranking;
use crate::runner::task;
use rbmscope_core::measure::{self, Estimator, Values};

const ARMS: &str = "epochs = 12\ndata.source = 'bas3'\nmodel.hidden = 4\ntrain.rate = 0.1\nmeasure.every = 3\n\
    [[arm]]\nid = 'random'\nmask.pattern = 'random'\n\
    [[arm]]\nid = 'ncg'\nmask = { pattern = 'random', rule = 'ncg' }\n\
    [[arm]]\nid = 'budget'\nmask.rule = 'budget'";
const METRICS: [Metric; 3] = [Metric::Nll, Metric::DegreeMean, Metric::ReconstructionError];

fn fresh_measurement(record: &Record, model: &Snapshot) -> Values {
    let data = &record.inputs.data;
    let mut values = measure::basics(&model.rbm, data, Default::default());
    values.merge(&task::likelihood(model, data, Estimator::Exact, false, &|_| true).unwrap());
    values
}

#[derive(Default)]
struct Seen {
    fresh: usize,
    old: usize,
}

/// Holds an arm's numbers against its models, as the window shows both when it is rewound to `rows`.
fn check_numbers(record: &Record, arm: usize, rows: u64, seen: &mut Seen) {
    let shown = |run: usize| {
        record
            .timeline(run)
            .into_iter()
            .rfind(|moment| moment.rows <= rows)
    };
    let Some(models) = record.runs_of(arm).map(shown).collect::<Option<Vec<_>>>() else {
        return;
    };
    for metric in METRICS {
        let Some(point) = record.point_at(arm, metric, rows) else {
            continue;
        };
        if point.is_old {
            let ranking = Ranking::of_all(record, metric, rows);
            assert!(ranking.entries.iter().all(|entry| entry.arm != arm));
            assert!(
                (0..record.plans.len())
                    .all(|other| record.compare(arm, other, metric, rows).is_none())
            );
            seen.old += 1;
        } else if point.seeds.is_all() && models.iter().all(|model| model.rows == point.rows) {
            let fresh = models
                .iter()
                .map(|model| fresh_measurement(record, model).get(metric).unwrap());
            let mean = fresh.sum::<f64>() / models.len() as f64;
            assert!(
                (mean - point.spread.mean).abs() < 1e-9,
                "{metric:?} of arm {arm} at {} after {:?} steps, in\n{}",
                point.rows,
                Vec::from_iter(models.iter().map(|model| model.steps_applied)),
                record.experiment
            );
            seen.fresh += 1;
        } else {
            // The value is of an earlier epoch, and says so. Only training may lie between it and the model.
            let mut applied = record.plans[arm].steps[..models[0].steps_applied].iter();
            assert!(!applied.any(|step| step.rows > point.rows && step.edit.is_of_mask()));
        }
    }
}

fn random_edit(simulation: &mut Simulation) -> Edit {
    let rng = &mut simulation.rng;
    let links = (0..4).map(|_| [rng.random_range(0..4), rng.random_range(0..9)]);
    let (links, mut edit) = (links.collect(), Edit::default());
    match rng.random_range(0..5) {
        0 => edit.add = links,
        1 => edit.remove = links,
        2 => edit.set = Overrides::of(Key::Threshold, rng.random_range(0.1..0.9)).unwrap(),
        3 => edit.set = Overrides::of(Key::Budget, rng.random_range(0.1..0.9)).unwrap(),
        _ => edit.set = Overrides::of(Key::Pattern, "cross").unwrap(),
    }
    edit
}

/// An edit as the window sends it: of the present or, half of the time, of a moment that was rewound to.
fn random_command(simulation: &mut Simulation) -> Command {
    let (record, edit) = (simulation.update.record.clone(), random_edit(simulation));
    let arm = simulation.rng.random_range(0..record.plans.len());
    let timeline = record.timeline(record.runs_of(arm).start);
    if timeline.is_empty() || simulation.rng.random_bool(0.7) {
        let arm = record.experiment.arms[arm].id.clone();
        return Command::Change { arm, edit };
    }
    let moment = &timeline[simulation.rng.random_range(0..timeline.len())];
    let edit = if simulation.rng.random_bool(0.7) {
        edit
    } else {
        Edit::default()
    };
    Command::Revise(record.fork(
        arm,
        "Fork".to_owned(),
        moment,
        edit,
        simulation.rng.random(),
    ))
}

#[track_caller]
fn assert_same_runs(a: &Record, b: &Record) {
    assert_eq!(a.experiment, b.experiment);
    for (place, (a, b)) in a.runs.iter().zip(&b.runs).enumerate() {
        assert_eq!((a.rows, &a.status), (b.rows, &b.status), "run {place}");
        assert_eq!((&a.points, &a.refined), (&b.points, &b.refined));
        assert!(a.latest == b.latest, "run {place}");
        assert!(a.moments == b.moments, "run {place}");
    }
}

#[test]
fn every_number_is_of_its_model_or_marked_as_old_and_undo_restores_every_seed() {
    let (mut seen, mut undone) = (Seen::default(), 0);
    for seed in 0..24 {
        println!("seed {seed}");
        let start = record(&format!("seeds = {}\n{ARMS}", 1 + seed % 3));
        let mut simulation = Simulation::new(start, Options::watched(2), seed);
        simulation.settle([]);
        for _ in 0..14 {
            let epoch = simulation.update.epoch + simulation.rng.random_range(0.0..5.0);
            let command = random_command(&mut simulation);
            match simulation.rng.random_range(0..7) {
                0 | 1 => simulation.send(Command::PlayUntil(epoch)),
                2 => simulation.send(command),
                3 => simulation.send(Command::Undoable(command.into())),
                4 => simulation.send(Command::Undo),
                _ => {
                    let before = simulation.settle([Command::Pause]);
                    let first = random_command(&mut simulation);
                    simulation.settle([Command::Undoable(first.into())]);
                    simulation.send(Command::Undoable(command.into()));
                    assert_same_runs(&before, &simulation.settle([Command::Undo, Command::Undo]));
                    undone += 1;
                }
            }
            for _ in 0..simulation.rng.random_range(1..25) {
                let record = simulation.update.record.clone();
                for arm in 0..record.plans.len() {
                    let timeline = record.timeline(record.runs_of(arm).start);
                    let moment = timeline.get(simulation.rng.random_range(0..=timeline.len()));
                    check_numbers(&record, arm, u64::MAX, &mut seen);
                    check_numbers(
                        &record,
                        arm,
                        moment.map_or(0, |moment| moment.rows),
                        &mut seen,
                    );
                }
                simulation.step();
            }
        }
        let done = simulation.settle([Command::Play]);
        for arm in 0..done.plans.len() {
            assert!(done.current_point(arm, Metric::Nll, u64::MAX).is_some());
            check_numbers(&done, arm, u64::MAX, &mut seen);
        }
        assert_replays(&done);
    }
    let Seen { fresh, old } = seen;
    println!("{fresh} fresh values, {old} old ones, {undone} pairs of edits undone");
    assert!(fresh > 1000 && old > 100 && undone > 50);
}

fn cut(arm: &str) -> Command {
    let edit = Edit {
        remove: (0..9).map(|pixel| [0, pixel]).collect(),
        ..Edit::default()
    };
    let arm = arm.to_owned();
    Command::Undoable(Command::Change { arm, edit }.into())
}

#[test]
fn an_edit_that_is_undone_after_more_training_was_never_made() {
    let start = || record(&format!("seeds = 3\n{ARMS}"));
    let mut runner = watch(start());
    runner.settle([Command::PlayUntil(4.0)]);
    runner.settle([cut("budget"), Command::Play]);
    let (undone, untouched) = (runner.settle([Command::Undo]), finish(start(), 1));
    assert!(undone.is_done() && undone.experiment == untouched.experiment);
    assert_replays(&undone);
}

#[test]
fn an_edit_that_a_fork_shares_is_not_undone() {
    let mut runner = watch(record(ARMS));
    runner.settle([Command::PlayUntil(4.0)]);
    let done = runner.settle([cut("random"), Command::Play]);
    let moment = done.runs[0].latest.as_ref().unwrap();
    let fork = done.fork(0, "Later".to_owned(), moment, Edit::default(), false);
    let forked = runner.settle([Command::Revise(fork)]);
    assert_same_runs(&forked, &runner.settle([Command::Undo]));
    assert!(matches!(runner.events.last(), Some(Event::Refused(why)) if why.contains("“Later”")));
}

#[test]
fn a_refined_estimate_goes_with_its_model() {
    let mut runner = watch(record(ARMS));
    let done = runner.settle([Command::Play]);
    let (rows, mut values) = (done.runs[0].rows, Box::<Values>::default());
    values.set(Metric::Nll, 1.0);
    let refined = || Command::Refined {
        run: done.key(0),
        plan: done.plans[0].clone(),
        rows,
        values: values.clone(),
    };
    let nll = |record: Arc<Record>| record.point_at(0, Metric::Nll, rows).unwrap().spread.mean;
    assert_eq!(nll(runner.settle([refined()])), 1.0);
    // The second estimate was begun before the edit, and arrives after it.
    let edited = runner.settle([cut("random"), refined()]);
    let mut again = Values::default();
    replay::refine(&edited, 0, &[rows], &|_| true, |_, values| again = values).unwrap();
    assert!((nll(edited) - again.get(Metric::Nll).unwrap()).abs() < 0.05);
    assert_eq!(nll(runner.settle([Command::Undo])), 1.0);
}

#[test]
fn a_fork_repeats_later_changes_only_if_asked_and_keeps_its_own_values() {
    let later = "[[change]]\nepoch = 8\narm = 'random'\ntrain = { rate = 0.5, steps = 2 }";
    let mut runner = watch(record(&format!("{ARMS}\n{later}")));
    let done = runner.settle([Command::Play]);
    for (repeats, steps) in [(false, 10), (true, 2)] {
        let edit = Overrides::of(Key::Rate, 0.03).unwrap().into();
        let fork = done.fork(0, "Fork".to_owned(), &done.timeline(0)[5], edit, repeats);
        let forked = runner.settle([Command::Revise(fork)]);
        let last = forked.plans.last().unwrap().settings_at(u64::MAX);
        assert_eq!((last.rate, last.steps), (0.03, steps));
    }
}

#[test]
fn a_reader_catches_up_with_a_sender_whose_waves_were_larger() {
    let text = "seeds = 70\nepochs = 4\nmeasure.nll = 'off'";
    let rows: Vec<u64> = (0..70).map(|run| 32 * (run % 4)).collect();
    let reached = watch(record(text)).settle([Command::CatchUp(rows.clone())]);
    assert_eq!(reached.rows_if_under_way(), rows);
}
