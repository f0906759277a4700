//! Whatever the order of commands and completions, an experiment ends as its file says.

use rand::RngExt;

use super::*;

fn random_command(simulation: &mut Simulation) -> Command {
    let (record, rng) = (simulation.update.record.clone(), &mut simulation.rng);
    let run = rng.random_range(0..record.runs.len());
    let arm = record.key(run).arm;
    match rng.random_range(0..18) {
        0..3 => Command::Play,
        3 => Command::Pause,
        4 => Command::StepBatch,
        5 => Command::StepEpoch,
        6 => Command::PlayUntil(rng.random_range(0.0..20.0)),
        7 => Command::Pace(rng.random_bool(0.5).then_some(100.0)),
        8 => Command::Watch(vec![record.key(run)]),
        9 => Command::Capture,
        10 => Command::HistoryBytes(rng.random_range(0..1 << 20)),
        11 => change(&arm, Key::Batch, rng.random_range(1..9)),
        12 => change(
            &arm,
            Key::Rule,
            ["fixed", "ncg", "budget"][rng.random_range(0..3)],
        ),
        13 => change(&arm, Key::Sampler, ["cd", "pcd"][rng.random_range(0..2)]),
        14 => Command::Change {
            arm,
            edit: Edit {
                remove: vec![[1, rng.random_range(0..4)]],
                ..Edit::default()
            },
        },
        15 => {
            let from = Fork {
                arm,
                epoch: rng.random_range(0.0..10.0),
            };
            let overrides = Overrides::of(Key::Momentum, 0.5).unwrap();
            Command::Revise(Revision::Fork {
                name: "Fork".to_owned(),
                from,
                overrides,
                changes: Vec::new(),
            })
        }
        16 => Command::Revise(Revision::Remove { arm }),
        _ => Command::Revise(Revision::SetSeeds((0..rng.random_range(1..4)).collect())),
    }
}

#[test]
fn any_order_of_commands_and_completions_replays_exactly() {
    let text = "seeds = 2\nepochs = 20\ndata.source = 'bas2'\ntrain.rate = 0.1\nmeasure.every = 2\n\
        [[arm]]\nid = 'dense'\n[[arm]]\nid = 'ncg'\nmask = { pattern = 'random', rule = 'ncg' }";
    let (mut changes, mut captures) = (0, 0);
    for seed in 0..60 {
        let mut simulation =
            Simulation::new(record(text), Options::watched(1 + seed as usize % 4), seed);
        simulation.serialised = 0.05;
        for _ in 0..30 {
            let command = random_command(&mut simulation);
            simulation.send(command);
            for _ in 0..simulation.rng.random_range(0..12) {
                simulation.step();
            }
        }
        let live = simulation.settle([Command::Pace(None), Command::Play]);
        println!("seed {seed}");
        assert_replays(&live);
        for run in simulation
            .captures
            .iter()
            .flat_map(|captured| &captured.runs)
        {
            assert_eq!(
                run.latest.as_ref().map_or(0, |latest| latest.rows),
                run.rows
            );
        }
        changes += live.experiment.changes.len();
        captures += simulation.captures.len();
    }
    assert!(
        changes > 60 && captures > 60,
        "{changes} changes and {captures} captures"
    );
}

#[test]
fn a_pace_is_kept_by_the_time_that_is_passed_in() {
    let mut simulation = watch(record(TWO_ARMS));
    simulation.settle([Command::Pace(Some(10.0)), Command::Play]);
    assert!(
        (5.9..6.5).contains(&simulation.now.as_secs_f64()),
        "60 epochs took {:?}",
        simulation.now
    );
}

#[test]
fn threads_give_what_the_simulation_does() {
    let runner = Runner::start(record(TWO_ARMS), Options::watched(2), Arc::new(|| {})).unwrap();
    runner.send(Command::PlayUntil(5.0));
    runner.wait_for(|update| update.epoch >= 1.0);
    runner.send(change("ncg", Key::Batch, 7));
    runner.send(Command::Play);
    runner.wait_for(|update| !update.playing && !update.working);
    let captured = runner.capture();
    drop(runner);
    assert_replays(&captured.recv().unwrap());
}
