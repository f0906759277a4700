//! The command line. Results go to standard output; progress and messages go to standard error.

mod choosing;
mod complete;
mod couplings;
mod eval;
mod export;
mod features;
mod inspect;
mod mask;
mod merge;
mod mistakes;
mod model_input;
mod plot;
mod predict;
mod results;
mod rewiring;
mod run;
mod sample;
mod table;
mod training;

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, CommandFactory, Parser, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};

use rbmscope_lab::experiment::presets::{PRESETS, Preset};
use rbmscope_lab::history::Record;
use rbmscope_lab::runner::Options;

const EXAMPLES: &str = "Examples:
  rbmscope                                 open the window on the opening race
  rbmscope run train.csv --out results     compare three wirings on your own data
  rbmscope presets race > mine.toml        start an experiment of your own
  rbmscope run mine.toml --out results     train it without a window
  rbmscope results                         look at the results
  rbmscope table results                   compare its arms
  rbmscope plot results --metric nll --out nll.svg
  rbmscope inspect train.csv               see how your own data is read
  rbmscope train.csv                       train on it in the window
  rbmscope eval results/ncg/seed-0/model.npz --data digits";

/// Watch a Restricted Boltzmann Machine learn, and see what its wiring does.
#[derive(Parser)]
#[command(name = "rbmscope", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// An experiment file, a run folder, an archive, a link, a model, data or a preset to open in the window
    #[arg(value_name = "PATH or PRESET")]
    target: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Args)]
struct Threads {
    /// The most threads to work with [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Threads {
    /// More threads than this only get in each other's way.
    fn count(&self) -> usize {
        self.threads.map_or_else(Options::all_threads, |threads| {
            threads.get().min(8 * Options::all_threads())
        })
    }

    fn pool(&self) -> Result<rayon::ThreadPool> {
        Ok(rayon::ThreadPoolBuilder::new()
            .num_threads(self.count())
            .build()?)
    }
}

#[derive(Subcommand)]
enum Command {
    /// Train on a data file, or train an experiment file or a preset, without a window
    Run(run::Arguments),
    /// Join the shards of one experiment
    Merge(merge::Arguments),
    /// Say how a source of data is read
    Inspect(inspect::Arguments),
    /// Draw a figure or a film from a run folder
    Plot(Box<plot::Arguments>),
    /// Print a run folder's table of arms, with paired intervals
    Table(table::Arguments),
    /// List the presets, or print one
    Presets { name: Option<String> },
    /// Print a pattern's mask: a line of 0 and 1 for each hidden unit
    Mask(mask::Arguments),
    /// Compute a saved model's ln Z and, given data, its NLL and accuracy
    Eval(eval::Arguments),
    /// Write a saved model's hidden features as a data file that can train the next layer
    Features(features::Arguments),
    /// Draw samples from a saved model
    Sample(sample::Arguments),
    /// Write each row's free energy and, with labels, its class
    Predict(predict::Arguments),
    /// Fill in the missing cells of a table
    Complete(complete::Arguments),
    /// Write how strongly a saved model ties each pair of columns together
    Couplings(couplings::Arguments),
    /// Write a saved model as an edge list, or as an Ising model
    Export(export::Arguments),
    /// Write every switch of one run's links
    Rewiring(rewiring::Arguments),
}

/// The whole program, for its binary and for the Python package's command. `words` begins with the program's name.
pub fn main(words: Vec<OsString>) -> ExitCode {
    if let Some(mistake) = mistakes::find(Cli::command(), words.iter().cloned()) {
        mistake.exit();
    }
    let cli = Cli::parse_from(words);
    let outcome = match cli.command {
        Some(Command::Run(arguments)) => arguments.run(),
        Some(Command::Merge(arguments)) => arguments.run(),
        Some(Command::Inspect(arguments)) => arguments.run(),
        Some(Command::Plot(arguments)) => arguments.run(),
        Some(Command::Table(arguments)) => arguments.run(),
        Some(Command::Presets { name }) => presets(name.as_deref()),
        Some(Command::Mask(arguments)) => arguments.run(),
        Some(Command::Eval(arguments)) => arguments.run(),
        Some(Command::Features(arguments)) => arguments.run(),
        Some(Command::Sample(arguments)) => arguments.run(),
        Some(Command::Predict(arguments)) => arguments.run(),
        Some(Command::Complete(arguments)) => arguments.run(),
        Some(Command::Couplings(arguments)) => arguments.run(),
        Some(Command::Export(arguments)) => arguments.run(),
        Some(Command::Rewiring(arguments)) => arguments.run(),
        None => window(cli.target, cli.threads.count()),
    };
    rbmscope_lab::store::remove_unpacked_data();
    outcome.map_or_else(
        |error| {
            writeln!(std::io::stderr(), "error: {error:#}").ok();
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Parses the options of a command that takes a run folder, for results that are in memory.
fn options_of<A: Args>(options: &[String]) -> Result<A> {
    let command = A::augment_args(
        clap::Command::new("rbmscope")
            .no_binary_name(true)
            .disable_help_flag(true),
    );
    // Errors name the folder, so it gets a name that suits them.
    let words = options.iter().map(String::as_str).chain(["--", "this run"]);
    let parsed = command
        .try_get_matches_from(words)
        .and_then(|matches| A::from_arg_matches(&matches));
    parsed.map_err(|mut error| {
        error.remove(clap::error::ContextKind::Usage);
        anyhow::anyhow!("{}", error.to_string().trim_start_matches("error: ").trim())
    })
}

/// `rbmscope plot`, on results that are in memory.
pub fn plot(record: &Record, options: &[String]) -> Result<()> {
    options_of::<plot::Arguments>(options)?.draw(record)
}

/// What `rbmscope table` prints, for results that are in memory.
pub fn table(record: &Record, options: &[String]) -> Result<String> {
    options_of::<table::Arguments>(options)?.text(record)
}

#[cfg(feature = "gui")]
fn window(target: Option<PathBuf>, threads: usize) -> Result<()> {
    crate::gui::open(target, threads)
}

#[cfg(not(feature = "gui"))]
fn window(_: Option<PathBuf>, _: usize) -> Result<()> {
    anyhow::bail!("this build has no window; train with `rbmscope run`, and see `rbmscope --help`")
}

fn presets(name: Option<&str>) -> Result<()> {
    if let Some(name) = name {
        return print(
            &Preset::find(name)
                .with_context(|| format!("there is no preset `{name}`; {PRESET_ADVICE}"))?
                .text(),
        );
    }
    let line = |preset: &Preset| {
        let makes = if preset.makes.is_empty() {
            String::new()
        } else {
            format!(" ({})", preset.makes)
        };
        format!("{:<20} {}{makes}\n", preset.name, preset.experiment().name)
    };
    print(&PRESETS.iter().map(line).collect::<String>())?;
    eprintln!(
        "End a long preset's name in -quick to take about a minute, and then in -digits to do without MNIST."
    );
    Ok(())
}

const PRESET_ADVICE: &str = "`rbmscope presets` lists the presets, such as race";

/// The ending of `--out`, which must be one of `allowed`.
fn ending_of(out: &Path, allowed: &[&str]) -> Result<String> {
    let ending = rbmscope_lab::store::extension(out);
    let allowed_text = allowed.join(" or .");
    ensure!(
        allowed.contains(&ending.as_str()),
        "--out must end in .{allowed_text}"
    );
    Ok(ending)
}

/// The terminal may be gone, which must not keep the results from being saved.
fn warn(message: impl std::fmt::Display) {
    writeln!(std::io::stderr(), "warning: {message}").ok();
}

/// A reader that stops early, such as `head`, is no failure.
fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the result")
        }
        _ => Ok(()),
    }
}

/// A bar on standard error, which shows only in a terminal and is cleared when dropped.
struct Progress(ProgressBar);

impl Progress {
    const STEPS: u64 = 1000;

    fn new(doing: &str) -> Self {
        let style = ProgressStyle::with_template(
            "{prefix} {wide_bar} {percent:>3} %  {elapsed} so far, {eta} left",
        );
        let bar = ProgressBar::new(Self::STEPS)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self(
            bar.with_prefix(doing.to_owned())
                .with_finish(indicatif::ProgressFinish::AndClear),
        )
    }

    fn reading(source: &str) -> Self {
        if rbmscope_data::needs_download(source) {
            eprintln!(
                "Downloading {source} into {}.",
                rbmscope_data::home().join(source).display()
            );
        }
        Self::new("Reading data")
    }

    /// Always says to go on.
    fn show(&self, share: f64) -> bool {
        self.0.set_position((share * Self::STEPS as f64) as u64);
        true
    }
}
