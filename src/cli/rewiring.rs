//! `rbmscope rewiring`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::Progress;
use super::results::{open_results, run_named};
use rbmscope_core::settings::show_number;
use rbmscope_lab::runner::switches::{Switch, visit_switches};
use rbmscope_lab::store;

#[derive(Args)]
#[command(
    after_help = "Example:\n  rbmscope rewiring results --arm ncg --seed 2 --out switches.csv"
)]
pub(super) struct Arguments {
    /// A run folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The arm's id [default: the last arm]
    #[arg(long, value_name = "ID")]
    arm: Option<String>,
    /// [default: the first seed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The .csv file to write. The run is trained again, so this takes about as long as it did
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        super::ending_of(&self.out, &["csv"])?;
        let record = open_results(&self.folder, Some(&self.out))?;
        let run = run_named(&record, self.arm.as_deref(), self.seed)?;
        let last = record.timeline(run).pop();
        let last = last.context(
            "this run has no model here: it diverged, has not begun, or is in another shard",
        )?;
        if last.rows < record.plan_of(run).end() {
            let epoch = show_number(record.inputs.epoch_at(last.rows));
            super::warn(format!(
                "this run is kept only up to epoch {epoch}, so its switches end there."
            ));
        }
        let bar = Progress::new("Replaying");
        Ok(store::save_lines(&self.out, |output| {
            let mut written = writeln!(output, "epoch,unit,pixel,change");
            let replayed = visit_switches(&record, run, &last, |rows, switches| {
                let epoch = record.inputs.epoch_at(rows).to_string();
                let write = |Switch {
                                 unit,
                                 pixel,
                                 is_added,
                             }: &Switch| {
                    writeln!(
                        output,
                        "{epoch},{unit},{pixel},{}",
                        if *is_added { "+1" } else { "-1" }
                    )
                };
                if written.is_ok() {
                    written = switches.iter().try_for_each(write);
                }
                bar.show(rows as f64 / last.rows as f64) && written.is_ok()
            });
            written?;
            Ok(replayed.map_err(|cause| format!("the run cannot be replayed: {cause}"))?)
        })?)
    }
}
