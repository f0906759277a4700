//! Seconds per epoch and their split by phase: `cargo bench --bench training`.
//!
//! The large cases train 784×500 on MNIST in batches of 50, if `RBMSCOPE_DATA` holds it, and
//! otherwise on the built-in digits. Either way the time is scaled to 60,000 rows.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use rbmscope::internals::data::{self, Dataset};
use rbmscope::internals::experiment::Experiment;
use rbmscope::internals::kernel::{Isa, RandomStream};
use rbmscope::internals::measure::{Effort, Estimator, Job};
use rbmscope::internals::train::{Inputs, Phase, Snapshot, Timer, Trainer};

const ROWS: u64 = 10_000;
const REPEATS: usize = 5;
const NCG: &str = "mask = { pattern = 'random', density = 0.1, rule = 'ncg' }";
const BUDGET: &str = "mask = { rule = 'budget', budget = 0.1 }";

fn trainer(text: &str) -> anyhow::Result<Trainer> {
    let settings = Experiment::parse(&format!("format = 1\n{text}"))?.shared_settings();
    let inputs = Inputs::new(Arc::new(Dataset::load(&settings, &|_| true)?));
    Ok(Trainer::new(Snapshot::start(&settings, &inputs, 0), inputs))
}

fn train(start: &Trainer, rows: u64, threads: usize, done: &mut impl FnMut(Phase)) {
    let mut trainer = start.clone();
    while trainer.state().rows < rows {
        trainer
            .step_with(threads, Timer(Some(done)))
            .expect("these settings do not diverge");
    }
}

fn median_seconds(mut work: impl FnMut()) -> f64 {
    let mut times = [0.0; REPEATS].map(|_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    });
    times.sort_by(f64::total_cmp);
    times[REPEATS / 2]
}

fn phases(start: &Trainer, rows: u64, scale: f64) -> String {
    let (mut seconds, mut last) = (BTreeMap::<Phase, f64>::new(), Instant::now());
    train(start, rows, 1, &mut |phase| {
        *seconds.entry(phase).or_default() += std::mem::replace(&mut last, Instant::now())
            .elapsed()
            .as_secs_f64();
    });
    seconds
        .iter()
        .map(|(phase, seconds)| format!("{phase:?} {:.2}", seconds * scale))
        .collect::<Vec<_>>()
        .join(", ")
}

fn main() -> anyhow::Result<()> {
    let source = if data::home().join("mnist").is_dir() {
        "mnist"
    } else {
        "digits"
    };
    let large = |hidden: usize, steps: usize, more: &str| {
        trainer(&format!(
            "data.source = '{source}'\nmodel.hidden = {hidden}\ntrain = {{ steps = {steps}, batch = 50, rate = 0.1 }}\n{more}"
        ))
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    let scale = 60_000.0 / ROWS as f64;
    println!("{}, {source}, seconds per 60,000 rows", Isa::best().name());
    for (name, start) in [
        ("CD-1", large(500, 1, "")?),
        ("CD-10", large(500, 10, "")?),
        ("NCG CD-10", large(500, 10, NCG)?),
    ] {
        let run = |threads: usize| train(&start, ROWS, threads, &mut |_| {});
        let alone = median_seconds(|| run(1));
        let two_runs = median_seconds(|| _ = pool.join(|| run(1), || run(1)));
        let two_threads = median_seconds(|| pool.install(|| run(2)));
        println!(
            "{name:<10} {:.2} s ({})",
            alone * scale,
            phases(&start, ROWS, scale)
        );
        println!(
            "{:<10} on two cores: two runs {:.2} ×, one run {:.2} ×",
            "",
            2.0 * alone / two_runs,
            alone / two_threads
        );
    }
    // With 5 epochs planned it chooses links every 50 batches, as in a long run.
    let budget = large(500, 10, &format!("epochs = 5\n{BUDGET}"))?;
    let [ncg, budget] = [large(500, 10, NCG)?, budget]
        .map(|start| median_seconds(|| train(&start, 60_000, 1, &mut |_| {})));
    println!("An epoch of the budget rule: {:.2} × NCG's", budget / ncg);
    let bars = trainer("")?;
    println!(
        "bas4, 10,000 epochs of CD-10: {:.3} s",
        median_seconds(|| train(&bars, 320_000, 1, &mut |_| {}))
    );
    let (narrow, wide) = (large(500, 10, "")?, large(5000, 10, "")?);
    let seconds = |start: &Trainer| median_seconds(|| train(start, 1000, 1, &mut |_| {}));
    println!(
        "Ten times the hidden units: {:.1} × the time",
        seconds(&wide) / seconds(&narrow)
    );
    likelihoods(large(500, 10, "")?)
}

fn likelihoods(mut large: Trainer) -> anyhow::Result<()> {
    let seconds = |trainer: &Trainer, estimator: Estimator| {
        let (rbm, rows) = (
            &trainer.state().rbm,
            Some(&trainer.inputs().data.train.bits),
        );
        median_seconds(|| {
            _ = Job {
                rbm,
                rows,
                stream: RandomStream::new(0),
                parallel: false,
                go_on: &|_| true,
            }
            .estimate(estimator)
        })
    };
    println!(
        "Exact ln Z of 25×25: {:.3} s",
        seconds(&trainer("data.source = 'bas5'")?, Estimator::Exact)
    );
    (0..1200).try_for_each(|_| large.step())?;
    println!(
        "Quick AIS of 784×500: {:.2} s",
        seconds(&large, Estimator::Ais(Effort::Quick))
    );
    Ok(())
}
