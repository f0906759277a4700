//! How promptly the window answers while two 784×500 arms train: `cargo bench --bench window`.
//!
//! Frames are built and tessellated as in the real window, but not drawn. `frames` times only the frames of Watch.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rbmscope::internals::gui::{App, Launch};
use rbmscope_core::settings::{Key, Overrides};
use rbmscope_core::train::{Snapshot, Trainer};
use rbmscope_lab::experiment::presets::PRESETS;
use rbmscope_lab::experiment::{Experiment, View};
use rbmscope_lab::history::Record;
use rbmscope_lab::runner::{Command, Options, Runner};

const SHARED: &str = "format = 1\nmodel.hidden = 500\ntrain = { batch = 50, rate = 0.1 }\n";
const NCG: &str =
    "[[arm]]\nid = 'ncg'\nmask = { pattern = 'random', density = 0.1, rule = 'ncg' }\n";

fn two_arms() -> String {
    format!(
        "{SHARED}epochs = 300\ndata = {{ source = 'digits', labels = true }}\n[[arm]]\nid = 'dense'\n{NCG}"
    )
}

fn record(text: &str) -> Result<Record> {
    let experiment = Experiment::parse(text)?;
    let inputs = rbmscope_lab::store::load_inputs(&experiment, None, &|_| true)?;
    Ok(Record::new(experiment, inputs)?)
}

fn report(name: &str, mut times: Vec<Duration>) {
    times.sort();
    let at = |share: f64| 1e3 * times[((times.len() - 1) as f64 * share) as usize].as_secs_f64();
    println!(
        "{name}: median {:.1} ms, 99th percentile {:.1} ms, most {:.1} ms, of {}",
        at(0.5),
        at(0.99),
        at(1.0),
        times.len()
    );
}

/// From sending a command to the update that shows its effect in the run on screen.
fn commands() -> Result<()> {
    let record = record(&two_arms())?;
    let runner = Runner::start(record.clone(), Options::watched(2), Arc::new(|| {}))?;
    runner.send(Command::Watch(vec![record.key(1)]));
    let (mut pauses, mut changes) = (Vec::new(), Vec::new());
    for round in 1..=40_u32 {
        runner.send(Command::Play);
        std::thread::sleep(Duration::from_millis(100 + u64::from(round) * 3));
        let (began, threshold) = (Instant::now(), 0.5 + f64::from(round) / 1000.0);
        runner.send(Command::Change {
            arm: "ncg".to_owned(),
            edit: Overrides::of(Key::Threshold, threshold)?.into(),
        });
        runner.wait_for(|update| {
            update.record.runs[1]
                .latest
                .as_ref()
                .is_some_and(|latest| latest.settings.threshold == threshold)
        });
        changes.push(began.elapsed());
        std::thread::sleep(Duration::from_millis(50));
        let began = Instant::now();
        runner.send(Command::Pause);
        runner.wait_for(|update| {
            !update.playing && update.record.runs[0].rows == update.record.runs[1].rows
        });
        pauses.push(began.elapsed());
    }
    report("A change", changes);
    report("A pause, until the arms stand level", pauses);
    Ok(())
}

/// Builds a frame, and returns the pixels of the largest texture that changed.
fn frame(context: &egui::Context, app: &mut App, events: Vec<egui::Event>) -> usize {
    let screen_rect = Some(egui::Rect::from_min_size(
        egui::Pos2::ZERO,
        egui::vec2(1440.0, 900.0),
    ));
    let mut output = context.run_ui(
        egui::RawInput {
            screen_rect,
            events,
            ..Default::default()
        },
        |ui| {
            app.listen(ui.ctx());
            app.show(ui);
        },
    );
    std::hint::black_box(context.tessellate(std::mem::take(&mut output.shapes), 1.0));
    let changed = output
        .textures_delta
        .set
        .values()
        .flatten()
        .map(|delta| delta.image.width() * delta.image.height())
        .max();
    output.textures_delta.clear();
    changed.unwrap_or(0)
}

fn frames() -> Result<()> {
    let place = tempfile::tempdir()?;
    std::fs::write(place.path().join("two.toml"), two_arms())?;
    let context = egui::Context::default();
    let mut app = App::new(
        &context,
        None,
        Launch {
            target: Some(place.path().join("two.toml")),
            threads: 2,
            recovery: None,
        },
    );
    report("A frame", time_frames(&context, &mut app));

    let rewind = egui::Event::Key {
        key: egui::Key::ArrowLeft,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers: egui::Modifiers::NONE,
    };
    // As in the real window, a frame is built only once the app has asked for it.
    let (asks, asked) = crossbeam_channel::unbounded();
    context.set_request_repaint_callback(move |request| {
        _ = asks.send(Instant::now().checked_add(request.delay))
    });
    let mut moves = Vec::new();
    while moves.len() < 41 && app.rows_on_screen().context("nothing is on screen")? > 0 {
        asked.try_iter().for_each(drop);
        let (began, mut due) = (Instant::now(), None);
        let mut changed = frame(&context, &mut app, vec![rewind.clone()]);
        // The mask matrix is the largest picture and the last to arrive.
        while changed < 784 * 500 && began.elapsed() < Duration::from_secs(1) {
            std::thread::sleep(Duration::from_millis(2));
            due = asked.try_iter().flatten().chain(due).min();
            if due.take_if(|due| *due <= Instant::now()).is_some() {
                changed = frame(&context, &mut app, Vec::new());
            }
        }
        moves.push(began.elapsed());
        for _ in 0..15 {
            std::thread::sleep(Duration::from_millis(20));
            frame(&context, &mut app, Vec::new());
        }
    }
    report(
        "Moving to a kept moment, while training goes on",
        moves.split_off(1),
    );
    Ok(())
}

/// Times the frames of one tab while an experiment trains.
fn view_frames(view: View, experiment: Experiment) -> Result<()> {
    let (place, context) = (tempfile::tempdir()?, egui::Context::default());
    let target = place.path().join("view.toml");
    std::fs::write(&target, Experiment { view, ..experiment }.to_string())?;
    let mut app = App::new(
        &context,
        None,
        Launch {
            target: Some(target),
            threads: 2,
            recovery: None,
        },
    );
    report(
        &format!("A frame of {}", view.title()),
        time_frames(&context, &mut app),
    );
    Ok(())
}

fn time_frames(context: &egui::Context, app: &mut App) -> Vec<Duration> {
    let mut times = Vec::new();
    for _ in 0..420 {
        let began = Instant::now();
        frame(context, app, Vec::new());
        times.push(began.elapsed());
        std::thread::sleep(Duration::from_millis(30));
    }
    times.split_off(20)
}

fn history() -> Result<()> {
    let record = record(&format!(
        "{SHARED}epochs = 40\ndata.source = 'digits'\nmeasure = {{ every = 40, nll = 'off' }}\n{NCG}"
    ))?;
    let (mut bare, mut kept) = (Vec::new(), Vec::new());
    for _ in 0..3 {
        let began = Instant::now();
        let mut trainer = Trainer::new(
            Snapshot::start(&record.plans[0].start, &record.inputs, 0),
            record.inputs.clone(),
        );
        while trainer.state().rows < 160_000 {
            trainer.step()?;
        }
        bare.push(began.elapsed());
        let (began, runner) = (
            Instant::now(),
            Runner::start(record.clone(), Options::watched(1), Arc::new(|| {}))?,
        );
        runner.send(Command::Watch(vec![record.key(0)]));
        runner.send(Command::Play);
        runner.wait_for(|update| update.record.is_done());
        kept.push(began.elapsed());
    }
    let fastest = |times: Vec<Duration>| times.into_iter().min().unwrap_or_default().as_secs_f64();
    let (bare, kept) = (fastest(bare), fastest(kept));
    println!(
        "40 epochs of NCG: {bare:.2} s bare, {kept:.2} s with history and live snapshots, {:.3} ×",
        kept / bare
    );
    Ok(())
}

/// The peak of this process, so it must come first. It needs Linux's `/proc`.
fn memory() -> Result<()> {
    let place = tempfile::tempdir()?;
    std::fs::write(
        place.path().join("long.toml"),
        format!("{SHARED}epochs = 200\ndata.source = 'digits'\n{NCG}"),
    )?;
    let context = egui::Context::default();
    let mut app = App::new(
        &context,
        None,
        Launch {
            target: Some(place.path().join("long.toml")),
            threads: 2,
            recovery: None,
        },
    );
    while !app.update().is_some_and(|update| update.record.is_done()) {
        frame(&context, &mut app, Vec::new());
        std::thread::sleep(Duration::from_millis(80));
    }
    let history = app
        .update()
        .map_or(0, |update| update.record.history_bytes() >> 20);
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap_or("unknown")
        .trim();
    println!("200 epochs of NCG: {history} MB of history, and a peak of {peak}");
    Ok(())
}

fn main() -> Result<()> {
    if std::env::args().any(|argument| argument == "frames") {
        view_frames(View::Landscape, Experiment::parse(&two_arms())?)?;
        return frames();
    }
    memory()?;
    commands()?;
    frames()?;
    view_frames(View::Overview, PRESETS[0].experiment())?;
    view_frames(View::MaskEvolution, PRESETS[0].experiment())?;
    view_frames(View::Landscape, Experiment::parse(&two_arms())?)?;
    history()
}
