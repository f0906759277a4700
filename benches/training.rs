//! Seconds per epoch and their split by phase: `cargo bench --bench training`.
//!
//! The large cases train 784×500 on MNIST in batches of 50, if it has been downloaded, and otherwise on the built-in
//! digits. Either way an epoch is 60,000 rows.
//!
//! `peers.py` uses two more commands: `rows` writes the training rows, a byte for each pixel, and `epoch CASE` the
//! seconds of one epoch. `densities`, `patterns` and `others` run only those parts.
//! `RBMSCOPE_BENCH_ISA=AVX2` chooses another instruction set than the best.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use rbmscope_core::kernel::{Isa, Precision, RandomStream};
use rbmscope_core::measure::{Effort, EstimateRequest, Estimator};
use rbmscope_core::settings::{Key, Overrides};
use rbmscope_core::train::{Inputs, Phase, Snapshot, Timer, Trainer};
use rbmscope_data as data;
use rbmscope_lab::experiment::Experiment;

const EPOCH: u64 = 60_000;
const REPEATS: usize = 5;
const CASES: [(&str, &str); 14] = [
    ("CD-10", ""),
    (
        "CD-10 from small weights",
        "model.init = 'normal'\nmodel.init_scale = 0.01",
    ),
    (
        "NCG CD-10",
        "mask = { pattern = 'random', density = 0.1, rule = 'ncg' }",
    ),
    ("CD-1", "train.steps = 1"),
    (
        "PCD-1",
        "train.steps = 1\ntrain.sampler = 'pcd'\nmodel.init = 'normal'\nmodel.init_scale = 0.01",
    ),
    (
        "CD-10 at 10 %",
        "train.steps = 10\nmodel.init = 'normal'\nmodel.init_scale = 0.01\nmask = { pattern = 'random', density = 0.1 }",
    ),
    (
        "CD-10 at 2 %",
        "train.steps = 10\nmodel.init = 'normal'\nmodel.init_scale = 0.01\nmask = { pattern = 'random', density = 0.02 }",
    ),
    (
        "CD-1 at 10 %",
        "train.steps = 1\nmodel.init = 'normal'\nmodel.init_scale = 0.01\nmask = { pattern = 'random', density = 0.1 }",
    ),
    (
        "CD-1 at 2 %",
        "train.steps = 1\nmodel.init = 'normal'\nmodel.init_scale = 0.01\nmask = { pattern = 'random', density = 0.02 }",
    ),
    // With 5 epochs planned it chooses links every 50 batches, as in a long run.
    (
        "Budget CD-10",
        "epochs = 5\nmask = { rule = 'budget', budget = 0.1 }",
    ),
    (
        "Formula CD-10",
        "epochs = 5\nmask = { rule = 'formula', budget = 0.1, score = 'abs(w) * sd' }",
    ),
    (
        "Formula with gradients",
        "epochs = 5\nmask = { rule = 'formula', budget = 0.1, score = 'abs(w + 20 * mean_grad + grad) * sd' }",
    ),
    (
        "Long formula",
        "epochs = 5\nmask = { rule = 'formula', budget = 0.1, score = 'abs(w) * sd * exp(-dist / 9) * if(present and age < 1, 2, 1) + corr * random / 99' }",
    ),
    ("CD-10 with 5,000 units", "model.hidden = 5000"),
];

fn source() -> &'static str {
    if data::needs_download("mnist") {
        "digits"
    } else {
        "mnist"
    }
}

fn isa() -> Result<Isa> {
    let Ok(name) = std::env::var("RBMSCOPE_BENCH_ISA") else {
        return Ok(Isa::best());
    };
    let mut available = Isa::available().into_iter();
    available
        .find(|isa| isa.name() == name)
        .with_context(|| format!("this processor lacks {name}"))
}

fn trainer(text: &str) -> Result<Trainer> {
    let settings = Experiment::parse(&format!("format = 1\n{text}"))?.shared_settings();
    let inputs = Inputs::new(Arc::new(rbmscope_data::load(&settings, &|_| true)?));
    let start = Snapshot::start(&settings, &inputs, 0);
    Ok(Trainer::with_arithmetic(
        start,
        inputs,
        isa()?,
        Precision::Sampling,
    ))
}

fn large(case: &str) -> Result<Trainer> {
    let (_, own) = CASES
        .iter()
        .find(|(name, _)| *name == case)
        .with_context(|| format!("no case is called {case}"))?;
    large_with(own)
}

fn large_with(own: &str) -> Result<Trainer> {
    let mut text = format!(
        "data.source = '{}'\ntrain.batch = 50\ntrain.rate = 0.1\n{own}",
        source()
    );
    for (key, value) in [("model.hidden", 500), ("train.steps", 10)] {
        if !own.contains(key) {
            text += &format!("\n{key} = {value}");
        }
    }
    trainer(&text)
}

fn train(start: &Trainer, rows: u64, threads: usize, done: &mut impl FnMut(Phase)) {
    let mut trainer = start.clone();
    while trainer.state().rows < rows {
        trainer
            .step_with(threads, Timer(Some(done)))
            .expect("these settings do not diverge");
    }
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn best_seconds(work: impl Fn()) -> f64 {
    (0..REPEATS)
        .map(|_| seconds(&work))
        .fold(f64::MAX, f64::min)
}

/// The seconds of each phase of one epoch.
fn phases(start: &Trainer) -> BTreeMap<Phase, f64> {
    let (mut seconds, mut last) = (BTreeMap::new(), Instant::now());
    train(start, EPOCH, 1, &mut |phase| {
        let began = std::mem::replace(&mut last, Instant::now());
        *seconds.entry(phase).or_default() += (last - began).as_secs_f64();
    });
    seconds
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    match arguments.get(1).map(String::as_str) {
        Some("rows") => write_rows(),
        Some("patterns") => patterns(),
        Some("densities") => densities(),
        Some("others") => others(),
        Some("epoch") => {
            let start = large(arguments.get(2).context("name a case")?)?;
            println!("{}", seconds(|| train(&start, EPOCH, 1, &mut |_| {})));
            Ok(())
        }
        _ => {
            epochs()?;
            two_cores()?;
            densities()?;
            patterns()?;
            others()
        }
    }
}

fn write_rows() -> Result<()> {
    eprintln!("{} on {}", isa()?.name(), source());
    let start = large("CD-1")?;
    let rows = &start.inputs().data.training_rows().bits;
    let pixels = (0..EPOCH as usize).flat_map(|row| rows.values(row % rows.len()));
    Ok(std::io::stdout().write_all(&pixels.map(|on| on as u8).collect::<Vec<u8>>())?)
}

/// The cases take turns, so that a busy moment of the machine does not fall on one alone.
fn epochs() -> Result<()> {
    println!(
        "{} on {}: seconds for an epoch, and against CD-10's",
        isa()?.name(),
        source()
    );
    let starts = CASES
        .iter()
        .map(|(name, _)| large(name))
        .collect::<Result<Vec<_>>>()?;
    let total = |phases: &BTreeMap<Phase, f64>| phases.values().sum::<f64>();
    let mut best: Vec<_> = starts.iter().map(phases).collect();
    for _ in 1..REPEATS {
        for (best, again) in best.iter_mut().zip(starts.iter().map(phases)) {
            if total(&again) < total(best) {
                *best = again;
            }
        }
    }
    for ((name, _), phases) in CASES.iter().zip(&best) {
        let parts: Vec<String> = phases
            .iter()
            .map(|(phase, seconds)| format!("{phase:?} {seconds:.2}"))
            .collect();
        let (seconds, ratio) = (total(phases), total(phases) / total(&best[0]));
        println!("{name:<25}{seconds:6.2}{ratio:7.2} ×  {}", parts.join(", "));
    }
    Ok(())
}

fn two_cores() -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    for name in ["CD-10", "NCG CD-10", "CD-1"] {
        let start = large(name)?;
        let run = |threads: usize| train(&start, EPOCH / 2, threads, &mut |_| {});
        let alone = best_seconds(|| run(1));
        let two_runs = best_seconds(|| _ = pool.join(|| run(1), || run(1)));
        let two_threads = best_seconds(|| pool.install(|| run(2)));
        println!(
            "{name} on two cores: two runs {:.2} ×, one run {:.2} ×",
            2.0 * alone / two_runs,
            alone / two_threads
        );
    }
    Ok(())
}

/// Time against the share of links, under a fixed random mask and from small weights.
fn densities() -> Result<()> {
    const PERCENTS: [u32; 9] = [100, 70, 50, 30, 20, 10, 5, 2, 1];
    for steps in [10, 1] {
        let start = |percent: u32| {
            large_with(&format!(
                "train.steps = {steps}\nmodel.init = 'normal'\nmodel.init_scale = 0.01\n\
                 mask = {{ pattern = 'random', density = {} }}",
                f64::from(percent) / 100.0
            ))
        };
        let starts = PERCENTS
            .into_iter()
            .map(start)
            .collect::<Result<Vec<_>>>()?;
        let mut best = [f64::MAX; PERCENTS.len()];
        for _ in 0..3 {
            for (best, start) in best.iter_mut().zip(&starts) {
                *best = best.min(seconds(|| train(start, EPOCH, 1, &mut |_| {})));
            }
        }
        for (percent, seconds) in PERCENTS.into_iter().zip(best) {
            println!(
                "CD-{steps} with {percent:3} % of the links: {seconds:.2} s, {:.2} × dense",
                seconds / best[0]
            );
        }
    }
    Ok(())
}

/// How long a typed pattern takes to become a mask, the first time.
fn patterns() -> Result<()> {
    for formula in [
        "dist > 1 and dist <= 3",
        "random < exp(-dist / 3)",
        "corr > 0.2",
    ] {
        let mut trainer = large("CD-1")?;
        let mut set = Overrides::of(Key::Pattern, "formula")?;
        set.merge(&Overrides::of(Key::Formula, formula)?);
        let milliseconds = 1000.0 * seconds(|| trainer.apply(&set.into()));
        println!("The pattern {formula} at 784×500: {milliseconds:.0} ms");
    }
    Ok(())
}

fn others() -> Result<()> {
    let estimate = |trainer: &Trainer, estimator: Estimator| {
        let job = EstimateRequest {
            rbm: &trainer.state().rbm,
            rows: Some(&trainer.inputs().data.training_rows().bits),
            stream: RandomStream::new(0),
            parallel: false,
            on_progress: &|_| true,
        };
        best_seconds(|| _ = job.estimate(estimator))
    };
    let bars = trainer("")?;
    let small = best_seconds(|| train(&bars, 320_000, 1, &mut |_| {}));
    println!("bas4, 10,000 epochs of CD-10: {small:.3} s");
    let exact = estimate(&trainer("data.source = 'bas5'")?, Estimator::Exact);
    println!("Exact ln Z of 25×25: {exact:.3} s");
    for case in ["CD-10", "CD-10 at 10 %", "CD-10 at 2 %"] {
        let mut trained = large(case)?;
        (0..1200).try_for_each(|_| trained.step())?;
        let quick = estimate(&trained, Estimator::Ais(Effort::Quick));
        println!("Quick AIS of 784×500 after {case}: {quick:.2} s");
    }
    Ok(())
}
