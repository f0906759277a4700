//! The time and memory to load MNIST from IDX and from CSV: `cargo bench --bench loading`.
//!
//! It uses MNIST if `RBMSCOPE_DATA` holds it, and otherwise repeats the built-in digits. Each load has a
//! process of its own, so that its peak memory is its own.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use flate2::write::GzEncoder;
use rbmscope_core::settings::Settings;
use rbmscope_data as data;
use rbmscope_data::{Source, SourceRows};

const ROWS: [usize; 2] = [6_000, 60_000];
const REPEATS: usize = 5;

fn write_idx(folder: &Path, images: &SourceRows, rows: usize) -> Result<PathBuf> {
    let create = |content: &str, shape: &[u32]| -> Result<_> {
        let file =
            File::create(folder.join(format!("train-{content}-idx{}-ubyte.gz", shape.len())))?;
        let mut file = BufWriter::new(GzEncoder::new(file, flate2::Compression::new(3)));
        file.write_all(&[0, 0, 8, shape.len() as u8])?;
        shape
            .iter()
            .try_for_each(|length| file.write_all(&length.to_be_bytes()))?;
        Ok(file)
    };
    let (mut pixels, mut labels) = (
        create("images", &[rows as u32, 28, 28])?,
        create("labels", &[rows as u32])?,
    );
    for (label, levels) in examples(images, rows) {
        labels.write_all(&[label])?;
        pixels.write_all(&levels)?;
    }
    Ok(folder.to_owned())
}

fn write_csv(folder: &Path, images: &SourceRows, rows: usize) -> Result<PathBuf> {
    let path = folder.join("train.csv");
    let mut file = BufWriter::new(File::create(&path)?);
    writeln!(
        file,
        "label{}",
        (0..784)
            .map(|pixel| format!(",pixel{pixel}"))
            .collect::<String>()
    )?;
    for (label, levels) in examples(images, rows) {
        write!(file, "{label}")?;
        levels
            .iter()
            .try_for_each(|level| write!(file, ",{level}"))?;
        writeln!(file)?;
    }
    Ok(path)
}

fn examples(images: &SourceRows, rows: usize) -> impl Iterator<Item = (u8, Vec<u8>)> {
    let levels = |row: usize| {
        images
            .row(row)
            .iter()
            .map(|level| (255.0 * level).round() as u8)
            .collect()
    };
    let labelled = images
        .labels
        .iter()
        .flatten()
        .enumerate()
        .cycle()
        .take(rows);
    labelled.map(move |(row, &label)| (label as u8, levels(row)))
}

/// Prints the seconds, and on Linux the peak megabytes.
fn load(source: String) -> Result<()> {
    let began = Instant::now();
    std::hint::black_box(rbmscope_data::load(
        &Settings {
            source,
            labels: true,
            ..Settings::default()
        },
        &|_| true,
    )?);
    let (seconds, status) = (
        began.elapsed().as_secs_f64(),
        std::fs::read_to_string("/proc/self/status"),
    );
    let peak = status.ok().and_then(|status| {
        status
            .split_once("VmHWM:")?
            .1
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    });
    println!("{seconds} {}", peak.unwrap_or(f64::NAN) / 1024.0);
    Ok(())
}

fn fastest_load(path: &Path) -> Result<[f64; 2]> {
    let mut best = [f64::MAX; 2];
    for _ in 0..REPEATS {
        let output = Command::new(std::env::current_exe()?)
            .arg("--load")
            .arg(path)
            .output()?;
        let text = String::from_utf8(output.stdout)?;
        let (seconds, peak) = text
            .trim()
            .split_once(' ')
            .context(String::from_utf8(output.stderr)?)?;
        best = [best[0].min(seconds.parse()?), peak.parse()?];
    }
    Ok(best)
}

fn main() -> Result<()> {
    if let Some(source) = std::env::args()
        .skip_while(|argument| argument != "--load")
        .nth(1)
    {
        return load(source);
    }
    let source = if data::is_at_hand("mnist") {
        "mnist"
    } else {
        "digits"
    }
    .to_owned();
    println!("Rows of {source}; the fastest of {REPEATS} loads");
    let images = Source::read(
        &Settings {
            source,
            ..Settings::default()
        },
        &|_| true,
    )?
    .train;
    for (name, write) in [
        (
            "gzipped IDX",
            write_idx as fn(&Path, &SourceRows, usize) -> _,
        ),
        ("CSV", write_csv),
    ] {
        let mut costs = Vec::new();
        for rows in ROWS {
            let folder = tempfile::tempdir()?;
            let [seconds, peak] = fastest_load(&write(folder.path(), &images, rows)?)?;
            println!("{name:12} {rows:6} rows  {seconds:6.3} s  {peak:4.0} MB");
            costs.push([seconds, peak]);
        }
        let [time, memory] = [0, 1].map(|cost| costs[1][cost] / costs[0][cost]);
        println!(
            "{name:12} ten times the rows: {time:.1} times the time, {memory:.1} times the memory"
        );
    }
    Ok(())
}
