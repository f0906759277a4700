mod edits;
mod random_orders;
mod simulation;

use std::sync::Arc;

use simulation::Simulation;

use super::replay::{ReplayError, early_moments, visit_moments};
use super::tracing::trace_link;
use super::*;
use crate::experiment::{Experiment, Fork, Revision};
use crate::history::{Build, Record, Status};
use rbmscope_core::measure::Metric;
use rbmscope_core::settings::{Edit, Key, Overrides};
use rbmscope_core::train::{Inputs, Snapshot, Trainer};

const TWO_ARMS: &str = "seeds = 3\nepochs = 60\ntrain.rate = 0.1\n\
    [[arm]]\nid = 'line'\nmask.pattern = 'line'\n[[arm]]\nid = 'ncg'\nmask = { pattern = 'random', rule = 'ncg' }\n";

fn record(text: &str) -> Record {
    let experiment = Experiment::parse(&format!("format = 1\n{text}")).unwrap();
    let data = rbmscope_data::load(&experiment.shared_settings(), &|_| true).unwrap();
    Record::new(experiment, Inputs::new(Arc::new(data))).unwrap()
}

fn watch(record: Record) -> Simulation {
    Simulation::new(record, Options::watched(2), 0)
}

fn finish(record: Record, threads: usize) -> Arc<Record> {
    Simulation::new(record, Options::unwatched(threads), 0).settle([Command::Play])
}

fn change(arm: &str, key: Key, value: impl Into<toml::Value>) -> Command {
    Command::Change {
        arm: arm.to_owned(),
        edit: Overrides::of(key, value).unwrap().into(),
    }
}

#[track_caller]
fn assert_replays(live: &Record) {
    let saved = Experiment::parse(&live.experiment.to_string()).unwrap();
    let replayed = finish(Record::new(saved, live.inputs.clone()).unwrap(), 1);
    for (index, (live, replayed)) in live.runs.iter().zip(&replayed.runs).enumerate() {
        assert_eq!(live.status, Status::Finished);
        assert!(
            live.points == replayed.points,
            "the metrics of run {index} differ"
        );
        assert!(
            live.latest.as_ref().unwrap().rbm == replayed.latest.as_ref().unwrap().rbm,
            "the models of run {index} differ"
        );
    }
}

fn moment_at(record: &Record, run: usize, rows: u64) -> Result<Snapshot, ReplayError> {
    let mut found = None;
    visit_moments(record, run, &[rows], &|| true, |moment| {
        found = Some(moment.clone());
        Ok(())
    })?;
    Ok(found.unwrap())
}

#[test]
fn steps_move_every_run_together() {
    let mut runner = watch(record(TWO_ARMS));
    let rows = |record: Arc<Record>| {
        record
            .runs
            .iter()
            .map(|run| run.latest.as_ref().unwrap().rows)
            .collect::<Vec<u64>>()
    };
    assert_eq!(
        rows(runner.settle([Command::StepBatch, Command::StepBatch])),
        [10; 6]
    );
    assert_eq!(
        rows(runner.settle([Command::StepEpoch, Command::StepEpoch])),
        [64; 6]
    );
}

#[test]
fn runs_finish_when_slices_are_too_quick_for_the_clock() {
    let mut runner = watch(record(TWO_ARMS));
    runner.has_coarse_clock = true;
    runner.settle([Command::StepBatch]);
    runner.send(Command::Play);
    assert!((0..10_000).any(|_| !runner.step()), "training stalled");
    assert_replays(&runner.update.record);
}

#[test]
fn whatever_is_done_live_replays_exactly() {
    let mut runner = watch(record(TWO_ARMS));
    runner.settle([change("line", Key::Neighbors, 6), Command::StepEpoch]);
    runner.send(Command::Pace(Some(200.0)));
    runner.send(Command::Play);
    for (epoch, command) in [
        (5.0, change("line", Key::Rule, "ncg")),
        (10.0, change("ncg", Key::Batch, 7)),
        (15.0, change("ncg", Key::Pattern, "cross")),
        (
            20.0,
            Command::Change {
                arm: "line".to_owned(),
                edit: Edit {
                    add: vec![[0, 9]],
                    ..Edit::default()
                },
            },
        ),
        (
            25.0,
            Command::Revise(Revision::Duplicate {
                arm: "line".to_owned(),
            }),
        ),
    ] {
        while runner.update.epoch < epoch && runner.step() {}
        runner.send(command);
    }
    runner.settle([
        Command::Pause,
        change("ncg", Key::Momentum, 0.5),
        change("ncg", Key::Threshold, 0.3),
    ]);
    runner.settle([Command::Pace(None), Command::Play]);
    let live = runner.settle([change("ncg", Key::Epochs, 70), Command::Play]);
    assert_eq!(live.runs[3].rows, 70 * 32);
    assert!(live.experiment.changes.len() >= 8);
    assert_replays(&live);
}

#[test]
fn a_run_that_is_cut_short_ends_with_a_measurement() {
    let mut runner = watch(record("epochs = 100\nmeasure.every = 50"));
    runner.settle([Command::StepEpoch, Command::StepEpoch]);
    let live = runner.settle([change("main", Key::Epochs, 1)]);
    assert_eq!(
        live.runs[0]
            .points
            .series(Metric::Nll)
            .map(|(rows, _)| rows)
            .collect::<Vec<u64>>(),
        [0, 64]
    );
    assert_replays(&live);
}

#[test]
fn a_fork_with_nothing_changed_continues_exactly_as_its_parent() {
    let mut runner = watch(record(&format!(
        "{TWO_ARMS}[[change]]\nepoch = 2\narm = 'ncg'\ntrain.steps = 3"
    )));
    runner.settle([Command::Play]);
    let from = Fork {
        arm: "ncg".to_owned(),
        epoch: 7.3,
    };
    let fork = Revision::Fork {
        name: "Same".to_owned(),
        from,
        overrides: Overrides::default(),
        changes: Vec::new(),
    };
    let live = runner.settle([Command::Revise(fork), Command::Play]);
    assert_eq!(runner.events, [Event::Added("same".to_owned())]);
    for (parent, fork) in live.runs[3..6].iter().zip(&live.runs[6..]) {
        assert!(parent.latest == fork.latest);
        assert!(
            parent
                .points
                .iter()
                .filter(|(rows, _)| *rows > 234)
                .eq(fork.points.iter())
        );
    }
    assert_replays(&live);
}

#[test]
fn a_change_behind_finished_runs_makes_a_new_arm() {
    let mut runner = watch(record("seeds = 65\nepochs = 2\nmeasure.nll = 'off'"));
    runner.settle([Command::StepEpoch, Command::StepEpoch]);
    let before = runner.settle([Command::StepEpoch]);
    assert_eq!((before.runs[0].rows, before.runs[64].rows), (64, 32));
    let live = runner.settle([change("main", Key::Rate, 0.5), Command::Play]);
    assert!(matches!(runner.events[..], [Event::Branched(_)]));
    assert!(live.runs[0].latest == before.runs[0].latest && live.plans[1].begins_at == 32);
    assert_replays(&live);
}

#[test]
fn measuring_and_other_arms_do_not_alter_a_model() {
    let alone = finish(
        record(
            "epochs = 60\ntrain.rate = 0.1\nmask = { pattern = 'random', rule = 'ncg' }\nmeasure.every = 0.7",
        ),
        1,
    );
    let together = finish(record(TWO_ARMS), 2);
    assert!(
        alone.runs[0].latest.as_ref().unwrap().rbm == together.runs[3].latest.as_ref().unwrap().rbm
    );
}

#[test]
fn a_run_that_diverges_stops_alone() {
    let done = finish(
        record("epochs = 5\n[[arm]]\nname = 'Wild'\ntrain.rate = 1e30\n[[arm]]\nname = 'Tame'"),
        2,
    );
    assert!(done.stopped()[0].contains("Wild") && done.stopped()[0].contains("diverged"));
    assert_eq!(
        (done.stopped().len(), &done.runs[1].status),
        (1, &Status::Finished)
    );
}

#[test]
fn history_is_thinned_to_its_budget_and_replay_fills_the_gaps() {
    let mut runner = watch(record(TWO_ARMS));
    let full = runner.settle([Command::Play]);
    let budget = full.history_bytes() / 5;
    let thin = runner.settle([Command::HistoryBytes(budget)]);
    let kept: Vec<u64> = thin.runs[3]
        .moments
        .iter()
        .map(|moment| moment.rows)
        .collect();
    assert!(thin.history_bytes() <= budget && kept.len() > 4 * thin.runs[4].moments.len());
    assert!(
        kept[0] == 0 && kept.iter().filter(|&&rows| rows <= 480).count() * 5 >= kept.len() * 2,
        "{kept:?}"
    );

    let lost = full.runs[3]
        .moments
        .iter()
        .rfind(|moment| !kept.contains(&moment.rows))
        .unwrap();
    assert!(moment_at(&thin, 3, lost.rows).unwrap() == **lost);

    let ends = [
        thin.runs[3].moments[0].clone(),
        thin.runs[3].latest.clone().unwrap(),
    ];
    let link = (0..256)
        .map(|link| [link / 16, link % 16])
        .max_by_key(|&[unit, pixel]| ends[1].flips(unit, pixel))
        .unwrap();
    let trace = trace_link(&thin, 3, &ends, link, 10, || true).unwrap();
    let switches = trace
        .windows(2)
        .filter(|pair| pair[0].present != pair[1].present)
        .count();
    assert!(switches > 1 && switches == usize::from(ends[1].flips(link[0], link[1])));
}

#[test]
fn every_arm_of_every_preset_trains_a_few_batches() {
    for preset in crate::experiment::presets::PRESETS {
        let variants: Vec<_> = preset
            .variants()
            .map(|variant| (variant, variant.experiment()))
            .collect();
        for (variant, experiment) in variants
            .into_iter()
            .filter(|(variant, _)| variant.on_digits == preset.needs_mnist())
        {
            assert_eq!(
                experiment.caveat.contains("Built-in digits"),
                variant.on_digits
            );
            let data = rbmscope_data::load(&experiment.shared_settings(), &|_| true).unwrap();
            let record = Record::new(experiment, Inputs::new(Arc::new(data))).unwrap();
            for plan in &record.plans {
                let start = Snapshot::start(&plan.start, &record.inputs, 0);
                let mut trainer = Trainer::new(start.clone(), record.inputs.clone());
                (0..3).for_each(|_| trainer.step().unwrap());
                assert!(
                    trainer.state().rbm.weights != start.rbm.weights,
                    "{}",
                    variant.name()
                );
            }
        }
    }
}

#[test]
fn a_curve_goes_on_while_later_seeds_wait_and_a_difference_says_where_it_was_taken() {
    let after = |epoch: f64| {
        watch(record(&format!("measure.every = 10\n{TWO_ARMS}")))
            .settle([Command::PlayUntil(epoch)])
    };
    let (early, mut mixed) = (after(15.0), after(40.0).as_ref().clone());
    for waiting in [2, 3, 4, 5] {
        mixed.runs[waiting] = early.runs[waiting].clone();
    }
    let tip = mixed.point_at(0, Metric::Nll, u64::MAX).unwrap();
    assert_eq!((tip.rows, tip.spread.count), (40 * 32, 2));
    assert_eq!(
        mixed
            .paired_difference(1, 0, Metric::Nll, u64::MAX)
            .unwrap()
            .taken_at,
        Some(10 * 32)
    );
    assert_eq!(
        early
            .paired_difference(1, 0, Metric::Nll, u64::MAX)
            .unwrap()
            .taken_at,
        None
    );
}

#[test]
fn a_replay_that_misses_the_next_checkpoint_gives_nothing() {
    let done = finish(record(TWO_ARMS), 2);
    let (before, after) = (
        done.runs[3].moments[10].clone(),
        done.runs[3].moments[11].clone(),
    );
    let between = before.rows + 5;
    assert!(moment_at(&done, 3, between).is_ok());

    let mut altered = done.as_ref().clone();
    Arc::make_mut(&mut Arc::make_mut(&mut altered.runs[3]).moments[11])
        .rbm
        .hidden_bias[0] += 1e-4;
    assert!(matches!(
        moment_at(&altered, 3, between),
        Err(ReplayError::Differs(_))
    ));
    let ends = [before.clone(), altered.runs[3].moments[11].clone()];
    assert!(matches!(
        trace_link(&altered, 3, &ends, [0, 0], 10, || true),
        Err(ReplayError::Differs(_))
    ));

    let older = Record {
        other_build: Some(Build {
            arithmetic: 0,
            ..Build::this()
        }),
        ..done.as_ref().clone()
    };
    assert!(matches!(
        moment_at(&older, 3, between),
        Err(ReplayError::OtherBuild(_))
    ));
    assert!(moment_at(&older, 3, after.rows).unwrap() == *after);
}

#[test]
fn a_seed_that_kept_no_moments_gets_them_by_replay() {
    let done = finish(record(TWO_ARMS), 2);
    assert_eq!(done.timeline(4).len(), 1);
    let moments = early_moments(&done, 4, 1 << 30, &|_| true).unwrap();
    let (run, plan) = (done.key(4), done.plan_of(4).clone());
    let filled = watch(done.as_ref().clone()).settle([Command::AddMoments { run, plan, moments }]);
    let timeline = filled.timeline(4);
    assert!(
        timeline.len() > 100
            && timeline[0].rows == 0
            && timeline.is_sorted_by(|a, b| a.rows < b.rows)
    );
    assert!(timeline[0].rbm == Snapshot::start(&done.plans[1].start, &done.inputs, 1).rbm);
}

#[test]
fn a_new_length_is_followed_as_if_it_had_been_planned() {
    let last = |text: &str, metric: Metric| {
        let done = finish(record(&format!("seeds = 4\ntrain.rate = 0.1\n{text}")), 2);
        (
            done.point_at(0, metric, u64::MAX).unwrap().spread.mean,
            done.runs[0].latest.clone().unwrap(),
        )
    };
    let cut = |to: u32| format!("epochs = 1000\n[[change]]\nepoch = 10\nepochs = {to}");
    let budget = |length: &str, metric| last(&format!("mask.rule = 'budget'\n{length}"), metric).0;
    let (planned, changed) = (
        budget("epochs = 250", Metric::Nll),
        budget(&cut(250), Metric::Nll),
    );
    assert!(
        (planned - changed).abs() < 0.5,
        "{planned} as planned, {changed} after a change"
    );
    assert_eq!(budget(&cut(10), Metric::DegreeMean), 4.0);
    assert_eq!(
        budget(
            &format!("measure.every = 10\n{}", cut(5)),
            Metric::DegreeMean
        ),
        4.0
    );
    assert_eq!(
        budget(
            &format!("measure.every = 10\n{}", cut(5)),
            Metric::LinksRemoved
        ),
        192.0 / 10.0,
        "per epoch"
    );

    let settles_at = |length: &str| {
        last(&format!("regularize.beta = 'auto'\n{length}"), Metric::Beta)
            .1
            .chosen_beta
    };
    assert_eq!(settles_at(&cut(250)).unwrap().settled_at, 125 * 32);
    let averaged = |length: &str| last(length, Metric::Nll).1.rbm.clone();
    assert!(
        averaged(&format!("train.average = 1000\n{}", cut(10)))
            == averaged("train.average = 10\nepochs = 10")
    );
}

#[test]
fn a_long_chain_of_forks_and_many_changes_keep_few_moments() {
    let fork = |n: usize| {
        format!(
            "[[arm]]\nid = 'a{n}'\nfrom = {{ arm = 'a{}', epoch = {n} }}\ntrain.steps = 1\n",
            n - 1
        )
    };
    let forks: String = (1..1000).map(fork).collect();
    let chain = record(&format!(
        "data.source = 'bas2'\nepochs = 1000\n[[arm]]\nid = 'a0'\n{forks}"
    ));
    assert_eq!(
        (
            chain.plans[999].steps.len(),
            chain.plans[999].end(),
            chain.timeline(999).len()
        ),
        (999, 8000, 0)
    );

    let change = |n: usize| {
        format!(
            "[[change]]\nepoch = {}\ntrain.rate = {}\n",
            n as f64 / 10.0,
            1.0 / (n + 9) as f64
        )
    };
    let changes: String = (1..=10_000).map(change).collect();
    let done = finish(record(&format!("epochs = 1001\n{changes}")), 1);
    assert!(
        done.runs[0].moments.len() <= 50
            && done.runs[0].latest.as_ref().unwrap().steps_applied == 10_000
    );
    for steps in [0, 1, 63, 64, 65, 128, 9999] {
        let rate = if steps == 0 {
            0.01
        } else {
            1.0 / (steps + 9) as f64
        };
        assert_eq!(done.plans[0].settings_after(steps).rate, rate);
    }
}

#[test]
fn the_latest_snapshots_count_towards_the_budget_for_history() {
    let mut runner = watch(record("seeds = 40\nepochs = 20\nmeasure.nll = 'off'"));
    let each = runner.settle([Command::Play]).runs[0]
        .latest
        .as_ref()
        .unwrap()
        .bytes();
    let thin = runner.settle([Command::HistoryBytes(100 * each)]);
    let snapshots = thin
        .runs
        .iter()
        .flat_map(|run| run.moments.iter().chain(&run.latest));
    let held: std::collections::HashSet<_> = snapshots.map(Arc::as_ptr).collect();
    assert!((50..=100).contains(&held.len()), "{} snapshots", held.len());
}
