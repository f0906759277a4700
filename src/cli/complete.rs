//! `rbmscope complete`.

use super::model_input::ModelInput;
use super::{Progress, Threads};
use anyhow::{Result, ensure};
use clap::Args;
use rbmscope_data::Purpose;
use rbmscope_lab::store;
use std::path::PathBuf;

#[derive(Args)]
#[command(after_help = "Example:\n  rbmscope complete model.npz --data gaps.csv --out filled.csv")]
pub(super) struct Arguments {
    #[command(flatten)]
    input: ModelInput,
    #[command(flatten)]
    threads: Threads,
    /// Ends in .csv or, for an alignment, in .fasta
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let ending = super::ending_of(&self.out, &["csv", "fasta", "fa"])?;
        let (model, source, data) = self.input.load_for(Purpose::Completion, &self.out)?;
        let are_sequences = source.format == rbmscope_data::Format::Fasta;
        ensure!(
            ending == "csv" || are_sequences,
            "--out must end in .csv, since the data is not an alignment"
        );
        if model.is_discriminative {
            super::warn(
                "this model is trained only to classify, so its guesses for other cells than the label mean nothing.",
            );
        }
        let bar = Progress::new("Completing");
        let complete = || {
            store::save_completed(&self.out, &model, &source, &data, &|share| {
                _ = bar.show(share)
            })
        };
        let filled = self.threads.pool()?.install(complete)?;
        drop(bar);
        eprintln!(
            "Filled {filled} cell{}.",
            if filled == 1 { "" } else { "s" }
        );
        Ok(())
    }
}
