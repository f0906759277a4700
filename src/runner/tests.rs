use std::sync::Arc;

use super::replay::{replay, trace_link};
use super::*;
use crate::data::Dataset;
use crate::experiment::{Experiment, Fork, Overrides};
use crate::history::Status;
use crate::measure::Metric;
use crate::train::Inputs;

const TWO_ARMS: &str = "seeds = 3\nepochs = 60\ntrain.rate = 0.1\n\
    [[arm]]\nid = 'line'\nmask.pattern = 'line'\n[[arm]]\nid = 'ncg'\nmask = { pattern = 'random', rule = 'ncg' }\n";

fn record(text: &str) -> Record {
    let experiment = Experiment::parse(&format!("format = 1\n{text}")).unwrap();
    let data = Dataset::load(&experiment.shared_settings(), &|_| true).unwrap();
    Record::new(experiment, Inputs::new(Arc::new(data))).unwrap()
}

fn watch(record: Record) -> Runner {
    Runner::start(record, Options::watched(2), Arc::new(|| {})).unwrap()
}

fn settle(runner: &Runner, commands: impl IntoIterator<Item = Command>) -> Arc<Record> {
    commands.into_iter().for_each(|command| runner.send(command));
    runner.wait_for(|update| !update.working && !update.playing).unwrap().record
}

fn change(arm: &str, key: &str, value: impl Into<toml::Value>) -> Command {
    Command::Change { arm: arm.to_owned(), edit: Overrides::of(key, value).unwrap().into() }
}

#[track_caller]
fn assert_replays(live: &Record) {
    let saved = Experiment::parse(&live.experiment.to_string()).unwrap();
    let replayed = finish(Record::new(saved, live.inputs.clone()).unwrap(), 1).unwrap();
    for (index, (live, replayed)) in live.runs.iter().zip(&replayed.runs).enumerate() {
        assert_eq!(live.status, Status::Finished);
        assert!(live.points == replayed.points, "the metrics of run {index} differ");
        assert!(
            live.latest.as_ref().unwrap().rbm == replayed.latest.as_ref().unwrap().rbm,
            "the models of run {index} differ"
        );
    }
}

#[test]
fn steps_move_every_run_together() {
    let runner = watch(record(TWO_ARMS));
    let rows =
        |record: Arc<Record>| record.runs.iter().map(|run| run.latest.as_ref().unwrap().rows).collect::<Vec<u64>>();
    assert_eq!(rows(settle(&runner, [Command::StepBatch, Command::StepBatch])), [10; 6]);
    assert_eq!(rows(settle(&runner, [Command::StepEpoch, Command::StepEpoch])), [64; 6]);
}

#[test]
fn whatever_is_done_live_replays_exactly() {
    let runner = watch(record(TWO_ARMS));
    settle(&runner, [change("line", "mask.neighbors", 6), Command::StepEpoch]);
    runner.send(Command::Pace(Some(200.0)));
    runner.send(Command::Play);
    for (epoch, command) in [
        (5.0, change("line", "mask.rule", "ncg")),
        (10.0, change("ncg", "train.batch", 7)),
        (15.0, change("ncg", "mask.pattern", "cross")),
        (20.0, Command::Change { arm: "line".to_owned(), edit: Edit { add: vec![[0, 9]], ..Edit::default() } }),
        (25.0, Command::Revise(Revision::Duplicate { arm: "line".to_owned() })),
    ] {
        runner.wait_for(|update| update.epoch >= epoch);
        runner.send(command);
    }
    settle(&runner, [Command::Pause, change("ncg", "train.momentum", 0.5), change("ncg", "mask.threshold", 0.3)]);
    settle(&runner, [Command::Pace(None), Command::Play]);
    let live = settle(&runner, [change("ncg", "epochs", 70), Command::Play]);
    assert_eq!(live.runs[3].rows, 70 * 32);
    assert!(live.experiment.changes.len() >= 8);
    assert_replays(&live);
}

#[test]
fn a_run_that_is_cut_short_ends_with_a_measurement() {
    let runner = watch(record("epochs = 100\nmeasure.every = 50"));
    settle(&runner, [Command::StepEpoch, Command::StepEpoch]);
    let live = settle(&runner, [change("main", "epochs", 1)]);
    assert_eq!(live.runs[0].points.series(Metric::Nll).map(|(rows, _)| rows).collect::<Vec<u64>>(), [0, 64]);
    assert_replays(&live);
}

#[test]
fn a_fork_with_nothing_changed_continues_exactly_as_its_parent() {
    let runner = watch(record(&format!("{TWO_ARMS}[[change]]\nepoch = 2\narm = 'ncg'\ntrain.steps = 3")));
    settle(&runner, [Command::Play]);
    let from = Fork { arm: "ncg".to_owned(), epoch: 7.3 };
    let fork = Revision::Fork { name: "Same".to_owned(), from, overrides: Overrides::default(), changes: Vec::new() };
    let live = settle(&runner, [Command::Revise(fork), Command::Play]);
    assert_eq!(runner.events.try_recv(), Ok(Event::Added("same".to_owned())));
    for (parent, fork) in live.runs[3..6].iter().zip(&live.runs[6..]) {
        assert!(parent.latest == fork.latest);
        assert!(parent.points.iter().filter(|(rows, _)| *rows > 234).eq(fork.points.iter()));
    }
    assert_replays(&live);
}

#[test]
fn a_change_behind_finished_runs_makes_a_new_arm() {
    let runner = watch(record("seeds = 65\nepochs = 2\nmeasure.nll = 'off'"));
    settle(&runner, [Command::StepEpoch, Command::StepEpoch]);
    let before = settle(&runner, [Command::StepEpoch]);
    assert_eq!((before.runs[0].rows, before.runs[64].rows), (64, 32));
    let live = settle(&runner, [change("main", "train.rate", 0.5), Command::Play]);
    assert!(matches!(runner.events.try_recv(), Ok(Event::Branched(_))));
    assert!(live.runs[0].latest == before.runs[0].latest && live.plans[1].begins_at == 32);
    assert_replays(&live);
}

#[test]
fn measuring_and_other_arms_do_not_alter_a_model() {
    let alone = finish(
        record("epochs = 60\ntrain.rate = 0.1\nmask = { pattern = 'random', rule = 'ncg' }\nmeasure.every = 0.7"),
        1,
    )
    .unwrap();
    let together = finish(record(TWO_ARMS), 2).unwrap();
    assert!(alone.runs[0].latest.as_ref().unwrap().rbm == together.runs[3].latest.as_ref().unwrap().rbm);
}

#[test]
fn a_run_that_diverges_stops_alone() {
    let done =
        finish(record("epochs = 5\n[[arm]]\nname = 'Wild'\ntrain.rate = 1e30\n[[arm]]\nname = 'Tame'"), 2).unwrap();
    assert!(done.stopped()[0].contains("Wild") && done.stopped()[0].contains("diverged"));
    assert_eq!((done.stopped().len(), &done.runs[1].status), (1, &Status::Finished));
}

#[test]
fn history_is_thinned_to_its_budget_and_replay_fills_the_gaps() {
    let runner = watch(record(TWO_ARMS));
    let full = settle(&runner, [Command::Play]);
    let budget = full.history_bytes() / 6;
    let thin = settle(&runner, [Command::HistoryBytes(budget)]);
    let kept: Vec<u64> = thin.runs[3].moments.iter().map(|moment| moment.rows).collect();
    assert!(thin.history_bytes() <= budget && kept.len() > 4 * thin.runs[4].moments.len());
    assert!(kept[0] == 0 && kept.iter().filter(|&&rows| rows <= 480).count() * 5 >= kept.len() * 2, "{kept:?}");

    let lost = full.runs[3].moments.iter().rfind(|moment| !kept.contains(&moment.rows)).unwrap();
    assert!(replay(&thin, 3, thin.checkpoint(3, lost.rows).as_deref(), lost.rows, |_| true).as_ref() == Some(lost));

    let ends = [thin.runs[3].moments[0].clone(), thin.runs[3].latest.clone().unwrap()];
    let link =
        (0..256).map(|link| [link / 16, link % 16]).max_by_key(|&[unit, pixel]| ends[1].flips(unit, pixel)).unwrap();
    let trace = trace_link(&thin, 3, &ends, link, 10, || true).unwrap();
    let switches = trace.windows(2).filter(|pair| pair[0].present != pair[1].present).count();
    assert!(switches > 1 && switches == usize::from(ends[1].flips(link[0], link[1])));
}

#[test]
fn every_arm_of_every_preset_trains_a_few_batches() {
    use crate::train::{Snapshot, Trainer};
    for preset in crate::experiment::presets::PRESETS {
        let variants: Vec<_> = preset.variants().map(|variant| (variant, variant.experiment())).collect();
        for (variant, experiment) in
            variants.into_iter().filter(|(variant, _)| variant.on_digits == preset.needs_mnist())
        {
            assert_eq!(experiment.caveat.contains("Built-in digits"), variant.on_digits);
            let data = Dataset::load(&experiment.shared_settings(), &|_| true).unwrap();
            let record = Record::new(experiment, Inputs::new(Arc::new(data))).unwrap();
            for plan in &record.plans {
                let start = Snapshot::start(&plan.start, &record.inputs, 0);
                let mut trainer = Trainer::new(start.clone(), record.inputs.clone());
                (0..3).for_each(|_| trainer.step().unwrap());
                assert!(trainer.state().rbm.weights != start.rbm.weights, "{}", variant.name());
            }
        }
    }
}

#[test]
fn a_curve_goes_on_while_later_seeds_wait_and_a_difference_says_where_it_was_taken() {
    let after =
        |epoch: f64| settle(&watch(record(&format!("measure.every = 10\n{TWO_ARMS}"))), [Command::PlayUntil(epoch)]);
    let (early, mut mixed) = (after(15.0), after(40.0).as_ref().clone());
    for waiting in [2, 3, 4, 5] {
        mixed.runs[waiting] = early.runs[waiting].clone();
    }
    let tip = mixed.point_at(0, Metric::Nll, u64::MAX).unwrap();
    assert_eq!((tip.rows, tip.spread.count), (40 * 32, 2));
    assert_eq!(mixed.paired_difference(1, 0, Metric::Nll, u64::MAX).unwrap().taken_at, Some(10 * 32));
    assert_eq!(early.paired_difference(1, 0, Metric::Nll, u64::MAX).unwrap().taken_at, None);
}
